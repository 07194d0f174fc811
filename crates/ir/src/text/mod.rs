//! Assembly text, in the syntax of `spirv-as` and `spirv-dis`.

mod assemble;
mod disassemble;
mod header;
mod lex;
mod literals;
mod number;

pub use assemble::assemble;
pub use disassemble::disassemble;

pub(crate) use disassemble::write_instruction;
pub(crate) use literals::Literals;
pub(crate) use number::NumberType;

/// Why some text is not assembly.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct Error {
    /// Counted from 1.
    pub line: usize,
    pub cause: String,
}

impl Error {
    /// An error at `place`, which is a slice of `source`.
    #[cold]
    fn at(source: &str, place: &str, cause: String) -> Error {
        let offset = place.as_ptr().addr() - source.as_ptr().addr();
        Error { line: 1 + source[..offset].matches('\n').count(), cause }
    }
}

/// The start of a token, quoted for a message.
fn quoted(token: &str) -> String {
    const SHOWN: usize = 60;
    let start: String = token.chars().take(SHOWN).collect();
    format!("`{}{}`", start.replace(char::is_control, " "), if start.len() < token.len() { "..." } else { "" })
}
