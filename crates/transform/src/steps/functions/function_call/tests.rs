use super::super::{OutlineFunction, ReplaceParameterWithGlobal};
use super::*;
use crate::testing::*;

/// %21 never runs. %40 branches on its value parameter, and stores through its pointers.
const CALLER_AND_CALLEE: &str = "
    %30 = OpTypeFunction %5 %4 %13 %13
    %31 = OpUndef %4
    %20 = OpLabel
    %23 = OpVariable %13 Function %10
    %24 = OpVariable %13 Function %10
    %25 = OpVariable %13 Function %10
    %26 = OpCopyObject %13 %23
          OpSelectionMerge %22 None
          OpBranchConditional %9 %21 %22
    %21 = OpLabel
          OpBranch %22
    %22 = OpLabel
          OpBranch %27
    %27 = OpLabel
    %28 = OpLoad %5 %25
          Keep %28 %11
          OpReturn
    %40 = OpFunction %5 None %30
    %41 = OpFunctionParameter %4
    %42 = OpFunctionParameter %13
    %43 = OpFunctionParameter %13
    %44 = OpLabel
          OpSelectionMerge %46 None
          OpBranchConditional %41 %45 %46
    %45 = OpLabel
          OpStore %42 %11
          OpStore %43 %12
          OpBranch %46
    %46 = OpLabel
          OpReturnValue %11";

fn case(text: &str, livesafe: &[u32]) -> Case {
    know_livesafe(Case::new(text).dead(&[21]).irrelevant_pointees(&[23, 24]), livesafe)
}

fn know_livesafe(case: Case, functions: &[u32]) -> Case {
    case.knowing(|cx| functions.iter().for_each(|&id| cx.facts.mark_livesafe(&cx.module, Id(id))))
}

fn call(callee: u32, arguments: &[u32], instruction_to_insert_before: InstructionDescriptor) -> FunctionCall {
    FunctionCall {
        fresh_id: fresh(90),
        callee_id: Id(callee),
        argument_id: ids(arguments),
        instruction_to_insert_before,
    }
}

fn live(arguments: &[u32]) -> FunctionCall {
    call(40, arguments, at(22, Op::Branch))
}

fn dead(arguments: &[u32]) -> FunctionCall {
    call(40, arguments, at(21, Op::Branch))
}

example!(FunctionCall, Case::new(CALLER_AND_CALLEE).dead(&[21]).example(dead(&[8, 23, 24])));

#[test]
fn dead_code_calls_anything_and_live_code_what_is_livesafe() {
    let diff = "%21 = OpLabel\n + %90 = OpFunctionCall %5 %40 %31 %25 %25";
    case(CALLER_AND_CALLEE, &[]).applies(dead(&[31, 25, 25]), diff);
    case(CALLER_AND_CALLEE, &[]).refuses(live(&[8, 23, 24]), "not livesafe");
    let diff = "%22 = OpLabel\n + %90 = OpFunctionCall %5 %40 %8 %23 %24";
    case(CALLER_AND_CALLEE, &[40]).applies(live(&[8, 23, 24]), diff);
}

#[test]
fn refusals() {
    let case = case(CALLER_AND_CALLEE, &[40]);
    case.refuses(live(&[8, 23]), "number of arguments");
    case.refuses(live(&[10, 23, 24]), "wrong type");
    case.refuses(live(&[41, 23, 24]), "not an available value");
    case.refuses(live(&[8, 23, 25]), "memory that matters");
    case.refuses(dead(&[8, 23, 26]), "not a variable or a parameter");
    case.refuses(call(1, &[], at(21, Op::Branch)), "entry point");
    case.refuses(call(5, &[], at(21, Op::Branch)), "not a function");
    case.dead(&[45]).refuses(call(40, &[8, 42, 43], at(45, Op::Branch)), "recursive");
}

#[test]
fn live_arguments_are_defined_and_distinct() {
    let case = case(CALLER_AND_CALLEE, &[40]);
    case.warns(live(&[8, 23, 23]), "two names");
    case.warns_of_other_result(live(&[31, 23, 24]), "may be undefined");
}

#[test]
fn a_live_callee_must_not_touch_shared_memory() {
    let text = "
        %30 = OpTypePointer Workgroup %5
        %31 = OpTypeFunction %2 %30
        %23 = OpVariable %30 Workgroup
        %22 = OpLabel
              OpBranch %27
        %27 = OpLabel
              Keep %11
              OpReturn
        %40 = OpFunction %2 None %31
        %41 = OpFunctionParameter %30
        %42 = OpLabel
              OpStore %41 %11
              OpReturn";
    case(text, &[40]).warns(live(&[23]), "may race");
    case(&text.replace("OpStore %41 %11", ""), &[40]).then(live(&[23]));
}

fn callee_holding(declarations: &str, instruction: &str) -> String {
    format!("{declarations}\n{}", CALLER_AND_CALLEE.replace("OpStore %42 %11", instruction))
}

#[test]
fn a_barrier_may_be_called_only_from_dead_code() {
    let case = case(&callee_holding("", "OpControlBarrier %12 %12 %10"), &[40]);
    case.warns(live(&[8, 23, 24]), "holds a barrier");
    case.then(dead(&[8, 23, 24]));
}

#[test]
fn the_callee_must_suit_the_stage_even_in_dead_code() {
    let kills = CALLER_AND_CALLEE.replace("OpReturnValue %11", "OpKill");
    case(&kills, &[]).refuses(dead(&[8, 23, 24]), "another stage");
    Case::with(Stage::Fragment, Version::V1_3, &kills).dead(&[21]).then(dead(&[8, 23, 24]));
    let waits = callee_holding("", "OpControlBarrier %12 %12 %10");
    Case::with(Stage::Fragment, Version::V1_3, &waits).dead(&[21]).warns_of_invalid(dead(&[8, 23, 24]), "may lack");
}

#[test]
fn the_callee_must_suit_the_fast_math_default() {
    let declarations = "
        OpCapability FloatControls2
        OpExtension \"SPV_KHR_float_controls2\"
        OpExecutionModeId %1 FPFastMathDefault %7 %10
        OpDecorate %47 NoContraction
        %32 = OpConstant %7 1";
    let text = callee_holding(declarations, "%47 = OpFAdd %7 %32 %32");
    case(&text, &[]).invalidates(dead(&[8, 23, 24]), "FPFastMathDefault");
}

#[test]
fn the_callee_brings_no_new_binding() {
    let text = callee_holding("", "%47 = OpAccessChain %18 %17 %10 %10").replace("Keep %28 %11", "");
    case(&text, &[]).warns(dead(&[8, 23, 24]), "comes to use");
    let unlisted = around(Stage::Compute, Version::V1_4, &text).replace("\"main\" %17", "\"main\"");
    Case::module(Version::V1_4, &unlisted).dead(&[21]).refuses(dead(&[8, 23, 24]), "does not list");
}

#[test]
fn a_part_of_a_livesafe_function_is_not_safe_to_call() {
    let outline = OutlineFunction {
        entry_block: Id(45),
        exit_block: Id(45),
        new_function_struct_return_type_id: fresh(80),
        new_function_type_id: fresh(81),
        new_function_id: fresh(82),
        new_function_region_entry_block: fresh(83),
        new_caller_result_id: fresh(84),
        new_callee_result_id: fresh(85),
        input_id_to_fresh_id: pairs(&[(42, 86), (43, 87)], fresh),
        output_id_to_fresh_id: vec![],
    };
    let case = case(CALLER_AND_CALLEE, &[40]).then(outline);
    case.warns(call(82, &[23, 24], at(22, Op::Branch)), "cut out of a livesafe function");
    case.then(live(&[8, 23, 24]));
}

#[test]
fn a_call_must_not_disturb_an_argument_that_travels_in_a_global() {
    let text = "
        %30 = OpTypeFunction %5 %5
        %31 = OpTypePointer Private %5
        %20 = OpLabel
        %21 = OpFunctionCall %5 %40 %12
        %22 = OpAccessChain %18 %17 %10 %10
              OpStore %22 %21
              OpReturn
        %40 = OpFunction %5 None %30
        %41 = OpFunctionParameter %5
        %42 = OpLabel
              OpReturnValue %41
        %50 = OpFunction %2 None %3
        %51 = OpLabel
        %52 = OpFunctionCall %5 %40 %11
              OpReturn";
    let to_global = ReplaceParameterWithGlobal {
        function_type_fresh_id: fresh(80),
        parameter_id: Id(41),
        global_variable_fresh_id: fresh(81),
    };
    let case = know_livesafe(Case::new(text), &[40, 50]).then(to_global);
    case.warns_of_other_result(call(50, &[], at(21, Op::FunctionCall)), "overwrites a global");
}

/// The livesafe functions %100, %110 and so on, of which each calls the next one twice.
fn doubling_chain(caller: &str, length: u32) -> Case {
    let functions: Vec<u32> = (0..length).map(|level| 100 + 10 * level).collect();
    let mut text = caller.to_string();
    for &id in &functions {
        text += &format!("\n%{id} = OpFunction %2 None %3\n%{} = OpLabel\n", id + 1);
        for result in [id + 2, id + 3].into_iter().filter(|_| functions.contains(&(id + 10))) {
            text += &format!("%{result} = OpFunctionCall %2 %{}\n", id + 10);
        }
        text += "OpReturn";
    }
    know_livesafe(Case::new(&text), &functions)
}

#[test]
fn the_inlined_size_is_bounded_even_for_dead_calls() {
    doubling_chain(CALLER_AND_CALLEE, 10).dead(&[21]).then(call(100, &[], at(21, Op::Branch)));
    doubling_chain(CALLER_AND_CALLEE, 70).dead(&[21]).warns(call(100, &[], at(21, Op::Branch)), "huge");
}

const THREE_LOOPS: &str = "
    %20 = OpLabel
          OpBranch %21
    %21 = OpLabel
          OpLoopMerge %26 %25 None
          OpBranch %22
    %22 = OpLabel
          OpLoopMerge %27 %24 None
          OpBranch %23
    %23 = OpLabel
          OpLoopMerge %28 %23 None
          OpBranchConditional %9 %23 %28
    %28 = OpLabel
          OpBranch %24
    %24 = OpLabel
          OpBranchConditional %9 %22 %27
    %27 = OpLabel
          OpBranch %25
    %25 = OpLabel
          OpBranchConditional %9 %21 %26
    %26 = OpLabel
          Keep %11
          OpReturn";

#[test]
fn the_work_is_bounded_over_loops_and_calls_of_calls() {
    let case = doubling_chain(THREE_LOOPS, 7);
    case.then(call(100, &[], at(26, Op::Return)));
    case.warns(call(100, &[], at(23, Op::LoopMerge)), "take too long");
    // A further call counts in full if its caller already runs often.
    let hot = case
        .then(call(160, &[], at(23, Op::LoopMerge)))
        .then(FunctionCall { fresh_id: fresh(91), ..call(120, &[], at(23, Op::LoopMerge)) });
    let more = |id, block| FunctionCall { fresh_id: fresh(id), ..call(130, &[], at(block, Op::Return)) };
    hot.then(more(92, 121)).then(more(93, 121)).warns(more(94, 121), "take too long");
}

#[test]
fn pass() {
    case(CALLER_AND_CALLEE, &[]).is_fuzzed_by(&PASS);
    case(CALLER_AND_CALLEE, &[40]).is_fuzzed_by(&PASS);
}
