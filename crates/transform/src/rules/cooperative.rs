//! Cooperative matrices. Any instruction that takes or gives one, be it only a load or a sum, must be run by all
//! invocations of the matrix's scope or by none.
//!
//! Stored sequences move such instructions like any other, so these rules give hazards and refuse nothing.

use ir::{Contains, Id, Inst, Op};
use spirv::Capability;

use crate::{Context, Hazards};

pub(crate) const PARTS_MATRIX: &str = "only some invocations may work on a cooperative matrix";

impl Context {
    pub(crate) fn has_cooperative_matrices(&self) -> bool {
        self.has_capability(Capability::CooperativeMatrixKHR) || self.has_capability(Capability::CooperativeMatrixNV)
    }

    pub(crate) fn holds_cooperative_matrix(&self, value: Id) -> bool {
        self.type_of(value).is_some_and(|ty| self.type_contains(ty, Contains::COOPERATIVE_MATRIX))
    }

    /// Whether the instruction takes, gives or copies a cooperative matrix, or calls a function that does.
    pub(crate) fn is_cooperative(&self, inst: Inst) -> bool {
        let does_within = |function| self.function_body(function).any(|inst| self.works_on_matrix(inst));
        self.has_cooperative_matrices()
            && (self.works_on_matrix(inst)
                || self.callee(inst).is_some_and(|callee| self.call_tree(callee).into_iter().any(does_within)))
    }

    pub(super) fn works_on_matrix(&self, inst: Inst) -> bool {
        if self.op(inst) == Op::CopyMemory {
            let target = self.pointer(self.accessed_pointer(inst));
            return target.is_some_and(|it| self.type_contains(it.pointee, Contains::COOPERATIVE_MATRIX));
        }
        let mut values = self.id_operands(inst).map(|(_, id)| id).chain(self.result(inst));
        !self.is_non_semantic(inst) && values.any(|id| self.holds_cooperative_matrix(id))
    }

    /// For instructions that invocations may come to run apart.
    pub(crate) fn check_may_run_apart(&self, insts: impl IntoIterator<Item = Inst>, hazards: &mut Hazards) {
        let is_parted = |inst| self.is_cooperative(inst) && self.inst_may_run(inst);
        hazards.when(self.has_cooperative_matrices() && insts.into_iter().any(is_parted), PARTS_MATRIX);
    }
}
