//! Access to the fields of a message without knowing its type.

/// A protobuf message. Declare one with `message!`.
///
/// It promises only a table of its fields and a way to reach each. Readers, writers and walks all go through that, so
/// each is compiled once and not for each of some 200 messages, and a new field cannot be missed by any of them.
pub trait Message {
    /// In ascending order of number.
    fn fields(&self) -> &'static [Field];
    /// The field with this number, which must be one of [`Message::fields`].
    fn get(&self, number: u32) -> Value<'_>;
    /// The field with this number, if there is one.
    fn get_mut(&mut self, number: u32) -> Option<ValueMut<'_>>;
}

impl dyn Message + '_ {
    pub(super) fn values(&self) -> impl Iterator<Item = (&'static Field, Value<'_>)> {
        self.fields().iter().map(|field| (field, self.get(field.number)))
    }

    /// The fields that proto3 writes: those that differ from the default.
    pub(super) fn given(&self) -> impl Iterator<Item = (&'static Field, Value<'_>)> {
        self.values().filter(|(_, value)| !value.is_default())
    }
}

#[derive(Clone, Copy)]
pub struct Field {
    pub number: u32,
    /// In snake case.
    pub name: &'static str,
    /// In lower camel case.
    pub json_name: &'static [u8],
    /// See [`FieldType::HOLDS_FRESH`].
    pub holds_fresh: bool,
}

impl Field {
    /// Passes a table through, and stops the build if it is out of order: the writers follow the table.
    pub(crate) const fn ascending(fields: &'static [Field]) -> &'static [Field] {
        let mut i = 1;
        while i < fields.len() {
            assert!(fields[i - 1].number < fields[i].number, "field numbers must ascend");
            i += 1;
        }
        fields
    }

    const fn any_holds_fresh(fields: &[Field]) -> bool {
        matches!(fields, [first, rest @ ..] if first.holds_fresh || Field::any_holds_fresh(rest))
    }
}

/// A declared name in lower camel case. It is an array because a constant cannot build a `String`.
pub(crate) struct JsonName {
    letters: [u8; 64],
    len: usize,
}

impl JsonName {
    pub const fn of(snake_case: &str) -> JsonName {
        let (mut name, mut rest) = (JsonName { letters: [0; _], len: 0 }, snake_case.as_bytes());
        loop {
            (name.letters[name.len], rest) = match rest {
                [b'_', initial, rest @ ..] => (initial.to_ascii_uppercase(), rest),
                [letter, rest @ ..] => (*letter, rest),
                [] => return name,
            };
            name.len += 1;
        }
    }

    pub const fn as_bytes(&self) -> &[u8] {
        self.letters.split_at(self.len).0
    }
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
    pub(super) fn is_default(self) -> bool {
        match self {
            Value::Number(_, number) => number == 0,
            Value::Bool(flag) => !flag,
            Value::Message(message) => has_only_defaults(message),
            Value::List(list) => list.is_empty(),
        }
    }
}

/// Kept apart, so that the test of a plain number is not a call to a recursive function.
#[inline(never)]
fn has_only_defaults(message: &dyn Message) -> bool {
    message.given().next().is_none()
}

pub enum ValueMut<'a> {
    Number(NumberKind, &'a mut u32),
    Bool(&'a mut bool),
    Message(&'a mut dyn Message),
    List(&'a mut dyn List),
}

/// A type that a field can have. Its default is the value that proto3 leaves out.
pub trait FieldType: Default {
    /// Whether the binary form is a varint, so that a list of the type is packed.
    const IS_VARINT: bool = true;
    /// Whether a value may be or contain an id that the step defines. A replay lists those of each step twice, and
    /// passes over the other fields.
    const HOLDS_FRESH: bool = false;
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

/// The table behind [`Message::fields`]. It is a trait of its own because one with a constant cannot be `dyn`.
pub trait FieldTable {
    const FIELDS: &[Field];
}

impl<M: Message + FieldTable + Default> FieldType for M {
    const IS_VARINT: bool = false;
    const HOLDS_FRESH: bool = Field::any_holds_fresh(M::FIELDS);

    fn value(&self) -> Value<'_> {
        Value::Message(self)
    }

    fn value_mut(&mut self) -> ValueMut<'_> {
        ValueMut::Message(self)
    }
}

impl<T: FieldType> FieldType for Vec<T> {
    const IS_VARINT: bool = false;
    const HOLDS_FRESH: bool = T::HOLDS_FRESH;

    fn value(&self) -> Value<'_> {
        Value::List(self)
    }

    fn value_mut(&mut self) -> ValueMut<'_> {
        ValueMut::List(self)
    }
}

/// A repeated field, whatever the type of its items. They are never lists themselves.
pub trait List {
    fn is_packed(&self) -> bool;
    fn item(&self, index: usize) -> Option<Value<'_>>;
    fn item_mut(&mut self, index: usize) -> Option<ValueMut<'_>>;
    fn is_empty(&self) -> bool;
    /// Appends a default item, to be filled in.
    fn grow(&mut self) -> ValueMut<'_>;
}

impl dyn List + '_ {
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
pub struct Variant {
    pub number: u32,
    /// In snake case.
    pub name: &'static str,
    pub(super) json_name: JsonName,
}

impl Variant {
    pub(crate) const fn new(number: u32, name: &'static str) -> Variant {
        Variant { number, name, json_name: JsonName::of(name) }
    }
}

/// How a file names a [`Variant`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Selector<'a> {
    Number(u32),
    /// Always in snake case, whatever the file has.
    Name(&'a str),
}

/// An entry of a list: a message that holds exactly one of several messages.
///
/// A reader starts from a blank entry and fills in its message, so it needs to know none of the variants.
pub trait Oneof: Sized {
    /// An entry of the selected variant, with every field at its default. `None` if there is no such variant.
    fn blank(selector: Selector<'_>) -> Option<Self>;
    fn variant(&self) -> (&'static Variant, &dyn Message);
    fn message_mut(&mut self) -> &mut dyn Message;
}
