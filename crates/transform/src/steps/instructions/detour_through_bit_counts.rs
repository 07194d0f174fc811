use spirv::GlslStd450Op::{FindILsb, FindSMsb, FindUMsb};

use crate::recipe::*;
use crate::steps::prelude::*;
use crate::wire::enumeration;

enumeration! {
    /// Two ways to the same number.
    pub struct BitCountIdentity {
        /// `bitCount(x)` and `32 - bitCount(~x)`
        0 => ONES_AND_ZEROS,
        /// `findLSB(x)` and the highest bit of `x & -x`
        1 => LOWEST_BIT,
        /// The signed `findMSB(x)` and the unsigned one of `x ^ (x >> 31)`
        2 => HIGHEST_BIT,
        /// `bitCount(x)` and that of its reverse
        3 => REVERSAL,
    }
}

message! {
    pub struct DetourThroughBitCounts {
        1 => operand: IdUseDescriptor,
        2 => identity: BitCountIdentity,
        3 => fresh_ids: Vec<Fresh>,
    }
}

recipe!(
    DetourThroughBitCounts,
    draft,
    1052,
    "detour_through_bit_counts",
    "Adds a count or position of bits to an integer, and subtracts the same found in another way."
);

fn draft(step: &DetourThroughBitCounts, d: &mut Draft) -> Check<Goal> {
    let x = d.int_operand(step.operand)?;
    let (value, ty) = (x.value, x.ty);
    d.require_defined(value)?;
    let (added, subtracted) = match step.identity {
        BitCountIdentity::ONES_AND_ZEROS => {
            let (width, inverse) = (d.constant(ty, 32)?, d.value(Op::Not, ty, value));
            let zeros = d.value(Op::BitCount, ty, inverse);
            (d.value(Op::BitCount, ty, value), d.value(Op::ISub, ty, (width, zeros)))
        }
        BitCountIdentity::LOWEST_BIT => {
            let negated = d.value(Op::SNegate, ty, value);
            let lowest = d.value(Op::BitwiseAnd, ty, (value, negated));
            (d.glsl(FindILsb, ty, value)?, d.glsl(FindUMsb, ty, lowest)?)
        }
        BitCountIdentity::HIGHEST_BIT => {
            let signs = d.value_with(Op::ShiftRightArithmetic, ty, value, 31)?;
            let folded = d.value(Op::BitwiseXor, ty, (value, signs));
            (d.glsl(FindSMsb, ty, value)?, d.glsl(FindUMsb, ty, folded)?)
        }
        BitCountIdentity::REVERSAL => {
            d.cx.require_bit_instructions()?;
            let reversed = d.value(Op::BitReverse, ty, value);
            (d.value(Op::BitCount, ty, value), d.value(Op::BitCount, ty, reversed))
        }
        _ => return Err(Refusal("there is no such identity")),
    };
    let sum = d.value(Op::IAdd, ty, (value, added));
    Ok(Goal::Feeds(x, d.value(Op::ISub, ty, (sum, subtracted))))
}

pub(super) const PASS: Pass = Pass {
    name: "bit-count-detours",
    makes: &[&DetourThroughBitCounts::KIND],
    rate: 3..=15,
    follow_ups: AFTER_DETOURS,
    run: |fz, chance| {
        detour_int_operands(fz, chance, |fz, operand| {
            Some(DetourThroughBitCounts {
                operand,
                identity: BitCountIdentity(fz.between(0..=3)),
                fresh_ids: Vec::new(),
            })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::flow::kernel;
    use crate::testing::recipes::*;
    use crate::testing::*;

    fn through(operand: IdUseDescriptor, identity: u32) -> DetourThroughBitCounts {
        DetourThroughBitCounts { operand, identity: BitCountIdentity(identity), fresh_ids: Vec::new() }
    }

    example!(DetourThroughBitCounts, increment().completed_example(through(loaded(), 3)));

    #[test]
    fn every_identity_holds_at_the_limits() {
        let case = operands();
        for (identity, text) in (0..).zip(["OpNot", "FindILsb", "FindSMsb", "OpBitReverse"]) {
            case.keeps_result(through(vector(), identity), &[text]);
        }
        case.refuses(through(vector(), 4), "no such identity");
        case.refuses(through(maybe_undefined(), 0), "may be undefined");
    }

    #[test]
    fn a_kernel_may_not_reverse_bits() {
        let operand = use_of(12, at(30, Op::IMul), 0);
        kernel().refuses(through(operand, 3), "may not use");
    }

    #[test]
    fn pass() {
        operands().is_fuzzed_by(&PASS);
    }
}
