//! The protobuf binary form.

use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, encode_varint, skip_field};

use super::reflect::variant_name;
use super::{Error, List, Message, Oneof, Selector, Value, ValueMut};

/// The number of the one field of a list message.
const ENTRY: u32 = 1;

pub fn encode_list<T: Oneof>(entries: &[T]) -> Vec<u8> {
    let mut out = Vec::with_capacity(entries.len() * 24);
    for entry in entries {
        let (variant, message) = entry.variant();
        delimited(ENTRY, &mut out, |out| encode_value(variant.number, Value::Message(message), out));
    }
    out
}

/// Writes a field even if it has the default value, as an item of a list needs.
#[inline(always)]
fn encode_value(number: u32, value: Value, out: &mut Vec<u8>) {
    match value {
        Value::Number(..) | Value::Bool(_) => {
            put_key(number, WireType::Varint, out);
            put_scalar(value, out);
        }
        Value::Message(message) => delimited(number, out, |out| encode_fields(message, out)),
        Value::List(list) => encode_repeated(number, list, out),
    }
}

fn encode_repeated(number: u32, list: &dyn List, out: &mut Vec<u8>) {
    if list.is_packed() {
        delimited(number, out, |out| list.items().for_each(|item| put_scalar(item, out)));
    } else {
        list.items().for_each(|item| encode_value(number, item, out));
    }
}

fn encode_fields(message: &dyn Message, out: &mut Vec<u8>) {
    for field in message.fields() {
        let value = message.get(field.number);
        if !value.is_default() {
            encode_value(field.number, value, out);
        }
    }
}

/// Writes the body first and its length afterwards, into the one byte that nearly every length needs.
#[inline]
fn delimited(number: u32, out: &mut Vec<u8>, write_body: impl FnOnce(&mut Vec<u8>)) {
    put_key(number, WireType::LengthDelimited, out);
    let at = out.len();
    out.push(0);
    write_body(out);
    match out.len() - at - 1 {
        length @ ..0x80 => out[at] = length as u8,
        length => widen_length(out, at, length),
    }
}

#[cold]
fn widen_length(out: &mut Vec<u8>, at: usize, length: usize) {
    let mut varint = Vec::new();
    encode_varint(length as u64, &mut varint);
    out.splice(at..=at, varint);
}

#[inline]
fn put_key(number: u32, wire_type: WireType, out: &mut Vec<u8>) {
    put_varint(number << 3 | wire_type as u32, out);
}

#[inline]
fn put_scalar(value: Value, out: &mut Vec<u8>) {
    match value {
        Value::Number(_, number) => put_varint(number, out),
        Value::Bool(flag) => out.push(flag.into()),
        Value::Message(_) | Value::List(_) => unreachable!("only numbers and booleans are packed"),
    }
}

#[inline]
fn put_varint(number: u32, out: &mut Vec<u8>) {
    match number {
        ..0x80 => out.push(number as u8),
        0x80..0x4000 => out.extend_from_slice(&[number as u8 | 0x80, (number >> 7) as u8]),
        _ => encode_varint(number.into(), out),
    }
}

pub fn decode_list<T: Oneof>(bytes: &[u8]) -> Result<Vec<T>, Error> {
    super::refuse_module(bytes)?;
    let mut input = Input(bytes);
    // Protobuf would skip a field that it does not know, and so read many a stray file as an empty list.
    if !input.is_empty() && !matches!(Input(bytes).key(), Ok((ENTRY, WireType::LengthDelimited))) {
        return Err(Error::new("this is not a list of steps or facts: it does not start with an entry"));
    }
    let mut entries = Vec::new();
    while !input.is_empty() {
        decode_list_field(&mut input, &mut entries).map_err(|error| error.in_entry(entries.len()))?;
    }
    Ok(entries)
}

fn decode_list_field<T: Oneof>(input: &mut Input, entries: &mut Vec<T>) -> Result<(), Error> {
    match input.key()? {
        (ENTRY, wire_type) => entries.push(decode_entry(input.body(wire_type)?)?),
        (number, wire_type) => input.skip(number, wire_type)?,
    }
    Ok(())
}

fn decode_entry<T: Oneof>(entry: Input) -> Result<T, Error> {
    let (number, fields) =
        last_variant(entry, &|number| T::build(Selector::Number(number), &mut |_| Ok(())).is_some())?;
    let selector = Selector::Number(number);
    match T::build(selector, &mut |message| merge_variant(message, number, fields)) {
        Some(built) => built.map_err(|error| variant_name::<T>(selector).into_iter().fold(error, Error::in_field)),
        None => Err(Error::unknown_kind(format_args!("number {number}"))),
    }
}

/// The variant that an entry holds, and the entry from there on. Of several known variants the last one wins.
fn last_variant<'a>(mut entry: Input<'a>, is_known: &dyn Fn(u32) -> bool) -> Result<(u32, Input<'a>), Error> {
    let mut chosen = None;
    while !entry.is_empty() {
        let from_here = entry;
        let (number, wire_type) = entry.key()?;
        entry.skip(number, wire_type)?;
        if chosen.is_none_or(|(earlier, _)| earlier != number && is_known(number)) {
            chosen = Some((number, from_here));
        }
    }
    chosen.ok_or_else(Error::empty_entry)
}

fn merge_variant(message: &mut dyn Message, variant: u32, mut fields: Input) -> Result<(), Error> {
    while !fields.is_empty() {
        match fields.key()? {
            (number, wire_type) if number == variant => merge_fields(message, fields.body(wire_type)?)?,
            (number, wire_type) => fields.skip(number, wire_type)?,
        }
    }
    Ok(())
}

fn merge_fields(message: &mut dyn Message, mut input: Input) -> Result<(), Error> {
    while !input.is_empty() {
        let (number, wire_type) = input.key()?;
        let Some(value) = message.get_mut(number) else {
            input.skip(number, wire_type)?;
            continue;
        };
        if let Err(error) = merge_value(value, wire_type, &mut input) {
            let field = message.fields().iter().find(|field| field.number == number);
            return Err(field.map(|field| field.name).into_iter().fold(error, Error::in_field));
        }
    }
    Ok(())
}

#[inline]
fn merge_value(value: ValueMut, wire_type: WireType, input: &mut Input) -> Result<(), Error> {
    match value {
        ValueMut::Number(..) | ValueMut::Bool(_) if wire_type != WireType::Varint => {
            return Err(Error::new("expected a number"));
        }
        // Protobuf cuts a wider number to the width of the field.
        ValueMut::Number(_, number) => *number = input.varint()? as u32,
        ValueMut::Bool(flag) => *flag = input.varint()? != 0,
        ValueMut::Message(message) => merge_fields(message, input.body(wire_type)?)?,
        ValueMut::List(list) if list.is_packed() && wire_type == WireType::LengthDelimited => {
            let mut items = input.body(wire_type)?;
            while !items.is_empty() {
                merge_value(list.grow(), WireType::Varint, &mut items)?;
            }
        }
        ValueMut::List(list) => merge_value(list.grow(), wire_type, input)?,
    }
    Ok(())
}

/// The bytes of a message that are still to be read.
#[derive(Clone, Copy)]
struct Input<'a>(&'a [u8]);

impl<'a> Input<'a> {
    fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    fn key(&mut self) -> Result<(u32, WireType), Error> {
        decode_key(&mut self.0).map_err(|_| Error::new("a field's key is damaged or cut short"))
    }

    #[inline]
    fn varint(&mut self) -> Result<u64, Error> {
        decode_varint(&mut self.0).map_err(|_| Error::new("a number is damaged or cut short"))
    }

    /// Takes the bytes of a length-delimited field.
    #[inline]
    fn body(&mut self, wire_type: WireType) -> Result<Input<'a>, Error> {
        if wire_type != WireType::LengthDelimited {
            return Err(Error::new("expected a message"));
        }
        let length = self.varint()?;
        match usize::try_from(length).ok().and_then(|length| self.0.split_off(..length)) {
            Some(body) => Ok(Input(body)),
            None => {
                Err(Error::new(format_args!("cut short: {length} bytes are announced and {} follow", self.0.len())))
            }
        }
    }

    #[inline]
    fn skip(&mut self, number: u32, wire_type: WireType) -> Result<(), Error> {
        if wire_type == WireType::LengthDelimited {
            return self.body(wire_type).map(drop);
        }
        skip_field(wire_type, number, &mut self.0, DecodeContext::default())
            .map_err(|_| Error::new(format_args!("field {number} is damaged or cut short")))
    }
}
