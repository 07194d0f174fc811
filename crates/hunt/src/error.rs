//! What stops a hunt. Nothing that a target does to a shader is among it.

use std::fmt::Display;
use std::path::Path;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    File(#[from] files::Error),
    /// The target is misnamed, missing, or cannot be started.
    #[error("target {name}: {cause}")]
    Target { name: String, cause: String },
    #[error("no shader is left to hunt with: each is unusable, or every target fails on it or does not support it")]
    NothingToHunt,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn target(name: &str, cause: impl Display) -> Error {
        Error::Target { name: name.to_owned(), cause: cause.to_string() }
    }

    /// Of a target that this file defines.
    pub(crate) fn in_file(self, path: &Path) -> Error {
        match self {
            Error::Target { name, cause } => Error::Target { name, cause: format!("{}: {cause}", path.display()) },
            other => other,
        }
    }
}

/// Names the file in an error that does not.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T, E: Display> At<T> for Result<T, E> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|cause| files::Error::new(path, cause).into())
    }
}
