//! What a float may be on any driver.
//!
//! A compiler may fuse, reassociate and distribute sums and products, so a result is certain only if no order of its
//! terms rounds. The bounds are about twice as wide as Vulkan's. So what is decided here, the judge decides too.

use std::ops::{Add, Div, Mul, Neg, Sub};

use crate::prelude::*;

/// The binary digits of a format's significand.
pub(super) type Digits = i32;

/// `RelaxedPrecision` promises no more than this, either.
pub(super) const HALF: Digits = 11;
pub(super) const SINGLE: Digits = 24;
const DOUBLE: Digits = 53;

/// Zero is a multiple of every power of two.
const QUANTUM_OF_ZERO: i32 = 512;

pub(super) fn digits(width: Width) -> Digits {
    match width {
        16 => HALF,
        32 => SINGLE,
        _ => DOUBLE,
    }
}

pub(super) fn two_to(exponent: i32) -> f64 {
    f64::from_bits(((exponent.clamp(-1022, 1023) + 1023) as u64) << 52)
}

/// Outside an operation's domain it is not [sound](Estimate::is_sound), and nor is anything that is computed from it.
/// An integer or a Boolean is one that is certain.
#[derive(Clone, Copy, Debug)]
pub(super) struct Estimate {
    pub value: f64,
    /// How far the expression may be from `value` because its leaves are uncertain.
    spread: f64,
    /// The expression with every term made positive.
    magnitude: f64,
    /// The most that any factors of a term come to.
    ceiling: f64,
    /// Every term is a multiple of two to this power.
    quantum: i32,
    roundings: u32,
    digits: Digits,
}

impl From<f64> for Estimate {
    fn from(value: f64) -> Estimate {
        Estimate::leaf(value, 0.0, DOUBLE)
    }
}

impl Estimate {
    pub fn leaf(value: f64, spread: f64, digits: Digits) -> Estimate {
        let bits = value.to_bits();
        let lowest_bit = (bits >> 52 & 0x7FF) as i32 - 1075 + (bits | 1 << 52).trailing_zeros() as i32;
        let quantum = if value == 0.0 { QUANTUM_OF_ZERO } else { lowest_bit };
        let magnitude = value.abs() + spread;
        let leaf = Estimate { value, spread, magnitude, ceiling: magnitude.max(1.0), quantum, roundings: 0, digits };
        if value.abs() < leaf.tiny() { Estimate { spread: magnitude, ..leaf } } else { leaf }
    }

    /// The estimate itself, if the condition holds.
    pub fn only_if(self, is_in_domain: bool) -> Estimate {
        if is_in_domain { self } else { Estimate { value: f64::NAN, ..self } }
    }

    pub fn by_format<T>(self, half: T, wider: T) -> T {
        if self.digits == HALF { half } else { wider }
    }

    /// Anything smaller may be flushed to zero.
    fn tiny(self) -> f64 {
        two_to(self.by_format(-14, -126))
    }

    pub fn is_sound(self) -> bool {
        let (range, roundings) = self.by_format((15_000.0, 100), (1e30, 10_000));
        (self.value + self.spread).is_finite() && self.ceiling < range && self.roundings < roundings
    }

    fn never_rounds(self) -> bool {
        self.spread == 0.0 && two_to(self.quantum) >= self.tiny() && self.magnitude < two_to(self.quantum + self.digits)
    }

    pub fn radius(self) -> f64 {
        match self.is_sound() {
            false => f64::NAN,
            true if self.never_rounds() => 0.0,
            true => self.spread + 3.0 * f64::from(self.roundings) * two_to(1 - self.digits) * self.magnitude,
        }
    }

    pub fn is_certain(self) -> bool {
        self.radius() == 0.0
    }

    /// Whether a compiler sees no terms in it.
    pub fn is_leaf(self) -> bool {
        self.roundings == 0
    }

    pub fn low(self) -> f64 {
        self.value - self.radius()
    }

    pub fn high(self) -> f64 {
        self.value + self.radius()
    }

    /// The same bounds, with no terms left to rearrange.
    pub fn sealed(self) -> Estimate {
        Estimate::leaf(self.value, self.radius(), self.digits)
    }

    /// As an operand of arithmetic in another precision.
    pub fn at(self, digits: Digits) -> Estimate {
        if digits == self.digits {
            return self;
        }
        let moved = Estimate { spread: self.radius(), digits, ..self };
        if digits > self.digits || moved.never_rounds() { moved } else { moved.rounded() }
    }

    /// One that stands for both, which have the same value but for its sign.
    pub fn covering(self, other: Estimate) -> Estimate {
        Estimate {
            spread: self.radius().max(other.radius()),
            magnitude: self.magnitude.max(other.magnitude),
            ceiling: self.ceiling.max(other.ceiling),
            quantum: self.quantum.min(other.quantum),
            roundings: self.roundings.max(other.roundings),
            ..self
        }
    }

    fn rounded(self) -> Estimate {
        let may_flush = self.magnitude > 0.0 && !self.never_rounds();
        let spread = self.spread + if may_flush { self.tiny() } else { 0.0 };
        Estimate { spread, ceiling: self.ceiling.max(self.magnitude), roundings: self.roundings + 1, ..self }
    }

    /// After an error of so many units in the last place, and an absolute one. Doubles get those of singles.
    pub fn widened(self, ulps: f64, absolute: f64) -> Estimate {
        let relative = ulps * two_to(1 - self.digits.min(SINGLE));
        let error = relative * (self.value.abs() + self.radius()) + absolute + self.tiny();
        Estimate::leaf(self.value, self.radius() + 2.0 * error, self.digits)
    }

    /// The image under a function whose extremes lie at the corners of the two ranges.
    pub fn with(self, other: Estimate, function: impl Fn(f64, f64) -> f64) -> Estimate {
        let (value, mut spread) = (function(self.value, other.value), 0.0f64);
        let mut is_defined = self.is_sound() && other.is_sound();
        if !self.is_certain() || !other.is_certain() {
            for x in [self.low(), self.high()] {
                for corner in [other.low(), other.high()].map(|y| function(x, y)) {
                    is_defined &= corner.is_finite();
                    spread = spread.max((corner - value).abs());
                }
            }
        }
        Estimate::leaf(value, spread, self.digits.min(other.digits)).only_if(is_defined)
    }

    /// The image under a function that only rises or only falls.
    pub fn mapped(self, function: impl Fn(f64) -> f64) -> Estimate {
        self.with(self, |x, _| function(x))
    }

    /// The same for one that rises in steps. All drivers must land on one step.
    pub fn stepped(self, function: impl Fn(f64) -> f64) -> Estimate {
        let step = self.mapped(function);
        step.only_if(step.is_certain())
    }

    /// -1, 0 or 1, as it is below, at or above the other. A compiler may move terms from one side to the other.
    pub fn order(self, other: Estimate) -> Estimate {
        let gap = if self.is_leaf() && other.is_leaf() { self.with(other, |x, y| x - y) } else { self - other };
        gap.stepped(|gap| if gap == 0.0 { 0.0 } else { gap.signum() })
    }
}

impl Neg for Estimate {
    type Output = Estimate;

    fn neg(self) -> Estimate {
        Estimate { value: -self.value, ..self }
    }
}

impl<T: Into<Estimate>> Add<T> for Estimate {
    type Output = Estimate;

    fn add(self, other: T) -> Estimate {
        let other = other.into();
        let sum = Estimate {
            value: self.value + other.value,
            spread: self.spread + other.spread,
            magnitude: self.magnitude + other.magnitude,
            ceiling: self.ceiling.max(other.ceiling),
            quantum: self.quantum.min(other.quantum),
            roundings: self.roundings + other.roundings,
            digits: self.digits.min(other.digits),
        };
        sum.rounded()
    }
}

impl<T: Into<Estimate>> Sub<T> for Estimate {
    type Output = Estimate;

    fn sub(self, other: T) -> Estimate {
        self + -other.into()
    }
}

impl<T: Into<Estimate>> Mul<T> for Estimate {
    type Output = Estimate;

    fn mul(self, other: T) -> Estimate {
        let other = other.into();
        let (magnitude, reach) = (self.magnitude * other.magnitude, |x: Estimate| x.value.abs() + x.radius());
        let mut product = Estimate {
            value: self.value * other.value,
            spread: reach(self) * other.spread + reach(other) * self.spread,
            magnitude,
            ceiling: self.ceiling * other.ceiling,
            quantum: if magnitude == 0.0 { QUANTUM_OF_ZERO } else { self.quantum + other.quantum },
            roundings: self.roundings + other.roundings,
            digits: self.digits.min(other.digits),
        };
        // Of three factors, the two small ones may be multiplied first, and flushed to zero.
        let flushed = product.tiny() * product.ceiling;
        if !product.is_leaf() && two_to(product.quantum) < flushed {
            product.spread += flushed.min(magnitude);
        }
        product.rounded()
    }
}

impl<T: Into<Estimate>> Div<T> for Estimate {
    type Output = Estimate;

    fn div(self, other: T) -> Estimate {
        let divisor = other.into();
        let divisor = divisor.at(divisor.digits.min(self.digits));
        let reciprocal = divisor.mapped(f64::recip).only_if(divisor.low() > 0.0 || divisor.high() < 0.0);
        self.mul(reciprocal.widened(2.5, 0.0))
    }
}
