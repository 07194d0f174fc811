//! Splits the words of an instruction into its logical operands.

use super::{Entry, ExtSet, Op, Operand, OperandKind, Quantifier};
use std::ops::Range;

/// What the layout of an instruction depends on, besides its own words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hints {
    /// Words in the value of an `OpConstant` or `OpSpecConstant`, or in a case of an `OpSwitch`.
    pub literal_words: u8,
    /// The set of an `OpExtInst`.
    pub set: ExtSet,
}

impl Default for Hints {
    #[inline]
    fn default() -> Hints {
        Hints { literal_words: 1, set: ExtSet::Unknown }
    }
}

/// Why some words are not the operands of their opcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Malformed {
    #[error("an operand of kind {0:?} is missing")]
    Missing(OperandKind),
    #[error("{0} word(s) follow its last operand")]
    ExtraWords(usize),
    #[error("a string has no terminating zero byte")]
    UnterminatedString,
    #[error("{1} is not a known {0:?}")]
    UnknownEnumerant(OperandKind, u32),
    #[error("{1} is not an instruction of the set {0:?}")]
    UnknownExtInst(ExtSet, u32),
    #[error("opcode {0} cannot be the operation of an OpSpecConstantOp")]
    NotAnOperation(u32),
}

/// Visits each logical operand after the result id, with its range in `operands`.
///
/// The halves of a pair are visited separately, and a case of an `OpSwitch` is a `LiteralContextDependentNumber`.
/// An unknown opcode has no operands to visit. An unknown enumerant is an error only where it could have parameters.
#[inline]
pub fn walk_operands(
    op: Op,
    operands: &[u32],
    hints: Hints,
    visit: impl FnMut(OperandKind, Range<usize>),
) -> Result<(), Malformed> {
    let Some(entry) = op.entry() else { return Ok(()) };
    let mut walk = Walk { words: operands, at: 0, hints, visit };
    walk.list(entry.operands())?;
    match operands.len() - walk.at {
        0 => Ok(()),
        extra => Err(Malformed::ExtraWords(extra)),
    }
}

impl Op {
    /// For the commonest instructions, a short cut past [`walk_operands`]: with this many operand words they are well
    /// formed, and these are the ids among them.
    #[inline(always)]
    pub(crate) fn id_range(self, words: usize) -> Option<Range<usize>> {
        match (self, words) {
            (Op::Label | Op::Return | Op::Undef, 0) => Some(0..0),
            (Op::Variable, 1 | 2) => Some(1..words),
            (Op::Load | Op::CopyObject | Op::Branch | Op::ReturnValue | Op::Bitcast, 1) => Some(0..1),
            (Op::CompositeExtract, 1..) => Some(0..1),
            (Op::CompositeInsert | Op::VectorShuffle, 2..) => Some(0..2),
            (Op::Store | Op::CopyMemory, 2) | (Op::BranchConditional | Op::Select, 3) | (Op::Phi, 2 | 4) => {
                Some(0..words)
            }
            (Op::AccessChain | Op::InBoundsAccessChain | Op::FunctionCall, 1..) => Some(0..words),
            (Op::CompositeConstruct | Op::ConstantComposite, _) => Some(0..words),
            // Arithmetic, comparisons and bitwise operations.
            (Op(128..=148 | 164..=167 | 170..=191 | 194..=199), 2) => Some(0..2),
            _ => None,
        }
    }
}

/// The entry for the opcode in an `OpSpecConstantOp`. It cannot nest, which bounds the depth of a walk.
pub(crate) fn spec_operation(opcode: u32) -> Option<&'static Entry> {
    let op = Op(opcode.try_into().ok()?);
    op.entry().filter(|_| op.has_type() && !op.is_constant())
}

struct Walk<'a, F> {
    words: &'a [u32],
    at: usize,
    hints: Hints,
    visit: F,
}

impl<F: FnMut(OperandKind, Range<usize>)> Walk<'_, F> {
    #[inline(always)]
    fn list(&mut self, operands: &[Operand]) -> Result<(), Malformed> {
        for &Operand(kind, quantifier) in operands {
            loop {
                if self.at == self.words.len() {
                    return if quantifier == Quantifier::One { Err(Malformed::Missing(kind)) } else { Ok(()) };
                }
                if matches!(kind, OperandKind::IdRef | OperandKind::LiteralInteger) {
                    (self.visit)(kind, self.at..self.at + 1);
                    self.at += 1;
                } else {
                    self.uncommon(kind)?;
                }
                if quantifier != Quantifier::Any {
                    break;
                }
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn nested(&mut self, operands: &[Operand]) -> Result<(), Malformed> {
        self.list(operands)
    }

    fn take(&mut self, kind: OperandKind, count: usize) -> Result<(), Malformed> {
        let end = self.at + count;
        if end > self.words.len() {
            return Err(Malformed::Missing(kind));
        }
        (self.visit)(kind, self.at..end);
        self.at = end;
        Ok(())
    }

    /// One operand that is not a plain id or integer. At least one word is left.
    #[inline(never)]
    fn uncommon(&mut self, kind: OperandKind) -> Result<(), Malformed> {
        use OperandKind::*;
        let word = self.words[self.at];
        let literal_words = usize::from(self.hints.literal_words.max(1));
        match kind {
            LiteralString => {
                let last = self.words[self.at..].iter().position(|word| word.to_le_bytes().contains(&0));
                self.take(kind, last.ok_or(Malformed::UnterminatedString)? + 1)
            }
            LiteralContextDependentNumber => self.take(kind, literal_words),
            PairLiteralIntegerIdRef => {
                self.take(LiteralContextDependentNumber, literal_words)?;
                self.take(IdRef, 1)
            }
            PairIdRefLiteralInteger | PairIdRefIdRef => {
                self.take(IdRef, 1)?;
                self.take(if kind == PairIdRefIdRef { IdRef } else { LiteralInteger }, 1)
            }
            LiteralSpecConstantOpInteger => {
                self.take(kind, 1)?;
                self.nested(spec_operation(word).ok_or(Malformed::NotAnOperation(word))?.operands())
            }
            LiteralExtInstInteger => {
                self.take(kind, 1)?;
                let set = self.hints.set;
                if set == ExtSet::Unknown || set.is_non_semantic() {
                    // The core grammar's list of ids covers the rest.
                    return Ok(());
                }
                self.nested(set.instruction(word).ok_or(Malformed::UnknownExtInst(set, word))?.operands())?;
                match self.words.len() - self.at {
                    0 => Ok(()),
                    extra => Err(Malformed::ExtraWords(extra)),
                }
            }
            _ => {
                self.take(kind, 1)?;
                if kind.has_parameters() {
                    for value in kind.values_in(word) {
                        self.nested(kind.enumerant(value).ok_or(Malformed::UnknownEnumerant(kind, value))?.operands())?;
                    }
                }
                Ok(())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_short_cut_agrees_with_the_grammar() {
        let cases = (0..=u16::MAX)
            .map(Op)
            .flat_map(|op| (0..6).filter_map(move |words| Some((op, words, op.id_range(words)?))));
        for (op, words, range) in cases {
            let mut ids = Vec::new();
            let visit = |kind: OperandKind, range: Range<usize>| ids.extend(kind.is_id().then_some(range.start));
            walk_operands(op, &vec![1; words], Hints::default(), visit).unwrap();
            assert_eq!(ids, range.collect::<Vec<_>>(), "{op}");
        }
    }
}
