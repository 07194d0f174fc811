//! Messages, and their protobuf and JSON forms.
//!
//! `message!` declares a plain struct with a table of its fields. Every reader, writer and walk goes through that table.

mod binary_reader;
mod binary_writer;
mod declare;
mod describe;
mod error;
mod json_reader;
mod json_writer;
mod reflect;
mod shared;
#[cfg(test)]
mod tests;
mod walk;

pub use binary_reader::decode_list;
pub use binary_writer::encode_list;
pub(crate) use declare::{enumeration, message, oneof};
pub use describe::describe;
pub use error::Error;
pub use json_reader::list_from_json;
pub use json_writer::list_to_json;
pub(crate) use reflect::JsonName;
pub use reflect::{Field, FieldTable, FieldType, List, Message, NumberKind, Oneof, Selector, Value, ValueMut, Variant};
pub use shared::{
    DataDescriptor, Fresh, IdUseDescriptor, Instruction, InstructionDescriptor, InstructionOperand, Opcode, Pair,
    UniformBufferElementDescriptor,
};
pub use walk::{Role, for_each_id, for_each_number_mut};

/// The number of the one field of a list message.
const ENTRY_FIELD: u32 = 1;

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
fn is_surely_binary(bytes: &[u8]) -> bool {
    !bytes.trim_ascii_start().starts_with(b"{")
}
