use super::switch::{Switch, for_each_switch};
use crate::rules::cuts::cut;
use crate::rules::stretch::{Stretch, random_stretch};
use crate::steps::prelude::*;

message! {
    pub struct FallIntoMerge {
        /// Heads a switch whose targets are one case and the merge block.
        1 => header: Id,
        /// Where the new merge block starts.
        2 => until: InstructionDescriptor,
        3 => merge_label: Fresh,
    }
}

/// Refuses unless the merge block could be a case into which the only other one falls.
fn check_shape(cx: &Context, switch: &Switch) -> Check {
    let merge = cx.label(switch.merge);
    let mut cases = switch.targets().filter(|&target| target != merge);
    let has_one_case = cases.next().is_some_and(|case| cases.all(|other| other == case));
    require(
        has_one_case && switch.targets().any(|target| target == merge),
        "the targets are not a case and the merge",
    )?;
    let falls = |source| {
        cx.nesting(source).construct == cx.merge_inst(switch.header)
            && cx.merge_inst(source).is_none()
            && cx.branch_target(source).is_some()
    };
    let is_plain = cx.incoming(switch.merge).all(|source| source == switch.header || falls(source));
    require(is_plain && cx.continued_by(switch.merge).is_none(), "the case is left from a nested construct")
}

impl Transformation for FallIntoMerge {
    const KIND: Kind = Kind::new::<Self>(
        1004,
        "fall_into_merge",
        "Makes the code after a switch one more case, so that a break becomes a fall-through.",
    );

    type Plan = (Switch, Inst);

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Self::Plan> {
        cx.fresh(self.merge_label)?;
        let switch = Switch::ending(cx, self.header)?;
        check_shape(cx, &switch)?;
        let stretch = Stretch::find(cx, cx.block_start(switch.merge), cx.locate(self.until)?)?;
        require(stretch.allows_divergence(cx), "invocations could diverge where that matters")?;
        cx.check_may_run_apart(cx.phis(switch.merge).chain(stretch.body(cx)), hazards);
        Ok((switch, stretch.until))
    }

    fn apply(&self, (mut switch, until): Self::Plan, cx: &mut Context) {
        cut(cx, until, self.merge_label.0);
        cx.set_merge_block(switch.header, self.merge_label.0);
        // A case is listed directly before the one that it falls into.
        let old_merge = cx.label(switch.merge);
        switch.labels.sort_by_key(|label| label.target == old_merge);
        switch.write(cx);
    }
}

pub(super) const PASS: Pass = Pass {
    name: "fall-into-merges",
    makes: &[&FallIntoMerge::KIND],
    rate: 40..=90,
    follow_ups: &["case-labels", "dead-cases", "phi-synonyms"],
    run: |fz, chance| {
        for_each_switch(fz, chance, |fz, switch| {
            check_shape(fz, &switch).ok()?;
            let from = fz.block_start(switch.merge);
            let until = random_stretch(fz, from).map_or(from, |stretch| stretch.until);
            let (header, merge_label) = (fz.label(switch.header), fz.fresh_id());
            fz.apply(FallIntoMerge { header, until: fz.describe(until), merge_label })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::super::samples::*;
    use super::*;
    use crate::testing::flow::*;
    use crate::testing::*;

    const ONE_CASE: &str = "
        %20 = OpLabel
        %30 = OpAccessChain %18 %17 %10 %10
              OpSelectionMerge %25 None
              OpSwitch %11 %25 0 %25 1 %21
        %21 = OpLabel
              OpBranch %25
        %25 = OpLabel
        %31 = OpPhi %5 %11 %20 %12 %21
              OpStore %30 %31
              OpReturn";

    fn fall() -> FallIntoMerge {
        FallIntoMerge { header: Id(20), until: at(25, Op::Return), merge_label: fresh(50) }
    }

    example!(FallIntoMerge, Case::new(ONE_CASE).example(fall()));

    #[test]
    fn the_old_merge_block_is_listed_last() {
        let diff = "
            - OpSelectionMerge %25 None
            - OpSwitch %11 %25 0 %25 1 %21
            + OpSelectionMerge %50 None
            + OpSwitch %11 %25 1 %21 0 %25
            ...
            + OpBranch %50
            + %50 = OpLabel
              OpReturn";
        let case = Case::new(ONE_CASE);
        case.applies(fall(), diff);
        case.is_fuzzed_by(&PASS);
    }

    #[test]
    fn refusals() {
        Case::new(SWITCH).refuses(fall(), "not a case and the merge");
        Case::new(&format!("{SUBGROUPS}{}", with_after(ONE_CASE, "%31 =", VOTE))).refuses(fall(), "diverge");
    }
}
