//! Drops one step at a time, with those that then no longer apply, until no single step can go.

use std::rc::Rc;

use super::timeline::{Candidate, Timeline};
use super::{Phase, Progress};

#[derive(Clone, Default)]
pub(super) struct DropSingly {
    timeline: Option<Rc<Timeline>>,
    /// Counts from the last step, and wraps.
    turn: usize,
    failures_in_a_row: usize,
}

impl Phase for DropSingly {
    fn propose(&mut self, progress: &mut Progress) -> Option<Candidate> {
        let count = Some(progress.best.entries.len()).filter(|&count| self.failures_in_a_row < count)?;
        self.turn %= count;
        let timeline = self.timeline.get_or_insert_with(|| Rc::new(Timeline::new(&progress.origin, &progress.best)));
        Some(timeline.select(|at| at != count - 1 - self.turn))
    }

    fn learn(&mut self, is_interesting: bool) {
        if is_interesting {
            (self.timeline, self.failures_in_a_row) = (None, 0);
        } else {
            self.turn += 1;
            self.failures_in_a_row += 1;
        }
    }
}
