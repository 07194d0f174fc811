//! Steps that compute an existing result in another way.

mod expand_vector_reduction;
mod invert_comparison_operator;
mod make_vector_operation_dynamic;
mod replace_add_sub_mul_with_carrying_extended;
mod replace_linear_algebra_instruction;

use super::Family;
use crate::Transformation;
pub(crate) use expand_vector_reduction::ExpandVectorReduction;
pub(crate) use invert_comparison_operator::InvertComparisonOperator;
pub(crate) use make_vector_operation_dynamic::MakeVectorOperationDynamic;
pub(crate) use replace_add_sub_mul_with_carrying_extended::ReplaceAddSubMulWithCarryingExtended;
pub(crate) use replace_linear_algebra_instruction::ReplaceLinearAlgebraInstruction;

pub(crate) const FAMILY: Family = Family {
    kinds: &[
        &ExpandVectorReduction::KIND,
        &InvertComparisonOperator::KIND,
        &MakeVectorOperationDynamic::KIND,
        &ReplaceAddSubMulWithCarryingExtended::KIND,
        &ReplaceLinearAlgebraInstruction::KIND,
    ],
    passes: &[
        &expand_vector_reduction::PASS,
        &invert_comparison_operator::PASS,
        &make_vector_operation_dynamic::PASS,
        &replace_add_sub_mul_with_carrying_extended::PASS,
        &replace_linear_algebra_instruction::PASS,
    ],
    final_passes: &[],
};
