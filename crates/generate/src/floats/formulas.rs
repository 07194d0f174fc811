//! The functions of floats, with the errors that Vulkan allows them or that they inherit from a formula.

use pipeline::scalar::{from_f64, signed, to_f64};

use super::estimate::{Estimate, HALF, SINGLE, two_to};
use crate::prelude::*;

impl Estimate {
    pub fn abs(self) -> Estimate {
        if self.value < 0.0 { -self.sealed() } else { self.sealed() }
    }

    pub fn is(self, other: impl Into<Estimate>, test: fn(&f64, &f64) -> bool) -> Estimate {
        self.order(other.into()).mapped(|order| test(&order, &0.0).into())
    }

    /// For a Boolean.
    pub fn choose(self, yes: Estimate, no: Estimate) -> Estimate {
        (if self.value == 0.0 { no } else { yes }).only_if(self.is_certain())
    }

    pub fn clamp(self, low: Estimate, high: Estimate) -> Estimate {
        self.with(low, f64::max).with(high, f64::min).only_if(high.order(low).value >= 0.0)
    }

    /// A half may go either way.
    pub fn round(self) -> Estimate {
        let up = self.stepped(f64::round);
        up.only_if((up.value - self.value).abs() + self.radius() < 0.5)
    }

    pub fn remainder(self, divisor: Estimate, whole: fn(f64) -> f64) -> Estimate {
        self - divisor * (self / divisor).stepped(whole)
    }

    pub fn smooth_step(self, start: Estimate, end: Estimate) -> Estimate {
        let t = ((self - start) / (end - start)).clamp(0.0.into(), 1.0.into());
        (t * t * (t * -2.0 + 3.0)).only_if(end.order(start).value > 0.0)
    }

    pub fn sqrt(self) -> Estimate {
        self.mapped(f64::sqrt).widened(5.0, 0.0)
    }

    pub fn exponential(self, function: fn(f64) -> f64) -> Estimate {
        self.mapped(function).widened(3.0 + 2.0 * (self.value.abs() + self.radius()), 0.0)
    }

    pub fn logarithm(self, function: fn(f64) -> f64) -> Estimate {
        self.mapped(function).widened(3.0, two_to(self.by_format(-7, -21)))
    }

    /// Vulkan bounds a sine or a cosine only within half a turn of zero.
    pub fn wave(self, function: fn(f64) -> f64) -> Estimate {
        let wave = self.mapped(|x| function(self.value) + (x - self.value));
        wave.widened(0.0, two_to(self.by_format(-7, -11))).only_if(self.abs().high() <= 3.125)
    }

    /// The angle jumps across the negative x axis.
    pub fn atan2(self, x: Estimate) -> Estimate {
        let angle = self.with(x, libm::atan2).only_if(self.abs().low() > 0.0 || x.low() > 0.0);
        angle.widened(self.by_format(5.0, 4096.0), two_to(self.by_format(-7, -11)))
    }

    /// The other side of a right triangle whose hypotenuse is 1.
    pub fn cathetus(self) -> Estimate {
        (-(self * self) + 1.0).sqrt()
    }

    /// The hyperbolic cosine, or with a sign of -1 the sine.
    pub fn hyperbolic(self, sign: f64) -> Estimate {
        ((self.exponential(libm::exp) + (-self).exponential(libm::exp) * sign) * 0.5).sealed()
    }

    /// The inverse of that.
    pub fn area(self, sign: f64) -> Estimate {
        (self + (self * self - sign).sqrt()).logarithm(libm::log)
    }
}

pub(super) fn sum(terms: impl Iterator<Item = Estimate>) -> Estimate {
    terms.reduce(|sum, term| sum + term).expect("there is a term")
}

pub(super) fn dot(a: &[Estimate], b: &[Estimate]) -> Estimate {
    sum(a.iter().zip(b).map(|(&a, &b)| a * b))
}

pub(super) fn length(lanes: impl Iterator<Item = Estimate>) -> Estimate {
    sum(lanes.map(|lane| lane.sealed() * lane.sealed())).sqrt()
}

pub(super) fn cross([a, b, _]: [&[Estimate]; 3], lane: usize) -> Estimate {
    let (next, last) = ((lane + 1) % 3, (lane + 2) % 3);
    a[next] * b[last] - a[last] * b[next]
}

pub(super) fn refract([incident, normal, eta]: [&[Estimate]; 3], lane: usize) -> Estimate {
    let (along, eta) = (dot(normal, incident), eta[0]);
    let k = -(eta * eta * (-(along * along) + 1.0)) + 1.0;
    let refracted = eta * incident[lane] - (eta * along + k.sqrt()) * normal[lane];
    k.is(0.0, f64::lt).choose(k.mapped(|_| 0.0), refracted)
}

/// The determinant of a square matrix of this size, without the columns and the rows whose bits are set.
pub(super) fn minor(matrix: &[Estimate], size: usize, columns: u32, rows: u32) -> Estimate {
    let column = columns.trailing_ones() as usize;
    let term = |(place, row): (usize, usize)| {
        let element = if place % 2 == 0 { matrix[column * size + row] } else { -matrix[column * size + row] };
        let is_last = columns.count_ones() as usize + 1 == size;
        if is_last { element } else { element * minor(matrix, size, columns | 1 << column, rows | 1 << row) }
    };
    sum((0..size).filter(|row| rows >> row & 1 == 0).enumerate().map(term))
}

/// A word of equal fields, the first in its low bits.
fn pack(lanes: &[Estimate], field: impl Fn(Estimate, Width) -> Estimate) -> Estimate {
    let width = (32 / lanes.len()) as Width;
    let shifted = |(at, &lane): (i32, &Estimate)| {
        let field = field(lane, width);
        let bits = (field.value as i64 as u64 & mask(width)) as f64;
        Estimate::from(bits * two_to(at * i32::from(width))).only_if(field.is_certain())
    };
    sum((0..).zip(lanes).map(shifted))
}

fn field(word: Estimate, width: Width, lane: usize) -> u64 {
    word.value as u64 >> (usize::from(width) * lane) & mask(width)
}

pub(super) fn pack_normalised(lanes: &[Estimate], is_signed: bool) -> Estimate {
    pack(lanes, |lane, width| {
        let least = if is_signed { -1.0 } else { 0.0 };
        (lane.clamp(least.into(), 1.0.into()) * (mask(width) >> u8::from(is_signed)) as f64).round()
    })
}

pub(super) fn unpack_normalised(word: Estimate, width: Width, is_signed: bool, lane: usize) -> Estimate {
    let bits = field(word, width, lane);
    let whole = if is_signed { signed(bits, width) as f64 } else { bits as f64 };
    (Estimate::from(whole).at(SINGLE) / (mask(width) >> u8::from(is_signed)) as f64).with((-1.0).into(), f64::max)
}

/// The sign of a zero is open, and so are its bits.
pub(super) fn pack_halves(lanes: &[Estimate]) -> Estimate {
    pack(lanes, |lane, _| {
        Estimate::from(from_f64(lane.value, 16) as f64)
            .only_if(lane.sealed().at(HALF).is_certain() && lane.value != 0.0)
    })
}

pub(super) fn unpack_half(word: Estimate, lane: usize) -> Estimate {
    Estimate::leaf(to_f64(field(word, 16, lane), 16), 0.0, HALF)
}
