//! An instruction as a value, on its way into or out of a module.

use smallvec::SmallVec;

use crate::{Id, Op, binary};

/// The operand words of one instruction.
pub type Words = SmallVec<[u32; 6]>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub op: Op,
    /// [`Id::NONE`] if the opcode has no result type.
    pub ty: Id,
    /// [`Id::NONE`] if the opcode has no result.
    pub result: Id,
    pub operands: Words,
}

impl Instruction {
    /// The most operand words that fit beside an opcode, a type and a result.
    pub const MAX_OPERANDS: usize = u16::MAX as usize - 3;

    /// An instruction with no result, such as a store or a branch.
    #[inline]
    pub fn new(op: Op, operands: impl Operands) -> Self {
        Self::value(op, Id::NONE, Id::NONE, operands)
    }

    /// An instruction with a result but no type, such as a type declaration.
    #[inline]
    pub fn declare(op: Op, result: Id, operands: impl Operands) -> Self {
        Self::value(op, Id::NONE, result, operands)
    }

    /// `%result = op %ty operands`.
    #[inline]
    pub fn value(op: Op, ty: Id, result: Id, operands: impl Operands) -> Self {
        Self { op, ty, result, operands: operands.into_words() }
    }

    /// Adds it to the words of a module.
    pub fn encode(&self, words: &mut Vec<u32>) {
        binary::encode(words, self.op, self.ty, self.result, &self.operands);
    }
}

/// Ids, literals, and slices or tuples of them: `(composite, 0)`, `(base, &indices)`.
///
/// An implementation appends its words in order and does nothing else, and `None` and `()` append none. So a caller
/// writes operands as the specification lists them. Whether they suit the opcode is the verifier's to say.
pub trait Operands: Sized {
    fn append_to(self, words: &mut Words);

    #[inline]
    fn into_words(self) -> Words {
        let mut words = Words::new();
        self.append_to(&mut words);
        words
    }
}

impl Operands for u32 {
    #[inline]
    fn append_to(self, words: &mut Words) {
        words.push(self);
    }
}

impl Operands for Id {
    #[inline]
    fn append_to(self, words: &mut Words) {
        words.push(self.0);
    }
}

impl<T: Operands> Operands for Option<T> {
    fn append_to(self, words: &mut Words) {
        if let Some(operand) = self {
            operand.append_to(words);
        }
    }
}

impl<T: Operands + Copy> Operands for &[T] {
    fn append_to(self, words: &mut Words) {
        self.iter().for_each(|operand| operand.append_to(words));
    }
}

impl<T: Operands + Copy> Operands for &Vec<T> {
    fn append_to(self, words: &mut Words) {
        self[..].append_to(words);
    }
}

impl<T: Operands + Copy, const N: usize> Operands for [T; N] {
    #[inline]
    fn append_to(self, words: &mut Words) {
        self[..].append_to(words);
    }
}

macro_rules! enumerant_operands {
    ($($kind:ident)*) => {$(
        impl Operands for spirv::$kind {
            fn append_to(self, words: &mut Words) {
                words.push(self as u32);
            }
        }
    )*};
}
enumerant_operands!(StorageClass Decoration Capability BuiltIn ExecutionMode GroupOperation Dim ImageFormat);

macro_rules! tuple_operands {
    ($(($($kind:ident $field:tt),*))*) => {$(
        impl<$($kind: Operands),*> Operands for ($($kind,)*) {
            #[inline]
            fn append_to(self, _words: &mut Words) {
                $(self.$field.append_to(_words);)*
            }
        }
    )*};
}
tuple_operands!(() (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4) (A 0, B 1, C 2, D 3, E 4, F 5) (A 0, B 1, C 2, D 3, E 4, F 5, G 6));
