//! What a buffer holds at the end of a run, and how far a correct driver may be from that.

use pipeline::scene::{Resource, ResourceId};
use pipeline::{Allowed, Outputs, Place, Scene};

use super::{Status, View};
use crate::amber::number::{Number, Scalar};

/// The words of a run. Without `allowed`, each is exact.
pub(in crate::amber) struct FinalState<'a> {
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
pub(super) struct Observed {
    pub scalar: Scalar,
    pub bits: u64,
    pub bounds: Bounds,
}

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Bounds {
    Exact,
    /// The least and the greatest bits of each range that it may be in.
    Within(Vec<[u64; 2]>),
    Unknown,
    Undefined,
}

impl<'a> FinalState<'a> {
    pub fn new(scene: &'a Scene, outputs: &'a Outputs, allowed: Option<&'a Outputs<Allowed>>) -> FinalState<'a> {
        let mut is_output = vec![false; scene.resources.len()];
        scene.outputs().for_each(|ResourceId(index)| is_output[index] = true);
        FinalState { scene, is_output, outputs, allowed }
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
    pub fn at(&self, bit: usize, scalar: Scalar) -> Observed {
        let Some(format) = self.resource.texels.map(|texels| texels.format) else {
            let first = scalar.bits().min(32 - bit as u32 % 32);
            let mut observed = self.part(bit / 32, bit as u32 % 32, first, scalar.is_float());
            for (index, done) in (1..).zip((first..scalar.bits()).step_by(32)) {
                let higher = self.part(bit / 32 + index, 0, (scalar.bits() - done).min(32), scalar.is_float());
                observed = joined(observed, higher, done, scalar.is_float());
            }
            return Observed { scalar, ..observed };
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
        whole.map_or(Observed { scalar, bits: 0, bounds: Bounds::Exact }, |(observed, _)| Observed {
            scalar,
            ..observed
        })
    }

    /// Some bits of one word.
    fn part(&self, index: usize, shift: u32, width: u32, is_float: bool) -> Observed {
        let scalar = Scalar::Unsigned(width);
        let word = self.words.map_or(self.resource.words.get(index % self.resource.words.len()), |all| all.get(index));
        let bits = u64::from(word.copied().unwrap_or_default() >> shift) & scalar.mask();
        let allowed = self.allowed.map(|all| all.get(index).copied().unwrap_or(Allowed::Unknown));
        let bounds = match allowed {
            _ if word.is_none() => Bounds::Unknown,
            None | Some(Allowed::Exact(_)) => Bounds::Exact,
            Some(Allowed::Unknown) => Bounds::Unknown,
            Some(Allowed::Undefined) => Bounds::Undefined,
            Some(Allowed::Between { low, high }) => cut(&[[low, high]], shift, scalar.mask()),
            Some(Allowed::Float { low, high }) => cut(&float_words(low, high), shift, scalar.mask()),
            Some(Allowed::Bytes { low, high, undefined }) => {
                let mut bytes = (shift / 8..(shift + width).div_ceil(8)).map(|byte| byte as usize);
                let is_free = |byte: usize| (low[byte], high[byte]) == (0, 255);
                let [least, most] =
                    [low, high].map(|ends| u64::from(u32::from_le_bytes(ends) >> shift) & scalar.mask());
                match bytes.clone().any(|byte| undefined >> byte & 1 == 1) {
                    true => Bounds::Undefined,
                    _ if bytes.clone().all(|byte| low[byte] == high[byte]) => Bounds::Exact,
                    _ if !(shift | width).is_multiple_of(8) => Bounds::Unknown,
                    // The high bits of a float bound it.
                    _ if if is_float { bytes.next_back().is_some_and(is_free) } else { bytes.any(is_free) } => {
                        Bounds::Unknown
                    }
                    _ => Bounds::Within(vec![[least, most]]),
                }
            }
        };
        Observed { scalar, bits, bounds }
    }
}

/// The ranges of the words of these floats. Either zero stands for both.
fn float_words(low: f32, high: f32) -> Vec<[u32; 2]> {
    let (size, sign) = (|value: f32| value.abs().to_bits(), 1 << 31);
    let positive = (high >= 0.0).then(|| [size(low.max(0.0)), size(high)]);
    positive.into_iter().chain((low <= 0.0).then(|| [sign | size(high.min(0.0)), sign | size(low)])).collect()
}

/// The bounds of some bits of a word that is in one of these ranges, which may wrap.
fn cut(ranges: &[[u32; 2]], shift: u32, mask: u64) -> Bounds {
    let mut cut = Vec::new();
    for &[low, high] in ranges {
        let (first, last) = (u64::from(low) >> shift, (u64::from(low) + u64::from(high.wrapping_sub(low))) >> shift);
        match (first & mask, last & mask) {
            _ if last - first >= mask => return Bounds::Unknown,
            (first, last) if first <= last => cut.push([first, last]),
            (first, last) => cut.extend([[first, mask], [0, last]]),
        }
    }
    Bounds::Within(cut)
}

/// `high` goes above the `shift` bits of `low`.
fn joined(low: Observed, high: Observed, shift: u32, is_float: bool) -> Observed {
    let bounds = match (&low.bounds, &high.bounds) {
        (Bounds::Undefined, _) | (_, Bounds::Undefined) => Bounds::Undefined,
        (Bounds::Exact, Bounds::Exact) => Bounds::Exact,
        (_, Bounds::Unknown) => Bounds::Unknown,
        (Bounds::Unknown, _) if !is_float => Bounds::Unknown,
        _ => {
            let below = low.ranges().into_iter().reduce(|[a, b], [c, d]| [a.min(c), b.max(d)]);
            let [least, most] = below.unwrap_or([0, (1 << shift) - 1]);
            Bounds::Within(high.ranges().iter().map(|[a, b]| [a << shift | least, b << shift | most]).collect())
        }
    };
    Observed { scalar: low.scalar, bits: high.bits << shift | low.bits, bounds }
}

/// For a message.
pub(super) fn shown(scalar: Scalar, number: Number) -> String {
    match number {
        Number::Float(value) if scalar.bits() < 64 => format!("{:?}", value as f32),
        Number::Float(value) => format!("{value:?}"),
        Number::Integer(value) => value.to_string(),
    }
}

impl Observed {
    pub fn is_known(&self) -> bool {
        matches!(self.bounds, Bounds::Exact | Bounds::Within(_))
    }

    /// None if it is not known.
    pub fn ranges(&self) -> Vec<[u64; 2]> {
        match &self.bounds {
            Bounds::Exact => vec![[self.bits; 2]],
            Bounds::Within(ranges) => ranges.clone(),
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
        match self.bounds {
            Bounds::Unknown => "a value that correct drivers may differ on".into(),
            Bounds::Undefined => "an undefined value".into(),
            _ => shown(self.scalar, self.scalar.decode(self.bits)),
        }
    }

    /// `holds` is true of an interval that has `expected` in it or at its end, or of all but such an interval.
    pub fn status(
        &self,
        read: impl Fn(u64) -> Number,
        expected: Number,
        holds: impl Fn(Number) -> bool,
        describe: impl Fn(&str) -> String,
    ) -> Status {
        if self.is_known() && holds(read(self.bits)) {
            return Status::Met;
        }
        let may_hold = |ends: [u64; 2]| {
            let [a, b] = ends.map(&read);
            let spans_it = a.order(expected).zip(b.order(expected)).is_none_or(|(a, b)| a != b);
            holds(a) || holds(b) || (ends[0] != ends[1] && spans_it)
        };
        let text = describe(&self.describe());
        match self.bounds {
            Bounds::Unknown | Bounds::Undefined => Status::Open(text),
            _ if self.monotonic_ranges().any(may_hold) => Status::Open(text + ", but a correct driver may meet it"),
            _ => Status::Failed(text),
        }
    }
}
