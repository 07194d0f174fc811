//! The words of a script, a line at a time. An error is at the line that has been reached.

use super::number::Number;

pub(super) type Parsed<T = ()> = Result<T, String>;

#[derive(Clone, Copy)]
pub(super) struct Tokens<'a> {
    text: &'a str,
    /// In bytes.
    pub at: usize,
    pub line: usize,
}

/// The start of a word, for a message.
pub(super) fn quoted(word: &str) -> String {
    let start: String = word.chars().take(60).collect();
    format!("`{}{}`", start.replace(char::is_control, " "), if start.len() < word.len() { "..." } else { "" })
}

fn is_blank(letter: char) -> bool {
    letter != '\n' && letter.is_whitespace()
}

/// The length of a backslash that ends its line, with that end.
fn continuation(text: &str) -> Option<usize> {
    Some(text.len() - text.strip_prefix('\\')?.trim_start_matches(is_blank).strip_prefix('\n')?.len())
}

fn word_length(text: &str) -> usize {
    let is_mark = |letter| matches!(letter, ',' | '(' | ')' | '%');
    if text.starts_with(is_mark) {
        return 1;
    }
    let (is_string, mut is_escaped) = (text.starts_with('"'), false);
    for (at, letter) in text.char_indices().skip(is_string.into()) {
        match letter {
            '\n' => return at,
            '"' if is_string && !is_escaped => return at + 1,
            _ if is_string => is_escaped = letter == '\\' && !is_escaped,
            '\\' if continuation(&text[at..]).is_none() => {}
            _ if letter.is_whitespace() || is_mark(letter) || matches!(letter, '#' | '\\') => return at,
            _ => {}
        }
    }
    text.len()
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str, line: usize) -> Tokens<'a> {
        Tokens { text, at: 0, line }
    }

    /// The next word of this line.
    pub fn word(&mut self) -> Option<&'a str> {
        let rest = loop {
            let rest = self.text[self.at..].trim_start_matches(is_blank);
            self.at = self.text.len() - rest.len();
            let Some(length) = continuation(rest) else { break rest };
            (self.at, self.line) = (self.at + length, self.line + 1);
        };
        if rest.starts_with('#') {
            self.at += rest.find('\n').unwrap_or(rest.len());
            return None;
        }
        let word = &rest[..word_length(rest)];
        self.at += word.len();
        (!word.is_empty()).then_some(word)
    }

    /// The next word, of this line or a later one.
    pub fn any_word(&mut self) -> Option<&'a str> {
        loop {
            match self.word() {
                None if self.at + 1 < self.text.len() => (self.at, self.line) = (self.at + 1, self.line + 1),
                word => return word,
            }
        }
    }

    /// The next word before the `END` of what was opened at a line.
    pub fn word_in(&mut self, block: &str, line: usize) -> Parsed<Option<&'a str>> {
        let word = self.any_word().ok_or_else(|| format!("the {block} of line {line} has no END"))?;
        Ok((word != "END").then_some(word))
    }

    pub fn peek(mut self) -> Option<&'a str> {
        self.word()
    }

    /// Takes the next word if it is this one.
    pub fn takes(&mut self, keyword: &str) -> bool {
        self.peek() == Some(keyword) && self.word().is_some()
    }

    /// The next word, as `meaning` understands it.
    pub fn parsed<T>(&mut self, what: &str, meaning: impl FnOnce(&'a str) -> Option<T>) -> Parsed<T> {
        let word = self.word();
        word.and_then(meaning).ok_or_else(|| unexpected(what, word))
    }

    pub fn name(&mut self, what: &str) -> Parsed<&'a str> {
        self.parsed(what, Some)
    }

    pub fn keyword(&mut self, keyword: &str) -> Parsed {
        self.parsed(keyword, |word| (word == keyword).then_some(()))
    }

    pub fn one_of<T: Copy>(&mut self, table: &[(&str, T)]) -> Parsed<T> {
        let word = self.word();
        word.and_then(|word| super::names::meaning(table, word)).ok_or_else(|| {
            let names: Vec<&str> = table.iter().map(|(name, _)| *name).collect();
            unexpected(&format!("one of {}", names.join(", ")), word)
        })
    }

    pub fn number(&mut self, what: &str) -> Parsed<Number> {
        self.parsed(what, Number::parse)
    }

    pub fn has_number(self) -> bool {
        self.peek().and_then(Number::parse).is_some()
    }

    pub fn float(&mut self, what: &str) -> Parsed<f32> {
        Ok(self.number(what)?.to_f64() as f32)
    }

    pub fn integer<T: TryFrom<i128>>(&mut self, what: &str) -> Parsed<T> {
        self.parsed(what, |word| Number::parse(word)?.to_integer())
    }

    /// An integer above zero.
    pub fn count(&mut self, what: &str) -> Parsed<u32> {
        self.parsed(&format!("{what} above zero"), |word| Number::parse(word)?.to_integer().filter(|&count| count > 0))
    }

    /// A word, or the text between quotes.
    pub fn string(&mut self, what: &str) -> Parsed<String> {
        let word = self.name(what)?;
        let Some(inner) = word.strip_prefix('"') else { return Ok(word.into()) };
        let inner = inner.strip_suffix('"').ok_or("a string has no closing quote")?;
        Ok(inner.split("\\\\").map(|part| part.replace("\\\"", "\"")).collect::<Vec<_>>().join("\\"))
    }

    pub fn end(&mut self) -> Parsed {
        self.word().map_or(Ok(()), |word| Err(unexpected("the end of the line", Some(word))))
    }

    pub fn skip_line(&mut self) {
        while self.word().is_some() {}
    }

    /// The lines after this one, up to an `END` that is the last word of its own.
    pub fn source(&mut self, block: &str) -> Parsed<&'a str> {
        self.end()?;
        let rest = self.text.get(self.at + 1..).unwrap_or_default();
        let is_end = |&at: &usize| {
            let after = rest[at + "END".len()..].trim_start_matches(is_blank);
            !rest[..at].ends_with(|letter: char| letter.is_alphanumeric() || letter == '_')
                && (after.is_empty() || after.starts_with(['\n', '#']))
        };
        let end = rest.match_indices("END").map(|(at, _)| at).find(is_end);
        let source = &rest[..end.ok_or_else(|| format!("this {block} has no END"))?];
        self.at += 1 + source.len() + "END".len();
        self.line += 1 + source.matches('\n').count();
        Ok(source)
    }
}

pub(super) fn unexpected(what: &str, found: Option<&str>) -> String {
    format!("expected {what}, found {}", found.map_or("the end of the line".into(), quoted))
}
