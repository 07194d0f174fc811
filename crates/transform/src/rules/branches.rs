//! The rules for, and edits to, the ends of blocks that several kinds share.

use ir::{Block, Id, Inst, Instruction, Op, Version};
use rustc_hash::FxHashSet;

use crate::outcome::require;
use crate::{Check, Context};

pub(crate) const UNFIT_CONDITION: &str = "it branches on a condition that is irrelevant or may be undefined";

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
    pub(crate) fn is_break_or_continue(&self, from: Block, to: Block) -> bool {
        let nesting = self.nesting(from);
        let mut merges = [nesting.innermost_loop, nesting.switch].into_iter().flatten();
        merges.any(|merge| self.merge_block(merge) == Some(to) || self.continue_target(merge) == Some(to))
    }

    /// Whether a new instruction at the end of `block` would stand ahead of the definition of `id`.
    /// Dominance rules that out, but only for a reachable block.
    pub(crate) fn is_laid_out_after(&self, id: Id, block: Block) -> bool {
        self.defining_block(id).is_some_and(|home| self.block_rank(home) > self.block_rank(block))
    }

    /// Refuses where `OpBranchConditional` may not name one block twice.
    pub(crate) fn require_equal_labels_allowed(&self) -> Check {
        let is_allowed = self.version() < Version::V1_6 && !self.reconverges_maximally();
        require(is_allowed, "a conditional branch may not have equal targets in this module")
    }

    pub(crate) fn reconverges_maximally(&self) -> bool {
        self.any_stage_has(spirv::ExecutionMode::MaximallyReconvergesKHR)
    }

    /// Whether an edge to the reachable block `to` would let some use be reached around its definition.
    pub(crate) fn new_edge_breaks_dominance(&self, from: Block, to: Block) -> bool {
        if !self.is_reachable(from) {
            return false;
        }
        // Only the dominators of `to` that do not dominate `from` can be bypassed.
        let bypassed: Vec<Block> =
            self.dominator_chain(to).skip(1).take_while(|&block| !self.dominates(block, from)).collect();
        // What cannot be reached from `to` around one of them cannot around a lower one either, so
        // going downwards visits each block once.
        let mut cleared = FxHashSet::default();
        let mut pending = Vec::new();
        for &home in bypassed.iter().rev() {
            let uses = self.body(home).filter_map(|inst| self.result(inst)).flat_map(|id| self.uses(id));
            pending.extend(uses.filter_map(|at| self.using_block(at)).filter(|&block| block != home));
            while let Some(block) = pending.pop() {
                if self.dominates(to, block) {
                    return true;
                }
                if block != home && self.is_reachable(block) && cleared.insert(block) {
                    pending.extend(self.incoming(block));
                }
            }
        }
        false
    }

    /// Whether a new branch on `condition` could have undefined behaviour, now or after later steps.
    pub(crate) fn is_unfit_to_branch_on(&self, condition: Id) -> bool {
        self.is_irrelevant(condition) || !self.is_surely_defined(condition)
    }
}

/// The labels of a conditional branch that goes to `taken` when its condition has that value.
pub(crate) fn targets_for(condition_value: bool, taken: Id, other: Id) -> [Id; 2] {
    if condition_value { [taken, other] } else { [other, taken] }
}

/// The merge block and the continue target of a merge instruction.
pub(crate) fn declared_by(cx: &Context, merge: Option<Inst>) -> [Option<Block>; 2] {
    merge.map_or([None; 2], |merge| [cx.merge_block(merge), cx.continue_target(merge)])
}

/// Makes the terminator of `from` name `new` in place of `old`. Phis are the caller's to deal with.
pub(crate) fn retarget(cx: &mut Context, from: Block, old: Id, new: Id) {
    let branch = cx.terminator(from);
    let redirected = cx.renamed(branch, |id| if id == old { new } else { id });
    cx.module.replace(branch, redirected);
}
