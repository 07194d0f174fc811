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
pub(crate) use convert_through_twin_type::ConvertThroughTwinType;
pub(crate) use demote_phi_to_variable::DemotePhiToVariable;
pub(crate) use hoist_store_into_initializer::HoistStoreIntoInitializer;
pub(crate) use load_through_parent::LoadThroughParent;
pub(crate) use make_access_atomic::{MakeAccessAtomic, atomic_scope};
pub(crate) use make_variable_private::MakeVariablePrivate;
pub(crate) use pack_variables::PackVariables;
pub(crate) use pass_parameter_by_pointer::PassParameterByPointer;
pub(crate) use pass_parameter_by_value::PassParameterByValue;
pub(crate) use promote_variable_to_phis::PromoteVariableToPhis;
pub(crate) use split_variable::SplitVariable;
pub(crate) use store_through_parent::StoreThroughParent;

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
