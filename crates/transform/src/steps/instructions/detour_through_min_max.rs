use spirv::GlslStd450Op::{SAbs, SClamp, SMax, SMin, SSign, UClamp, UMax, UMin};

use crate::recipe::*;
use crate::steps::prelude::*;
use crate::wire::enumeration;

enumeration! {
    pub struct MinMaxIdentity {
        /// `max(min(x, highest), lowest)`
        0 => LIMITS,
        /// `clamp(x, lowest, highest)`
        1 => CLAMP,
        /// `min(x, 1) + max(x, 1) - 1`
        2 => SUM,
        /// `abs(x) * sign(x)`, which is always signed.
        3 => MAGNITUDE,
    }
}

message! {
    pub struct DetourThroughMinMax {
        1 => operand: IdUseDescriptor,
        2 => identity: MinMaxIdentity,
        /// How the instructions read the value, whatever its type.
        3 => is_signed: bool,
        4 => fresh_ids: Vec<Fresh>,
    }
}

recipe!(
    DetourThroughMinMax,
    draft,
    1051,
    "detour_through_min_max",
    "Sends an integer through an identity of min, max, clamp, or abs and sign."
);

fn draft(step: &DetourThroughMinMax, d: &mut Draft) -> Check<Goal> {
    let x = d.int_operand(step.operand)?;
    let (min, max, clamp, lowest) =
        if step.is_signed { (SMin, SMax, SClamp, 1 << 31) } else { (UMin, UMax, UClamp, 0) };
    let same = match step.identity {
        MinMaxIdentity::LIMITS => {
            let (lowest, highest) = (d.constant(x.ty, lowest)?, d.constant(x.ty, !lowest)?);
            let capped = d.glsl(min, x.ty, (x.value, highest))?;
            d.glsl(max, x.ty, (lowest, capped))?
        }
        MinMaxIdentity::CLAMP => {
            let (lowest, highest) = (d.constant(x.ty, lowest)?, d.constant(x.ty, !lowest)?);
            d.glsl(clamp, x.ty, (x.value, lowest, highest))?
        }
        MinMaxIdentity::SUM => {
            d.require_defined(x.value)?;
            let one = d.constant(x.ty, 1)?;
            let extremes = (d.glsl(min, x.ty, (x.value, one))?, d.glsl(max, x.ty, (x.value, one))?);
            let sum = d.value(Op::IAdd, x.ty, extremes);
            d.value(Op::ISub, x.ty, (sum, one))
        }
        MinMaxIdentity::MAGNITUDE => {
            d.require_defined(x.value)?;
            let factors = (d.glsl(SAbs, x.ty, x.value)?, d.glsl(SSign, x.ty, x.value)?);
            d.value(Op::IMul, x.ty, factors)
        }
        _ => return Err(Refusal("there is no such identity")),
    };
    Ok(Goal::Feeds(x, same))
}

pub(super) const PASS: Pass = Pass {
    name: "min-max-detours",
    makes: &[&DetourThroughMinMax::KIND],
    rate: 3..=15,
    follow_ups: AFTER_DETOURS,
    run: |fz, chance| {
        detour_int_operands(fz, chance, |fz, operand| {
            let identity = MinMaxIdentity(fz.between(0..=3));
            Some(DetourThroughMinMax { operand, identity, is_signed: fz.coin(), fresh_ids: Vec::new() })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::recipes::*;
    use crate::testing::*;

    fn through(identity: u32, is_signed: bool) -> DetourThroughMinMax {
        DetourThroughMinMax { operand: vector(), identity: MinMaxIdentity(identity), is_signed, fresh_ids: Vec::new() }
    }

    example!(
        DetourThroughMinMax,
        increment().completed_example(DetourThroughMinMax { operand: loaded(), ..through(3, true) })
    );

    #[test]
    fn every_identity_holds_at_the_limits() {
        let case = operands();
        for (identity, signed, unsigned) in
            [(0, "SMin", "UMin"), (1, "SClamp", "UClamp"), (2, "SMax", "UMax"), (3, "SAbs", "SSign")]
        {
            case.keeps_result(through(identity, true), &[signed]);
            case.keeps_result(through(identity, false), &[unsigned]);
        }
        case.refuses(through(4, true), "no such identity");
        case.refuses(DetourThroughMinMax { operand: maybe_undefined(), ..through(2, true) }, "may be undefined");
    }

    #[test]
    fn pass() {
        operands().is_fuzzed_by(&PASS);
    }
}
