//! The SPIR-V grammar, readers, writers and editable module of spirv-morph.

mod id;

pub use id::Id;
