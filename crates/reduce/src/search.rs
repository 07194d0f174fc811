//! Drives a search with the verdicts of a test.

use std::hash::{DefaultHasher, Hasher};
use std::rc::Rc;

use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Interesting,
    Boring,
    /// Ends the search with the best result so far: the test was cancelled, or could not be run.
    Stop,
}

impl From<bool> for Verdict {
    fn from(is_interesting: bool) -> Verdict {
        if is_interesting { Verdict::Interesting } else { Verdict::Boring }
    }
}

/// Judges candidate modules, given as words. Any `FnMut(&[u32]) -> Verdict` is one.
pub trait Test {
    /// How many candidates it can judge side by side.
    fn jobs(&self) -> usize {
        1
    }

    /// One verdict for each of at most [`Test::jobs`] candidates. Only the first is sure to be needed.
    fn judge(&mut self, candidates: &[&[u32]]) -> Vec<Verdict>;
}

impl<F: FnMut(&[u32]) -> Verdict> Test for F {
    fn judge(&mut self, candidates: &[&[u32]]) -> Vec<Verdict> {
        candidates.iter().map(|words| self(words)).collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Nothing more can go.
    Minimal,
    OutOfTests,
    /// By [`Verdict::Stop`].
    Stopped,
}

#[derive(Clone, Debug)]
pub struct Report<T> {
    pub best: T,
    pub ending: Ending,
    /// How many verdicts the search used. It does not depend on the number of jobs.
    pub tests: usize,
}

/// A search whose course depends on nothing but the verdicts, so that a clone can run ahead on guessed ones.
pub(crate) trait Search: Clone {
    /// The next candidate. Each call is followed by one of [`Search::learn`].
    fn propose(&mut self) -> Option<Rc<[u32]>>;

    /// An interesting candidate becomes the best.
    fn learn(&mut self, is_interesting: bool);
}

/// The verdicts so far, by the hash of the module.
#[derive(Default)]
pub(crate) struct Driver {
    used: FxHashMap<u64, bool>,
    /// Those that were got ahead of need. They count as tests once they are used.
    spare: FxHashMap<u64, bool>,
    tests: usize,
    interesting: usize,
}

impl Driver {
    pub fn assume(&mut self, words: &[u32], is_interesting: bool) {
        self.used.insert(hash(words), is_interesting);
    }

    pub fn run<S: Search>(
        mut self,
        mut search: S,
        test: &mut dyn Test,
        max_tests: Option<usize>,
        mut on_best: impl FnMut(&S),
    ) -> Report<S> {
        let ending = loop {
            let Some(words) = search.propose() else { break Ending::Minimal };
            let key = hash(&words);
            if !self.used.contains_key(&key) {
                if max_tests.is_some_and(|max| self.tests >= max) {
                    break Ending::OutOfTests;
                }
                if !self.spare.contains_key(&key) {
                    self.judge_from(&search, words, test);
                }
                let Some(is_interesting) = self.spare.remove(&key) else { break Ending::Stopped };
                self.used.insert(key, is_interesting);
                self.tests += 1;
                self.interesting += usize::from(is_interesting);
            }
            search.learn(self.used[&key]);
            if self.used[&key] {
                on_best(&search);
            }
        };
        Report { best: search, ending, tests: self.tests }
    }

    /// Judges the pending candidate and, with further jobs, those that are most likely to follow it.
    fn judge_from<S: Search>(&mut self, search: &S, pending: Rc<[u32]>, test: &mut dyn Test) {
        let rate = (self.interesting + 1) as f64 / (self.tests + 2) as f64;
        let guesses = |search: &S, chance: f64| {
            [(chance * rate, search.clone(), true), (chance * (1.0 - rate), search.clone(), false)]
        };
        let mut batch = vec![pending];
        let mut futures = if test.jobs() > 1 { Vec::from(guesses(search, 1.0)) } else { Vec::new() };
        // Different futures may keep asking for the same modules.
        for _ in 0..4 * test.jobs() {
            futures.sort_by(|a, b| a.0.total_cmp(&b.0));
            let Some((chance, mut future, guess)) = futures.pop().filter(|_| batch.len() < test.jobs()) else { break };
            future.learn(guess);
            if let Some(words) = self.next_unjudged(&mut future) {
                futures.extend(guesses(&future, chance));
                if !batch.contains(&words) {
                    batch.push(words);
                }
            }
        }
        let verdicts = test.judge(&batch.iter().map(|words| &words[..]).collect::<Vec<_>>());
        for (words, verdict) in batch.iter().zip(verdicts).filter(|(_, verdict)| *verdict != Verdict::Stop) {
            self.spare.insert(hash(words), verdict == Verdict::Interesting);
        }
    }

    fn next_unjudged(&self, search: &mut impl Search) -> Option<Rc<[u32]>> {
        loop {
            let words = search.propose()?;
            let key = hash(&words);
            match self.used.get(&key).or(self.spare.get(&key)) {
                Some(&is_interesting) => search.learn(is_interesting),
                None => return Some(words),
            }
        }
    }
}

fn hash(words: &[u32]) -> u64 {
    let mut hasher = DefaultHasher::new();
    std::hash::Hash::hash(words, &mut hasher);
    hasher.finish()
}
