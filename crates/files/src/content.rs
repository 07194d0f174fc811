//! What a file plainly holds, for when it was given in place of another.

use std::fmt::Display;

use ir::binary;
use pipeline::Inputs;
use transform::{Step, wire};

use crate::module::is_module_text;
use crate::{sequence, text};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Content {
    Module,
    Sequence,
    Facts,
    Inputs,
    Glsl,
    Script,
    Archive,
    LfsPointer,
    Nothing,
    OtherJson,
    OtherText,
    OtherBinary,
}

impl Content {
    /// Why `bytes` could not be read as this: what they are instead if that is plain, and else the reader's `error`.
    #[cold]
    pub fn explain(self, bytes: &[u8], error: impl Display) -> String {
        use Content::*;
        let (found, wanted) = (Content::of(bytes), self.name());
        match (found, self) {
            (Glsl, Module) => format!("this is GLSL, not {wanted}; compile it first, with `glslang -V`"),
            (Script, Module) => format!("this is an Amber script, not {wanted}; its name must end in .amber"),
            (Archive, Module) => format!("this is a Fossilize archive, not {wanted}; its name must end in .foz"),
            (LfsPointer, _) => format!("this is a Git LFS pointer, not {wanted}; fetch it with `git lfs pull`"),
            (Nothing, Module | Sequence | Inputs) => format!("the file is empty, not {wanted}"),
            (OtherText, Sequence) => {
                format!("this is not {wanted}: it is text, but does not start with the `{{` of JSON")
            }
            (OtherBinary, Module) => format!("not {wanted}: it is not text, and does not start with the magic number"),
            (Module | Sequence | Facts | Inputs | Glsl | Script | Archive, _) | (OtherJson, Module)
                if found != self =>
            {
                format!("this is {}, not {wanted}", found.name())
            }
            _ => error.to_string(),
        }
    }

    fn of(bytes: &[u8]) -> Content {
        let text = text::decode(bytes);
        let text = text.trim_start();
        let starts_list = |key: &str| text.strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with(key));
        if binary::has_magic(bytes) {
            Content::Module
        } else if bytes.starts_with(crate::fossilize::MAGIC) {
            Content::Archive
        } else if text.starts_with("#!amber") {
            Content::Script
        } else if text.is_empty() {
            Content::Nothing
        } else if starts_list(&format!("\"{}\"", sequence::LIST_KEY)) || wire::decode_list::<Step>(bytes).is_ok() {
            Content::Sequence
        } else if starts_list("\"fact\"") {
            Content::Facts
        } else if Inputs::from_json(text.as_bytes()).is_ok_and(|inputs| inputs != Inputs::default()) {
            Content::Inputs
        } else if text.contains("OpMemoryModel") && !text.starts_with('{') || is_module_text(text) {
            // Ahead of GLSL, because assembly with debug information holds its own source.
            Content::Module
        } else if text.contains(|letter: char| letter.is_ascii_control() && !letter.is_ascii_whitespace()) {
            Content::OtherBinary
        } else if text.starts_with('{') {
            Content::OtherJson
        } else if text.starts_with("version https://git-lfs.") {
            Content::LfsPointer
        } else if text.contains("#version") || text.contains("void main") {
            Content::Glsl
        } else {
            Content::OtherText
        }
    }

    fn name(self) -> &'static str {
        match self {
            Content::Module => "a SPIR-V module",
            Content::Sequence => "a sequence of steps",
            Content::Facts => "a JSON list of facts",
            Content::Inputs => "a JSON file of inputs",
            Content::Glsl => "GLSL",
            Content::Script => "an Amber script",
            Content::Archive => "a Fossilize archive",
            Content::OtherJson => "JSON",
            Content::LfsPointer | Content::Nothing | Content::OtherText | Content::OtherBinary => "something else",
        }
    }
}
