use super::*;
use crate::rules::divergence::PARTS_SUBGROUP;
use crate::steps::control_flow::{DuplicateRegionWithSelection, MergeBlocks, ReplaceOpSelectWithConditionalBranch};
use crate::steps::switches::WrapInSwitch;
use crate::testing::flow::{SUBGROUPS, VOTE, with_after};

/// %33 is in a branch that a whole subgroup may take, and %60 is a function that branches.
const NESTED: &str = "
    %20 = OpLabel
    %30 = OpAccessChain %18 %17 %10 %10
    %31 = OpLoad %5 %30
    %32 = OpIEqual %4 %31 %10
          OpSelectionMerge %24 None
          OpBranchConditional %32 %21 %24
    %21 = OpLabel
          OpBranch %22
    %22 = OpLabel
    %33 = OpSelect %5 %32 %11 %12
          OpBranch %23
    %23 = OpLabel
          OpBranch %24
    %24 = OpLabel
          Keep %11 %12
          OpReturn
    %60 = OpFunction %2 None %3
    %61 = OpLabel
          OpSelectionMerge %63 None
          OpBranchConditional %8 %62 %63
    %62 = OpLabel
          OpBranch %63
    %63 = OpLabel
          OpReturn";

const UNIFORM_FLOW: &str = "
    OpExtension \"SPV_KHR_subgroup_uniform_control_flow\"
    OpExecutionMode %1 SubgroupUniformControlFlowKHR";

/// The step is a hazard only if the vote is where the workgroup may not have met again, and no mode helps.
#[track_caller]
fn parts_subgroup(step: impl Transformation) {
    let case = |mode: &str, shader: &str, label: &str| {
        Case::new(&format!("{SUBGROUPS}{mode}{}", with_after(shader, &format!("{label} = OpLabel"), VOTE)))
            .overflowing_after(199)
            .knowing(|cx| cx.facts.mark_livesafe(&cx.module, Id(60)))
    };
    case("", NESTED, "%23").warns(step.clone(), PARTS_SUBGROUP);
    case("", NESTED, "%24").then(step.clone());
    case(UNIFORM_FLOW, NESTED, "%23").then(step.clone());
    case(MAXIMAL_RECONVERGENCE, NESTED, "%23").then(step.clone());
    let returning = NESTED.replace("%23 = OpLabel\n          OpBranch %24", "%23 = OpLabel\nOpReturn");
    case("", &returning, "%24").warns(step, PARTS_SUBGROUP);
}

#[test]
fn a_subgroup_stays_whole_where_nothing_brings_it_together_again() {
    let (true_block_id, false_block_id) = (fresh(90), fresh(91));
    parts_subgroup(ReplaceOpSelectWithConditionalBranch { select_id: Id(33), true_block_id, false_block_id });
    parts_subgroup(DuplicateRegionWithSelection {
        new_entry_fresh_id: fresh(90),
        condition_id: Id(32),
        merge_label_fresh_id: fresh(91),
        entry_block_id: Id(22),
        exit_block_id: Id(22),
        ..Default::default()
    });
    let (from, until) = (at(33, Op::Select), at(33, Op::Branch));
    parts_subgroup(WrapInSwitch { from, until, selector: Id(31), default_label: fresh(90), merge_label: fresh(91) });
    parts_subgroup(call(60, at(33, Op::Branch)));
}

#[test]
fn only_maximal_reconvergence_joins_those_that_return_from_different_places() {
    let text = format!(
        "%20 = OpLabel
               OpSelectionMerge %23 None
               OpBranchConditional %8 %21 %22
         %21 = OpLabel
         %30 = OpFunctionCall %2 %60
               OpBranch %23
         %22 = OpLabel
               OpReturn
         %23 = OpLabel
               {VOTE}
               Keep %11 %12
               OpReturn
         %60 = OpFunction %2 None %3
         %61 = OpLabel
               OpSelectionMerge %63 None
               OpBranchConditional %8 %62 %63
         %62 = OpLabel
               OpReturn
         %63 = OpLabel
               OpReturn"
    );
    let case = |mode: &str, text: &str| {
        Case::new(&format!("{SUBGROUPS}{mode}\n{text}")).knowing(|cx| cx.facts.mark_livesafe(&cx.module, Id(60)))
    };
    let (calling, merging) = (call(60, at(48, Op::GroupNonUniformAll)), MergeBlocks { block_id: Id(23) });
    case(UNIFORM_FLOW, &text).warns(calling.clone(), PARTS_SUBGROUP);
    case(MAXIMAL_RECONVERGENCE, &text).then(calling);
    case(UNIFORM_FLOW, &text).warns(merging.clone(), PARTS_SUBGROUP);
    case(UNIFORM_FLOW, &text.replace(VOTE, "")).then(merging);
}
