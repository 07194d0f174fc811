//! The files that spirv-morph reads and writes. Every error names the file and the cause.

mod built_in;
mod bytes;
mod donors;
mod folder;
mod hex_dump;
mod image;
mod inputs;
mod learning;
mod module;
mod sequence;
mod shader;
mod validator;

pub use bytes::{Error, STANDARD_STREAM, is_stream, read, without_byte_order_mark, write};
pub use donors::Donors;
pub use folder::modules_in;
pub use image::write_png;
pub use inputs::GivenInputs;
pub use module::{read_module, write_module};
pub use sequence::{Recording, read_sequence, write_steps, write_variant};
pub use shader::Shader;
pub use validator::{LAYOUT_FLAGS, Validator, Verdict, relaxations_of};
