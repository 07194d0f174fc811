//! Finds the steps that matter, one in each round, by bisecting the line of suspects.
//!
//! A candidate is the culprits so far, all that they need, and the front of the line. The step that ends the shortest
//! interesting front is a culprit, and those behind it are dropped. Each test halves the probability
//! that [`Suspects`] spreads over the line, not its length, so a likely culprit takes few tests.

use std::rc::Rc;

use transform::Context;

use super::suspects::Suspects;
use super::timeline::{Candidate, Entry, Timeline};
use super::{Phase, Progress};

/// The chance that the culprits so far are enough.
const ENOUGH: f64 = 0.5;

#[derive(Clone, Default)]
pub(super) struct Isolate {
    round: Option<Round>,
}

#[derive(Clone)]
struct Round {
    timeline: Rc<Timeline>,
    places: Rc<[usize]>,
    /// For each length of front, the chance that the shortest interesting one is no longer.
    cumulative: Rc<[f64]>,
    /// The shortest interesting front is from `least` to `most` steps long.
    least: usize,
    most: usize,
}

impl Round {
    fn new(origin: &Context, best: &Candidate) -> Round {
        let timeline = Timeline::new(origin, best);
        let Suspects { places, chances } = Suspects::new(&timeline);
        let enough = if best.entries.iter().any(|entry| entry.is_culprit) { ENOUGH } else { 0.0 };
        let mut cumulative = vec![enough];
        for chance in &chances {
            cumulative.push(cumulative[cumulative.len() - 1] + (1.0 - enough) * chance);
        }
        // With no culprit, the empty front is the original. Removing the last step tests that.
        let least = usize::from(enough == 0.0).min(chances.len());
        Round {
            timeline: Rc::new(timeline),
            places: places.into(),
            cumulative: cumulative.into(),
            least,
            most: chances.len(),
        }
    }

    fn middle(&self) -> usize {
        let below = self.least.checked_sub(1).map_or(0.0, |shorter| self.cumulative[shorter]);
        let half = (below + self.cumulative[self.most]) / 2.0;
        let distance = |&length: &usize| (self.cumulative[length] - half).abs();
        (self.least..self.most).min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(self.least)
    }
}

impl Phase for Isolate {
    fn propose(&mut self, progress: &mut Progress) -> Option<Candidate> {
        loop {
            let round = self.round.get_or_insert_with(|| Round::new(&progress.origin, &progress.best));
            if round.least < round.most {
                let length = round.middle();
                return Some(round.timeline.select(|at| round.places[at] <= length));
            }
            let culprit = round.places.iter().position(|&place| place == round.most).filter(|_| round.most > 0)?;
            let step = &round.timeline.entries[culprit].step;
            let mark = |entry: &Entry| {
                let is_culprit = entry.is_culprit || std::ptr::addr_eq(entry.step.message(), step.message());
                Entry { is_culprit, ..entry.clone() }
            };
            progress.best.entries = progress.best.entries.iter().map(mark).collect();
            self.round = None;
        }
    }

    fn learn(&mut self, is_interesting: bool) {
        if let Some(round) = &mut self.round {
            match round.middle() {
                length if is_interesting => round.most = length,
                length => round.least = length + 1,
            }
        }
    }
}
