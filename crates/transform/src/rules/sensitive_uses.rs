//! Where an undefined value would do harm: in a branch, an address, a divisor or a recorded equation. This follows
//! a value forwards to its uses, as [`super::definedness`] follows one back to its sources.

use ir::{Id, Inst, Op, Use};

use super::effects::is_pure;
use super::search::Search;
use crate::Context;

impl Context {
    /// Whether an undefined value in this operand could come to decide a branch, an address, a
    /// divisor or a recorded equation in code that may run.
    pub(crate) fn may_reach_sensitive_use(&self, at: Use) -> bool {
        let mut search = Search::default();
        if !self.passes_on(at, &mut search) {
            return true;
        }
        while let Some(id) = search.next() {
            if !self.uses(id).all(|at| self.passes_on(at, &mut search)) {
                return true;
            }
        }
        false
    }

    /// Whether an undefined value stored through this pointer could reach a sensitive use.
    pub(crate) fn memory_may_reach_sensitive_use(&self, pointer: Id) -> bool {
        self.variable_of(pointer).is_none_or(|root| self.uses(root).any(|at| self.may_reach_sensitive_use(at)))
    }

    /// Whether the use does no more than hand its value, or its pointee, to ids that this adds to the search.
    fn passes_on(&self, at: Use, search: &mut Search) -> bool {
        let op = self.op(at.inst);
        let Some(result) = self.result(at.inst).or((op != Op::EntryPoint).then_some(Id::NONE)) else { return true };
        if self.using_block(at).is_some_and(|block| !self.may_run(block)) || self.is_non_semantic(at.inst) {
            return true;
        }
        let target = || self.accessed_pointer(at.inst);
        let overwrites_it = |next| self.op(next) == Op::Store && self.accessed_pointer(next) == target();
        match (op, at.index) {
            (Op::Store | Op::CopyMemory, 0) => true,
            (Op::Store, _) if self.next(at.inst).is_some_and(overwrites_it) => true,
            (Op::Store | Op::CopyMemory, _) => self.variable_of(target()).is_some_and(|variable| search.add(variable)),
            (Op::FunctionCall, index) => {
                let parameter =
                    self.callee(at.inst).and_then(|callee| self.parameters(callee).nth(index.checked_sub(1)?));
                parameter.and_then(|parameter| self.result(parameter)).is_some_and(|parameter| search.add(parameter))
            }
            (Op::ReturnValue, _) => self.function_of(at.inst).is_some_and(|function| {
                // A later step may add a call, but no sensitive use of its result without asking.
                self.callers(function).filter_map(|call| self.result(call)).all(|returned| search.add(returned))
            }),
            (Op::Load | Op::Phi | Op::Variable, _) | (Op::AccessChain | Op::InBoundsAccessChain, 0) => {
                search.add(result)
            }
            (Op::AccessChain | Op::InBoundsAccessChain, _) => false,
            (Op::IAdd | Op::ISub, _) if self.facts.is_registered(result) => false,
            // The sum or difference of an equation may since have been given its two-part form.
            (Op::IAddCarry | Op::ISubBorrow, _)
                if self.users(result).filter_map(|half| self.result(half)).any(|id| self.facts.is_registered(id)) =>
            {
                false
            }
            _ if self.glsl_op(at.inst).is_some()
                || is_pure(op) && !self.may_trap(at.inst) && !self.is_guard(at.inst) =>
            {
                search.add(result)
            }
            _ => false,
        }
    }

    /// Whether the instruction is safe only because of what its operands are now.
    fn is_guard(&self, inst: Inst) -> bool {
        matches!(self.op(inst), Op::VectorExtractDynamic | Op::VectorInsertDynamic)
    }
}
