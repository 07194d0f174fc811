use super::super::samples::*;
use super::*;
use crate::testing::*;

const CALLEE: &str = "
    %40 = OpFunction %5 None %30
    %41 = OpFunctionParameter %5
    %42 = OpLabel
    %43 = OpVariable %13 Function %11
    %44 = OpVariable %13 Function
          OpSelectionMerge %46 None
          OpBranchConditional %8 %45 %46
    %45 = OpLabel
    %47 = OpLoad %5 %43
    %48 = OpIAdd %5 %47 %41
          OpStore %43 %48
          OpBranch %46
    %46 = OpLabel
    %49 = OpPhi %5 %41 %42 %48 %45
          OpReturnValue %49";

const STRAIGHT: &str = "
    %30 = OpTypeFunction %5 %5
    %20 = OpLabel
    %21 = OpFunctionCall %5 %40 %12
          OpBranch %22
    %22 = OpLabel
    %23 = OpPhi %5 %21 %20
    %24 = OpAccessChain %18 %17 %10 %10
          OpStore %24 %23
          OpReturn";

/// Calls %40 twice, from the loop's back-edge block.
const LOOPING: &str = "
    %30 = OpTypeFunction %5 %5
    %20 = OpLabel
          OpBranch %22
    %22 = OpLabel
    %23 = OpPhi %5 %10 %20 %26 %25
    %24 = OpPhi %5 %10 %20 %21 %25
    %27 = OpSLessThan %4 %23 %12
          OpLoopMerge %28 %25 None
          OpBranchConditional %27 %25 %28
    %25 = OpLabel
    %26 = OpIAdd %5 %23 %11
    %21 = OpFunctionCall %5 %40 %12
          OpBranch %22
    %28 = OpLabel
    %29 = OpAccessChain %18 %17 %10 %10
          OpStore %29 %24
          OpReturn";

fn straight(callee: &str) -> Case {
    Case::new(&format!("{STRAIGHT}{callee}"))
}

/// Maps each of these ids to 100 more.
fn inline_mapping(keys: impl IntoIterator<Item = u32>) -> InlineFunction {
    let map: Vec<_> = keys.into_iter().map(|key| (key, key + 100)).collect();
    InlineFunction { function_call_id: Id(21), result_id_map: pairs(&map, fresh) }
}

fn inline() -> InlineFunction {
    inline_mapping(43..=49)
}

example!(
    InlineFunction,
    Case::new(&CHOOSER.replace("%22 = ", "OpBranch %23\n%23 = OpLabel\n%22 = ")).example(inline_mapping([44]))
);

#[test]
fn the_body_replaces_the_call() {
    let diff = "
        - %21 = OpFunctionCall %5 %40 %12
        + %144 = OpVariable %13 Function
        + %143 = OpVariable %13 Function %11
        + OpSelectionMerge %146 None
        + OpBranchConditional %8 %145 %146
        + %145 = OpLabel
        + %147 = OpLoad %5 %143
        + %148 = OpIAdd %5 %147 %12
        + OpStore %143 %148
        + OpBranch %146
        + %146 = OpLabel
        + %149 = OpPhi %5 %12 %20 %148 %145
        + %21 = OpCopyObject %5 %149
          OpBranch %22
          %22 = OpLabel
        - %23 = OpPhi %5 %21 %20
        + %23 = OpPhi %5 %21 %146";
    straight(CALLEE).applies(inline(), diff);
}

#[test]
fn overflow_ids_follow_the_layout() {
    straight(CALLEE).refuses(inline_mapping(43..=45), "not mapped");
    let after = straight(CALLEE).overflowing_after(199).then(inline_mapping(43..=45));
    assert_eq!([200, 201, 202, 203].map(|id| after.cx.op_of(Id(id))), [Op::Load, Op::IAdd, Op::Label, Op::Phi]);
}

#[test]
fn an_initializer_has_to_run_on_each_call() {
    Case::new(&format!("{LOOPING}{CALLEE}")).warns_of_other_result(inline(), "initialised on each call");
    Case::new(&format!("{LOOPING}{}", CALLEE.replace("OpStore %43", "OpStore %44"))).then(inline());
}

#[test]
fn refusals() {
    let case = straight(CALLEE);
    case.refuses(InlineFunction { function_call_id: Id(23), ..inline() }, "not a call");
    case.refuses(inline_mapping(41..=49), "renames a parameter");
    case.refuses(inline_mapping((43..=49).chain([11])), "or a global");
    case.then(inline_mapping((42..=49).chain([10, 24, 77])));
    Case::new(CHOOSER).refuses(inline(), "not directly followed");
    let leaving = |how| CALLEE.replace("OpBranch %46", how).replace(" %48 %45", "");
    straight(&leaving("OpReturnValue %48")).refuses(inline(), "returns early");
    straight(&format!("{CALLEE}\n%50 = OpLabel\nOpUnreachable")).refuses(inline(), "without returning");
}

#[test]
fn the_return_must_exist_and_lie_outside_all_constructs() {
    let looping = |body| {
        straight(&format!(
            "
            %40 = OpFunction %5 None %30
            %41 = OpFunctionParameter %5
            %42 = OpLabel
                  OpBranch %43
            %43 = OpLabel
                  OpLoopMerge %46 %45 None
                  OpBranch %44
            %44 = OpLabel
                  {body}
            %45 = OpLabel
                  OpBranch %43
            %46 = OpLabel
                  OpBranch %47
            %47 = OpLabel
                  OpLoopMerge %48 %47 None
                  OpBranch %47
            %48 = OpLabel
                  OpBranch %49
            %49 = OpLabel
                  OpReturnValue %10"
        ))
    };
    looping("OpReturnValue %41").refuses(inline(), "within a construct");
    looping("OpBranch %45").refuses(inline(), "returns early");
    let text = "
        %20 = OpLabel
        %21 = OpFunctionCall %2 %40
              OpBranch %22
        %22 = OpLabel
              OpReturn
        %40 = OpFunction %2 None %3
        %41 = OpLabel
              OpTerminateInvocation";
    Case::with(Stage::Fragment, Version::V1_6, text).refuses(inline(), "without returning");
    Case::new(&format!("OpName %21 \"x\"\n{}", text.replace("TerminateInvocation", "Return")))
        .refuses(inline(), "is mentioned");
}

#[test]
fn only_decorations_that_limit_are_missed() {
    let decorated = |line| Case::new(&format!("{line}\n{STRAIGHT}{CALLEE}"));
    decorated("OpDecorate %48 NoContraction").warns(inline(), "lacks a decoration");
    decorated("OpDecorate %48 RelaxedPrecision\nOpDecorate %21 RelaxedPrecision").then(inline());
}

#[test]
fn an_irrelevant_argument_must_not_be_spread() {
    straight(CALLEE).irrelevant(&[12]).warns(inline(), "different values");
    straight(CALLEE).irrelevant(&[12, 41]).then(inline());
}

#[test]
fn a_loaded_sampler_stays_with_its_use() {
    let text = "
              OpDecorate %32 DescriptorSet 0
              OpDecorate %32 Binding 1
        %30 = OpTypeSampler
        %31 = OpTypePointer UniformConstant %30
        %32 = OpVariable %31 UniformConstant
        %33 = OpTypeFunction %2 %30
        %20 = OpLabel
        %23 = OpLoad %30 %32
        %21 = OpFunctionCall %2 %40 %23
              OpBranch %22
        %22 = OpLabel
              OpReturn
        %40 = OpFunction %2 None %33
        %41 = OpFunctionParameter %30
        %42 = OpLabel
              OpBranch %43
        %43 = OpLabel
        %44 = OpCopyObject %30 %41
              OpReturn";
    Case::new(text).warns(inline(), "loaded image or sampler");
}

#[test]
fn debug_information_stays_with_the_callee() {
    let text = chooser_with_debug_info().replace("%22 = ", "OpBranch %23\n%23 = OpLabel\n%22 = ");
    let diff = "
        - %21 = OpFunctionCall %5 %40 %12 %8
        + %144 = OpSelect %5 %8 %12 %11
        + %21 = OpCopyObject %5 %144";
    Case::new(&text).applies(inline_mapping([82, 83, 44]), diff);
}

#[test]
fn pass() {
    Case::new(CHOOSER).is_fuzzed_by(&PASS);
    straight(CALLEE).is_fuzzed_by(&PASS);
}
