use super::copies::{Copies, close, entered_once, ids_to_copy, require_closed};
use super::shape::{Loop, for_each_loop};
use crate::rules::branches::retarget;
use crate::rules::phis::edit_phi;
use crate::steps::prelude::*;

message! {
    pub struct UnrollLoop {
        1 => header: Id,
        /// For each label and result of the loop. The copy runs first, so its header heads the loop.
        2 => copies: Vec<Pair<Id, Fresh>>,
    }
}

impl Transformation for UnrollLoop {
    const KIND: Kind = Kind::new::<Self>(1013, "unroll_loop", "Makes each turn of a loop do the work of two.");

    type Plan = (Loop, Copies);

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Self::Plan> {
        let looped = Loop::headed_by(cx, self.header)?;
        looped.require_straight_turn(cx)?;
        let copies = Copies::claim(&ids_to_copy(cx, &looped)?, &self.copies, &mut cx.fresh_ids())?;
        require_closed(cx, &looped)?;
        Ok((looped, copies))
    }

    fn apply(&self, (looped, copies): Self::Plan, cx: &mut Context) {
        let (new_label, entry_label, latch_label) =
            (copies.of(self.header), cx.label(looped.entry), cx.label(looped.latch));
        looped.forget_promises(cx);
        let new_header = copies.insert_loop(cx, &looped);
        let old_merge = cx.block_exit(looped.header);
        cx.module.replace(cx.block_exit(new_header), cx.instruction(old_merge));
        cx.module.remove(old_merge);

        retarget(cx, looped.entry, self.header, new_label);
        retarget(cx, copies.block(cx, looped.latch), new_label, self.header);
        retarget(cx, looped.latch, self.header, new_label);
        for (phi, copy) in cx.phis(looped.header).zip(cx.phis(new_header)).collect::<Vec<_>>() {
            let [first, next] = looped.values_of(cx, phi);
            edit_phi(cx, copy, |pairs| *pairs = vec![[first, entry_label], [next, latch_label]]);
            edit_phi(cx, phi, |pairs| *pairs = vec![[copies.of(next), copies.of(latch_label)]]);
        }
    }
}

fn unroll(fz: &mut Fuzzer, header: Id) -> Option<()> {
    let looped = entered_once(fz, header)?;
    let originals = looped.require_straight_turn(fz).and_then(|()| ids_to_copy(fz, &looped)).ok()?;
    close(fz, &looped)?;
    let copies = fz.fresh_id_map(originals);
    fz.apply(UnrollLoop { header, copies })
}

pub(super) const PASS: Pass = Pass {
    name: "unroll-loops",
    makes: &[&UnrollLoop::KIND],
    rate: 10..=50,
    follow_ups: &["merge-blocks", "loop-exits-to-cases", "rotate-loops"],
    run: |fz, chance| for_each_loop(fz, chance, unroll),
};

#[cfg(test)]
mod tests {
    use super::super::samples::*;
    use super::*;
    use crate::testing::flow::*;
    use crate::testing::*;

    fn unroll() -> UnrollLoop {
        UnrollLoop { header: Id(21), copies: shifted_by(100) }
    }

    example!(UnrollLoop, Case::new(SUM).example(unroll()));

    #[test]
    fn both_halves_can_leave_the_loop() {
        let diff = "
            - OpBranch %21
            + OpBranch %121
            + %121 = OpLabel
            + %130 = OpPhi %5 %10 %20 %34 %23
            + %131 = OpPhi %5 %10 %20 %33 %23
            + %132 = OpSLessThan %4 %130 %40
            + OpLoopMerge %24 %23 None
            + OpBranchConditional %132 %122 %24
            + %122 = OpLabel
            + %133 = OpIAdd %5 %131 %130
            + OpBranch %123
            + %123 = OpLabel
            + %134 = OpIAdd %5 %130 %11
            + OpBranch %21
              %21 = OpLabel
            - %30 = OpPhi %5 %10 %20 %34 %23
            - %31 = OpPhi %5 %10 %20 %33 %23
            + %30 = OpPhi %5 %134 %123
            + %31 = OpPhi %5 %133 %123
              %32 = OpSLessThan %4 %30 %40
            - OpLoopMerge %24 %23 None
            ...
            - OpBranch %21
            + OpBranch %121
              %24 = OpLabel
            - %35 = OpPhi %5 %31 %21
            + %35 = OpPhi %5 %31 %21 %131 %121";
        Case::new(SUM).applies(unroll(), diff);
        Case::new(&SUM.replace("OpConstant %5 4", "OpConstant %5 5")).then(unroll());
    }

    #[test]
    fn a_loop_of_one_block_becomes_its_own_continue_construct() {
        let shader = "
            %20 = OpLabel
            %33 = OpAccessChain %18 %17 %10 %10
                  OpBranch %21
            %21 = OpLabel
            %30 = OpPhi %5 %10 %20 %31 %21
            %31 = OpIAdd %5 %30 %11
            %32 = OpSLessThan %4 %30 %12
                  OpStore %33 %31
                  OpLoopMerge %22 %21 None
                  OpBranchConditional %32 %21 %22
            %22 = OpLabel
                  OpReturn";
        Case::new(shader).then(unroll());
        Case::new(shader).is_fuzzed_by(&super::super::peel_loop::PASS);
    }

    #[test]
    fn growth_is_bounded() {
        let long = with_after(SUM, "%33 =", &"OpStore %36 %33\n".repeat(200));
        Case::new(&long).refuses(unroll(), "too much code");
    }

    #[test]
    fn pass() {
        Case::new(LOOP).is_fuzzed_by(&PASS);
    }
}
