//! Index-linked lists whose items carry gapped numbers, so that insertion is cheap and
//! "which comes first?" is one comparison.

use super::Handle;

/// The spacing of items that are appended.
const WIDE_GAP: u64 = 1 << 24;
/// The spacing that items get when a gap has been used up.
const NARROW_GAP: u64 = 1 << 12;
/// Where a list starts, so that there is room ahead of it.
const START: u64 = 1 << 44;

/// The ends of one list.
#[derive(Clone, Copy)]
pub(crate) struct List<T> {
    pub first: Option<T>,
    pub last: Option<T>,
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self { first: None, last: None }
    }
}

#[derive(Clone, Copy)]
struct Link<T> {
    previous: Option<T>,
    next: Option<T>,
    rank: u64,
}

/// The links of all lists of one kind of item. An item is in at most one list.
#[derive(Clone)]
pub(crate) struct Links<T>(Vec<Link<T>>);

impl<T: Handle> Links<T> {
    pub fn with_capacity(capacity: usize) -> Self {
        Self(Vec::with_capacity(capacity))
    }

    pub fn reserve(&mut self, more: usize) {
        self.0.reserve(more);
    }

    /// Makes room for one more item, which is in no list yet.
    pub fn grow(&mut self) {
        self.0.push(Link { previous: None, next: None, rank: 0 });
    }

    #[inline]
    pub fn next(&self, item: T) -> Option<T> {
        self.0[item.index()].next
    }

    #[inline]
    pub fn previous(&self, item: T) -> Option<T> {
        self.0[item.index()].previous
    }

    /// Grows along a list, and is 0 for an item that is in none.
    #[inline]
    pub fn rank(&self, item: T) -> u64 {
        self.0[item.index()].rank
    }

    #[inline]
    pub fn iter_from(&self, first: Option<T>) -> impl Iterator<Item = T> + Clone {
        std::iter::successors(first, |&item| self.next(item))
    }

    /// Puts `item` after `previous`, or at the front.
    #[inline(always)]
    pub fn insert(&mut self, list: &mut List<T>, previous: Option<T>, item: T) {
        let next = match previous {
            Some(previous) => self.0[previous.index()].next.replace(item),
            None => list.first.replace(item),
        };
        let low = previous.map_or(0, |previous| self.rank(previous));
        let rank = match next {
            Some(next) => {
                self.0[next.index()].previous = Some(item);
                let high = self.rank(next);
                low.midpoint(high).max(high.saturating_sub(WIDE_GAP))
            }
            None => {
                list.last = Some(item);
                low.max(START) + WIDE_GAP
            }
        };
        self.0[item.index()] = Link { previous, next, rank };
        if rank == low {
            self.spread_from(item);
        }
    }

    #[cold]
    fn spread_from(&mut self, first: T) {
        let mut rank = self.rank(first);
        let mut cursor = Some(first);
        while let Some(item) = cursor.filter(|&item| self.rank(item) <= rank) {
            rank += NARROW_GAP;
            self.0[item.index()].rank = rank;
            cursor = self.next(item);
        }
    }

    pub fn remove(&mut self, list: &mut List<T>, item: T) {
        let Link { previous, next, .. } = self.0[item.index()];
        match previous {
            Some(previous) => self.0[previous.index()].next = next,
            None => list.first = next,
        }
        match next {
            Some(next) => self.0[next.index()].previous = previous,
            None => list.last = previous,
        }
        self.0[item.index()] = Link { previous: None, next: None, rank: 0 };
    }

    /// Cuts `list` before `item` and returns the second half.
    pub fn split_off(&mut self, list: &mut List<T>, item: T) -> List<T> {
        let tail = List { first: Some(item), last: list.last };
        list.last = self.0[item.index()].previous.take();
        match list.last {
            Some(last) => self.0[last.index()].next = None,
            None => list.first = None,
        }
        tail
    }
}
