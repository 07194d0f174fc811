//! The files that spirv-morph reads and writes.
//!
//! Both binaries, the library, the hunt and the sweep come here, so that a file is read, and its faults are worded, in
//! one way. Every error names the file and the cause, and no content causes a panic. A file is written whole or not at
//! all, and a command that lists what it was [`Given`] cannot replace any of that.

pub mod amber;
mod bundle;
mod bytes;
mod c_array;
mod colour;
mod content;
mod donors;
mod folder;
mod forms;
mod fossilize;
mod given;
pub mod glsl;
mod hex_dump;
mod hunt_folder;
mod image;
mod inputs;
mod module;
mod names;
mod output;
mod place;
mod sequence;
mod shader;
mod shell_line;
mod text;
mod validator;
mod walk;

pub use bundle::{Bundle, Member, Opened};
pub use bytes::{Error, STANDARD_STREAM, is_stream, read, write};
pub use donors::Donors;
pub use folder::{Collection, Language, Search, Source, modules_in};
pub use given::Given;
pub use image::write_png;
pub use inputs::{GivenInputs, parse_inputs};
pub use module::{read_module, read_words, write_module};
pub use names::{glsl_stage, holds_several, inputs_beside, is_named_as_module, seed_in_name};
pub use output::{Output, check_writable, write_together};
pub use place::{is_same_place, names_in};
pub use sequence::{VariantFiles, parse_sequence, read_sequence, sequence_json, write_steps, write_variant};
pub use shader::Shader;
pub use text::read_text;
pub use validator::{LAYOUT_FLAGS, Validator, Verdict, relaxations_of};
pub use walk::OwnOutput;
