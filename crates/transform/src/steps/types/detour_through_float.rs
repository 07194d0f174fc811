use crate::recipe::*;
use crate::steps::prelude::*;

message! {
    pub struct DetourThroughFloat {
        1 => operand: IdUseDescriptor,
        2 => width: u32,
        3 => is_negative: bool,
        4 => fresh_ids: Vec<Fresh>,
    }
}

recipe!(
    DetourThroughFloat,
    draft,
    1045,
    "detour_through_float",
    "Sends as many low bits of an integer through a half, float or double as it holds exactly."
);

fn draft(step: &DetourThroughFloat, d: &mut Draft) -> Check<Goal> {
    let x = d.int_operand(step.operand)?;
    let bits = match step.width {
        16 => 11,
        32 => 24,
        _ => 31,
    };
    through_float(d, x, step.width, bits, step.is_negative, |_, float, _| Ok(float))
}

/// Converts the low `bits` of the operand to a float, as a negative number or not, hands that and its
/// type to `identity`, and puts the integer together again.
pub(crate) fn through_float(
    d: &mut Draft,
    x: Operand,
    width: u32,
    bits: u32,
    is_negative: bool,
    identity: impl FnOnce(&mut Draft, Value, Ty) -> Check<Value>,
) -> Check<Goal> {
    d.require_defined(x.value)?;
    let float_type = d.float_type(width, d.lane_count(x.ty))?;
    let high = u32::MAX << bits;
    let (split, join, mask, conversion) = match is_negative {
        true => (Op::BitwiseOr, Op::BitwiseAnd, high, Op::ConvertSToF),
        false => (Op::BitwiseAnd, Op::BitwiseOr, !high, Op::ConvertUToF),
    };
    let low = d.value_with(split, x.ty, x.value, mask)?;
    let float = d.value(conversion, float_type, low);
    let float = identity(d, float, float_type)?;
    let back =
        d.value(if is_negative || is_signed(d.cx, x.ty) { Op::ConvertFToS } else { Op::ConvertFToU }, x.ty, float);
    let rest = d.value_with(split, x.ty, x.value, !mask)?;
    Ok(Goal::Feeds(x, d.value(join, x.ty, (rest, back))))
}

pub(super) const PASS: Pass = Pass {
    name: "float-detours",
    makes: &[&DetourThroughFloat::KIND],
    rate: 3..=15,
    follow_ups: AFTER_DETOURS,
    run: |fz, chance| {
        detour_int_operands(fz, chance, |fz, operand| {
            let (width, capability) =
                fz.pick(&[(16, Capability::Float16), (32, Capability::Shader), (64, Capability::Float64)])?;
            let width = if fz.may_use(capability) { width } else { 32 };
            Some(DetourThroughFloat { operand, width, is_negative: fz.coin(), fresh_ids: Vec::new() })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::recipes::*;
    use crate::testing::*;

    fn through(width: u32, is_negative: bool) -> DetourThroughFloat {
        DetourThroughFloat { operand: vector(), width, is_negative, fresh_ids: Vec::new() }
    }

    example!(
        DetourThroughFloat,
        increment().completed_example(DetourThroughFloat { operand: loaded(), ..through(32, false) })
    );

    #[test]
    fn a_remainder_that_may_be_undefined_is_left_alone() {
        let case = updating("%24 = OpSRem %5 %22 %12\n%23 = OpCopyObject %5 %24");
        let step = DetourThroughFloat { operand: use_of(24, at(23, Op::CopyObject), 0), ..through(32, true) };
        let settings = with_features();
        assert_eq!(complete(&mut Fuzzer::new(case.cx.clone(), &settings), step), None);
    }

    #[test]
    fn every_width_is_exact() {
        let case = operands();
        for width in [16, 32, 64] {
            case.keeps_result(through(width, false), &["OpConvertUToF"]);
            case.keeps_result(through(width, true), &["OpConvertSToF"]);
        }
        case.refuses(through(8, true), "no float");
        case.refuses(DetourThroughFloat { operand: maybe_undefined(), ..through(32, true) }, "may be undefined");
    }

    #[test]
    fn pass() {
        operands().is_fuzzed_by(&PASS);
    }
}
