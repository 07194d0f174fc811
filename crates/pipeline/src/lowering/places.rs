//! The way between the resources of a case's scene and the places of the case.

use std::ops::Range;

use crate::scene::ResourceId;
use crate::{Allowed, Outputs, Place, Scene};

/// A case as a scene.
#[derive(Clone, Debug)]
pub struct Lowered {
    pub scene: Scene,
    pub(super) places: Vec<(Place, ResourceId, Source)>,
}

/// Which words of a resource a place has.
#[derive(Clone, Debug)]
pub(super) enum Source {
    Whole,
    Range(Range<u32>),
    /// Four channels in each.
    Packed,
}

impl Lowered {
    /// Each output of the case, and the resource that it lies in.
    pub fn places(&self) -> impl Iterator<Item = (Place, ResourceId)> {
        self.places.iter().map(|&(place, id, _)| (place, id))
    }

    /// The outputs of the case, from those of the scene. A place that no scene can show has no words.
    pub fn to_case<W: Word>(&self, of_scene: &Outputs<W>) -> Outputs<W> {
        let place = |(place, id, source): &(Place, ResourceId, Source)| {
            let all = of_scene.words.get(&Place::Resource(*id))?;
            let words = match source {
                Source::Whole => all.clone(),
                Source::Range(range) => all.get(range.start as usize..range.end as usize)?.to_vec(),
                Source::Packed => all.as_chunks().0.iter().map(|channels| W::packed(*channels)).collect(),
            };
            Some((*place, words))
        };
        self.places.iter().filter_map(place).collect()
    }

    /// The reverse. Words that the case's outputs do not give are `unknown`.
    pub fn to_scene<W: Word>(&self, of_case: &Outputs<W>, unknown: W) -> Outputs<W> {
        let mut outputs = Outputs::default();
        for (place, id, source) in &self.places {
            let Some(words) = of_case.words.get(place) else { continue };
            let blank = || vec![unknown; self.scene[*id].word_count() as usize];
            let all = outputs.words.entry(Place::Resource(*id)).or_insert_with(blank);
            let (to, words) = match source {
                Source::Whole => (&mut all[..], words.clone()),
                Source::Range(range) => (&mut all[range.start as usize..range.end as usize], words.clone()),
                Source::Packed => (&mut all[..], words.iter().flat_map(|word| word.channels()).collect()),
            };
            to.iter_mut().zip(words).for_each(|(to, word)| *to = word);
        }
        outputs
    }
}

/// A word, or what is known of one. A pixel is one word in a case, and four channels of a byte each in a scene.
///
/// With it, values, bounds and marks of writing all take one way between the two, and so stay lined up. Neither
/// direction may claim more than it was given: what bytes cannot say becomes unknown.
pub trait Word: Copy {
    fn packed(channels: [Self; 4]) -> Self;
    fn channels(self) -> [Self; 4];
}

impl Word for u32 {
    fn packed(channels: [u32; 4]) -> u32 {
        u32::from_le_bytes(channels.map(|channel| channel as u8))
    }

    fn channels(self) -> [u32; 4] {
        self.to_le_bytes().map(u32::from)
    }
}

/// Whether it was written.
impl Word for bool {
    fn packed(channels: [bool; 4]) -> bool {
        channels.contains(&true)
    }

    fn channels(self) -> [bool; 4] {
        [self; 4]
    }
}

impl Word for Allowed {
    fn packed(channels: [Allowed; 4]) -> Allowed {
        let bounds = channels.map(|channel| match channel {
            Allowed::Exact(byte @ ..=255) => (byte as u8, byte as u8),
            Allowed::Between { low, high: high @ ..=255 } if low <= high => (low as u8, high as u8),
            _ => (0, 255),
        });
        let (low, high) = (bounds.map(|(low, _)| low), bounds.map(|(_, high)| high));
        let undefined =
            channels.iter().rev().fold(0, |mask, &channel| mask << 1 | u8::from(channel == Allowed::Undefined));
        Allowed::of_bytes(low, high, undefined)
    }

    fn channels(self) -> [Allowed; 4] {
        match self {
            Allowed::Exact(word) => word.channels().map(Allowed::Exact),
            Allowed::Undefined => [self; 4],
            Allowed::Bytes { low, high, undefined } => std::array::from_fn(|at| match (low[at], high[at]) {
                _ if undefined >> at & 1 == 1 => Allowed::Undefined,
                (0, 255) => Allowed::Unknown,
                (low, high) if low == high => Allowed::Exact(low.into()),
                (low, high) => Allowed::Between { low: low.into(), high: high.into() },
            }),
            _ => [Allowed::Unknown; 4],
        }
    }
}
