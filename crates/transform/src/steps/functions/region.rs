//! A part of a function with one way in and one way out, and the values that cross its border.

use crate::steps::prelude::*;

/// The blocks that `entry` dominates and `exit` post-dominates.
pub struct Region {
    pub(super) entry: Block,
    pub(super) exit: Block,
    /// In layout order.
    pub(super) blocks: Vec<Block>,
    /// The parameters and other blocks' results that it uses, in layout order.
    pub(super) inputs: Vec<Id>,
    /// Its results that the exit's terminator or other blocks use, in layout order.
    pub(super) outputs: Vec<Id>,
}

impl Region {
    /// Refuses a region whose control flow is entangled with the rest of the function.
    pub(super) fn between(cx: &Context, entry: Block, exit: Block) -> Check<Region> {
        require(cx.dominates(entry, exit), "the entry does not dominate the exit")?;
        require(cx.post_dominates(exit, entry), "the exit does not post-dominate the entry")?;
        require(!cx.is_loop_header(entry) && !cx.is_loop_header(exit), "the entry or the exit is a loop header")?;
        require(!cx.is_merge_or_continue(exit), "the exit is a merge block or a continue target")?;
        let is_pinned = |inst| {
            matches!(cx.op(inst), Op::Phi | Op::Variable | Op::UntypedVariableKHR) || cx.must_stay_in_entry_block(inst)
        };
        require(
            !cx.body(entry).any(is_pinned),
            "the entry holds a phi, a variable or the function's debug definition",
        )?;

        let holds = |block| cx.dominates(entry, block) && cx.post_dominates(exit, block);
        // A block comes after its dominators.
        let later = std::iter::successors(Some(entry), |&block| cx.next_block(block));
        let blocks: Vec<Block> = later.filter(|&block| holds(block)).collect();
        for &block in &blocks {
            require(
                cx.incoming(block).all(|source| cx.is_reachable(source)),
                "a block of the region has an unreachable predecessor",
            )?;
            let stays_within = |target| holds(target) && target != entry;
            require(
                cx.successors(block).all(|target| stays_within(target) == (block != exit)),
                "the region is left elsewhere than at its exit",
            )?;
            let declared = cx.merge_inst(block).into_iter();
            let mut declared = declared.flat_map(|merge| [cx.merge_block(merge), cx.continue_target(merge)]).flatten();
            let mut declaring = cx.merged_by(block).into_iter().chain(cx.continued_by(block));
            require(
                declared.all(|target| holds(target) == (block != exit))
                    && declaring.all(|merge| holds(cx.header_of(merge))),
                "a construct crosses the border of the region",
            )?;
        }
        let (inputs, outputs) = crossing_values(cx, &blocks, cx.terminator(exit), holds);
        Ok(Region { entry, exit, blocks, inputs, outputs })
    }
}

fn crossing_values(cx: &Context, blocks: &[Block], last: Inst, holds: impl Fn(Block) -> bool) -> (Vec<Id>, Vec<Id>) {
    let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
    for &block in blocks {
        let is_inside = |other| other == block || holds(other);
        for inst in cx.body(block) {
            for def in cx.id_operands(inst).filter_map(|(_, id)| cx.def(id)) {
                match cx.parent(def) {
                    ir::Parent::Block(home) if inst != last && !is_inside(home) => inputs.push((Some(home), def)),
                    _ if cx.op(def) == Op::FunctionParameter => inputs.push((None, def)),
                    _ => {}
                }
            }
            let is_outside = |user| user == last || cx.block_of(user).is_some_and(|other| !is_inside(other));
            outputs.extend(cx.result(inst).filter(|&id| cx.users(id).any(is_outside)));
        }
    }
    inputs.sort_unstable_by(|&(home_a, a), &(home_b, b)| {
        let rank = |home: Option<Block>| home.map(|block| cx.block_rank(block));
        rank(home_a).cmp(&rank(home_b)).then_with(|| cx.precedes(b, a).cmp(&cx.precedes(a, b)))
    });
    inputs.dedup();
    (inputs.into_iter().filter_map(|(_, def)| cx.result(def)).collect(), outputs)
}
