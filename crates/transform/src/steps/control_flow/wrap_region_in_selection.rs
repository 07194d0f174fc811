use crate::rules::branches::UNFIT_CONDITION;
use crate::steps::prelude::*;

message! {
    pub struct WrapRegionInSelection {
        1 => region_entry_block_id: Id,
        2 => region_exit_block_id: Id,
        3 => branch_condition: bool,
    }
}

/// The blocks that follow `entry` one after the other in its construct, passing over nested ones.
/// They end where a block leaves in a way that a selection around it would forbid.
fn blocks_in_line(cx: &Context, entry: Block) -> impl Iterator<Item = Block> {
    let next = move |&block: &Block| {
        if let Some(merge) = cx.merge_inst(block) {
            return cx.merge_block(merge);
        }
        let mut onward = cx.successors(block).filter(|&target| !cx.is_break_or_continue(block, target));
        let next = onward.next().filter(|&next| onward.all(|other| other == next))?;
        (cx.nesting(next).construct == cx.nesting(entry).construct).then_some(next)
    };
    std::iter::successors(Some(entry), next).skip(1)
}

impl Transformation for WrapRegionInSelection {
    const KIND: Kind = Kind::new::<Self>(
        79,
        "wrap_region_in_selection",
        "Encloses a stretch of blocks in a selection whose two targets are the same.",
    );

    type Plan = (Block, Block, Id);

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Self::Plan> {
        let (entry, exit) = (cx.labelled(self.region_entry_block_id)?, cx.labelled(self.region_exit_block_id)?);
        let condition =
            cx.find_bool(self.branch_condition, Irrelevant).or_refuse("the module lacks the irrelevant constant")?;
        let first = cx.branch_target(entry).or_refuse("the entry does not end in OpBranch")?;
        require(!cx.is_loop_header(entry), "the entry is a loop header")?;
        require(cx.merged_by(exit).is_none(), "the exit is a merge block")?;
        require(cx.strictly_dominates(entry, exit), "the entry does not strictly dominate the exit")?;
        require(
            cx.is_in_any_continue_construct(entry) == cx.is_in_any_continue_construct(exit),
            "only one end is in a continue construct",
        )?;
        require(
            !cx.has_capability(Capability::Shader) || blocks_in_line(cx, entry).any(|block| block == exit),
            "the blocks would not nest in a selection",
        )?;
        require(first == exit || cx.post_dominates(exit, entry), "the exit does not post-dominate the entry")?;
        cx.require_equal_labels_allowed()?;
        hazards.when(cx.may_run(entry), UNFIT_CONDITION);
        Ok((entry, first, condition))
    }

    fn apply(&self, (entry, first, condition): Self::Plan, cx: &mut Context) {
        cx.end_with_selection(entry, self.region_exit_block_id, condition, [cx.label(first); 2]);
    }
}

impl Fuzzer<'_> {
    /// Wraps some of the code that starts at a dead block.
    fn wrap_from(&mut self, entry: Block) -> Option<()> {
        (self.is_reachable(entry) && !self.is_loop_header(entry)).then_some(())?;
        let exits = |cx: &Context| -> Vec<Block> {
            let in_line = blocks_in_line(cx, entry).take(8).take_while(|&exit| cx.dominates(entry, exit));
            in_line.filter(|&exit| !cx.is_merge_or_continue(exit)).collect()
        };
        if self.branch_target(entry).is_none() || exits(self).is_empty() {
            self.split_before(self.block_start(entry))?;
        }
        let exit = self.pick(&exits(self))?;
        let branch_condition = self.coin();
        self.need_bool(branch_condition, Irrelevant)?;
        let (region_entry_block_id, region_exit_block_id) = (self.label(entry), self.label(exit));
        self.apply(WrapRegionInSelection { region_entry_block_id, region_exit_block_id, branch_condition })
    }
}

pub(super) const PASS: Pass = Pass {
    name: "wrap-regions",
    makes: &[&WrapRegionInSelection::KIND],
    rate: 70..=90,
    follow_ups: &["obfuscate-constants", "replace-irrelevant-ids", "flatten-branches"],
    run: |fz, chance| {
        if fz.require_equal_labels_allowed().is_err() {
            return;
        }
        // The step is sound only in dead code, so a function that has none is given some.
        fz.for_each_function(chance, |fz, function| {
            let (dead, live): (Vec<Block>, Vec<Block>) = fz.blocks(function).partition(|&block| fz.is_dead(block));
            let entry = match fz.pick(&dead) {
                Some(entry) => entry,
                None => fz.pick(&live).and_then(|block| fz.add_dead_block_after(block))?,
            };
            fz.wrap_from(entry)
        });
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::flow::*;
    use crate::testing::*;

    const DEAD_ARM: &str = "
        %40 = OpConstantTrue %4
        %20 = OpLabel
              OpSelectionMerge %24 None
              OpBranchConditional %9 %21 %24
        %21 = OpLabel
              OpBranch %22
        %22 = OpLabel
              OpBranch %23
        %23 = OpLabel
              OpBranch %24
        %24 = OpLabel
        %25 = OpPhi %5 %11 %20 %12 %23
              Keep %25
              OpReturn";

    fn wrap(entry: u32, exit: u32) -> WrapRegionInSelection {
        WrapRegionInSelection {
            region_entry_block_id: Id(entry),
            region_exit_block_id: Id(exit),
            branch_condition: true,
        }
    }

    example!(WrapRegionInSelection, Case::new(DEAD_ARM).irrelevant(&[40]).dead(&[21]).example(wrap(21, 23)));

    #[test]
    fn only_dead_code_is_wrapped_soundly() {
        let case = Case::new(DEAD_ARM).irrelevant(&[40]);
        case.warns(wrap(21, 23), "irrelevant");
        let diff = "- OpBranch %22\n+ OpSelectionMerge %23 None\n+ OpBranchConditional %40 %22 %22";
        case.dead(&[21]).applies(wrap(21, 23), diff);
    }

    #[test]
    fn refusals() {
        Case::new(DEAD_ARM).refuses(wrap(21, 23), "lacks the irrelevant");
        Case::with(Stage::Compute, Version::V1_6, DEAD_ARM).irrelevant(&[40]).refuses(wrap(21, 23), "equal targets");
        let case = Case::new(DEAD_ARM).irrelevant(&[40]);
        case.refuses(wrap(20, 23), "does not end in OpBranch");
        case.refuses(wrap(21, 24), "is a merge block");
        case.refuses(wrap(22, 22), "strictly dominate");
        let case = Case::new(LOOP).irrelevant(&[8]);
        case.refuses(wrap(22, 24), "continue construct");
        case.refuses(wrap(20, 22), "would not nest");
        let breaking = LOOP.replace("OpBranch %23", "OpBranchConditional %9 %25 %23");
        let case = Case::new(&with_after(&breaking, "%22 =", "OpBranch %26\n%26 = OpLabel")).irrelevant(&[8]);
        case.refuses(wrap(22, 23), "post-dominate");
    }

    #[test]
    fn a_break_from_the_enclosing_selection_cannot_be_wrapped() {
        // Only %24 leaves the loop, so it post-dominates %22 by way of the back edge.
        let shader = "
            %20 = OpLabel
                  OpBranch %21
            %21 = OpLabel
                  OpLoopMerge %28 %26 None
                  OpBranch %27
            %27 = OpLabel
                  OpSelectionMerge %25 None
                  OpBranchConditional %8 %22 %25
            %22 = OpLabel
                  OpBranch %23
            %23 = OpLabel
                  OpBranchConditional %8 %24 %25
            %24 = OpLabel
                  OpBranch %28
            %25 = OpLabel
                  OpBranch %26
            %26 = OpLabel
                  OpBranch %21
            %28 = OpLabel
                  OpReturn";
        Case::new(shader).irrelevant(&[8]).refuses(wrap(22, 24), "would not nest");
    }

    #[test]
    fn the_pass_finds_or_makes_dead_code() {
        Case::new(DEAD_ARM).dead(&[21, 22, 23]).is_fuzzed_by(&PASS);
        Case::new(LOOP).is_fuzzed_by(&PASS);
    }
}
