//! What a format of floats can hold.

use super::Width;

/// The least precision that a driver may work in.
///
/// What Vulkan calls correctly rounded is so at a double's own width. For the rest, and for the range, it asks no more
/// of doubles than of singles.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Precision {
    Half,
    Single,
    Double,
}

impl Precision {
    pub fn of(width: Width) -> Precision {
        match width {
            16 => Precision::Half,
            32 => Precision::Single,
            _ => Precision::Double,
        }
    }

    pub fn pick<T>(self, half: T, single: T) -> T {
        if self == Precision::Half { half } else { single }
    }

    pub fn digits(self) -> i32 {
        if self == Precision::Double { 53 } else { self.pick(11, 24) }
    }

    /// The most that one unit in the last place can be, relative to the value.
    pub fn ulp(self) -> f64 {
        power_of_two(1 - self.digits())
    }

    /// The same, in the error of an operation that is not correctly rounded.
    pub fn coarse_ulp(self) -> f64 {
        self.pick(Precision::Half, Precision::Single).ulp()
    }

    pub fn least_exponent(self) -> i32 {
        self.pick(-14, -126)
    }

    /// Anything smaller may be flushed to zero.
    pub fn tiny(self) -> f64 {
        power_of_two(self.least_exponent())
    }

    pub fn huge(self) -> f64 {
        self.pick(65504.0, f32::MAX.into())
    }
}

pub fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent.clamp(-1022, 1023) + 1023) as u64) << 52)
}
