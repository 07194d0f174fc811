//! What each operation on integers and Booleans takes and gives.

use pipeline::scalar::{IntOp, signed};
pub(super) use spirv::GlslStd450Op as Glsl;

use super::leaves::Leaves;
use crate::Construct;
use crate::choice::Named;
use crate::operations::{COMPARISONS, ORDERS};
use crate::prelude::*;
use Operation::{Core, Extended, Std};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Operation {
    Core(Op),
    Std(Glsl),
    /// One whose result has two members.
    Extended(Op, Members),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Members {
    Low,
    High,
    /// Their exclusive or.
    Both,
}

/// What an operand is to its operation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    Plain,
    /// The result turns on whether it is above or below the operand before it.
    Bound,
    Boolean,
    /// It has another width than the result.
    Converted,
    Amount,
    Offset,
    Count,
    Divisor,
    /// Vulkan defines a signed remainder only where neither operand is negative.
    Natural,
    Positive,
}

impl Named for Operation {
    fn name(&self) -> Construct {
        match self {
            Core(op) | Extended(op, _) => op.name(),
            Std(op) => op.name(),
        }
    }
}

impl Operation {
    pub fn is_logical(self) -> bool {
        matches!(self, Core(Op::LogicalAnd | Op::LogicalOr | Op::LogicalNot | Op::LogicalEqual | Op::LogicalNotEqual))
    }

    pub fn is_comparison(self) -> bool {
        matches!(self, Core(op) if COMPARISONS.contains(&op))
    }

    pub fn role(self, position: usize) -> Role {
        match (self, position) {
            (Core(Op::Select), 0) => Role::Boolean,
            (Core(Op::UConvert | Op::SConvert), _) => Role::Converted,
            (Core(Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic), 1) => Role::Amount,
            (Core(Op::BitFieldUExtract | Op::BitFieldSExtract), 1) | (Core(Op::BitFieldInsert), 2) => Role::Offset,
            (Core(Op::BitFieldUExtract | Op::BitFieldSExtract), 2) | (Core(Op::BitFieldInsert), 3) => Role::Count,
            (Core(Op::UDiv | Op::UMod | Op::SDiv), 1) => Role::Divisor,
            (Core(Op::SRem | Op::SMod), 0) => Role::Natural,
            (Core(Op::SRem | Op::SMod), 1) => Role::Positive,
            (Std(_), 1) => Role::Bound,
            (_, 1) if self.is_comparison() => Role::Bound,
            _ if self.is_logical() => Role::Boolean,
            _ => Role::Plain,
        }
    }

    /// How it reads its operands, if that matters.
    pub fn signedness(self) -> Option<Class> {
        match self {
            Core(Op::SDiv | Op::SRem | Op::SMod | Op::SNegate | Op::SConvert | Op::ShiftRightArithmetic)
            | Core(Op::SLessThan | Op::SLessThanEqual | Op::SGreaterThan | Op::SGreaterThanEqual)
            | Core(Op::BitFieldSExtract)
            | Std(Glsl::SMin | Glsl::SMax | Glsl::SClamp | Glsl::SAbs | Glsl::SSign | Glsl::FindSMsb)
            | Extended(Op::SMulExtended, _) => Some(Class::Signed),
            Core(Op::UDiv | Op::UMod | Op::UConvert | Op::ShiftRightLogical | Op::BitFieldUExtract)
            | Core(Op::ULessThan | Op::ULessThanEqual | Op::UGreaterThan | Op::UGreaterThanEqual)
            | Std(Glsl::UMin | Glsl::UMax | Glsl::UClamp | Glsl::FindUMsb)
            | Extended(..) => Some(Class::Unsigned),
            _ => None,
        }
    }

    pub fn needs_unsigned_result(self) -> bool {
        matches!(
            self,
            Core(Op::UDiv | Op::UMod | Op::UConvert) | Extended(Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended, _)
        )
    }

    /// Whether its operands and its result may differ in signedness.
    pub fn may_mix(self) -> bool {
        !self.is_logical()
            && !self.is_on_fields()
            && !matches!(self, Core(Op::UDiv | Op::UMod | Op::Select | Op::BitReverse) | Extended(..))
    }

    fn is_on_fields(self) -> bool {
        matches!(self, Core(Op::BitFieldInsert | Op::BitFieldUExtract | Op::BitFieldSExtract))
    }

    /// The operation that gives the same with its two operands exchanged.
    pub fn mirrored(self) -> Option<Operation> {
        match self {
            Core(
                Op::IAdd | Op::IMul | Op::BitwiseAnd | Op::BitwiseOr | Op::BitwiseXor | Op::IEqual | Op::INotEqual,
            )
            | Core(Op::LogicalAnd | Op::LogicalOr | Op::LogicalEqual | Op::LogicalNotEqual)
            | Std(Glsl::UMin | Glsl::UMax | Glsl::SMin | Glsl::SMax)
            | Extended(Op::IAddCarry | Op::UMulExtended | Op::SMulExtended, _) => Some(self),
            Core(op) => ORDERS.iter().position(|&order| order == op).map(|at| Core(ORDERS[(at + 4) % 8])),
            _ => None,
        }
    }

    /// Whether it may be used here, on integers of this width.
    pub fn fits(self, g: &Generator, width: Width) -> bool {
        let is_for_words = self.is_on_fields()
            || matches!(
                self,
                Core(Op::BitCount | Op::BitReverse) | Std(Glsl::FindILsb | Glsl::FindUMsb | Glsl::FindSMsb)
            );
        let is_specialisable = match self {
            Core(Op::UConvert) => g.version() >= Version::V1_4,
            Core(_) => !is_for_words,
            _ => false,
        };
        (width == 32 || !is_for_words)
            && (is_specialisable || g.integers.leaves != Leaves::Specialised)
            && !g.is_avoided(self.name())
    }

    /// Its result, still to be cut to its width, unless it has none. `width` is that of the first operand.
    pub fn compute(self, [a, b, c, d]: [u64; 4], width: Width) -> Option<u64> {
        let int = |op: IntOp, a, b| op.evaluate(a, b, width).ok().map(|bits| bits & mask(width));
        match self {
            Core(Op::SNegate) => Some(a.wrapping_neg()),
            Core(Op::Not | Op::LogicalNot) => Some(!a),
            Core(Op::BitFieldUExtract) => Some(a.unbounded_shr(b as u32) & field(b, c, width)?.unbounded_shr(b as u32)),
            Core(Op::BitFieldSExtract) => {
                field(b, c, width).map(|field| if field == 0 { 0 } else { signed(a >> b, c as Width) as u64 })
            }
            Core(Op::BitFieldInsert) => field(c, d, width).map(|field| a & !field | b.unbounded_shl(c as u32) & field),
            Core(op) => match IntOp::of(op)? {
                (op, false) => op.evaluate(a, b, width).ok(),
                (op, true) => op.evaluate(b, a, width).ok(),
            },
            Std(Glsl::UClamp) => (b <= c).then(|| a.clamp(b, c)),
            Std(Glsl::SClamp) => {
                let [a, low, high] = [a, b, c].map(|bits| signed(bits, width));
                (low <= high).then(|| a.clamp(low, high) as u64)
            }
            Std(Glsl::UMin) => int(IntOp::UMin, a, b),
            Std(Glsl::UMax) => int(IntOp::UMax, a, b),
            Std(Glsl::SMin) => int(IntOp::SMin, a, b),
            Std(Glsl::SMax) => int(IntOp::SMax, a, b),
            Std(Glsl::SAbs) => int(IntOp::SAbs, a, a),
            Std(Glsl::SSign) => int(IntOp::SSign, a, a),
            Std(Glsl::FindILsb) => int(IntOp::FindLsb, a, a),
            Std(Glsl::FindUMsb) => int(IntOp::FindUMsb, a, a),
            Std(Glsl::FindSMsb) => int(IntOp::FindSMsb, a, a),
            Std(_) => None,
            Extended(op, members) => {
                let (low, high) = match op {
                    Op::IAddCarry => int(IntOp::Add, a, b).map(|sum| (sum, u64::from(sum < a)))?,
                    Op::ISubBorrow => (int(IntOp::Sub, a, b)?, u64::from(a < b)),
                    Op::UMulExtended => (int(IntOp::Mul, a, b)?, int(IntOp::UMulHigh, a, b)?),
                    _ => (int(IntOp::Mul, a, b)?, int(IntOp::SMulHigh, a, b)?),
                };
                Some(match members {
                    Members::Low => low,
                    Members::High => high,
                    Members::Both => low ^ high,
                })
            }
        }
    }

    /// Its result without a limit of width, if it may be said not to wrap.
    pub fn unwrapped(self, a: i128, b: i128, is_signed: bool) -> Option<i128> {
        match self {
            Core(Op::IAdd) => Some(a + b),
            Core(Op::ISub) => Some(a - b),
            Core(Op::IMul) => a.checked_mul(b),
            Core(Op::ShiftLeftLogical) => a.checked_mul(1 << (b & 63)),
            Core(Op::SNegate) if is_signed => Some(-a),
            Std(Glsl::SAbs) if is_signed => Some(a.abs()),
            _ => None,
        }
    }
}

/// The mask of a bit field that lies within the width.
fn field(offset: u64, count: u64, width: Width) -> Option<u64> {
    (offset.checked_add(count)? <= width.into()).then(|| if count == 0 { 0 } else { mask(count as Width) << offset })
}

/// The same bits if the role allows them, and else others that it does. A count comes after `offset`.
pub(super) fn fitted(bits: u64, role: Role, width: Width, offset: u64) -> u64 {
    let (bits, count) = (bits & mask(width), u64::from(width));
    match role {
        Role::Amount => bits % count,
        Role::Offset => bits % (count + 1),
        Role::Count => bits % (count.saturating_sub(offset) + 1),
        Role::Divisor => bits.max(1),
        Role::Natural => bits & mask(width) >> 1,
        Role::Positive => (bits & mask(width) >> 1).max(1),
        _ => bits,
    }
}
