//! New branches at which the invocations of a subgroup may part.
//!
//! They are sure to meet again at its merge block only if their whole workgroup came to the branch together, or under
//! one of the modes of reconvergence. Otherwise a subgroup that had never parted may now run a later operation apart.

use ir::grammar::Class;
use ir::{Block, Function, Inst, Op};
use rustc_hash::FxHashSet;
use spirv::ExecutionMode::{self, MaximallyReconvergesKHR, SubgroupUniformControlFlowKHR};

use crate::{Context, Hazards};

pub(crate) const PARTS_SUBGROUP: &str =
    "a subgroup may part, and not meet again before an operation that needs it whole";

fn is_subgroup_operation(op: Op) -> bool {
    matches!(op.class(), Class::NonUniform | Class::Group)
}

impl Context {
    /// The rule for a new branch at `site` on a value that invocations need not agree on.
    pub(crate) fn check_may_part(&self, site: Inst, hazards: &mut Hazards) {
        let is_safe = !self.has_subgroups() && !self.has_cooperative_matrices()
            || self.all_have(&[MaximallyReconvergesKHR, SubgroupUniformControlFlowKHR])
            || !self.inst_may_run(site);
        if is_safe {
            return;
        }
        let holders: FxHashSet<Function> =
            self.subgroup_users().flat_map(|function| self.caller_tree(function)).collect();
        if holders.is_empty() {
            return;
        }
        let calls_holder = |inst| self.live_callee(inst).is_some_and(|callee| holders.contains(&callee));
        let callers = self.function_of(site).into_iter().flat_map(|function| self.caller_tree(function));
        let calls = callers.flat_map(|function| self.callers(function)).filter(|&call| self.inst_may_run(call));
        let blocks = calls.chain([site]).filter_map(|inst| self.block_of(inst));
        let stretches: FxHashSet<_> = blocks.map(|block| (self.block_function(block), self.outermost(block))).collect();
        let is_parted = |&(function, construct): &(Function, Option<Inst>)| {
            // After some have returned, the rest of the function is not uniform either.
            let returns_early = self.blocks(function).any(|block| self.returns_early(block));
            let is_apart = |&block: &Block| returns_early || construct.is_some() && self.outermost(block) == construct;
            let mut code = self.blocks(function).filter(is_apart).flat_map(|block| self.body(block));
            code.any(|inst| self.needs_subgroup(inst) || calls_holder(inst))
        };
        hazards.when(stretches.iter().filter(|it| holders.contains(&it.0)).any(is_parted), PARTS_SUBGROUP);
    }

    /// The rule for calls that are new, or that leave a construct. Only maximal reconvergence brings together those
    /// that return from different places.
    pub(crate) fn check_may_return_apart(&self, mut callees: impl Iterator<Item = Function>, hazards: &mut Hazards) {
        let returns_early = |function| self.blocks(function).any(|block| self.returns_early(block));
        let is_parted = (self.has_subgroups() || self.has_cooperative_matrices())
            && !self.all_have(&[MaximallyReconvergesKHR])
            && callees.any(|callee| self.call_tree(callee).into_iter().any(returns_early))
            && self.subgroup_users().next().is_some();
        hazards.when(is_parted, PARTS_SUBGROUP);
    }

    /// The function that an instruction calls, if it is a call that may run.
    pub(crate) fn live_callee(&self, inst: Inst) -> Option<Function> {
        self.callee(inst).filter(|_| self.inst_may_run(inst))
    }

    fn subgroup_users(&self) -> impl Iterator<Item = Function> {
        let may_have = |&function: &Function| {
            self.has_cooperative_matrices() || self.summary(function).ops.iter().any(|&op| is_subgroup_operation(op))
        };
        let has_own = |&function: &Function| self.function_body(function).any(|inst| self.needs_subgroup(inst));
        self.functions().iter().copied().filter(may_have).filter(has_own)
    }

    pub(crate) fn has_subgroups(&self) -> bool {
        use spirv::Capability::{GroupNonUniform, Groups, SubgroupBallotKHR, SubgroupVoteKHR};
        [GroupNonUniform, Groups, SubgroupBallotKHR, SubgroupVoteKHR].into_iter().any(|it| self.has_capability(it))
    }

    fn all_have(&self, modes: &[ExecutionMode]) -> bool {
        let is_mode =
            |user| self.op(user) == Op::ExecutionMode && modes.iter().any(|&mode| self.declares_mode(user, mode));
        self.entry_points().all(|entry| self.users(entry.function).any(is_mode))
    }

    /// One that is known to give its operand back does so in any company.
    fn needs_subgroup(&self, inst: Inst) -> bool {
        let is_identity = |result| self.id_operands(inst).any(|(_, id)| self.facts.are_sound_synonyms(id, result));
        let is_operation = is_subgroup_operation(self.op(inst)) && !self.result(inst).is_some_and(is_identity);
        (is_operation || self.has_cooperative_matrices() && self.works_on_matrix(inst)) && self.inst_may_run(inst)
    }

    fn outermost(&self, block: Block) -> Option<Inst> {
        let around = |&merge: &Inst| self.nesting(self.header_of(merge)).construct;
        std::iter::successors(self.loop_merge(block).or(self.nesting(block).construct), around).last()
    }

    fn returns_early(&self, block: Block) -> bool {
        matches!(self.op(self.terminator(block)), Op::Return | Op::ReturnValue)
            && self.nesting(block).construct.is_some()
            && self.may_run(block)
    }
}
