//! The binary form: bytes to words, and words to instructions.

use crate::grammar::Malformed;
use crate::{Header, Id, Op, Version};
use spirv::MAGIC_NUMBER;

/// The size of the largest module.
pub const MAX_WORDS: usize = 1 << 24;

/// Why some bytes or words are not a module. Offsets count words from the start of the header.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("not a SPIR-V binary: it does not start with the magic number")]
    NoMagic,
    #[error("the module is truncated: its size, {0} bytes, is not a multiple of 4")]
    PartialWord(usize),
    #[error("the module is truncated: it has {0} of the 5 words of a header")]
    ShortHeader(usize),
    #[error("the version word {0:#010x} is not that of SPIR-V 1.0 to 1.6")]
    UnknownVersion(u32),
    #[error("the module is over the limit of {} MiB as a binary", MAX_WORDS >> 18)]
    TooLarge,
    #[error("the id bound {0} is over the limit of {max}", max = Id::MAX_BOUND)]
    BoundTooLarge(u32),
    #[error("word {offset}: {op} has a word count of zero")]
    ZeroWordCount { offset: usize, op: Op },
    #[error("word {offset}: the module is truncated: {op} has {count} words, but only {left} are left")]
    Truncated { offset: usize, op: Op, count: usize, left: usize },
    #[error("word {offset}: {op} is too short to hold its result id")]
    NoResult { offset: usize, op: Op },
    #[error("word {offset}: {op} has 0 as its result id or result type")]
    ZeroId { offset: usize, op: Op },
    #[error("word {offset}: the result {id} of {op} is not below the id bound {bound}")]
    OutOfBound { offset: usize, op: Op, id: Id, bound: u32 },
    #[error("word {offset}: {op} is malformed: {cause}")]
    Malformed { offset: usize, op: Op, cause: Malformed },
}

impl Error {
    /// Whether the module is only too large or too new for this program, and may be valid.
    pub fn is_limit(&self) -> bool {
        match *self {
            Error::UnknownVersion(word) => matches!(word.to_be_bytes(), [0, 1..=255, _, 0]),
            Error::TooLarge | Error::BoundTooLarge(_) => true,
            _ => false,
        }
    }
}

/// Whether the bytes start as a module does, in either byte order.
pub fn has_magic(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC_NUMBER.to_le_bytes()) || bytes.starts_with(&MAGIC_NUMBER.to_be_bytes())
}

/// The words of a module that is stored in either byte order.
pub fn words(bytes: &[u8]) -> Result<Vec<u32>, Error> {
    if !has_magic(bytes) {
        return Err(Error::NoMagic);
    }
    let (chunks, rest) = bytes.as_chunks();
    if chunks.len() > MAX_WORDS {
        return Err(Error::TooLarge);
    }
    let little_endian = chunks[0] == MAGIC_NUMBER.to_le_bytes();
    if !rest.is_empty() {
        return Err(Error::PartialWord(bytes.len()));
    }
    let chunks = chunks.iter().copied();
    Ok(if little_endian { chunks.map(u32::from_le_bytes).collect() } else { chunks.map(u32::from_be_bytes).collect() })
}

/// The little-endian bytes of `words`.
pub fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().map(|word| word.to_le_bytes()).collect::<Vec<_>>().into_flattened()
}

/// Reads the header, and leaves the instructions to be read one by one.
pub fn parse(words: &[u32]) -> Result<(Header, Instructions<'_>), Error> {
    if words.first() != Some(&MAGIC_NUMBER) {
        return Err(Error::NoMagic);
    }
    let &[_, version, generator, bound, schema, ..] = words else { return Err(Error::ShortHeader(words.len())) };
    let version = Version::from_word(version).ok_or(Error::UnknownVersion(version))?;
    if bound > Id::MAX_BOUND {
        return Err(Error::BoundTooLarge(bound));
    }
    if words.len() > MAX_WORDS {
        return Err(Error::TooLarge);
    }
    Ok((Header { version, generator, bound, schema }, Instructions { words, offset: Header::WORDS, bound }))
}

/// The instructions up to the first error.
pub fn instructions(words: &[u32]) -> impl Iterator<Item = RawInstruction<'_>> {
    parse(words).into_iter().flat_map(|(_, instructions)| instructions.flatten())
}

/// Adds an instruction to the words of a module. `rest` has its result type and id too.
pub fn append(words: &mut Vec<u32>, op: Op, rest: &[u32]) {
    encode(words, op, Id::NONE, Id::NONE, rest);
}

/// The same, with a result type and id of which either may be [`Id::NONE`].
#[inline]
pub(crate) fn encode(words: &mut Vec<u32>, op: Op, ty: Id, result: Id, operands: &[u32]) {
    let start = words.len();
    words.push(op.0.into());
    for Id(word) in [ty, result] {
        if word != 0 {
            words.push(word);
        }
    }
    words.extend_from_slice(operands);
    words[start] |= ((words.len() - start) as u32) << 16;
}

/// An instruction whose operands have not been looked at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RawInstruction<'a> {
    pub op: Op,
    /// The result type, or [`Id::NONE`].
    pub ty: Id,
    /// The result id, or [`Id::NONE`].
    pub result: Id,
    /// The words after the result id; for an unknown opcode, all but the first.
    pub operands: &'a [u32],
    /// Where it starts, in words.
    pub offset: usize,
}

/// The instructions of a module, up to and including the first error.
#[derive(Clone, Debug)]
pub struct Instructions<'a> {
    words: &'a [u32],
    offset: usize,
    bound: u32,
}

impl<'a> Instructions<'a> {
    #[inline]
    fn read(&self, op: Op, count: usize) -> Result<RawInstruction<'a>, Error> {
        let Instructions { words, offset, bound } = *self;
        if count == 0 {
            return Err(Error::ZeroWordCount { offset, op });
        }
        let Some(body) = words.get(offset + 1..offset + count) else {
            return Err(Error::Truncated { offset, op, count, left: words.len() - offset });
        };
        let (ty, result, operands) = match (op.has_type(), body) {
            _ if !op.has_result() => {
                return Ok(RawInstruction { op, ty: Id::NONE, result: Id::NONE, operands: body, offset });
            }
            (true, [0, ..] | [_, 0, ..]) | (false, [0, ..]) => return Err(Error::ZeroId { offset, op }),
            (true, [ty, result, operands @ ..]) => (Id(*ty), Id(*result), operands),
            (false, [result, operands @ ..]) => (Id::NONE, Id(*result), operands),
            _ => return Err(Error::NoResult { offset, op }),
        };
        if result.0 >= bound {
            return Err(Error::OutOfBound { offset, op, id: result, bound });
        }
        Ok(RawInstruction { op, ty, result, operands, offset })
    }
}

impl<'a> Iterator for Instructions<'a> {
    type Item = Result<RawInstruction<'a>, Error>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let first = *self.words.get(self.offset)?;
        let count = (first >> 16) as usize;
        let instruction = self.read(Op(first as u16), count);
        self.offset = if instruction.is_ok() { self.offset + count } else { self.words.len() };
        Some(instruction)
    }
}
