//! The files that a command is about to write.

use std::borrow::Cow;
use std::fmt::Display;
use std::io;
use std::path::{self, Path, PathBuf};

use process::Staged;

use crate::Error;
use crate::module::module_bytes;
use crate::place::resolve;

pub struct Output<'a> {
    pub(crate) path: PathBuf,
    /// For messages, such as `the steps of out.spv`.
    pub(crate) what: String,
    pub(crate) content: Planned<'a>,
}

pub(crate) enum Planned<'a> {
    /// Only the work will tell.
    Unknown,
    Bytes(Cow<'a, [u8]>),
    /// Anything in it may be replaced or removed.
    Folder,
}

impl<'a> Output<'a> {
    /// A file whose content is not known yet.
    pub fn file(path: impl Into<PathBuf>, what: impl Display) -> Output<'a> {
        Output { path: path.into(), what: what.to_string(), content: Planned::Unknown }
    }

    /// A folder whose files the command replaces and removes as it sees fit.
    pub fn folder(path: impl Into<PathBuf>, what: impl Display) -> Output<'a> {
        Output { content: Planned::Folder, ..Output::file(path, what) }
    }

    /// Assembly text if the name ends in `.spvasm`, and else a little-endian binary.
    pub fn module(path: &Path, words: &'a [u32]) -> Result<Output<'a>, Error> {
        Ok(Output::file(path, "the module").holding(module_bytes(path, words)?))
    }

    pub fn holding(self, bytes: impl Into<Cow<'a, [u8]>>) -> Output<'a> {
        Output { content: Planned::Bytes(bytes.into()), ..self }
    }
}

/// Fails now where writing would fail after the work. It leaves nothing behind.
pub fn check_writable(outputs: &[Output]) -> Result<(), Error> {
    for Output { path, .. } in outputs.iter().filter(|output| !crate::is_stream(&output.path)) {
        // Staging through a broken link would make the file that it leads to.
        let place = if path.is_symlink() { resolve(path) } else { path.clone() };
        stage(&place, &[]).map(drop).map_err(|cause| Error::unwritable(path, cause))?;
    }
    Ok(())
}

/// Writes those whose content is known. All are written before any is renamed, so that a full disk leaves none of them
/// changed. The first appears last.
pub fn write_together(outputs: &[Output]) -> Result<(), Error> {
    let mut staged = Vec::new();
    for Output { path, content, .. } in outputs {
        match content {
            Planned::Bytes(bytes) if crate::is_stream(path) => crate::write(path, bytes)?,
            Planned::Bytes(bytes) => {
                staged.push((stage(path, bytes).map_err(|cause| Error::unwritable(path, cause))?, path));
            }
            Planned::Unknown | Planned::Folder => {}
        }
    }
    staged.iter_mut().rev().try_for_each(|(file, path)| file.commit().map_err(|cause| Error::unwritable(path, cause)))
}

fn stage(path: &Path, bytes: &[u8]) -> io::Result<Staged> {
    // Otherwise only the rename would find that out.
    if path.to_string_lossy().ends_with(path::is_separator) {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    Staged::new(path, bytes)
}
