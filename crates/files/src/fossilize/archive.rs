//! One `.foz` file: where its entries lie, and their bodies.

use std::fmt;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use flate2::read::ZlibDecoder;

use crate::Error;

pub(crate) const MAGIC: &[u8; 12] = b"\x81FOSSILIZEDB";
const FILE_HEADER: u64 = 16;
const ENTRY_HEADER: usize = 56;
const PLAIN: u32 = 1;
const ZLIB: u32 = 2;

const MAX_ENTRIES: usize = 1 << 22;
/// Of one entry, packed or not.
const MAX_BODY: u32 = 64 << 20;

/// The kinds of entry that are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Tag {
    SetLayout = 2,
    PipelineLayout = 3,
    Module = 4,
    GraphicsPipeline = 6,
    ComputePipeline = 7,
    RayPipeline = 9,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Key {
    pub tag: Tag,
    pub hash: u64,
}

#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub key: Key,
    /// Of the body.
    offset: u64,
    length: u32,
    method: u32,
    checksum: u32,
    unpacked: u32,
}

pub(super) struct Archive {
    pub path: PathBuf,
    file: Mutex<File>,
    /// In the order of the file.
    pub entries: Vec<Entry>,
    /// Where the entry starts that the file ends inside.
    pub cut_at: Option<u64>,
}

impl Tag {
    const ALL: [Tag; 6] = [
        Tag::SetLayout,
        Tag::PipelineLayout,
        Tag::Module,
        Tag::GraphicsPipeline,
        Tag::ComputePipeline,
        Tag::RayPipeline,
    ];

    pub fn is_pipeline(self) -> bool {
        matches!(self, Tag::GraphicsPipeline | Tag::ComputePipeline | Tag::RayPipeline)
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let what = match self.tag {
            Tag::SetLayout => "set layout",
            Tag::PipelineLayout => "pipeline layout",
            Tag::Module => "module",
            Tag::GraphicsPipeline | Tag::ComputePipeline | Tag::RayPipeline => "pipeline",
        };
        write!(f, "{what} {:016x}", self.hash)
    }
}

impl Archive {
    /// Reads the entries' headers alone.
    pub fn open(path: &Path) -> Result<Archive, Error> {
        // Opening a pipe would wait for its other end, and an entry is sought when it is picked.
        if crate::is_stream(path) {
            return Err(Error::new(path, "a Fossilize archive must be a regular file"));
        }
        let file = File::open(path).map_err(|cause| Error::unreadable(path, cause))?;
        let (entries, cut_at) = index(&file).map_err(|cause| Error::new(path, cause))?;
        Ok(Archive { path: path.into(), file: file.into(), entries, cut_at })
    }

    /// The error is the cause alone.
    pub fn body(&self, entry: &Entry) -> Result<Vec<u8>, String> {
        if entry.length.max(entry.unpacked) > MAX_BODY {
            return Err(format!("it is over the limit of {} MiB", MAX_BODY >> 20));
        }
        let mut stored = vec![0; entry.length as usize];
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let read = file.seek(SeekFrom::Start(entry.offset)).and_then(|_| file.read_exact(&mut stored));
        drop(file);
        read.map_err(|cause| format!("cannot read it: {cause}"))?;
        if entry.checksum != 0 && entry.checksum != crc32fast::hash(&stored) {
            return Err("its checksum does not match".into());
        }
        let body = match entry.method {
            PLAIN => stored,
            ZLIB => {
                let (mut body, most) = (Vec::new(), u64::from(entry.unpacked) + 1);
                let unpacked = ZlibDecoder::new(&stored[..]).take(most).read_to_end(&mut body);
                unpacked.map(|_| body).map_err(|cause| format!("it cannot be unpacked: {cause}"))?
            }
            other => return Err(format!("it is packed by the unknown method {other}")),
        };
        match body.len() == entry.unpacked as usize {
            true => Ok(body),
            false => Err(format!("it does not unpack to the {} bytes that it states", entry.unpacked)),
        }
    }

    /// Fossilize's side files have the same tags, on bodies that are empty, a time or an identifier.
    pub fn is_side_file(&self) -> bool {
        let is_no_object = |entry| self.body(entry).is_ok_and(|body| !body.trim_ascii_start().starts_with(b"{"));
        // An identifier may start with any byte, and one entry of a capture may be damaged.
        let first = Vec::from_iter(self.entries.iter().take(5));
        2 * first.iter().filter(|entry| is_no_object(entry)).count() > first.len()
    }
}

fn index(file: &File) -> io::Result<(Vec<Entry>, Option<u64>)> {
    let (size, mut reader) = (file.metadata()?.len(), BufReader::new(file));
    let mut start = Vec::new();
    reader.by_ref().take(FILE_HEADER).read_to_end(&mut start)?;
    if !start.iter().zip(MAGIC).all(|(byte, magic)| byte == magic) {
        reader.take(256).read_to_end(&mut start)?;
        let why = crate::content::Content::Archive.explain(&start, "it does not start as a Fossilize archive does");
        return Err(io::Error::other(why));
    }
    match start.get(MAGIC.len()..) {
        Some([0, 0, 0, 5 | 6]) => {}
        Some(&[0, 0, 0, version]) => {
            return Err(io::Error::other(format!("it is of version {version}, and only 5 and 6 are known")));
        }
        Some([_, _, _, _]) => return Err(io::Error::other("its header is damaged")),
        _ => return Ok((Vec::new(), (size > 0).then_some(0))),
    }
    let (mut entries, mut at, mut header) = (Vec::new(), FILE_HEADER, [0; ENTRY_HEADER]);
    for number in 1.. {
        let offset = at + ENTRY_HEADER as u64;
        if offset > size {
            break;
        }
        if number > MAX_ENTRIES {
            return Err(io::Error::other(format!("it is over the limit of {MAX_ENTRIES} entries")));
        }
        reader.read_exact(&mut header)?;
        // A name of 40 digits, of which the first 8 are unused, and then four words.
        let (tag, hash, (words, _)) = (&header[8..24], &header[24..40], header[40..].as_chunks());
        let [length, method, checksum, unpacked] = [0, 1, 2, 3].map(|index| u32::from_le_bytes(words[index]));
        // A machine that stops may leave zeros where the last entries were to go.
        if header == [0; ENTRY_HEADER] || offset + u64::from(length) > size {
            break;
        }
        let damaged = || io::Error::other(format!("entry {number}, at byte {at}: its name is not hexadecimal"));
        let (tag, hash) = hexadecimal(tag).zip(hexadecimal(hash)).ok_or_else(damaged)?;
        if let Some(tag) = Tag::ALL.into_iter().find(|known| *known as u64 == tag) {
            entries.push(Entry { key: Key { tag, hash }, offset, length, method, checksum, unpacked });
        }
        reader.seek_relative(length.into())?;
        at = offset + u64::from(length);
    }
    Ok((entries, (at < size).then_some(at)))
}

pub(super) fn hexadecimal(digits: &[u8]) -> Option<u64> {
    u64::from_str_radix(std::str::from_utf8(digits).ok()?, 16).ok()
}
