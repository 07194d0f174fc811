//! Steps that reshape control flow.

mod add_dead_continue;
mod dead_edge;
mod split_block;

use super::Family;
use crate::Transformation;
pub use add_dead_continue::AddDeadContinue;
pub use split_block::SplitBlock;

pub(crate) const FAMILY: Family = Family {
    kinds: &[&AddDeadContinue::KIND, &SplitBlock::KIND],
    passes: &[&add_dead_continue::PASS, &split_block::PASS],
    final_passes: &[],
};
