//! The code between two instructions of one construct, which a new construct can enclose.

use ir::{Block, Inst};

use super::cuts::{check_cut, random_cut};
use super::extent::{Extent, needs_company};
use crate::fuzzer::Fuzzer;
use crate::outcome::require;
use crate::{Check, Context};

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

    /// Whether invocations may run it apart, and meet again only at a merge block after it.
    pub fn allows_divergence(&self, cx: &Context) -> bool {
        !self.escapes() && !self.body(cx).any(|inst| needs_company(cx, inst))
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

/// The block that comes next in the same construct, passing over a nested one.
fn next_in_line(cx: &Context, block: Block) -> Option<Block> {
    match cx.merge_inst(block) {
        Some(merge) => cx.merge_block(merge),
        None => cx.successors(block).find(|&target| !cx.is_merge_or_continue(target)),
    }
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
