//! Reads the proto3 JSON form, straight into the messages.

use std::cell::{Cell, RefCell};
use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Unexpected, Visitor};

use super::{Error, List, NumberKind, Oneof, Selector, ValueMut};

/// `key` is the name of the list.
pub fn list_from_json<T: Oneof>(key: &str, text: &[u8]) -> Result<Vec<T>, Error> {
    if text.trim_ascii().is_empty() {
        return Err(Error::new("the file is empty; an empty list is written `{}`"));
    }
    let (mut entries, place) = (Vec::new(), Place::default());
    let mut json = serde_json::Deserializer::from_slice(text);
    let outcome = Any(File { key, entries: &mut entries, place: &place }).deserialize(&mut json);
    match outcome.and_then(|()| json.end()) {
        Ok(()) => Ok(entries),
        Err(error) if place.in_list.get() => {
            Err(place.path.take().into_iter().fold(Error::new(error), Error::in_field).in_entry(entries.len()))
        }
        Err(error) => Err(Error::new(error)),
    }
}

/// Where reading stopped. Serde's errors carry only text, so this travels beside them.
#[derive(Default)]
struct Place {
    in_list: Cell<bool>,
    /// Filled as the error passes outwards.
    path: RefCell<Vec<&'static str>>,
}

impl Place {
    /// Reads what follows a key into `value`. Gives false for `null`.
    fn read_field<'a, 'de, A: MapAccess<'de>>(
        &'a self,
        object: &mut A,
        name: &'static str,
        value: ValueMut<'a>,
    ) -> Result<bool, A::Error> {
        object.next_value_seed(Any(Slot { value, place: self })).inspect_err(|_| self.path.borrow_mut().push(name))
    }
}

/// Lets a visitor see whatever JSON value comes next.
struct Any<V>(V);

impl<'de, V: Visitor<'de>> DeserializeSeed<'de> for Any<V> {
    type Value = V::Value;

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<V::Value, D::Error> {
        json.deserialize_any(self.0)
    }
}

/// The outermost object.
struct File<'a, T> {
    key: &'a str,
    entries: &'a mut Vec<T>,
    place: &'a Place,
}

impl<'de, T: Oneof> Visitor<'de> for File<'_, T> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "an object with the key {:?}", self.key)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<(), A::Error> {
        let mut seen = false;
        while let Some(key) = object.next_key::<String>()? {
            if key != self.key {
                return Err(de::Error::custom(format_args!("unknown key {key:?}, expected {:?}", self.key)));
            }
            if std::mem::replace(&mut seen, true) {
                return Err(repeated_key(&key));
            }
            object.next_value_seed(Any(Entries { entries: self.entries, place: self.place }))?;
        }
        Ok(())
    }
}

struct Entries<'a, T> {
    entries: &'a mut Vec<T>,
    place: &'a Place,
}

impl<'de, T: Oneof> Visitor<'de> for Entries<'_, T> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list of entries")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut array: A) -> Result<(), A::Error> {
        self.place.in_list.set(true);
        while array.next_element_seed(Any(Entry { entries: self.entries, place: self.place }))?.is_some() {}
        self.place.in_list.set(false);
        Ok(())
    }
}

/// One entry, which joins `entries` once it is complete.
struct Entry<'a, T> {
    entries: &'a mut Vec<T>,
    place: &'a Place,
}

impl<'de, T: Oneof> Visitor<'de> for Entry<'_, T> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object whose one key is the kind of the entry")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<(), A::Error> {
        let mut found = None;
        while let Some(kind) = object.next_key::<String>()? {
            let blank = T::blank(Selector::Name(&snake_case(&kind)));
            let mut entry = blank.ok_or_else(|| de::Error::custom(Error::unknown_kind(format_args!("{kind:?}"))))?;
            let name = entry.variant().0.name;
            let is_given = self.place.read_field(&mut object, name, ValueMut::Message(entry.message_mut()))?;
            if is_given && found.replace(entry).is_some() {
                return Err(de::Error::custom(format_args!("an entry has one kind, and {kind:?} is a second")));
            }
        }
        self.entries.push(found.ok_or_else(|| de::Error::custom(Error::empty_entry()))?);
        Ok(())
    }
}

/// A field or an item of a list, to be filled in. Visiting gives false for `null`, which means "not given".
struct Slot<'a> {
    value: ValueMut<'a>,
    place: &'a Place,
}

impl Slot<'_> {
    fn set_number<E: de::Error>(self, number: Option<u32>, found: Unexpected) -> Result<bool, E> {
        match (number, self.value) {
            (Some(number), ValueMut::Number(_, slot)) => *slot = number,
            (_, value) => return Err(E::invalid_value(found, &Slot { value, ..self })),
        }
        Ok(true)
    }
}

impl<'de> Visitor<'de> for Slot<'_> {
    type Value = bool;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.value {
            ValueMut::Number(NumberKind::Enum(values), _) => {
                values.iter().try_for_each(|(_, name)| write!(f, "{name}, "))?;
                f.write_str("or a number")
            }
            ValueMut::Number(..) => write!(f, "a whole number from 0 to {}", u32::MAX),
            ValueMut::Bool(_) => f.write_str("true or false"),
            ValueMut::Message(_) => f.write_str("an object"),
            ValueMut::List(_) => f.write_str("a list"),
        }
    }

    fn visit_unit<E>(self) -> Result<bool, E> {
        Ok(false)
    }

    fn visit_bool<E: de::Error>(self, flag: bool) -> Result<bool, E> {
        let ValueMut::Bool(slot) = self.value else { return Err(E::invalid_value(Unexpected::Bool(flag), &self)) };
        *slot = flag;
        Ok(true)
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<bool, E> {
        self.set_number(number.try_into().ok(), Unexpected::Unsigned(number))
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<bool, E> {
        self.set_number(whole_number(number), Unexpected::Float(number))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<bool, E> {
        let named = match self.value {
            ValueMut::Number(NumberKind::Enum(values), _) => values.iter().find(|&&(_, name)| name == text),
            _ => None,
        };
        let number = named.map(|&(number, _)| number).or_else(|| whole_number(text.parse().ok()?));
        self.set_number(number, Unexpected::Str(text))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut array: A) -> Result<bool, A::Error> {
        let ValueMut::List(list) = self.value else { return Err(de::Error::invalid_type(Unexpected::Seq, &self)) };
        while let Some(is_given) = array.next_element_seed(Item { list, place: self.place })? {
            if !is_given {
                return Err(de::Error::custom("a list cannot hold null"));
            }
        }
        Ok(true)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<bool, A::Error> {
        let ValueMut::Message(message) = self.value else {
            return Err(de::Error::invalid_type(Unexpected::Map, &self));
        };
        let (fields, mut seen) = (message.fields(), Vec::new());
        while let Some(key) = object.next_key::<String>()? {
            let field = fields.iter().find(|field| field.json_name == key.as_bytes() || field.name == key);
            let Some((field, value)) = field.and_then(|field| Some((field, message.get_mut(field.number)?))) else {
                let known: Vec<_> = fields.iter().map(|field| String::from_utf8_lossy(field.json_name)).collect();
                return Err(de::Error::custom(format_args!("unknown key {key:?}, expected one of {known:?}")));
            };
            if seen.contains(&field.number) {
                return Err(repeated_key(&key));
            }
            seen.push(field.number);
            self.place.read_field(&mut object, field.name, value)?;
        }
        Ok(true)
    }
}

/// The next item of a list. The list grows only when there turns out to be one.
struct Item<'a> {
    list: &'a mut dyn List,
    place: &'a Place,
}

impl<'de> DeserializeSeed<'de> for Item<'_> {
    type Value = bool;

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<bool, D::Error> {
        json.deserialize_any(Slot { value: self.list.grow(), place: self.place })
    }
}

fn repeated_key<E: de::Error>(key: &str) -> E {
    E::custom(format_args!("{key:?} is given twice"))
}

/// Proto3 allows `1e2` and `7.0` for an integer.
fn whole_number(number: f64) -> Option<u32> {
    (f64::from(number as u32) == number).then_some(number as u32)
}

fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for letter in name.chars() {
        if letter.is_ascii_uppercase() {
            snake.push('_');
        }
        snake.push(letter.to_ascii_lowercase());
    }
    snake
}
