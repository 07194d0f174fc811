//! What a buffer holds at the end of a run, and how far a correct driver may be from that.

use pipeline::scene::{Resource, ResourceId};
use pipeline::{Allowed, Outputs, Place, Scene};

use super::{Standing, View};
use crate::amber::number::{Number, Scalar};

/// The words of a run. Without `allowed`, each is exact.
pub(in crate::amber) struct Ending<'a> {
    scene: &'a Scene,
    is_output: Vec<bool>,
    outputs: &'a Outputs,
    allowed: Option<&'a Outputs<Allowed>>,
}

pub(super) struct Contents<'a> {
    pub view: &'a View,
    resource: &'a Resource,
    /// Neither is there for a resource that nothing can change.
    words: Option<&'a [u32]>,
    allowed: Option<&'a [Allowed]>,
}

/// One scalar.
pub(super) struct Held {
    pub scalar: Scalar,
    pub bits: u64,
    pub latitude: Latitude,
}

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Latitude {
    Exact,
    /// The least and the greatest bits of each range that it may be in.
    Within(Vec<[u64; 2]>),
    Unknown,
    Undefined,
}

impl<'a> Ending<'a> {
    pub fn new(scene: &'a Scene, outputs: &'a Outputs, allowed: Option<&'a Outputs<Allowed>>) -> Ending<'a> {
        let mut is_output = vec![false; scene.resources.len()];
        scene.outputs().for_each(|ResourceId(index)| is_output[index] = true);
        Ending { scene, is_output, outputs, allowed }
    }

    pub(super) fn contents(&self, view: &'a View) -> Contents<'a> {
        let (place, is_output) = (Place::Resource(view.resource), self.is_output[view.resource.0]);
        let words = is_output.then(|| self.outputs.words.get(&place).map_or(&[][..], Vec::as_slice));
        let allowed =
            self.allowed.filter(|_| is_output).map(|all| all.words.get(&place).map_or(&[][..], Vec::as_slice));
        Contents { view, resource: &self.scene[view.resource], words, allowed }
    }
}

impl Contents<'_> {
    /// The scalar at a bit of the buffer, as the script's type lays it out.
    pub fn at(&self, bit: usize, scalar: Scalar) -> Held {
        let Some(format) = self.resource.texels.map(|texels| texels.format) else {
            let first = scalar.bits().min(32 - bit as u32 % 32);
            let mut held = self.part(bit / 32, bit as u32 % 32, first, scalar.is_float());
            for (index, done) in (1..).zip((first..scalar.bits()).step_by(32)) {
                let higher = self.part(bit / 32 + index, 0, (scalar.bits() - done).min(32), scalar.is_float());
                held = joined(held, higher, done, scalar.is_float());
            }
            return Held { scalar, ..held };
        };
        let (texel, within) = (bit / (8 * self.view.layout.size), (bit % (8 * self.view.layout.size)) as u32);
        // A packed texel is one scalar, and padding is none.
        let mut channels: Vec<u32> = (0..format.channels).collect();
        channels.retain(|&channel| (within..within + scalar.bits()).contains(&format.offset(channel)));
        channels.sort_by_key(|&channel| format.offset(channel));
        let part = |&channel: &u32| {
            let index = texel * format.channels as usize + channel as usize;
            (self.part(index, 0, format.channel(channel).bits, scalar.is_float()), format.offset(channel) - within)
        };
        let whole = channels.iter().map(part).reduce(|(low, _), (high, shift)| (joined(low, high, shift, false), 0));
        whole.map_or(Held { scalar, bits: 0, latitude: Latitude::Exact }, |(held, _)| Held { scalar, ..held })
    }

    /// Some bits of one word.
    fn part(&self, index: usize, shift: u32, width: u32, is_float: bool) -> Held {
        let scalar = Scalar::Unsigned(width);
        let word = self.words.map_or(self.resource.words.get(index % self.resource.words.len()), |all| all.get(index));
        let bits = u64::from(word.copied().unwrap_or_default() >> shift) & scalar.mask();
        let allowed = self.allowed.map(|all| all.get(index).copied().unwrap_or(Allowed::Unknown));
        let latitude = match allowed {
            _ if word.is_none() => Latitude::Unknown,
            None | Some(Allowed::Exact(_)) => Latitude::Exact,
            Some(Allowed::Unknown) => Latitude::Unknown,
            Some(Allowed::Undefined) => Latitude::Undefined,
            Some(Allowed::Between { low, high }) => cut(&[[low, high]], shift, scalar.mask()),
            Some(Allowed::Float { low, high }) => cut(&float_words(low, high), shift, scalar.mask()),
            Some(Allowed::Bytes { low, high, undefined }) => {
                let mut bytes = (shift / 8..(shift + width).div_ceil(8)).map(|byte| byte as usize);
                let is_free = |byte: usize| (low[byte], high[byte]) == (0, 255);
                let [least, most] =
                    [low, high].map(|ends| u64::from(u32::from_le_bytes(ends) >> shift) & scalar.mask());
                match bytes.clone().any(|byte| undefined >> byte & 1 == 1) {
                    true => Latitude::Undefined,
                    _ if bytes.clone().all(|byte| low[byte] == high[byte]) => Latitude::Exact,
                    _ if !(shift | width).is_multiple_of(8) => Latitude::Unknown,
                    // The high bits of a float bound it.
                    _ if if is_float { bytes.next_back().is_some_and(is_free) } else { bytes.any(is_free) } => {
                        Latitude::Unknown
                    }
                    _ => Latitude::Within(vec![[least, most]]),
                }
            }
        };
        Held { scalar, bits, latitude }
    }
}

/// The ranges of the words of these floats. Either zero stands for both.
fn float_words(low: f32, high: f32) -> Vec<[u32; 2]> {
    let (size, sign) = (|value: f32| value.abs().to_bits(), 1 << 31);
    let positive = (high >= 0.0).then(|| [size(low.max(0.0)), size(high)]);
    positive.into_iter().chain((low <= 0.0).then(|| [sign | size(high.min(0.0)), sign | size(low)])).collect()
}

/// The latitude of some bits of a word that is in one of these ranges, which may wrap.
fn cut(ranges: &[[u32; 2]], shift: u32, mask: u64) -> Latitude {
    let mut cut = Vec::new();
    for &[low, high] in ranges {
        let (first, last) = (u64::from(low) >> shift, (u64::from(low) + u64::from(high.wrapping_sub(low))) >> shift);
        match (first & mask, last & mask) {
            _ if last - first >= mask => return Latitude::Unknown,
            (first, last) if first <= last => cut.push([first, last]),
            (first, last) => cut.extend([[first, mask], [0, last]]),
        }
    }
    Latitude::Within(cut)
}

/// `high` goes above the `shift` bits of `low`.
fn joined(low: Held, high: Held, shift: u32, is_float: bool) -> Held {
    let latitude = match (&low.latitude, &high.latitude) {
        (Latitude::Undefined, _) | (_, Latitude::Undefined) => Latitude::Undefined,
        (Latitude::Exact, Latitude::Exact) => Latitude::Exact,
        (_, Latitude::Unknown) => Latitude::Unknown,
        (Latitude::Unknown, _) if !is_float => Latitude::Unknown,
        _ => {
            let below = low.ranges().into_iter().reduce(|[a, b], [c, d]| [a.min(c), b.max(d)]);
            let [least, most] = below.unwrap_or([0, (1 << shift) - 1]);
            Latitude::Within(high.ranges().iter().map(|[a, b]| [a << shift | least, b << shift | most]).collect())
        }
    };
    Held { scalar: low.scalar, bits: high.bits << shift | low.bits, latitude }
}

/// For a message.
pub(super) fn shown(scalar: Scalar, number: Number) -> String {
    match number {
        Number::Float(value) if scalar.bits() < 64 => format!("{:?}", value as f32),
        Number::Float(value) => format!("{value:?}"),
        Number::Integer(value) => value.to_string(),
    }
}

impl Held {
    pub fn is_known(&self) -> bool {
        matches!(self.latitude, Latitude::Exact | Latitude::Within(_))
    }

    /// None if it is not known.
    pub fn ranges(&self) -> Vec<[u64; 2]> {
        match &self.latitude {
            Latitude::Exact => vec![[self.bits; 2]],
            Latitude::Within(ranges) => ranges.clone(),
            _ => Vec::new(),
        }
    }

    /// The same, cut at the sign so that values rise or fall throughout each.
    pub fn monotonic_ranges(&self) -> impl Iterator<Item = [u64; 2]> {
        let sign = 1 << (self.scalar.bits() - 1);
        let halves = move |[low, high]: [u64; 2]| [[low, high.min(sign - 1)], [low.max(sign), high]];
        self.ranges().into_iter().flat_map(halves).filter(|[low, high]| low <= high)
    }

    pub fn describe(&self) -> String {
        match self.latitude {
            Latitude::Unknown => "a value that correct drivers may differ on".into(),
            Latitude::Undefined => "an undefined value".into(),
            _ => shown(self.scalar, self.scalar.decode(self.bits)),
        }
    }

    /// `holds` is true of an interval that has `expected` in it or at its end, or of all but such an interval.
    pub fn standing(
        &self,
        read: impl Fn(u64) -> Number,
        expected: Number,
        holds: impl Fn(Number) -> bool,
        describe: impl Fn(&str) -> String,
    ) -> Standing {
        if self.is_known() && holds(read(self.bits)) {
            return Standing::Met;
        }
        let may_hold = |ends: [u64; 2]| {
            let [a, b] = ends.map(&read);
            let spans_it = a.order(expected).zip(b.order(expected)).is_none_or(|(a, b)| a != b);
            holds(a) || holds(b) || (ends[0] != ends[1] && spans_it)
        };
        let text = describe(&self.describe());
        match self.latitude {
            Latitude::Unknown | Latitude::Undefined => Standing::Open(text),
            _ if self.monotonic_ranges().any(may_hold) => Standing::Open(text + ", but a correct driver may meet it"),
            _ => Standing::Failed(text),
        }
    }
}
