//! The code between two instructions of one construct, which a new construct can enclose.

use super::extent::{Extent, require_live_and_structured};
use crate::steps::prelude::*;

pub struct Stretch {
    pub from: Inst,
    /// The first instruction after it.
    pub until: Inst,
    pub first: Block,
    pub last: Block,
    extent: Extent,
}

impl Stretch {
    pub fn find(cx: &Context, from: Inst, until: Inst) -> Check<Stretch> {
        let (first, last) = (check_cut(cx, from)?, check_cut(cx, until)?);
        require(first != last || !cx.precedes(until, from), "the end does not follow the start in one construct")?;
        Ok(Stretch { from, until, first, last, extent: Extent::through(cx, first, last)? })
    }

    /// Whether it breaks or continues the loop around it.
    pub fn escapes(&self) -> bool {
        self.extent.escapes
    }

    pub fn holds(&self, cx: &Context, inst: Inst) -> bool {
        cx.block_of(inst).is_some_and(|block| self.extent.holds(block) && self.is_between_ends(cx, block, inst))
    }

    fn is_between_ends(&self, cx: &Context, block: Block, inst: Inst) -> bool {
        (block != self.first || !cx.precedes(inst, self.from)) && (block != self.last || cx.precedes(inst, self.until))
    }

    pub fn body<'a>(&'a self, cx: &'a Context) -> impl Iterator<Item = Inst> + 'a {
        let part = move |&block: &Block| cx.body(block).filter(move |&inst| self.is_between_ends(cx, block, inst));
        self.extent.blocks.iter().flat_map(part)
    }
}

/// The rules for starting a new block at `site`. Gives the block that holds it now.
pub(crate) fn check_cut(cx: &Context, site: Inst) -> Check<Block> {
    let block = cx.block_of(site).or_refuse("the instruction is not in a block")?;
    require_live_and_structured(cx, block)?;
    require(!cx.is_loop_header(block) && cx.can_insert_before(site), "the block cannot be cut there")?;
    let is_anchored = cx.is_entry_block(block) && cx.onwards(site).any(|inst| cx.must_stay_in_entry_block(inst));
    require(!is_anchored, "debug information must stay in the first block")?;
    let mut parted = Hazards::default();
    cx.check_handles_stay_with_uses(site, &mut parted)?;
    require(parted.is_empty(), "it would part an image or sampler from its use")?;
    Ok(block)
}

/// Starts a block at `site`, and gives the one that now ends before it.
pub(crate) fn cut(cx: &mut Context, site: Inst, label: Id) -> Block {
    let before = cx.block_of(site).expect("the check found the instruction in a block");
    cx.module.split_block(site, label);
    before
}

/// The block that comes next in the same construct, passing over a nested one.
fn next_in_line(cx: &Context, block: Block) -> Option<Block> {
    match cx.merge_inst(block) {
        Some(merge) => cx.merge_block(merge),
        None => cx.successors(block).find(|&target| !cx.is_merge_or_continue(target)),
    }
}

pub(crate) fn random_cut(fz: &mut Fuzzer, block: Block) -> Option<Inst> {
    let start = fz.block_start(block);
    let position = fz.below(fz.onwards(start).count());
    let site = fz.onwards(start).nth(position)?;
    Some(if fz.can_insert_before(site) { site } else { fz.block_exit(block) })
}

/// A stretch that starts at `from`.
pub(crate) fn random_stretch(fz: &mut Fuzzer, from: Inst) -> Option<Stretch> {
    let (first, length) = (fz.block_of(from)?, fz.below(5));
    let in_line = std::iter::successors(Some(first), |&block| next_in_line(fz, block));
    let last = in_line.take(length + 1).filter(|&block| !fz.is_loop_header(block)).last()?;
    // One that ends with its block lets the last statement leave by a break.
    let until = if fz.coin() { random_cut(fz, last)? } else { fz.block_exit(last) };
    let stretch = Stretch::find(fz, from, until).or_else(|_| Stretch::find(fz, from, fz.block_exit(first)));
    stretch.ok().filter(|stretch| stretch.from != stretch.until)
}
