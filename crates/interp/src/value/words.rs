//! Scalars that are wider or narrower than the words of memory. An inexact narrow one has bounds on each byte, and an
//! inexact double on its high word.

use super::precision::Precision;
use super::tracked::{integer_bounds, near};
use super::{Approx, Cell, Know, UndefKind, Width, mask};
use pipeline::scalar::from_f64;

/// The least and greatest value of each byte of a word, and a bit for each that is undefined.
struct Bounds {
    low: [u8; 4],
    high: [u8; 4],
    undefined: u8,
}

impl Bounds {
    /// Those of a scalar's own bytes come first.
    fn of(cell: Cell, width: Width) -> Bounds {
        let open = Bounds { low: [0; 4], high: [255; 4], undefined: 0 };
        let between = |low: u64, high: u64| {
            // The bytes below the first that differs may be anything.
            let free = (low ^ high).checked_ilog2().map_or(0, |bit| (1 << (bit / 8 * 8)) - 1);
            Bounds {
                low: ((low & !free) as u32).to_le_bytes(),
                high: ((high | free) as u32).to_le_bytes(),
                undefined: 0,
            }
        };
        let half = Approx::of(cell, 16).filter(|_| width == 16).map(|half| half.bounds());
        match (cell.know, integer_bounds(cell.as_integer(), width, false), half) {
            (Know::Bytes { low, high, undefined }, ..) => Bounds { low, high, undefined },
            (Know::Undefined(_), ..) => Bounds { undefined: 0b1111, ..open },
            (_, Some((low, high)), _) => between(low as u64, high as u64),
            (.., Some((0.0, 0.0))) => Bounds { high: [0, 0x80, 0, 0], low: [0; 4], undefined: 0 },
            // Around zero, the negative numbers have the greatest bits.
            (.., Some((low, high))) if low <= 0.0 && high >= 0.0 => between(0, 0x8000 | from_f64(low, 16)),
            _ => open,
        }
    }
}

impl Cell {
    /// The two words of a 64-bit scalar, the low one first.
    pub fn halves(self) -> [Cell; 2] {
        let (as_integer, bits) = (self.as_integer(), [self.bits & mask(32), self.bits >> 32]);
        if as_integer.is_exact() || as_integer.is_undefined() {
            return bits.map(|bits| Cell { bits, ..as_integer });
        }
        let is_zero = Approx::of(self, 64).is_some_and(|double| double.bounds() == (0.0, 0.0));
        let low = if is_zero { Cell::exact(bits[0]) } else { Cell::unknown(bits[0]) };
        self.address_words().unwrap_or([low, self.high_word()])
    }

    /// The upper half of an inexact 64-bit scalar. That of a double still has its sign, exponent and first digits.
    fn high_word(self) -> Cell {
        let word = self.bits >> 32;
        let Some((low, high)) = Approx::of(self, 64).map(|approx| approx.bounds()) else { return Cell::unknown(word) };
        let (one, other) = (low.to_bits() >> 32, high.to_bits() >> 32);
        if low > 0.0 || high < 0.0 {
            return near(word, word.saturating_sub(one.min(other)), one.max(other).saturating_sub(word), 32);
        }
        // Around zero, the words are in the order of the singles that they would be.
        let single = |word: u64| f64::from(f32::from_bits(word as u32));
        Approx::cell(Approx::between(single(word), (single(one), single(other)), Precision::Single), word, 32)
    }

    pub fn from_halves(low: Cell, high: Cell) -> Cell {
        let know = match (low.as_integer().know, high.as_integer().know) {
            (Know::Exact, Know::Exact) => Know::Exact,
            (Know::Undefined(_), _) | (_, Know::Undefined(_)) => Know::Undefined(UndefKind::Either),
            _ => Cell::joined_address(low, high).map_or(Know::Unknown, |address| address.know),
        };
        Cell { bits: high.bits << 32 | low.bits, know }
    }

    /// The word of two halves. A range of words says more than bounds on bytes, where one will do.
    pub(super) fn packed(low: Cell, high: Cell) -> Cell {
        let word = Cell::exact(0).with_bytes(0, 2, low).with_bytes(2, 2, high);
        match integer_bounds(low.as_integer(), 16, false).filter(|_| high.as_integer().is_exact()) {
            Some(_) => Cell { bits: word.bits, ..low.as_integer() },
            None => word,
        }
    }

    /// The scalar of `len` bytes in a word, from the byte `at`.
    pub fn bytes(self, at: usize, len: usize) -> Cell {
        let bits = self.bits >> (8 * at) & mask(8 * len as u8);
        if self.is_exact() {
            return Cell::exact(bits);
        }
        let Bounds { low, high, undefined } = Bounds::of(self, 32);
        match undefined >> at & ((1 << len) - 1) {
            0 if low[at..at + len] == high[at..at + len] => Cell::exact(bits),
            0 => Cell::unknown(bits),
            _ => Cell { bits, ..Cell::UNDEFINED },
        }
    }

    /// The word with a scalar in those bytes.
    pub fn with_bytes(self, at: usize, len: usize, scalar: Cell) -> Cell {
        let (field, part) = (mask(8 * len as u8) << (8 * at), ((1 << len) - 1) << at);
        let bits = self.bits & !field | scalar.bits << (8 * at) & field;
        if self.is_exact() && scalar.is_exact() {
            return Cell::exact(bits);
        }
        let (Bounds { mut low, mut high, undefined }, new) = (Bounds::of(self, 32), Bounds::of(scalar, 8 * len as u8));
        low[at..at + len].copy_from_slice(&new.low[..len]);
        high[at..at + len].copy_from_slice(&new.high[..len]);
        let undefined = undefined & !part | new.undefined & part;
        Cell { bits, know: if low == high { Know::Exact } else { Know::Bytes { low, high, undefined } } }
    }
}
