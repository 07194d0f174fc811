//! Splits text into tokens, and reads string tokens.

use super::Error;
use crate::binary::MAX_WORDS;

/// Text that is copied from a web page is often indented with these.
const NO_BREAK_SPACE: &[u8] = "\u{a0}".as_bytes();
/// `%1 = OpLabel` has the most tokens to a word.
const MAX_TOKENS: usize = MAX_WORDS / 2 * 3;

/// The runs of text between blanks and comments. Quoted text, which may span lines, does not end a token.
pub(super) fn tokens(source: &str) -> Result<Vec<&str>, Error> {
    let bytes = source.as_bytes();
    let mut tokens = Vec::with_capacity(MAX_TOKENS.min(bytes.len() / 8));
    let mut at = 0;
    while let Some(&byte) = bytes.get(at) {
        if byte.is_ascii_whitespace() {
            at += 1;
        } else if bytes[at..].starts_with(NO_BREAK_SPACE) {
            at += NO_BREAK_SPACE.len();
        } else if byte == b';' {
            at = source[at..].find('\n').map_or(bytes.len(), |length| at + length);
        } else if tokens.len() == MAX_TOKENS {
            return Err(Error::at(source, &source[at..], crate::binary::Error::TooLarge.to_string()));
        } else {
            let start = at;
            while let Some(&byte) = bytes.get(at).filter(|&&byte| !byte.is_ascii_whitespace() && byte != b';') {
                if bytes[at..].starts_with(NO_BREAK_SPACE) {
                    break;
                }
                if byte == b'"' {
                    let unclosed = || Error::at(source, &source[start..], "a string has no closing quote".into());
                    at = closing_quote(bytes, at + 1).ok_or_else(unclosed)?;
                }
                at += 1;
            }
            tokens.push(&source[start..at]);
        }
    }
    Ok(tokens)
}

fn closing_quote(bytes: &[u8], mut at: usize) -> Option<usize> {
    loop {
        match bytes.get(at)? {
            b'"' => return Some(at),
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
}

/// The text of a string token, in which a backslash stands for the character after it.
pub(super) fn unquote(token: &str) -> Option<String> {
    let mut text = String::with_capacity(token.len());
    let mut chars = token.strip_prefix('"')?.chars();
    loop {
        match chars.next()? {
            '"' => return (chars.next().is_none() && !text.contains('\0')).then_some(text),
            '\\' => text.push(chars.next()?),
            other => text.push(other),
        }
    }
}
