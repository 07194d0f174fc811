//! What the Khronos grammar says about opcodes, operands and enumerants.

mod ext_set;
#[rustfmt::skip]
mod generated_names;
#[rustfmt::skip]
mod generated_tables;
mod newer;
mod op;
mod string;
mod tables;
mod walk;

pub use ext_set::ExtSet;
pub use generated_names::{Class, OperandKind};
pub use op::Op;
pub use string::{literal_string, string_words};
pub use tables::{Category, Entry, Operand, Quantifier, implied_capabilities};
pub use walk::{Hints, Malformed, walk_operands};

pub(crate) use newer::{Fit, is_known_extension, walk_known};
pub(crate) use tables::{generator_name, generator_named};
pub(crate) use walk::spec_operation;
