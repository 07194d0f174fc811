//! Floats whose value is the same on every driver, or nearly so.
//!
//! Vulkan lets a driver reorder, distribute and fuse float arithmetic. So a number also carries bounds that hold for
//! each intermediate result of any such order. If they show that none rounds, the number is exact. Otherwise it has a
//! generous slack, and is fit only for more arithmetic and for a comparison that the slack cannot turn.

use std::cmp::Ordering;
use std::ops::{Add, Mul, Neg, Sub};

use half::f16;

/// The error that one rounding is charged with, as a share of the reach: 128 units in the last place of a single.
const ROUNDING: f64 = 1.0 / 65536.0;

/// The same for a function such as the sine. Vulkan allows 2⁻¹¹ for the worst of them.
const FUNCTION_ERROR: f64 = 1.0 / 256.0;

/// Far from where a single overflows, even when squared.
const MAX_REACH: f64 = (1u64 << 40) as f64;

/// Zero or a normal number. The sign of a zero is open. Doubles have only the values and the precision of singles.
#[derive(Clone, Copy, Debug)]
pub(super) struct Real {
    pub value: f64,
    /// How far a driver may be from the value.
    slack: f64,
    /// At least 1, and no intermediate result is larger.
    reach: f64,
    /// A power of two, at most 1, of which each exact intermediate result is a multiple.
    grain: f64,
    width: u32,
    /// Whether arithmetic went into it, which a driver may rearrange with what follows.
    is_computed: bool,
}

impl Real {
    fn plain(value: f64, width: u32) -> Real {
        let bits = value.to_bits();
        let lowest_bit = (bits >> 52 & 0x7FF) as i32 - 1075 + (bits | 1 << 52).trailing_zeros() as i32;
        let grain = if value == 0.0 { 1.0 } else { libm::ldexp(1.0, lowest_bit.min(0)) };
        Real { value, slack: 0.0, reach: value.abs().max(1.0), grain, width, is_computed: false }
    }

    /// The value, if a float of this width holds it.
    pub fn new(value: f64, width: u32) -> Option<Real> {
        let (single, half) = (value as f32, f16::from_f32(value as f32));
        let fits = match width {
            16 => half.is_normal() && half.to_f64() == value,
            _ => single.is_normal() && f64::from(single) == value,
        };
        (fits || value == 0.0).then(|| Real::plain(value, width))
    }

    pub fn from_bits(bits: u64, width: u32) -> Option<Real> {
        let value = match width {
            16 => f16::from_bits(bits as u16).to_f64(),
            32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        };
        Real::new(value, width)
    }

    /// The bits of the nearest float.
    pub fn encode(value: f64, width: u32) -> u64 {
        match width {
            16 => f16::from_f32(value as f32).to_bits().into(),
            32 => (value as f32).to_bits().into(),
            _ => f64::from(value as f32).to_bits(),
        }
    }

    /// The bits on every driver, which a zero does not have.
    pub fn bits(self) -> Option<u64> {
        self.exact().filter(|&value| value != 0.0).map(|value| Real::encode(value, self.width))
    }

    pub fn exact(self) -> Option<f64> {
        (self.slack == 0.0).then_some(self.value)
    }

    /// A constant in a formula with this number.
    pub fn constant(self, value: f64) -> Real {
        Real::plain(value, self.width)
    }

    /// The result of a function of this number that drivers only approximate.
    pub fn approximation(self, value: f64) -> Real {
        let reach = value.abs().max(1.0);
        Real { slack: reach * FUNCTION_ERROR, reach, is_computed: true, ..self.constant(value) }
    }

    /// This number where it was chosen over, or made from, another. Later arithmetic may be moved onto either.
    pub fn beside(self, other: Real) -> Real {
        let (reach, grain) = (self.reach.max(other.reach), self.grain.min(other.grain));
        Real { reach, grain, is_computed: self.is_computed || other.is_computed, ..self }
    }

    pub fn abs(self) -> Real {
        Real { value: self.value.abs(), ..self }
    }

    pub fn reciprocal(self) -> Option<Real> {
        let size = self.value.abs();
        let is_tame = size >= 1.0 / 1024.0 && self.reach <= 4096.0 && 16.0 * self.slack <= size;
        let reach = (2.0 / size).max(1.0);
        let slack = 2.0 * self.slack / (size * size) + reach * ROUNDING;
        is_tame.then_some(Real { slack, reach, is_computed: true, ..self.constant(1.0 / self.value) })
    }

    /// The number, if its bounds can be trusted. Halves are too coarse to be allowed any slack.
    pub fn reliable(self) -> Option<Real> {
        (!self.is_computed || self.reach <= MAX_REACH && (self.slack == 0.0 || self.width > 16)).then_some(self)
    }

    /// How every driver finds the two to compare. It may move terms from one side to the other.
    pub fn compare(self, other: Real) -> Option<Ordering> {
        if !self.is_computed && !other.is_computed {
            return self.value.partial_cmp(&other.value);
        }
        let gap = (self - other).reliable().filter(|gap| gap.slack == 0.0 || gap.value.abs() > 2.0 * gap.slack)?;
        gap.value.partial_cmp(&0.0)
    }

    /// How far off a constant must be for a comparison with it to be sure.
    pub fn margin(self) -> f64 {
        4.0 * self.slack + 16.0 * self.reach * ROUNDING
    }

    fn rounded(self) -> Real {
        let steps = if self.width == 16 { 1 << 11 } else { 1 << 24 };
        let may_round = self.slack > 0.0 || self.reach > self.grain * f64::from(steps);
        Real { slack: if may_round { self.slack + self.reach * ROUNDING } else { 0.0 }, is_computed: true, ..self }
    }
}

impl Neg for Real {
    type Output = Real;

    fn neg(self) -> Real {
        Real { value: -self.value, ..self }
    }
}

impl Add for Real {
    type Output = Real;

    fn add(self, other: Real) -> Real {
        let (value, slack, reach) = (self.value + other.value, self.slack + other.slack, self.reach + other.reach);
        Real { value, slack, reach, ..self.beside(other) }.rounded()
    }
}

impl Sub for Real {
    type Output = Real;

    fn sub(self, other: Real) -> Real {
        self + -other
    }
}

impl Mul for Real {
    type Output = Real;

    fn mul(self, other: Real) -> Real {
        let (value, reach, grain) = (self.value * other.value, self.reach * other.reach, self.grain * other.grain);
        let slack = self.reach * other.slack + other.reach * self.slack + self.slack * other.slack;
        Real { value, slack, reach, grain, ..self }.rounded()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn single(value: f64) -> Real {
        Real::new(value, 32).unwrap()
    }

    #[test]
    fn arithmetic_is_exact_only_if_no_order_rounds() {
        assert_eq!((single(1.5) * single(-3.0) + single(0.25)).exact(), Some(-4.25));
        // In this order nothing rounds, but in another the half is lost.
        let big = single(16_777_216.0);
        assert_eq!((big - big + single(0.5)).exact(), None);
        let half = |value| Real::new(value, 16).unwrap();
        assert!((half(0.0) * half(300.0) * half(300.0)).reliable().is_none());
    }

    #[test]
    fn a_quotient_compares_only_with_what_is_far_off() {
        let third = single(3.0).reciprocal().unwrap();
        assert_eq!((third * single(3.0)).compare(single(1.0)), None);
        assert_eq!(third.compare(single(0.375)), Some(Ordering::Less));
        assert!(single(0.0).reciprocal().is_none());
    }

    #[test]
    fn only_zeros_and_normal_singles_are_numbers() {
        for bits in [1, 0x7F80_0000, 0x7FC0_0000] {
            assert!(Real::from_bits(bits, 32).is_none());
        }
        assert!(Real::new(0.1, 64).is_none() && Real::new(2049.0, 16).is_none());
        assert_eq!((single(0.0).bits(), single(1.0).bits()), (None, Some(0x3F80_0000)));
    }
}
