use super::switch::{Switch, for_each_switch};
use crate::steps::prelude::*;

message! {
    pub struct OffsetSelector {
        1 => header: Id,
        /// A constant of the selector's type.
        2 => offset: Id,
        3 => fresh_id: Fresh,
    }
}

impl Transformation for OffsetSelector {
    const KIND: Kind =
        Kind::new::<Self>(1008, "offset_selector", "Adds a constant to the selector of a switch and to its literals.");

    type Plan = (Switch, Id, u64);

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Self::Plan> {
        cx.fresh(self.fresh_id)?;
        let switch = Switch::ending(cx, self.header)?;
        let ty = cx.type_of(switch.selector).unwrap_or_default();
        let offset = cx.reliable_bits(self.offset).filter(|_| cx.is_constant_of(self.offset, ty));
        Ok((switch, ty, offset.or_refuse("the offset is not a relevant constant of the selector's type")?))
    }

    fn apply(&self, (mut switch, ty, offset): Self::Plan, cx: &mut Context) {
        let sum = Instruction::value(Op::IAdd, ty, self.fresh_id.0, [switch.selector, self.offset]);
        cx.module.insert_before(cx.block_exit(switch.header), sum);
        switch.selector = self.fresh_id.0;
        switch.labels.iter_mut().for_each(|label| label.literal = label.literal.wrapping_add(offset));
        switch.write(cx);
    }
}

pub(super) const PASS: Pass = Pass {
    name: "offset-selectors",
    makes: &[&OffsetSelector::KIND],
    rate: 10..=50,
    follow_ups: &["widen-selectors", "carry-arithmetic", "obfuscate-constants"],
    run: |fz, chance| {
        for_each_switch(fz, chance, |fz, switch| {
            // One literal lands at an end of the signed or unsigned range, and its neighbours wrap around.
            let sign = 1u64 << if switch.is_wide { 63 } else { 31 };
            let goal = fz.pick(&[sign, sign - 1, u64::MAX, 1 << 32])?;
            let words: Vec<u32> = switch.words_of(goal.wrapping_sub(fz.pick(&switch.labels)?.literal)).collect();
            let offset = fz.need_scalar(fz.type_of(switch.selector)?, &words, Relevant)?;
            let fresh_id = fz.fresh_id();
            fz.apply(OffsetSelector { header: fz.label(switch.header), offset, fresh_id })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::super::samples::*;
    use super::*;
    use crate::testing::*;

    example!(
        OffsetSelector,
        Case::new(SWITCH).example(OffsetSelector { header: Id(20), offset: Id(12), fresh_id: fresh(50) })
    );

    #[test]
    fn literals_wrap_around() {
        let offset = |by| OffsetSelector { header: Id(20), offset: Id(by), fresh_id: fresh(50) };
        let diff = "
            + %50 = OpIAdd %5 %32 %12
              OpSelectionMerge %25 None
            - OpSwitch %32 %23 0 %21 1 %22 2 %24 -1 %25
            + OpSwitch %50 %23 2 %21 3 %22 4 %24 1 %25";
        let case = Case::new(SWITCH);
        case.applies(offset(12), diff);
        case.refuses(offset(31), "not a relevant constant");
        case.is_fuzzed_by(&PASS);
    }
}
