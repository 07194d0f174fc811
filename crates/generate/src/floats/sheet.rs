//! The estimates of a whole value at each point, and their way to and from its tracks.

use pipeline::scalar::{from_f64, signed, to_f64};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::estimate::{Digits, Estimate, digits};
use crate::prelude::*;
use crate::value::{Lanes, at};

/// The scalars of a value, for one point after another. It is empty if they are opaque.
#[derive(Clone, Default)]
pub(super) struct Sheet {
    scalars: usize,
    cells: Vec<Estimate>,
}

/// The terms behind each result of this part, by whether it is exact and by its size.
///
/// A compiler sees those terms through any phi, call or variable. Such a move gives a new id but keeps the bits.
#[derive(Default)]
pub(super) struct Origins(FxHashMap<(bool, u64), Estimate>);

impl Sheet {
    pub fn is_opaque(&self) -> bool {
        self.cells.is_empty()
    }

    pub fn all(&self, test: impl Fn(Estimate) -> bool) -> bool {
        self.cells.iter().copied().all(test)
    }

    fn points(&self) -> usize {
        self.cells.len() / self.scalars
    }

    fn row(&self, point: usize) -> &[Estimate] {
        &self.cells[point % self.points() * self.scalars..][..self.scalars]
    }

    /// For floats that are new constants or inputs, and for integers and Booleans, which are read as `num` says.
    pub fn of_leaves(num: Num, lanes: &[Track]) -> Sheet {
        Sheet::of(lanes, |bits, is_exact| {
            let whole: i128 = match num.class {
                Class::Float => return Some(Estimate::leaf(to_f64(bits, num.width), 0.0, digits(num.width))),
                Class::Signed => signed(bits, num.width).into(),
                Class::Unsigned | Class::Bool => bits.into(),
            };
            let value = whole as f64;
            is_exact.then(|| Estimate::leaf(value, 2.0 * (whole - value as i128).abs() as f64, digits(64)))
        })
    }

    fn of(lanes: &[Track], estimate: impl Fn(u64, bool) -> Option<Estimate>) -> Sheet {
        let count = lanes.iter().filter_map(Track::points).map(<[u64]>::len).max().unwrap_or(1);
        let cell = |index: usize| {
            let lane = &lanes[index % lanes.len()];
            estimate(at(lane.points()?, index / lanes.len()), lane.exact().is_some())
        };
        let cells: Option<Vec<_>> = (0..count * lanes.len()).map(cell).collect();
        Sheet { scalars: lanes.len(), cells: cells.unwrap_or_default() }
    }
}

impl Generator<'_> {
    /// For any scalars of this type. It is opaque if another area has rounded one.
    pub(super) fn sheet_of(&self, num: Num, lanes: &[Track]) -> Sheet {
        if num.class != Class::Float {
            return Sheet::of_leaves(num, lanes);
        }
        Sheet::of(lanes, |bits, is_exact| {
            let leaf = Estimate::leaf(to_f64(bits, num.width), 0.0, digits(num.width));
            match self.floats.origins.0.get(&(is_exact, leaf.value.abs().to_bits())) {
                Some(&origin) if is_exact => Some(leaf.covering(origin)),
                Some(&origin) => Some(leaf.covering(origin).covering(leaf.widened(1.0, 0.0))),
                None => is_exact.then_some(leaf),
            }
        })
    }

    /// Works out each scalar of a result. An operand that comes with digits is first taken to those.
    /// `None` if a scalar is not sound at a point where the code runs.
    pub(super) fn work_out(
        &self,
        operands: &[(&Sheet, Option<Digits>)],
        scalars: usize,
        rule: impl Fn([&[Estimate]; 3], usize) -> Estimate,
    ) -> Option<Sheet> {
        if operands.iter().any(|(sheet, _)| sheet.is_opaque()) {
            return Some(Sheet { scalars, cells: Vec::new() });
        }
        let count = operands.iter().map(|(sheet, _)| sheet.points()).max().unwrap_or(1);
        let (mut cells, mut rows) = (Vec::with_capacity(count * scalars), <[SmallVec<[Estimate; 4]>; 3]>::default());
        for point in 0..count {
            for (row, &(sheet, digits)) in rows.iter_mut().zip(operands) {
                row.clear();
                row.extend(sheet.row(point).iter().map(|&cell| digits.map_or(cell, |digits| cell.at(digits))));
            }
            for scalar in 0..scalars {
                let cell = rule([0, 1, 2].map(|operand| &rows[operand.min(operands.len() - 1)][..]), scalar);
                let is_idle = || !self.flow.runs_at(point, count);
                cells.push(if cell.is_sound() { cell } else { is_idle().then(|| 0.0.into())? });
            }
        }
        Some(Sheet { scalars, cells })
    }

    /// The tracks of a result of this type.
    pub(super) fn tracks_of(&mut self, num: Num, sheet: &Sheet) -> Lanes {
        let track = |lane: usize| {
            if sheet.is_opaque() {
                return Track::Opaque;
            }
            let cells = || sheet.cells.iter().skip(lane).step_by(sheet.scalars);
            if num.class != Class::Float {
                return Track::Exact(cells().map(|cell| cell.value as i128 as u64 & mask(num.width)).collect());
            }
            let is_exact = cells().all(|cell| cell.is_certain());
            let bits = |cell: &Estimate| from_f64(cell.value + 0.0, num.width);
            for cell in cells().filter(|cell| !is_exact || !cell.is_leaf()) {
                let origin = self.floats.origins.0.entry((is_exact, to_f64(bits(cell), num.width).abs().to_bits()));
                origin.and_modify(|known| *known = known.at(digits(64)).covering(*cell)).or_insert(*cell);
            }
            let points = cells().map(bits).collect();
            if is_exact { Track::Exact(points) } else { Track::Near(points) }
        };
        (0..num.lanes as usize).map(track).collect()
    }
}
