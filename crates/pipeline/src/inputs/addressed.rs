//! Memory that a shader reaches by device addresses.

use std::fmt;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::fit::ensure;
use super::{Inputs, InputsError};
use crate::interface::Slot;

/// A buffer that is bound to no descriptor. It is an output too.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Memory {
    pub words: Vec<u32>,
}

/// Something that has words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Holder {
    Buffer(Slot),
    PushConstants,
    /// An index into [`Inputs::memory`](super::Inputs::memory).
    Memory(u32),
}

/// Two words that start as a device address, whatever they are given as. The address is the driver's choice, so
/// words that hold one at the end are unknown. A buffer starts at a multiple of [`Pointer::ALIGNMENT`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pointer {
    pub at: Holder,
    /// The first of the two.
    pub word: u32,
    /// Not the push constants.
    pub to: Holder,
    /// In bytes.
    #[serde(default)]
    pub offset: u32,
}

impl Pointer {
    pub const ALIGNMENT: u32 = 256;
}

impl fmt::Display for Holder {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Holder::Buffer(slot) => write!(f, "the buffer at {slot}"),
            Holder::PushConstants => write!(f, "the push constants"),
            Holder::Memory(index) => write!(f, "memory {index}"),
        }
    }
}

impl Inputs {
    /// The words of each holder that is given.
    pub fn holders(&self) -> FxHashMap<Holder, &[u32]> {
        let buffers = self.buffers.iter().map(|buffer| (Holder::Buffer(buffer.slot()), &buffer.words[..]));
        let memory = (0..).zip(&self.memory).map(|(index, memory)| (Holder::Memory(index), &memory.words[..]));
        buffers.chain(memory).chain([(Holder::PushConstants, &self.push_constants[..])]).collect()
    }

    pub(super) fn check_pointers(&self) -> Result<(), InputsError> {
        if self.pointers.is_empty() {
            return Ok(());
        }
        let (holders, mut taken) = (self.holders(), FxHashSet::default());
        for (index, &Pointer { at, word, to, offset }) in self.pointers.iter().enumerate() {
            let missing = |holder| InputsError(format!("pointers[{index}]: {holder} is not given"));
            let length = |holder| holders.get(&holder).map(|words| words.len() as u64).ok_or_else(|| missing(holder));
            ensure!(to != Holder::PushConstants, "pointers[{index}]: push constants have no address");
            let (words, bytes) = (length(at)?, 4 * length(to)?);
            let is_inside = u64::from(word) + 2 <= words;
            ensure!(is_inside, "pointers[{index}]: it takes word {word} and the next, of only {words} in {at}");
            let is_inside = bytes > 0 && u64::from(offset) <= bytes;
            ensure!(is_inside, "pointers[{index}]: the offset {offset} is outside the {bytes} bytes of {to}");
            let is_alone = taken.insert((at, word)) && taken.insert((at, word + 1));
            ensure!(is_alone, "pointers[{index}]: it overlaps another, at word {word} of {at}");
        }
        Ok(())
    }
}
