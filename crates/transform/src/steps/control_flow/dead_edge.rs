//! A never-taken edge, as dead breaks and dead continues add.

use rustc_hash::FxHashSet;

use super::branches::targets_for;
use crate::steps::prelude::*;

pub struct DeadEdge {
    from: Block,
    taken: Block,
    never_taken: Block,
    condition: Id,
    condition_value: bool,
}

impl DeadEdge {
    /// Plans an edge from a block that ends in `OpBranch`. The caller has seen to it that `to` is
    /// reachable and a legal exit.
    pub(super) fn check(
        cx: &Context,
        from: Block,
        to: Block,
        condition_value: bool,
        phi_values: &[Id],
    ) -> Check<DeadEdge> {
        let condition = cx.find_bool(condition_value, Relevant).or_refuse("the module lacks the boolean constant")?;
        let taken = cx.branch_target(from).or_refuse("the block does not end in OpBranch")?;
        if taken == to {
            require(phi_values.is_empty(), "phi values are given for an edge that exists")?;
            cx.require_equal_labels_allowed()?;
        } else {
            cx.check_phi_values(from, to, phi_values)?;
        }
        cx.require_no_phi_of_unreachable_value(cx.block_function(from))?;
        require(!cx.new_edge_breaks_dominance(from, to), "a definition would no longer dominate its use")?;
        Ok(DeadEdge { from, taken, never_taken: to, condition, condition_value })
    }

    pub(super) fn apply(self, phi_values: &[Id], cx: &mut Context) {
        let targets = targets_for(self.condition_value, cx.label(self.taken), cx.label(self.never_taken));
        cx.module.replace(cx.terminator(self.from), Instruction::new(Op::BranchConditional, (self.condition, targets)));
        for (phi, &value) in cx.phis(self.never_taken).zip(phi_values).collect::<Vec<_>>() {
            cx.module.append_operands(phi, [value, cx.label(self.from)]);
        }
    }
}

impl Context {
    /// Refuses where `OpBranchConditional` may not name one block twice.
    pub(crate) fn require_equal_labels_allowed(&self) -> Check {
        let is_allowed = self.version() < Version::V1_6 && !self.reconverges_maximally();
        require(is_allowed, "a conditional branch may not have equal targets in this module")
    }

    pub(crate) fn reconverges_maximally(&self) -> bool {
        let mut modes = self.section(ir::Section::ExecutionModes);
        modes.any(|mode| self.operands(mode)[1] == spirv::ExecutionMode::MaximallyReconvergesKHR as u32)
    }

    /// The k-th phi of `to` needs a k-th value for a new edge. Surplus values are ignored.
    pub(crate) fn check_phi_values(&self, from: Block, to: Block, values: &[Id]) -> Check {
        let mut values = values.iter();
        self.phis(to).try_for_each(|phi| {
            let &value = values.next().or_refuse("a phi has no value for the new edge")?;
            require(self.value_type(value) == self.result_type(phi), "a phi's value has the wrong type")?;
            let is_available = self.defining_block(value) == Some(from) || self.is_available_at_end(value, from);
            require(is_available && self.op_of(value) != Op::SampledImage, "a phi's value is not available")
        })
    }

    /// spirv-fuzz changes no terminator in a function where a reachable phi takes a computed value
    /// from an unreachable parent, so replay must not either.
    pub(crate) fn require_no_phi_of_unreachable_value(&self, function: Function) -> Check {
        let takes_computed_value = |at: Use| {
            self.op(at.inst) == Op::Phi
                && self.block_of(at.inst).is_some_and(|block| self.is_reachable(block))
                && self.defining_block(self.ids(at.inst)[at.index & !1]).is_some()
        };
        let is_locked =
            self.unreachable_blocks(function).any(|parent| self.uses(self.label(parent)).any(takes_computed_value));
        require(!is_locked, "a phi of the function takes a value from an unreachable block")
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
}

impl Fuzzer<'_> {
    /// A random condition value whose constant exists, and phi values, for an edge that could be added.
    pub(super) fn prepare_dead_edge(&mut self, from: Block, to: Block) -> Option<(bool, Vec<Id>)> {
        let is_new = self.branch_target(from)? != to;
        if self.new_edge_breaks_dominance(from, to) {
            return None;
        }
        let condition_value = self.coin();
        self.need_bool(condition_value, Relevant)?;
        let types: Vec<Id> = self.phis(to).filter(|_| is_new).filter_map(|phi| self.result_type(phi)).collect();
        Some((condition_value, types.into_iter().map(|ty| self.need_placeholder(ty)).collect::<Option<_>>()?))
    }
}
