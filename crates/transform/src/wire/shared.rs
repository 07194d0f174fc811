//! The field types and small messages that the kinds of step and fact are made of.

use ir::{Id, Op};

use super::{Field, FieldTable, FieldType, Message, NumberKind, Value, ValueMut, message};

/// An id that the step defines. A plain [`Id`] is one that it mentions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Fresh(pub Id);

/// An opcode as a file gives it, which may be any number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Opcode(pub u32);

impl Opcode {
    /// The opcode, or one that no instruction has if the number is too large to be one.
    #[inline]
    pub fn op(self) -> Op {
        Op(u16::try_from(self.0).unwrap_or(u16::MAX))
    }
}

impl From<Op> for Opcode {
    fn from(op: Op) -> Opcode {
        Opcode(op.0.into())
    }
}

macro_rules! number_field {
    ($type:ty, $kind:ident, $this:ident => $number:expr) => {
        impl FieldType for $type {
            const HOLDS_FRESH: bool = matches!(NumberKind::$kind, NumberKind::Fresh);

            fn value(&self) -> Value<'_> {
                let $this = self;
                Value::Number(NumberKind::$kind, $number)
            }

            fn value_mut(&mut self) -> ValueMut<'_> {
                let $this = self;
                ValueMut::Number(NumberKind::$kind, &mut $number)
            }
        }
    };
}
number_field!(u32, Plain, number => *number);
number_field!(Id, Reference, id => id.0);
number_field!(Fresh, Fresh, fresh => fresh.0.0);
number_field!(Opcode, Opcode, opcode => opcode.0);

/// The format's `UInt32Pair`, with a type for each half. A list of pairs is a map whose last entry for a key wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pair<A, B> {
    pub first: A,
    pub second: B,
}

impl<A: FieldType, B: FieldType> FieldTable for Pair<A, B> {
    const FIELDS: &[Field] = &[
        Field { number: 1, name: "first", json_name: b"first", holds_fresh: A::HOLDS_FRESH },
        Field { number: 2, name: "second", json_name: b"second", holds_fresh: B::HOLDS_FRESH },
    ];
}

impl<A: FieldType, B: FieldType> Message for Pair<A, B> {
    fn fields(&self) -> &'static [Field] {
        Self::FIELDS
    }

    fn get(&self, number: u32) -> Value<'_> {
        if number == 1 { self.first.value() } else { self.second.value() }
    }

    fn get_mut(&mut self, number: u32) -> Option<ValueMut<'_>> {
        match number {
            1 => Some(self.first.value_mut()),
            2 => Some(self.second.value_mut()),
            _ => None,
        }
    }
}

message! {
    /// Names an instruction by a nearby id, so that it is still found when earlier steps are dropped.
    #[derive(Copy, Eq, Hash)]
    pub struct InstructionDescriptor {
        /// A label, or an instruction in a block. The search runs from here to the end of the block.
        1 => base_instruction_result_id: Id,
        2 => target_instruction_opcode: Opcode,
        /// How many instructions with that opcode to pass over.
        3 => num_opcodes_to_ignore: u32,
    }

    /// Names one use of an id.
    #[derive(Copy, Eq, Hash)]
    pub struct IdUseDescriptor {
        1 => id_of_interest: Id,
        2 => enclosing_instruction: InstructionDescriptor,
        /// Counts operands, not words, after the result type and the result id.
        3 => in_operand_index: u32,
    }

    /// Names a value, or a part of a composite value.
    #[derive(Eq, Hash)]
    pub struct DataDescriptor {
        1 => object: Id,
        2 => index: Vec<u32>,
    }

    /// Names a part of a variable in the `Uniform` storage class.
    #[derive(Eq, Hash)]
    pub struct UniformBufferElementDescriptor {
        1 => descriptor_set: u32,
        2 => binding: u32,
        3 => index: Vec<u32>,
    }

    pub struct InstructionOperand {
        /// In the numbering of SPIRV-Tools, where 1 to 5 are the kinds of id and 6 is a literal integer.
        1 => operand_type: u32,
        2 => operand_data: Vec<u32>,
    }

    /// A whole instruction. A result type or result id that it lacks is 0.
    pub struct Instruction {
        1 => opcode: Opcode,
        2 => result_type_id: Id,
        3 => result_id: Fresh,
        4 => input_operand: Vec<InstructionOperand>,
    }
}
