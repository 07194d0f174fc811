//! The words within a line for a shell.

use std::mem;

const OPERATORS: &str = ";&|<>()`";

/// The line, its words, and theirs in turn: a quoted word may be a line for another shell, or hold a `$(...)`.
pub(crate) fn words_within(line: &str) -> Vec<String> {
    let inner = split(line).into_iter().filter(|word| !word.is_empty() && word != line);
    inner.flat_map(|word| words_within(&word)).chain([line.to_owned()]).collect()
}

/// Unlike the libraries for this, it ends a word at an operator, and takes a quote that is never closed.
fn split(line: &str) -> Vec<String> {
    let (mut words, mut word, mut quote) = (Vec::new(), String::new(), None);
    let mut letters = line.chars();
    while let Some(letter) = letters.next() {
        match (quote, letter) {
            (None, '\'' | '"') => quote = Some(letter),
            (Some(open), _) if letter == open => quote = None,
            (None | Some('"'), '\\') if cfg!(unix) => word.extend(letters.next().filter(|&next| next != '\n')),
            (None, _) if letter.is_ascii_whitespace() || OPERATORS.contains(letter) => words.push(mem::take(&mut word)),
            _ => word.push(letter),
        }
    }
    words.push(word);
    words
}
