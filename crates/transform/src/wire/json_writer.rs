//! Writes the proto3 JSON form, laid out as spirv-fuzz does.
//!
//! Every string in it is an identifier, so nothing needs escaping. Every step of every variant passes through here,
//! which is why the text is put together directly and not by a serializer.

use rustc_hash::FxHashMap;
use serde_json::ser::{CompactFormatter, Formatter};

use super::{Field, Message, Oneof, Value};

/// `key` is the name of the list.
pub fn list_to_json<T: Oneof>(key: &'static str, entries: &[T]) -> Vec<u8> {
    let mut writer = Writer { out: Vec::with_capacity(entries.len() * 256), depth: 0 };
    writer.open(b'{');
    if !entries.is_empty() {
        writer.key(&Field::new(1, key));
        writer.open(b'[');
        let mut kinds = FxHashMap::default();
        for entry in entries {
            let (variant, message) = entry.variant();
            let kind = kinds.entry(variant.number).or_insert_with(|| Field::new(variant.number, variant.name));
            writer.entry(kind, message);
        }
        writer.close(b']');
    }
    writer.close(b'}');
    writer.out.push(b'\n');
    writer.out
}

struct Writer {
    out: Vec<u8>,
    depth: usize,
}

impl Writer {
    fn entry(&mut self, kind: &Field, message: &dyn Message) {
        self.next_member();
        self.open(b'{');
        self.key(kind);
        self.message(message);
        self.close(b'}');
    }

    fn message(&mut self, message: &dyn Message) {
        self.open(b'{');
        for field in message.fields() {
            let value = message.get(field.number);
            if !value.is_default() {
                self.key(field);
                self.value(value);
            }
        }
        self.close(b'}');
    }

    fn value(&mut self, value: Value) {
        match value {
            Value::Number(kind, number) => match kind.name_of(number) {
                Some(name) => self.out.extend([b"\"", name.as_bytes(), b"\""].into_iter().flatten()),
                None => CompactFormatter.write_u32(&mut self.out, number).expect("a vector takes any write"),
            },
            Value::Bool(flag) => self.out.extend_from_slice(if flag { b"true" } else { b"false" }),
            Value::Message(message) => self.message(message),
            Value::List(list) => {
                self.open(b'[');
                for item in list.items() {
                    self.next_member();
                    self.value(item);
                }
                self.close(b']');
            }
        }
    }

    #[inline]
    fn key(&mut self, field: &Field) {
        self.next_member();
        self.put_start_of(&field.json_key, field.json_key_len);
    }

    #[inline]
    fn open(&mut self, bracket: u8) {
        self.out.push(bracket);
        self.depth += 1;
    }

    #[inline]
    fn close(&mut self, bracket: u8) {
        self.depth -= 1;
        if self.has_members() {
            self.new_line();
        }
        self.out.push(bracket);
    }

    #[inline]
    fn next_member(&mut self) {
        if self.has_members() {
            self.out.push(b',');
        }
        self.new_line();
    }

    /// Whether the innermost open object or array holds anything yet.
    #[inline]
    fn has_members(&self) -> bool {
        !matches!(self.out.last(), Some(b'{' | b'['))
    }

    #[inline]
    fn new_line(&mut self) {
        // No message nests as deep as this indent.
        self.put_start_of(b"\n               ", 1 + self.depth);
    }

    /// Copying a fixed size and cutting it back is several times cheaper than a call to `memcpy`.
    #[inline]
    fn put_start_of<const SIZE: usize>(&mut self, text: &[u8; SIZE], len: usize) {
        let end = self.out.len() + len;
        self.out.extend_from_slice(text);
        self.out.truncate(end);
    }
}
