//! The universal limits of SPIR-V, which no step may pass.

pub(crate) const MAX_PARAMETERS: usize = 255;
pub(crate) const MAX_MEMBERS: usize = 16_383;
pub(crate) const MAX_STRUCT_DEPTH: u32 = 255;
/// In one access chain, extraction or insertion.
pub(crate) const MAX_INDICES: usize = 255;
pub(crate) const MAX_NESTING: u32 = 1023;
