//! Sequences, and the files of a variant.

use std::borrow::Cow;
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
    Recording::read(path).map(|recording| recording.steps)
}

/// A sequence and the file that it came from.
pub struct Recording {
    pub steps: Vec<Step>,
    binary: Option<Vec<u8>>,
}

impl Recording {
    pub fn read(path: &Path) -> Result<Recording, Error> {
        Recording::parse(path, crate::read(path)?)
    }

    /// `path` is only the name for errors.
    pub fn parse(path: &Path, bytes: Vec<u8>) -> Result<Recording, Error> {
        // Text may start with a newline too, and is then clean enough.
        let may_be_binary = bytes.starts_with(b"\n");
        let is_binary = may_be_binary && wire::is_surely_binary(&bytes);
        if is_binary && bytes.len() > BINARY_SIZE_LIMIT {
            let limit = BINARY_SIZE_LIMIT >> 20;
            return Err(Error::new(path, format_args!("it is over the limit of {limit} MiB for a binary sequence")));
        }
        let steps = match may_be_binary {
            true => wire::read_list(LIST_KEY, &bytes),
            false => wire::read_list(LIST_KEY, text::decode(&bytes).as_bytes()),
        };
        let steps = steps.map_err(|error| Error::new(path, Content::Sequence.explain(&bytes, error)))?;
        Ok(Recording { steps, binary: is_binary.then_some(bytes) })
    }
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
        Ok(self.and_steps(Output::module(self.module, words)?, filled_step_files(self.module, steps, None)))
    }

    /// For a replay in which every step applied, as in most. A binary file is handed on as it is.
    pub fn holding_all<'b>(self, words: &'b [u32], recording: &'b Recording) -> Result<Vec<Output<'b>>, Error> {
        let steps = filled_step_files(self.module, &recording.steps, recording.binary.as_deref());
        Ok(self.and_steps(Output::module(self.module, words)?, steps))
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
    write_together(&filled_step_files(path, steps, None))
}

pub fn sequence_json(steps: &[Step]) -> Vec<u8> {
    wire::list_to_json(LIST_KEY, steps)
}

fn step_files<'a>(module: &Path) -> [Output<'a>; 2] {
    let file = |end| Output::file(module.with_extension(end), format_args!("the steps of {}", module.display()));
    [names::STEPS, names::JSON_STEPS].map(file)
}

fn filled_step_files<'a>(module: &Path, steps: &[Step], encoded: Option<&'a [u8]>) -> [Output<'a>; 2] {
    let [binary, json] = step_files(module);
    let encoded = encoded.map_or_else(|| wire::encode_list(steps).into(), Cow::Borrowed);
    [binary.holding(encoded), json.holding(sequence_json(steps))]
}
