//! Visits the numbers of a message, nested ones included, in order of field number.

use ir::Id;

use super::{Message, NumberKind, Value, ValueMut};

/// What a step does with an id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Fresh,
    Reference,
}

/// Visits every id but 0, which means "not given".
pub fn for_each_id(message: &dyn Message, visit: &mut dyn FnMut(Id, Role)) {
    visit_ids(Value::Message(message), false, visit);
}

impl dyn Message + '_ {
    /// Visits the ids that it defines.
    pub fn for_each_fresh(&self, visit: &mut dyn FnMut(Id)) {
        visit_ids(Value::Message(self), true, &mut |id, _| visit(id));
    }
}

fn visit_ids(value: Value, only_fresh: bool, visit: &mut dyn FnMut(Id, Role)) {
    match value {
        Value::Number(NumberKind::Fresh, id @ 1..) => visit(Id(id), Role::Fresh),
        Value::Number(NumberKind::Reference, id @ 1..) => visit(Id(id), Role::Reference),
        Value::Number(..) | Value::Bool(_) => {}
        Value::Message(message) => {
            for field in message.fields().iter().filter(|field| field.holds_fresh || !only_fresh) {
                visit_ids(message.get(field.number), only_fresh, visit);
            }
        }
        Value::List(list) => list.items().for_each(|item| visit_ids(item, only_fresh, visit)),
    }
}

type NumberVisitor<'a> = dyn FnMut(&'static str, NumberKind, &mut u32) + 'a;

/// Visits every number, zeros included, with the name of the innermost field that holds it.
pub fn for_each_number_mut(message: &mut dyn Message, visit: &mut NumberVisitor) {
    for field in message.fields() {
        if let Some(value) = message.get_mut(field.number) {
            visit_numbers(field.name, value, visit);
        }
    }
}

fn visit_numbers(field: &'static str, value: ValueMut, visit: &mut NumberVisitor) {
    match value {
        ValueMut::Number(kind, number) => visit(field, kind, number),
        ValueMut::Bool(_) => {}
        ValueMut::Message(message) => for_each_number_mut(message, visit),
        ValueMut::List(list) => {
            let mut index = 0;
            while let Some(item) = list.item_mut(index) {
                visit_numbers(field, item, visit);
                index += 1;
            }
        }
    }
}
