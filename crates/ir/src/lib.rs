//! The SPIR-V grammar, readers, writers, editable module, verifier and builder of spirv-morph.
//!
//! A [`Module`] that was not edited is written back word for word, even where it is newer than the tables, so a variant
//! differs from its original only where a step has changed it. Every edit keeps the indexes and analyses current, at a
//! cost that follows the edit and not the module, because a run makes thousands of them.
//!
//! The readers and the [verifier](verify) take any input, and refuse with an error. The analyses and the editor assume
//! a module that the verifier has accepted. Nothing here knows of fuzzing.

mod analysis;
pub mod binary;
pub mod build;
mod features;
pub mod grammar;
mod id;
mod instruction;
mod module;
mod target_env;
pub mod text;
pub mod verify;
mod version;

pub use analysis::{DominatorTree, FunctionSummary, Nesting};
pub use features::{Features, UnknownFeature};
pub use grammar::{Op, literal_string, string_words};
pub use id::Id;
pub use instruction::{Instruction, Operands, Words};
pub use module::{
    Block, BlockPlace, Contains, Decorated, EntryPoint, Function, Inst, Module, Parent, Place, ReadError, Section,
    Type, TypeSummary, Use,
};
pub use target_env::{TargetEnv, UnknownTargetEnv};
pub use version::{Header, Version};
