//! Bounds on float results, from the precision that Vulkan requires.
//!
//! A driver may fuse, reassociate and distribute sums and products, so a bound on one order of evaluation is not
//! enough. Each value also carries what its whole expression would come to with every term made positive. No order
//! has a larger sum on the way, so that bounds the rounding of them all.
//!
//! Arithmetic that rounds in no order is exact, and arithmetic that overflows in some order is unknown. So is any on a
//! NaN or an infinity. A denormal may be zero, and either zero stands for both.

use super::float::{from_f64, to_f64};
use super::precision::{Precision, power_of_two};
use super::{Cell, Know, Width};

/// `RelaxedPrecision` promises nothing from here up.
const RELAXED_RANGE: f64 = 16384.0;
/// How many roundings of an expression a compiler may carry over into another precision.
const ROUNDINGS_IN_SIGHT: u32 = 8;

/// The part of an [`Approx`] that is kept in a cell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rounding {
    spread: f32,
    magnitude: f32,
    /// The upper half of a single.
    ceiling: u16,
    roundings: u16,
    quantum: i16,
    format: Format,
    nonnegative: bool,
}

/// A width and a precision in one byte, which keeps a cell small.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Format {
    Half,
    Relaxed,
    Single,
    Double,
}

impl Format {
    fn new(width: Width, precision: Precision) -> Format {
        match (width, precision) {
            (16, _) => Format::Half,
            (32, Precision::Half) => Format::Relaxed,
            (32, _) => Format::Single,
            _ => Format::Double,
        }
    }

    fn width(self) -> Width {
        [16, 32, 32, 64][self as usize]
    }

    fn precision(self) -> Precision {
        if self == Format::Relaxed { Precision::Half } else { Precision::of(self.width()) }
    }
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
        let (one, other) = (from_f64(low, self.format.width()), from_f64(high, self.format.width()));
        match (bits.saturating_sub(one.min(other)).try_into(), one.max(other).saturating_sub(bits).try_into()) {
            (Ok(below), Ok(above)) => Know::Near { below, above },
            _ => Know::Unknown,
        }
    }
}

/// A finite float that drivers may disagree on. Operations give `None` where nothing can be said.
#[derive(Clone, Copy, Debug)]
pub struct Approx {
    pub value: f64,
    /// How far the expression may be from `value` because its leaves are uncertain.
    spread: f64,
    /// The expression with every term made positive.
    pub(super) magnitude: f64,
    /// The most that any factors of a term come to, and at least 1. A compiler may multiply those first.
    ceiling: f64,
    /// How many roundings one term may go through.
    roundings: u32,
    /// Every term is a multiple of two to this power.
    quantum: i32,
    pub(super) precision: Precision,
    /// Whether no term is negative, so that no order of evaluation gives less than zero.
    nonnegative: bool,
}

/// The quantum of zero, which is a multiple of everything.
const NO_QUANTUM: i32 = 4096;

impl Approx {
    /// A value that is not a sum or product, within `spread` of `value`.
    pub(super) fn leaf(value: f64, spread: f64, precision: Precision) -> Option<Approx> {
        let bits = value.to_bits();
        let exponent = (bits >> 52 & 0x7FF) as i32 - 1075;
        let quantum = if value == 0.0 { NO_QUANTUM } else { exponent + (bits | 1 << 52).trailing_zeros() as i32 };
        let flushed = if value.abs() < precision.tiny() { value.abs() } else { 0.0 };
        let spread = spread + flushed;
        let (magnitude, nonnegative) = (value.abs() + spread, value >= spread);
        Approx { value, spread, magnitude, ceiling: magnitude.max(1.0), roundings: 0, quantum, precision, nonnegative }
            .finite()
    }

    /// A value that may be anywhere between the bounds.
    pub fn between(value: f64, (low, high): (f64, f64), precision: Precision) -> Option<Approx> {
        if low.is_nan() || high.is_nan() {
            return None;
        }
        let leaf = Approx::leaf(value, (value - low).max(high - value).max(0.0), precision)?;
        Some(Approx { nonnegative: low >= 0.0 && value >= 0.0, ..leaf })
    }

    /// A cell's value, at the full precision of its width.
    pub fn of(cell: Cell, width: Width) -> Option<Approx> {
        Approx::as_computed(cell, width)?.at(Precision::of(width))
    }

    /// The same at the precision that it was computed in.
    pub(super) fn as_computed(cell: Cell, width: Width) -> Option<Approx> {
        match cell.know {
            Know::Exact => Approx::leaf(to_f64(cell.bits, width), 0.0, Precision::of(width)),
            Know::Float(rounding) if rounding.format.width() == width => Some(Approx::unpack(cell.bits, rounding)),
            _ => None,
        }
    }

    fn unpack(bits: u64, rounding: Rounding) -> Approx {
        Approx {
            value: to_f64(bits, rounding.format.width()),
            spread: rounding.spread.into(),
            magnitude: rounding.magnitude.into(),
            ceiling: f32::from_bits(u32::from(rounding.ceiling) << 16).into(),
            roundings: rounding.roundings.into(),
            quantum: rounding.quantum.into(),
            precision: rounding.format.precision(),
            nonnegative: rounding.nonnegative,
        }
    }

    /// The cell for a result whose strict value is `bits`.
    pub fn cell(approx: Option<Approx>, bits: u64, width: Width) -> Cell {
        let Some(approx) = approx else { return Cell::unknown(bits) };
        let (value, format) = (to_f64(bits, width), Format::new(width, approx.precision));
        let kept = match approx.roundings > 0 && approx.precision == format.precision() {
            true => value.is_finite().then_some(approx),
            false => Approx::between(value, approx.bounds(), format.precision()),
        };
        let Some(approx) = kept else { return Cell::unknown(bits) };
        let upwards = |x: f64| if f64::from(x as f32) < x { (x as f32).next_up() } else { x as f32 };
        let rounding = Rounding {
            spread: upwards(approx.spread),
            magnitude: upwards(approx.magnitude),
            ceiling: upwards(approx.ceiling).to_bits().div_ceil(1 << 16) as u16,
            roundings: approx.roundings as u16,
            quantum: approx.quantum.clamp(-NO_QUANTUM, NO_QUANTUM) as i16,
            format,
            nonnegative: approx.nonnegative,
        };
        Cell { bits, know: Know::Float(rounding) }
    }

    fn finite(self) -> Option<Approx> {
        // Past this many roundings the error is no longer linear in their number.
        let linear = f64::from(self.roundings) * self.precision.ulp() <= 0.125 && self.roundings <= u16::MAX.into();
        let huge = self.precision.huge();
        (self.magnitude <= huge && self.ceiling <= huge && linear).then_some(self)
    }

    /// Whether every intermediate result, in any order, fits the format.
    pub(super) fn never_rounds(&self) -> bool {
        let room = power_of_two(self.quantum + self.precision.digits());
        // For doubles, the magnitude may itself have been rounded down to the limit.
        let fits = self.magnitude < room || (self.magnitude == room && self.precision != Precision::Double);
        self.spread == 0.0 && self.quantum >= self.precision.least_exponent() && fits
    }

    pub(super) fn radius(&self) -> f64 {
        if self.never_rounds() {
            return 0.0;
        }
        // A driver may be a whole unit off at each rounding, and the strict value half a unit the other way.
        self.spread + 1.75 * f64::from(self.roundings) * self.precision.ulp() * self.magnitude
    }

    pub fn bounds(&self) -> (f64, f64) {
        let radius = self.radius();
        let low = self.value - radius;
        (if self.nonnegative { low.max(0.0) } else { low }, self.value + radius)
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
        Approx { value: -self.value, nonnegative: self.magnitude == 0.0, ..self }
    }

    pub fn plus(self, other: Approx) -> Option<Approx> {
        // Counting both sides in full would double the count wherever a loop adds a value to itself.
        let (fewer, more) = (self.roundings.min(other.roundings), self.roundings.max(other.roundings));
        Approx {
            value: self.value + other.value,
            spread: self.spread + other.spread,
            magnitude: self.magnitude + other.magnitude,
            ceiling: self.ceiling.max(other.ceiling).max(self.magnitude + other.magnitude),
            nonnegative: self.nonnegative && other.nonnegative,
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
        let (magnitude, ceiling) = (self.magnitude * other.magnitude, self.ceiling * other.ceiling);
        let quantum = if magnitude == 0.0 { NO_QUANTUM } else { self.quantum + other.quantum };
        // Of three factors, the two small ones may be multiplied first, and flushed to zero.
        let tiny = self.precision.tiny();
        let may_flush = self.roundings + other.roundings > 0 && power_of_two(quantum) < tiny * ceiling;
        let flushed = if may_flush { magnitude.min(tiny * ceiling) } else { 0.0 };
        Approx {
            value: self.value * other.value,
            spread: reach(&self) * other.spread + reach(&other) * self.spread + flushed,
            magnitude,
            ceiling,
            roundings: self.roundings + other.roundings + 1,
            quantum,
            precision: self.precision,
            nonnegative: self.nonnegative && other.nonnegative,
        }
        .rounded()
    }

    /// The square of a sum may be multiplied out, and then come to less than zero.
    pub(super) fn squared(self) -> Option<Approx> {
        Some(Approx { nonnegative: self.nonnegative || self.roundings == 0, ..self.times(self)? })
    }

    pub(super) fn constant(self, value: f64) -> Option<Approx> {
        Approx::leaf(value, 0.0, self.precision)
    }

    /// The value after an error of so many units in the last place, and an absolute one.
    pub fn widened(self, ulps: f64, absolute: f64) -> Option<Approx> {
        self.widened_by(ulps * self.precision.coarse_ulp(), absolute)
    }

    /// The value after it has been rounded either way.
    pub(super) fn rounded_anyhow(self) -> Option<Approx> {
        self.widened_by(self.precision.ulp(), 0.0)
    }

    fn widened_by(self, relative: f64, absolute: f64) -> Option<Approx> {
        let radius = self.radius();
        let error = relative * (self.value.abs() + radius) + absolute;
        let leaf = Approx::leaf(self.value, radius + error + self.precision.tiny(), self.precision)?;
        Some(Approx { nonnegative: leaf.nonnegative || (absolute == 0.0 && self.bounds().0 >= 0.0), ..leaf })
    }

    /// The value after it has, perhaps, been rounded to another precision.
    pub fn converted(self, precision: Precision) -> Option<Approx> {
        let converted = Approx::between(self.value, self.bounds(), precision)?;
        if converted.never_rounds() { Some(converted) } else { converted.rounded_anyhow() }
    }

    /// The value as an operand of arithmetic in another precision. Unlike a conversion, which is an instruction of its
    /// own, that does not keep a compiler from regrouping its terms with those that it meets.
    pub(super) fn at(self, precision: Precision) -> Option<Approx> {
        let (spread, narrows) = (self.radius(), precision < self.precision);
        match self.roundings.min(ROUNDINGS_IN_SIGHT) {
            _ if precision == self.precision => Some(self),
            0 if narrows => self.converted(precision),
            roundings if narrows => Approx { spread, roundings: roundings + 1, precision, ..self }.rounded(),
            roundings => Approx {
                spread,
                magnitude: self.magnitude.max(self.value.abs() + spread),
                roundings,
                precision,
                ..self
            }
            .finite(),
        }
    }

    /// The value after it has been moved under `RelaxedPrecision`.
    pub(super) fn relaxed(self) -> Option<Approx> {
        if self.precision == Precision::Half {
            return self.is_in_relaxed_range().then_some(self);
        }
        let cut = self.converted(Precision::Half).filter(Approx::is_in_relaxed_range)?;
        let spread = self.spread + (cut.radius() - self.radius());
        Some(if self.roundings == 0 {
            cut
        } else {
            Approx { spread, magnitude: self.magnitude.max(cut.magnitude), ..self }
        })
    }

    pub(super) fn is_in_relaxed_range(&self) -> bool {
        self.magnitude.max(self.ceiling) < RELAXED_RANGE
    }

    /// The image under a function that only rises or only falls between the bounds.
    pub(super) fn mapped(self, function: impl Fn(f64) -> f64) -> Option<Approx> {
        let (low, high) = self.bounds();
        let (one, other) = (function(low), function(high));
        if !one.is_finite() || !other.is_finite() {
            return None;
        }
        Approx::between(function(self.value), (one.min(other), one.max(other)), self.precision)
    }

    /// The image under a function whose extremes lie at the corners of the two ranges.
    pub(super) fn corners(self, other: Approx, function: impl Fn(f64, f64) -> f64) -> Option<Approx> {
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

    /// The same bounds, on a value that no later operation can rearrange.
    pub(super) fn sealed(self) -> Option<Approx> {
        Approx::between(self.value, self.bounds(), self.precision)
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
