//! Finds the pixels on which primitives may be drawn in another order than ours.

use crate::scene::geometry::Geometry;

pub struct Order {
    /// For each pixel, one more than the index of the last primitive that may cover it.
    last: Vec<u32>,
    /// The same for the last primitive that may cover any pixel.
    last_unbounded: u32,
    is_disputed: Vec<bool>,
}

impl Order {
    pub fn new(pixels: usize) -> Order {
        Order { last: vec![0; pixels], last_unbounded: 0, is_disputed: vec![false; pixels] }
    }

    /// Notes that a primitive may cover a pixel. If it does not, then `partner` does.
    #[inline]
    pub fn note(&mut self, geometry: &Geometry, pixel: usize, index: usize, partner: Option<usize>) {
        let last = std::mem::replace(&mut self.last[pixel], index as u32 + 1);
        let is_unordered = last > 0 && geometry.primitives[last as usize - 1].batch != geometry.primitives[index].batch;
        // Whatever comes between two partners is before the one and after the other.
        let is_parted =
            partner.is_some_and(|first| first < index && (last != first as u32 + 1 || self.last_unbounded > last));
        self.is_disputed[pixel] |= is_unordered || is_parted;
    }

    pub fn note_unbounded(&mut self, index: usize) {
        self.last_unbounded = index as u32 + 1;
    }

    pub fn has_unbounded(&self) -> bool {
        self.last_unbounded > 0
    }

    pub fn disputed(&self) -> impl Iterator<Item = usize> {
        self.is_disputed.iter().enumerate().filter(|(_, is_disputed)| **is_disputed).map(|(pixel, _)| pixel)
    }
}
