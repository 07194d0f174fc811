//! Writes the proto3 JSON form, laid out as spirv-fuzz does.
//!
//! Every string in it is an identifier, so nothing needs escaping. `serde_json` would test each letter all the same. It
//! takes two to three times the instructions, which adds about an eighth to `fuzz` and a third to `replay`.

use super::{List, Message, Oneof, Value};

/// A comma, a newline, and more spaces than any message nests deep.
const LINE_BREAK: &[u8] = b",\n                ";

/// In bytes, and more than most steps take.
const ROOM_PER_ENTRY: usize = 400;

/// `key` is the name of the list.
pub fn list_to_json<T: Oneof>(key: &'static str, entries: &[T]) -> Vec<u8> {
    let mut json = Writer { text: Vec::with_capacity(ROOM_PER_ENTRY * entries.len()), depth: 0 };
    json.bracketed(b"{}", (!entries.is_empty()).then_some(key), |json, key| {
        json.key(key.as_bytes());
        json.bracketed(b"[]", entries, |json, entry| {
            json.bracketed(b"{}", [entry.variant()], |json, (variant, message)| {
                json.key(variant.json_name.as_bytes());
                json.message(message);
            });
        });
    });
    json.text.push(b'\n');
    json.text
}

struct Writer {
    text: Vec<u8>,
    depth: usize,
}

impl Writer {
    fn message(&mut self, message: &dyn Message) {
        self.bracketed(b"{}", message.given(), |json, (field, value)| {
            json.key(field.json_name);
            json.value(value);
        });
    }

    fn list(&mut self, list: &dyn List) {
        self.bracketed(b"[]", list.items(), Writer::value);
    }

    #[inline(always)]
    fn value(&mut self, value: Value) {
        match value {
            Value::Number(kind, number) => match kind.name_of(number) {
                Some(name) => ["\"", name, "\""].into_iter().for_each(|part| self.put(part)),
                None => self.put(itoa::Buffer::new().format(number)),
            },
            Value::Bool(flag) => self.put(if flag { "true" } else { "false" }),
            Value::Message(message) => self.message(message),
            Value::List(list) => self.list(list),
        }
    }

    /// An object or an array, with each member on a line of its own.
    fn bracketed<T>(
        &mut self,
        &[open, close]: &[u8; 2],
        members: impl IntoIterator<Item = T>,
        write: impl Fn(&mut Self, T),
    ) {
        self.text.push(open);
        self.depth += 1;
        let mut is_empty = true;
        for member in members {
            self.new_line(!is_empty);
            is_empty = false;
            write(self, member);
        }
        self.depth -= 1;
        if !is_empty {
            self.new_line(false);
        }
        self.text.push(close);
    }

    fn key(&mut self, name: &[u8]) {
        self.put("\"");
        self.text.extend_from_slice(name);
        self.put("\": ");
    }

    fn new_line(&mut self, after_comma: bool) {
        self.text.extend_from_slice(&LINE_BREAK[usize::from(!after_comma)..2 + self.depth]);
    }

    fn put(&mut self, text: &str) {
        self.text.extend_from_slice(text.as_bytes());
    }
}
