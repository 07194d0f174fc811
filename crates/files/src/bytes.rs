//! Whole files as bytes.

use std::fmt;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

/// As a path, this is standard input or standard output.
pub const STANDARD_STREAM: &str = "-";

/// No larger file is read. It also ends the reading of an endless one.
pub(crate) const SIZE_LIMIT: u64 = 256 << 20;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct Error {
    pub path: PathBuf,
    pub cause: String,
}

impl Error {
    #[cold]
    pub fn new(path: &Path, cause: impl fmt::Display) -> Error {
        Error { path: path.to_owned(), cause: cause.to_string() }
    }

    /// As a warning that `path` is not used. The error may be about another file, such as its facts.
    pub fn leaving_out(&self, path: &Path) -> Error {
        let name = if self.path == path { Path::new("it") } else { path };
        Error::new(&self.path, format_args!("{}; {} is left out", self.cause, name.display()))
    }

    pub(crate) fn unwritable(path: &Path, cause: io::Error) -> Error {
        Error::new(path, format_args!("cannot write it: {cause}"))
    }

    pub(crate) fn unreadable(path: &Path, cause: io::Error) -> Error {
        Error::new(path, format_args!("cannot read it: {cause}"))
    }
}

pub fn read(path: &Path) -> Result<Vec<u8>, Error> {
    read_bounded(path).map_err(|cause| Error::unreadable(path, cause))
}

pub(crate) fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>, Error> {
    match read_bounded(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        read => read.map(Some).map_err(|cause| Error::unreadable(path, cause)),
    }
}

/// At most `length` bytes.
pub(crate) fn read_start(path: &Path, length: u64) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(length).read_to_end(&mut bytes));
    read.map(|_| bytes).map_err(|cause| Error::unreadable(path, cause))
}

fn read_bounded(path: &Path) -> io::Result<Vec<u8>> {
    // Most files fit in this, and take one read.
    let mut bytes = Vec::with_capacity(96 << 10);
    let source: &mut dyn Read = if path == STANDARD_STREAM { &mut io::stdin() } else { &mut File::open(path)? };
    if source.take(SIZE_LIMIT + 1).read_to_end(&mut bytes)? as u64 > SIZE_LIMIT {
        return Err(io::Error::other(format!("it is over the limit of {} MiB", SIZE_LIMIT >> 20)));
    }
    Ok(bytes)
}

/// Leaves the old content or the new, never a part. A pipe that its reader has closed is no error.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let written = if path == STANDARD_STREAM {
        io::stdout().write_all(bytes).and_then(|()| io::stdout().flush())
    } else {
        process::write_atomically(path, bytes)
    };
    match written {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => Err(Error::unwritable(path, cause)),
        _ => Ok(()),
    }
}

/// Whether the path is a standard stream, a pipe or a device, so that no file belongs beside it.
pub fn is_stream(path: &Path) -> bool {
    path == STANDARD_STREAM
        || path.starts_with("/dev/fd")
        || path.parent() == Some(Path::new("/dev"))
        || path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir())
}
