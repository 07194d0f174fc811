//! Steps that add, inline and outline calls, and change signatures and returns.

mod add_early_terminator_wrapper;
mod add_parameter;
mod arguments;
mod border;
mod call_tree;
mod early_terminators;
mod function_call;
mod inline_function;
mod merge_function_returns;
mod outline_function;
mod permute_function_parameters;
mod renaming;
mod replace_parameter_with_global;
mod replace_params_with_struct;
mod return_routes;
#[cfg(test)]
mod samples;
mod wrap_early_terminator_in_function;

use super::Family;
use crate::Transformation;
pub(crate) use add_early_terminator_wrapper::AddEarlyTerminatorWrapper;
pub(crate) use add_parameter::AddParameter;
pub(crate) use function_call::FunctionCall;
pub(crate) use inline_function::InlineFunction;
pub(crate) use merge_function_returns::MergeFunctionReturns;
pub(crate) use outline_function::OutlineFunction;
pub(crate) use permute_function_parameters::PermuteFunctionParameters;
pub(crate) use replace_parameter_with_global::ReplaceParameterWithGlobal;
pub(crate) use replace_params_with_struct::ReplaceParamsWithStruct;
pub(crate) use wrap_early_terminator_in_function::WrapEarlyTerminatorInFunction;

pub(crate) const FAMILY: Family = Family {
    kinds: &[
        &AddEarlyTerminatorWrapper::KIND,
        &AddParameter::KIND,
        &FunctionCall::KIND,
        &InlineFunction::KIND,
        &MergeFunctionReturns::KIND,
        &OutlineFunction::KIND,
        &PermuteFunctionParameters::KIND,
        &ReplaceParameterWithGlobal::KIND,
        &ReplaceParamsWithStruct::KIND,
        &WrapEarlyTerminatorInFunction::KIND,
    ],
    passes: &[
        &add_parameter::PASS,
        &function_call::PASS,
        &inline_function::PASS,
        &merge_function_returns::PASS,
        &outline_function::PASS,
        &permute_function_parameters::PASS,
        &replace_parameter_with_global::PASS,
        &replace_params_with_struct::PASS,
    ],
    final_passes: &[],
};
