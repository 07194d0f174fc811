//! Steps that declare one type, constant or variable that nothing uses yet.

mod add_constant_boolean;
mod add_constant_composite;
mod add_constant_null;
mod add_constant_scalar;
mod add_global_undef;
mod add_global_variable;
mod add_local_variable;
mod add_spec_constant_op;
mod add_type_array;
mod add_type_boolean;
mod add_type_float;
mod add_type_function;
mod add_type_int;
mod add_type_matrix;
mod add_type_pointer;
mod add_type_struct;
mod add_type_vector;
mod composite_types;

use super::Family;
use crate::Transformation;
pub(crate) use add_constant_boolean::AddConstantBoolean;
pub(crate) use add_constant_composite::AddConstantComposite;
pub(crate) use add_constant_null::AddConstantNull;
pub(crate) use add_constant_scalar::AddConstantScalar;
pub(crate) use add_global_undef::AddGlobalUndef;
pub(crate) use add_global_variable::AddGlobalVariable;
pub(crate) use add_local_variable::AddLocalVariable;
pub(crate) use add_spec_constant_op::AddSpecConstantOp;
pub(crate) use add_type_array::AddTypeArray;
pub(crate) use add_type_boolean::AddTypeBoolean;
pub(crate) use add_type_float::AddTypeFloat;
pub(crate) use add_type_function::AddTypeFunction;
pub(crate) use add_type_int::AddTypeInt;
pub(crate) use add_type_matrix::AddTypeMatrix;
pub(crate) use add_type_pointer::AddTypePointer;
pub(crate) use add_type_struct::AddTypeStruct;
pub(crate) use add_type_vector::AddTypeVector;

pub(crate) const FAMILY: Family = Family {
    kinds: &[
        &AddConstantBoolean::KIND,
        &AddConstantComposite::KIND,
        &AddConstantNull::KIND,
        &AddConstantScalar::KIND,
        &AddGlobalUndef::KIND,
        &AddGlobalVariable::KIND,
        &AddLocalVariable::KIND,
        &AddSpecConstantOp::KIND,
        &AddTypeArray::KIND,
        &AddTypeBoolean::KIND,
        &AddTypeFloat::KIND,
        &AddTypeFunction::KIND,
        &AddTypeInt::KIND,
        &AddTypeMatrix::KIND,
        &AddTypePointer::KIND,
        &AddTypeStruct::KIND,
        &AddTypeVector::KIND,
    ],
    passes: &[&add_global_variable::PASS, &add_local_variable::PASS, &composite_types::PASS],
    final_passes: &[],
};
