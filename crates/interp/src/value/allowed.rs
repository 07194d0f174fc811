//! What an output word may be, given its cell.

use super::{Approx, Cell, Know, tracked};
use pipeline::Allowed;

impl Cell {
    /// For a cell that holds a whole word.
    pub fn allowed(self) -> Allowed {
        let word = self.bits as u32;
        match self.know {
            Know::Exact => Allowed::Exact(word),
            Know::Undefined(_) => Allowed::Undefined,
            Know::Unknown | Know::Address(_) => Allowed::Unknown,
            Know::Near { below, above } => {
                Allowed::Between { low: word.wrapping_sub(below), high: word.wrapping_add(above) }
            }
            Know::Float(_) => match Approx::of(self, 32).map(|approx| approx.bounds()) {
                Some((low, high)) if low == high && low != 0.0 => Allowed::Exact(word),
                // Rounding is monotonic, so no float in the range is lost.
                Some((low, high)) => Allowed::Float { low: low as f32, high: high as f32 },
                None => Allowed::Unknown,
            },
            Know::Bytes { low, high, undefined } => Allowed::of_bytes(low, high, undefined),
        }
    }

    /// For four integers of a byte each, the low one first.
    pub fn allowed_of_bytes(bytes: [Cell; 4]) -> Allowed {
        let bounds = bytes.map(|byte| tracked::integer_bounds(byte, 8, false).unwrap_or((0, 255)));
        let (low, high) = (bounds.map(|(low, _)| low as u8), bounds.map(|(_, high)| high as u8));
        let undefined = bytes.iter().rev().fold(0, |mask, byte| mask << 1 | u8::from(byte.is_undefined()));
        Allowed::of_bytes(low, high, undefined)
    }
}
