//! Moving code to another function, under new ids.

use rustc_hash::FxHashMap;

use crate::rules::limits::MAX_NESTING;
use crate::steps::prelude::*;
use crate::wire::Message;

/// A message's map from ids to fresh ids, which overflow ids complete.
pub(super) struct Renaming(FxHashMap<Id, Id>);

impl Renaming {
    /// Claims every value of the map, needed or not. An unset pair names nothing.
    pub fn claim(map: &[Pair<Id, Fresh>], fresh_ids: &mut FreshIds) -> Check<Renaming> {
        fresh_ids.claim_all(map.iter().filter(|&&pair| pair != Pair::default()).map(|pair| pair.second))?;
        Ok(Renaming(map.iter().map(|pair| (pair.first, pair.second.0)).collect()))
    }

    pub fn require_covers(&self, cx: &Context, step: &dyn Message, ids: &[Id]) -> Check {
        require(ids.iter().all(|id| self.0.contains_key(id)) || cx.has_overflow_ids(step), "an id is not mapped")
    }

    /// Draws overflow ids for those that are not mapped, in order.
    pub fn complete(&mut self, cx: &mut Context, ids: &[Id]) {
        for &id in ids {
            self.0.entry(id).or_insert_with(|| cx.draw_overflow_id());
        }
    }

    pub fn insert(&mut self, old: Id, new: Id) {
        self.0.insert(old, new);
    }

    pub fn get(&self, id: Id) -> Option<Id> {
        self.0.get(&id).copied()
    }

    /// The new id, or `id` itself if it is not mapped.
    pub fn of(&self, id: Id) -> Id {
        self.get(id).unwrap_or(id)
    }
}

/// No edit could keep the operands of an unknown instruction right.
pub(super) fn require_known_instructions(cx: &Context, function: Function) -> Check {
    require(cx.function_body(function).all(|inst| cx.op(inst).is_known()), "the function holds an unknown instruction")
}

/// Refuses to put the function's blocks inside `depth` more constructs than the specification allows.
pub(super) fn require_room_to_nest(cx: &Context, function: Function, depth: u32) -> Check {
    require(cx.blocks(function).all(|block| cx.nesting(block).depth + depth <= MAX_NESTING), "it would nest too deeply")
}
