//! One piece of shared memory.

use super::race::{Shadow, Sharing};
use crate::Cause;
use crate::code::Field;
use crate::value::{Cell, Know};
use pipeline::Place;
use pipeline::interface::{ImageType, Slot};
use std::ops::Range;

/// A buffer, an image, or a variable of a workgroup.
#[derive(Default)]
pub struct Store {
    pub cells: Vec<Cell>,
    /// Whether it has no explicit layout, and so a cell for each scalar rather than for each word.
    pub(super) has_scalars: bool,
    pub slot: Option<Slot>,
    /// Set if it is an output.
    pub place: Option<Place>,
    /// For an output, whether each cell has been written.
    pub written: Vec<bool>,
    /// Whether each cell has been read. Empty unless that is wanted.
    pub read: Vec<bool>,
    pub image: Option<(ImageType, [u32; 3])>,
    pub(super) is_addressed: bool,
    pub(super) sharing: Sharing,
    /// For memory that each workgroup has for itself, what it holds at the start.
    pub(super) fresh: Option<Vec<Cell>>,
    /// Whether a write that not every driver makes may have gone anywhere in it.
    pub tainted: bool,
    /// Empty until it is touched. Words have one for each byte if the shader has scalars narrower than a word.
    pub(super) shadows: Vec<Shadow>,
    /// For each cell, whether a read and whether a write was not volatile.
    pub(super) plain: Vec<[bool; 2]>,
}

impl Store {
    pub(super) fn is_writable(&self) -> bool {
        self.place.is_some() || self.fresh.is_some()
    }

    #[inline]
    pub fn note_written(&mut self, cells: Range<usize>) {
        self.written.get_mut(cells).into_iter().flatten().for_each(|written| *written = true);
    }

    /// The bytes of a scalar at an offset, or those of its own cell.
    #[inline]
    pub fn bytes(&self, offset: u32, field: Field) -> Result<Range<usize>, Cause> {
        let start = offset as usize + field.offset as usize;
        let bytes =
            if self.has_scalars { 4 * start..4 * start + 4 } else { start..start + usize::from(field.width / 8) };
        if bytes.is_empty() || bytes.end > 4 * self.cells.len() {
            return Err(Cause::OutOfBounds);
        }
        if bytes.start.is_multiple_of(bytes.len().min(4)) { Ok(bytes) } else { Err(Cause::Misaligned) }
    }

    #[inline]
    pub fn read(&self, bytes: &Range<usize>) -> Cell {
        let word = self.cells[bytes.start / 4];
        let cell = match bytes.len() {
            4 if !matches!(word.know, Know::Bytes { .. }) => word,
            4 => word.as_integer(),
            8 => Cell::from_halves(word, self.cells[bytes.start / 4 + 1]),
            len => word.bytes(bytes.start % 4, len),
        };
        if self.tainted { Cell::unknown(cell.bits) } else { cell }
    }

    #[inline]
    pub fn write(&mut self, bytes: &Range<usize>, cell: Cell) {
        let at = bytes.start / 4;
        self.note_written(at..bytes.end.div_ceil(4));
        match bytes.len() {
            4 => self.cells[at] = cell,
            8 => self.cells[at..at + 2].copy_from_slice(&cell.halves()),
            len => self.cells[at] = self.cells[at].with_bytes(bytes.start % 4, len, cell),
        }
    }
}
