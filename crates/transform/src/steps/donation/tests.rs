//! Tests of `add_function`.

use ir::Module;

use super::*;
use crate::steps::prelude::*;
use crate::testing::*;

const GLOBALS: &str = "
    %19 = OpExtInstImport \"GLSL.std.450\"
    %21 = OpTypeFunction %5 %5
    %22 = OpConstant %6 0
    %23 = OpConstant %6 1
    %24 = OpConstant %6 3
    %25 = OpTypePointer Function %6
    %26 = OpTypeArray %5 %24
    %27 = OpTypePointer Function %26
    %28 = OpConstantNull %26
    %29 = OpTypePointer Private %5
    %30 = OpVariable %29 Private %10
    %31 = OpVariable %29 Private
    %32 = OpUndef %5
    %33 = OpTypeFunction %2 %13 %13
    %34 = OpConstant %6 1000
    %35 = OpConstant %6 2
    %36 = OpConstant %6 19
    %20 = OpLabel
    %38 = OpAccessChain %18 %17 %10 %10
          OpStore %38 %11
          OpReturn";

fn recipient() -> Case {
    Case::new(GLOBALS)
}

/// The message for the last function of `text`, which is assembled after the recipient.
fn plain_from(text: &str) -> AddFunction {
    let text = around(Stage::Compute, Version::V1_3, &format!("{GLOBALS}\n{text}"));
    let module = Module::from_words(&ir::text::assemble(&text, Version::V1_3).unwrap()).unwrap();
    let instruction = function_instructions(&module, *module.functions().last().unwrap());
    AddFunction { instruction, ..AddFunction::default() }
}

/// `int %40(int %41)`, whose first block is %42.
fn plain(body: &str) -> AddFunction {
    plain_from(&format!("%40 = OpFunction %5 None %21\n%41 = OpFunctionParameter %5\n%42 = OpLabel\n{body}"))
}

/// With records for a loop at %50 and a chain %60 of one index.
fn livesafe(body: &str) -> AddFunction {
    let [load_id, increment_id, compare_id, logical_op_id] = [71, 72, 73, 74].map(fresh);
    let (loop_header_id, phi_id) = (Id(50), ids(&[12]));
    let compare_and_select_ids = vec![Pair { first: fresh(75), second: fresh(76) }];
    AddFunction {
        is_livesafe: true,
        loop_limiter_variable_id: fresh(70),
        loop_limit_constant_id: Id(24),
        loop_limiter_info: vec![LoopLimiterInfo {
            loop_header_id,
            load_id,
            increment_id,
            compare_id,
            logical_op_id,
            phi_id,
        }],
        kill_unreachable_return_value_id: Id(11),
        access_chain_clamping_info: vec![AccessChainClampingInfo { access_chain_id: Id(60), compare_and_select_ids }],
        ..plain(body)
    }
}

#[track_caller]
fn assert_body(case: &Case, body: &str) {
    let added = function_instructions(&case.cx, case.cx.function(Id(40)).unwrap());
    assert_eq!(added, plain(body).instruction);
}

fn one_block_loop(control: &str, branch: &str) -> String {
    format!("OpBranch %50\n%50 = OpLabel\nOpLoopMerge %51 %50 {control}\n{branch}\n%51 = OpLabel\nOpReturnValue %41")
}

const INDEXING: &str = "
    %43 = OpVariable %27 Function %28
    %60 = OpAccessChain %13 %43 %41
    %44 = OpLoad %5 %60
          OpReturnValue %44";

example!(AddFunction, recipient().example(livesafe(INDEXING)));

#[test]
fn a_plain_function_is_added_as_it_is_and_is_dead() {
    let after = recipient().then(plain(INDEXING));
    assert_body(&after, INDEXING);
    let facts = &after.cx.facts;
    assert!(facts.is_dead(Id(42)) && facts.is_pointee_irrelevant(Id(43)) && !facts.is_livesafe(Id(40)));
}

#[test]
fn operands_carry_the_tags_of_spirv_tools() {
    let step = plain("OpSelectionMerge %43 None\nOpSwitch %41 %43 7 %43\n%43 = OpLabel\nOpReturnValue %41");
    let tags = |at: usize| step.instruction[at].input_operand.iter().map(|it| it.operand_type).collect::<Vec<_>>();
    assert_eq!([tags(0), tags(3), tags(4)], [vec![39, 1], vec![1, 37], vec![1, 1, 9, 1]]);
}

#[test]
fn refuses_what_is_no_valid_function() {
    let case = recipient();
    case.then(plain("OpReturnValue %41")).refuses(plain("OpReturnValue %41"), "in use");
    case.refuses(AddFunction::default(), "not a function");
    case.refuses(plain("OpReturnValue %8"), "not valid");
    case.refuses(plain("OpBranch %20"), "another function");
    case.refuses(plain("%43 = OpFunctionCall %5 %40 %41\nOpReturnValue %43"), "calls itself");
    case.refuses(
        livesafe(&format!("OpStore %70 %22\n{}", one_block_loop("None", "OpBranchConditional %8 %50 %51"))),
        "not defined",
    );
}

#[test]
fn no_cut_or_changed_number_causes_a_panic() {
    let (case, whole) = (
        recipient(),
        livesafe(&INDEXING.replace("OpReturnValue %44", &one_block_loop("None", "OpBranchConditional %8 %50 %51"))),
    );
    let attempt = |step: crate::Step| {
        let mut cx = case.cx.clone();
        if step.attempt(&mut cx, |_| true).is_applied() {
            assert_eq!(ir::verify::module(&cx), Ok(()), "{step}");
        } else {
            assert_eq!(cx.words(), case.cx.words(), "{step}");
        }
        assert_eq!(cx.audit(), Ok(()), "{step}");
    };
    for cut in 0..whole.instruction.len() {
        let mut step = whole.clone();
        step.instruction.remove(cut);
        attempt(crate::Step::new(step));
    }
    for (at, given) in whole.instruction.iter().enumerate() {
        for number in [0, 1, 5, 8, 17, 20, 40, 42, 43, 50, 51, 60, 70, 245, 246, 249, 251, u32::MAX] {
            let mut changed = vec![whole.clone(); given.input_operand.len() + 2];
            changed[0].instruction[at].opcode = Opcode(number);
            changed[1].instruction[at].result_type_id = Id(number);
            for (operand, step) in changed[2..].iter_mut().enumerate() {
                step.instruction[at].input_operand[operand].operand_data[0] = number;
            }
            changed.into_iter().map(crate::Step::new).for_each(attempt);
        }
    }
}

#[test]
fn an_unconditional_back_edge_gains_an_exit() {
    let body = |counter: &str, latch: &str, pair: &str| {
        format!(
            "{counter}\nOpBranch %50\n%50 = OpLabel\nOpLoopMerge %51 %52 None\nOpBranchConditional %8 %52 %51
             %52 = OpLabel\n{latch}\n%51 = OpLabel\n%53 = OpPhi %5 %41 %50 {pair}\nOpReturnValue %53"
        )
    };
    let step = livesafe(&body("", "OpBranch %50", ""));
    let after = recipient().then(step.clone());
    let latch = "%71 = OpLoad %6 %70\n%72 = OpIAdd %6 %71 %23\nOpStore %70 %72
                 %73 = OpUGreaterThanEqual %4 %71 %24\nOpBranchConditional %73 %51 %50";
    assert_body(&after, &body("%70 = OpVariable %25 Function %22", latch, "%12 %52"));
    let facts = &after.cx.facts;
    assert!(facts.is_livesafe(Id(40)) && !facts.is_dead(Id(42)) && !facts.is_pointee_irrelevant(Id(70)));
    assert_eq!(after.cx.bound(), 75);

    let mut without_value = step.clone();
    without_value.loop_limiter_info[0].phi_id.clear();
    recipient().refuses(without_value, "no value");
    recipient().refuses(AddFunction { loop_limiter_info: Vec::new(), ..step.clone() }, "no record");
    recipient().refuses(AddFunction { loop_limit_constant_id: Id(8), ..step }, "loop limit");
}

#[test]
fn a_conditional_back_edge_takes_in_the_limit() {
    for (targets, compare, combine) in
        [("%50 %51", Op::ULessThan, Op::LogicalAnd), ("%51 %50", Op::UGreaterThanEqual, Op::LogicalOr)]
    {
        let after = recipient().then(livesafe(&one_block_loop("None", &format!("OpBranchConditional %8 {targets}"))));
        assert_eq!([after.cx.op_of(Id(73)), after.cx.op_of(Id(74))], [compare, combine]);
        assert_eq!(after.cx.ids(after.cx.terminator(after.cx.block(Id(50)).unwrap()))[0], Id(74));
    }
}

#[test]
fn loop_hazards() {
    let step = livesafe(&one_block_loop("None", "OpBranchConditional %8 %50 %51"));
    for constant in [22, 23, 24] {
        recipient().irrelevant(&[constant]).warns(step.clone(), "irrelevant");
    }
    recipient().warns(AddFunction { loop_limit_constant_id: Id(34), ..step }, "too high");
    recipient().warns(livesafe(&one_block_loop("DependencyInfinite", "OpBranchConditional %8 %50 %51")), "promises");
    let endless = "OpBranchConditional %8 %52 %51\n%52 = OpLabel\nOpBranchConditional %8 %50 %50";
    recipient()
        .warns(livesafe(&one_block_loop("None", endless).replace("%51 %50 None", "%51 %52 None")), "not limited");
}

#[test]
fn nested_calls_in_loops_multiply_until_they_are_too_long() {
    let level = |base: u32, call: &str| {
        let [function, entry, header, merge, parameter, result] = [0, 1, 2, 3, 4, 5].map(|offset| Id(base + offset));
        let mut step = livesafe("OpReturnValue %41");
        step.instruction = plain_from(&format!(
            "{function} = OpFunction %5 None %21\n{parameter} = OpFunctionParameter %5\n{entry} = OpLabel
             OpBranch {header}\n{header} = OpLabel\n{result} = {call} {parameter}\nOpLoopMerge {merge} {header} None
             OpBranchConditional %8 {header} {merge}\n{merge} = OpLabel\nOpReturnValue {result}"
        ))
        .instruction;
        let [variable, load_id, increment_id, compare_id, logical_op_id] = [6, 7, 8, 9, 10].map(|n| fresh(base + n));
        step.loop_limiter_info = vec![LoopLimiterInfo {
            loop_header_id: header,
            load_id,
            increment_id,
            compare_id,
            logical_op_id,
            phi_id: vec![],
        }];
        AddFunction { loop_limiter_variable_id: variable, loop_limit_constant_id: Id(36), ..step }
    };
    let two = recipient().then(level(100, "OpCopyObject %5")).then(level(200, "OpFunctionCall %5 %100"));
    two.then(level(300, "OpFunctionCall %5 %200")).warns(level(400, "OpFunctionCall %5 %300"), "too long");
    recipient().then(plain("OpReturnValue %41")).refuses(level(100, "OpFunctionCall %5 %40"), "not livesafe");
}

#[test]
fn kills_return() {
    assert_body(&recipient().then(livesafe("OpKill")), "OpReturnValue %11");
    let step = |value| AddFunction { kill_unreachable_return_value_id: Id(value), ..livesafe("OpUnreachable") };
    recipient().refuses(step(99), "value to return");
    recipient().warns(step(32), "undefined value");
}

#[test]
fn indices_are_clamped() {
    let clamped = "%75 = OpULessThanEqual %4 %41 %12\n%76 = OpSelect %5 %75 %41 %12\n%60 = OpAccessChain %13 %43 %76";
    assert_body(&recipient().then(livesafe(INDEXING)), &INDEXING.replace("%60 = OpAccessChain %13 %43 %41", clamped));
    let constant = INDEXING.replace("%43 %41", "%43 %11");
    assert_body(&recipient().then(livesafe(&constant)), &constant);
    recipient().irrelevant(&[12]).warns(livesafe(INDEXING), "irrelevant");
    recipient().warns(livesafe(&INDEXING.replace("%43 %41", "%43 %32")), "undefined value");
    recipient().refuses(AddFunction { access_chain_clamping_info: Vec::new(), ..livesafe(INDEXING) }, "no record");
    let mut in_buffer = livesafe("%60 = OpAccessChain %18 %17 %10 %41\nOpReturnValue %41");
    in_buffer.access_chain_clamping_info[0].compare_and_select_ids.push(Pair { first: fresh(77), second: fresh(78) });
    recipient().refuses(in_buffer, "unknown size");
}

#[test]
fn a_livesafe_function_has_no_outside_effect() {
    let store = livesafe("OpStore %30 %41\nOpReturnValue %41");
    recipient().irrelevant_pointees(&[30]).then(store.clone());
    recipient().warns(store, "relevant or shared");
    recipient().warns(livesafe("OpControlBarrier %35 %35 %22\nOpReturnValue %41"), "convergent");
}

#[test]
fn divisors_need_guards() {
    let divide = |guard: &str, op: &str| livesafe(&format!("{guard}\n%45 = {op} %5 %41 %44\nOpReturnValue %45"));
    let (odd, positive) =
        ("%44 = OpBitwiseOr %5 %41 %11", "%43 = OpShiftRightLogical %5 %41 %11\n%44 = OpBitwiseOr %5 %43 %11");
    recipient().warns(divide("%44 = OpCopyObject %5 %41", "OpSDiv"), "undefined behaviour");
    recipient().warns(divide(odd, "OpSDiv"), "undefined behaviour");
    recipient().then(divide(positive, "OpSDiv"));
    recipient().irrelevant(&[11]).warns(divide(positive, "OpSDiv"), "undefined behaviour");
    recipient().warns(divide(positive, "OpSMod"), "undefined value");
    let convert = "%43 = OpBitcast %7 %41\n%44 = OpConvertFToS %5 %43\nOpReturnValue %41";
    recipient().warns(livesafe(convert), "undefined behaviour");
}

#[test]
fn undefined_values_may_not_escape() {
    let case = recipient().irrelevant_pointees(&[30, 31]);
    for source in [
        "%44 = OpIAdd %5 %32 %11",
        "%44 = OpShiftLeftLogical %5 %11 %41",
        "%44 = OpLoad %5 %31",
        "%43 = OpVariable %13 Function\n%44 = OpLoad %5 %43",
        "%44 = OpExtInst %5 %19 SClamp %11 %41 %10",
    ] {
        case.then(livesafe(&format!("{source}\nOpReturnValue %41")));
        case.warns(livesafe(&format!("{source}\nOpReturnValue %44")), "undefined value");
        case.warns(livesafe(&format!("{source}\nOpStore %30 %44\nOpReturnValue %41")), "undefined value");
    }
    let read = livesafe("%44 = OpLoad %5 %30\nOpReturnValue %44");
    case.then(read.clone());
    let spoilt = Case::new(&GLOBALS.replace("OpReturn", "OpStore %30 %32\nOpReturn"));
    spoilt.irrelevant_pointees(&[30]).warns(read, "undefined value");
}

#[test]
fn one_variable_may_not_be_passed_twice() {
    let callee = "%80 = OpFunction %2 None %33\n%81 = OpFunctionParameter %13\n%82 = OpFunctionParameter %13
                  %83 = OpLabel\nOpStore %81 %11\nOpReturn";
    let case = recipient().then(AddFunction { is_livesafe: true, ..plain_from(callee) });
    assert!(case.cx.facts.is_pointee_irrelevant(Id(81)));
    let call = "%43 = OpVariable %13 Function %10\n%44 = OpFunctionCall %2 %80 %43 %43\nOpReturnValue %41";
    case.warns(livesafe(call), "two names");
}

#[test]
fn vulkan_has_rules_for_dead_code_too() {
    recipient().warns_of_invalid(plain("OpControlBarrier %23 %23 %22\nOpReturnValue %41"), "scope");
}
