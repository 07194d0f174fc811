//! Runs of new instructions whose ids come from a list in the message.

use ir::{Id, Inst, Instruction, Module, Op, Operands};

use crate::wire::Fresh;

/// Inserts instructions before one site, giving each the next id of a checked list.
pub(crate) struct Sequence<'a> {
    module: &'a mut Module,
    site: Inst,
    ids: std::slice::Iter<'a, Fresh>,
}

impl<'a> Sequence<'a> {
    pub fn before(site: Inst, module: &'a mut Module, ids: &'a [Fresh]) -> Self {
        Sequence { module, site, ids: ids.iter() }
    }

    #[inline]
    pub fn add(&mut self, op: Op, ty: Id, operands: impl Operands) -> Id {
        let &Fresh(id) = self.ids.next().expect("the check counted the ids");
        self.module.insert_before(self.site, Instruction::value(op, ty, id, operands));
        id
    }

    /// Joins two or more terms from left to right, with each new term as the first operand. The last operation is
    /// left to the caller, who is given its operands.
    pub fn join_all_but_last(&mut self, op: Op, ty: Id, terms: &[Id]) -> [Id; 2] {
        terms[2..].iter().fold([terms[0], terms[1]], |pair, &term| [term, self.add(op, ty, pair)])
    }
}
