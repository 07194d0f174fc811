//! What earlier instructions say about the literals of later ones.

use super::number::NumberType;
use crate::grammar::{ExtSet, Hints};
use crate::{Id, Op, literal_string};

/// How to read the literals of one instruction.
#[derive(Clone, Copy, Default)]
pub(crate) struct Literals {
    /// The type of a constant's value, or of a switch's cases.
    pub number: Option<NumberType>,
    pub set: ExtSet,
}

impl Literals {
    pub(super) fn hints(self) -> Hints {
        Hints { literal_words: self.number.map_or(1, NumberType::words), set: self.set }
    }

    /// The id whose type or set governs the literals of an instruction.
    pub(crate) fn source(op: Op, ty: Id, operands: &[u32]) -> Id {
        match op {
            Op::Constant | Op::SpecConstant => ty,
            Op::Switch | Op::ExtInst | Op::ExtInstWithForwardRefsKHR => operands.first().map_or(Id::NONE, |&id| Id(id)),
            _ => Id::NONE,
        }
    }

    /// What a numeric type or an import says.
    pub(crate) fn declared_by(op: Op, operands: &[u32]) -> Literals {
        match op {
            Op::ExtInstImport => Literals { number: None, set: ExtSet::named(&literal_string(operands).0) },
            _ => Literals { number: NumberType::declared_by(op, operands), set: ExtSet::Unknown },
        }
    }
}

/// The [`Literals`] that each id defined so far stands for.
#[derive(Default)]
pub(super) struct Definitions(Vec<Option<Literals>>);

impl Definitions {
    pub fn get(&self, id: Id) -> Option<Literals> {
        self.0.get(id.index()).copied().flatten()
    }

    pub fn literals_of(&self, op: Op, ty: Id, operands: &[u32]) -> Literals {
        self.get(Literals::source(op, ty, operands)).unwrap_or_default()
    }

    pub fn record(&mut self, op: Op, ty: Id, result: Id, operands: &[u32]) {
        if result == Id::NONE {
            return;
        }
        if self.0.len() <= result.index() {
            self.0.resize(result.index() + 1, None);
        }
        self.0[result.index()] = Some(self.get(ty).unwrap_or_else(|| Literals::declared_by(op, operands)));
    }
}
