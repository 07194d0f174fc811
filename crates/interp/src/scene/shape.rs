//! A primitive in the framebuffer: the pixels that it covers, and the weights of its corners there.

use super::geometry::{Geometry, Ranged};
use super::link::Link;
use super::triangle::Triangle;
use crate::value::Chance;
use pipeline::scene::{Cull, Graphics};

/// How far a driver may move a vertex, in pixels: Vulkan requires four bits of fraction.
pub const SNAP: f64 = 1.0 / 16.0;
pub const ULP: f64 = f32::EPSILON as f64;
/// Lines that are not strict may stray this far from their middle, along either axis.
const LINE_REACH: f64 = 1.5;

/// In pixels, from the top left.
pub type Point = [f64; 2];

#[derive(Clone, Copy)]
pub struct Position {
    pub x: Ranged,
    pub y: Ranged,
    pub z: Ranged,
    pub w: Ranged,
}

impl Position {
    /// Its place in pixels, times w.
    pub fn scaled(&self, [width, height]: Point) -> Point {
        [(self.x.value + self.w.value) * width / 2.0, (self.y.value + self.w.value) * height / 2.0]
    }

    pub fn radius(&self) -> f64 {
        self.x.radius.max(self.y.radius) + self.w.radius
    }

    pub fn magnitude(&self) -> f64 {
        self.x.size().max(self.y.size()) + self.w.size()
    }

    /// Whether every driver has it at just this place.
    pub fn is_on_grid(&self, size: Point) -> bool {
        let is_on_grid = |pixels: f64| (pixels / SNAP).fract() == 0.0 && pixels.abs() < 65536.0;
        self.radius() == 0.0 && self.w.value == 1.0 && self.scaled(size).into_iter().all(is_on_grid)
    }

    /// Whether it is inside each plane of the view: first the four sides, then near and far.
    fn planes(&self) -> [Chance; 6] {
        let Position { x, y, z, w } = *self;
        let [left, top] = [x, y].map(|it| Ranged { value: -it.value, ..it }.is_within(w));
        [left, top, x.is_within(w), y.is_within(w), z.not_negative(), z.is_within(w)]
    }

    pub fn is_between_sides(&self) -> bool {
        self.planes()[..4] == [Chance::ALWAYS; 4]
    }

    /// Its place in pixels, and how far that may be off. `None` unless it is in front of the eye.
    fn projected(&self, size: Point) -> Option<(Point, f64)> {
        let error = size[0].max(size[1]) / 2.0 * (self.radius() + 4.0 * ULP * self.magnitude());
        let reach = if self.is_on_grid(size) { 0.0 } else { error / (self.w.value - self.w.radius) + SNAP };
        (self.w.value > self.w.radius).then(|| (self.scaled(size).map(|scaled| scaled / self.w.value), reach))
    }
}

#[derive(Clone, Copy)]
pub struct Cover {
    pub chance: Chance,
    pub is_front: bool,
    /// Set if only one edge of a triangle leaves it open: that edge, and the sign of its function inside.
    pub edge: Option<(usize, f64)>,
}

impl Cover {
    pub const NONE: Cover = Cover { chance: Chance::NEVER, is_front: true, edge: None };
}

/// What interpolation needs to know of a point.
#[derive(Default)]
pub struct Barycentrics {
    /// Those of the corners, with perspective, and not yet divided by their sum.
    pub weights: [f64; 3],
    /// How far each may be off, and what it gains from one pixel to the next.
    pub slack: [f64; 3],
    pub slopes: [Point; 3],
    /// How far away the point may be whose values a driver gives, in pixels.
    pub reach: f64,
    /// The size of the primitive, and the way to the origin, over which a driver carries its rounding errors.
    pub span: Point,
    pub distance: f64,
}

pub enum Form {
    Point { centre: Point, reach: f64, size: Ranged },
    Line { ends: [Point; 2], reach: f64 },
    Triangle(Box<Triangle>),
}

pub struct Shape {
    pub form: Form,
    pub positions: [Position; 3],
    /// Whether it is drawn at all.
    pub presence: Chance,
    /// Whether the near or the far plane or a clip distance may cut it.
    pub is_cut: bool,
    /// Whether a driver may draw it anywhere.
    pub is_unbounded: bool,
}

impl Shape {
    /// The error says whether it is drawn, where there is no saying what it covers even in strict mode.
    pub fn new(geometry: &Geometry, index: usize, link: &Link, graphics: &Graphics) -> Result<Shape, Chance> {
        let (presence, size) = (geometry.presence(index, link), graphics.framebuffer.map(f64::from));
        let cells = geometry.primitives[index].vertices.map(|vertex| geometry.vertex(vertex));
        if presence == Chance::NEVER || cells.iter().flat_map(|cells| &cells[..4]).any(|cell| cell.is_undefined()) {
            return Err(presence.and(Chance::UNDEFINED));
        }
        let mut positions = cells.map(|cells| [0, 1, 2, 3].map(|axis| Ranged::of(cells[axis], 32)));
        let open = presence.and(Chance::POSSIBLY);
        if !positions.as_flattened().iter().all(|each| each.value.is_finite()) {
            return Err(open);
        }
        let is_unbounded = positions.iter().any(|[x, y, _, w]| !(x.radius + y.radius + w.radius).is_finite());
        if is_unbounded {
            positions.as_flattened_mut().iter_mut().for_each(|each| each.radius = 0.0);
        }
        let positions = positions.map(|[x, y, z, w]| Position { x, y, z, w });
        let planes = positions.each_ref().map(Position::planes);
        let planes = (0..6).map(|plane| planes.map(|planes| planes[plane]));
        let distances = link.clip_distances.iter().map(|&at| cells.map(|it| Ranged::of(it[at], 32).not_negative()));
        let planes: Vec<[Chance; 3]> = planes.chain(distances).collect();
        // A driver may draw the part of a point or a line that reaches over a side of the view.
        let deciding = if geometry.corners == 3 { &planes[..] } else { &planes[4..] };
        if deciding.contains(&[Chance::NEVER; 3]) {
            return Err(if is_unbounded { open } else { Chance::NEVER });
        }
        let is_cut = planes[4..].iter().any(|plane| *plane != [Chance::ALWAYS; 3]);
        let mut presence = if is_unbounded { presence.opened() } else { presence };
        let form = match geometry.corners {
            1 => {
                let (centre, reach) = positions[0].projected(size).ok_or(open)?;
                let size = link.point_size.map(|at| cells[0][at]).filter(|cell| !cell.is_undefined());
                let size = size.map(|cell| Ranged::of(cell, 32)).filter(|size| size.size().is_finite()).ok_or(open)?;
                let inside = planes[..4].iter().fold(Chance::ALWAYS, |all, plane| all.and(plane[0]));
                presence = presence.and(if inside == Chance::ALWAYS { inside } else { inside.opened() });
                Form::Point { centre, reach, size }
            }
            2 => {
                let [from, to] = [0, 1].map(|end| positions[end].projected(size));
                let ((from, one), (to, other)) = from.zip(to).ok_or(open)?;
                Form::Line { ends: [from, to], reach: one.max(other) + LINE_REACH }
            }
            _ => {
                let side = |sign: f64| {
                    let is_front = (sign < 0.0) != graphics.clockwise;
                    (graphics.cull != if is_front { Cull::Front } else { Cull::Back }).then_some((sign, is_front))
                };
                Form::Triangle(Box::new(Triangle::new(positions, size, is_cut, [side(1.0), side(-1.0)])))
            }
        };
        Ok(Shape { form, positions, presence, is_cut, is_unbounded })
    }

    /// The least and the greatest x and y that it may cover.
    pub fn area(&self) -> [Point; 2] {
        match self.form {
            Form::Point { centre, reach, size } => {
                [-1.0, 1.0].map(|sign| centre.map(|at| at + sign * (reach + widest(size) / 2.0)))
            }
            Form::Line { ends: [a, b], reach } => {
                [[0, 1].map(|axis| a[axis].min(b[axis]) - reach), [0, 1].map(|axis| a[axis].max(b[axis]) + reach)]
            }
            Form::Triangle(ref triangle) => triangle.area,
        }
    }

    /// Before any plane cuts it.
    #[inline]
    pub fn cover(&self, point: Point) -> Cover {
        let chance = match self.form {
            Form::Triangle(ref triangle) => return triangle.cover(point),
            Form::Point { centre, reach, size } => {
                let offsets = [0, 1].map(|axis| point[axis] - centre[axis]);
                let (away, half) = (offsets[0].abs().max(offsets[1].abs()), size.value.max(1.0) / 2.0);
                // Every device has the size 1, and some have no other.
                let is_inside = away + reach < 0.5 && size.value - size.radius >= 1.0;
                let is_sure = is_inside || away - reach > widest(size) / 2.0;
                Chance::new(offsets.iter().all(|offset| (-half..half).contains(offset)), is_sure)
            }
            Form::Line { ends, reach } => {
                // Drivers rasterise lines in several ways, so every pixel near one is open.
                let (along, aside) = on_line(ends, point);
                Chance::new((0.0..1.0).contains(&along) && (-0.5..0.5).contains(&aside), aside.abs() > 2.0 * reach)
            }
        };
        Cover { chance, ..Cover::NONE }
    }

    pub fn barycentrics(&self, point: Point, is_shared: bool) -> Barycentrics {
        match self.form {
            Form::Triangle(ref triangle) => triangle.barycentrics(point, is_shared),
            Form::Point { .. } => Barycentrics { weights: [1.0, 0.0, 0.0], ..Barycentrics::default() },
            Form::Line { ends, .. } => {
                let (along, [a, b, _]) = (on_line(ends, point).0, self.positions);
                let weights = [(1.0 - along) / a.w.value, along / b.w.value, 0.0];
                Barycentrics { weights, reach: f64::INFINITY, ..Barycentrics::default() }
            }
        }
    }

    /// One component of `PointCoord`.
    pub fn point_coordinate(&self, point: Point, axis: usize) -> Option<Ranged> {
        let Form::Point { centre, reach, size } = self.form else { return None };
        let value = 0.5 + (point[axis] - centre[axis]) / size.value.max(1.0);
        let rounding = 16.0 * ULP * (1.0 + point[axis]);
        Some(Ranged { value, radius: if size == Ranged::ONE { reach + rounding } else { f64::INFINITY } })
    }
}

/// The largest size that a device may round a point's to.
fn widest(size: Ranged) -> f64 {
    if size == Ranged::ONE { 1.0 } else { (size.value + size.radius).max(0.0) + 1.0 }
}

/// How far along a line a point is, from 0 to 1 on its longer axis, and how far beside it on the other.
fn on_line([from, to]: [Point; 2], point: Point) -> (f64, f64) {
    let major = usize::from((to[1] - from[1]).abs() > (to[0] - from[0]).abs());
    let (minor, length) = (1 - major, to[major] - from[major]);
    let along = if length == 0.0 { 1.0 } else { (point[major] - from[major]) / length };
    (along, point[minor] - from[minor] - along * (to[minor] - from[minor]))
}
