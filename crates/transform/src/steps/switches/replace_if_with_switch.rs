use super::selectors::{TwoWaySelector, two_targets};
use super::switch::is_entered_only_from;
use crate::rules::extent::Extent;
use crate::steps::prelude::*;

message! {
    pub struct ReplaceIfWithSwitch {
        1 => header: Id,
        2 => selector: TwoWaySelector,
    }
}

/// The targets of a selection, if each can be a case: it is apart from the other, and breaks no outer switch.
fn arms(cx: &Context, header: Block) -> Check<[Block; 2]> {
    let merge =
        cx.selection_merge(header).and_then(|merge| cx.merge_block(merge)).or_refuse("the block heads no selection")?;
    let arms = two_targets(cx, header)?;
    for arm in arms.into_iter().filter(|&arm| arm != merge) {
        require(is_entered_only_from(cx, arm, header), "an arm has another way in")?;
        Extent::before(cx, arm, merge)?;
    }
    Ok(arms)
}

impl Transformation for ReplaceIfWithSwitch {
    const KIND: Kind =
        Kind::new::<Self>(1000, "replace_if_with_switch", "Turns an if into a switch on one of two constants.");

    type Plan = (Block, [Block; 2], u32);

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Self::Plan> {
        cx.fresh(self.selector.fresh_id)?;
        let header = cx.labelled(self.header)?;
        Ok((header, arms(cx, header)?, self.selector.check(cx)?))
    }

    fn apply(&self, (header, arms, literal): Self::Plan, cx: &mut Context) {
        let targets = arms.map(|arm| cx.label(arm));
        let operands = self.selector.compute(cx, header, literal, targets);
        cx.module.replace(cx.terminator(header), Instruction::new(Op::Switch, operands));
        // The merge instruction is as it was, but the construct that it declares is not.
        cx.module.edit(cx.block_exit(header), |_| {});
    }
}

pub(super) const PASS: Pass = Pass {
    name: "ifs-to-switches",
    makes: &[&ReplaceIfWithSwitch::KIND],
    rate: 15..=70,
    follow_ups: &["fall-into-merges", "dead-cases", "case-labels", "nest-switches", "widen-selectors"],
    run: |fz, chance| {
        fz.for_each_block(chance, |fz, header| {
            arms(fz, header).ok()?;
            let selector = TwoWaySelector::random(fz)?;
            fz.apply(ReplaceIfWithSwitch { header: fz.label(header), selector })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::super::samples::*;
    use super::*;
    use crate::testing::flow::*;
    use crate::testing::*;

    fn replace(header: u32) -> ReplaceIfWithSwitch {
        ReplaceIfWithSwitch { header: Id(header), selector: one_or_two() }
    }

    example!(ReplaceIfWithSwitch, Case::new(DIAMOND).example(replace(20)));

    #[test]
    fn either_arm_can_be_the_default() {
        let diff = |switch| {
            format!(
                "+ %50 = OpSelect %5 %32 %11 %12
                   OpSelectionMerge %23 None
                 - OpBranchConditional %32 %21 %22
                 + {switch}"
            )
        };
        let case = Case::new(DIAMOND);
        case.applies(replace(20), &diff("OpSwitch %50 %22 1 %21"));
        let selector = TwoWaySelector { default_is_true: true, ..one_or_two() };
        case.applies(ReplaceIfWithSwitch { selector, ..replace(20) }, &diff("OpSwitch %50 %21 2 %22"));
        case.is_fuzzed_by(&PASS);
    }

    #[test]
    fn a_case_may_leave_a_loop_but_not_an_outer_switch() {
        Case::new(&IF_IN_LOOP.replace("%30\n          OpBranch %23", "%30\nOpBranch %25")).then(replace(22));
        let breaking = "
            %20 = OpLabel
                  OpSelectionMerge %24 None
                  OpSwitch %10 %21
            %21 = OpLabel
                  OpSelectionMerge %23 None
                  OpBranchConditional %8 %22 %23
            %22 = OpLabel
                  OpBranch %24
            %23 = OpLabel
                  OpBranch %24
            %24 = OpLabel
                  OpReturn";
        Case::new(breaking).refuses(replace(21), "another way in or out");
    }

    #[test]
    fn refusals() {
        let case = Case::new(DIAMOND);
        case.refuses(replace(21), "heads no selection");
        let selector = TwoWaySelector { if_false: Id(11), ..one_or_two() };
        case.refuses(ReplaceIfWithSwitch { selector, ..replace(20) }, "not two values");
        case.irrelevant(&[12]).refuses(replace(20), "not a relevant");
    }

    #[test]
    fn applies_under_maximal_reconvergence() {
        Case::new(&format!("{MAXIMAL_RECONVERGENCE}{DIAMOND}")).then(replace(20));
    }
}
