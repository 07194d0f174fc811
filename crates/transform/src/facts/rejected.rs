//! Why a fact is not accepted.

use ir::{Id, Op};

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Rejected {
    #[error("{0} is not defined")]
    Undefined(Id),
    #[error("{0} is not a value")]
    Untyped(Id),
    #[error("{0} is not the label of a block")]
    NotALabel(Id),
    #[error("{0} is not a function")]
    NotAFunction(Id),
    #[error("{0} is an entry point, which nothing may call")]
    EntryPoint(Id),
    #[error("{0} is a pointer, so only its pointee can be irrelevant")]
    Pointer(Id),
    #[error("{0} is not a pointer")]
    NotAPointer(Id),
    #[error("{0} already appears in a synonym or an equation")]
    Registered(Id),
    #[error("{0} is irrelevant, so it is not equal to anything")]
    Irrelevant(Id),
    #[error("the indices do not lead to a part of {0}")]
    NoSuchPart(Id),
    #[error("{op} does not take {given} operand(s)")]
    OperandCount { op: Op, given: usize },
    #[error("{found} Uniform variables have set {set} and binding {binding}, and exactly one must")]
    UniformCount { set: u32, binding: u32, found: usize },
    #[error("the element of {0} is not an integer or a 32- or 64-bit float")]
    NotANumber(Id),
    #[error("the value has {given} word(s) and its type has {expected}")]
    WordCount { given: usize, expected: usize },
    #[error("the value is not a finite number")]
    NotFinite,
}
