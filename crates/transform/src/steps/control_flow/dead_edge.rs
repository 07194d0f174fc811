//! A never-taken edge, as dead breaks and dead continues add.

use crate::rules::branches::targets_for;
use crate::steps::prelude::*;

/// Judging an edge takes a look at each dominator that it bypasses, so passes try none that bypasses more.
const MAX_BYPASSED: usize = 1000;

pub(super) fn is_within_reach(cx: &Context, from: Block, to: Block) -> bool {
    !cx.is_reachable(from)
        || !cx.is_reachable(to)
        || cx.dominator_chain(to).take(MAX_BYPASSED).any(|block| cx.dominates(block, from))
}

pub struct DeadEdge {
    from: Block,
    taken: Block,
    never_taken: Block,
    condition: Id,
    condition_value: bool,
}

impl DeadEdge {
    /// Plans an edge from a block that ends in `OpBranch`. The caller has seen to it that `to` is
    /// reachable and a legal exit. An unreachable `from` is no hazard: it is valid wherever a reachable one would be.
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
        cx.add_phi_parent(self.never_taken, cx.label(self.from), phi_values);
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
        Some((condition_value, if is_new { self.need_phi_placeholders(to)? } else { Vec::new() }))
    }
}
