//! Operations on cells: the strict value together with what is known about it.

use super::float::{EQUAL, FloatOp, GREATER, LESS, to_f64};
use super::precision::Precision;
use super::{Approx, Cell, Know, NoValue, Operation, Order, UndefKind, Width, mask, signed};
use crate::{Cause, Mode};
use pipeline::scalar::{IntOp, NoResult};
use pipeline::types::Kind;

/// The most pairs of operands that are tried one by one to bound an integer result.
const MOST_PAIRS: u64 = 64;

#[inline]
fn outcome(result: Result<u64, NoValue>) -> Result<Cell, Cause> {
    match result {
        Ok(bits) => Ok(Cell::exact(bits)),
        Err(NoValue::Poison) => Ok(Cell::POISON),
        Err(NoValue::UndefinedBehaviour(cause)) => Err(cause),
    }
}

/// How far an integer may be below and above its strict value.
fn reach(cell: Cell) -> Option<(u64, u64)> {
    match cell.know {
        Know::Exact => Some((0, 0)),
        Know::Near { below, above } => Some((below.into(), above.into())),
        _ => None,
    }
}

/// The least and greatest that an integer may be, unless it may wrap. It takes a [`Cell::as_integer`].
pub fn integer_bounds(cell: Cell, width: Width, is_signed: bool) -> Option<(i128, i128)> {
    let (below, above) = reach(cell)?;
    let (value, least): (i128, i128) =
        if is_signed { (signed(cell.bits, width).into(), -1 << (width - 1)) } else { (cell.bits.into(), 0) };
    let (low, high): (i128, i128) = (value - i128::from(below), value + i128::from(above));
    (low >= least && high <= least + i128::from(mask(width))).then_some((low, high))
}

/// An integer within so much of `bits`.
pub fn near(bits: u64, below: u64, above: u64, width: Width) -> Cell {
    let know = match (below.try_into(), above.try_into()) {
        (Ok(0), Ok(0)) => Know::Exact,
        _ if width == 1 => Know::Near { below: 1, above: 0 },
        (Ok(b), Ok(a)) if below + above < mask(width) / 2 => Know::Near { below: b, above: a },
        _ => Know::Unknown,
    };
    Cell { bits, know }
}

/// Whether `RelaxedPrecision` keeps an integer. It may need only 15 bits and a sign, as a driver may extend either way.
fn fits_16_bits(cell: Cell, width: Width, unsigned: bool) -> bool {
    let least = if unsigned { 0 } else { -0x8000 };
    width != 32 || integer_bounds(cell, width, true).is_some_and(|(low, high)| low >= least && high < 0x8000)
}

impl Operation<IntOp> {
    #[inline(always)]
    fn strict(self, a: u64, b: u64) -> Result<u64, NoValue> {
        match self.op.evaluate(a, b, self.width) {
            Ok(bits) => Ok(bits & mask(self.out)),
            Err(NoResult::Poison) => Err(NoValue::Poison),
            Err(NoResult::DivisionByZero) => Err(NoValue::UndefinedBehaviour(Cause::DivisionByZero)),
            Err(NoResult::DivisionOverflow) => Err(NoValue::UndefinedBehaviour(Cause::DivisionOverflow)),
        }
    }

    #[inline(always)]
    pub fn apply(self, a: Cell, b: Cell, mode: Mode) -> Result<Cell, Cause> {
        if a.is_exact() && b.is_exact() && !self.relaxed {
            outcome(self.strict(a.bits, b.bits))
        } else {
            self.apply_inexact(a, b, mode)
        }
    }

    #[inline(never)]
    fn apply_inexact(self, a: Cell, b: Cell, mode: Mode) -> Result<Cell, Cause> {
        if matches!((a.know, b.know), (Know::Address(_), _) | (_, Know::Address(_)))
            && let Some(result) = self.on_addresses(a, b)
        {
            return Ok(result);
        }
        let (a, b) = (a.as_integer(), b.as_integer());
        if let Some(absorbing) = self.op.absorbing(self.width).map(Cell::exact).filter(|&cell| a == cell || b == cell) {
            return Ok(in_spite_of(if a == absorbing { b } else { a }, absorbing, mode));
        }
        if b.is_undefined() && self.op.divides() {
            return Err(Cause::UndefinedDivisor);
        }
        let strict = outcome(self.strict(a.bits, b.bits))?;
        if let Some(undef_kind) =
            a.undef_kind().max(b.undef_kind()).max(strict.undef_kind()).filter(|_| a.is_undefined() || b.is_undefined())
        {
            // Some of the values that an operand may take are outside the domain of these.
            let is_partial = self.op.divides() || (self.op.shifts() && !b.is_exact());
            return Ok(Cell::undefined(if is_partial { undef_kind.max(UndefKind::Either) } else { undef_kind }));
        }
        let result = match (a.is_exact() && b.is_exact(), strict.is_exact()) {
            (true, _) => strict,
            (false, true) => self.bound(a, b, strict.bits).unwrap_or(Cell::unknown(strict.bits)),
            (false, false) => Cell::unknown(strict.bits),
        };
        let unsigned = self.op.reads_unsigned();
        let fits = || [a, b].iter().all(|&cell| fits_16_bits(cell, self.width, unsigned));
        let cut = self.relaxed && mode == Mode::Tracked && !(fits() && fits_16_bits(result, self.out, false));
        let shifts_out = self.op.shifts() && integer_bounds(b, 64, false).is_none_or(|(_, most)| most > 15);
        Ok(if cut || (self.relaxed && mode == Mode::Tracked && shifts_out) { result.to_unknown() } else { result })
    }

    fn bound(self, a: Cell, b: Cell, bits: u64) -> Option<Cell> {
        let ((a_below, a_above), (b_below, b_above)) = (reach(a)?, reach(b)?);
        match self.op {
            IntOp::Add => return Some(near(bits, a_below + b_below, a_above + b_above, self.out)),
            IntOp::Sub => return Some(near(bits, a_below + b_above, a_above + b_below, self.out)),
            IntOp::UConvert if self.out >= self.width && integer_bounds(a, self.width, false).is_some() => {
                return Some(near(bits, a_below, a_above, self.out));
            }
            _ => {}
        }
        if (a_below + a_above + 1).saturating_mul(b_below + b_above + 1) > MOST_PAIRS {
            return None;
        }
        let around = |cell: Cell, below: u64, above: u64| {
            (0..=below + above).map(move |step| cell.bits.wrapping_sub(below).wrapping_add(step) & mask(self.width))
        };
        let (mut least, mut most) = (0, 0);
        for x in around(a, a_below, a_above) {
            for y in around(b, b_below, b_above) {
                let y = if b.is_exact() { b.bits } else { y };
                let distance = signed(self.strict(x, y).ok()?.wrapping_sub(bits), self.out);
                (least, most) = (distance.min(least), distance.max(most));
            }
        }
        Some(near(bits, least.unsigned_abs(), most.unsigned_abs(), self.out))
    }
}

impl Operation<FloatOp> {
    #[inline(always)]
    pub fn apply(self, a: Cell, b: Cell, mode: Mode) -> Result<Cell, Cause> {
        if let Some(undef_kind) = a.undef_kind().max(b.undef_kind()) {
            // An undefined float may be a NaN, which arithmetic turns into poison.
            return Ok(Cell::undefined(undef_kind.max(UndefKind::Either)));
        }
        let strict = outcome(self.strict(a.bits, b.bits))?;
        Ok(if mode == Mode::Strict { strict } else { self.track(a, b, strict) })
    }

    /// An operation that has no undefined behaviour.
    pub fn apply_total(self, a: Cell, b: Cell, mode: Mode) -> Cell {
        self.apply(a, b, mode).unwrap_or(Cell::UNDEFINED)
    }

    /// The least precision that a driver may give a value of this width here.
    fn precision(self, width: Width) -> Precision {
        if self.relaxed && width == 32 { Precision::Half } else { Precision::of(width) }
    }

    fn operand(self, cell: Cell) -> Option<Approx> {
        let approx = Approx::as_computed(cell, self.width)?;
        let approx = if self.order == Order::Fixed { approx.sealed()? } else { approx };
        self.in_range(approx.at(self.precision(self.width))?)
    }

    /// `RelaxedPrecision` narrows the range too.
    fn in_range(self, approx: Approx) -> Option<Approx> {
        (!self.relaxed || approx.is_in_relaxed_range()).then_some(approx)
    }

    #[inline(never)]
    fn track(self, a: Cell, b: Cell, strict: Cell) -> Cell {
        let bits = strict.bits;
        if strict.is_undefined() {
            // With operands in doubt, another rounding might have stayed inside the function's domain.
            let certain = |cell: Cell| cell.is_exact() || self.operand(cell).is_some_and(|x| x.is_certain());
            return if certain(a) && certain(b) { strict } else { Cell::unknown(bits) };
        }
        let float = |approx: Option<Approx>| Approx::cell(approx.and_then(|it| self.in_range(it)), bits, self.out);
        match self.op {
            FloatOp::FromSigned | FloatOp::FromUnsigned => return float(self.integer_operand(a.as_integer())),
            FloatOp::Relax => return Approx::cell(Approx::as_computed(a, 32).and_then(Approx::relaxed), bits, 32),
            FloatOp::Move => return moved(a, self.width),
            FloatOp::Pack => return Cell::packed(a, b),
            FloatOp::Forget => return Cell::unknown(bits),
            _ => {}
        }
        let Some(x) = self.operand(a) else { return Cell::unknown(bits) };
        let exact_if = |known: bool| if known { strict } else { Cell::unknown(bits) };
        match self.op {
            FloatOp::IsNan | FloatOp::IsInf => strict,
            FloatOp::Exponent => exact_if(x.is_certain()),
            FloatOp::Compare(relations) => {
                let Some((low, high)) = self.operand(b).and_then(|y| x.difference(y)) else { return exact_if(false) };
                let cases = [(LESS, low < 0.0), (EQUAL, low <= 0.0 && high >= 0.0), (GREATER, high > 0.0)];
                let open = cases.iter().any(|&(case, possible)| possible && (relations & case != 0) != (bits != 0));
                near(bits, open.into(), 0, 1)
            }
            FloatOp::ToSigned | FloatOp::ToUnsigned => {
                let (low, high) = x.bounds();
                let (Ok(low), Ok(high)) = (self.to_integer(low), self.to_integer(high)) else { return exact_if(false) };
                let distance = |from: u64, to: u64| to.wrapping_sub(from) & mask(self.out);
                near(bits, distance(low, bits), distance(bits, high), self.out)
            }
            FloatOp::Convert => float(x.converted(self.precision(self.out))),
            FloatOp::Ldexp => float(x.scaled(b.bits as i64).filter(|_| b.is_exact())),
            op if self.order == Order::Fixed => float(self.operand(b).and_then(|y| x.rounded_once(op, y))),
            op => float(self.operand(b).and_then(|y| Approx::apply(op, x, y))),
        }
    }

    fn integer_operand(self, cell: Cell) -> Option<Approx> {
        let is_signed = self.op == FloatOp::FromSigned;
        let (low, high) = integer_bounds(cell, self.width, is_signed)?;
        let value = if is_signed { signed(cell.bits, self.width) as f64 } else { cell.bits as f64 };
        // Past 53 bits the bounds themselves may have been rounded.
        let is_whole = low == high && value as i128 == low;
        let slack = if value.abs() >= 9e15 && !is_whole { value.abs() * f64::EPSILON } else { 0.0 };
        let bounds = (low as f64 - slack, high as f64 + slack);
        Approx::between(value, bounds, Precision::Double)?.converted(self.precision(self.out))
    }
}

/// A float after an instruction that may take it to be no NaN or infinity, and may ignore the sign of its zero: a
/// bit cast, or a store to a buffer without `SignedZeroInfNanPreserve`. A denormal stays.
#[inline]
pub fn moved(cell: Cell, width: Width) -> Cell {
    let value = to_f64(cell.bits, width);
    let is_special = !value.is_finite() || (value == 0.0 && cell.bits != 0);
    if is_special && cell.is_exact() { Approx::cell(Approx::of(cell, width), cell.bits, width) } else { cell }
}

/// The result of an instruction that gives `result` for every value that the operand `idle` could have.
fn in_spite_of(idle: Cell, result: Cell, mode: Mode) -> Cell {
    match idle.know {
        Know::Undefined(UndefKind::Poison) => idle,
        Know::Undefined(UndefKind::Either) | Know::Unknown if mode == Mode::Tracked => result.to_unknown(),
        _ => result,
    }
}

/// `scalar` says what the two values are, if that is known.
#[inline]
pub fn select(condition: Cell, yes: Cell, no: Cell, scalar: Option<(Kind, Width)>, mode: Mode) -> Cell {
    let (chosen, other) = if condition.bits != 0 { (yes, no) } else { (no, yes) };
    match (condition.know, scalar) {
        (Know::Exact, _) => chosen,
        (Know::Near { .. }, Some((Kind::Float, width))) => either(chosen, other, Some(width)),
        (Know::Near { .. }, Some((Kind::Bool | Kind::Signed | Kind::Unsigned, width))) => {
            either_integer(chosen, other, width)
        }
        (Know::Address(_), Some((Kind::Signed | Kind::Unsigned, 32)))
            if let Some(sum) = condition.chosen_by_carry(yes, no) =>
        {
            sum
        }
        (Know::Undefined(_), _) if chosen != other => condition,
        _ => in_spite_of(condition, either(chosen, other, None), mode),
    }
}

/// The strict value of `chosen`, where a driver may take `other` instead. `float` is their width if they are floats.
pub fn either(chosen: Cell, other: Cell, float: Option<Width>) -> Cell {
    if chosen == other && (chosen.is_exact() || chosen.is_undefined()) {
        return chosen;
    }
    let Some(width) = float else { return Cell::unknown(chosen.bits) };
    let both = Approx::of(chosen, width).zip(Approx::of(other, width));
    Approx::cell(both.and_then(|(chosen, other)| chosen.or(other)), chosen.bits, width)
}

fn either_integer(chosen: Cell, other: Cell, width: Width) -> Cell {
    let (chosen, other) = (chosen.as_integer(), other.as_integer());
    let Some(((below, above), (other_below, other_above))) = reach(chosen).zip(reach(other)) else {
        return either(chosen, other, None);
    };
    let gap = i128::from(signed(other.bits.wrapping_sub(chosen.bits), width));
    let far = |own: u64, theirs: i128| u64::try_from(theirs.max(own.into())).unwrap_or(u64::MAX);
    near(chosen.bits, far(below, i128::from(other_below) - gap), far(above, i128::from(other_above) + gap), width)
}
