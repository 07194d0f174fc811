//! Text as editors and shells save it.

use std::borrow::Cow;
use std::path::Path;

use crate::Error;

/// Reads a text file, whatever its byte-order mark and line ends.
pub fn read_text(path: &Path) -> Result<String, Error> {
    crate::read(path).map(|bytes| decode(&bytes).into_owned())
}

/// UTF-8, unless a byte-order mark says UTF-16. Every line end like the first becomes LF, and any other is kept,
/// because a string in assembly may hold one.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let first_line = text.split_inclusive('\n').next().unwrap_or_default();
    match first_line.find('\r').map(|at| first_line[at..].trim_start_matches('\r')) {
        None => text,
        Some("\n") => text.replace("\r\n", "\n").into(),
        Some(_) => text.replace("\r\n", "\n").replace('\r', "\n").into(),
    }
}
