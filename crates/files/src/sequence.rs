//! Sequences, and the files of a variant.

use std::path::{Path, PathBuf};

use transform::{Step, wire};

use crate::Error;
use crate::bytes::write_together;
use crate::module::module_bytes;

pub(crate) const LIST_KEY: &str = "transformation";
const BINARY_EXTENSION: &str = "transformations";
const JSON_EXTENSION: &str = "transformations_json";

/// Reads a sequence in binary or JSON form.
pub fn read_sequence(path: &Path) -> Result<Vec<Step>, Error> {
    wire::read_list(LIST_KEY, &crate::read(path)?).map_err(|error| Error::new(path, error))
}

/// Writes the module and, unless it goes to a stream, the steps that lead to it.
pub fn write_variant(path: &Path, words: &[u32], steps: &[Step]) -> Result<(), Error> {
    if path.extension().is_some_and(|extension| extension == BINARY_EXTENSION || extension == JSON_EXTENSION) {
        return Err(Error::new(path, "the steps are written under this name; give the module another, such as .spv"));
    }
    if crate::is_stream(path) {
        return crate::write_module(path, words);
    }
    let [binary, json] = step_files(path, steps);
    write_together(&[(path.to_owned(), module_bytes(path, words)?), binary, json])
}

/// Writes both forms of a sequence beside the module at `path`.
pub fn write_steps(path: &Path, steps: &[Step]) -> Result<(), Error> {
    write_together(&step_files(path, steps))
}

fn step_files(path: &Path, steps: &[Step]) -> [(PathBuf, Vec<u8>); 2] {
    [
        (path.with_extension(BINARY_EXTENSION), wire::encode_list(steps)),
        (path.with_extension(JSON_EXTENSION), wire::list_to_json(LIST_KEY, steps)),
    ]
}
