//! A sequence with snapshots along it, from which its subsequences replay.

use std::rc::Rc;

use transform::{Context, Hazards, Outcome, Step};

/// A step, and what the search knows of it.
#[derive(Clone)]
pub(super) struct Entry {
    pub step: Step,
    /// The hazards with which the starting sequence applied it.
    pub tolerated: Hazards,
    /// Whether a test has shown that it matters, rather than a replay that another step needs it.
    pub is_culprit: bool,
}

impl Entry {
    pub fn attempt(&self, cx: &mut Context) -> Outcome {
        self.step.attempt(cx, |hazards| hazards.is_subset_of(&self.tolerated))
    }
}

/// Steps that all apply, and the module that they make.
#[derive(Clone)]
pub(super) struct Candidate {
    pub entries: Rc<[Entry]>,
    pub words: Rc<[u32]>,
}

impl Candidate {
    /// Keeps those of `entries` that apply to `cx`, which the first `done` of them have made.
    fn resume(origin: &Context, mut cx: Context, mut entries: Vec<Entry>, mut done: usize) -> Candidate {
        loop {
            let count = entries.len();
            cx.reserve_ids_of(&steps(&entries));
            let first_overflow_id = cx.next_overflow_id();
            let mut position = 0;
            entries.retain(|entry| {
                position += 1;
                position <= done || entry.attempt(&mut cx).is_applied()
            });
            // Overflow ids start above those of the dropped steps too, and a replay of the result will not know these.
            if entries.len() == count || cx.next_overflow_id() == first_overflow_id {
                return Candidate { entries: entries.into(), words: cx.words().into() };
            }
            (cx, done) = (origin.clone(), 0);
        }
    }

    pub fn replay(origin: &Context, entries: Vec<Entry>) -> Candidate {
        Candidate::resume(origin, origin.clone(), entries, 0)
    }
}

pub(super) fn steps(entries: &[Entry]) -> Vec<Step> {
    entries.iter().map(|entry| entry.step.clone()).collect()
}

/// The most instructions that the snapshots of one timeline hold together.
const SNAPSHOT_INSTRUCTIONS: usize = 200_000;
const LEAST_STRIDE: usize = 8;

pub(super) struct Timeline {
    pub entries: Rc<[Entry]>,
    /// The state before the step at each of some ascending positions, the first being 0.
    snapshots: Vec<(usize, Context)>,
}

impl Timeline {
    pub fn new(origin: &Context, candidate: &Candidate) -> Timeline {
        let entries = candidate.entries.clone();
        // Four words are about one instruction.
        let count = (4 * SNAPSHOT_INSTRUCTIONS / candidate.words.len()).clamp(2, 64);
        let stride = entries.len().div_ceil(count).max(LEAST_STRIDE);
        let mut cx = origin.clone();
        cx.reserve_ids_of(&steps(&entries));
        let mut snapshots = Vec::new();
        for (position, entry) in entries.iter().enumerate() {
            if position % stride == 0 {
                snapshots.push((position, cx.clone()));
            }
            entry.attempt(&mut cx);
        }
        if snapshots.is_empty() {
            snapshots.push((0, cx));
        }
        Timeline { entries, snapshots }
    }

    pub fn origin(&self) -> &Context {
        &self.snapshots[0].1
    }

    /// The state before the step at `position`, and how many steps it took to get there.
    pub fn before(&self, position: usize) -> (Context, usize) {
        let (start, snapshot) = &self.snapshots[self.snapshots.partition_point(|(at, _)| *at <= position) - 1];
        let mut cx = snapshot.clone();
        self.entries[*start..position].iter().for_each(|entry| drop(entry.attempt(&mut cx)));
        (cx, position - start)
    }

    /// Replays steps of which the first `shared` are the first of the timeline.
    pub fn replay(&self, entries: Vec<Entry>, shared: usize) -> Candidate {
        // Overflow ids that a snapshot has drawn belong to this sequence, and another would draw others.
        let is_usable =
            |(at, cx): &&(usize, Context)| *at <= shared && cx.next_overflow_id() == self.origin().next_overflow_id();
        let (done, snapshot) = self.snapshots.iter().rfind(is_usable).unwrap_or(&self.snapshots[0]);
        Candidate::resume(self.origin(), snapshot.clone(), entries, *done)
    }

    /// Replays the steps at the positions that `keep` accepts.
    pub fn select(&self, keep: impl Fn(usize) -> bool) -> Candidate {
        let positions = 0..self.entries.len();
        let entries = positions.clone().filter(|&at| keep(at)).map(|at| self.entries[at].clone()).collect();
        self.replay(entries, positions.take_while(|&at| keep(at)).count())
    }
}
