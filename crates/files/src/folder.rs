//! Which files a folder of shaders or donors gives.

use std::io;
use std::path::{Path, PathBuf};

use crate::Error;
use crate::module::{ASSEMBLY_EXTENSION, BINARY_EXTENSION};

/// Replaces each folder by its `.spv` and `.spvasm` files in order of name, taking the binary where a name has
/// both. It does not look in subfolders, and a folder that gives nothing is an error.
pub fn modules_in(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    let mut modules = Vec::new();
    for path in paths {
        if !path.is_dir() {
            modules.push(path.clone());
            continue;
        }
        let mut found = entries(path).map_err(|cause| Error::unreadable(path, cause))?;
        found.retain(|entry| is_module(entry));
        if found.is_empty() {
            return Err(Error::new(path, "the folder has no .spv or .spvasm file, and subfolders are not searched"));
        }
        found.sort();
        modules.extend(found);
    }
    Ok(modules)
}

fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    folder.read_dir()?.map(|entry| Ok(entry?.path())).collect()
}

fn is_module(path: &Path) -> bool {
    let has = |extension| path.extension().is_some_and(|found| found == extension);
    path.is_file()
        && (has(BINARY_EXTENSION) || has(ASSEMBLY_EXTENSION) && !path.with_extension(BINARY_EXTENSION).is_file())
}
