//! The protobuf binary form.

use prost::encoding::{DecodeContext, WireType, decode_varint, encode_varint, skip_field};

use super::reflect::variant_name;
use super::{Error, List, Message, Oneof, Output, Selector, Value, ValueMut};

/// The number of the one field of a list message.
const ENTRY: u32 = 1;

pub fn encode_list<T: Oneof>(entries: &[T]) -> Vec<u8> {
    let mut out = Output::with_room(entries.len() * 28);
    for entry in entries {
        let (variant, message) = entry.variant();
        out.write_whole(|out| {
            delimited(ENTRY, out, |out| _ = delimited(variant.number, out, |out| message.encode_fields(out)));
        });
    }
    out.finish()
}

/// Leaves out a field with the default value, as proto3 does.
#[inline(always)]
pub(crate) fn encode_field(number: u32, value: Value, out: &mut Output) {
    match value {
        Value::Message(message) => {
            let start = out.len;
            if delimited(number, out, |out| message.encode_fields(out)) == 0 {
                out.len = start;
            }
        }
        _ if value.is_default() => {}
        Value::List(list) => encode_repeated(number, list, out),
        _ => put_pair(number << 3, scalar(value), out),
    }
}

#[inline(never)]
fn encode_repeated(number: u32, list: &dyn List, out: &mut Output) {
    if list.is_packed() {
        delimited(number, out, |out| list.items().for_each(|item| put_varint(scalar(item), out)));
    }
    for item in list.items().take_while(|_| !list.is_packed()) {
        let Value::Message(message) = item else { unreachable!("lists do not nest") };
        delimited(number, out, |out| message.encode_fields(out));
    }
}

#[inline(always)]
fn scalar(value: Value) -> u32 {
    match value {
        Value::Number(_, number) => number,
        Value::Bool(flag) => flag.into(),
        Value::Message(_) | Value::List(_) => unreachable!("only numbers and booleans are varints"),
    }
}

/// Writes the body first and its length afterwards, into the one byte that nearly every length needs. Gives that length.
#[inline(always)]
fn delimited(number: u32, out: &mut Output, write_body: impl FnOnce(&mut Output)) -> usize {
    put_pair(number << 3 | WireType::LengthDelimited as u32, 0, out);
    let start = out.len;
    write_body(out);
    let length = out.len - start;
    if length < 0x80 {
        out.set(start.wrapping_sub(1), length as u8)
    } else {
        widen_length(out, start, length)
    }
    length
}

#[cold]
fn widen_length(out: &mut Output, start: usize, length: usize) {
    let body = out.since(start).to_vec();
    out.len = start;
    out.take_back_one();
    put_long_varint(length as u32, out);
    out.put_slice(&body);
}

/// A key and the number that follows it.
#[inline(always)]
fn put_pair(key: u32, number: u32, out: &mut Output) {
    if key < 0x80 && number < 0x4000 {
        let ([low, high], len) = short_varint(number);
        out.put_start_of(&[key as u8, low, high, 0], 1 + len);
    } else {
        put_varint(key, out);
        put_varint(number, out);
    }
}

#[inline(always)]
fn short_varint(number: u32) -> ([u8; 2], usize) {
    if number < 0x80 { ([number as u8, 0], 1) } else { ([number as u8 | 0x80, (number >> 7) as u8], 2) }
}

#[inline(never)]
fn put_varint(number: u32, out: &mut Output) {
    if number >= 0x4000 {
        return put_long_varint(number, out);
    }
    let (bytes, len) = short_varint(number);
    out.put_start_of(&bytes, len);
}

#[cold]
fn put_long_varint(number: u32, out: &mut Output) {
    out.put(|room: &mut [u8; 5]| {
        encode_varint(number.into(), &mut &mut room[..]);
        prost::encoding::encoded_len_varint(number.into())
    });
}

pub fn decode_list<T: Oneof>(bytes: &[u8]) -> Result<Vec<T>, Error> {
    let mut input = Input(bytes);
    // Protobuf would skip a field that it does not know, and so read many a stray file as an empty list.
    if !bytes.is_empty()
        && !matches!(Input(bytes).next_key(), Ok(Some(key)) if key.number() == ENTRY && key.is_delimited())
    {
        return Err(Error::new("this is not a list of steps or facts: it does not start with an entry"));
    }
    let mut entries = Vec::with_capacity(bytes.len() / 16);
    decode_entries(&mut input, &mut entries).map_err(|error| error.in_entry(entries.len()))?;
    Ok(entries)
}

fn decode_entries<T: Oneof>(input: &mut Input, entries: &mut Vec<T>) -> Result<(), Error> {
    while let Some(key) = input.next_key()? {
        match key.number() {
            ENTRY => entries.push(decode_entry(input.body(key)?)?),
            _ => input.skip(key)?,
        }
    }
    Ok(())
}

#[inline]
fn decode_entry<T: Oneof>(entry: Input) -> Result<T, Error> {
    // Every writer gives an entry just one field.
    let mut rest = entry;
    if let Some(key) = rest.next_key()?.filter(|key| key.is_delimited()) {
        let body = rest.body(key)?;
        if rest.0.is_empty() {
            return build(key.number(), &mut |message| message.merge_fields(body));
        }
    }
    let (number, fields) = last_variant(entry, &|number| variant_name::<T>(Selector::Number(number)).is_some())?;
    build(number, &mut |message| merge_variant(message, number, fields))
}

#[inline]
fn build<T: Oneof>(number: u32, fill: &mut dyn FnMut(&mut dyn Message) -> Result<(), Error>) -> Result<T, Error> {
    let selector = Selector::Number(number);
    match T::build(selector, fill) {
        Some(built) => built.map_err(|error| variant_name::<T>(selector).into_iter().fold(error, Error::in_field)),
        None => Err(Error::unknown_kind(format_args!("number {number}"))),
    }
}

/// The variant that an entry holds, and the entry from there on. Of several known variants the last one wins.
fn last_variant<'a>(mut entry: Input<'a>, is_known: &dyn Fn(u32) -> bool) -> Result<(u32, Input<'a>), Error> {
    let (mut chosen, mut from_here) = (None, entry);
    while let Some(key) = entry.next_key()? {
        entry.skip(key)?;
        if chosen.is_none_or(|(earlier, _)| earlier != key.number() && is_known(key.number())) {
            chosen = Some((key.number(), from_here));
        }
        from_here = entry;
    }
    chosen.ok_or_else(Error::empty_entry)
}

fn merge_variant(message: &mut dyn Message, variant: u32, mut fields: Input) -> Result<(), Error> {
    while let Some(key) = fields.next_key()? {
        if key.number() == variant { message.merge_fields(fields.body(key)?)? } else { fields.skip(key)? }
    }
    Ok(())
}

/// A field's number and wire type.
#[derive(Clone, Copy)]
pub struct Key(u32);

impl Key {
    #[inline(always)]
    pub(crate) fn number(self) -> u32 {
        self.0 >> 3
    }

    #[inline(always)]
    fn is_delimited(self) -> bool {
        self.0 & 7 == WireType::LengthDelimited as u32
    }
}

/// The bytes of a message that are still to be read.
#[derive(Clone, Copy)]
pub struct Input<'a>(&'a [u8]);

impl<'a> Input<'a> {
    #[inline(always)]
    pub(crate) fn next_key(&mut self) -> Result<Option<Key>, Error> {
        if self.0.is_empty() {
            return Ok(None);
        }
        self.varint().and_then(|key| Some(Key(key.try_into().ok()?))).map(Some).ok_or_else(damaged_key)
    }

    #[inline(always)]
    pub(crate) fn merge_value(&mut self, key: Key, value: ValueMut) -> Result<(), Error> {
        match value {
            // Protobuf cuts a wider number to the width of the field.
            ValueMut::Number(_, number) => *number = self.number(key)? as u32,
            ValueMut::Bool(flag) => *flag = self.number(key)? != 0,
            ValueMut::Message(message) => message.merge_fields(self.body(key)?)?,
            ValueMut::List(list) => *self = self.after_items(key, list)?,
        }
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn skip(&mut self, key: Key) -> Result<(), Error> {
        self.after_field(key).map(|rest| *self = rest)
    }

    // What is not inlined takes the input by value and gives back the rest, so that it can stay in registers.
    #[inline(never)]
    fn after_items(mut self, key: Key, list: &mut dyn List) -> Result<Input<'a>, Error> {
        if list.is_packed() && key.is_delimited() {
            let mut items = self.body(key)?;
            while !items.0.is_empty() {
                items.merge_value(Key(WireType::Varint as u32), list.grow())?;
            }
        } else {
            self.merge_value(key, list.grow())?;
        }
        Ok(self)
    }

    #[cold]
    fn after_field(mut self, key: Key) -> Result<Input<'a>, Error> {
        let number = key.number();
        match WireType::try_from(u64::from(key.0 & 7)).ok().filter(|_| number != 0).ok_or_else(damaged_key)? {
            WireType::LengthDelimited => drop(self.body(key)?),
            other => skip_field(other, number, &mut self.0, DecodeContext::default())
                .map_err(|_| Error::new(format_args!("field {number} is damaged or cut short")))?,
        }
        Ok(self)
    }

    #[inline(always)]
    fn varint(&mut self) -> Option<u64> {
        let (number, rest) = match self.0 {
            [only @ ..0x80, rest @ ..] => (u64::from(*only), rest),
            [low, high @ ..0x80, rest @ ..] => (u64::from(low & 0x7f) | u64::from(*high) << 7, rest),
            bytes => long_varint(bytes)?,
        };
        self.0 = rest;
        Some(number)
    }

    #[inline(always)]
    fn number(&mut self, key: Key) -> Result<u64, Error> {
        if key.0 & 7 != WireType::Varint as u32 {
            return Err(Error::new("expected a number"));
        }
        self.varint().ok_or_else(damaged_number)
    }

    /// Takes the bytes of a length-delimited field.
    #[inline(always)]
    fn body(&mut self, key: Key) -> Result<Input<'a>, Error> {
        if !key.is_delimited() {
            return Err(Error::new("expected a message"));
        }
        let (length, left) = (self.varint().ok_or_else(damaged_number)?, self.0.len());
        let body = usize::try_from(length).ok().and_then(|length| self.0.split_off(..length));
        body.map(Input).ok_or_else(|| cut_short(length, left))
    }
}

#[cold]
fn long_varint(mut bytes: &[u8]) -> Option<(u64, &[u8])> {
    decode_varint(&mut bytes).ok().map(|number| (number, bytes))
}

#[cold]
fn damaged_key() -> Error {
    Error::new("a field's key is damaged or cut short")
}

#[cold]
fn damaged_number() -> Error {
    Error::new("a number is damaged or cut short")
}

#[cold]
fn cut_short(announced: u64, left: usize) -> Error {
    Error::new(format_args!("cut short: {announced} bytes are announced and {left} follow"))
}
