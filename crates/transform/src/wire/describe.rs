//! Renders a message on one line, for people.

use ir::Id;

use super::{Message, NumberKind, Opcode, Value};

/// How many items of a list are shown.
const SHOWN_ITEMS: usize = 6;
/// In a nested message of at most this many fields, such as a descriptor, ids and opcodes explain themselves.
const FEW_FIELDS: usize = 3;

/// For example `fresh_id=%50 insert_before=(%12 OpStore)`. Fields with the default value are left out.
pub fn describe(message: &dyn Message) -> String {
    describe_fields(message, false)
}

fn describe_fields(message: &dyn Message, is_terse: bool) -> String {
    let shown = message.values().filter_map(|(field, value)| {
        let needs_name = match value {
            // The first value of an enumeration says as much as any other.
            Value::Number(NumberKind::Enum(_), _) => true,
            _ if value.is_default() => return None,
            Value::Bool(_) => return Some(field.name.to_owned()),
            Value::Number(NumberKind::Plain, _) | Value::List(_) => true,
            Value::Number(..) | Value::Message(_) => !is_terse,
        };
        let text = describe_value(value);
        Some(if needs_name { format!("{}={text}", field.name) } else { text })
    });
    shown.collect::<Vec<_>>().join(" ")
}

fn describe_value(value: Value) -> String {
    match value {
        Value::Number(NumberKind::Reference | NumberKind::Fresh, id) => Id(id).to_string(),
        Value::Number(NumberKind::Opcode, number @ ..=0xFFFF) => Opcode(number).op().to_string(),
        Value::Number(kind, number) => kind.name_of(number).map_or_else(|| number.to_string(), str::to_owned),
        Value::Bool(flag) => flag.to_string(),
        Value::Message(message) => format!("({})", describe_fields(message, message.fields().len() <= FEW_FIELDS)),
        Value::List(list) => {
            let mut items: Vec<_> = list.items().take(SHOWN_ITEMS).map(describe_value).collect();
            if let hidden @ 1.. = list.items().skip(SHOWN_ITEMS).count() {
                items.push(format!("and {hidden} more"));
            }
            format!("[{}]", items.join(" "))
        }
    }
}
