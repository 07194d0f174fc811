//! Opcodes.

use super::generated_tables::{ENTRIES, OP_TRAITS, OPCODES};
use super::{Class, Entry};
use std::fmt;

/// An opcode, known to the grammar or not.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Op(pub u16);

pub(super) const KNOWN: u8 = 1;
pub(super) const HAS_TYPE: u8 = 2;
pub(super) const HAS_RESULT: u8 = 4;
pub(super) const TERMINATOR: u8 = 8;
pub(super) const TYPE: u8 = 16;
pub(super) const CONSTANT: u8 = 32;
pub(super) const SPEC_CONSTANT: u8 = 64;

#[derive(Clone, Copy)]
struct Traits {
    flags: u8,
    class: Class,
    entry: u16,
    /// A mask: see [`Op::is_plain`].
    plain_counts: u16,
}

const UNKNOWN: Traits = Traits { flags: 0, class: Class::Unknown, entry: u16::MAX, plain_counts: 0 };
const OPCODE_LIMIT: usize = OP_TRAITS[OP_TRAITS.len() - 1].0 as usize + 1;

static BY_OPCODE: [Traits; OPCODE_LIMIT] = {
    let mut table = [UNKNOWN; OPCODE_LIMIT];
    let mut at = 0;
    while at < OP_TRAITS.len() {
        let (opcode, flags, class, plain_counts) = OP_TRAITS[at];
        table[opcode as usize] = Traits { flags, class, entry: OPCODES.0.0 as u16 + at as u16, plain_counts };
        at += 1;
    }
    table
};

impl Op {
    #[inline]
    fn traits(self) -> &'static Traits {
        BY_OPCODE.get(usize::from(self.0)).unwrap_or(&UNKNOWN)
    }

    #[inline]
    fn has(self, flag: u8) -> bool {
        self.traits().flags & flag != 0
    }

    /// The opcode with this name or alias, such as `OpLoad`.
    pub fn named(name: &str) -> Option<Op> {
        OPCODES.named(name).map(|entry| Op(entry.value() as u16))
    }

    /// Its name, its operands and what enables it.
    #[inline]
    pub fn entry(self) -> Option<&'static Entry> {
        ENTRIES.get(usize::from(self.traits().entry))
    }

    #[inline]
    pub fn is_known(self) -> bool {
        self.has(KNOWN)
    }

    /// Whether it has a result type. If so, it has a result id too.
    #[inline]
    pub fn has_type(self) -> bool {
        self.has(HAS_TYPE)
    }

    #[inline]
    pub fn has_result(self) -> bool {
        self.has(HAS_RESULT)
    }

    /// A quick test that passes most instructions: every module may use this opcode, and that many words are well
    /// formed as its operands, each an `IdRef` or a `LiteralInteger`.
    #[inline]
    pub(crate) fn is_plain(self, operand_count: usize) -> bool {
        operand_count < 16 && self.traits().plain_counts >> operand_count & 1 == 1
    }

    /// Whether an extension brought it, though some such opcodes have since become core.
    #[inline]
    pub(crate) fn is_from_extension(self) -> bool {
        self.0 >= 4096
    }

    /// Whether it ends a block.
    #[inline]
    pub fn is_terminator(self) -> bool {
        self.has(TERMINATOR)
    }

    /// Whether it declares a selection or a loop.
    #[inline]
    pub fn is_merge(self) -> bool {
        matches!(self, Op::SelectionMerge | Op::LoopMerge)
    }

    /// Whether it declares a variable, typed or not.
    #[inline]
    pub fn is_variable(self) -> bool {
        matches!(self, Op::Variable | Op::UntypedVariableKHR)
    }

    /// Whether its result is a type.
    #[inline]
    pub fn is_type(self) -> bool {
        self.has(TYPE)
    }

    /// Whether it is any `OpConstant*` or `OpSpecConstant*`.
    #[inline]
    pub fn is_constant(self) -> bool {
        self.has(CONSTANT)
    }

    #[inline]
    pub fn is_spec_constant(self) -> bool {
        self.has(SPEC_CONSTANT)
    }

    #[inline]
    pub fn class(self) -> Class {
        self.traits().class
    }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.entry() {
            Some(entry) => f.pad(entry.name()),
            None => write!(f, "OpUnknown({})", self.0),
        }
    }
}

impl fmt::Debug for Op {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
