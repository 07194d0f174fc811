//! The files that spirv-morph reads and writes. Every error names the file and the cause.

mod bytes;
mod content;
mod donors;
mod folder;
mod hex_dump;
mod image;
mod inputs;
mod learning;
mod module;
mod sequence;
mod shader;
mod text;
mod validator;

pub use bytes::{Error, STANDARD_STREAM, is_stream, read, write};
pub use donors::Donors;
pub use folder::modules_in;
pub use image::write_png;
pub use inputs::{GivenInputs, parse_inputs};
pub use module::{read_module, write_module};
pub use sequence::{Recording, read_sequence, sequence_json, write_steps, write_variant};
pub use shader::Shader;
pub use text::read_text;
pub use validator::{LAYOUT_FLAGS, Validator, Verdict, relaxations_of};
