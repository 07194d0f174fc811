//! A part of a function with one way in and one way out, as spirv-fuzz's kinds define it.

use ir::{Block, Inst};

use crate::outcome::require;
use crate::{Check, Context};

/// The blocks that `entry` dominates and `exit` post-dominates. Each kind has its own rules for the border.
pub struct Region {
    pub entry: Block,
    pub exit: Block,
    /// In layout order.
    pub blocks: Vec<Block>,
}

impl Region {
    pub fn between(cx: &Context, entry: Block, exit: Block) -> Check<Region> {
        require(cx.dominates(entry, exit), "the entry does not dominate the exit")?;
        require(cx.post_dominates(exit, entry), "the exit does not post-dominate the entry")?;
        let mut region = Region { entry, exit, blocks: Vec::new() };
        // A block comes after its dominators.
        let from_entry = std::iter::successors(Some(entry), |&block| cx.next_block(block));
        region.blocks = from_entry.filter(|&block| region.holds(cx, block)).collect();
        Ok(region)
    }

    pub fn holds(&self, cx: &Context, block: Block) -> bool {
        cx.dominates(self.entry, block) && cx.post_dominates(self.exit, block)
    }

    pub fn body<'a>(&'a self, cx: &'a Context) -> impl Iterator<Item = Inst> + 'a {
        self.blocks.iter().flat_map(|&block| cx.body(block))
    }
}
