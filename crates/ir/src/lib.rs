//! The SPIR-V grammar, readers, writers and editable module of spirv-morph.

pub mod binary;
pub mod grammar;
mod id;
pub mod text;
mod version;

pub use grammar::{Op, literal_string, string_words};
pub use id::Id;
pub use version::{Header, Version};
