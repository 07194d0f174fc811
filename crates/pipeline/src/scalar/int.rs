//! Integer and Boolean operations.

use ir::Op;

use super::{Width, mask, signed};

/// Why an operation has no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoResult {
    /// The operands are outside its domain, which does no harm unless the result is used.
    Poison,
    DivisionByZero,
    DivisionOverflow,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntOp {
    Add,
    Sub,
    Mul,
    UMulHigh,
    SMulHigh,
    UDiv,
    SDiv,
    UMod,
    SRem,
    SMod,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    Equal,
    NotEqual,
    ULess,
    ULessEqual,
    SLess,
    SLessEqual,
    UMin,
    UMax,
    SMin,
    SMax,
    SAbs,
    SSign,
    BitCount,
    BitReverse,
    FindLsb,
    FindUMsb,
    FindSMsb,
    UConvert,
    SConvert,
}

impl IntOp {
    /// The operation of an instruction, and whether its two operands change places.
    pub fn of(op: Op) -> Option<(IntOp, bool)> {
        let plain = match op {
            Op::UGreaterThan => return Some((IntOp::ULess, true)),
            Op::UGreaterThanEqual => return Some((IntOp::ULessEqual, true)),
            Op::SGreaterThan => return Some((IntOp::SLess, true)),
            Op::SGreaterThanEqual => return Some((IntOp::SLessEqual, true)),
            Op::IAdd => IntOp::Add,
            Op::ISub => IntOp::Sub,
            Op::IMul => IntOp::Mul,
            Op::UDiv => IntOp::UDiv,
            Op::SDiv => IntOp::SDiv,
            Op::UMod => IntOp::UMod,
            Op::SRem => IntOp::SRem,
            Op::SMod => IntOp::SMod,
            Op::BitwiseAnd | Op::LogicalAnd => IntOp::And,
            Op::BitwiseOr | Op::LogicalOr => IntOp::Or,
            Op::BitwiseXor => IntOp::Xor,
            Op::ShiftLeftLogical => IntOp::ShiftLeft,
            Op::ShiftRightLogical => IntOp::ShiftRight,
            Op::ShiftRightArithmetic => IntOp::ShiftRightSigned,
            Op::IEqual | Op::LogicalEqual => IntOp::Equal,
            Op::INotEqual | Op::LogicalNotEqual => IntOp::NotEqual,
            Op::ULessThan => IntOp::ULess,
            Op::ULessThanEqual => IntOp::ULessEqual,
            Op::SLessThan => IntOp::SLess,
            Op::SLessThanEqual => IntOp::SLessEqual,
            Op::UConvert => IntOp::UConvert,
            Op::SConvert => IntOp::SConvert,
            Op::BitCount => IntOp::BitCount,
            Op::BitReverse => IntOp::BitReverse,
            _ => return None,
        };
        Some((plain, false))
    }

    /// The operand that is also the result, whatever the other one is.
    pub fn absorbing(self, width: Width) -> Option<u64> {
        match self {
            IntOp::And | IntOp::Mul => Some(0),
            IntOp::Or => Some(mask(width)),
            _ => None,
        }
    }

    pub fn is_comparison(self) -> bool {
        use IntOp::*;
        matches!(self, Equal | NotEqual | ULess | ULessEqual | SLess | SLessEqual)
    }

    pub fn shifts(self) -> bool {
        matches!(self, IntOp::ShiftLeft | IntOp::ShiftRight | IntOp::ShiftRightSigned)
    }

    pub fn divides(self) -> bool {
        use IntOp::*;
        matches!(self, UDiv | SDiv | UMod | SRem | SMod)
    }

    /// Whether the result shows if a negative operand was cut to 16 bits.
    pub fn reads_unsigned(self) -> bool {
        use IntOp::*;
        matches!(self, UMulHigh | UDiv | UMod | ShiftRight | ULess | ULessEqual | UMin | UMax)
            || matches!(self, BitCount | BitReverse | FindUMsb | UConvert)
    }

    /// The result, still to be cut to its width. An operation with a single operand is given it twice.
    #[inline(always)]
    pub fn evaluate(self, a: u64, b: u64, width: Width) -> Result<u64, NoResult> {
        use IntOp::*;
        let s = |bits| signed(bits, width);
        let highest = |bits: u64| bits.checked_ilog2().map_or(u64::MAX, u64::from);
        Ok(match self {
            Add => a.wrapping_add(b),
            Sub => a.wrapping_sub(b),
            Mul => a.wrapping_mul(b),
            UMulHigh => ((u128::from(a) * u128::from(b)) >> width) as u64,
            SMulHigh => ((i128::from(s(a)) * i128::from(s(b))) >> width) as u64,
            UDiv | SDiv | UMod | SRem | SMod if b & mask(width) == 0 => {
                return Err(NoResult::DivisionByZero);
            }
            SDiv | SRem | SMod if s(b) == -1 && s(a) == i64::MIN >> (64 - width) => {
                return Err(NoResult::DivisionOverflow);
            }
            // Vulkan leaves these open unless the `maintenance8` feature is on.
            SRem | SMod if s(a) < 0 || s(b) < 0 => return Err(NoResult::Poison),
            UDiv => a / b,
            SDiv => (s(a) / s(b)) as u64,
            UMod | SRem | SMod => a % b,
            And => a & b,
            Or => a | b,
            Xor => a ^ b,
            ShiftLeft | ShiftRight | ShiftRightSigned if b >= u64::from(width) => return Err(NoResult::Poison),
            ShiftLeft => a << b,
            ShiftRight => a >> b,
            ShiftRightSigned => (s(a) >> b) as u64,
            Equal => u64::from(a == b),
            NotEqual => u64::from(a != b),
            ULess => u64::from(a < b),
            ULessEqual => u64::from(a <= b),
            SLess => u64::from(s(a) < s(b)),
            SLessEqual => u64::from(s(a) <= s(b)),
            UMin => a.min(b),
            UMax => a.max(b),
            SMin => s(a).min(s(b)) as u64,
            SMax => s(a).max(s(b)) as u64,
            SAbs => s(a).unsigned_abs(),
            SSign => s(a).signum() as u64,
            BitCount => u64::from(a.count_ones()),
            BitReverse => a.reverse_bits() >> (64 - width),
            FindLsb => highest(a & a.wrapping_neg()),
            FindUMsb => highest(a),
            FindSMsb => highest((s(a) ^ (s(a) >> 63)) as u64),
            UConvert => a,
            SConvert => s(a) as u64,
        })
    }
}
