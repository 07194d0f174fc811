//! A binary that is written as hexadecimal words or bytes, as in the output of `xxd -p`.

/// How the magic number starts a dump: as a word, or as little-endian bytes.
const MAGIC_DIGITS: [&str; 2] = ["07230203", "03022307"];

/// The bytes of a dump, or `None` if the text does not start as a dump of a module does.
pub(crate) fn parse(text: &str) -> Option<Result<Vec<u8>, String>> {
    let tokens = text.split(|c: char| c.is_whitespace() || c == ',').filter(|token| !token.is_empty());
    let start: String = tokens.clone().flat_map(|token| digits(token).chars()).take(8).collect();
    if !MAGIC_DIGITS.contains(&start.as_str()) {
        return None;
    }
    let mut bytes = Vec::new();
    for token in tokens {
        let (pairs, rest) = digits(token).as_bytes().as_chunks::<2>();
        let digit = |byte: u8| char::from(byte).to_digit(16);
        let values = pairs.iter().map(|&[high, low]| Some((digit(high)? << 4 | digit(low)?) as u8));
        match values.collect::<Option<Vec<u8>>>() {
            Some(values) if rest.is_empty() => bytes.extend(values),
            _ => return Some(Err(format!("`{token:.40}` in the hex dump is not a whole number of hexadecimal bytes"))),
        }
    }
    Some(Ok(bytes))
}

fn digits(token: &str) -> &str {
    ["0x", "0X", "x", "X"].iter().find_map(|prefix| token.strip_prefix(prefix)).unwrap_or(token)
}
