//! Writes the proto3 JSON form, laid out as spirv-fuzz does.
//!
//! Every string in it is an identifier, so nothing needs escaping. Every step of every variant passes through here,
//! which is why the text is put together directly and not by a serializer.

use rustc_hash::FxHashMap;

use super::{Field, List, Message, NumberKind, Oneof, Output, Value};

/// Room for a line's indent, key and number.
const LINE: usize = 128;

/// No message nests as deep as this indent.
const NEW_LINE: &[u8; 16] = b"\n               ";

/// For the numbers below 10,000, which nearly all are: the digits and a comma, and in the last byte their length.
static NUMBERS: [[u8; 8]; 10_000] = {
    let (mut table, mut number) = ([[0; 8]; 10_000], 0);
    while number < table.len() {
        let mut text = if number < 10 { [0, 0, 0, 0, 0, 0, 0, 1] } else { table[number / 10] };
        let length = text[7] as usize;
        (text[length - 1], text[length], text[7]) = (b'0' + (number % 10) as u8, b',', text[7] + 1);
        table[number] = text;
        number += 1;
    }
    table
};

/// `key` is the name of the list.
///
/// Each member is written with a comma after it, and closing its object or array takes the last one back.
pub fn list_to_json<T: Oneof>(key: &'static str, entries: &[T]) -> Vec<u8> {
    if entries.is_empty() {
        return b"{}\n".into();
    }
    let mut out = Output::with_room(entries.len() * 320);
    out.put_slice(b"{");
    open(&mut out, 1, Some(&Field::new(1, key)), b'[');
    let (mut kinds, mut kind) = (FxHashMap::default(), Field::new(0, ""));
    for entry in entries {
        let (variant, fields) = entry.variant();
        if kind.number != variant.number {
            kind = *kinds.entry(variant.number).or_insert_with(|| Field::new(variant.number, variant.name));
        }
        out.write_whole(|out| {
            out.put_start_of(b"\n  {", 4);
            if members(out, 3, Some(&kind), fields) {
                out.take_back_one();
                out.put_start_of(b"\n   }\n  },      ", 10);
            } else {
                out.put_start_of(b"}\n  },  ", 6);
            }
        });
    }
    out.take_back_one();
    out.write_whole(|out| out.put_slice(b"\n ]\n}\n"));
    out.finish()
}

/// Leaves out a field with the default value, as proto3 does.
#[inline(always)]
pub(crate) fn field(out: &mut Output, indent: usize, key: &Field, value: Value) {
    match value {
        Value::Message(inner) => message_unless_empty(out, indent, key, inner),
        _ if value.is_default() => {}
        Value::Number(NumberKind::Enum(_), _) | Value::Bool(_) => member(out, indent, Some(key), value),
        Value::Number(_, value) => number(out, indent, Some(key), value),
        Value::List(items) => list(out, indent, key, items),
    }
}

#[inline(never)]
fn member(out: &mut Output, indent: usize, key: Option<&Field>, value: Value) {
    match value {
        Value::Number(kind, value) => match kind.name_of(value) {
            Some(name) => text(out, indent, key, &["\"", name, "\","]),
            None => number(out, indent, key, value),
        },
        Value::Bool(flag) => text(out, indent, key, &[if flag { "true," } else { "false," }]),
        Value::Message(inner) => message(out, indent, key, inner),
        Value::List(_) => unreachable!("lists do not nest"),
    }
}

#[inline(never)]
fn list(out: &mut Output, indent: usize, key: &Field, list: &dyn List) {
    open(out, indent, Some(key), b'[');
    list.items().for_each(|item| member(out, indent + 1, None, item));
    close(out, indent, b']');
}

/// Says whether it has any member.
#[inline(always)]
fn members(out: &mut Output, indent: usize, key: Option<&Field>, message: &dyn Message) -> bool {
    open(out, indent, key, b'{');
    let start = out.len;
    message.write_json_fields(out, indent + 1);
    out.len > start
}

#[inline(always)]
fn message(out: &mut Output, indent: usize, key: Option<&Field>, message: &dyn Message) {
    if members(out, indent, key, message) { close(out, indent, b'}') } else { out.put_start_of(b"},", 2) }
}

#[inline(never)]
fn message_unless_empty(out: &mut Output, indent: usize, key: &Field, message: &dyn Message) {
    let start = out.len;
    if members(out, indent, Some(key), message) { close(out, indent, b'}') } else { out.len = start }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn number(out: &mut Output, indent: usize, key: Option<&Field>, value: u32) {
    let Some(text) = NUMBERS.get(value as usize) else { return long_number(out, indent, key, value) };
    line(out, indent, key, |rest| {
        rest[..text.len()].copy_from_slice(text);
        text[7].into()
    });
}

#[inline(never)]
fn long_number(out: &mut Output, indent: usize, key: Option<&Field>, value: u32) {
    text(out, indent, key, &[itoa::Buffer::new().format(value), ","]);
}

fn text(out: &mut Output, indent: usize, key: Option<&Field>, parts: &[&str]) {
    line(out, indent, key, |rest| {
        let place = |at: usize, part: &&str| {
            rest[at..][..part.len()].copy_from_slice(part.as_bytes());
            at + part.len()
        };
        parts.iter().fold(0, place)
    });
}

#[inline(always)]
fn open(out: &mut Output, indent: usize, key: Option<&Field>, bracket: u8) {
    line(out, indent, key, |rest| {
        rest[0] = bracket;
        1
    });
}

/// After at least one member.
#[inline(always)]
fn close(out: &mut Output, indent: usize, bracket: u8) {
    out.take_back_one();
    line(out, indent, None, |rest| {
        rest[..2].copy_from_slice(&[bracket, b',']);
        2
    });
}

/// Starts a line, and has `write` finish it and say how long the rest is.
#[inline(always)]
fn line(out: &mut Output, indent: usize, key: Option<&Field>, write: impl FnOnce(&mut [u8]) -> usize) {
    out.put(|line: &mut [u8; LINE]| {
        // The remainders change nothing, but let the compiler drop its checks of bounds.
        let mut end = 1 + indent % NEW_LINE.len();
        line[..NEW_LINE.len()].copy_from_slice(NEW_LINE);
        if let Some(key) = key {
            let (start, rest) = key.json_key.split_at(32);
            line[end..][..32].copy_from_slice(start);
            if key.json_key_len > 32 {
                line[end + 32..][..32].copy_from_slice(rest);
            }
            end += key.json_key_len % key.json_key.len();
        }
        end + write(&mut line[end..])
    });
}
