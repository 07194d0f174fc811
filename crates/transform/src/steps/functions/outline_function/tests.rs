use super::super::samples::*;
use super::*;
use crate::testing::flow::kernel;
use crate::testing::*;

/// The region from %22 to %26 holds a selection.
const SELECTION: &str = "
    %20 = OpLabel
    %31 = OpVariable %13 Function %11
    %32 = OpIAdd %5 %11 %12
    %33 = OpAccessChain %18 %17 %10 %10
          OpBranch %22
    %22 = OpLabel
    %34 = OpIMul %5 %32 %12
          OpSelectionMerge %24 None
          OpBranchConditional %8 %23 %24
    %23 = OpLabel
    %35 = OpLoad %5 %31
          OpBranch %24
    %24 = OpLabel
    %36 = OpPhi %5 %34 %22 %35 %23
          OpBranch %26
    %26 = OpLabel
    %37 = OpSLessThan %4 %36 %34
          OpSelectionMerge %28 None
          OpBranchConditional %37 %27 %28
    %27 = OpLabel
          OpBranch %28
    %28 = OpLabel
    %38 = OpPhi %5 %10 %26 %36 %27
          OpStore %33 %38
          OpReturn";

fn outline(entry: u32, exit: u32, inputs: &[u32], outputs: &[u32]) -> OutlineFunction {
    let map = |keys: &[u32]| pairs(&keys.iter().map(|&key| (key, key + 100)).collect::<Vec<_>>(), fresh);
    OutlineFunction {
        entry_block: Id(entry),
        exit_block: Id(exit),
        new_function_struct_return_type_id: fresh(90),
        new_function_type_id: fresh(91),
        new_function_id: fresh(92),
        new_function_region_entry_block: fresh(93),
        new_caller_result_id: fresh(94),
        new_callee_result_id: fresh(95),
        input_id_to_fresh_id: map(inputs),
        output_id_to_fresh_id: map(outputs),
    }
}

fn selection() -> OutlineFunction {
    outline(22, 26, &[31, 32], &[36, 37])
}

example!(OutlineFunction, Case::new(crate::testing::flow::CHAIN).example(outline(21, 21, &[31], &[32])));

#[test]
fn the_region_moves_and_its_last_branch_stays() {
    let diff = "
        + %90 = OpTypeStruct %5 %4
        + %91 = OpTypeFunction %90 %13 %5
        ...
        - %34 = OpIMul %5 %32 %12
        - OpSelectionMerge %24 None
        - OpBranchConditional %8 %23 %24
        - %23 = OpLabel
        - %35 = OpLoad %5 %31
        - OpBranch %24
        - %24 = OpLabel
        - %36 = OpPhi %5 %34 %22 %35 %23
        - OpBranch %26
        - %26 = OpLabel
        - %37 = OpSLessThan %4 %36 %34
        + %94 = OpFunctionCall %90 %92 %31 %32
        + %36 = OpCompositeExtract %5 %94 0
        + %37 = OpCompositeExtract %4 %94 1
        ...
        - %38 = OpPhi %5 %10 %26 %36 %27
        + %38 = OpPhi %5 %10 %22 %36 %27
        ...
          OpFunctionEnd
        + %92 = OpFunction %90 None %91
        + %131 = OpFunctionParameter %13
        + %132 = OpFunctionParameter %5
        + %93 = OpLabel
        + %34 = OpIMul %5 %132 %12
        + OpSelectionMerge %24 None
        + OpBranchConditional %8 %23 %24
        + %23 = OpLabel
        + %35 = OpLoad %5 %131
        + OpBranch %24
        + %24 = OpLabel
        + %136 = OpPhi %5 %34 %93 %35 %23
        + OpBranch %26
        + %26 = OpLabel
        + %137 = OpSLessThan %4 %136 %34
        + %95 = OpCompositeConstruct %90 %136 %137
        + OpReturnValue %95
        + OpFunctionEnd";
    let after = Case::new(SELECTION).irrelevant_pointees(&[31]).applies(selection(), diff);
    assert!(after.cx.facts.is_pointee_irrelevant(Id(131)));
}

#[test]
fn without_outputs_it_returns_void_and_reuses_the_type() {
    let diff = "
          %27 = OpLabel
        + %94 = OpFunctionCall %2 %92
        ...
          OpFunctionEnd
        + %92 = OpFunction %2 None %3
        + %93 = OpLabel
        + OpReturn
        + OpFunctionEnd";
    let case = Case::new(&SELECTION.replace("Conditional %37", "Conditional %9")).dead(&[27]);
    let after = case.applies(outline(27, 27, &[], &[]), diff);
    assert!(after.cx.facts.is_dead(Id(93)));
    assert_eq!(after.cx.bound(), 96);
}

#[test]
fn overflow_ids_go_to_inputs_and_then_to_outputs() {
    let step = outline(22, 26, &[31], &[37]);
    Case::new(SELECTION).refuses(step.clone(), "not mapped");
    let after = Case::new(SELECTION).overflowing_after(199).then(step);
    assert_eq!([200, 201].map(|id| after.cx.op_of(Id(id))), [Op::FunctionParameter, Op::Phi]);
}

#[test]
fn the_region_must_be_self_contained() {
    let case = Case::new(SELECTION).overflowing_after(199);
    case.refuses(outline(23, 26, &[], &[]), "does not dominate");
    case.refuses(outline(22, 23, &[], &[]), "does not post-dominate");
    case.refuses(outline(22, 24, &[], &[]), "merge block");
    case.refuses(outline(20, 22, &[], &[]), "holds a phi, a variable");
    let plain_merge = SELECTION.replace("%36 = OpPhi %5 %34 %22 %35 %23", "%36 = OpCopyObject %5 %34");
    Case::new(&plain_merge).refuses(outline(24, 26, &[], &[]), "crosses the border");
    let entered = format!("{plain_merge}\n%29 = OpLabel\nOpBranch %26");
    Case::new(&entered).refuses(selection(), "unreachable predecessor");
    Case::new(&chooser_with_debug_info()).refuses(outline(43, 43, &[41, 42], &[44]), "debug definition");
}

#[test]
fn values_that_cannot_cross() {
    let refuses = |text: String, reason| Case::new(&text).overflowing_after(199).refuses(selection(), reason);
    refuses(SELECTION.replace("OpLoad %5 %31", "OpLoad %5 %33"), "not a variable or a parameter");
    let chain = "%33 = OpAccessChain %18 %17 %10 %10";
    refuses(SELECTION.replace(chain, "").replace("%22 = OpLabel", &format!("%22 = OpLabel\n{chain}")), "is a pointer");
    refuses(format!("{SELECTION}\n%29 = OpLabel\nOpStore %33 %35\nOpReturn"), "does not dominate the exit");
    let no_wrap = "OpExtension \"SPV_KHR_no_integer_wrap_decoration\"\nOpDecorate %34 NoSignedWrap";
    refuses(format!("{no_wrap}\n{}", SELECTION.replace("OpStore %33 %38", "OpStore %33 %34")), "another opcode");
    let narrow = SELECTION.replace("%32 = OpIAdd %5 %11 %12", "%32 = OpSConvert %39 %12");
    let narrow = narrow.replace("OpIMul %5 %32 %12", "OpSConvert %5 %32");
    refuses(format!("OpCapability StorageBuffer16BitAccess\n%39 = OpTypeInt 16 1\n{narrow}"), "storage only");
}

#[test]
fn only_decorations_that_limit_are_missed() {
    let decorated = |line| Case::with(Stage::Compute, Version::V1_5, &format!("{line}\n{SELECTION}"));
    decorated("OpCapability ShaderNonUniform\nOpDecorate %32 NonUniform").warns(selection(), "lacks a decoration");
    decorated("OpDecorate %37 NoContraction").warns(selection(), "lacks a decoration");
    decorated("OpDecorate %32 NoContraction\nOpDecorate %36 RelaxedPrecision").then(selection());
}

#[test]
fn an_opaque_output_is_invalid_for_vulkan() {
    let text = "
              OpDecorate %32 DescriptorSet 0
              OpDecorate %32 Binding 1
        %30 = OpTypeSampler
        %31 = OpTypePointer UniformConstant %30
        %32 = OpVariable %31 UniformConstant
        %20 = OpLabel
        %33 = OpLoad %30 %32
              OpBranch %21
        %21 = OpLabel
        %34 = OpCopyObject %30 %33
              OpReturn";
    Case::new(text).warns_of_invalid(outline(20, 20, &[], &[33]), "opaque");
}

#[test]
fn an_unstructured_loop_may_not_enter_the_region() {
    kernel().refuses(outline(21, 23, &[], &[]), "another way in");
}

#[test]
fn pass() {
    Case::new(SELECTION).is_fuzzed_by(&PASS);
    Case::new(&chooser_with_debug_info()).is_fuzzed_by(&PASS);
}
