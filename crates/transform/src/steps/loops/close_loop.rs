use super::copies::close;
use super::shape::{Loop, for_each_loop};
use crate::rules::phis::require_phi_can_carry;
use crate::steps::prelude::*;

message! {
    pub struct CloseLoop {
        1 => header: Id,
        /// Defined in the loop and used after it.
        2 => value: Id,
        3 => fresh_id: Fresh,
    }
}

impl Transformation for CloseLoop {
    const KIND: Kind =
        Kind::new::<Self>(1011, "close_loop", "Makes a value leave its loop through a phi of the merge block.");

    type Plan = (Loop, Vec<Use>);

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Self::Plan> {
        cx.fresh(self.fresh_id)?;
        let looped = Loop::headed_by(cx, self.header)?;
        let home = cx.defining_block(self.value).filter(|&home| looped.extent.holds(home));
        let home = home.or_refuse("the value is not defined in the loop")?;
        require_phi_can_carry(cx, self.value)?;
        let uses: Vec<Use> = looped.uses_after(cx, self.value).collect();
        let follows_merge = |&at: &Use| cx.using_block(at).is_some_and(|block| cx.dominates(looped.merge, block));
        require(
            !uses.is_empty() && uses.iter().all(follows_merge),
            "the value has no use after the loop, or a stray one",
        )?;
        require(looped.breaks.iter().all(|&from| cx.dominates(home, from)), "the value is not available at a break")?;
        Ok((looped, uses))
    }

    fn apply(&self, (looped, uses): Self::Plan, cx: &mut Context) {
        let (phi, ty) = (self.fresh_id.0, cx.type_of(self.value).unwrap_or_default());
        let pairs: Vec<[Id; 2]> = looped.breaks.iter().map(|&from| [self.value, cx.label(from)]).collect();
        cx.module.insert(Place::BlockFront(looped.merge), Instruction::value(Op::Phi, ty, phi, &pairs));
        uses.into_iter().for_each(|at| cx.module.set_use(at, phi));
        if cx.is_irrelevant(self.value) {
            cx.mark_irrelevant(phi);
        }
    }
}

pub(super) const PASS: Pass = Pass {
    name: "close-loops",
    makes: &[&CloseLoop::KIND],
    rate: 20..=70,
    follow_ups: &["propagate-up", "dead-breaks"],
    run: |fz, chance| {
        for_each_loop(fz, chance, |fz, header| {
            let looped = Loop::headed_by(fz, header).ok()?;
            close(fz, &looped)
        });
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::flow::*;
    use crate::testing::*;

    example!(CloseLoop, Case::new(LOOP).example(CloseLoop { header: Id(21), value: Id(30), fresh_id: fresh(50) }));

    #[test]
    fn later_uses_take_the_phi() {
        let close = |value| CloseLoop { header: Id(21), value: Id(value), fresh_id: fresh(50) };
        let diff = "
              %25 = OpLabel
            + %50 = OpPhi %5 %30 %21
            ...
            - OpStore %35 %30
            + OpStore %35 %50";
        let case = Case::new(LOOP);
        case.applies(close(30), diff);
        case.refuses(close(34), "no use after");
        case.refuses(close(35), "not defined in the loop");
        case.refuses(close(22), "no phi can carry");
        case.is_fuzzed_by(&PASS);
    }
}
