//! Float operations as strict mode evaluates them: each rounded to nearest, with denormals, and with one NaN.

use super::{NoValue, Operation, mask, signed};
use crate::Cause;
use pipeline::scalar::quantized;
pub use pipeline::scalar::{from_f64, to_f64};
use std::cmp::Ordering;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    /// A value times itself.
    Square,
    Div,
    Rem,
    Mod,
    Negate,
    Abs,
    Sign,
    Floor,
    Ceil,
    Trunc,
    Round,
    RoundEven,
    Fract,
    Min,
    Max,
    Sqrt,
    InverseSqrt,
    Exp,
    Exp2,
    Log,
    Log2,
    Pow,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Atan2,
    Sinh,
    Cosh,
    Tanh,
    Asinh,
    Acosh,
    Atanh,
    /// The second operand is a 64-bit integer.
    Ldexp,
    Significand,
    Exponent,
    Quantize,
    IsNan,
    IsInf,
    /// True when the relation of the operands is one of these.
    Compare(Relations),
    /// These four pass the bits on, and change what is known. Here `RelaxedPrecision` applies to the value.
    Relax,
    /// A NaN, an infinity or -0 need not get past here.
    Move,
    /// What follows is not rearranged with what came before.
    Seal,
    /// Drivers differ on the value.
    Forget,
    /// Two halves as a word, the first in its low bytes.
    Pack,
    Convert,
    ToSigned,
    ToUnsigned,
    FromSigned,
    FromUnsigned,
}

/// A set of the four ways in which two floats can relate.
pub type Relations = u8;
pub const LESS: Relations = 1;
pub const EQUAL: Relations = 2;
pub const GREATER: Relations = 4;
pub const UNORDERED: Relations = 8;

impl Operation<FloatOp> {
    #[inline]
    pub fn strict(self, a: u64, b: u64) -> Result<u64, NoValue> {
        let (x, y) = (to_f64(a, self.width), to_f64(b, self.width));
        // A double has over twice the digits of the narrower formats, so rounding these twice does no harm.
        let value = match self.op {
            FloatOp::Add => x + y,
            FloatOp::Sub => x - y,
            FloatOp::Mul | FloatOp::Square => x * y,
            FloatOp::Div => x / y,
            _ => return self.strict_other(a, b, x, y),
        };
        Ok(from_f64(value, self.out))
    }

    fn strict_other(self, a: u64, b: u64, x: f64, y: f64) -> Result<u64, NoValue> {
        use FloatOp::*;
        if self.op.is_undefined_for(x, y) {
            return Err(NoValue::Poison);
        }
        let value = match self.op {
            Relax | Move | Seal | Forget => return Ok(a),
            Pack => return Ok(b << 16 | a),
            IsNan => return Ok(x.is_nan().into()),
            IsInf => return Ok(x.is_infinite().into()),
            Compare(relations) => return Ok((relations & relation(x, y) != 0).into()),
            Exponent => return Ok(libm::frexp(x).1 as u64 & mask(self.out)),
            ToSigned | ToUnsigned => return self.to_integer(x),
            FromSigned if self.out == 32 => f64::from(signed(a, self.width) as f32),
            FromSigned => signed(a, self.width) as f64,
            FromUnsigned if self.out == 32 => f64::from(a as f32),
            FromUnsigned => a as f64,
            Ldexp => {
                let limit = match self.width {
                    16 => 16,
                    32 => 128,
                    _ => 1024,
                };
                let value = libm::ldexp(x, (b as i64).clamp(-4096, 4096) as i32);
                if b as i64 > limit || to_f64(from_f64(value, self.out), self.out).is_infinite() {
                    return Err(NoValue::Poison);
                }
                value
            }
            op => op.real(x, y),
        };
        Ok(from_f64(value, self.out))
    }

    pub(super) fn to_integer(self, x: f64) -> Result<u64, NoValue> {
        let size = libm::ldexp(1.0, self.out.into());
        let range = if self.op == FloatOp::ToSigned { -size / 2.0..size / 2.0 } else { 0.0..size };
        if range.contains(&x.trunc()) {
            Ok(x as i128 as u64 & mask(self.out))
        } else {
            Err(NoValue::UndefinedBehaviour(Cause::ConversionOutOfRange))
        }
    }
}

fn relation(x: f64, y: f64) -> Relations {
    match x.partial_cmp(&y) {
        Some(Ordering::Less) => LESS,
        Some(Ordering::Equal) => EQUAL,
        Some(Ordering::Greater) => GREATER,
        None => UNORDERED,
    }
}

impl FloatOp {
    fn is_undefined_for(self, x: f64, y: f64) -> bool {
        use FloatOp::*;
        match self {
            Rem | Mod => y == 0.0,
            Sqrt => x < 0.0,
            InverseSqrt | Log | Log2 => x <= 0.0,
            Pow => x < 0.0 || (x == 0.0 && y <= 0.0),
            Asin | Acos => x.abs() > 1.0,
            Atan2 => x == 0.0 && y == 0.0,
            Acosh => x < 1.0,
            Atanh => x.abs() >= 1.0,
            Significand | Exponent => !x.is_finite(),
            _ => false,
        }
    }

    /// The value in double precision of an operation from floats to a float.
    pub(super) fn real(self, x: f64, y: f64) -> f64 {
        use FloatOp::*;
        match self {
            Rem => libm::fmod(x, y),
            Mod => match libm::fmod(x, y) {
                rest if rest != 0.0 && (rest < 0.0) != (y < 0.0) => rest + y,
                rest => rest,
            },
            Negate => -x,
            Abs => x.abs(),
            Sign if x == 0.0 => 0.0,
            Sign => x.signum(),
            Floor => x.floor(),
            Ceil => x.ceil(),
            Trunc => x.trunc(),
            Round | RoundEven => x.round_ties_even(),
            Fract => x - x.floor(),
            // These order the zeros and pass over a NaN, so the order of the operands never shows.
            Min | Max if x.is_nan() => y,
            Min | Max if y.is_nan() => x,
            Min => std::cmp::min_by(x, y, f64::total_cmp),
            Max => std::cmp::max_by(x, y, f64::total_cmp),
            Sqrt => x.sqrt(),
            InverseSqrt => 1.0 / x.sqrt(),
            Exp => libm::exp(x),
            Exp2 => libm::exp2(x),
            Log => libm::log(x),
            Log2 => libm::log2(x),
            Pow => libm::pow(x, y),
            Sin => libm::sin(x),
            Cos => libm::cos(x),
            Tan => libm::tan(x),
            Asin => libm::asin(x),
            Acos => libm::acos(x),
            Atan => libm::atan(x),
            Atan2 => libm::atan2(x, y),
            Sinh => libm::sinh(x),
            Cosh => libm::cosh(x),
            Tanh => libm::tanh(x),
            Asinh => libm::asinh(x),
            Acosh => libm::acosh(x),
            Atanh => libm::atanh(x),
            Significand => libm::frexp(x).0,
            Quantize => quantized(x),
            _ => x,
        }
    }
}
