//! Messages, and their protobuf and JSON forms.
//!
//! `message!` declares a plain struct with a table of its fields. Most walks read that table through `&dyn Message`, so
//! they are compiled once. Those that every step of every run goes through are unrolled for each message instead.

pub(crate) mod binary;
mod describe;
mod error;
mod json_reader;
pub(crate) mod json_writer;
mod output;
mod reflect;
mod shared;
#[cfg(test)]
mod tests;
pub(crate) mod walk;

pub use binary::{decode_list, encode_list};
pub use describe::describe;
pub use error::Error;
pub use json_reader::list_from_json;
pub use json_writer::list_to_json;
pub use output::Output;
pub use reflect::{Field, FieldType, List, Message, NumberKind, Oneof, Selector, Value, ValueMut, Variant};
pub(crate) use reflect::{enumeration, message, oneof, unrolled};
pub use shared::{
    DataDescriptor, Fresh, IdUseDescriptor, Instruction, InstructionDescriptor, InstructionOperand, Opcode, Pair,
    UniformBufferElementDescriptor,
};
pub use walk::{Role, for_each_id, for_each_number_mut};

/// Reads a list in either form. `key` is the name of the list in JSON. An empty file is the empty list.
pub fn read_list<T: Oneof>(key: &str, bytes: &[u8]) -> Result<Vec<T>, Error> {
    if is_surely_binary(bytes) {
        return decode_list(bytes);
    }
    // The binary form starts with a newline, and the length that follows may be the code of a brace.
    list_from_json(key, bytes).or_else(|json_error| {
        let is_text = bytes.iter().all(|byte| !byte.is_ascii_control() || byte.is_ascii_whitespace());
        decode_list(bytes).map_err(|binary_error| if is_text || bytes[0] != b'\n' { json_error } else { binary_error })
    })
}

/// Whether a list cannot be in JSON form.
pub fn is_surely_binary(bytes: &[u8]) -> bool {
    !bytes.trim_ascii_start().starts_with(b"{")
}
