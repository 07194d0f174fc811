//! A wrong result beside the right one: `differences.json`, and pictures of a fragment shader's pixels.

use std::path::Path;

use interp::Results;
use pipeline::{Allowed, Outputs, Place};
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

pub(super) fn write(folder: &Path, expected: &Results, actual: &Outputs, framebuffer: Option<[u32; 2]>) -> Result<()> {
    files::write(&folder.join("expected.json"), expected.to_json().to_string().as_bytes())?;
    files::write(&folder.join("actual.json"), actual.to_json().to_string().as_bytes())?;
    let mut all = Vec::new();
    for (place, allowed) in &expected.allowed.words {
        let Some(words) = actual.words.get(place).filter(|words| words.len() == allowed.len()) else { continue };
        let is_wrong = |index: &usize| !allowed[*index].admits(words[*index]);
        let wrong: Vec<usize> = (0..words.len()).filter(is_wrong).collect();
        let size = framebuffer.filter(|_| *place == Place::Pixels);
        if let Some(size) = size.filter(|_| !wrong.is_empty()) {
            let mask: Vec<u32> =
                (0..words.len()).map(|index| if is_wrong(&index) { WRONG_PIXEL } else { RIGHT_PIXEL }).collect();
            files::write_png(&folder.join("expected.png"), size, &expected.outputs.words[place])?;
            files::write_png(&folder.join("actual.png"), size, words)?;
            files::write_png(&folder.join("difference.png"), size, &mask)?;
        }
        let first = wrong.iter().take(MAX_LISTED).map(|&index| match size {
            Some([width, _]) => Word::of_pixel(index, width as usize, allowed[index], words[index]),
            None => Word::new(index, allowed[index], words[index]),
        });
        let first: Vec<Word> = first.collect();
        if !first.is_empty() {
            all.push(Differences { place: place.to_string(), words: words.len(), wrong: wrong.len(), first });
        }
    }
    super::write_json(&folder.join(DIFFERENCES), &all)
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
