//! Steps that reshape control flow.

mod add_dead_block;
mod add_dead_break;
mod add_dead_continue;
mod add_loop_preheader;
mod branches;
mod dead_edge;
mod merge_blocks;
#[cfg(test)]
mod samples;
mod split_block;

use super::Family;
use crate::Transformation;
pub use add_dead_block::AddDeadBlock;
pub use add_dead_break::AddDeadBreak;
pub use add_dead_continue::AddDeadContinue;
pub use add_loop_preheader::AddLoopPreheader;
pub use merge_blocks::MergeBlocks;
pub use split_block::SplitBlock;

pub(crate) const FAMILY: Family = Family {
    kinds: &[
        &AddDeadBlock::KIND,
        &AddDeadBreak::KIND,
        &AddDeadContinue::KIND,
        &AddLoopPreheader::KIND,
        &MergeBlocks::KIND,
        &SplitBlock::KIND,
    ],
    passes: &[
        &add_dead_block::PASS,
        &add_dead_break::PASS,
        &add_dead_continue::PASS,
        &add_loop_preheader::PASS,
        &merge_blocks::PASS,
        &split_block::PASS,
    ],
    final_passes: &[],
};
