//! The files that spirv-morph reads and writes. Every error names the file and the cause.

mod bytes;
mod c_array;
mod colour;
mod content;
mod donors;
mod folder;
mod given;
mod hex_dump;
mod hunt_folder;
mod image;
mod inputs;
mod learning;
mod module;
mod names;
mod output;
mod place;
mod sequence;
mod shader;
mod text;
mod validator;
mod walk;

pub use bytes::{Error, STANDARD_STREAM, is_stream, read, write};
pub use donors::Donors;
pub use folder::{Collection, Language, Search, Source, modules_in};
pub use given::Given;
pub use image::write_png;
pub use inputs::{GivenInputs, parse_inputs};
pub use module::{read_module, read_words, write_module};
pub use names::{glsl_stage, inputs_beside, seed_in_name};
pub use output::{Output, write_together};
pub use place::{is_same_place, names_in};
pub use sequence::{Recording, VariantFiles, read_sequence, sequence_json, write_steps, write_variant};
pub use shader::Shader;
pub use text::read_text;
pub use validator::{LAYOUT_FLAGS, Validator, Verdict, relaxations_of};
pub use walk::OwnOutput;
