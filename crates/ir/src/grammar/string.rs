//! Literal strings: UTF-8, ended by a zero byte, four bytes to a word from the low end.

/// The string at the start of `words`, and how many words it takes. Bytes that are not UTF-8 become U+FFFD.
pub fn literal_string(words: &[u32]) -> (String, usize) {
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect();
    (String::from_utf8_lossy(&bytes).into_owned(), words.len().min(bytes.len() / 4 + 1))
}

pub fn string_words(text: &str) -> Vec<u32> {
    let (whole, rest) = text.as_bytes().as_chunks();
    let mut last = [0; 4];
    last[..rest.len()].copy_from_slice(rest);
    whole.iter().copied().chain([last]).map(u32::from_le_bytes).collect()
}
