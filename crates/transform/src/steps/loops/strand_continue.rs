use super::shape::{declaration, for_each_loop, only_continue};
use crate::rules::branches::retarget;
use crate::steps::prelude::*;

message! {
    pub struct StrandContinue {
        /// Heads a loop whose continue target only leaves it, on a constant.
        1 => header: Id,
    }
}

impl Transformation for StrandContinue {
    const KIND: Kind = Kind::new::<Self>(
        1016,
        "strand_continue",
        "Ends the body of a loop that runs once with a break, so that its continue target is unreachable.",
    );

    /// The end of the body, the continue target and the merge block.
    type Plan = (Block, Block, Block);

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Self::Plan> {
        let (header, merge, target) = declaration(cx, self.header)?;
        let branch = cx.terminator(target);
        let is_bare_test = cx.op(branch) == Op::BranchConditional && cx.previous(branch).is_none();
        let condition = is_bare_test.then(|| cx.condition(branch)).filter(|&id| !cx.is_irrelevant(id));
        let [if_true, if_false] = cx.choices(branch);
        let taken = condition.and_then(|id| cx.constant_bool(id)).map(|value| if value { if_true } else { if_false });
        let is_latch = cx.successors(target).any(|next| next == header);
        require(is_latch && taken == Some(cx.label(merge)), "the continue target does more than leave the loop")?;
        let source = only_continue(cx, self.header)?;
        require(cx.branch_target(source).is_some(), "the body ends in a conditional branch")?;
        require(cx.phis(header).next().is_none(), "the header has phis")?;
        Ok((source, target, merge))
    }

    fn apply(&self, (source, target, merge): Self::Plan, cx: &mut Context) {
        retarget(cx, source, cx.label(target), cx.label(merge));
        cx.replace_phi_parent(merge, cx.label(target), cx.label(source));
        cx.module.replace(cx.terminator(target), Instruction::new(Op::Branch, self.header));
    }
}

pub(super) const PASS: Pass = Pass {
    name: "strand-continues",
    makes: &[&StrandContinue::KIND],
    rate: 20..=70,
    follow_ups: &["direct-breaks", "dead-breaks", "merge-returns"],
    run: |fz, chance| for_each_loop(fz, chance, |fz, header| fz.apply(StrandContinue { header })),
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    const ONCE: &str = "
        %20 = OpLabel
              OpBranch %21
        %21 = OpLabel
              OpLoopMerge %24 %23 None
              OpBranch %22
        %22 = OpLabel
        %30 = OpAccessChain %18 %17 %10 %10
              OpBranch %23
        %23 = OpLabel
              OpBranchConditional %9 %21 %24
        %24 = OpLabel
        %31 = OpPhi %5 %12 %23
              OpStore %30 %31
              OpReturn";

    example!(StrandContinue, Case::new(ONCE).example(StrandContinue { header: Id(21) }));

    #[test]
    fn the_body_breaks() {
        let diff = "
            - OpBranch %23
            + OpBranch %24
              %23 = OpLabel
            - OpBranchConditional %9 %21 %24
            + OpBranch %21
              %24 = OpLabel
            - %31 = OpPhi %5 %12 %23
            + %31 = OpPhi %5 %12 %22";
        let (case, step) = (Case::new(ONCE), || StrandContinue { header: Id(21) });
        case.applies(step(), diff).refuses(step(), "more than leave");
        Case::new(&ONCE.replace("%9 %21", "%8 %21")).refuses(step(), "more than leave");
        case.is_fuzzed_by(&PASS);
    }
}
