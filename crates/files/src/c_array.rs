//! A binary as a list of numbers in source code, as `glslang -x`, `glslang --vn` and `xxd -i` write it.

use spirv::MAGIC_NUMBER;

/// The bytes of the one module that the source lists, or `None` if no list in it starts with the magic number.
pub(crate) fn parse(source: &str) -> Option<Result<Vec<u8>, String>> {
    let code = without_comments(source);
    let mut modules = lists(&code).filter_map(|list| Some((list.element_size()?, list)));
    let (size, list) = modules.next()?;
    Some(match modules.count() {
        0 if list.is_closed => {
            list.tokens().map(|token| element(token, size)).try_fold(Vec::new(), |mut bytes, value| {
                bytes.extend(&value?.to_le_bytes()[..size]);
                Ok(bytes)
            })
        }
        0 => Err("the array is truncated: it has no closing bracket".into()),
        more => Err(format!("it holds {} arrays of SPIR-V; give each a file of its own", more + 1)),
    })
}

struct List<'a> {
    elements: &'a str,
    is_closed: bool,
}

/// What stands between brackets or, where there are none, the whole text.
fn lists(code: &str) -> impl Iterator<Item = List<'_>> {
    const OPENING: [char; 2] = ['{', '['];
    let bare = (!code.contains(OPENING)).then_some(List { elements: code, is_closed: true });
    let bracketed = code.split(OPENING).skip(1).map(|rest| match rest.split_once(['}', ']']) {
        Some((elements, _)) => List { elements, is_closed: true },
        None => List { elements: rest, is_closed: false },
    });
    bare.into_iter().chain(bracketed)
}

impl List<'_> {
    fn tokens(&self) -> impl Iterator<Item = &str> {
        self.elements.split(|c: char| c.is_whitespace() || c == ',').filter(|token| !token.is_empty())
    }

    /// In bytes, if the list starts with the magic number.
    fn element_size(&self) -> Option<usize> {
        let start = Vec::from_iter(self.tokens().take(4).map_while(number));
        let bytes = Vec::from_iter(start.iter().map_while(|&value| u8::try_from(value).ok()));
        match start[..] {
            // A lone number is a constant of some program that reads SPIR-V.
            [first, _, ..] if first == MAGIC_NUMBER || first == MAGIC_NUMBER.swap_bytes() => Some(4),
            _ => ir::binary::has_magic(&bytes).then_some(1),
        }
    }
}

fn element(token: &str, size: usize) -> Result<u32, String> {
    let value = number(token).filter(|&value| size == 4 || value <= u8::MAX.into());
    value.ok_or_else(|| format!("`{token:.40}` in the array is not a number of {} bits", 8 * size))
}

fn number(token: &str) -> Option<u32> {
    let digits = token.trim_end_matches(['u', 'U', 'l', 'L']);
    match digits.split_at_checked(2) {
        Some(("0x" | "0X", hexadecimal)) => u32::from_str_radix(hexadecimal, 16).ok(),
        // That is octal to C, and hexadecimal in a dump.
        Some(_) if digits.starts_with('0') => None,
        _ => digits.parse().ok(),
    }
}

fn without_comments(source: &str) -> String {
    let (mut code, mut rest) = (String::with_capacity(source.len()), source);
    while let Some((before, after)) = rest.split_once('/') {
        code.extend([before, " "]);
        let skip_to = |end| after[1..].split_once(end).map_or("", |(_, rest)| rest);
        rest = match after.as_bytes().first() {
            Some(b'/') => skip_to("\n"),
            Some(b'*') => skip_to("*/"),
            _ => {
                code.push('/');
                after
            }
        };
    }
    code + rest
}
