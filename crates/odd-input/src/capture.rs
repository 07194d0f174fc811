//! Writes Fossilize archives, for tests and benchmarks.

use std::io::Write;

use flate2::{Compression, write::ZlibEncoder};
use serde_json::{Value, json};

pub const HEADER: &[u8] = b"\x81FOSSILIZEDB\0\0\0\x06";

pub const VERTEX: u32 = 0x1;
pub const FRAGMENT: u32 = 0x10;
pub const COMPUTE: u32 = 0x20;

#[derive(Clone)]
pub struct Entry {
    pub tag: u64,
    pub hash: u64,
    pub body: Vec<u8>,
}

impl Entry {
    /// `kind` is the key of the JSON, such as `graphicsPipelines`.
    pub fn new(kind: &str, hash: u64, object: Value) -> Entry {
        let kinds = ["setLayouts", "pipelineLayouts", "shaderModules", "", "graphicsPipelines", "computePipelines"];
        let tag = kinds.iter().position(|each| *each == kind).map_or(9, |position| 2 + position as u64);
        Entry { tag, hash, body: json!({"version": 6, kind: {handle(hash): object}}).to_string().into() }
    }

    pub fn module(hash: u64, words: &[u32]) -> Entry {
        let mut coded = Vec::new();
        for mut word in words.iter().copied() {
            while word > 0x7f {
                coded.push(word as u8 | 0x80);
                word >>= 7;
            }
            coded.push(word as u8);
        }
        let sizes = json!({"varintOffset": 0, "varintSize": coded.len(), "codeSize": 4 * words.len(), "flags": 0});
        let entry = Entry::new("shaderModules", hash, sizes);
        Entry { body: [entry.body, vec![0], coded].join(&[][..]), ..entry }
    }

    /// As it lies in a file: compressed and with a checksum, or with neither.
    pub fn bytes(&self, is_packed: bool) -> Vec<u8> {
        let pack = || {
            let mut packer = ZlibEncoder::new(Vec::new(), Compression::fast());
            packer.write_all(&self.body).and_then(|()| packer.finish()).unwrap()
        };
        let stored = if is_packed { pack() } else { self.body.clone() };
        let (method, checksum) = if is_packed { (2, crc32fast::hash(&stored)) } else { (1, 0) };
        let numbers = [stored.len() as u32, method, checksum, self.body.len() as u32].map(u32::to_le_bytes);
        [format!("{:024x}{:016x}", self.tag, self.hash).as_bytes(), numbers.as_flattened(), &stored].concat()
    }
}

pub fn handle(hash: u64) -> String {
    format!("{hash:016x}")
}

pub fn stage(flag: u32, module: u64) -> Value {
    json!({"flags": 0, "stage": flag, "module": handle(module), "name": "main"})
}

pub fn archive(entries: &[Entry], is_packed: bool) -> Vec<u8> {
    HEADER.iter().copied().chain(entries.iter().flat_map(|entry| entry.bytes(is_packed))).collect()
}

/// Those of an archive that is not packed, as far as they are whole.
pub(crate) fn entries_of(archive: &[u8]) -> Vec<Entry> {
    let mut rest = archive.get(HEADER.len()..).unwrap_or_default();
    let next = || {
        let (header, after) = rest.split_at_checked(56)?;
        let number = |digits| u64::from_str_radix(std::str::from_utf8(digits).ok()?, 16).ok();
        let (body, after) = after.split_at_checked(u32::from_le_bytes(header[40..44].try_into().ok()?) as usize)?;
        rest = after;
        Some(Entry { tag: number(&header[8..24])?, hash: number(&header[24..40])?, body: body.into() })
    };
    std::iter::from_fn(next).collect()
}
