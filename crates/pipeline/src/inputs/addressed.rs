//! Memory that a shader reaches by device addresses.

use serde::{Deserialize, Serialize};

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
