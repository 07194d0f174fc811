//! Integer and Boolean operations.

use super::{Operation, Trouble, mask, signed};
use crate::Cause;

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
    pub fn is_comparison(self) -> bool {
        use IntOp::*;
        matches!(self, Equal | NotEqual | ULess | ULessEqual | SLess | SLessEqual)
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
}

impl Operation<IntOp> {
    #[inline(always)]
    pub fn strict(self, a: u64, b: u64) -> Result<u64, Trouble> {
        use IntOp::*;
        let width = self.width;
        let s = |bits| signed(bits, width);
        let highest = |bits: u64| bits.checked_ilog2().map_or(u64::MAX, u64::from);
        let bits = match self.op {
            Add => a.wrapping_add(b),
            Sub => a.wrapping_sub(b),
            Mul => a.wrapping_mul(b),
            UMulHigh => ((u128::from(a) * u128::from(b)) >> width) as u64,
            SMulHigh => ((i128::from(s(a)) * i128::from(s(b))) >> width) as u64,
            UDiv | SDiv | UMod | SRem | SMod if b & mask(width) == 0 => {
                return Err(Trouble::UndefinedBehaviour(Cause::DivisionByZero));
            }
            SDiv | SRem | SMod if s(b) == -1 && s(a) == i64::MIN >> (64 - width) => {
                return Err(Trouble::UndefinedBehaviour(Cause::DivisionOverflow));
            }
            // Vulkan leaves these open unless the `maintenance8` feature is on.
            SRem | SMod if s(a) < 0 || s(b) < 0 => return Err(Trouble::UndefinedValue),
            UDiv => a / b,
            SDiv => (s(a) / s(b)) as u64,
            UMod | SRem | SMod => a % b,
            And => a & b,
            Or => a | b,
            Xor => a ^ b,
            ShiftLeft | ShiftRight | ShiftRightSigned if b >= u64::from(width) => return Err(Trouble::UndefinedValue),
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
        };
        Ok(bits & mask(self.out))
    }
}
