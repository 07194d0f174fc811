//! Bounds on float results, from the precision that Vulkan requires.
//!
//! A driver may fuse, reassociate and distribute sums and products, so a bound on one order of evaluation is not
//! enough. Each value also carries what its whole expression would come to with every term made positive. No order
//! has a larger intermediate result, so that bounds the rounding of them all.

use super::float::{FloatOp, from_f64, to_f64};
use super::{Cell, Know, Width};
use std::f64::consts::PI;

/// The part of an [`Approx`] that is kept in a cell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rounding {
    spread: f32,
    magnitude: f32,
    roundings: u16,
    quantum: i16,
    pub width: Width,
}

impl Rounding {
    /// What this says about the bits as an integer.
    pub(super) fn as_integer(self, bits: u64) -> Know {
        let (low, high) = Approx::unpack(bits, self).bounds();
        // The sign of a zero is open.
        if low <= 0.0 && high >= 0.0 {
            return Know::Unknown;
        }
        if low == high {
            return Know::Exact;
        }
        let (one, other) = (from_f64(low, self.width), from_f64(high, self.width));
        match (bits.saturating_sub(one.min(other)).try_into(), one.max(other).saturating_sub(bits).try_into()) {
            (Ok(below), Ok(above)) => Know::Near { below, above },
            _ => Know::Unknown,
        }
    }
}

/// The least precision that a driver may work in. Vulkan asks no more of doubles than of singles.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Precision {
    Half,
    Single,
}

impl Precision {
    pub fn of(width: Width) -> Precision {
        if width == 16 { Precision::Half } else { Precision::Single }
    }

    fn pick<T>(self, half: T, single: T) -> T {
        if self == Precision::Half { half } else { single }
    }

    fn digits(self) -> i32 {
        self.pick(11, 24)
    }

    /// The most that one unit in the last place can be, relative to the value.
    fn ulp(self) -> f64 {
        power_of_two(1 - self.digits())
    }

    fn least_exponent(self) -> i32 {
        self.pick(-14, -126)
    }

    /// Anything smaller may be flushed to zero.
    fn tiny(self) -> f64 {
        power_of_two(self.least_exponent())
    }

    fn huge(self) -> f64 {
        self.pick(65504.0, f32::MAX.into())
    }
}

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent.clamp(-1022, 1023) + 1023) as u64) << 52)
}

/// A finite float that drivers may disagree on. Operations give `None` where nothing can be said.
#[derive(Clone, Copy, Debug)]
pub struct Approx {
    pub value: f64,
    /// How far the expression may be from `value` because its leaves are uncertain.
    spread: f64,
    /// The expression with every term made positive.
    magnitude: f64,
    /// How many roundings one term may go through.
    roundings: u32,
    /// Every term is a multiple of two to this power.
    quantum: i32,
    precision: Precision,
}

/// The quantum of zero, which is a multiple of everything.
const NO_QUANTUM: i32 = 4096;

impl Approx {
    /// A value that is not a sum or product, within `spread` of `value`.
    fn leaf(value: f64, spread: f64, precision: Precision) -> Option<Approx> {
        let bits = value.to_bits();
        let exponent = (bits >> 52 & 0x7FF) as i32 - 1075;
        let quantum = if value == 0.0 { NO_QUANTUM } else { exponent + (bits | 1 << 52).trailing_zeros() as i32 };
        let flushed = if value.abs() < precision.tiny() { value.abs() } else { 0.0 };
        let spread = spread + flushed;
        Approx { value, spread, magnitude: value.abs() + spread, roundings: 0, quantum, precision }.finite()
    }

    /// A value that may be anywhere between the bounds.
    pub fn between(value: f64, (low, high): (f64, f64), precision: Precision) -> Option<Approx> {
        if low.is_nan() || high.is_nan() {
            return None;
        }
        Approx::leaf(value, (value - low).max(high - value).max(0.0), precision)
    }

    pub fn of(cell: Cell, width: Width) -> Option<Approx> {
        match cell.know {
            Know::Exact => Approx::leaf(to_f64(cell.bits, width), 0.0, Precision::of(width)),
            Know::Float(rounding) if rounding.width == width => Some(Approx::unpack(cell.bits, rounding)),
            _ => None,
        }
    }

    fn unpack(bits: u64, rounding: Rounding) -> Approx {
        Approx {
            value: to_f64(bits, rounding.width),
            spread: rounding.spread.into(),
            magnitude: rounding.magnitude.into(),
            roundings: rounding.roundings.into(),
            quantum: rounding.quantum.into(),
            precision: Precision::of(rounding.width),
        }
    }

    /// The cell for a result whose strict value is `bits`.
    pub fn cell(approx: Option<Approx>, bits: u64, width: Width) -> Cell {
        let value = to_f64(bits, width);
        let precision = Precision::of(width);
        let kept = approx.and_then(|approx| match approx.roundings > 0 && approx.precision == precision {
            true => value.is_finite().then_some(approx),
            false => Approx::between(value, approx.bounds(), precision),
        });
        let Some(approx) = kept else { return Cell::unknown(bits) };
        let upwards = |x: f64| if f64::from(x as f32) < x { (x as f32).next_up() } else { x as f32 };
        let rounding = Rounding {
            spread: upwards(approx.spread),
            magnitude: upwards(approx.magnitude),
            roundings: approx.roundings as u16,
            quantum: approx.quantum.clamp(-NO_QUANTUM, NO_QUANTUM) as i16,
            width,
        };
        Cell { bits, know: Know::Float(rounding) }
    }

    fn finite(self) -> Option<Approx> {
        // Past this many roundings the error is no longer linear in their number.
        let linear = f64::from(self.roundings) * self.precision.ulp() <= 0.125 && self.roundings <= u16::MAX.into();
        (self.magnitude <= self.precision.huge() && linear).then_some(self)
    }

    /// Whether every intermediate result, in any order, fits the format.
    fn never_rounds(&self) -> bool {
        self.spread == 0.0
            && self.quantum >= self.precision.least_exponent()
            && self.magnitude <= power_of_two(self.quantum + self.precision.digits())
    }

    fn radius(&self) -> f64 {
        if self.never_rounds() {
            return 0.0;
        }
        // A driver may be a whole unit off at each rounding, and the strict value half a unit the other way.
        self.spread + 1.75 * f64::from(self.roundings) * self.precision.ulp() * self.magnitude
    }

    pub fn bounds(&self) -> (f64, f64) {
        let radius = self.radius();
        (self.value - radius, self.value + radius)
    }

    pub fn is_certain(&self) -> bool {
        self.radius() == 0.0
    }

    /// Finishes a sum or product.
    fn rounded(mut self) -> Option<Approx> {
        if self.never_rounds() {
            // A compiler rearranges only as much of a long exact chain as it can see at once.
            self.roundings = self.roundings.min(self.precision.pick(16, 64));
        } else if self.magnitude > 0.0 && (self.spread > 0.0 || self.quantum < self.precision.least_exponent()) {
            self.spread += self.precision.tiny();
        }
        self.finite()
    }

    pub fn negated(self) -> Approx {
        Approx { value: -self.value, ..self }
    }

    pub fn plus(self, other: Approx) -> Option<Approx> {
        // Counting both sides in full would double the count wherever a loop adds a value to itself.
        let (fewer, more) = (self.roundings.min(other.roundings), self.roundings.max(other.roundings));
        Approx {
            value: self.value + other.value,
            spread: self.spread + other.spread,
            magnitude: self.magnitude + other.magnitude,
            roundings: more + fewer.min(16) + 1,
            quantum: self.quantum.min(other.quantum),
            precision: self.precision,
        }
        .rounded()
    }

    pub fn minus(self, other: Approx) -> Option<Approx> {
        self.plus(other.negated())
    }

    pub fn times(self, other: Approx) -> Option<Approx> {
        let reach = |x: &Approx| if x.magnitude == 0.0 { 0.0 } else { x.value.abs() + x.radius() };
        let magnitude = self.magnitude * other.magnitude;
        Approx {
            value: self.value * other.value,
            spread: reach(&self) * other.spread + reach(&other) * self.spread,
            magnitude,
            roundings: self.roundings + other.roundings + 1,
            quantum: if magnitude == 0.0 { NO_QUANTUM } else { self.quantum + other.quantum },
            precision: self.precision,
        }
        .rounded()
    }

    fn constant(self, value: f64) -> Option<Approx> {
        Approx::leaf(value, 0.0, self.precision)
    }

    /// The value after an error of so many units in the last place, and an absolute one.
    pub fn widened(self, ulps: f64, absolute: f64) -> Option<Approx> {
        let radius = self.radius();
        let error = ulps * self.precision.ulp() * (self.value.abs() + radius) + absolute;
        Approx::leaf(self.value, radius + error + self.precision.tiny(), self.precision)
    }

    /// The value after it has, perhaps, been rounded to another precision.
    pub fn converted(self, precision: Precision) -> Option<Approx> {
        let converted = Approx::between(self.value, self.bounds(), precision)?;
        if converted.never_rounds() { Some(converted) } else { converted.widened(1.0, 0.0) }
    }

    /// The value where `RelaxedPrecision` applies, which also narrows the range.
    pub fn relaxed(self) -> Option<Approx> {
        self.converted(Precision::Half).filter(|relaxed| relaxed.magnitude < 16384.0)
    }

    /// The image under a function that only rises or only falls between the bounds.
    fn mapped(self, function: impl Fn(f64) -> f64) -> Option<Approx> {
        let (low, high) = self.bounds();
        let (one, other) = (function(low), function(high));
        if !one.is_finite() || !other.is_finite() {
            return None;
        }
        Approx::between(function(self.value), (one.min(other), one.max(other)), self.precision)
    }

    fn excludes_zero(self) -> bool {
        let (low, high) = self.bounds();
        low > 0.0 || high < 0.0
    }

    fn over(self, divisor: Approx) -> Option<Approx> {
        if !divisor.excludes_zero() || divisor.magnitude > 1.0 / self.precision.tiny() {
            return None;
        }
        self.times(divisor.mapped(f64::recip)?.widened(2.5, 0.0)?)
    }

    fn exponential(self, op: FloatOp) -> Option<Approx> {
        self.mapped(|x| op.real(x, x))?.widened(3.0 + 2.0 * (self.value.abs() + self.radius()), 0.0)
    }

    fn logarithm(self, op: FloatOp) -> Option<Approx> {
        self.mapped(|x| op.real(x, x))?.widened(3.0, power_of_two(self.precision.pick(-7, -21)))
    }

    fn sqrt(self) -> Option<Approx> {
        // The reciprocal of an inverse square root.
        if self.magnitude == 0.0 { self.constant(0.0) } else { self.mapped(f64::sqrt)?.widened(5.0, 0.0) }
    }

    /// A sine or cosine. Vulkan bounds their error only within half a turn of zero.
    fn wave(self, op: FloatOp) -> Option<Approx> {
        let error = self.radius() + power_of_two(self.precision.pick(-7, -11));
        if self.value.abs() + self.radius() > PI * (1.0 + 64.0 * Precision::Single.ulp()) {
            return None;
        }
        Approx::leaf(op.real(self.value, 0.0), error, self.precision)
    }

    fn angle_error(self) -> Option<Approx> {
        self.widened(self.precision.pick(5.0, 4096.0), power_of_two(self.precision.pick(-7, -11)))
    }

    fn atan2(self, x: Approx) -> Option<Approx> {
        // The angle jumps across the negative x axis.
        if !self.excludes_zero() && x.bounds().0 <= 0.0 {
            return None;
        }
        self.corners(x, libm::atan2)?.angle_error()
    }

    /// The image under a function whose extremes lie at the corners of the two ranges.
    fn corners(self, other: Approx, function: impl Fn(f64, f64) -> f64) -> Option<Approx> {
        let ((a, b), (c, d)) = (self.bounds(), other.bounds());
        let values = [function(a, c), function(a, d), function(b, c), function(b, d)];
        let bounds = values.iter().fold((f64::INFINITY, f64::NEG_INFINITY), |(l, h), &v| (l.min(v), h.max(v)));
        Approx::between(function(self.value, other.value), bounds, self.precision)
    }

    /// A value that is this one or the other.
    pub fn or(self, other: Approx) -> Option<Approx> {
        let ((a, b), (c, d)) = (self.bounds(), other.bounds());
        Approx::between(self.value, (a.min(c), b.max(d)), self.precision)
    }

    /// The result of an operation from floats to a float. Composite functions inherit their formula's error.
    pub fn apply(op: FloatOp, x: Approx, y: Approx) -> Option<Approx> {
        use FloatOp::*;
        let one = || x.constant(1.0);
        let half = || x.constant(0.5);
        let (low, high) = x.bounds();
        match op {
            Add => x.plus(y),
            Sub => x.minus(y),
            Mul => x.times(y),
            Div => x.over(y),
            Rem | Mod => {
                let rest =
                    x.minus(y.times(x.over(y)?.mapped(if op == Rem { f64::trunc } else { f64::floor })?)?)?;
                // The terms may be rearranged with their neighbours, but a cell keeps them only around its own value.
                if rest.value == op.real(x.value, y.value) { Some(rest) } else { rest.sealed() }
            }
            Negate => Some(x.negated()),
            Abs => Approx::leaf(x.value.abs(), x.radius(), x.precision),
            Sign | Floor | Ceil | Trunc | RoundEven => x.mapped(|x| op.real(x, x)),
            // A half may go either way.
            Round => {
                Approx::between(x.value.round_ties_even(), ((low - 0.5).ceil(), (high + 0.5).floor()), x.precision)
            }
            Fract => x.sealed()?.minus(x.mapped(f64::floor)?)?.sealed(),
            Min | Max => x.corners(y, |x, y| op.real(x, y)),
            Sqrt => x.sqrt(),
            InverseSqrt => x.mapped(|x| op.real(x, x))?.widened(2.0, 0.0),
            Exp | Exp2 => x.exponential(op),
            Log | Log2 => x.logarithm(op),
            Pow if x.magnitude == 0.0 && y.bounds().0 > 0.0 => x.widened(0.0, 0.0),
            Pow => y.times(x.logarithm(Log2)?)?.exponential(Exp2),
            Sin | Cos => x.wave(op),
            Tan => x.wave(Sin)?.over(x.wave(Cos)?)?.sealed(),
            Asin => x.atan2(one()?.minus(x.times(x)?)?.sqrt()?),
            Acos => one()?.minus(x.times(x)?)?.sqrt()?.atan2(x),
            Atan => x.mapped(libm::atan)?.angle_error(),
            Atan2 => x.atan2(y),
            Sinh => x.exponential(Exp)?.minus(x.negated().exponential(Exp)?)?.times(half()?)?.sealed(),
            Cosh => x.exponential(Exp)?.plus(x.negated().exponential(Exp)?)?.times(half()?)?.sealed(),
            Tanh => Approx::apply(Sinh, x, x)?.over(Approx::apply(Cosh, x, x)?)?.sealed(),
            Asinh => x.plus(x.times(x)?.plus(one()?)?.sqrt()?)?.logarithm(Log),
            Acosh => x.plus(x.times(x)?.minus(one()?)?.sqrt()?)?.logarithm(Log),
            Atanh => one()?.plus(x)?.over(one()?.minus(x)?)?.logarithm(Log)?.times(half()?)?.sealed(),
            Significand if x.is_certain() => x.constant(op.real(x.value, 0.0)),
            Quantize => x.converted(Precision::Half),
            Keep => Some(x),
            _ => None,
        }
    }

    /// The same bounds, on a value that no later operation can rearrange.
    fn sealed(self) -> Option<Approx> {
        Approx::leaf(self.value, self.radius(), self.precision)
    }

    /// The value times two to a power.
    pub fn scaled(self, exponent: i64) -> Option<Approx> {
        let least = i64::from(self.precision.least_exponent());
        if !(least..=-least).contains(&exponent) {
            return None;
        }
        self.sealed()?.times(self.constant(power_of_two(exponent as i32))?)?.sealed()
    }

    /// Bounds on the difference, which decide a comparison. A compiler may move terms from one side to the other.
    pub fn difference(self, other: Approx) -> Option<(f64, f64)> {
        if self.roundings == 0 && other.roundings == 0 {
            let ((a, b), (c, d)) = (self.bounds(), other.bounds());
            return Some((a - d, b - c));
        }
        Some(self.minus(other)?.bounds())
    }
}
