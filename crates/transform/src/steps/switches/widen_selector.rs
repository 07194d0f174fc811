use super::switch::{Switch, for_each_switch};
use crate::steps::prelude::*;

message! {
    pub struct WidenSelector {
        1 => header: Id,
        /// A 64-bit integer type. A signed one extends the sign.
        2 => type_id: Id,
        3 => fresh_id: Fresh,
    }
}

impl Transformation for WidenSelector {
    const KIND: Kind = Kind::new::<Self>(1009, "widen_selector", "Extends the selector of a switch to 64 bits.");

    type Plan = (Switch, bool);

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Self::Plan> {
        cx.fresh(self.fresh_id)?;
        let switch = Switch::ending(cx, self.header)?;
        require(!switch.is_wide, "the selector has 64 bits")?;
        match cx.ty(self.type_id) {
            Type::Int { width: 64, signed } => Ok((switch, signed)),
            _ => Err(Refusal("the type is not a 64-bit integer")),
        }
    }

    fn apply(&self, (mut switch, is_signed): Self::Plan, cx: &mut Context) {
        let op = if is_signed { Op::SConvert } else { Op::UConvert };
        let extended = Instruction::value(op, self.type_id, self.fresh_id.0, switch.selector);
        cx.module.insert_before(cx.block_exit(switch.header), extended);
        (switch.selector, switch.is_wide) = (self.fresh_id.0, true);
        if is_signed {
            switch.labels.iter_mut().for_each(|label| label.literal = label.literal as i32 as u64);
        }
        switch.write(cx);
    }
}

pub(super) const PASS: Pass = Pass {
    name: "widen-selectors",
    makes: &[&WidenSelector::KIND],
    rate: 20..=70,
    follow_ups: &["case-labels", "offset-selectors"],
    run: |fz, chance| {
        for_each_switch(fz, chance, |fz, switch| {
            (!switch.is_wide).then_some(())?;
            fz.need_capability(Capability::Int64)?;
            let is_signed = fz.coin();
            let (type_id, fresh_id) = (fz.need_int_type(64, is_signed)?, fz.fresh_id());
            fz.apply(WidenSelector { header: fz.label(switch.header), type_id, fresh_id })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::super::AddCaseLabel;
    use super::super::samples::*;
    use super::*;
    use crate::testing::*;

    example!(
        WidenSelector,
        Case::new(&format!("OpCapability Int64\n%40 = OpTypeInt 64 0{SWITCH}")).example(WidenSelector {
            header: Id(20),
            type_id: Id(40),
            fresh_id: fresh(50)
        })
    );

    #[test]
    fn literals_are_extended_like_the_selector() {
        let widen = |ty| WidenSelector { header: Id(20), type_id: Id(ty), fresh_id: fresh(50) };
        let diff = |conversion, literal| {
            format!(
                "+ %50 = {conversion} %32
                   OpSelectionMerge %25 None
                 - OpSwitch %32 %23 0 %21 1 %22 2 %24 -1 %25
                 + OpSwitch %50 %23 0 %21 1 %22 2 %24 {literal} %25"
            )
        };
        let case = Case::new(&format!("OpCapability Int64\n%40 = OpTypeInt 64 1\n%41 = OpTypeInt 64 0{SWITCH}"));
        case.applies(widen(40), &diff("OpSConvert %40", "-1"));
        let wide = case.applies(widen(41), &diff("OpUConvert %41", "4294967295"));
        wide.then(AddCaseLabel { header: Id(20), literal: vec![0, 1] });
        wide.refuses(WidenSelector { fresh_id: fresh(51), ..widen(40) }, "has 64 bits");
        case.refuses(widen(5), "not a 64-bit");
        case.is_fuzzed_by(&PASS);
    }
}
