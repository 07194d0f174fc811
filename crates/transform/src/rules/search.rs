//! The short walk over ids with which undefined values are traced, backwards and forwards.

use ir::Id;
use smallvec::SmallVec;

/// The most ids that one search visits.
const SEARCH_LIMIT: usize = 32;

/// The ids met so far. Those before `done` have been dealt with, so a cycle adds nothing.
#[derive(Default)]
pub(super) struct Search {
    ids: SmallVec<[Id; SEARCH_LIMIT]>,
    done: usize,
}

impl Search {
    pub fn next(&mut self) -> Option<Id> {
        self.done += 1;
        self.ids.get(self.done - 1).copied()
    }

    /// False if the search has grown too long.
    pub fn add(&mut self, id: Id) -> bool {
        self.ids.contains(&id)
            || self.ids.len() < SEARCH_LIMIT && {
                self.ids.push(id);
                true
            }
    }

    pub fn met(&self) -> &[Id] {
        &self.ids
    }
}
