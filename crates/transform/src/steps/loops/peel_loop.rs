use super::copies::{Copies, close, entered_once, ids_to_copy, require_closed};
use super::shape::{Loop, for_each_loop};
use crate::rules::branches::retarget;
use crate::rules::inner_merge::InnerMerge;
use crate::rules::phis::edit_phi;
use crate::steps::prelude::*;

message! {
    pub struct PeelLoop {
        1 => header: Id,
        /// For each label and result of the loop.
        2 => copies: Vec<Pair<Id, Fresh>>,
        /// Heads a switch around the peeled turn and the loop, which the turn can break.
        3 => switch_label: Fresh,
        4 => loop_merge: InnerMerge,
    }
}

/// Each peeling puts the loop one level down, so this bounds how often it is peeled.
const MAX_DEPTH: u32 = 8;

fn require_peelable(cx: &Context, looped: &Loop) -> Check {
    looped.require_straight_turn(cx)?;
    require(cx.nesting(looped.header).depth < MAX_DEPTH, "it would nest too deeply")?;
    let is_in_switch = |&from: &Block| from != looped.header && cx.nesting(from).switch.is_some();
    require(!looped.breaks.iter().any(is_in_switch), "the loop is left from a switch")
}

impl Transformation for PeelLoop {
    const KIND: Kind = Kind::new::<Self>(1012, "peel_loop", "Runs the first turn of a loop in a copy ahead of it.");

    type Plan = (Loop, Copies, Id);

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Self::Plan> {
        let looped = Loop::headed_by(cx, self.header)?;
        require_peelable(cx, &looped)?;
        let mut fresh_ids = cx.fresh_ids();
        let copies = Copies::claim(&ids_to_copy(cx, &looped)?, &self.copies, &mut fresh_ids)?;
        fresh_ids.claim(self.switch_label)?;
        self.loop_merge.check(cx, looped.merge, &mut fresh_ids)?;
        require_closed(cx, &looped)?;
        let zero = cx.find_int(0, true);
        Ok((looped, copies, zero.or_refuse("the module lacks the signed constant 0")?))
    }

    fn apply(&self, (looped, copies, zero): Self::Plan, cx: &mut Context) {
        let (switch_label, peeled_label) = (self.switch_label.0, copies.of(self.header));
        let latch_label = cx.label(looped.latch);
        looped.forget_promises(cx);
        let switch = cx.module.add_block(BlockPlace::Before(looped.header), switch_label);
        cx.module.append(switch, Instruction::new(Op::SelectionMerge, (cx.label(looped.merge), 0)));
        cx.module.append(switch, Instruction::new(Op::Switch, [zero, peeled_label]));
        retarget(cx, looped.entry, self.header, switch_label);

        let peeled = copies.insert_loop(cx, &looped);
        cx.module.remove(cx.block_exit(peeled));
        retarget(cx, copies.block(cx, looped.latch), peeled_label, self.header);
        for (phi, copy) in cx.phis(looped.header).zip(cx.phis(peeled)).collect::<Vec<_>>() {
            let [first, next] = looped.values_of(cx, phi);
            edit_phi(cx, copy, |pairs| *pairs = vec![[first, switch_label]]);
            edit_phi(cx, phi, |pairs| *pairs = vec![[copies.of(next), copies.of(latch_label)], [next, latch_label]]);
        }
        self.loop_merge.apply(cx, looped.header, looped.merge, &looped.breaks);
    }
}

fn peel(fz: &mut Fuzzer, header: Id) -> Option<()> {
    let looped = entered_once(fz, header)?;
    let originals = require_peelable(fz, &looped).and_then(|()| ids_to_copy(fz, &looped)).ok()?;
    close(fz, &looped)?;
    fz.need_int(0, true)?;
    let (copies, switch_label) = (fz.fresh_id_map(originals), fz.fresh_id());
    let loop_merge = InnerMerge::new(fz, looped.merge);
    fz.apply(PeelLoop { header, copies, switch_label, loop_merge })
}

pub(super) const PASS: Pass = Pass {
    name: "peel-loops",
    makes: &[&PeelLoop::KIND],
    rate: 10..=50,
    follow_ups: &["merge-blocks", "rotate-loops", "obfuscate-constants"],
    run: |fz, chance| for_each_loop(fz, chance, peel),
};

#[cfg(test)]
mod tests {
    use super::super::samples::*;
    use super::*;
    use crate::testing::flow::*;
    use crate::testing::*;

    fn peel() -> PeelLoop {
        let loop_merge = InnerMerge { label: fresh(51), phis: fresh_list([52]) };
        PeelLoop { header: Id(21), copies: shifted_by(100), switch_label: fresh(50), loop_merge }
    }

    example!(PeelLoop, Case::new(SUM).example(peel()));

    #[test]
    fn the_loop_goes_on_from_the_peeled_turn_and_promises_nothing() {
        let diff = "
            - OpBranch %21
            + OpBranch %50
            + %50 = OpLabel
            + OpSelectionMerge %24 None
            + OpSwitch %10 %121
            + %121 = OpLabel
            + %130 = OpPhi %5 %10 %50
            + %131 = OpPhi %5 %10 %50
            + %132 = OpSLessThan %4 %130 %40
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
            + %30 = OpPhi %5 %134 %123 %34 %23
            + %31 = OpPhi %5 %133 %123 %33 %23
              %32 = OpSLessThan %4 %30 %40
            - OpLoopMerge %24 %23 MinIterations 4
            - OpBranchConditional %32 %22 %24
            + OpLoopMerge %51 %23 None
            + OpBranchConditional %32 %22 %51
            ...
            + %51 = OpLabel
            + %52 = OpPhi %5 %31 %21
            + OpBranch %24
              %24 = OpLabel
            - %35 = OpPhi %5 %31 %21
            + %35 = OpPhi %5 %131 %121 %52 %51";
        Case::with(Stage::Compute, Version::V1_4, &SUM.replace("None", "MinIterations 4")).applies(peel(), diff);
    }

    #[test]
    fn copies_inherit_facts_and_decorations() {
        let shader = format!("OpDecorate %32 RelaxedPrecision{}", IF_IN_LOOP.replace("%32 %27 %23", "%9 %27 %23"));
        let shader = with_after(&shader, "%23 = OpLabel", "OpStore %35 %30");
        let cx = Case::new(&shader).dead(&[27]).irrelevant(&[32]).then(peel()).cx;
        assert!(cx.facts.is_dead(Id(127)) && cx.is_irrelevant(Id(132)) && cx.is_decorated(Id(132)));
    }

    #[test]
    fn refusals() {
        Case::new(LOOP).refuses(peel(), "used after it");
        Case::new(SUM).refuses(PeelLoop { copies: vec![], ..peel() }, "no fresh id");
        let store_then = |label| IF_IN_LOOP.replace("%30\n          OpBranch %23", &format!("%30\nOpBranch {label}"));
        Case::new(&store_then("%24")).refuses(peel(), "just the end of its body");
        let from_switch = store_then("%25").replace("OpBranchConditional %32 %27 %23", "OpSwitch %30 %23 1 %27");
        Case::new(&from_switch).refuses(peel(), "left from a switch");
    }

    #[test]
    fn pass() {
        Case::new(LOOP).is_fuzzed_by(&PASS);
    }
}
