//! Operations on cells: the strict value together with what is known about it.

use super::float::{EQUAL, FloatOp, GREATER, LESS};
use super::int::IntOp;
use super::rounding::Precision;
use super::{Approx, Cell, Know, Operation, Trouble, Width, mask, signed};
use crate::{Cause, Mode};

/// The most pairs of operands that are tried one by one to bound an integer result.
const MOST_PAIRS: u64 = 64;

#[inline]
fn outcome(result: Result<u64, Trouble>) -> Result<Cell, Cause> {
    match result {
        Ok(bits) => Ok(Cell::exact(bits)),
        Err(Trouble::UndefinedValue) => Ok(Cell::UNDEFINED),
        Err(Trouble::UndefinedBehaviour(cause)) => Err(cause),
    }
}

/// How far a settled integer may be below and above its strict value.
fn reach(cell: Cell) -> Option<(u64, u64)> {
    match cell.know {
        Know::Exact => Some((0, 0)),
        Know::Near { below, above } => Some((below.into(), above.into())),
        _ => None,
    }
}

/// The least and greatest that a settled integer may be, unless it may wrap.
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

fn fits_16_bits(cell: Cell, width: Width, unsigned: bool) -> bool {
    let least = if unsigned { 0 } else { -0x8000 };
    width != 32 || integer_bounds(cell, width, true).is_some_and(|(low, high)| low >= least && high < 0x8000)
}

impl Operation<IntOp> {
    #[inline(always)]
    pub fn apply(self, a: Cell, b: Cell, mode: Mode) -> Result<Cell, Cause> {
        if a.is_exact() && b.is_exact() && !self.relaxed {
            outcome(self.strict(a.bits, b.bits))
        } else {
            self.apply_inexact(a.settled(), b.settled(), mode)
        }
    }

    #[inline(never)]
    fn apply_inexact(self, a: Cell, b: Cell, mode: Mode) -> Result<Cell, Cause> {
        let absorbing = match self.op {
            IntOp::And | IntOp::Mul => Some(Cell::exact(0)),
            IntOp::Or => Some(Cell::exact(mask(self.width))),
            _ => None,
        };
        if let Some(cell) = absorbing.filter(|&cell| a == cell || b == cell) {
            return Ok(cell);
        }
        if b.is_undefined() && self.op.divides() {
            return Err(Cause::UndefinedDivisor);
        }
        let strict = outcome(self.strict(a.bits, b.bits))?;
        if a.is_undefined() || b.is_undefined() {
            return Ok(Cell::UNDEFINED);
        }
        let result = match (a.is_exact() && b.is_exact(), strict.is_exact()) {
            (true, _) => strict,
            (false, true) => self.bound(a, b, strict.bits).unwrap_or(Cell::unknown(strict.bits)),
            (false, false) => Cell::unknown(strict.bits),
        };
        let unsigned = self.op.reads_unsigned();
        let fits = || [a, b].iter().all(|&cell| fits_16_bits(cell, self.width, unsigned));
        let cut = self.relaxed && mode == Mode::Tracked && !(fits() && fits_16_bits(result, self.out, false));
        let shifts_out =
            matches!(self.op, IntOp::ShiftLeft | IntOp::ShiftRight | IntOp::ShiftRightSigned) && b.bits > 15;
        Ok(if cut || (self.relaxed && mode == Mode::Tracked && shifts_out) { result.blurred() } else { result })
    }

    fn bound(self, a: Cell, b: Cell, bits: u64) -> Option<Cell> {
        let ((a_below, a_above), (b_below, b_above)) = (reach(a)?, reach(b)?);
        match self.op {
            IntOp::Add => return Some(near(bits, a_below + b_below, a_above + b_above, self.out)),
            IntOp::Sub => return Some(near(bits, a_below + b_above, a_above + b_below, self.out)),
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
        if a.is_undefined() || b.is_undefined() {
            return Ok(Cell::UNDEFINED);
        }
        let strict = outcome(self.strict(a.bits, b.bits))?;
        Ok(if mode == Mode::Strict { strict } else { self.track(a, b, strict) })
    }

    /// An operation that has no undefined behaviour.
    pub fn apply_total(self, a: Cell, b: Cell, mode: Mode) -> Cell {
        self.apply(a, b, mode).unwrap_or(Cell::UNDEFINED)
    }

    fn operand(self, cell: Cell) -> Option<Approx> {
        let approx = Approx::of(cell, self.width)?;
        if self.relaxed { approx.relaxed() } else { Some(approx) }
    }

    #[inline(never)]
    fn track(self, a: Cell, b: Cell, strict: Cell) -> Cell {
        let bits = strict.bits;
        if strict.is_undefined() {
            // With operands in doubt, another rounding might have stayed inside the function's domain.
            let certain = |cell: Cell| cell.is_exact() || self.operand(cell).is_some_and(|x| x.is_certain());
            return if certain(a) && certain(b) { strict } else { Cell::unknown(bits) };
        }
        let float = |approx: Option<Approx>| {
            Approx::cell(if self.relaxed { approx.and_then(Approx::relaxed) } else { approx }, bits, self.out)
        };
        if let FloatOp::FromSigned | FloatOp::FromUnsigned = self.op {
            return float(self.integer_operand(a.settled()));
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
            FloatOp::Convert => float(x.converted(Precision::of(self.out))),
            FloatOp::Ldexp => float(x.scaled(b.bits as i64).filter(|_| b.is_exact())),
            op => float(self.operand(b).and_then(|y| Approx::apply(op, x, y))),
        }
    }

    fn integer_operand(self, cell: Cell) -> Option<Approx> {
        let is_signed = self.op == FloatOp::FromSigned;
        let (low, high) = integer_bounds(cell, self.width, is_signed)?;
        let value = if is_signed { signed(cell.bits, self.width) as f64 } else { cell.bits as f64 };
        // Past 53 bits the bounds themselves have been rounded.
        let slack = if value.abs() >= 9e15 { value.abs() * f64::EPSILON } else { 0.0 };
        let bounds = (low as f64 - slack, high as f64 + slack);
        Approx::between(value, bounds, Precision::Single)?.converted(Precision::of(self.out))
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
