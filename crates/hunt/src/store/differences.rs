//! A wrong result beside the right one: `differences.json`, and pictures of a fragment shader's pixels or of a scene's image.

use std::path::Path;

use interp::Results;
use pipeline::interface::Format;
use pipeline::scene::{Shape, Texels};
use pipeline::{Allowed, Inputs, Number, Outputs, Place};
use serde::{Deserialize, Serialize};

use crate::Result;

pub(crate) const DIFFERENCES: &str = "differences.json";

/// Of each output.
const MAX_LISTED: usize = 32;

const WRONG_PIXEL: u32 = u32::from_le_bytes([255, 48, 64, 255]);
const RIGHT_PIXEL: u32 = u32::from_le_bytes([32, 36, 44, 255]);

/// The wrong words of one output.
#[derive(Serialize, Deserialize)]
pub(crate) struct Differences {
    place: String,
    words: usize,
    wrong: usize,
    first: Vec<Word>,
}

#[derive(Serialize, Deserialize)]
struct Word {
    at: String,
    expected: String,
    actual: String,
}

pub(super) fn write(folder: &Path, expected: &Results, actual: &Outputs, inputs: &Inputs) -> Result<()> {
    files::write(&folder.join("expected.json"), expected.to_json().to_string().as_bytes())?;
    files::write(&folder.join("actual.json"), actual.to_json().to_string().as_bytes())?;
    let (mut all, mut has_pictures) = (Vec::new(), false);
    for (place, allowed) in &expected.allowed.words {
        let Some(words) = actual.words.get(place).filter(|words| words.len() == allowed.len()) else { continue };
        let is_wrong = |index: &usize| !allowed[*index].admits(words[*index]);
        let wrong: Vec<usize> = (0..words.len()).filter(is_wrong).collect();
        let resource =
            if let Place::Resource(id) = *place { inputs.scene.as_ref().map(|scene| &scene[id]) } else { None };
        let (texels, size) =
            (resource.and_then(|it| it.texels), inputs.framebuffer.filter(|_| *place == Place::Pixels));
        let picture = texels.filter(is_picture).map(|Texels { size: [width, height, _], .. }| [width, height]).or(size);
        if let Some(size) = picture.filter(|_| !wrong.is_empty() && !std::mem::replace(&mut has_pictures, true)) {
            let (channels, format) = (texels.map_or(1, |it| it.format.channels as usize), texels.map(|it| it.format));
            let mut mask = vec![RIGHT_PIXEL; words.len() / channels];
            wrong.iter().for_each(|index| mask[index / channels] = WRONG_PIXEL);
            let pixels = |words: &[u32]| format.map_or_else(|| words.to_vec(), |format| as_pixels(format, words));
            files::write_png(&folder.join("expected.png"), size, &pixels(&expected.outputs.words[place]))?;
            files::write_png(&folder.join("actual.png"), size, &pixels(words))?;
            files::write_png(&folder.join("difference.png"), size, &mask)?;
        }
        let first = wrong.iter().take(MAX_LISTED).map(|&index| match (size, texels) {
            (Some([width, _]), _) => Word::of_pixel(index, width as usize, allowed[index], words[index]),
            (_, Some(texels)) => {
                Word { at: channel_at(texels, index), ..Word::new(index, allowed[index], words[index]) }
            }
            _ => Word::new(index, allowed[index], words[index]),
        });
        let first: Vec<Word> = first.collect();
        if !first.is_empty() {
            all.push(Differences {
                place: resource.map_or_else(|| place.to_string(), |it| it.name.clone()),
                words: words.len(),
                wrong: wrong.len(),
                first,
            });
        }
    }
    super::write_json(&folder.join(DIFFERENCES), &all)
}

fn is_picture(texels: &Texels) -> bool {
    texels.shape == Shape::D2 && texels.size[2] == 1 && texels.format.number() == Number::Float
}

/// Opaque, since a target's alpha seldom says what is to be seen.
fn as_pixels(format: Format, words: &[u32]) -> Vec<u32> {
    let pixel = |texel: &[u32]| {
        let byte = |(channel, &word)| Format::RGBA8.encode(format.channel(channel).decode(word)) << (8 * channel);
        (0..3).zip(texel).map(byte).fold(0xff00_0000, |pixel, byte| pixel | byte)
    };
    words.chunks(format.channels as usize).map(pixel).collect()
}

fn channel_at(Texels { format, size: [width, height, _], .. }: Texels, index: usize) -> String {
    let (texel, channel) = (index as u32 / format.channels, ["R", "G", "B", "A"][index % format.channels as usize]);
    format!("{channel} of texel ({}, {}, {})", texel % width, texel / width % height, texel / width / height)
}

impl Word {
    fn new(index: usize, expected: Allowed, actual: u32) -> Word {
        let actual = match expected {
            Allowed::Float { .. } => format!("{:?} ({actual:#010x})", f32::from_bits(actual)),
            _ => Allowed::Exact(actual).to_string(),
        };
        Word { at: format!("word {index}"), expected: expected.to_string(), actual }
    }

    fn of_pixel(index: usize, width: usize, expected: Allowed, actual: u32) -> Word {
        let channels = |allowed| {
            let by_bytes = match allowed {
                Allowed::Exact(word) => {
                    Allowed::Bytes { low: word.to_le_bytes(), high: word.to_le_bytes(), undefined: 0 }
                }
                other => other,
            };
            by_bytes.to_string().replace("the bytes", "RGBA")
        };
        let at = format!("pixel ({}, {})", index % width, index / width);
        Word { at, expected: channels(expected), actual: channels(Allowed::Exact(actual)) }
    }
}
