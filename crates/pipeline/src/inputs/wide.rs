//! Made-up integers with all their bits in use, which show a compiler that drops some or takes the wrong sign.

use super::Inputs;
use super::made_up::{Source, hash, store};
use crate::scalar::mask;
use crate::{Number, Scalar};

/// An integer among the made-up inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct MadeUpInteger {
    pub(super) source: Source,
    /// The same for all the elements of an array, which a shader is likely to use alike.
    pub(super) field: u64,
    /// In bytes.
    pub(super) offset: u64,
    /// How many came before it in its source.
    pub(super) ordinal: u32,
    pub(super) bits: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    Any,
    NotNegative,
}

impl MadeUpInteger {
    /// Halves a sorted list between two fields. `None` if it has only one.
    pub fn split_fields(integers: &[MadeUpInteger]) -> Option<[&[MadeUpInteger]; 2]> {
        let fields: Vec<_> = integers.chunk_by(|a, b| (a.source, a.field) == (b.source, b.field)).collect();
        let middle: usize = fields[..fields.len() / 2].iter().map(|field| field.len()).sum();
        (middle > 0).then(|| integers.split_at(middle).into())
    }

    /// Neighbours take turns at the kinds of value, so that even two have both signs.
    fn wide_value(&self, sign: Sign, seed: u64) -> u64 {
        let (random, top) = (hash(seed, self.source, self.offset), 1u64 << (self.bits - 1));
        // The second bit from the top keeps either sign far from zero.
        let (negative, positive) = ((random | top) & !(top >> 1), (random & !top) | top >> 1);
        let value = match (u64::from(self.ordinal) + seed % 7) % 7 {
            0 | 3 => negative,
            1 | 5 => positive,
            4 => !(random % 8),
            _ => {
                // At the ends of this width, or of a narrower one.
                let edge = 1u64 << ((8 << (random % 4)).min(self.bits) - 1);
                let edges = [0, edge - 1, edge, edge | (edge - 1), edge << 1, edge.wrapping_neg(), top - 1, top];
                edges[(random >> 8) as usize % edges.len()]
            }
        };
        value & mask(self.bits) & if sign == Sign::Any { u64::MAX } else { !top }
    }
}

impl Inputs {
    /// The same inputs, with full-width, negative and boundary values for these of their integers.
    pub fn widened(&self, integers: &[MadeUpInteger], sign: Sign, seed: u64) -> Inputs {
        let mut wider = self.clone();
        for alike in integers.chunk_by(|a, b| a.source == b.source) {
            let words = wider.words_of(alike[0].source);
            for integer in alike {
                let scalar = Scalar { number: Number::Unsigned, bits: integer.bits.into() };
                store(words, integer.offset, scalar, integer.wide_value(sign, seed));
            }
        }
        wider
    }

    fn words_of(&mut self, source: Source) -> &mut [u32] {
        let words = match source {
            Source::Buffer(slot) => self.buffers.iter_mut().find(|it| it.slot() == slot).map(|it| &mut it.words[..]),
            Source::Image(slot) => self.images.iter_mut().find(|it| it.slot() == slot).map(|it| &mut it.words[..]),
            Source::PushConstants => Some(&mut self.push_constants[..]),
            Source::Location(at) => {
                self.stage_inputs.iter_mut().find(|it| it.location == at).map(|it| &mut it.words[..])
            }
        };
        words.unwrap_or_default()
    }
}
