//! A stretch of blocks with one way in and one way out, which can be duplicated.

use crate::steps::prelude::*;

pub struct Region {
    pub entry: Block,
    pub exit: Block,
    /// The one predecessor of the entry.
    pub source: Block,
    /// Those that the entry dominates and the exit post-dominates, in layout order.
    pub blocks: Vec<Block>,
}

impl Region {
    pub(super) fn find(cx: &Context, entry: Block, exit: Block) -> Check<Region> {
        require(cx.dominates(entry, exit), "the entry does not dominate the exit")?;
        let &[source] = &cx.predecessors(entry)[..] else {
            return Err(Refusal("the entry does not have exactly one predecessor"));
        };
        require(cx.merge_inst(exit).is_none(), "the exit is a header")?;
        require(cx.post_dominates(exit, entry), "the exit does not post-dominate the entry")?;
        let mut region = Region { entry, exit, source, blocks: Vec::new() };
        let from_entry = std::iter::successors(Some(entry), |&block| cx.next_block(block));
        region.blocks = from_entry.filter(|&block| region.holds(cx, block)).collect();
        region.blocks.iter().try_for_each(|&block| region.check_boundary_at(cx, block))?;
        Ok(region)
    }

    pub(super) fn holds(&self, cx: &Context, block: Block) -> bool {
        cx.dominates(self.entry, block) && cx.post_dominates(self.exit, block)
    }

    fn check_boundary_at(&self, cx: &Context, block: Block) -> Check {
        require(
            cx.successors(block).all(|target| self.holds(cx, target) == (block != self.exit)),
            "the region has another way out, or leads back into itself",
        )?;
        let declared =
            cx.merge_inst(block).into_iter().flat_map(|merge| [cx.merge_block(merge), cx.continue_target(merge)]);
        let headers = [cx.merged_by(block), cx.continued_by(block)].map(|merge| Some(cx.header_of(merge?)));
        require(
            declared.chain(headers).flatten().all(|other| self.holds(cx, other)),
            "a construct crosses the boundary of the region",
        )?;
        // An edge from a stray block matters only if it shapes the constructs or feeds a phi.
        let is_stray = |source| {
            !cx.is_reachable(source) && !cx.is_structurally_reachable(source) && cx.phis(block).next().is_none()
        };
        require(
            block == self.entry || cx.incoming(block).all(|source| self.holds(cx, source) || is_stray(source)),
            "the region has another way in",
        )
    }

    pub(super) fn body<'a>(&'a self, cx: &'a Context) -> impl Iterator<Item = Inst> + 'a {
        self.blocks.iter().flat_map(|&block| cx.body(block))
    }

    /// The uses of `id` that will come after both the region and its copy. The exit's terminator is one.
    pub(super) fn uses_outside<'a>(&'a self, cx: &'a Context, id: Id) -> impl Iterator<Item = Use> + 'a {
        cx.uses(id).filter(|at| {
            at.inst == cx.terminator(self.exit) || cx.block_of(at.inst).is_some_and(|block| !self.holds(cx, block))
        })
    }
}
