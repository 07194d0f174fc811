//! Writes the proto3 JSON form, laid out as spirv-fuzz does.
//!
//! Every string in it is an identifier, so nothing needs escaping. Every step of every variant passes through here,
//! which is why the text is put together directly and not by a serializer.

use serde_json::ser::{CompactFormatter, Formatter};

use super::{Message, Oneof, Value, Variant};

/// `key` is the name of the list.
pub fn list_to_json<T: Oneof>(key: &str, entries: &[T]) -> Vec<u8> {
    let mut writer = Writer { out: Vec::with_capacity(entries.len() * 256), depth: 0 };
    writer.open(b'{');
    if !entries.is_empty() {
        writer.key(key.as_bytes());
        writer.open(b'[');
        for entry in entries {
            let (variant, message) = entry.variant();
            writer.entry(variant, message);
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
    fn entry(&mut self, variant: &Variant, message: &dyn Message) {
        self.next_member();
        self.open(b'{');
        self.next_member();
        self.out.push(b'"');
        let mut starts_word = false;
        for &letter in variant.name.as_bytes() {
            if letter != b'_' {
                self.out.push(if starts_word { letter.to_ascii_uppercase() } else { letter });
            }
            starts_word = letter == b'_';
        }
        self.out.extend_from_slice(b"\": ");
        self.message(message);
        self.close(b'}');
    }

    fn message(&mut self, message: &dyn Message) {
        self.open(b'{');
        for field in message.fields() {
            let value = message.get(field.number);
            if !value.is_default() {
                self.key(field.json_name());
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
    fn key(&mut self, name: &[u8]) {
        self.next_member();
        self.out.push(b'"');
        self.out.extend_from_slice(name);
        self.out.extend_from_slice(b"\": ");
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
        // A copy of fixed size is one machine instruction. No message nests as deep as this indent.
        let end = self.out.len() + 1 + self.depth;
        self.out.extend_from_slice(b"\n               ");
        self.out.truncate(end);
    }
}
