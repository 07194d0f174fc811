//! The macros that declare messages, enumerations and oneofs.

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

        impl $crate::wire::FieldTable for $name {
            const FIELDS: &[$crate::wire::Field] = $crate::wire::Field::ascending(&[$($crate::wire::Field {
                number: $number,
                name: stringify!($field),
                json_name: $crate::wire::JsonName::of(stringify!($field)).as_bytes(),
                holds_fresh: <$type as $crate::wire::FieldType>::HOLDS_FRESH,
            }),*]);
        }

        impl $crate::wire::Message for $name {
            fn fields(&self) -> &'static [$crate::wire::Field] {
                <Self as $crate::wire::FieldTable>::FIELDS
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
                    $($name::$variant(message) => (const { &$crate::wire::Variant::new($number, $key) }, message),)+
                }
            }

            fn blank(selector: $crate::wire::Selector<'_>) -> Option<Self> {
                match selector {
                    $($crate::wire::Selector::Number($number) | $crate::wire::Selector::Name($key) => {
                        Some($name::$variant(Default::default()))
                    })+
                    _ => None,
                }
            }

            fn message_mut(&mut self) -> &mut dyn $crate::wire::Message {
                match self {
                    $($name::$variant(message) => message,)+
                }
            }
        }
    };
}
pub(crate) use oneof;
