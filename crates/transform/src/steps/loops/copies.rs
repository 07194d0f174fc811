//! Copies of a turn of a loop, or of part of one.

use rustc_hash::FxHashMap;

use super::CloseLoop;
use super::shape::{Loop, only_entry};
use crate::rules::CallCost;
use crate::rules::phis::edit_phi;
use crate::steps::prelude::*;

/// No step copies more instructions, so repeating one cannot go on doubling a shader.
const MAX_COPIED: usize = 200;

/// What stands for each label and value in a copy.
pub struct Copies(pub FxHashMap<Id, Id>);

impl Copies {
    pub(super) fn claim(originals: &[Id], map: &[Pair<Id, Fresh>], fresh_ids: &mut FreshIds) -> Check<Copies> {
        fresh_ids.claim_all(map.iter().map(|pair| pair.second))?;
        let given = hashed(map);
        let needed = originals.iter().map(|id| given.get(id).map(|&Fresh(copy)| (*id, copy))).collect::<Option<_>>();
        needed.map(Copies).or_refuse("a label or result has no fresh id")
    }

    pub fn of(&self, id: Id) -> Id {
        self.0.get(&id).copied().unwrap_or(id)
    }

    /// Copies an instruction with its decorations, and with the facts that hold of each run of it.
    pub fn insert(&self, cx: &mut Context, inst: Inst, place: Place) {
        let copied = cx.renamed(inst, |id| self.of(id));
        cx.module.insert(place, copied);
        let Some((id, copy)) = cx.result(inst).map(|id| (id, self.of(id))) else { return };
        cx.repeat_decorations(id, copy);
        if cx.facts.is_declared_irrelevant(id) {
            cx.mark_irrelevant(copy);
        }
        if cx.facts.is_pointee_irrelevant(id) {
            cx.mark_pointee_irrelevant(copy);
        }
    }

    /// Puts a copy of the whole loop ahead of it, with edges to the same merge block. Gives the
    /// copy of the header. The edges into the two headers are the caller's to deal with.
    pub fn insert_loop(&self, cx: &mut Context, looped: &Loop) -> Block {
        for &block in &looped.extent.blocks {
            let label = self.of(cx.label(block));
            let copy = cx.module.add_block(BlockPlace::Before(looped.header), label);
            for inst in cx.body(block).collect::<Vec<_>>() {
                self.insert(cx, inst, Place::BlockEnd(copy));
            }
            if cx.is_dead(block) {
                cx.mark_dead(label);
            }
        }
        for phi in cx.phis(looped.merge).collect::<Vec<_>>() {
            edit_phi(cx, phi, |pairs| pairs.extend(pairs.clone().iter().map(|pair| pair.map(|id| self.of(id)))));
        }
        self.block(cx, looped.header)
    }

    pub fn block(&self, cx: &Context, original: Block) -> Block {
        cx.block(self.of(cx.label(original))).expect("the block has been copied")
    }
}

pub(super) fn require_modest(cx: &Context, insts: impl Iterator<Item = Inst> + Clone) -> Check {
    require(insts.clone().nth(MAX_COPIED).is_none(), "it would copy too much code")?;
    require(insts.clone().all(|inst| cx.op(inst).is_known()), "it would copy an unknown instruction")?;
    require(CallCost::with_copies(cx, insts).is_within(CallCost::MODEST), "it would copy calls of too much code")
}

pub(super) fn require_closed(cx: &Context, looped: &Loop) -> Check {
    require(looped.values_used_after(cx).next().is_none(), "a value of the loop is used after it")
}

/// The labels and results of a loop that may be copied whole.
pub(super) fn ids_to_copy(cx: &Context, looped: &Loop) -> Check<Vec<Id>> {
    require_modest(cx, looped.extent.body(cx))?;
    // Dominance does not tell where an unreachable block's operands are defined.
    let is_empty =
        |block| cx.previous(cx.terminator(block)).is_none() && cx.op(cx.terminator(block)) != Op::ReturnValue;
    let is_safe = |&block: &Block| cx.is_reachable(block) || is_empty(block) && cx.successors(block).count() < 2;
    require(looped.extent.blocks.iter().all(is_safe), "the loop holds unreachable code")?;
    let labels = looped.extent.blocks.iter().map(|&block| cx.label(block));
    Ok(labels.chain(looped.extent.body(cx).filter_map(|inst| cx.result(inst))).collect())
}

/// The loop, given a preheader if it needs one.
pub(super) fn entered_once(fz: &mut Fuzzer, header: Id) -> Option<Loop> {
    let block = fz.block(header).filter(|&block| fz.may_run(block))?;
    if only_entry(fz, block).is_none() {
        fz.add_preheader(block)?;
    }
    Loop::headed_by(fz, header).ok()
}

/// Makes every value leave the loop through a phi.
pub(super) fn close(fz: &mut Fuzzer, looped: &Loop) -> Option<()> {
    looped.values_used_after(fz).collect::<Vec<_>>().into_iter().try_for_each(|value| {
        let fresh_id = fz.fresh_id();
        fz.apply(CloseLoop { header: fz.label(looped.header), value, fresh_id })
    })
}
