//! The bits of scalars, and the operations on them that specialisation constants share with code.

mod int;

use half::f16;

pub use int::{IntOp, NoResult};

/// The bits in a scalar: 1 for a Boolean, else 8, 16, 32 or 64.
pub type Width = u8;

#[inline]
pub fn mask(width: Width) -> u64 {
    u64::MAX >> (64 - width)
}

#[inline]
pub fn signed(bits: u64, width: Width) -> i64 {
    (bits << (64 - width)) as i64 >> (64 - width)
}

#[inline]
pub fn to_f64(bits: u64, width: Width) -> f64 {
    match width {
        32 => f64::from(f32::from_bits(bits as u32)),
        16 => f16::from_bits(bits as u16).to_f64(),
        _ => f64::from_bits(bits),
    }
}

/// Rounds to nearest, and has one NaN.
#[inline]
pub fn from_f64(value: f64, width: Width) -> u64 {
    match (width, value.is_nan()) {
        (32, false) => u64::from((value as f32).to_bits()),
        (32, true) => 0x7FC0_0000,
        // Through `f32` on every processor, so that results do not depend on which one it is.
        (16, false) => u64::from(f16::from_f32(value as f32).to_bits()),
        (16, true) => 0x7E00,
        (_, false) => value.to_bits() & mask(width),
        (_, true) => 0x7FF8_0000_0000_0000 & mask(width),
    }
}

/// The value after `OpQuantizeToF16`.
pub fn quantized(value: f64) -> f64 {
    if value.abs() < f16::MIN_POSITIVE.to_f64() { 0.0f64.copysign(value) } else { f16::from_f32(value as f32).to_f64() }
}
