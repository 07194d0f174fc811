//! The languages that a compiler may go through.

use serde::{Deserialize, Serialize};

/// What a compiler takes a shader through on its way back to SPIR-V. It is not blamed for what that cannot say.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    SpirV,
    /// It has no volatile access to plain memory, and its only atomic load also writes.
    Glsl,
    /// It has no `NoContraction`, and cannot make a single access volatile.
    Wgsl,
    /// It lacks what either of those does.
    Hlsl,
}

impl Language {
    pub const ALL: [Language; 4] = [Language::SpirV, Language::Glsl, Language::Wgsl, Language::Hlsl];

    pub fn name(self) -> &'static str {
        ["spirv", "glsl", "wgsl", "hlsl"][self as usize]
    }

    pub(crate) fn has_atomic_loads(self) -> bool {
        matches!(self, Language::SpirV | Language::Wgsl)
    }

    pub(crate) fn has_no_contraction(self) -> bool {
        matches!(self, Language::SpirV | Language::Glsl)
    }
}
