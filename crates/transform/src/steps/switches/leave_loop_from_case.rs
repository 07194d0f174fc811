use super::selectors::{TwoWaySelector, two_targets};
use super::switch::end_with_switch;
use crate::rules::branches::declared_by;
use crate::steps::prelude::*;

message! {
    pub struct LeaveLoopFromCase {
        /// Ends in a conditional break or continue.
        1 => block: Id,
        2 => selector: TwoWaySelector,
        3 => case_label: Fresh,
        4 => merge_label: Fresh,
    }
}

/// The targets of the branch, and which of them leaves the body of the loop.
fn way_out(cx: &Context, block: Block) -> Check<([Block; 2], usize)> {
    let targets = two_targets(cx, block)?;
    let nesting = cx.nesting(block);
    require(cx.merge_inst(block).is_none() && !nesting.in_continue, "the block is a header or continues a loop")?;
    let exits = declared_by(cx, nesting.innermost_loop);
    let leaving = targets.iter().position(|&target| exits.contains(&Some(target)));
    Ok((targets, leaving.or_refuse("the branch neither breaks nor continues a loop")?))
}

impl Transformation for LeaveLoopFromCase {
    const KIND: Kind = Kind::new::<Self>(
        1001,
        "leave_loop_from_case",
        "Turns a conditional break or continue into a switch whose case leaves the loop.",
    );

    type Plan = (Block, ([Block; 2], usize), u32);

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Self::Plan> {
        cx.all_fresh([self.selector.fresh_id, self.case_label, self.merge_label])?;
        let block = cx.labelled(self.block)?;
        Ok((block, way_out(cx, block)?, self.selector.check(cx)?))
    }

    fn apply(&self, (block, (targets, leaving), literal): Self::Plan, cx: &mut Context) {
        let mut labels = [self.merge_label.0; 2];
        labels[leaving] = self.case_label.0;
        for side in [1 - leaving, leaving] {
            let relay = cx.module.add_block(BlockPlace::After(block), labels[side]);
            cx.append_branch(relay, cx.label(targets[side]));
            cx.replace_phi_parent(targets[side], self.block, labels[side]);
        }
        let operands = self.selector.compute(cx, block, literal, labels);
        end_with_switch(cx, block, self.merge_label.0, operands);
    }
}

pub(super) const PASS: Pass = Pass {
    name: "loop-exits-to-cases",
    makes: &[&LeaveLoopFromCase::KIND],
    rate: 15..=70,
    follow_ups: &["dead-cases", "case-labels", "nest-switches", "merge-blocks"],
    run: |fz, chance| {
        fz.for_each_block(chance, |fz, block| {
            way_out(fz, block).ok()?;
            let (selector, case_label, merge_label) = (TwoWaySelector::random(fz)?, fz.fresh_id(), fz.fresh_id());
            fz.apply(LeaveLoopFromCase { block: fz.label(block), selector, case_label, merge_label })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::super::samples::*;
    use super::*;
    use crate::testing::flow::*;
    use crate::testing::*;

    fn leave(block: u32) -> LeaveLoopFromCase {
        LeaveLoopFromCase { block: Id(block), selector: one_or_two(), case_label: fresh(51), merge_label: fresh(52) }
    }

    example!(LeaveLoopFromCase, Case::new(IF_IN_LOOP).example(leave(26)));

    #[test]
    fn the_test_of_a_loop_becomes_a_switch() {
        let case = Case::new(&IF_IN_LOOP.replace("OpReturn", "%36 = OpPhi %5 %30 %26\nOpStore %35 %36\nOpReturn"));
        let diff = "
            - OpBranchConditional %31 %22 %25
            + %50 = OpSelect %5 %31 %11 %12
            + OpSelectionMerge %52 None
            + OpSwitch %50 %51 1 %52
            + %51 = OpLabel
            + OpBranch %25
            + %52 = OpLabel
            + OpBranch %22
            ...
            - %36 = OpPhi %5 %30 %26
            + %36 = OpPhi %5 %30 %51";
        case.applies(leave(26), diff);
        case.refuses(leave(22), "is a header");
        case.refuses(leave(27), "conditional branch");
        case.is_fuzzed_by(&PASS);
    }
}
