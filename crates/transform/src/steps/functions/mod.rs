//! Steps on calls and signatures.

mod add_early_terminator_wrapper;
mod add_parameter;
mod arguments;
mod call_tree;
mod early_terminators;
mod function_call;
mod inline_function;
mod merge_function_returns;
mod outline_function;
mod permute_function_parameters;
mod region;
mod renaming;
mod replace_parameter_with_global;
mod replace_params_with_struct;
mod return_routes;
#[cfg(test)]
mod samples;
pub(super) mod signature;
mod wrap_early_terminator_in_function;

use super::Family;
use crate::Transformation;
pub use add_early_terminator_wrapper::AddEarlyTerminatorWrapper;
pub use add_parameter::AddParameter;
pub use function_call::FunctionCall;
pub use inline_function::InlineFunction;
pub use merge_function_returns::{MergeFunctionReturns, ReturnMergingInfo};
pub use outline_function::OutlineFunction;
pub use permute_function_parameters::PermuteFunctionParameters;
pub use replace_parameter_with_global::ReplaceParameterWithGlobal;
pub use replace_params_with_struct::ReplaceParamsWithStruct;
pub use wrap_early_terminator_in_function::WrapEarlyTerminatorInFunction;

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
