//! An analysis that outlives edits: it is repaired around the blocks that they touched when it is next asked for.

use std::sync::{Mutex, OnceLock};

/// The most nodes that a repair looks at. Past this, starting afresh costs no more.
pub(super) fn repair_limit(node_count: usize) -> usize {
    12 + node_count / 8
}

pub(super) struct Kept<T> {
    current: OnceLock<T>,
    /// What was current before the edits. The first to ask takes it, and may share the module with other threads.
    stale: Mutex<Option<T>>,
    /// The nodes at both ends of every edge that has come or gone since.
    touched: Vec<u32>,
}

impl<T> Default for Kept<T> {
    fn default() -> Self {
        Self { current: OnceLock::new(), stale: Mutex::new(None), touched: Vec::new() }
    }
}

impl<T: Clone> Clone for Kept<T> {
    fn clone(&self) -> Self {
        let stale = self.stale.lock().ok().and_then(|stale| stale.clone());
        Self { current: self.current.clone(), stale: Mutex::new(stale), touched: self.touched.clone() }
    }
}

impl<T> Kept<T> {
    /// `update` is given the stale value, if there is one, and the touched nodes.
    #[inline(always)]
    pub fn get(&self, update: impl FnOnce(Option<T>, &[u32]) -> T) -> &T {
        self.current.get_or_init(|| update(self.stale.lock().ok().and_then(|mut stale| stale.take()), &self.touched))
    }

    /// The value, if no repair is pending, for an edit that can keep it current by itself.
    #[inline]
    pub fn current_mut(&mut self) -> Option<&mut T> {
        self.current.get_mut()
    }

    /// Whether there is anything that an edit has to tell.
    #[inline]
    pub fn is_kept(&mut self) -> bool {
        self.current.get_mut().is_some() || self.stale.get_mut().is_ok_and(|stale| stale.is_some())
    }

    pub fn touch(&mut self, nodes: &[u32], node_count: usize) {
        let Ok(stale) = self.stale.get_mut() else { return self.forget() };
        if let Some(value) = self.current.take() {
            *stale = Some(value);
            self.touched.clear();
        }
        // One edit touches a node several times.
        if self.touched.len() + nodes.len() > 2 * repair_limit(node_count) {
            *stale = None;
        } else if stale.is_some() {
            self.touched.extend_from_slice(nodes);
        }
    }

    pub fn forget(&mut self) {
        *self = Self::default();
    }
}
