use spirv::GlslStd450Op::{FrexpStruct, Ldexp, ModfStruct};

use crate::recipe::*;
use crate::steps::prelude::*;
use crate::steps::types::through_float;

message! {
    pub struct DetourThroughFloatParts {
        1 => operand: IdUseDescriptor,
        /// Whether the parts are a significand and an exponent, or else a fraction and a whole number.
        2 => splits_exponent: bool,
        3 => is_negative: bool,
        4 => fresh_ids: Vec<Fresh>,
    }
}

recipe!(
    DetourThroughFloatParts,
    draft,
    1054,
    "detour_through_float_parts",
    "Makes a float of an integer's low bits, splits it with Modf or Frexp, and joins the parts."
);

// With 16 bits and powers of two as factors, no operation rounds, in whatever order they are done.
fn draft(step: &DetourThroughFloatParts, d: &mut Draft) -> Check<Goal> {
    let x = d.int_operand(step.operand)?;
    through_float(d, x, 32, 16, step.is_negative, |d, float, ty| {
        let second_type = if step.splits_exponent { d.int_type(32, true, d.lane_count(ty))? } else { ty };
        let members = [ty.0, second_type.0];
        let found = d.cx.find_type(Op::TypeStruct, members);
        let pair_type = Ty(d.declared(found, move |fz| fz.need_struct_type(&members))?);
        let quarter = d.value_with(Op::FMul, ty, float, 0.25f32.to_bits())?;
        let pair = d.glsl(if step.splits_exponent { FrexpStruct } else { ModfStruct }, pair_type, quarter)?;
        let parts =
            (d.value(Op::CompositeExtract, ty, (pair, 0)), d.value(Op::CompositeExtract, second_type, (pair, 1)));
        let joined = if step.splits_exponent { d.glsl(Ldexp, ty, parts)? } else { d.value(Op::FAdd, ty, parts) };
        d.value_with(Op::FMul, ty, joined, 4f32.to_bits())
    })
}

pub(super) const PASS: Pass = Pass {
    name: "float-part-detours",
    makes: &[&DetourThroughFloatParts::KIND],
    rate: 2..=8,
    follow_ups: &["return-through-pointers", "apply-synonyms", "push-ids-through-variables"],
    run: |fz, chance| {
        detour_int_operands(fz, chance, |fz, operand| {
            let (splits_exponent, is_negative) = (fz.coin(), fz.coin());
            Some(DetourThroughFloatParts { operand, splits_exponent, is_negative, fresh_ids: Vec::new() })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::recipes::*;
    use crate::testing::*;

    example!(
        DetourThroughFloatParts,
        increment().completed_example(DetourThroughFloatParts { operand: loaded(), ..Default::default() })
    );

    #[test]
    fn the_parts_make_the_whole() {
        let case = operands();
        for (splits_exponent, text) in [(false, "ModfStruct"), (true, "FrexpStruct")] {
            for is_negative in [false, true] {
                let step =
                    DetourThroughFloatParts { operand: vector(), splits_exponent, is_negative, fresh_ids: Vec::new() };
                case.keeps_result(step, &[text]);
            }
        }
        case.refuses(DetourThroughFloatParts { operand: maybe_undefined(), ..Default::default() }, "may be undefined");
    }

    #[test]
    fn pass() {
        operands().is_fuzzed_by(&PASS);
    }
}
