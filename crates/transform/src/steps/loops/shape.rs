//! The parts of a loop, and the shapes that steps ask of it.

use spirv::LoopControl;

use crate::rules::branches::declared_by;
use crate::rules::extent::{Extent, require_live_and_structured};
use crate::steps::prelude::*;

/// Drivers count the turns of all loops against one limit, so no new loop goes inside more than this.
const MAX_ENCLOSING_LOOPS: usize = 2;

/// A loop with one way in, a back edge that can be reached, and a way out.
pub struct Loop {
    pub header: Block,
    pub merge: Block,
    /// The block from which it is entered.
    pub entry: Block,
    /// The source of the back edge.
    pub latch: Block,
    /// The sources of the edges to the merge block.
    pub breaks: Vec<Block>,
    /// In layout order, so the header is first.
    pub extent: Extent,
}

impl Loop {
    pub fn headed_by(cx: &Context, label: Id) -> Check<Loop> {
        let (header, merge, _) = declaration(cx, label)?;
        let latch = cx.back_edge_block(header).or_refuse("the back edge is unreachable")?;
        let entry = only_entry(cx, header).or_refuse("the loop needs a preheader")?;
        let mut extent = Extent::before(cx, header, merge)?;
        extent.blocks.sort_by_key(|&block| cx.block_rank(block));
        let breaks = cx.predecessors(merge).to_vec();
        let is_left_plainly = !breaks.is_empty() && breaks.iter().all(|&from| extent.holds(from));
        require(is_left_plainly && cx.continued_by(merge).is_none(), "the merge block is not just the loop's exit")?;
        Ok(Loop { header, merge, entry, latch, breaks, extent })
    }

    /// Refuses unless a turn could run outside a loop, where there is nothing to continue.
    pub fn require_straight_turn(&self, cx: &Context) -> Check {
        if self.latch == self.header { Ok(()) } else { only_continue(cx, cx.label(self.header)).map(drop) }
    }

    /// What a phi of the header takes in the first turn, and in the others.
    pub fn values_of(&self, cx: &Context, phi: Inst) -> [Id; 2] {
        [self.entry, self.latch].map(|parent| cx.phi_value_from(phi, parent).unwrap_or_default())
    }

    /// The uses of a value other than in the loop and in the phis of its merge block.
    pub fn uses_after<'a>(&'a self, cx: &'a Context, value: Id) -> impl Iterator<Item = Use> + 'a {
        cx.uses(value).filter(|&at| cx.using_block(at).is_some_and(|block| !self.extent.holds(block)))
    }

    pub fn values_used_after<'a>(&'a self, cx: &'a Context) -> impl Iterator<Item = Id> + 'a {
        let values = self.extent.body(cx).filter_map(|inst| cx.result(inst));
        values.filter(|&value| self.uses_after(cx, value).next().is_some())
    }

    /// Drops the loop controls that promise something of the turns, for a step that renumbers those.
    pub fn forget_promises(&self, cx: &mut Context) {
        let merge = cx.block_exit(self.header);
        let hints = cx.loop_control(merge) & (LoopControl::UNROLL | LoopControl::DONT_UNROLL);
        if let &[merge_label, continue_label, ..] = cx.ids(merge) {
            cx.module.replace(merge, Instruction::new(Op::LoopMerge, (merge_label, continue_label, hints.bits())));
        }
    }
}

/// The header, merge block and continue target of a live loop.
pub(super) fn declaration(cx: &Context, label: Id) -> Check<(Block, Block, Block)> {
    let header = cx.labelled(label)?;
    let [Some(merge), Some(target)] = declared_by(cx, cx.merge_inst(header)) else {
        return Err(Refusal("the block is not a loop header"));
    };
    require_live_and_structured(cx, header)?;
    Ok((header, merge, target))
}

/// The one block that enters a loop, unless its header also has a part in another construct.
pub(super) fn only_entry(cx: &Context, header: Block) -> Option<Block> {
    let has_one_part = cx.merged_by(header).is_none()
        && cx.users(cx.label(header)).all(|user| cx.op(user) != Op::LoopMerge || user == cx.block_exit(header));
    let mut entries = cx.predecessors(header).into_iter().filter(|&source| !cx.dominates(header, source));
    entries.next().filter(|_| has_one_part && entries.next().is_none())
}

/// The one block that leads to the continue target, if that could as well be a plain block.
pub(super) fn only_continue(cx: &Context, label: Id) -> Check<Block> {
    let (header, merge, target) = declaration(cx, label)?;
    let is_last_of_body = |&source: &Block| {
        (source == header || cx.nesting(source).construct == cx.merge_inst(header) && cx.merge_inst(source).is_none())
            && cx.successors(source).all(|next| next == target || next == merge)
    };
    let source = cx.only_incoming(target).filter(|_| cx.merged_by(target).is_none());
    source.filter(is_last_of_body).or_refuse("the loop is not continued from just the end of its body")
}

pub(super) fn require_room_for_loop(cx: &Context, block: Block) -> Check {
    require(cx.enclosing_loops(block).nth(MAX_ENCLOSING_LOOPS).is_none(), "loops would nest too deeply")
}

pub(super) fn for_each_loop(fz: &mut Fuzzer, chance: Chance, mut visit: impl FnMut(&mut Fuzzer, Id) -> Option<()>) {
    fz.for_each_instruction(
        chance,
        |op| op == Op::LoopMerge,
        |fz, merge| {
            let header = fz.label(fz.header_of(merge));
            visit(fz, header)
        },
    );
}
