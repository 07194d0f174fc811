//! Reads the protobuf binary form.
//!
//! What runs for each field is inlined, since a call costs as much as the work.

use prost::encoding::{DecodeContext, WireType, decode_varint, skip_field};

use super::{ENTRY_FIELD, Error, List, Message, Oneof, Selector, ValueMut};

pub fn decode_list<T: Oneof>(bytes: &[u8]) -> Result<Vec<T>, Error> {
    // Protobuf would skip a field that it does not know, and so read many a stray file as an empty list.
    if !matches!(Input(bytes).next_key(), Ok(None | Some((ENTRY_FIELD, WireType::LengthDelimited)))) {
        return Err(Error::new("this is not a list of steps or facts: it does not start with an entry"));
    }
    let mut entries = Vec::new();
    decode_entries(Input(bytes), &mut entries).map_err(|error| error.in_entry(entries.len()))?;
    Ok(entries)
}

fn decode_entries<T: Oneof>(mut input: Input, entries: &mut Vec<T>) -> Result<(), Error> {
    while let Some(body) = input.next_body(ENTRY_FIELD)? {
        entries.push(decode_entry(body)?);
    }
    Ok(())
}

fn decode_entry<T: Oneof>(input: Input) -> Result<T, Error> {
    let (number, mut input) = last_variant::<T>(input)?;
    let blank = T::blank(Selector::Number(number));
    let mut entry = blank.ok_or_else(|| Error::unknown_kind(format_args!("number {number}")))?;
    let name = entry.variant().0.name;
    while let Some(body) = input.next_body(number).map_err(|error| error.in_field(name))? {
        merge_fields(entry.message_mut(), body).map_err(|error| error.in_field(name))?;
    }
    Ok(entry)
}

/// The variant that an entry holds, and the entry from there on. Of several known variants the last one wins.
fn last_variant<T: Oneof>(mut entry: Input) -> Result<(u32, Input), Error> {
    let (mut chosen, mut from_here) = (None, entry);
    while let Some((number, wire_type)) = entry.next_key()? {
        entry.skip(number, wire_type)?;
        if chosen.is_none_or(|(earlier, _)| earlier != number && T::blank(Selector::Number(number)).is_some()) {
            chosen = Some((number, from_here));
        }
        from_here = entry;
    }
    chosen.ok_or_else(Error::empty_entry)
}

/// No message contains itself, so the declarations bound the depth of this recursion.
fn merge_fields(message: &mut dyn Message, mut input: Input) -> Result<(), Error> {
    while let Some((number, wire_type)) = input.next_key()? {
        match message.get_mut(number) {
            Some(value) => merge_value(value, wire_type, &mut input).map_err(|error| {
                let field = message.fields().iter().find(|field| field.number == number);
                error.in_field(field.map_or("", |field| field.name))
            })?,
            None => input.skip(number, wire_type)?,
        }
    }
    Ok(())
}

#[inline(always)]
fn merge_value(value: ValueMut, wire_type: WireType, input: &mut Input) -> Result<(), Error> {
    match value {
        // Protobuf cuts a wider number to the width of the field.
        ValueMut::Number(_, number) => *number = input.number(wire_type)? as u32,
        ValueMut::Bool(flag) => *flag = input.number(wire_type)? != 0,
        ValueMut::Message(message) => merge_fields(message, input.body(wire_type)?)?,
        ValueMut::List(list) => merge_items(list, wire_type, input)?,
    }
    Ok(())
}

/// One item, or a packed run of them.
fn merge_items(list: &mut dyn List, wire_type: WireType, input: &mut Input) -> Result<(), Error> {
    if !list.is_packed() || wire_type != WireType::LengthDelimited {
        return merge_value(list.grow(), wire_type, input);
    }
    let mut items = input.body(wire_type)?;
    while !items.0.is_empty() {
        merge_value(list.grow(), WireType::Varint, &mut items)?;
    }
    Ok(())
}

/// The bytes of a message that are still to be read.
#[derive(Clone, Copy)]
struct Input<'a>(&'a [u8]);

impl<'a> Input<'a> {
    /// The number and wire type of the next field.
    #[inline(always)]
    fn next_key(&mut self) -> Result<Option<(u32, WireType)>, Error> {
        if self.0.is_empty() {
            return Ok(None);
        }
        let key = self.varint().and_then(|key| u32::try_from(key).ok());
        match key.map(|key| (key >> 3, WireType::try_from(u64::from(key & 7)))) {
            Some((number @ 1.., Ok(wire_type))) => Ok(Some((number, wire_type))),
            _ => Err(Error::new("a field's key is damaged or cut short")),
        }
    }

    /// Skips to the next field that has this number, and takes the message that it holds.
    fn next_body(&mut self, wanted: u32) -> Result<Option<Input<'a>>, Error> {
        while let Some((number, wire_type)) = self.next_key()? {
            if number == wanted {
                return self.body(wire_type).map(Some);
            }
            self.skip(number, wire_type)?;
        }
        Ok(None)
    }

    fn skip(&mut self, number: u32, wire_type: WireType) -> Result<(), Error> {
        match wire_type {
            WireType::LengthDelimited => self.body(wire_type).map(drop),
            _ => skip_field(wire_type, number, &mut self.0, DecodeContext::default())
                .map_err(|_| Error::new(format_args!("field {number} is damaged or cut short"))),
        }
    }

    #[inline(always)]
    fn number(&mut self, wire_type: WireType) -> Result<u64, Error> {
        if wire_type != WireType::Varint {
            return Err(Error::new("expected a number"));
        }
        self.varint().ok_or_else(|| Error::new("a number is damaged or cut short"))
    }

    /// Most take one byte.
    #[inline]
    fn varint(&mut self) -> Option<u64> {
        let &[byte @ ..0x80, ref rest @ ..] = self.0 else { return decode_varint(&mut self.0).ok() };
        self.0 = rest;
        Some(byte.into())
    }

    /// Takes the bytes of a length-delimited field.
    #[inline(always)]
    fn body(&mut self, wire_type: WireType) -> Result<Input<'a>, Error> {
        if wire_type != WireType::LengthDelimited {
            return Err(Error::new("expected a message"));
        }
        let (length, left) = (self.number(WireType::Varint)?, self.0.len());
        let body = usize::try_from(length).ok().and_then(|length| self.0.split_off(..length));
        body.map(Input).ok_or_else(|| Error::cut_short(length, left))
    }
}
