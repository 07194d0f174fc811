//! A script's expectations. None of them rules out a word that a correct driver may give.

use pipeline::interface::{Encoding, Format};
use pipeline::scene::{ResourceId, Shape};
use pipeline::{Allowed, Outputs, Place};
use spirv::ExecutionModel;

use super::Writer;
use super::resources::WORD;
use crate::amber::number::{LEAST_HALF, Number, Scalar, little_endian};
use crate::amber::statements::VALUES_A_LINE;

/// One of the script's buffers that a command may write.
struct Output {
    name: String,
    /// As the scene has it.
    format: Format,
    /// A row's, if it has pixels that `EQ_RGBA` can check.
    width: Option<usize>,
    /// A bit for each channel that Amber leaves as the scene does.
    kept: u8,
}

/// The least and the greatest value of a channel, as Amber reads them.
type Range = [f64; 2];

impl Writer<'_> {
    pub(super) fn expect(&mut self, allowed: &Outputs<Allowed>, wrong: Option<&Outputs>) {
        let mut shows_wrong_word = false;
        for (place, allowed) in &allowed.words {
            let Some(output) = self.output(*place) else { continue };
            let (texels, channels) = (output.texels(allowed), output.format.channels as usize);
            self.text.commands.extend(output.lines(&texels));

            let words = wrong.and_then(|wrong| wrong.words.get(place)).into_iter().flatten();
            for (index, (&word, _)) in words.zip(allowed).enumerate().filter(|(_, (word, each))| !each.admits(**word)) {
                let (ranges, channel) = (&texels[index / channels], (index % channels) as u32);
                let is_checked = match output.format.is_packed() {
                    true => !ranges.is_empty(),
                    false => ranges
                        .get(output.position(channel))
                        .is_some_and(|&[low, high]| !(low..=high).contains(&as_checked(output.scalar(), word))),
                };
                // What no range of words covers, such as a float near zero, is at least not this.
                if !is_checked && output.format == WORD {
                    self.text.commands.push(format!("EXPECT {} IDX {} NE {word}", output.name, 4 * index));
                }
                shows_wrong_word |= is_checked || output.format == WORD;
            }
        }
        if wrong.is_some() && !shows_wrong_word {
            self.text.gaps.insert("a check of the words that are wrong".into());
        }
    }

    fn output(&self, place: Place) -> Option<Output> {
        let Place::Resource(id) = place else { return None };
        let (name, texels) = (self.resources.get(&id)?.clone(), self.scene[id].texels);
        let format = texels.map_or(WORD, |texels| texels.format);
        let is_colour =
            (format.channels, format.bits, format.encoding) == (4, 8, Encoding::Unorm) && !format.is_packed();
        let width =
            texels.filter(|it| is_colour && (it.shape, it.size[2]) == (Shape::D2, 1)).map(|it| it.size[0] as usize);
        Some(Output { name, format, width, kept: self.kept_channels(id) })
    }

    /// Amber has no write mask, so a channel that a fragment shader does not declare is undefined there.
    fn kept_channels(&self, id: ResourceId) -> u8 {
        let mut kept = 0b1111;
        for (pipeline, stages) in self.scene.pipelines.iter().zip(&self.stages) {
            let fragment = stages.iter().map(|it| it.interface()).find(|it| it.stage == ExecutionModel::Fragment);
            let declared = fragment.map(|fragment| fragment.colour_targets()).unwrap_or_default();
            for colour in pipeline.graphics.iter().flat_map(|it| &it.colours).filter(|colour| colour.resource == id) {
                kept &= declared.iter().find(|it| it.location == colour.location).map_or(0, |it| it.components);
            }
        }
        kept
    }
}

impl Output {
    /// What a script gives: a channel, or a packed texel.
    fn scalar(&self) -> Scalar {
        if self.format.is_packed() { Scalar::Unsigned(32) } else { Scalar::of_channel(self.format, 0) }
    }

    /// A script gives channels as they lie in memory. This also turns such a position into its channel.
    fn position(&self, channel: u32) -> usize {
        (self.format.offset(channel) / self.format.bits) as usize
    }

    /// The ranges of each texel's first values, as far as there is something to check.
    fn texels(&self, allowed: &[Allowed]) -> Vec<Vec<Range>> {
        let texel = |channels: &[Allowed]| {
            let kept = |channel: usize| channels.get(channel).copied().filter(|_| self.kept >> channel & 1 == 1);
            if self.format.is_packed() {
                let exact = |channel| if let Some(Allowed::Exact(word)) = kept(channel) { Some(word) } else { None };
                let words: Option<Vec<u32>> = (0..self.format.channels as usize).map(exact).collect();
                return Vec::from_iter(words.map(|words| [little_endian(&self.format.pack(&words)) as f64; 2]));
            }
            let known = |position| range(self.scalar(), kept(self.position(position))?);
            let ranges: Vec<Option<Range>> = (0..self.format.channels).map(known).collect();
            // A pixel is checked whole. No range admits every float, so a check ends before one that is unknown.
            let end = ranges.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
            let end = if end > 0 && self.width.is_some() { ranges.len() } else { end };
            ranges[..end].iter().map_while(|range| range.or(any_integer(self.scalar()))).collect()
        };
        allowed.chunks(self.format.channels as usize).map(texel).collect()
    }

    fn lines(&self, texels: &[Vec<Range>]) -> Vec<String> {
        let (name, scalar, texel_bytes) = (&self.name, self.scalar(), self.format.texel_bytes() as usize);
        let is_exact = |ranges: &[Range]| ranges.iter().all(|[low, high]| low == high);
        let per_texel = texel_bytes / scalar.bytes();
        let per_line = self.width.unwrap_or(VALUES_A_LINE / per_texel);
        let checked = texels.iter().enumerate().filter(|(_, ranges)| !ranges.is_empty());
        let checked: Vec<(usize, &[Range])> = checked.map(|(at, ranges)| (at, &ranges[..])).collect();
        let joins = |&(at, first): &(usize, &[Range]), &(next, second): &(usize, &[Range])| {
            let is_run = self.width.is_none() || first == second && is_exact(first);
            let is_alike = is_exact(first) == is_exact(second) && is_run;
            next == at + 1 && first.len() == per_texel && next % per_line != 0 && is_alike
        };
        let literal =
            |value: f64| if scalar.is_float() { Number::Float(value) } else { Number::Integer(value as i128) };
        let mut lines = Vec::new();
        for run in checked.chunk_by(joins) {
            let values = |pick: fn(Range) -> f64| {
                let ranges = run.iter().flat_map(|(_, ranges)| *ranges);
                ranges.map(|&range| literal(pick(range)).to_string()).collect::<Vec<_>>().join(" ")
            };
            let (at, first) = run[0];
            let head = format!("EXPECT {name} IDX {}", at * texel_bytes);
            match self.width {
                Some(width) if is_exact(first) => {
                    let colour = [0, 1, 2, 3].map(|channel| first[self.position(channel)][0].to_string()).join(" ");
                    lines.push(format!(
                        "EXPECT {name} IDX {} {} SIZE {} 1 EQ_RGBA {colour}",
                        at % width,
                        at / width,
                        run.len()
                    ));
                }
                _ if is_exact(first) => lines.push(format!("{head} EQ {}", values(|[low, _]| low))),
                _ => lines.extend([
                    format!("{head} GE {}", values(|[low, _]| low)),
                    format!("{head} LE {}", values(|[_, high]| high)),
                ]),
            }
            // In Amber, a NaN passes all of those, and fails only this.
            if scalar.is_float() {
                lines.push(format!("{head} NE {}", values(outside)));
            }
        }
        lines
    }
}

/// A float well outside the range, or at least at one end of all floats.
fn outside([low, high]: Range) -> f64 {
    let beyond = [-1.0, 1.0, 2.0 * low, 2.0 * high].into_iter().map(|value| f64::from(value as f32));
    beyond.filter(|value| value.is_finite()).find(|value| !(low..=high).contains(value)).unwrap_or(f32::MAX.into())
}

fn range(scalar: Scalar, allowed: Allowed) -> Option<Range> {
    let is_ordered = |[low, high]: &Range| low.is_finite() && high.is_finite() && low <= high;
    let stored = match allowed {
        Allowed::Exact(word) => [word; 2],
        Allowed::Between { low, high } if scalar == Scalar::Float(16) => {
            let has_one_sign = low <= high && u64::from(high) <= scalar.mask() && low >> 15 == high >> 15;
            has_one_sign.then_some(if low >> 15 == 1 { [high, low] } else { [low, high] })?
        }
        _ if scalar == Scalar::Float(16) => return None,
        Allowed::Float { low, high } if scalar.is_float() => return Some([low.into(), high.into()]).filter(is_ordered),
        // The bits of floats of one sign are in the order of their size.
        Allowed::Float { low, high } if low > 0.0 => [low.to_bits(), high.to_bits()],
        Allowed::Float { low, high } if high < 0.0 => [high.to_bits(), low.to_bits()],
        Allowed::Between { low, high } if !scalar.is_float() => [low, high],
        _ => return None,
    };
    Some(stored.map(|word| as_checked(scalar, word))).filter(is_ordered)
}

/// What Amber compares for a stored channel.
fn as_checked(scalar: Scalar, stored: u32) -> f64 {
    let value = scalar.decode(u64::from(stored) & scalar.mask()).to_f64();
    if scalar == Scalar::Float(16) && value.abs() < LEAST_HALF { 0.0 } else { value }
}

fn any_integer(scalar: Scalar) -> Option<Range> {
    let half = (scalar.mask() / 2 + 1) as f64;
    match scalar {
        Scalar::Float(_) => None,
        Scalar::Signed(_) => Some([-half, half - 1.0]),
        Scalar::Unsigned(_) => Some([0.0, scalar.mask() as f64]),
    }
}
