//! The library's one error.

use std::fmt;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why something failed. Its text is for people: it gives the cause, and the file if there is one.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// What a program can tell about an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file, module, sequence or name cannot be read, is not valid, or does not fit the shader.
    BadInput,
    /// A file cannot be written.
    CannotWrite,
    /// The interpreter lacks a stage or a feature that the shader uses.
    Unsupported,
    /// The shader has undefined behaviour on these inputs, so any result is allowed.
    UndefinedBehaviour,
    /// The shader does not finish within the [fuel](crate::Interpreter::fuel).
    OutOfFuel,
    /// The test does not find the start of a search interesting.
    NotInteresting,
    /// The test finds the unchanged original interesting, so no step is to blame.
    OriginalIsInteresting,
}

// There is no `From` for an inner crate's error, because that would make its type part of the API.
impl Error {
    /// The kind of failure.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Error {
        Error { kind, message: message.to_string() }
    }

    pub(crate) fn bad_input(message: impl fmt::Display) -> Error {
        Error::new(ErrorKind::BadInput, message)
    }

    /// What was given in memory has an empty path.
    pub(crate) fn bad_file(error: files::Error) -> Error {
        if error.path.as_os_str().is_empty() { Error::bad_input(error.cause) } else { Error::bad_input(error) }
    }

    pub(crate) fn cannot_write(error: files::Error) -> Error {
        Error::new(ErrorKind::CannotWrite, error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
