//! Steps that rearrange blocks, instructions, operands and functions.

mod footprint;
mod move_block_down;
mod move_instruction_down;
mod permute_phi_operands;
mod swap_commutable_operands;
mod swap_function_variables;
mod swap_two_functions;

use super::Family;
use crate::Transformation;
pub(crate) use move_block_down::MoveBlockDown;
pub(crate) use move_instruction_down::MoveInstructionDown;
pub(crate) use permute_phi_operands::PermutePhiOperands;
pub(crate) use swap_commutable_operands::SwapCommutableOperands;
pub(crate) use swap_function_variables::SwapFunctionVariables;
pub(crate) use swap_two_functions::SwapTwoFunctions;

pub(crate) const FAMILY: Family = Family {
    kinds: &[
        &MoveBlockDown::KIND,
        &MoveInstructionDown::KIND,
        &PermutePhiOperands::KIND,
        &SwapCommutableOperands::KIND,
        &SwapFunctionVariables::KIND,
        &SwapTwoFunctions::KIND,
    ],
    passes: &[&move_block_down::PASS, &move_instruction_down::PASS],
    final_passes: &[
        &swap_function_variables::PASS,
        &permute_phi_operands::PASS,
        &swap_commutable_operands::PASS,
        &swap_two_functions::PASS,
    ],
};
