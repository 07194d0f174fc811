use crate::recipe::*;
use crate::steps::prelude::*;

message! {
    pub struct DetourThroughWidth {
        1 => operand: IdUseDescriptor,
        2 => width: u32,
        3 => is_signed: bool,
        4 => extends_sign: bool,
        5 => fresh_ids: Vec<Fresh>,
    }
}

recipe!(
    DetourThroughWidth,
    draft,
    1042,
    "detour_through_width",
    "Sends an integer, or its low bits, through an 8-, 16- or 64-bit type and back."
);

fn draft(step: &DetourThroughWidth, d: &mut Draft) -> Check<Goal> {
    let x = d.int_operand(step.operand)?;
    require(step.width != 32, "the value has that width already")?;
    let other = d.int_type(step.width, step.is_signed, d.lane_count(x.ty))?;
    // The result of `OpUConvert` must be unsigned.
    let conversion = |is_signed| if step.extends_sign || is_signed { Op::SConvert } else { Op::UConvert };
    let there = d.value(conversion(step.is_signed), other, x.value);
    let mut back = d.value(conversion(is_signed(d.cx, x.ty)), x.ty, there);
    if step.width < 32 {
        let low = d.value_with(Op::BitwiseAnd, x.ty, back, !(u32::MAX << step.width))?;
        let high = d.value_with(Op::BitwiseAnd, x.ty, x.value, u32::MAX << step.width)?;
        back = d.value(Op::BitwiseOr, x.ty, (high, low));
    }
    Ok(Goal::Feeds(x, back))
}

pub(super) const PASS: Pass = Pass {
    name: "width-detours",
    makes: &[&DetourThroughWidth::KIND],
    rate: 3..=15,
    follow_ups: AFTER_DETOURS,
    run: |fz, chance| {
        let widths = int_widths(fz);
        detour_int_operands(fz, chance, |fz, operand| {
            let (width, is_signed, extends_sign) = (fz.pick(&widths)?, fz.coin(), fz.coin());
            Some(DetourThroughWidth { operand, width, is_signed, extends_sign, fresh_ids: Vec::new() })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::recipes::*;
    use crate::testing::*;

    fn through(width: u32, is_signed: bool) -> DetourThroughWidth {
        DetourThroughWidth { operand: vector(), width, is_signed, ..Default::default() }
    }

    example!(
        DetourThroughWidth,
        increment().completed_example(DetourThroughWidth { operand: loaded(), ..through(16, true) })
    );

    #[test]
    fn every_width_gives_the_value_back_as_a_synonym() {
        let case = operands();
        case.keeps_result(through(8, true), &["OpSConvert", "OpBitwiseOr"]);
        case.keeps_result(through(16, false), &["OpUConvert", "OpBitwiseOr"]);
        let after = case.keeps_result(through(64, false), &["OpUConvert", "OpCapability Int64"]).cx;
        let result = after.ids(after.def(Id(26)).unwrap())[0];
        assert!(result != Id(36) && after.facts.are_sound_synonyms(result, Id(36)));
        case.refuses(through(32, false), "already");
        case.refuses(through(7, false), "no integer");
    }

    #[test]
    fn the_pass_needs_a_feature() {
        operands().is_fuzzed_with(&PASS, &with_features());
        let only = vec![&DetourThroughWidth::KIND];
        assert!(crate::fuzz(operands().cx, &crate::Settings { only, ..Default::default() }).steps.is_empty());
    }
}
