use crate::steps::prelude::*;

message! {
    pub struct MergeBlocks {
        1 => block_id: Id,
    }
}

/// Refuses a pair whose parts in the structure cannot be played by one block.
fn check_roles(cx: &Context, first: Block, second: Block) -> Check {
    let own_loop = cx.merge_inst(first).filter(|&merge| cx.merge_block(merge) != Some(second));
    if let Some(merge) = own_loop {
        let is_plain_branch = matches!(cx.op(cx.block_exit(second)), Op::Branch | Op::BranchConditional);
        require(is_plain_branch, "the loop header would not end in a plain branch")?;
        require(
            cx.continue_target(merge) != Some(second) || cx.successors(second).any(|target| target == first),
            "a loop of several blocks cannot be its own continue target",
        )?;
    }
    if cx.is_merge_or_continue(second) {
        require(cx.merged_by(first).is_none(), "a merge block cannot take on another role")?;
        require(
            cx.merged_by(second).is_none() || !cx.has_extension("SPV_KHR_maximal_reconvergence"),
            "the module relies on reconvergence at merge blocks",
        )?;
        let is_case = cx.incoming(first).any(|source| cx.op(cx.terminator(source)) == Op::Switch);
        require(!is_case, "a case of a switch cannot take on another role")?;
    }
    Ok(())
}

/// Whether handing the decorations of a phi to its one value tells anything new about that.
fn decorates_its_value(cx: &Context, phi: Inst) -> bool {
    let (id, value) = (cx.result(phi).unwrap_or_default(), cx.first_phi_value(phi));
    let is_new = |kind| kind != Decoration::NonUniform && !cx.has_decoration(value, kind);
    cx.decorations(id).any(|decorated| decorated.kind().is_none_or(is_new))
        && cx.defining_block(value).is_none_or(|home| cx.may_run(home))
}

impl Transformation for MergeBlocks {
    const KIND: Kind = Kind::new::<Self>(23, "merge_blocks", "Joins a block to its only predecessor.");

    type Plan = (Block, Block);

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Self::Plan> {
        let second = cx.labelled(self.block_id)?;
        let first = cx.only_incoming(second).or_refuse("the block does not have exactly one incoming edge")?;
        require(cx.branch_target(first).is_some(), "the predecessor does not end in OpBranch")?;
        require(cx.is_reachable(first), "the predecessor is unreachable")?;
        check_roles(cx, first, second)?;
        hazards.when(
            cx.is_merge_or_continue(second)
                && !cx.is_loop_header(first)
                && cx.may_run(first)
                && cx.body(first).any(|inst| cx.is_or_calls_convergent(inst)),
            "it moves a convergent operation to where invocations reconverge",
        );
        hazards.when(
            cx.phis(second).any(|phi| decorates_its_value(cx, phi)),
            "the decorations of a phi pass to a value that has other uses",
        );
        if cx.merged_by(second).is_some() {
            cx.check_may_return_apart(cx.body(first).filter_map(|inst| cx.live_callee(inst)), hazards);
        }
        cx.phis(second).for_each(|phi| cx.check_bypass_of(phi, hazards));
        Ok((first, second))
    }

    fn apply(&self, (first, second): Self::Plan, cx: &mut Context) {
        for phi in cx.phis(second).collect::<Vec<_>>() {
            let (id, value) = (cx.result(phi).unwrap_or_default(), cx.first_phi_value(phi));
            cx.module.remove(phi);
            cx.module.replace_uses(id, value);
            cx.module.move_annotations(id, value);
        }
        let (old_label, label) = (cx.label(second), cx.label(first));
        let mut surviving_loop = None;
        if let Some(merge) = cx.merge_inst(first) {
            if cx.merge_block(merge) != Some(second) {
                surviving_loop = Some(cx.renamed(merge, |id| if id == old_label { label } else { id }));
            }
            cx.module.remove(merge);
        }
        cx.module.join_blocks(first, second);
        if let Some(merge) = surviving_loop {
            cx.declare_merge(first, merge);
        }
    }
}

pub(super) const PASS: Pass = Pass {
    name: "merge-blocks",
    makes: &[&MergeBlocks::KIND],
    rate: 20..=95,
    follow_ups: &["split-blocks"],
    run: |fz, chance| fz.for_each_block(chance, |fz, block| fz.apply(MergeBlocks { block_id: fz.label(block) })),
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::flow::*;
    use crate::testing::*;

    fn merge(block: u32) -> MergeBlocks {
        MergeBlocks { block_id: Id(block) }
    }

    example!(MergeBlocks, Case::new(CHAIN).example(merge(22)));

    #[test]
    fn a_phi_gives_way_to_its_value() {
        let diff = "
            - OpBranch %22
            - %22 = OpLabel
            - %33 = OpPhi %5 %32 %21
            - OpStore %30 %33
            + OpStore %30 %32";
        Case::new(CHAIN).applies(merge(22), diff);
    }

    #[test]
    fn a_loop_shrinks_to_one_block() {
        let do_while = "
            %20 = OpLabel
                  OpBranch %21
            %21 = OpLabel
                  OpLoopMerge %24 %22 None
                  OpBranch %22
            %22 = OpLabel
            %30 = OpLogicalNot %4 %8
                  OpBranch %23
            %23 = OpLabel
                  OpBranchConditional %30 %21 %24
            %24 = OpLabel
                  Keep %30
                  OpReturn";
        Case::new(do_while).refuses(merge(22), "its own continue target");
        let diff = "
            - OpLoopMerge %24 %22 None
            - OpBranch %22
            - %22 = OpLabel
              %30 = OpLogicalNot %4 %8
            + OpLoopMerge %24 %21 None";
        Case::new(do_while).then(merge(23)).applies(merge(22), diff);
    }

    #[test]
    fn refusals() {
        Case::new(DIAMOND).refuses(merge(23), "exactly one incoming edge");
        Case::new(DIAMOND).refuses(merge(21), "does not end in OpBranch");
        let switch = "
            %20 = OpLabel
                  OpSelectionMerge %22 None
                  OpSwitch %10 %21
            %21 = OpLabel
                  OpBranch %22
            %22 = OpLabel
                  OpReturn";
        Case::new(switch).refuses(merge(22), "a case of a switch");
    }

    #[test]
    fn subgroup_operations_stay_ahead_of_a_continue_target() {
        Case::new(LOOP).then(merge(24));
        let case = Case::new(&format!("{SUBGROUPS}{}", with_after(LOOP, "%34 =", VOTE)));
        case.warns(merge(24), "convergent");
        case.then(merge(23));
    }

    #[test]
    fn relaxed_precision_does_not_spread() {
        let relaxed_phi = format!("OpDecorate %33 RelaxedPrecision{CHAIN}");
        let after = Case::new(&relaxed_phi).warns(merge(22), "decorations of a phi");
        assert!(after.cx.has_decoration(Id(32), Decoration::RelaxedPrecision));
        Case::new(&format!("OpDecorate %32 RelaxedPrecision\n{relaxed_phi}")).then(merge(22));
    }

    #[test]
    fn pass() {
        Case::new(LOOP).is_fuzzed_by(&PASS);
    }
}
