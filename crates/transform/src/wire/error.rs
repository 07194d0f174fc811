//! Why a list could not be read, and where.

use std::fmt;

/// Boxed, so that the decoder's results fit in a register.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    entry: Option<usize>,
    /// The fields around the fault, innermost first.
    path: Vec<&'static str>,
    cause: String,
}

impl Error {
    #[cold]
    pub(super) fn new(cause: impl fmt::Display) -> Error {
        Error(Box::new(Details { entry: None, path: Vec::new(), cause: cause.to_string() }))
    }

    /// Says that the fault lies in the entry of this index.
    pub(super) fn in_entry(mut self, index: usize) -> Error {
        self.0.entry = Some(index);
        self
    }

    /// Says that the fault, with its path so far, lies in this field.
    pub(super) fn in_field(mut self, name: &'static str) -> Error {
        self.0.path.push(name);
        self
    }

    pub(super) fn empty_entry() -> Error {
        Error::new("the entry is empty")
    }

    pub(super) fn cut_short(announced: u64, left: usize) -> Error {
        Error::new(format_args!("cut short: {announced} bytes are announced and {left} follow"))
    }

    pub(super) fn unknown_kind(kind: impl fmt::Display) -> Error {
        Error::new(format_args!("unknown kind {kind}"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Details { entry, path, cause } = &*self.0;
        if let Some(index) = entry {
            write!(f, "entry {}", index + 1)?;
            for (depth, name) in path.iter().rev().enumerate() {
                write!(f, "{}{name}", if depth == 0 { ", in " } else { "." })?;
            }
            f.write_str(": ")?;
        }
        f.write_str(cause)
    }
}

impl std::error::Error for Error {}
