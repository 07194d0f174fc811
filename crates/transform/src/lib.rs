//! The steps, facts, passes and replay of spirv-morph.

pub mod facts;
pub mod wire;
