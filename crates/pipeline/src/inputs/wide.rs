//! Made-up scalars with all their bits in use, which show a compiler that drops some or takes the wrong sign.

use super::Inputs;
use super::made_up::{Source, hash, store};
use crate::scalar::{from_f64, mask};
use crate::{Number, Scalar};

/// A scalar among the made-up inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct MadeUpScalar {
    pub(super) source: Source,
    /// The same for all the elements of an array, which a shader is likely to use alike.
    pub(super) field: u64,
    /// In bytes.
    pub(super) offset: u64,
    /// How many fields come before its own, and how many elements before it.
    pub(super) position: (u32, u32),
    pub(super) bits: u8,
    pub is_float: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    Either,
    /// The other one than [`Sign::Either`] gives each scalar.
    Flipped,
    NotNegative,
}

impl MadeUpScalar {
    /// Sorts a list so that the scalars of a field are neighbours, and numbers them.
    pub(super) fn arrange(scalars: &mut [MadeUpScalar]) {
        scalars.sort_unstable();
        for (field, scalars) in (0..).zip(scalars.chunk_by_mut(MadeUpScalar::shares_field)) {
            (0..).zip(scalars).for_each(|(element, scalar)| scalar.position = (field, element));
        }
    }

    fn shares_field(&self, other: &MadeUpScalar) -> bool {
        (self.source, self.field) == (other.source, other.field)
    }

    /// Halves a list between two fields. `None` if it has only one.
    pub fn split_fields(scalars: &[MadeUpScalar]) -> Option<[&[MadeUpScalar]; 2]> {
        let fields: Vec<_> = scalars.chunk_by(MadeUpScalar::shares_field).collect();
        let middle: usize = fields[..fields.len() / 2].iter().map(|field| field.len()).sum();
        (middle > 0).then(|| scalars.split_at(middle).into())
    }

    /// Neighbours have opposite signs. The elements of an array take turns at the kinds of value, from the one that
    /// `turn` names.
    fn wide_value(&self, sign: Sign, seed: u64, turn: u64) -> u64 {
        let ((field, element), top) = (self.position, 1u64 << (self.bits - 1));
        let random = hash(seed, self.source, self.offset);
        let is_negative = sign != Sign::NotNegative && (field % 2 == element % 2) == (sign == Sign::Either);
        if self.is_float {
            // A double leaves room for sums to be exact, since the low word of any other is unknown.
            let size = (1.0 + (random >> 24) as f64 / 2f64.powi(40)) * [0.25, 0.5, 1.0, 2.0][random as usize % 4];
            return from_f64(if is_negative { -size } else { size }, self.bits);
        }
        let value = match (u64::from(element) + turn % 5) % 5 {
            // The second bit from the top keeps either sign far from zero.
            0 | 1 if is_negative => (random | top) & !(top >> 1),
            0 | 1 => (random & !top) | top >> 1,
            3 => !(random % 8),
            _ => {
                // At the ends of this width, or of a narrower one.
                let edge = 1u64 << ((8 << (random % 4)).min(self.bits) - 1);
                let edges = [0, edge - 1, edge, edge | (edge - 1), edge << 1, edge.wrapping_neg(), top - 1, top];
                edges[(random >> 8) as usize % edges.len()]
            }
        };
        value & mask(self.bits) & if sign == Sign::NotNegative { !top } else { u64::MAX }
    }
}

impl Inputs {
    /// The same inputs, with full-width, negative and boundary values for these of their scalars.
    pub fn widened(&self, scalars: &[MadeUpScalar], sign: Sign, seed: u64, turn: u64) -> Inputs {
        let mut wider = self.clone();
        for alike in scalars.chunk_by(|a, b| a.source == b.source) {
            let words = wider.words_of(alike[0].source);
            for each in alike {
                let scalar = Scalar { number: Number::Unsigned, bits: each.bits.into() };
                store(words, each.offset, scalar, each.wide_value(sign, seed, turn));
            }
        }
        wider
    }

    fn words_of(&mut self, source: Source) -> &mut [u32] {
        let words = match source {
            Source::Buffer(slot) => self.buffers.iter_mut().find(|it| it.slot() == slot).map(|it| &mut it.words[..]),
            Source::Image(slot) => self.images.iter_mut().find(|it| it.slot() == slot).map(|it| &mut it.words[..]),
            Source::Memory(index) => self.memory.get_mut(index as usize).map(|it| &mut it.words[..]),
            Source::PushConstants => Some(&mut self.push_constants[..]),
            Source::Location(at) => {
                self.stage_inputs.iter_mut().find(|it| it.location == at).map(|it| &mut it.words[..])
            }
        };
        words.unwrap_or_default()
    }
}
