//! Mutation that changes what a shader means.

use crate::{Construct, Settings};

#[derive(Clone, Debug)]
pub struct Mutant {
    pub words: Vec<u32>,
    /// What was done, in order of name.
    pub constructs: Vec<Construct>,
}

/// A module that differs from `words` in a few places and takes the same inputs, or `None` if no place was found. It
/// passes the built-in verifier. The caller must still see that it is valid, and that it finishes cleanly.
pub fn mutate(_words: &[u32], _other: Option<&[u32]>, _settings: &Settings) -> Option<Mutant> {
    None
}
