//! The values of a primitive at a point, and how far a driver's may be from them.
//!
//! A driver may give the value of any point that snapping can bring there, with a rounding error on top.

use super::geometry::{Geometry, Ranged};
use super::link::{Input, Link, Smooth};
use super::shape::{Barycentrics, Cover, Form, Point, Shape, ULP};
use crate::Mode;
use crate::value::float::from_f64;
use crate::value::tracked::{either, moved, near, select};
use crate::value::{Approx, Cell, Chance};
use pipeline::Number;
use pipeline::types::Kind;

/// The rounding of one term of an interpolation. Vulkan gives no bound. This comes to about 40 ULP for a value that is
/// the same over a large right triangle, and to more for small, thin or steep ones.
const ROUNDING: f64 = 4.0 * ULP;
const HALF_ULP: f64 = 1.0 / 1024.0;

/// The quotient of two things that are interpolated with perspective, which is the form of every varying value.
#[derive(Clone, Copy)]
struct Ratio {
    above: [Ranged; 3],
    below: [Ranged; 3],
}

impl Ratio {
    fn value(&self, [a, b, c]: [f64; 3]) -> f64 {
        let sum = |of: &[Ranged; 3]| a * of[0].value + b * of[1].value + c * of[2].value;
        // Adding zero leaves no negative zero.
        sum(&self.above) / sum(&self.below) + 0.0
    }

    fn at(&self, barycentrics: &Barycentrics) -> Ranged {
        let value = self.value(barycentrics.weights);
        let (mut error, mut divisor, mut doubt) = (0.0, 0.0, 0.0);
        let (mut rises, mut falls) = ([0.0; 2], [0.0; 2]);
        for corner in 0..3 {
            let (above, below, [across, down]) = (self.above[corner], self.below[corner], barycentrics.slopes[corner]);
            let most = barycentrics.weights[corner].abs() + barycentrics.slack[corner];
            let terms = most + across.abs() * barycentrics.span[0] + down.abs() * barycentrics.span[1];
            error += most * (above.radius + value.abs() * below.radius);
            error += ROUNDING * terms * (above.value.abs() + (value * below.value).abs());
            divisor += barycentrics.weights[corner] * below.value;
            doubt += barycentrics.slack[corner] * below.value.abs() + most * below.radius;
            rises = [rises[0] + across * above.value, rises[1] + down * above.value];
            falls = [falls[0] + across * below.value, falls[1] + down * below.value];
        }
        let (rise, fall) = (rises[0].abs() + rises[1].abs(), falls[0].abs() + falls[1].abs());
        // Moving the corners gives the value of another point, and a plane may be taken from the origin.
        error += barycentrics.reach * ((rises[0] - value * falls[0]).abs() + (rises[1] - value * falls[1]).abs());
        error += 2.0 * ROUNDING * barycentrics.distance * (rise + value.abs() * fall);
        let least = divisor.abs() - doubt - barycentrics.reach * fall;
        Ranged { value, radius: if least > 0.0 && error.is_finite() { error / least } else { f64::INFINITY } }
    }
}

/// How one input varies over a primitive.
#[derive(Clone, Copy)]
enum Plane {
    Level(Cell),
    /// With its width, and an error on top of that of interpolation.
    Sloped(Ratio, u8, f64),
    /// It is no value of the corners.
    Other,
}

/// A primitive that is ready to be drawn.
pub struct Setup {
    pub shape: Shape,
    /// One for each input.
    planes: Vec<Plane>,
    depth: Plane,
    /// The depth and the clip distances, if they may cut it.
    cuts: Option<(Ratio, Vec<Ratio>)>,
    mode: Mode,
}

fn cell(Ranged { value, radius }: Ranged, width: u8, mode: Mode) -> Cell {
    let exact = Cell::exact(from_f64(value, width));
    if mode == Mode::Strict {
        return exact;
    }
    // The strict value has been rounded too.
    let ulps = if width == 32 { 1.0 } else { 4.0 };
    let approx =
        Approx::of(exact, width).and_then(|it| if radius == 0.0 { Some(it) } else { it.widened(ulps, radius) });
    Approx::cell(approx, exact.bits, width)
}

impl Setup {
    pub fn new(shape: Shape, geometry: &Geometry, index: usize, link: &Link, mode: Mode) -> Setup {
        let (w, z) = (shape.positions.map(|position| position.w), shape.positions.map(|position| position.z));
        let condition = match &shape.form {
            Form::Triangle(triangle) => triangle.condition(),
            Form::Point { .. } => Some(1.0),
            Form::Line { .. } => None,
        };
        let plane = |ratio: Ratio, width: u8, extra: f64| {
            let (above, below) = (ratio.above[0], ratio.below[0]);
            let is_level = ratio.above == [above; 3] && ratio.below == [below; 3] && above.radius + below.radius == 0.0;
            let value = above.value / below.value + 0.0;
            match condition.filter(|_| is_level) {
                Some(condition) => {
                    let radius = 2.0 * ROUNDING * condition * value.abs() + extra;
                    Plane::Level(cell(Ranged { value, radius }, width, mode))
                }
                None => Plane::Sloped(ratio, width, extra),
            }
        };
        let varying = |at: usize, width: u8| Ratio {
            above: geometry.at_corners(index, at).map(|cell| Ranged::of(cell, width)),
            below: [Ranged::ONE; 3],
        };
        let smooth = |Smooth { at, width, perspective, relaxed }: Smooth| {
            if geometry.at_corners(index, at).iter().any(|cell| cell.is_undefined()) {
                return Plane::Level(Cell::UNDEFINED);
            }
            let mut ratio = varying(at, width);
            let largest = ratio.above.iter().map(|above| above.size()).fold(0.0, f64::max);
            let mut extra = if relaxed || width == 16 { 4.0 * HALF_ULP * largest } else { 0.0 };
            if !perspective && w != [w[0]; 3] {
                let times_w = |at: usize| {
                    let (above, w) = (ratio.above[at], w[at]);
                    Ranged { value: above.value * w.value, radius: above.radius * w.size() + above.size() * w.radius }
                };
                ratio = Ratio { above: [0, 1, 2].map(times_w), below: w };
                // Drivers differ on how they clip such a value.
                if w.iter().any(|w| w.value <= w.radius) {
                    extra = f64::INFINITY;
                }
            }
            plane(ratio, width, extra)
        };
        let depth = Ratio { above: z, below: w };
        let input = |input: &Input| match *input {
            Input::Fixed(cell) => Plane::Level(cell),
            Input::Flat(slot, scalar) => {
                let (cell, is_float) = (geometry.flat(index, slot), scalar.number == Number::Float);
                Plane::Level(if is_float && mode == Mode::Tracked { moved(cell, scalar.bits as u8) } else { cell })
            }
            Input::Smooth(how) => smooth(how),
            Input::Coordinate(2) => plane(depth, 32, 0.0),
            Input::Coordinate(3) => plane(Ratio { above: [Ranged::ONE; 3], below: w }, 32, 0.0),
            Input::PrimitiveId => Plane::Level(Cell::exact(geometry.primitives[index].id.into())),
            _ => Plane::Other,
        };
        let planes = link.inputs.iter().map(input).collect();
        let cuts = shape.is_cut.then(|| (depth, link.clip_distances.iter().map(|&at| varying(at, 32)).collect()));
        Setup { planes, depth: plane(depth, 32, 0.0), cuts, shape, mode }
    }

    #[inline]
    pub fn cover(&self, point: Point) -> Cover {
        let cover = self.shape.cover(point);
        let mut chance = self.shape.presence;
        if let Some((depth, distances)) = self.cuts.as_ref().filter(|_| cover.chance != Chance::NEVER) {
            let barycentrics = self.shape.barycentrics(point, false);
            let depth = depth.at(&barycentrics);
            chance = chance.and(depth.not_negative()).and(depth.is_within(Ranged::ONE));
            chance =
                distances.iter().fold(chance, |chance, distance| chance.and(distance.at(&barycentrics).not_negative()));
        }
        let edge = cover.edge.filter(|_| chance == Chance::ALWAYS);
        Cover { chance: cover.chance.and(chance).in_mode(self.mode), edge, ..cover }
    }

    /// `barycentrics` is made when it is first needed.
    #[inline]
    fn value(&self, plane: &Plane, point: Point, barycentrics: &mut Option<Barycentrics>, is_shared: bool) -> Cell {
        match plane {
            Plane::Level(cell) => *cell,
            Plane::Sloped(ratio, width, extra) => {
                let barycentrics = barycentrics.get_or_insert_with(|| self.shape.barycentrics(point, is_shared));
                if self.mode == Mode::Strict {
                    return Cell::exact(from_f64(ratio.value(barycentrics.weights), *width));
                }
                let Ranged { value, radius } = ratio.at(barycentrics);
                cell(Ranged { value, radius: radius + extra }, *width, self.mode)
            }
            Plane::Other => Cell::UNDEFINED,
        }
    }

    pub fn depth(&self, point: Point) -> Cell {
        self.value(&self.depth, point, &mut None, false)
    }

    /// The inputs of one invocation.
    pub fn inputs(&self, link: &Link, fragment: Fragment, cells: &mut [Cell]) {
        let (Fragment { point, is_front, helper, is_shared }, mut barycentrics) = (fragment, None);
        for ((input, plane), to) in link.inputs.iter().zip(&self.planes).zip(cells) {
            *to = match *input {
                Input::Coordinate(axis @ 0..2) => Cell::exact((point[axis as usize] as f32).to_bits().into()),
                Input::PointCoordinate(axis @ 0..2) => {
                    let coordinate = self.shape.point_coordinate(point, axis as usize);
                    coordinate.map_or(Cell::UNDEFINED, |coordinate| cell(coordinate, 32, self.mode))
                }
                Input::FrontFacing => Cell::exact(is_front.into()),
                Input::Helper => Cell::exact(helper.into()),
                Input::SampleMask => Cell::exact((!helper).into()),
                _ => self.value(plane, point, &mut barycentrics, is_shared),
            };
        }
    }
}

#[derive(Clone, Copy)]
pub struct Fragment {
    pub point: Point,
    pub is_front: bool,
    pub helper: bool,
    /// Whether values pass between it and the rest of its quad.
    pub is_shared: bool,
}

/// An input that a driver may take from another triangle.
pub fn either_input(input: &Input, own: Cell, other: Cell) -> Cell {
    let (kind, width) = match *input {
        _ if own == other => return own,
        Input::Flat(_, scalar) if scalar.number != Number::Float => (Kind::Unsigned, scalar.bits as u8),
        Input::Flat(_, scalar) => return either(own, other, Some(scalar.bits as u8)),
        Input::Smooth(smooth) => return either(own, other, Some(smooth.width)),
        Input::FrontFacing => (Kind::Bool, 1),
        Input::PrimitiveId => (Kind::Unsigned, 32),
        _ => return either(own, other, Some(32)),
    };
    select(near(1, 1, 0, 1), own, other, Some((kind, width)), Mode::Tracked)
}
