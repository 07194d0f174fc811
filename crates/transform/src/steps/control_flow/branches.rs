//! The rules for, and edits to, the ends of blocks that several kinds share.

use crate::steps::prelude::*;

pub(super) const UNFIT_CONDITION: &str = "it branches on a condition that is irrelevant or may be undefined";

impl Context {
    /// Makes a block that has a terminator but no merge instruction the header of an if/else.
    pub(crate) fn end_with_selection(&mut self, header: Block, merge: Id, condition: Id, targets: [Id; 2]) {
        let branch = self.terminator(header);
        self.module.replace(branch, Instruction::new(Op::BranchConditional, (condition, targets)));
        self.declare_merge(header, Instruction::new(Op::SelectionMerge, (merge, 0)));
    }

    /// Puts a merge instruction ahead of the terminator. No marker may stand between the two.
    pub(crate) fn declare_merge(&mut self, header: Block, merge: Instruction) {
        let branch = self.terminator(header);
        let merge = self.module.insert_before(branch, merge);
        self.module.pass_markers(branch, merge);
    }

    /// Ends a block that is being built.
    pub(crate) fn append_branch(&mut self, block: Block, target: Id) -> Inst {
        self.module.append(block, Instruction::new(Op::Branch, target))
    }

    /// Whether an edge from `from` to `to` continues or leaves the innermost loop, or leaves a switch in it.
    pub(super) fn is_break_or_continue(&self, from: Block, to: Block) -> bool {
        let nesting = self.nesting(from);
        let mut merges = [nesting.innermost_loop, nesting.switch].into_iter().flatten();
        merges.any(|merge| self.merge_block(merge) == Some(to) || self.continue_target(merge) == Some(to))
    }

    /// Whether a new instruction at the end of `block` would stand ahead of the definition of `id`.
    /// Dominance rules that out, but only for a reachable block.
    pub(super) fn is_laid_out_after(&self, id: Id, block: Block) -> bool {
        self.defining_block(id).is_some_and(|home| self.block_rank(home) > self.block_rank(block))
    }

    /// Whether a new branch on `condition` could have undefined behaviour, now or after later steps.
    pub(crate) fn is_unfit_to_branch_on(&self, condition: Id) -> bool {
        self.is_irrelevant(condition) || !self.is_surely_defined(condition)
    }
}

/// The labels of a conditional branch that goes to `taken` when its condition has that value.
pub(super) fn targets_for(condition_value: bool, taken: Id, other: Id) -> [Id; 2] {
    if condition_value { [taken, other] } else { [other, taken] }
}
