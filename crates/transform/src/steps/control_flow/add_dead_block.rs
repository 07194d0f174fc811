use crate::rules::branches::targets_for;
use crate::steps::prelude::*;

message! {
    pub struct AddDeadBlock {
        1 => fresh_id: Fresh,
        2 => existing_block: Id,
        3 => condition_value: bool,
    }
}

/// The successor of `header`, if the two can become the header and the merge block of a selection.
fn future_merge(cx: &Context, header: Block) -> Check<Block> {
    let merge = cx.branch_target(header).or_refuse("the block does not end in OpBranch")?;
    require(!cx.is_loop_header(header), "the block is a loop header")?;
    require(
        !cx.is_merge_or_continue(merge) && !cx.is_loop_header(merge),
        "the successor is a merge block, continue target or loop header",
    )?;
    if cx.only_incoming(merge).is_some() {
        require(cx.is_reachable(header), "the block is unreachable")?;
        return Ok(merge);
    }
    let bypasses_header = |source| source != header && cx.is_structurally_reachable(source);
    require(
        cx.strictly_dominates(header, merge) && !cx.incoming(merge).any(bypasses_header),
        "the block does not dominate its successor",
    )?;
    require(
        cx.phis(merge).all(|phi| cx.is_available_at_end(cx.first_phi_value(phi), header)),
        "the first value of a phi is not available",
    )?;
    Ok(merge)
}

impl Transformation for AddDeadBlock {
    const KIND: Kind =
        Kind::new::<Self>(33, "add_dead_block", "Turns a branch into a selection with one arm that is never taken.");

    type Plan = (Block, Block, Id, Id);

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Self::Plan> {
        let label = cx.fresh(self.fresh_id)?;
        let condition =
            cx.find_bool(self.condition_value, Relevant).or_refuse("the module lacks the boolean constant")?;
        let header = cx.labelled(self.existing_block)?;
        Ok((header, future_merge(cx, header)?, condition, label))
    }

    fn apply(&self, (header, merge, condition, label): Self::Plan, cx: &mut Context) {
        let (dead, merge_label) = (cx.module.add_block(BlockPlace::After(header), label), cx.label(merge));
        cx.end_with_selection(header, merge_label, condition, targets_for(self.condition_value, merge_label, label));
        cx.append_branch(dead, merge_label);
        for phi in cx.phis(merge).collect::<Vec<_>>() {
            cx.module.append_operands(phi, [cx.first_phi_value(phi), label]);
        }
        cx.mark_dead(label);
    }
}

impl Fuzzer<'_> {
    /// Adds a dead block after `block`, splitting off its terminator first if that is in the way.
    pub(super) fn add_dead_block_after(&mut self, block: Block) -> Option<Block> {
        if future_merge(self, block).is_err() {
            self.is_reachable(block).then_some(())?;
            self.split_before(self.block_exit(block))?;
        }
        let (fresh_id, condition_value) = (self.fresh_id(), self.coin());
        self.need_bool(condition_value, Relevant)?;
        self.apply(AddDeadBlock { fresh_id, existing_block: self.label(block), condition_value })?;
        self.block(fresh_id.0)
    }
}

pub(super) const PASS: Pass = Pass {
    name: "dead-blocks",
    makes: &[&AddDeadBlock::KIND],
    rate: 20..=90,
    follow_ups: &["function-calls", "loads", "stores", "obfuscate-constants", "dead-block-exits"],
    run: |fz, chance| {
        fz.for_each_block(chance, |fz, block| {
            // Compiled GLSL has hardly a branch that does not lead to a header or out of a construct.
            (future_merge(fz, block).is_ok() || fz.may_run(block) && fz.below(4) == 0).then_some(())?;
            fz.add_dead_block_after(block).map(drop)
        });
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::flow::*;
    use crate::testing::*;

    fn dead_block(existing_block: u32, condition_value: bool) -> AddDeadBlock {
        AddDeadBlock { fresh_id: fresh(50), existing_block: Id(existing_block), condition_value }
    }

    example!(AddDeadBlock, Case::new(CHAIN).example(dead_block(21, true)));

    #[test]
    fn the_new_arm_is_dead_and_feeds_the_phis() {
        for (value, branch) in [(true, "%8 %22 %50"), (false, "%9 %50 %22")] {
            let diff = format!(
                "+ OpSelectionMerge %22 None
                 + OpBranchConditional {branch}
                 + %50 = OpLabel
                   OpBranch %22
                   %22 = OpLabel
                 - %33 = OpPhi %5 %32 %21
                 + %33 = OpPhi %5 %32 %21 %32 %50"
            );
            assert!(Case::new(CHAIN).applies(dead_block(21, value), &diff).cx.facts.is_dead(Id(50)));
        }
    }

    #[test]
    fn refusals() {
        Case::new(CHAIN).refuses(dead_block(22, true), "does not end in OpBranch");
        Case::new(CHAIN).irrelevant(&[8]).refuses(dead_block(20, true), "lacks the boolean");
        for block in [20, 23, 24] {
            Case::new(LOOP).refuses(dead_block(block, true), "the successor is");
        }
    }

    #[test]
    fn a_value_from_an_unreachable_parent_may_not_be_repeated() {
        let orphan = with_after(CHAIN, "OpBranch %22", "%23 = OpLabel\n%34 = OpUndef %5\nOpBranch %22");
        Case::new(&orphan.replace("%32 %21", "%32 %21 %34 %23")).then(dead_block(21, true));
        let case = Case::new(&orphan.replace("%32 %21", "%34 %23 %32 %21"));
        case.refuses(dead_block(21, true), "not available");
        case.refuses(dead_block(23, true), "does not dominate");
    }

    #[test]
    fn pass() {
        Case::new(CHAIN).is_fuzzed_by(&PASS);
        Case::new(DIAMOND).is_fuzzed_by(&PASS);
    }
}
