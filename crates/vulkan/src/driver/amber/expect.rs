//! A script's expectations. None of them rules out a word that a correct driver may give.

use pipeline::interface::{Encoding, Format};
use pipeline::{Allowed, Place};

use super::resources::WORD;
use super::{Expectation, Script};

/// A multiple of the channels of every format, since a check must start at a texel.
pub(super) const VALUES_A_LINE: usize = 16;

/// The least normal 16-bit float. Amber reads any smaller one as zero.
const LEAST_HALF: f64 = 1.0 / 16384.0;

/// One of the script's buffers that the shader may write.
pub(super) struct Output {
    pub name: String,
    pub place: Place,
    pub format: Format,
    /// A bit for each channel that the shader declares.
    pub written: u8,
}

/// The least and the greatest value of a channel, as Amber reads them.
type Range = [f64; 2];

impl Script {
    pub(super) fn expect(&mut self, Expectation { inputs, allowed, wrong }: Expectation) {
        let width = inputs.framebuffer.map_or(1, |[width, _]| width as usize);
        let mut shows_wrong_word = false;
        for output in &self.outputs {
            let Some(allowed) = allowed.words.get(&output.place) else { continue };
            let texels = output.texels(allowed);
            self.commands.extend(output.lines(&texels, width));

            let words = wrong.and_then(|wrong| wrong.words.get(&output.place)).into_iter().flatten();
            for (index, (&word, _)) in words.zip(allowed).enumerate().filter(|(_, (word, each))| !each.admits(**word)) {
                let is_checked = match output.place {
                    Place::Pixels => !texels[index].is_empty(),
                    _ => {
                        let (channels, value) = (output.format.channels as usize, as_checked(output.format, word));
                        let range = texels[index / channels].get(index % channels);
                        range.is_some_and(|&[low, high]| !(low..=high).contains(&value))
                    }
                };
                // What no range of words covers, such as a float near zero, is at least not this.
                if !is_checked && output.format == WORD {
                    self.commands.push(format!("EXPECT {} IDX {} NE {word}", output.name, 4 * index));
                }
                shows_wrong_word |= is_checked || output.format == WORD;
            }
        }
        if wrong.is_some() && !shows_wrong_word {
            self.gaps.insert("a check of the words that are wrong".into());
        }
    }
}

impl Output {
    pub fn whole(name: &str, place: Place, format: Format) -> Output {
        Output { name: name.into(), place, format, written: 0b1111 }
    }

    /// The ranges of each texel's first channels, as far as there is something to check.
    fn texels(&self, allowed: &[Allowed]) -> Vec<Vec<Range>> {
        let channels: Vec<Allowed> = match self.place {
            Place::Pixels => allowed.iter().flat_map(|&pixel| [0, 1, 2, 3].map(|byte| byte_of(pixel, byte))).collect(),
            _ => allowed.to_vec(),
        };
        let texel = |channels: &[Allowed]| {
            let known = |(channel, &allowed)| range(self.format, allowed).filter(|_| self.written >> channel & 1 == 1);
            let ranges: Vec<Option<Range>> = channels.iter().enumerate().map(known).collect();
            // A pixel is checked whole. No range admits every float, so a check ends before one that is unknown.
            let end = ranges.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
            let end = if end > 0 && self.place == Place::Pixels { ranges.len() } else { end };
            ranges[..end].iter().map_while(|range| range.or(any_integer(self.format))).collect()
        };
        channels.chunks(self.format.channels as usize).map(texel).collect()
    }

    fn lines(&self, texels: &[Vec<Range>], width: usize) -> Vec<String> {
        let (name, Format { channels, bits, .. }) = (&self.name, self.format);
        let is_pixels = self.place == Place::Pixels;
        let is_exact = |ranges: &[Range]| ranges.iter().all(|[low, high]| low == high);
        let per_line = if is_pixels { width } else { VALUES_A_LINE / channels as usize };
        let checked = texels.iter().enumerate().filter(|(_, ranges)| !ranges.is_empty());
        let checked: Vec<(usize, &[Range])> = checked.map(|(at, ranges)| (at, &ranges[..])).collect();
        let joins = |&(at, first): &(usize, &[Range]), &(next, second): &(usize, &[Range])| {
            let is_alike = is_exact(first) == is_exact(second) && (!is_pixels || first == second && is_exact(first));
            next == at + 1 && first.len() == channels as usize && next % per_line != 0 && is_alike
        };
        let mut lines = Vec::new();
        for run in checked.chunk_by(joins) {
            let values = |texels: &[(usize, &[Range])], end: usize| {
                let ranges = texels.iter().flat_map(|(_, ranges)| *ranges);
                ranges.map(|range| literal(self.format, range[end])).collect::<Vec<_>>().join(" ")
            };
            let (at, is_exact) = (run[0].0, is_exact(run[0].1));
            let head = format!("EXPECT {name} IDX {}", at * (channels * bits / 8) as usize);
            if is_exact && is_pixels {
                let (x, y, colour) = (at % width, at / width, values(&run[..1], 0));
                lines.push(format!("EXPECT {name} IDX {x} {y} SIZE {} 1 EQ_RGBA {colour}", run.len()));
            } else if is_exact {
                lines.push(format!("{head} EQ {}", values(run, 0)));
            } else {
                lines.extend([format!("{head} GE {}", values(run, 0)), format!("{head} LE {}", values(run, 1))]);
            }
            // A NaN passes all of those, and fails only this.
            if is_float(self.format) {
                let others =
                    run.iter().flat_map(|(_, ranges)| *ranges).map(|&range| literal(self.format, outside(range)));
                lines.push(format!("{head} NE {}", others.collect::<Vec<_>>().join(" ")));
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

fn byte_of(pixel: Allowed, byte: usize) -> Allowed {
    match pixel {
        Allowed::Exact(word) => Allowed::Exact(word.to_le_bytes()[byte].into()),
        Allowed::Bytes { low, high, .. } if (low[byte], high[byte]) != (0, 255) => {
            Allowed::Between { low: low[byte].into(), high: high[byte].into() }
        }
        _ => Allowed::Unknown,
    }
}

fn range(format: Format, allowed: Allowed) -> Option<Range> {
    let is_ordered = |[low, high]: &Range| low.is_finite() && high.is_finite() && low <= high;
    let stored = match allowed {
        _ if is_float(format) && format.bits == 16 => return half_range(format, allowed).filter(is_ordered),
        Allowed::Float { low, high } if is_float(format) => return Some([low.into(), high.into()]).filter(is_ordered),
        // The bits of floats of one sign are in the order of their size.
        Allowed::Float { low, high } if low > 0.0 => [low.to_bits(), high.to_bits()],
        Allowed::Float { low, high } if high < 0.0 => [high.to_bits(), low.to_bits()],
        Allowed::Exact(word) => [word; 2],
        Allowed::Between { low, high } if !is_float(format) => [low, high],
        _ => return None,
    };
    Some(stored.map(|word| value_of(format, word))).filter(is_ordered)
}

fn half_range(format: Format, allowed: Allowed) -> Option<Range> {
    let stored = match allowed {
        Allowed::Exact(word) => [word; 2],
        Allowed::Between { low, high } if low <= high && high <= format.mask() && low >> 15 == high >> 15 => {
            [low, high]
        }
        _ => return None,
    };
    let [first, last] = stored.map(|word| as_checked(format, word));
    Some(if first > last { [last, first] } else { [first, last] })
}

/// What Amber compares for a stored channel.
fn as_checked(format: Format, stored: u32) -> f64 {
    let value = value_of(format, stored);
    if is_float(format) && format.bits == 16 && value.abs() < LEAST_HALF { 0.0 } else { value }
}

fn any_integer(format: Format) -> Option<Range> {
    let half = f64::from(format.mask() / 2 + 1);
    match format.encoding {
        Encoding::Float | Encoding::Depth => None,
        Encoding::Signed | Encoding::Snorm => Some([-half, half - 1.0]),
        Encoding::Unsigned | Encoding::Unorm | Encoding::Srgb => Some([0.0, format.mask().into()]),
    }
}

fn is_float(format: Format) -> bool {
    matches!(format.encoding, Encoding::Float | Encoding::Depth)
}

/// Amber takes the channels of a normalised format as the integers that are stored.
pub(super) fn value_of(format: Format, stored: u32) -> f64 {
    match format.encoding {
        Encoding::Float | Encoding::Depth => f32::from_bits(format.decode(stored)).into(),
        Encoding::Signed | Encoding::Snorm => {
            (Format { encoding: Encoding::Signed, ..format }.decode(stored) as i32).into()
        }
        Encoding::Unsigned | Encoding::Unorm | Encoding::Srgb => stored.into(),
    }
}

/// Only a point makes a number a float.
pub(super) fn literal(format: Format, value: f64) -> String {
    if is_float(format) && value.fract() == 0.0 { format!("{value:.1}") } else { value.to_string() }
}
