use super::shape::{declaration, for_each_loop, only_continue};
use crate::rules::cuts::{check_cut, cut};
use crate::steps::prelude::*;

message! {
    pub struct MoveOutOfContinue {
        1 => header: Id,
        2 => continue_label: Fresh,
    }
}

impl Transformation for MoveOutOfContinue {
    const KIND: Kind = Kind::new::<Self>(
        1018,
        "move_out_of_continue",
        "Makes all of a loop's continue construct but the back edge part of its body.",
    );

    type Plan = (Block, Inst);

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Self::Plan> {
        cx.fresh(self.continue_label)?;
        let (header, _, target) = declaration(cx, self.header)?;
        let back_edge = cx.terminator(cx.back_edge_block(header).or_refuse("the back edge is unreachable")?);
        require(cx.body(target).next() != Some(back_edge), "the continue construct is empty")?;
        only_continue(cx, self.header)?;
        check_cut(cx, back_edge)?;
        Ok((header, back_edge))
    }

    fn apply(&self, (header, back_edge): Self::Plan, cx: &mut Context) {
        cut(cx, back_edge, self.continue_label.0);
        cx.set_continue_target(header, self.continue_label.0);
    }
}

pub(super) const PASS: Pass = Pass {
    name: "move-out-of-continues",
    makes: &[&MoveOutOfContinue::KIND],
    rate: 10..=50,
    follow_ups: &["merge-blocks", "dead-breaks", "dead-continues"],
    run: |fz, chance| {
        for_each_loop(fz, chance, |fz, header| {
            let continue_label = fz.fresh_id();
            fz.apply(MoveOutOfContinue { header, continue_label })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::flow::*;
    use crate::testing::*;

    example!(
        MoveOutOfContinue,
        Case::new(IF_IN_LOOP).example(MoveOutOfContinue { header: Id(21), continue_label: fresh(50) })
    );

    #[test]
    fn only_the_back_edge_stays() {
        let step = |label| MoveOutOfContinue { header: Id(21), continue_label: fresh(label) };
        let diff = "
            - %30 = OpPhi %5 %10 %20 %33 %24
            - OpLoopMerge %25 %24 None
            + %30 = OpPhi %5 %10 %20 %33 %50
            + OpLoopMerge %25 %50 None
            ...
              %33 = OpIAdd %5 %30 %11
            + OpBranch %50
            + %50 = OpLabel";
        let case = Case::new(IF_IN_LOOP);
        case.applies(step(50), diff).refuses(step(51), "is empty");
        let continuing = IF_IN_LOOP.replace("%30\n          OpBranch %23", "%30\nOpBranch %24");
        Case::new(&continuing).refuses(step(50), "just the end of its body");
        case.is_fuzzed_by(&PASS);
    }
}
