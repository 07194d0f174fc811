//! Sequences, and the files of a variant.

use std::path::Path;

use transform::{Step, wire};

use crate::content::Content;
use crate::names;
use crate::{Error, Output, text, write_together};

pub(crate) const LIST_KEY: &str = "transformation";

/// About two million steps.
const BINARY_SIZE_LIMIT: usize = 64 << 20;

/// Reads a sequence in binary or JSON form.
pub fn read_sequence(path: &Path) -> Result<Vec<Step>, Error> {
    parse_sequence(&crate::read(path)?).map_err(|cause| Error::new(path, cause))
}

/// The content of such a file, or why it is not one.
pub fn parse_sequence(bytes: &[u8]) -> Result<Vec<Step>, String> {
    // Text may start with a newline too, and is then clean enough.
    let may_be_binary = bytes.starts_with(b"\n");
    if may_be_binary && bytes.len() > BINARY_SIZE_LIMIT && !bytes.trim_ascii_start().starts_with(b"{") {
        return Err(format!("it is over the limit of {} MiB for a binary sequence", BINARY_SIZE_LIMIT >> 20));
    }
    let steps = match may_be_binary {
        true => wire::read_list(LIST_KEY, bytes),
        false => wire::read_list(LIST_KEY, text::decode(bytes).as_bytes()),
    };
    steps.map_err(|error| Content::Sequence.explain(bytes, error))
}

/// The files of a variant: the module and, unless that goes to a stream, both forms of its steps beside it.
#[derive(Clone, Copy)]
pub struct VariantFiles<'a> {
    module: &'a Path,
    has_steps: bool,
}

impl<'a> VariantFiles<'a> {
    pub fn at(module: &'a Path) -> Result<VariantFiles<'a>, Error> {
        names::check_is_for_module(module)?;
        if names::is_named_as_steps(module) {
            return Err(Error::new(
                module,
                "the steps are written under this name; give the module another, such as .spv",
            ));
        }
        Ok(VariantFiles { module, has_steps: !crate::is_stream(module) })
    }

    /// spirv-fuzz takes the dash of standard output for a stem.
    pub fn with_steps_beside_a_dash(self) -> VariantFiles<'a> {
        VariantFiles { has_steps: self.has_steps || self.module == crate::STANDARD_STREAM, ..self }
    }

    /// For a variant of `original` that is still to be made.
    pub fn planned(self, original: &Path) -> Vec<Output<'static>> {
        let module = Output::file(self.module, format_args!("the variant of {}", original.display()));
        self.and_steps(module, step_files(self.module))
    }

    pub fn holding<'b>(self, words: &'b [u32], steps: &[Step]) -> Result<Vec<Output<'b>>, Error> {
        Ok(self.and_steps(Output::module(self.module, words)?, filled_step_files(self.module, steps)))
    }

    pub fn write(self, words: &[u32], steps: &[Step]) -> Result<(), Error> {
        write_together(&self.holding(words, steps)?)
    }

    fn and_steps<'b>(self, module: Output<'b>, steps: [Output<'b>; 2]) -> Vec<Output<'b>> {
        [module].into_iter().chain(steps.into_iter().filter(|_| self.has_steps)).collect()
    }
}

/// Writes the module and, unless it goes to a stream, the steps that lead to it.
pub fn write_variant(path: &Path, words: &[u32], steps: &[Step]) -> Result<(), Error> {
    VariantFiles::at(path)?.write(words, steps)
}

/// Writes both forms of a sequence beside the module at `path`.
pub fn write_steps(path: &Path, steps: &[Step]) -> Result<(), Error> {
    write_together(&filled_step_files(path, steps))
}

pub fn sequence_json(steps: &[Step]) -> Vec<u8> {
    wire::list_to_json(LIST_KEY, steps)
}

fn step_files<'a>(module: &Path) -> [Output<'a>; 2] {
    let file = |end| Output::file(module.with_extension(end), format_args!("the steps of {}", module.display()));
    [names::STEPS, names::JSON_STEPS].map(file)
}

fn filled_step_files<'a>(module: &Path, steps: &[Step]) -> [Output<'a>; 2] {
    let [binary, json] = step_files(module);
    [binary.holding(wire::encode_list(steps)), json.holding(sequence_json(steps))]
}
