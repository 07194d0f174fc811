//! Steps that state constants in other ways, and identities that invite a compiler to fold them.

mod add_cancelling_arithmetic;
mod negate_through_division;
mod pass_through_null_composite;
mod pass_through_spec_sized_array;
mod replace_constant_with_spec_constant;
mod replace_constant_with_spec_expression;
mod restate_workgroup_size;
mod split_and_rejoin_bits;

use super::Family;
use crate::Transformation;
pub(crate) use add_cancelling_arithmetic::AddCancellingArithmetic;
pub(crate) use negate_through_division::NegateThroughDivision;
pub(crate) use pass_through_null_composite::PassThroughNullComposite;
pub(crate) use pass_through_spec_sized_array::PassThroughSpecSizedArray;
pub(crate) use replace_constant_with_spec_constant::ReplaceConstantWithSpecConstant;
pub(crate) use replace_constant_with_spec_expression::ReplaceConstantWithSpecExpression;
pub(crate) use restate_workgroup_size::RestateWorkgroupSize;
pub(crate) use split_and_rejoin_bits::SplitAndRejoinBits;

pub(crate) const FAMILY: Family = Family {
    kinds: &[
        &ReplaceConstantWithSpecConstant::KIND,
        &ReplaceConstantWithSpecExpression::KIND,
        &PassThroughSpecSizedArray::KIND,
        &RestateWorkgroupSize::KIND,
        &PassThroughNullComposite::KIND,
        &AddCancellingArithmetic::KIND,
        &SplitAndRejoinBits::KIND,
        &NegateThroughDivision::KIND,
    ],
    passes: &[
        &replace_constant_with_spec_constant::PASS,
        &replace_constant_with_spec_expression::PASS,
        &pass_through_spec_sized_array::PASS,
        &pass_through_null_composite::PASS,
        &add_cancelling_arithmetic::PASS,
        &split_and_rejoin_bits::PASS,
        &negate_through_division::PASS,
    ],
    final_passes: &[&restate_workgroup_size::PASS],
};
