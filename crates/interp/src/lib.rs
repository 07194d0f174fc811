//! The reference interpreter of spirv-morph.

pub mod inputs;
pub mod interface;
pub mod outputs;

pub use inputs::{Inputs, InputsError, KnownUniform};
pub use interface::{Interface, InterfaceError};
pub use outputs::{Outputs, Place};
