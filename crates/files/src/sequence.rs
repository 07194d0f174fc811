//! Sequences, and the files of a variant.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use transform::{Step, wire};

use crate::bytes::write_together;
use crate::content::Content;
use crate::module::module_bytes;
use crate::{Error, text};

pub(crate) const LIST_KEY: &str = "transformation";
const BINARY_EXTENSION: &str = "transformations";
const JSON_EXTENSION: &str = "transformations_json";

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

    /// [`write_variant`] for a replay in which every step applied, as in most. A binary file is handed on as it is.
    pub fn write_replayed(&self, path: &Path, words: &[u32]) -> Result<(), Error> {
        write_with(path, words, &self.steps, self.binary.as_deref())
    }
}

/// Writes the module and, unless it goes to a stream, the steps that lead to it.
pub fn write_variant(path: &Path, words: &[u32], steps: &[Step]) -> Result<(), Error> {
    write_with(path, words, steps, None)
}

fn write_with(path: &Path, words: &[u32], steps: &[Step], binary: Option<&[u8]>) -> Result<(), Error> {
    if path.extension().is_some_and(|extension| extension == BINARY_EXTENSION || extension == JSON_EXTENSION) {
        return Err(Error::new(path, "the steps are written under this name; give the module another, such as .spv"));
    }
    if crate::is_stream(path) {
        return crate::write_module(path, words);
    }
    let [binary, json] = step_files(path, steps, binary);
    write_together(&[(path.to_owned(), module_bytes(path, words)?), binary, json])
}

/// Writes both forms of a sequence beside the module at `path`.
pub fn write_steps(path: &Path, steps: &[Step]) -> Result<(), Error> {
    write_together(&step_files(path, steps, None))
}

pub fn sequence_json(steps: &[Step]) -> Vec<u8> {
    wire::list_to_json(LIST_KEY, steps)
}

fn step_files<'a>(path: &Path, steps: &[Step], binary: Option<&'a [u8]>) -> [(PathBuf, Cow<'a, [u8]>); 2] {
    [
        (path.with_extension(BINARY_EXTENSION), binary.map_or_else(|| wire::encode_list(steps).into(), Cow::Borrowed)),
        (path.with_extension(JSON_EXTENSION), sequence_json(steps).into()),
    ]
}
