//! The border of a region that is to be duplicated.

use crate::rules::branches::declared_by;
use crate::rules::region::Region;
use crate::steps::prelude::*;

/// The region, and the one predecessor of its entry.
pub(super) fn duplicable_region(cx: &Context, entry: Block, exit: Block) -> Check<(Region, Block)> {
    let &[source] = &cx.predecessors(entry)[..] else {
        return Err(Refusal("the entry does not have exactly one predecessor"));
    };
    require(cx.merge_inst(exit).is_none(), "the exit is a header")?;
    let region = Region::between(cx, entry, exit)?;
    region.blocks.iter().try_for_each(|&block| check_border_at(cx, &region, block))?;
    Ok((region, source))
}

fn check_border_at(cx: &Context, region: &Region, block: Block) -> Check {
    require(
        cx.successors(block).all(|target| region.holds(cx, target) == (block != region.exit)),
        "the region has another way out, or leads back into itself",
    )?;
    let declared = declared_by(cx, cx.merge_inst(block)).into_iter();
    let headers = [cx.merged_by(block), cx.continued_by(block)].map(|merge| Some(cx.header_of(merge?)));
    require(
        declared.chain(headers).flatten().all(|other| region.holds(cx, other)),
        "a construct crosses the boundary of the region",
    )?;
    // An edge from a stray block matters only if it shapes the constructs or feeds a phi.
    let is_stray =
        |source| !cx.is_reachable(source) && !cx.is_structurally_reachable(source) && cx.phis(block).next().is_none();
    require(
        block == region.entry || cx.incoming(block).all(|source| region.holds(cx, source) || is_stray(source)),
        "the region has another way in",
    )
}

/// The uses of `id` that will come after both the region and its copy. The exit's terminator is one.
pub(super) fn uses_outside(cx: &Context, region: &Region, id: Id) -> Vec<Use> {
    let is_outside = |at: &Use| {
        at.inst == cx.terminator(region.exit) || cx.block_of(at.inst).is_some_and(|block| !region.holds(cx, block))
    };
    cx.uses(id).filter(is_outside).collect()
}
