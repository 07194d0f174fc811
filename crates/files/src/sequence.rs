//! Sequences, and the files of a variant.

use std::path::Path;

use transform::{Step, wire};

use crate::Error;

pub(crate) const LIST_KEY: &str = "transformation";

/// Reads a sequence in binary or JSON form.
pub fn read_sequence(path: &Path) -> Result<Vec<Step>, Error> {
    wire::read_list(LIST_KEY, &crate::read(path)?).map_err(|error| Error::new(path, error))
}

/// Writes the module, and beside it the steps that lead to it, as `.transformations` and `.transformations_json`.
pub fn write_variant(path: &Path, words: &[u32], steps: &[Step]) -> Result<(), Error> {
    crate::write_module(path, words)?;
    crate::write(&path.with_extension("transformations"), &wire::encode_list(steps))?;
    crate::write(&path.with_extension("transformations_json"), &wire::list_to_json(LIST_KEY, steps))
}
