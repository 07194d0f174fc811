//! Drives a search with the answers of a test.

use std::hash::{DefaultHasher, Hasher};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::{Answer, Ending, Report, Test};

/// A search whose course depends on nothing but the answers, so that a clone can run ahead on guessed ones.
pub(crate) trait Search: Clone {
    type Best: AsRef<[u32]>;

    /// At first the start.
    fn best(&self) -> Self::Best;

    /// What would make the search needless if it were interesting, and so is tested before it.
    fn original(&self) -> Option<Self::Best> {
        None
    }

    /// The next candidate. Each call is followed by one of [`Search::learn`].
    fn propose(&mut self) -> Option<Rc<[u32]>>;

    /// An interesting candidate becomes the best.
    fn learn(&mut self, is_interesting: bool);
}

/// An error here is one from before the search began, when there is no result yet.
pub(crate) fn run<S: Search, E>(
    mut search: S,
    test: &mut dyn Test<S::Best, Error = E>,
    max_tests: Option<usize>,
) -> Result<Report<S::Best, E>, E> {
    let (start, mut driver) = (search.best(), Driver::default());
    let without_search = |best, ending| Ok(Report { best, ending: Ok(ending), tests: 0 });
    if test.judge_start(&start)? != Answer::Interesting {
        return without_search(start, Ending::NotInteresting);
    }
    if let Some(original) = search.original() {
        match test.judge(original.as_ref())? {
            Answer::Interesting => return without_search(original, Ending::OriginalIsInteresting),
            Answer::Stop => return test.keep(&start).and_then(|()| without_search(start, Ending::Stopped)),
            Answer::Boring => driver.used.insert(hash(original.as_ref()), false),
        };
    }
    driver.used.insert(hash(start.as_ref()), true);
    test.keep(&start)?;
    let ending = driver.drive(&mut search, test, max_tests);
    Ok(Report { best: search.best(), ending, tests: driver.tests })
}

/// The answers so far, by the hash of the module.
#[derive(Default)]
struct Driver {
    used: FxHashMap<u64, bool>,
    /// Those that were got ahead of need. They count as tests once they are used.
    spare: FxHashMap<u64, bool>,
    tests: usize,
    interesting: usize,
}

impl Driver {
    fn drive<S: Search, E>(
        &mut self,
        search: &mut S,
        test: &mut dyn Test<S::Best, Error = E>,
        max_tests: Option<usize>,
    ) -> Result<Ending, E> {
        while let Some(words) = search.propose() {
            let key = hash(&words);
            if !self.used.contains_key(&key) {
                if max_tests.is_some_and(|max| self.tests >= max) {
                    return Ok(Ending::OutOfTests);
                }
                if !self.spare.contains_key(&key) {
                    let batch = self.batch_from(search, words, test.jobs());
                    let answers = test.judge_together(&Vec::from_iter(batch.iter().map(|words| &words[..])))?;
                    let answered = batch.iter().zip(answers).filter(|(_, answer)| *answer != Answer::Stop);
                    self.spare.extend(answered.map(|(words, answer)| (hash(words), answer == Answer::Interesting)));
                }
                let Some(is_interesting) = self.spare.remove(&key) else { return Ok(Ending::Stopped) };
                self.used.insert(key, is_interesting);
                self.tests += 1;
                self.interesting += usize::from(is_interesting);
            }
            search.learn(self.used[&key]);
            if self.used[&key] {
                test.keep(&search.best())?;
            }
        }
        Ok(Ending::Minimal)
    }

    /// The pending candidate and, with further jobs, those that are most likely to follow it.
    fn batch_from<S: Search>(&self, search: &S, pending: Rc<[u32]>, jobs: usize) -> Vec<Rc<[u32]>> {
        let rate = (self.interesting + 1) as f64 / (self.tests + 2) as f64;
        let guesses = |search: &S, chance: f64| {
            [(chance * rate, search.clone(), true), (chance * (1.0 - rate), search.clone(), false)]
        };
        let mut batch = vec![pending];
        let mut futures = if jobs > 1 { Vec::from(guesses(search, 1.0)) } else { Vec::new() };
        // Different futures may keep asking for the same modules.
        for _ in 0..4 * jobs {
            futures.sort_by(|a, b| a.0.total_cmp(&b.0));
            let Some((chance, mut future, guess)) = futures.pop().filter(|_| batch.len() < jobs) else { break };
            future.learn(guess);
            if let Some(words) = self.next_unjudged(&mut future) {
                futures.extend(guesses(&future, chance));
                if !batch.contains(&words) {
                    batch.push(words);
                }
            }
        }
        batch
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
