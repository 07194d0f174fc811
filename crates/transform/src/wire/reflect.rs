//! The declaration of messages, and access to their fields without knowing their types.

use ir::Id;

use super::binary::Input;
use super::{Error, Output};

/// A protobuf message. Declare one with `message!`.
pub trait Message {
    /// In ascending order of number.
    fn fields(&self) -> &'static [Field];
    /// The field with this number, which must be one of [`Message::fields`].
    fn get(&self, number: u32) -> Value<'_>;
    /// The field with this number, if there is one.
    fn get_mut(&mut self, number: u32) -> Option<ValueMut<'_>>;

    fn encode_fields(&self, out: &mut Output);
    fn merge_fields(&mut self, input: Input) -> Result<(), Error>;
    fn write_json_fields(&self, out: &mut Output, indent: usize);
    /// Visits the ids that it defines, other than 0.
    fn for_each_fresh(&self, visit: &mut dyn FnMut(Id));
}

/// Room for the longest JSON key, with its quotes, colon and space.
const KEY_SIZE: usize = 64;

#[derive(Clone, Copy)]
pub struct Field {
    pub number: u32,
    /// In snake case.
    pub name: &'static str,
    /// `"lowerCamelCase": `, padded so that writing it is a copy of fixed size.
    pub(super) json_key: [u8; KEY_SIZE],
    pub(super) json_key_len: usize,
}

impl Field {
    pub const fn new(number: u32, name: &'static str) -> Field {
        let (json_key, json_key_len) = json_key(name);
        Field { number, name, json_key, json_key_len }
    }

    /// Passes a table through, and stops the build if it is out of order: the writers follow the table.
    pub const fn ascending(fields: &'static [Field]) -> &'static [Field] {
        let mut i = 1;
        while i < fields.len() {
            assert!(fields[i - 1].number < fields[i].number, "field numbers must ascend");
            i += 1;
        }
        fields
    }

    /// The name in lower camel case.
    pub(super) fn json_name(&self) -> &[u8] {
        &self.json_key[1..self.json_key_len - 3]
    }
}

const fn json_key(snake_case: &str) -> ([u8; KEY_SIZE], usize) {
    let name = snake_case.as_bytes();
    let (mut key, mut len, mut i) = ([b'"'; KEY_SIZE], 1, 0);
    while i < name.len() {
        if name[i] != b'_' {
            key[len] = if i > 0 && name[i - 1] == b'_' { name[i].to_ascii_uppercase() } else { name[i] };
            len += 1;
        }
        i += 1;
    }
    assert!(len + 3 < KEY_SIZE, "the name is too long");
    (key[len + 1], key[len + 2]) = (b':', b' ');
    (key, len + 3)
}

/// What a 32-bit field stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberKind {
    Plain,
    /// An id that the message mentions.
    Reference,
    /// An id that the step defines.
    Fresh,
    Opcode,
    /// An enumeration, with its known values.
    Enum(&'static [(u32, &'static str)]),
}

impl NumberKind {
    /// The name of `number`, if this is an enumeration that has one for it.
    pub(super) fn name_of(self, number: u32) -> Option<&'static str> {
        let NumberKind::Enum(values) = self else { return None };
        values.iter().find(|&&(value, _)| value == number).map(|&(_, name)| name)
    }
}

#[derive(Clone, Copy)]
pub enum Value<'a> {
    Number(NumberKind, u32),
    Bool(bool),
    Message(&'a dyn Message),
    List(&'a dyn List),
}

impl Value<'_> {
    /// Whether proto3 leaves out a field with this value.
    #[inline(always)]
    pub(super) fn is_default(self) -> bool {
        match self {
            Value::Number(_, number) => number == 0,
            Value::Bool(flag) => !flag,
            Value::Message(message) => has_only_defaults(message),
            Value::List(list) => list.is_empty(),
        }
    }
}

#[inline(never)]
fn has_only_defaults(message: &dyn Message) -> bool {
    message.fields().iter().all(|field| message.get(field.number).is_default())
}

pub enum ValueMut<'a> {
    Number(NumberKind, &'a mut u32),
    Bool(&'a mut bool),
    Message(&'a mut dyn Message),
    List(&'a mut dyn List),
}

/// A type that a field can have.
pub trait FieldType: Default {
    /// Whether the binary form is a varint, so that a list of the type is packed.
    const IS_VARINT: bool = true;
    fn value(&self) -> Value<'_>;
    fn value_mut(&mut self) -> ValueMut<'_>;
}

impl FieldType for bool {
    fn value(&self) -> Value<'_> {
        Value::Bool(*self)
    }

    fn value_mut(&mut self) -> ValueMut<'_> {
        ValueMut::Bool(self)
    }
}

impl<M: Message + Default> FieldType for M {
    const IS_VARINT: bool = false;

    fn value(&self) -> Value<'_> {
        Value::Message(self)
    }

    fn value_mut(&mut self) -> ValueMut<'_> {
        ValueMut::Message(self)
    }
}

impl<T: FieldType> FieldType for Vec<T> {
    const IS_VARINT: bool = false;

    fn value(&self) -> Value<'_> {
        Value::List(self)
    }

    fn value_mut(&mut self) -> ValueMut<'_> {
        ValueMut::List(self)
    }
}

/// A repeated field.
pub trait List {
    fn is_packed(&self) -> bool;
    fn item(&self, index: usize) -> Option<Value<'_>>;
    fn item_mut(&mut self, index: usize) -> Option<ValueMut<'_>>;
    fn is_empty(&self) -> bool;
    /// Appends a default item, to be filled in.
    fn grow(&mut self) -> ValueMut<'_>;
}

impl<'a> dyn List + 'a {
    pub(super) fn items(&self) -> impl Iterator<Item = Value<'_>> {
        (0..).map_while(|index| self.item(index))
    }
}

impl<T: FieldType> List for Vec<T> {
    fn is_packed(&self) -> bool {
        T::IS_VARINT
    }

    fn is_empty(&self) -> bool {
        Vec::is_empty(self)
    }

    fn item(&self, index: usize) -> Option<Value<'_>> {
        self.get(index).map(T::value)
    }

    fn item_mut(&mut self, index: usize) -> Option<ValueMut<'_>> {
        self.get_mut(index).map(T::value_mut)
    }

    fn grow(&mut self) -> ValueMut<'_> {
        self.push_mut(T::default()).value_mut()
    }
}

/// One alternative of a [`Oneof`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variant {
    pub number: u32,
    /// In snake case.
    pub name: &'static str,
}

/// How a file names a [`Variant`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Selector<'a> {
    Number(u32),
    /// Always in snake case, whatever the file has.
    Name(&'a str),
}

/// An entry of a list: a message that holds exactly one of several messages.
pub trait Oneof: Sized {
    fn variant(&self) -> (&'static Variant, &dyn Message);

    /// Has `fill` fill in a default message of the selected variant. `None` if there is no such variant.
    fn build(
        selector: Selector<'_>,
        fill: &mut dyn FnMut(&mut dyn Message) -> Result<(), Error>,
    ) -> Option<Result<Self, Error>>;
}

/// The name of the variant that `selector` picks. For errors, which have no finished entry to ask.
pub(super) fn variant_name<T: Oneof>(selector: Selector) -> Option<&'static str> {
    Some(T::build(selector, &mut |_| Ok(()))?.ok()?.variant().0.name)
}

/// The methods of [`Message`] that visit each field in turn. With the field's type known, each visit folds to a few
/// instructions.
macro_rules! unrolled {
    ($($number:literal => $field:ident),*) => {
        fn encode_fields(&self, out: &mut $crate::wire::Output) {
            $($crate::wire::binary::encode_field($number, $crate::wire::FieldType::value(&self.$field), out);)*
        }

        fn merge_fields(&mut self, mut input: $crate::wire::binary::Input) -> Result<(), $crate::wire::Error> {
            while let Some(key) = input.next_key()? {
                match key.number() {
                    $($number => input
                        .merge_value(key, $crate::wire::FieldType::value_mut(&mut self.$field))
                        .map_err(|error| error.in_field(stringify!($field)))?,)*
                    _ => input.skip(key)?,
                }
            }
            Ok(())
        }

        fn write_json_fields(&self, out: &mut $crate::wire::Output, indent: usize) {
            let [$($field),*] = self.fields() else { unreachable!() };
            $($crate::wire::json_writer::field(out, indent, $field, $crate::wire::FieldType::value(&self.$field));)*
        }

        fn for_each_fresh(&self, visit: &mut dyn FnMut(ir::Id)) {
            $($crate::wire::walk::visit_fresh($crate::wire::FieldType::value(&self.$field), visit);)*
        }
    };
}
pub(crate) use unrolled;

/// Declares a struct that is a [`Message`]. Each field is `NUMBER => name: Type`, in ascending order of number.
macro_rules! message {
    ($(
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident {
            $($(#[$field_attribute:meta])* $number:literal => $field:ident: $type:ty),* $(,)?
        }
    )+) => {$(
        $(#[$attribute])*
        #[derive(Clone, Debug, Default, PartialEq)]
        $visibility struct $name {
            $($(#[$field_attribute])* pub $field: $type,)*
        }

        impl $crate::wire::Message for $name {
            fn fields(&self) -> &'static [$crate::wire::Field] {
                const FIELDS: &[$crate::wire::Field] =
                    $crate::wire::Field::ascending(&[$($crate::wire::Field::new($number, stringify!($field))),*]);
                FIELDS
            }

            fn get(&self, number: u32) -> $crate::wire::Value<'_> {
                match number {
                    $($number => $crate::wire::FieldType::value(&self.$field),)*
                    _ => unreachable!(),
                }
            }

            fn get_mut(&mut self, number: u32) -> Option<$crate::wire::ValueMut<'_>> {
                match number {
                    $($number => Some($crate::wire::FieldType::value_mut(&mut self.$field)),)*
                    _ => None,
                }
            }

            $crate::wire::unrolled!($($number => $field),*);
        }
    )+};
}
pub(crate) use message;

/// Declares a protobuf enumeration, each value as `NUMBER => NAME`. It is a number with constants rather than an
/// `enum`, because a file may hold any number.
macro_rules! enumeration {
    (
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident { $($(#[$value_attribute:meta])* $number:literal => $value:ident),+ $(,)? }
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        $visibility struct $name(pub u32);

        impl $name {
            $($(#[$value_attribute])* pub const $value: $name = $name($number);)+
            const KIND: $crate::wire::NumberKind =
                $crate::wire::NumberKind::Enum(&[$(($name::$value.0, stringify!($value))),+]);
        }

        impl $crate::wire::FieldType for $name {
            fn value(&self) -> $crate::wire::Value<'_> {
                $crate::wire::Value::Number($name::KIND, self.0)
            }

            fn value_mut(&mut self) -> $crate::wire::ValueMut<'_> {
                $crate::wire::ValueMut::Number($name::KIND, &mut self.0)
            }
        }
    };
}
pub(crate) use enumeration;

/// Declares an enum that is a [`Oneof`]. Each variant is `NUMBER => "name" Variant(Message)`.
macro_rules! oneof {
    (
        $(#[$attribute:meta])*
        $visibility:vis enum $name:ident { $($number:literal => $key:literal $variant:ident($message:ty)),+ $(,)? }
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Debug, PartialEq)]
        $visibility enum $name {
            $($variant($message),)+
        }

        impl $crate::wire::Oneof for $name {
            fn variant(&self) -> (&'static $crate::wire::Variant, &dyn $crate::wire::Message) {
                match self {
                    $($name::$variant(message) => (&$crate::wire::Variant { number: $number, name: $key }, message),)+
                }
            }

            fn build(
                selector: $crate::wire::Selector<'_>,
                fill: &mut dyn FnMut(&mut dyn $crate::wire::Message) -> Result<(), $crate::wire::Error>,
            ) -> Option<Result<Self, $crate::wire::Error>> {
                match selector {
                    $($crate::wire::Selector::Number($number) | $crate::wire::Selector::Name($key) => {
                        let mut message = <$message>::default();
                        Some(fill(&mut message).map(|()| $name::$variant(message)))
                    })+
                    _ => None,
                }
            }
        }
    };
}
pub(crate) use oneof;
