//! Steps that move values between ids and memory, and reshape variables and accesses.

mod convert_through_twin_type;
mod demote_phi_to_variable;
mod hoist_store_into_initializer;
mod load_through_parent;
mod locals;
mod make_access_atomic;
mod make_variable_private;
mod pack_variables;
mod parent;
mod pass_parameter_by_pointer;
mod pass_parameter_by_value;
mod promote_variable_to_phis;
#[cfg(test)]
mod samples;
mod split_variable;
mod store_through_parent;

use super::Family;
use crate::Transformation;
pub use convert_through_twin_type::ConvertThroughTwinType;
pub use demote_phi_to_variable::DemotePhiToVariable;
pub use hoist_store_into_initializer::HoistStoreIntoInitializer;
pub use load_through_parent::LoadThroughParent;
pub use make_access_atomic::MakeAccessAtomic;
pub use make_variable_private::MakeVariablePrivate;
pub use pack_variables::PackVariables;
pub use pass_parameter_by_pointer::PassParameterByPointer;
pub use pass_parameter_by_value::PassParameterByValue;
pub use promote_variable_to_phis::PromoteVariableToPhis;
pub use split_variable::SplitVariable;
pub use store_through_parent::StoreThroughParent;

pub(crate) const FAMILY: Family = Family {
    kinds: &[
        &PromoteVariableToPhis::KIND,
        &DemotePhiToVariable::KIND,
        &SplitVariable::KIND,
        &PackVariables::KIND,
        &HoistStoreIntoInitializer::KIND,
        &MakeVariablePrivate::KIND,
        &PassParameterByPointer::KIND,
        &PassParameterByValue::KIND,
        &LoadThroughParent::KIND,
        &StoreThroughParent::KIND,
        &MakeAccessAtomic::KIND,
        &ConvertThroughTwinType::KIND,
    ],
    passes: &[
        &promote_variable_to_phis::PASS,
        &demote_phi_to_variable::PASS,
        &split_variable::PASS,
        &pack_variables::PASS,
        &hoist_store_into_initializer::PASS,
        &make_variable_private::PASS,
        &pass_parameter_by_pointer::PASS,
        &pass_parameter_by_value::PASS,
        &load_through_parent::PASS,
        &store_through_parent::PASS,
        &make_access_atomic::PASS,
        &convert_through_twin_type::PASS,
    ],
    final_passes: &[],
};
