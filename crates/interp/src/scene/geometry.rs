//! The primitives of a draw, as they reach the rasteriser.

use super::link::{Link, OutputSlot};
use super::runner::Product;
use crate::Stop;
use crate::value::float::to_f64;
use crate::value::{Approx, Cell, Chance};
use rustc_hash::FxHashMap;

/// The most scalars that are kept of all vertices and primitives.
const MAX_CELLS: usize = 1 << 22;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Primitive {
    /// The provoking one is first. A point or a line repeats its last.
    pub vertices: [u32; 3],
    /// Counts from 0 in each instance.
    pub id: u32,
    /// Primitives of different batches are drawn in no known order.
    pub batch: u32,
}

pub struct Geometry {
    /// How many vertices a primitive has.
    pub corners: usize,
    pub primitives: Vec<Primitive>,
    /// Whether a driver may draw other primitives altogether.
    pub is_open: bool,
    strides: [usize; 2],
    per_vertex: Vec<Cell>,
    per_primitive: Vec<Cell>,
    /// For each vertex, the first that was worked out in the same way from the same inputs.
    origins: Vec<u32>,
}

/// A float and how far a driver's may be from it, which is infinite if there is no telling.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Ranged {
    pub value: f64,
    pub radius: f64,
}

impl Ranged {
    pub const ONE: Ranged = Ranged { value: 1.0, radius: 0.0 };

    pub fn of(cell: Cell, width: u8) -> Ranged {
        let radius = |approx: Approx| approx.bounds().1 - approx.value;
        let value = to_f64(cell.bits, width);
        Ranged { value, radius: Approx::of(cell, width).map_or(f64::INFINITY, radius) }
    }

    pub fn size(self) -> f64 {
        self.value.abs() + self.radius
    }

    pub fn not_negative(self) -> Chance {
        Chance::not_negative(self.value, self.radius)
    }

    /// Whether it is at most `other`.
    pub fn is_within(self, other: Ranged) -> Chance {
        Chance::not_negative(other.value - self.value, self.radius + other.radius)
    }
}

/// An edge of a triangle, by the corner that it lies opposite to.
#[derive(Clone, Copy)]
pub struct Edge {
    pub primitive: u32,
    pub corner: u8,
}

/// The edge of another triangle that has identical ends.
#[derive(Clone, Copy)]
pub struct Twin {
    pub edge: Edge,
    pub is_reversed: bool,
}

impl Geometry {
    pub fn new(link: &Link, corners: usize) -> Geometry {
        Geometry {
            corners,
            primitives: Vec::new(),
            is_open: false,
            strides: [link.per_vertex.len(), link.per_primitive.len()],
            per_vertex: Vec::new(),
            per_primitive: Vec::new(),
            origins: Vec::new(),
        }
    }

    pub fn vertex_count(&self) -> u32 {
        self.origins.len() as u32
    }

    pub fn add_vertex(&mut self, cells: impl IntoIterator<Item = Cell>, origin: u32) -> Result<(), Stop> {
        self.per_vertex.extend(cells);
        self.origins.push(origin);
        self.check_size()
    }

    pub fn add_primitive(&mut self, primitive: Primitive, cells: impl IntoIterator<Item = Cell>) -> Result<(), Stop> {
        self.per_primitive.extend(cells);
        self.primitives.push(primitive);
        self.check_size()
    }

    fn check_size(&self) -> Result<(), Stop> {
        if self.per_vertex.len() + self.per_primitive.len() + 4 * self.primitives.len() > MAX_CELLS {
            return Err(Stop::Unsupported(format!(
                "a draw that hands more than {MAX_CELLS} scalars to the rasteriser"
            )));
        }
        Ok(())
    }

    pub fn vertex(&self, vertex: u32) -> &[Cell] {
        &self.per_vertex[vertex as usize * self.strides[0]..][..self.strides[0]]
    }

    /// One scalar at each corner.
    pub fn at_corners(&self, primitive: usize, at: usize) -> [Cell; 3] {
        self.primitives[primitive].vertices.map(|vertex| self.vertex(vertex)[at])
    }

    /// A scalar of the primitive, or of its provoking vertex.
    pub fn flat(&self, primitive: usize, slot: OutputSlot) -> Cell {
        match slot {
            OutputSlot::Vertex(at) => self.vertex(self.primitives[primitive].vertices[0])[at],
            OutputSlot::Primitive(at) => self.per_primitive[primitive * self.strides[1] + at],
        }
    }

    /// Whether a primitive gets past culling by the shader's outputs.
    pub fn presence(&self, primitive: usize, link: &Link) -> Chance {
        // Where such an output is left unwritten, some drivers take it for unused.
        let is_zero = |slot| match Chance::of(self.flat(primitive, slot), |bits| bits == 0) {
            Chance::UNDEFINED => Chance::ALWAYS.opened(),
            chance => chance,
        };
        let mut chance = link.culled.map_or(Chance::ALWAYS, is_zero);
        for &at in &link.cull_distances {
            let is_behind = self.at_corners(primitive, at).map(|cell| Ranged::of(cell, 32).not_negative().negated());
            chance = chance.and(is_behind.into_iter().fold(Chance::ALWAYS, Chance::and).negated());
        }
        // A layer or a viewport other than 0 does not exist, which makes the pixels undefined.
        for is_first in link.routes.iter().map(|&slot| is_zero(slot)) {
            chance = chance.and(if is_first == Chance::NEVER { Chance::UNDEFINED } else { is_first });
        }
        chance
    }

    /// For each edge of each triangle, its twin. Ends are identical if they are certain, or have one origin.
    pub fn twins(&self) -> Vec<[Option<Twin>; 3]> {
        let mut places = FxHashMap::default();
        let place = |vertex: u32| {
            let position: [Ranged; 4] = std::array::from_fn(|axis| Ranged::of(self.vertex(vertex)[axis], 32));
            let is_certain = [0, 1, 3].iter().all(|&axis| position[axis].radius == 0.0);
            // Adding zero makes both zeros one.
            let bits = [0, 1, 3].map(|axis| (position[axis].value as f32 + 0.0).to_bits());
            *places.entry((bits, (!is_certain).then_some(self.origins[vertex as usize]))).or_insert(vertex)
        };
        let places: Vec<u32> = (0..self.vertex_count()).map(place).collect();
        let (mut twins, mut waiting) = (vec![[None; 3]; self.primitives.len()], FxHashMap::default());
        for (primitive, Primitive { vertices, .. }) in (0..).zip(&self.primitives) {
            let [a, b, c] = vertices.map(|vertex| places[vertex as usize]);
            if a == b || b == c || c == a {
                continue;
            }
            for (corner, (from, to)) in (0..).zip([(b, c), (c, a), (a, b)]) {
                let (edge, ends) = (Edge { primitive, corner }, (from.min(to), from.max(to)));
                let Some((other, start)) = waiting.remove(&ends) else {
                    waiting.insert(ends, (edge, from));
                    continue;
                };
                for (own, edge) in [(edge, other), (other, edge)] {
                    twins[own.primitive as usize][usize::from(own.corner)] =
                        Some(Twin { edge, is_reversed: start != from });
                }
            }
        }
        twins
    }
}

impl Product for Geometry {
    fn merge(&mut self, other: Geometry) -> bool {
        if (&self.primitives, &self.origins) != (&other.primitives, &other.origins) {
            self.is_open = true;
            return true;
        }
        self.is_open |= other.is_open;
        self.per_vertex.merge(other.per_vertex) | self.per_primitive.merge(other.per_primitive)
    }
}
