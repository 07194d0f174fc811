//! Writes the protobuf binary form.

use prost::encoding::{WireType, encode_varint};

use super::{ENTRY_FIELD, List, Message, Oneof, Value};

/// In bytes, and more than most steps take.
const ROOM_PER_ENTRY: usize = 64;

pub fn encode_list<T: Oneof>(entries: &[T]) -> Vec<u8> {
    let mut out = Vec::with_capacity(ROOM_PER_ENTRY * entries.len());
    for entry in entries {
        let (variant, message) = entry.variant();
        delimited(ENTRY_FIELD, &mut out, |out| encode_message(variant.number, message, out));
    }
    out
}

fn encode_message(number: u32, message: &dyn Message, out: &mut Vec<u8>) {
    delimited(number, out, |out| {
        for (field, value) in message.given() {
            match value {
                Value::Message(inner) => encode_message(field.number, inner, out),
                Value::List(list) => encode_list_field(field.number, list, out),
                Value::Number(..) | Value::Bool(_) => {
                    put_key(field.number, WireType::Varint, out);
                    encode_scalar(value, out);
                }
            }
        }
    });
}

fn encode_list_field(number: u32, list: &dyn List, out: &mut Vec<u8>) {
    if list.is_packed() {
        return delimited(number, out, |out| list.items().for_each(|item| encode_scalar(item, out)));
    }
    for item in list.items() {
        let Value::Message(message) = item else { unreachable!("lists do not nest") };
        encode_message(number, message, out);
    }
}

fn encode_scalar(value: Value, out: &mut Vec<u8>) {
    match value {
        Value::Number(_, number) => put_varint(number, out),
        Value::Bool(flag) => out.push(flag.into()),
        Value::Message(_) | Value::List(_) => unreachable!("only numbers and booleans are varints"),
    }
}

/// Fills in the length after the body is written, so that no second walk has to measure the body.
fn delimited(number: u32, out: &mut Vec<u8>, write_body: impl FnOnce(&mut Vec<u8>)) {
    put_key(number, WireType::LengthDelimited, out);
    let length_at = out.len();
    out.push(0);
    write_body(out);
    match out.len() - length_at - 1 {
        length @ ..0x80 => out[length_at] = length as u8,
        length => {
            let mut varint = Vec::new();
            encode_varint(length as u64, &mut varint);
            out.splice(length_at..=length_at, varint);
        }
    }
}

fn put_key(number: u32, wire_type: WireType, out: &mut Vec<u8>) {
    put_varint(number << 3 | wire_type as u32, out);
}

/// Most take one byte.
#[inline]
fn put_varint(number: u32, out: &mut Vec<u8>) {
    if number < 0x80 { out.push(number as u8) } else { encode_varint(number.into(), out) }
}
