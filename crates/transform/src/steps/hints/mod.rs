//! Steps that change advice to the compiler.

mod add_no_contraction_decoration;
mod add_relaxed_decoration;
mod adjust_branch_weights;
mod set_function_control;
mod set_loop_control;
mod set_memory_operands_mask;
mod set_selection_control;

use super::Family;
use crate::Transformation;
pub(crate) use add_no_contraction_decoration::AddNoContractionDecoration;
pub(crate) use add_relaxed_decoration::AddRelaxedDecoration;
pub(crate) use adjust_branch_weights::AdjustBranchWeights;
pub(crate) use set_function_control::SetFunctionControl;
pub(crate) use set_loop_control::SetLoopControl;
pub(crate) use set_memory_operands_mask::SetMemoryOperandsMask;
pub(crate) use set_selection_control::SetSelectionControl;

pub(crate) const FAMILY: Family = Family {
    kinds: &[
        &AddNoContractionDecoration::KIND,
        &AddRelaxedDecoration::KIND,
        &AdjustBranchWeights::KIND,
        &SetFunctionControl::KIND,
        &SetLoopControl::KIND,
        &SetMemoryOperandsMask::KIND,
        &SetSelectionControl::KIND,
    ],
    passes: &[&add_relaxed_decoration::PASS],
    final_passes: &[
        &adjust_branch_weights::PASS,
        &set_function_control::PASS,
        &set_loop_control::PASS,
        &set_memory_operands_mask::PASS,
        &set_selection_control::PASS,
        &add_no_contraction_decoration::PASS,
    ],
};
