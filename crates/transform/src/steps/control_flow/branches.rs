//! Edits to the ends of blocks that several kinds share.

use crate::steps::prelude::*;

impl Context {
    /// Makes a block that has a terminator but no merge instruction the header of an if/else.
    pub(super) fn end_with_selection(&mut self, header: Block, merge: Id, condition: Id, targets: [Id; 2]) {
        let branch = self.terminator(header);
        self.module.replace(branch, Instruction::new(Op::BranchConditional, (condition, targets)));
        self.declare_merge(header, Instruction::new(Op::SelectionMerge, (merge, 0)));
    }

    /// Puts a merge instruction ahead of the terminator. No marker may stand between the two.
    pub(super) fn declare_merge(&mut self, header: Block, merge: Instruction) {
        let branch = self.terminator(header);
        let merge = self.module.insert_before(branch, merge);
        self.module.pass_markers(branch, merge);
    }

    /// Ends a block that is being built.
    pub(super) fn append_branch(&mut self, block: Block, target: Id) -> Inst {
        self.module.append(block, Instruction::new(Op::Branch, target))
    }

    /// The value that a phi takes on arrival from `parent`.
    pub(super) fn phi_value_from(&self, phi: Inst, parent: Block) -> Option<Id> {
        self.phi_pairs(phi).iter().find(|pair| pair[1] == self.label(parent)).map(|pair| pair[0])
    }
}

/// The labels of a conditional branch that goes to `taken` when its condition has that value.
pub(super) fn targets_for(condition_value: bool, taken: Id, other: Id) -> [Id; 2] {
    if condition_value { [taken, other] } else { [other, taken] }
}
