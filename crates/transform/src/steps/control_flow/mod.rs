//! Steps that split, join and copy blocks, add edges that are never taken, and move code across them.

mod add_dead_block;
mod add_dead_break;
mod add_dead_continue;
mod add_loop_preheader;
mod arms;
mod border;
mod dead_edge;
mod duplicate_region_with_selection;
mod flatten_conditional_branch;
mod merge_blocks;
mod propagate_instruction_down;
mod propagate_instruction_up;
mod replace_branch_from_dead_block_with_exit;
mod replace_opselect_with_conditional_branch;
mod split_block;
mod swap_conditional_branch_operands;
mod wrap_region_in_selection;

use super::Family;
use crate::Transformation;
pub(crate) use add_dead_block::AddDeadBlock;
pub(crate) use add_dead_break::AddDeadBreak;
pub(crate) use add_dead_continue::AddDeadContinue;
pub(crate) use add_loop_preheader::AddLoopPreheader;
pub(crate) use duplicate_region_with_selection::DuplicateRegionWithSelection;
pub(crate) use flatten_conditional_branch::FlattenConditionalBranch;
pub(crate) use merge_blocks::MergeBlocks;
pub(crate) use propagate_instruction_down::PropagateInstructionDown;
pub(crate) use propagate_instruction_up::PropagateInstructionUp;
pub(crate) use replace_branch_from_dead_block_with_exit::ReplaceBranchFromDeadBlockWithExit;
pub(crate) use replace_opselect_with_conditional_branch::ReplaceOpSelectWithConditionalBranch;
pub use split_block::SplitBlock;
pub(crate) use swap_conditional_branch_operands::SwapConditionalBranchOperands;
pub(crate) use wrap_region_in_selection::WrapRegionInSelection;

pub(crate) const FAMILY: Family = Family {
    kinds: &[
        &AddDeadBlock::KIND,
        &AddDeadBreak::KIND,
        &AddDeadContinue::KIND,
        &AddLoopPreheader::KIND,
        &DuplicateRegionWithSelection::KIND,
        &FlattenConditionalBranch::KIND,
        &MergeBlocks::KIND,
        &PropagateInstructionDown::KIND,
        &PropagateInstructionUp::KIND,
        &ReplaceBranchFromDeadBlockWithExit::KIND,
        &ReplaceOpSelectWithConditionalBranch::KIND,
        &SplitBlock::KIND,
        &SwapConditionalBranchOperands::KIND,
        &WrapRegionInSelection::KIND,
    ],
    passes: &[
        &add_dead_block::PASS,
        &add_dead_break::PASS,
        &add_dead_continue::PASS,
        &add_loop_preheader::PASS,
        &duplicate_region_with_selection::PASS,
        &flatten_conditional_branch::PASS,
        &merge_blocks::PASS,
        &propagate_instruction_down::PASS,
        &propagate_instruction_up::PASS,
        &replace_branch_from_dead_block_with_exit::PASS,
        &replace_opselect_with_conditional_branch::PASS,
        &split_block::PASS,
        &swap_conditional_branch_operands::PASS,
        &wrap_region_in_selection::PASS,
    ],
    final_passes: &[],
};
