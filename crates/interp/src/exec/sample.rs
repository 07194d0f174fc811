//! Sampling. Filtering is precise to only a few bits, so a tracked sample may be anywhere between the texels that it
//! may read.

use super::image::Image;
use super::{Lane, Machine};
use crate::Cause;
use crate::code::{ImageOp, ImageStep, Pointer, Region};
use crate::value::float::{EQUAL, FloatOp, LESS, from_f64, to_f64};
use crate::value::tracked::either;
use crate::value::{Approx, Cell, Know, Operation};
use pipeline::inputs::{Address, Filter};
use smallvec::SmallVec;
use spirv::Dim;
use std::ops::RangeInclusive;

/// How far, in texels, a driver may move a coordinate: half a step of the four fraction bits that Vulkan requires.
const SNAP: f64 = 1.0 / 30.0;
/// The most texels whose range is still worth working out.
const MOST_TEXELS: i64 = 64;

/// A coordinate: its strict value, and how far a driver's may be from it.
#[derive(Clone, Copy)]
struct Coordinate {
    value: f64,
    radius: f64,
}

impl Coordinate {
    fn over(self, divisor: Coordinate) -> Coordinate {
        let (value, least) = (self.value / divisor.value, (divisor.value.abs() - divisor.radius).max(0.0));
        Coordinate { value, radius: (self.radius + value.abs() * divisor.radius) / least + value.abs() * 1e-6 }
    }
}

/// The texels along one axis.
#[derive(Clone)]
struct Span {
    /// Those that strict mode reads, with their weights.
    read: SmallVec<[(i64, f64); 2]>,
    /// Those that a driver may read. `None` if there is no telling.
    possible: Option<RangeInclusive<i64>>,
}

impl Span {
    /// The texel that `position` is in, and with `linear` the next one too.
    fn new(position: f64, slack: f64, linear: bool, shift: i64) -> Span {
        let index = |position: f64| position.floor().clamp(-1e9, 1e9) as i64 + shift;
        let (first, fraction) = (index(position), position - position.floor());
        let read = if linear {
            [(first, 1.0 - fraction), (first + 1, fraction)][..].into()
        } else {
            [(first, 1.0)][..].into()
        };
        let possible = index(position - slack)..=index(position + slack) + i64::from(linear);
        Span { read, possible: (slack < 4.0 && position.abs() < 32768.0).then_some(possible) }
    }
}

/// The face that a direction points at, the coordinates on it, and whether another face comes close.
fn cube_face([x, y, z]: [Coordinate; 3]) -> (i64, [Coordinate; 2], bool) {
    let flipped = |c: Coordinate, flip: bool| Coordinate { value: if flip { -c.value } else { c.value }, ..c };
    let (axis, major, s, t) = if z.value.abs() >= x.value.abs().max(y.value.abs()) {
        (2, z, flipped(x, z.value < 0.0), flipped(y, true))
    } else if y.value.abs() >= x.value.abs() {
        (1, y, x, flipped(z, y.value < 0.0))
    } else {
        (0, x, flipped(z, x.value >= 0.0), flipped(y, true))
    };
    let on_face = [s, t].map(|c| c.over(flipped(major, major.value < 0.0)));
    let inside = on_face.iter().all(|c| c.value.abs() + c.radius < 0.999);
    (2 * axis + i64::from(major.value < 0.0), on_face.map(|c| Coordinate { value: c.value / 2.0 + 0.5, ..c }), !inside)
}

impl Machine<'_> {
    pub(super) fn sample(&mut self, lane: &Lane, step: &ImageStep, image: &Image) -> Result<[Cell; 4], Cause> {
        let (ImageOp::Sample { sampler, .. } | ImageOp::Gather { sampler, .. }) = step.op else {
            return Err(Cause::BadPointer);
        };
        let handle = lane.frame[sampler.index()];
        let mut uncertain = self.address_part(handle)?;
        let Some(&Region::Handle(slot)) = self.code.regions.get(Pointer(handle.bits).region() as usize) else {
            return Err(Cause::BadPointer);
        };
        let sampler = *self.inputs.sampler(slot).ok_or(Cause::BadPointer)?;
        let compares = self.interface.descriptors_at(slot).any(|each| each.has_sampler() && each.compares_depth);
        let mut offset = [0; 3];
        for (axis, &num) in offset.iter_mut().zip(&step.offset) {
            *axis = self.integer(lane, num, &mut uncertain)?;
        }
        // Every device takes offsets this far, and perhaps no further.
        uncertain |= offset.iter().any(|offset| !(-8..8).contains(offset));
        let linear = sampler.filter == Filter::Linear && step.float;
        // A sampler that compares depth gives nothing defined without a reference, nor another with one.
        let Some((spans, divisor)) =
            self.spans(lane, step, image, linear, offset).filter(|_| compares == step.reference.is_some())
        else {
            return Ok([Cell::UNDEFINED; 4]);
        };
        let mut reference = step.reference.map(|reference| lane.frame[reference.reg.index()]);
        if let (Some(reference), Some(divisor)) = (&mut reference, divisor) {
            *reference = Operation::new(FloatOp::Div, 32).apply_total(*reference, divisor, self.choices.mode);
        }
        let repeats = sampler.address == Address::Repeat && image.ty.dim != Dim::DimCube;
        let value = |texel: [i64; 3], channel| {
            let inside = [0, 1, 2].map(|axis| match i64::from(image.size[axis]) {
                side if repeats && axis < image.axes() => texel[axis].rem_euclid(side),
                side => texel[axis].clamp(0, side - 1),
            });
            let value = self.channel(image, image.cell_of(inside).unwrap_or(0), channel);
            reference.map_or(value, |reference| self.depth_test(reference, value, image))
        };
        let first = if let ImageOp::Gather { channel, .. } = step.op { channel } else { 0 };
        let mut cells = [Cell::UNDEFINED; 4];
        for (cell, channel) in cells.iter_mut().zip(first..first + step.len) {
            let filtered = self.filter(&spans, step.float, |texel| value(texel, channel));
            *cell = if uncertain && self.tracks() { filtered.to_unknown() } else { filtered };
        }
        Ok(cells)
    }

    fn depth_test(&self, reference: Cell, mut depth: Cell, image: &Image) -> Cell {
        // A driver may round the reference to the levels of the format.
        if image.ty.format.bits == 16 && self.tracks() && !depth.is_undefined() {
            let level = 1.0 / f64::from(u16::MAX);
            depth = Approx::cell(Approx::of(depth, 32).and_then(|it| it.widened(0.0, level)), depth.bits, 32);
        }
        let compare = Operation { out: 1, ..Operation::new(FloatOp::Compare(LESS | EQUAL), 32) };
        let passed = compare.apply_total(reference, depth, self.choices.mode);
        let result = |passed: bool| Cell::exact(from_f64(f64::from(u8::from(passed)), 32));
        // A driver may clamp the reference to the range of depths.
        let clamps = f32::from_bits(reference.bits as u32) > 1.0 && depth.bits == from_f64(1.0, 32) && self.tracks();
        match passed {
            _ if passed.is_undefined() => passed,
            _ if passed.is_exact() && !clamps => result(passed.bits != 0),
            _ if passed.know == Know::Unknown => result(passed.bits != 0).to_unknown(),
            _ => either(result(passed.bits != 0), result(passed.bits == 0), Some(32)),
        }
    }

    /// The texels along x, y and the depth or layers, and the divisor of a projection. `None` if that is undefined.
    fn spans(
        &self,
        lane: &Lane,
        step: &ImageStep,
        image: &Image,
        linear: bool,
        offset: [i64; 3],
    ) -> Option<([Span; 3], Option<Cell>)> {
        let is_cube = image.ty.dim == Dim::DimCube;
        let axes = if is_cube { 3 } else { image.axes() };
        let projects = matches!(step.op, ImageOp::Sample { projects: true, .. });
        let coordinate = |index: usize| {
            let num = step.coordinates.get(index)?;
            let cell = Some(lane.frame[num.reg.index()]).filter(|cell| !cell.is_undefined())?;
            let radius = Approx::of(cell, num.width).map_or(f64::INFINITY, |approx| approx.bounds().1 - approx.value);
            Some(Coordinate { value: to_f64(cell.bits, num.width), radius })
        };
        let mut place = [Coordinate { value: 0.0, radius: 0.0 }; 3];
        for (axis, each) in place.iter_mut().enumerate().take(axes) {
            *each = if projects { coordinate(axis)?.over(coordinate(axes)?) } else { coordinate(axis)? };
        }
        let layer = if image.ty.arrayed { coordinate(axes)? } else { Coordinate { value: 0.0, radius: 0.0 } };
        let mut spans = [
            Span::new(0.5, 0.0, false, 0),
            Span::new(0.5, 0.0, false, 0),
            Span::new(layer.value + 0.5, layer.radius + 1e-3, false, 0),
        ];
        if is_cube {
            let (face, [s, t], on_edge) = cube_face(place);
            let face = 6 * spans[2].read[0].0.clamp(0, i64::from(image.size[2] / 6) - 1) + face;
            let sure = !on_edge && spans[2].possible.as_ref().is_some_and(|layers| layers.start() == layers.end());
            spans[2] = Span { read: [(face, 1.0)][..].into(), possible: sure.then_some(face..=face) };
            place = [s, t, t];
        }
        for axis in 0..image.axes() {
            let (Coordinate { value, radius }, side) = (place[axis], f64::from(image.size[axis]));
            let slack = (radius + value.abs() * 1e-6) * side + SNAP;
            spans[axis] = match step.op {
                ImageOp::Gather { corner, .. } => {
                    Span::new(value * side - 0.5, slack, false, offset[axis] + corner[axis % 2])
                }
                _ => Span::new(value * side - if linear { 0.5 } else { 0.0 }, slack, linear, offset[axis]),
            };
            // Filtering goes on into the next face of a cube.
            let on_face = |texels: &mut RangeInclusive<i64>| *texels.start() >= 0 && (*texels.end() as f64) < side;
            spans[axis].possible.take_if(|texels| is_cube && !on_face(texels));
        }
        Some((spans, step.coordinates.get(axes).filter(|_| projects).map(|num| lane.frame[num.reg.index()])))
    }

    fn filter(&self, [xs, ys, zs]: &[Span; 3], float: bool, value: impl Fn([i64; 3]) -> Cell) -> Cell {
        let mut read = SmallVec::<[(Cell, f64); 8]>::new();
        for (&(z, w), &(y, v)) in zs.read.iter().flat_map(|z| ys.read.iter().map(move |y| (z, y))) {
            read.extend(xs.read.iter().map(|&(x, u)| (value([x, y, z]), u * v * w)));
        }
        let strict = match read[..] {
            _ if read.iter().any(|(cell, _)| cell.is_undefined()) => return Cell::UNDEFINED,
            [(only, _)] => only,
            _ => Cell::exact(from_f64(read.iter().map(|(cell, weight)| to_f64(cell.bits, 32) * weight).sum(), 32)),
        };
        if !self.tracks() {
            return strict;
        }
        let [Some(xs), Some(ys), Some(zs)] = [xs, ys, zs].map(|span| span.possible.clone()) else {
            return strict.to_unknown();
        };
        if [&xs, &ys, &zs].map(|range| range.end() - range.start() + 1).into_iter().product::<i64>() > MOST_TEXELS {
            return strict.to_unknown();
        }
        let texels =
            zs.flat_map(|z| ys.clone().map(move |y| (y, z))).flat_map(|(y, z)| xs.clone().map(move |x| [x, y, z]));
        let hull = texels.fold(strict, |hull, texel| either(hull, value(texel), float.then_some(32)));
        if read.len() == 1 {
            return hull;
        }
        // Weights and sums may have as few as eight bits.
        Approx::cell(Approx::of(hull, 32).and_then(|hull| hull.widened(f64::from(1 << 16), 0.0)), hull.bits, 32)
    }
}
