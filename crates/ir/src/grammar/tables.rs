//! The shape of the generated tables, and look-ups in them.

use super::OperandKind;
use super::generated_tables::{BY_NAME, CAPABILITIES, ENTRIES, EXTENSIONS, GENERATORS, KINDS, OPERANDS, TEXT};
use crate::Version;

/// The start and length of a run in one of the generated arrays.
#[derive(Clone, Copy, Debug)]
pub(super) struct Span(pub u32, pub u16);

impl Span {
    #[inline]
    fn of<T>(self, array: &'static [T]) -> &'static [T] {
        &array[self.0 as usize..][..self.1.into()]
    }

    fn text(self) -> &'static str {
        &TEXT[self.0 as usize..][..self.1.into()]
    }
}

/// How often an operand occurs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantifier {
    One,
    Optional,
    Any,
}

/// An operand of an instruction, or a parameter of an enumerant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand(pub OperandKind, pub Quantifier);

/// The grammar's record of an opcode, an extended instruction or an enumerant.
#[derive(Debug)]
pub struct Entry {
    value: u32,
    name: Span,
    operands: Span,
    capabilities: Span,
    extensions: Span,
    first_minor: u8,
    last_minor: u8,
}

const NO_VERSION: u8 = 255;

pub(super) const fn entry(
    value: u32,
    name: Span,
    operands: Span,
    capabilities: Span,
    extensions: Span,
    first_minor: u8,
    last_minor: u8,
) -> Entry {
    Entry { value, name, operands, capabilities, extensions, first_minor, last_minor }
}

impl Entry {
    pub fn value(&self) -> u32 {
        self.value
    }

    pub fn name(&self) -> &'static str {
        self.name.text()
    }

    /// The operands after the result id, or the parameters of an enumerant.
    #[inline]
    pub fn operands(&self) -> &'static [Operand] {
        self.operands.of(&OPERANDS)
    }

    /// Any one of these enables it. For a capability, these are the ones that it implies.
    #[inline]
    pub fn capabilities(&self) -> &'static [u32] {
        self.capabilities.of(&CAPABILITIES)
    }

    /// Any one of these provides it in a version before [`Entry::first_version`].
    pub fn extensions(&self) -> impl ExactSizeIterator<Item = &'static str> + use<> {
        self.extensions.of(&EXTENSIONS).iter().map(|span| span.text())
    }

    /// Whether every module may use it.
    #[inline]
    pub fn is_always_enabled(&self) -> bool {
        self.capabilities.1 == 0 && self.first_minor == 0 && self.last_minor == NO_VERSION
    }

    /// The version that made it core, if one has.
    #[inline]
    pub fn first_version(&self) -> Option<Version> {
        (self.first_minor != NO_VERSION).then_some(Version { major: 1, minor: self.first_minor })
    }

    /// The last version to have it, if it has been removed.
    #[inline]
    pub fn last_version(&self) -> Option<Version> {
        (self.last_minor != NO_VERSION).then_some(Version { major: 1, minor: self.last_minor })
    }
}

/// A run of entries in order of value, and a run of their names and aliases in order of length, then text.
#[derive(Clone, Copy)]
pub(super) struct Table(pub Span, pub Span);

impl Table {
    #[inline]
    pub(super) fn get(self, value: u32) -> Option<&'static Entry> {
        let entries = self.0.of(&ENTRIES);
        // Most tables start with a dense run.
        let dense = entries.get(value as usize).filter(|entry| entry.value == value);
        dense.or_else(|| entries.binary_search_by_key(&value, Entry::value).ok().map(|at| &entries[at]))
    }

    pub(super) fn named(self, name: &str) -> Option<&'static Entry> {
        let names = self.1.of(&BY_NAME);
        let order = |span: Span| usize::from(span.1).cmp(&name.len()).then_with(|| span.text().cmp(name));
        let at = names.binary_search_by(|&(span, _)| order(span)).ok()?;
        Some(&ENTRIES[usize::from(names[at].1)])
    }
}

/// The broad kind of an [`OperandKind`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    Id,
    Literal,
    ValueEnum,
    /// A mask, whose enumerants are single bits.
    BitEnum,
    /// A pair of operands.
    Composite,
}

/// The category, whether any enumerant has parameters, and the enumerants.
pub(super) struct KindInfo(pub Category, pub bool, pub Table);

impl OperandKind {
    #[inline]
    pub fn is_id(self) -> bool {
        matches!(self, OperandKind::IdRef | OperandKind::IdScope | OperandKind::IdMemorySemantics)
    }

    #[inline]
    pub fn category(self) -> Category {
        KINDS[self as usize].0
    }

    #[inline]
    pub(super) fn has_parameters(self) -> bool {
        KINDS[self as usize].1
    }

    /// The enumerant with this value; for a mask, zero or one bit.
    #[inline]
    pub fn enumerant(self, value: u32) -> Option<&'static Entry> {
        KINDS[self as usize].2.get(value)
    }

    pub fn enumerant_named(self, name: &str) -> Option<&'static Entry> {
        KINDS[self as usize].2.named(name)
    }

    /// The values of the enumerants that one word of this kind holds: the bits of a mask from the lowest up, or
    /// else the word itself.
    #[inline]
    pub fn values_in(self, word: u32) -> impl Iterator<Item = u32> {
        let is_mask = self.category() == Category::BitEnum;
        let mut rest = Some(word);
        std::iter::from_fn(move || {
            let bits = rest?;
            let value = if is_mask { bits & bits.wrapping_neg() } else { bits };
            rest = (bits != value).then_some(bits ^ value);
            Some(value)
        })
    }
}

/// The capabilities that declaring `capability` directly declares too.
pub fn implied_capabilities(capability: u32) -> &'static [u32] {
    OperandKind::Capability.enumerant(capability).map_or(&[], Entry::capabilities)
}

/// The extensions that provide anything in the tables, some more than once.
pub(super) fn extension_names() -> impl Iterator<Item = &'static str> {
    EXTENSIONS.iter().map(|span| span.text())
}

/// The registered name of the tool in the high half of a header's generator word.
pub(crate) fn generator_name(tool: u32) -> Option<&'static str> {
    // Some names are registered twice, and only one of the two numbers can be read back.
    GENERATORS.get(tool).map(Entry::name).filter(|name| generator_named(name) == Some(tool))
}

pub(crate) fn generator_named(name: &str) -> Option<u32> {
    GENERATORS.named(name).map(Entry::value)
}
