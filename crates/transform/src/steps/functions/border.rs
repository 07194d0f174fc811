//! The border of a region that is to become a function, and the values that cross it.

use crate::rules::branches::declared_by;
use crate::rules::region::Region;
use crate::steps::prelude::*;

/// Both lists are in layout order.
pub(super) struct Crossing {
    /// The parameters and other blocks' results that the region uses.
    pub inputs: Vec<Id>,
    /// Its results that the exit's terminator or other blocks use.
    pub outputs: Vec<Id>,
}

/// Refuses a region whose control flow is entangled with the rest of the function.
pub(super) fn outlinable_region(cx: &Context, entry: Block, exit: Block) -> Check<(Region, Crossing)> {
    require(!cx.is_loop_header(entry) && !cx.is_loop_header(exit), "the entry or the exit is a loop header")?;
    require(!cx.is_merge_or_continue(exit), "the exit is a merge block or a continue target")?;
    let is_pinned = |inst| {
        matches!(cx.op(inst), Op::Phi | Op::Variable | Op::UntypedVariableKHR) || cx.must_stay_in_entry_block(inst)
    };
    require(!cx.body(entry).any(is_pinned), "the entry holds a phi, a variable or the function's debug definition")?;
    let region = Region::between(cx, entry, exit)?;
    region.blocks.iter().try_for_each(|&block| check_border_at(cx, &region, block))?;
    let crossing = crossing_values(cx, &region);
    Ok((region, crossing))
}

fn check_border_at(cx: &Context, region: &Region, block: Block) -> Check {
    let (holds, is_inner) = (|other| region.holds(cx, other), block != region.exit);
    require(
        cx.incoming(block).all(|source| cx.is_reachable(source)),
        "a block of the region has an unreachable predecessor",
    )?;
    require(
        cx.successors(block).all(|target| (holds(target) && target != region.entry) == is_inner),
        "the region is left elsewhere than at its exit",
    )?;
    let mut declared = declared_by(cx, cx.merge_inst(block)).into_iter().flatten();
    let mut declaring = cx.merged_by(block).into_iter().chain(cx.continued_by(block));
    require(
        declared.all(|target| holds(target) == is_inner) && declaring.all(|merge| holds(cx.header_of(merge))),
        "a construct crosses the border of the region",
    )?;
    // A kernel's loop needs no header, so nothing above stops its back edge.
    require(block == region.entry || cx.incoming(block).all(holds), "the region has another way in")
}

fn crossing_values(cx: &Context, region: &Region) -> Crossing {
    let (last, mut inputs, mut outputs) = (cx.terminator(region.exit), Vec::new(), Vec::new());
    for &block in &region.blocks {
        let is_inside = |other| other == block || region.holds(cx, other);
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
    Crossing { inputs: inputs.into_iter().filter_map(|(_, def)| cx.result(def)).collect(), outputs }
}
