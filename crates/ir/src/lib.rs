//! The SPIR-V grammar, readers, writers and editable module of spirv-morph.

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
