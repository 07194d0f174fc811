//! Assembly as `spirv-dis --color` writes it.

use std::borrow::Cow;

const ESCAPE: &str = "\x1b[";

/// The text without the codes that colour it. Those that a string of the module holds, as a `debugPrintf` may, stay.
pub(crate) fn strip(text: &str) -> Cow<'_, str> {
    if !text.contains(ESCAPE) {
        return text.into();
    }
    let (mut plain, mut rest) = (String::with_capacity(text.len()), text);
    let (mut is_coloured, mut is_comment) = (false, false);
    while let Some(letter) = rest.chars().next() {
        if let Some(after) = after_code(rest) {
            (is_coloured, rest) = (true, after);
            continue;
        }
        plain.push(letter);
        rest = &rest[letter.len_utf8()..];
        is_comment = letter == ';' || is_comment && letter != '\n';
        if letter == '"' && !is_comment {
            let Some(end) = closing_quote(rest) else { break };
            plain.extend([if is_coloured { without_outer_codes(&rest[..end]) } else { &rest[..end] }, "\""]);
            rest = &rest[end + 1..];
        }
    }
    (plain + rest).into()
}

/// What follows the colour code that `text` starts with.
fn after_code(text: &str) -> Option<&str> {
    text.strip_prefix(ESCAPE)?.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';').strip_prefix('m')
}

fn closing_quote(string: &str) -> Option<usize> {
    let mut is_escaped = false;
    string.bytes().position(|byte| {
        let closes = byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        closes
    })
}

/// A string's colour is set and reset inside its quotes.
fn without_outer_codes(string: &str) -> &str {
    let Some(string) = after_code(string) else { return string };
    string.rfind(ESCAPE).filter(|&at| after_code(&string[at..]) == Some("")).map_or(string, |at| &string[..at])
}
