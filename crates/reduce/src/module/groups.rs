//! Chooses which cuts of a list to try together.
//!
//! This is adaptive group testing. Groups double while they succeed. One that fails is bisected to find the first
//! cut that cannot be made, and the distance to the previous such cut sets the size of the next group.

use std::ops::Range;

#[derive(Clone, Default)]
pub(super) struct Groups {
    count: usize,
    /// The first cut that is not settled.
    at: usize,
    size: usize,
    /// The end of a group that is known to fail.
    failing_end: Option<usize>,
    after_last_failure: usize,
}

impl Groups {
    pub fn new(count: usize, first_size: usize) -> Groups {
        Groups { count, size: first_size.max(1), ..Groups::default() }
    }

    pub fn current(&self) -> Option<Range<usize>> {
        let size = self.failing_end.map_or(self.size, |end| (end - self.at) / 2);
        (self.at < self.count).then(|| self.at..self.count.min(self.at + size))
    }

    /// Passes over a group that changes nothing.
    pub fn skip(&mut self) {
        self.at = self.current().map_or(self.count, |group| group.end);
        self.settle();
    }

    pub fn learn(&mut self, succeeded: bool) {
        if succeeded {
            let was_bisecting = self.failing_end.is_some();
            self.skip();
            if !was_bisecting {
                self.size = self.count.min(2 * self.size);
            }
        } else {
            self.failing_end = self.current().map(|group| group.end);
            self.settle();
        }
    }

    fn settle(&mut self) {
        if self.failing_end == Some(self.at + 1) {
            let gap = self.at - self.after_last_failure;
            self.size = (gap / 2 + self.size / 4).max(1);
            self.at += 1;
            (self.failing_end, self.after_last_failure) = (None, self.at);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The cuts that are left, and the number of tests.
    fn search(count: usize, first_size: usize, needed: &[usize]) -> (Vec<usize>, usize) {
        let (mut groups, mut left, mut tests) = (Groups::new(count, first_size), Vec::from_iter(0..count), 0);
        while let Some(group) = groups.current() {
            let succeeds = !needed.iter().any(|cut| group.contains(cut));
            left.retain(|cut| !succeeds || !group.contains(cut));
            groups.learn(succeeds);
            tests += 1;
        }
        (left, tests)
    }

    #[test]
    fn exactly_the_needed_cuts_are_left() {
        for mask in 0..1 << 9 {
            let needed: Vec<usize> = (0..9).filter(|bit| mask >> bit & 1 == 1).collect();
            assert_eq!(search(9, 9, &needed).0, needed);
            assert_eq!(search(9, 1, &needed).0, needed);
        }
    }

    #[test]
    fn the_cost_follows_the_density() {
        assert_eq!(search(1000, 1000, &[]).1, 1);
        assert!(search(1000, 1000, &[123, 777]).1 <= 25);
        assert_eq!(search(50, 1, &Vec::from_iter(0..50)).1, 50);
    }
}
