use super::switch::{Label, Switch, for_each_switch, is_entered_only_from};
use crate::rules::extent::Extent;
use crate::rules::inner_merge::InnerMerge;
use crate::steps::prelude::*;

message! {
    pub struct NestSwitch {
        1 => header: Id,
        /// The one case that the outer switch keeps.
        2 => outer_case: Id,
        3 => inner_header: Fresh,
        4 => inner_merge: InnerMerge,
    }
}

pub struct Plan {
    switch: Switch,
    outer_case: Block,
    /// The blocks that will break the inner switch. The header stands for the inner one.
    breaks: Vec<Block>,
}

impl Transformation for NestSwitch {
    const KIND: Kind = Kind::new::<Self>(
        1007,
        "nest_switch",
        "Moves all cases of a switch but one to a second switch in its default.",
    );

    type Plan = Plan;

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Plan> {
        let (switch, outer_case) = (Switch::ending(cx, self.header)?, cx.labelled(self.outer_case)?);
        let mut fresh_ids = cx.fresh_ids();
        fresh_ids.claim(self.inner_header)?;
        self.inner_merge.check(cx, switch.merge, &mut fresh_ids)?;
        let is_case = self.outer_case != switch.default && switch.targets().any(|target| target == self.outer_case);
        require(is_case && is_entered_only_from(cx, outer_case, switch.header), "the block is not a case of its own")?;
        require(cx.continued_by(switch.merge).is_none(), "the merge block is also a continue target")?;
        // This bounds the depth of every case, since they are to go one level down.
        Extent::before(cx, switch.header, switch.merge)?;
        let kept = Extent::before(cx, outer_case, switch.merge)?;
        let breaks: Vec<Block> = cx.predecessors(switch.merge).into_iter().filter(|&from| !kept.holds(from)).collect();
        let comes_first = breaks.last().is_some_and(|&last| cx.block_rank(last) < cx.block_rank(switch.merge));
        require(comes_first, "no other case breaks, or one is laid out after the merge block")?;
        Ok(Plan { switch, outer_case, breaks })
    }

    fn apply(&self, Plan { switch, outer_case, mut breaks }: Plan, cx: &mut Context) {
        let (header, inner_label) = (switch.header, self.inner_header.0);
        let selection = cx.instruction(cx.block_exit(header));
        let inner = cx.module.split_block(cx.block_exit(header), inner_label);
        cx.replace_phi_parent(outer_case, inner_label, self.header);
        let (kept, moved): (Vec<Label>, _) = switch.labels.iter().partition(|label| label.target == self.outer_case);
        Switch { header: inner, labels: moved, ..switch }.write(cx);
        breaks.iter_mut().filter(|from| **from == header).for_each(|from| *from = inner);
        self.inner_merge.apply(cx, inner, switch.merge, &breaks);
        Switch { default: inner_label, labels: kept, ..switch }.write(cx);
        cx.declare_merge(header, selection);
    }
}

pub(super) const PASS: Pass = Pass {
    name: "nest-switches",
    makes: &[&NestSwitch::KIND],
    rate: 15..=60,
    follow_ups: &["case-labels", "offset-selectors", "dead-cases"],
    run: |fz, chance| {
        for_each_switch(fz, chance, |fz, switch| {
            let outer_case = fz.pick(&switch.labels)?.target;
            let (inner_header, inner_merge) = (fz.fresh_id(), InnerMerge::new(fz, switch.merge));
            fz.apply(NestSwitch { header: fz.label(switch.header), outer_case, inner_header, inner_merge })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::super::samples::*;
    use super::*;
    use crate::testing::*;

    fn nest(outer_case: u32) -> NestSwitch {
        let inner_merge = InnerMerge { label: fresh(51), phis: fresh_list([52]) };
        NestSwitch { header: Id(20), outer_case: Id(outer_case), inner_header: fresh(50), inner_merge }
    }

    example!(NestSwitch, Case::new(SWITCH).example(nest(21)));

    #[test]
    fn the_moved_cases_meet_at_the_inner_merge_block() {
        let diff = "
            - OpSwitch %32 %23 0 %21 1 %22 2 %24 -1 %25
            + OpSwitch %32 %50 0 %21
            + %50 = OpLabel
            + OpSelectionMerge %51 None
            + OpSwitch %32 %23 1 %22 2 %24 -1 %51
            ...
              %34 = OpIAdd %5 %31 %12
            + OpBranch %51
            + %51 = OpLabel
            + %52 = OpPhi %5 %34 %24 %10 %50
            ...
            - %35 = OpPhi %5 %33 %21 %34 %24 %10 %20
            + %35 = OpPhi %5 %33 %21 %52 %51";
        let case = Case::new(SWITCH);
        case.applies(nest(21), diff);
        case.refuses(nest(22), "another way in or out");
        [23, 24, 25].into_iter().for_each(|shared| case.refuses(nest(shared), "not a case of its own"));
        case.is_fuzzed_by(&PASS);
    }
}
