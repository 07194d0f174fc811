//! What a search asks of its caller, and what it gives back. The library exports all of this.

use std::convert::Infallible;

/// What a test says about a candidate. A closure that never stops a search can return a `bool` instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Answer {
    /// It still shows the bug. The same as `true`.
    Interesting,
    /// It does not. The same as `false`.
    Boring,
    /// Ends the search with the best result so far: for a deadline, or a compiler that can no longer be run.
    Stop,
}

impl From<bool> for Answer {
    fn from(is_interesting: bool) -> Answer {
        if is_interesting { Answer::Interesting } else { Answer::Boring }
    }
}

/// Says which modules show the bug, and keeps the results, of type `T`, as they come.
///
/// A search remembers each answer, so a test should give the same one for the same words. Only what it has called
/// interesting is handed to [`Test::keep`], so a search that is killed leaves a true result behind. An error from any
/// method ends the search. A closure from words to an [`Answer`] or a `bool` is a test.
pub trait Test<T: AsRef<[u32]>> {
    /// Why the test could not be run, or a result not be kept.
    type Error;

    /// Judges one module.
    fn judge(&mut self, words: &[u32]) -> Result<Answer, Self::Error>;

    /// Judges the start, before anything else. Here a test can explain a refusal, or vouch for what it already knows.
    fn judge_start(&mut self, start: &T) -> Result<Answer, Self::Error> {
        self.judge(start.as_ref())
    }

    /// How many candidates [`Test::judge_together`] takes. The result does not depend on it.
    fn jobs(&self) -> usize {
        1
    }

    /// One answer for each candidate, in order. Only the first is sure to be needed.
    fn judge_together(&mut self, candidates: &[&[u32]]) -> Result<Vec<Answer>, Self::Error> {
        candidates.iter().map(|words| self.judge(words)).collect()
    }

    /// Gets the start once it has passed its checks, and then each result that the search goes on from.
    fn keep(&mut self, _best: &T) -> Result<(), Self::Error> {
        Ok(())
    }
}

impl<T: AsRef<[u32]>, A: Into<Answer>, F: FnMut(&[u32]) -> A> Test<T> for F {
    type Error = Infallible;

    fn judge(&mut self, words: &[u32]) -> Result<Answer, Infallible> {
        Ok(self(words).into())
    }
}

/// Why a search has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// Nothing more can go.
    Minimal,
    /// The limit on tests is reached.
    OutOfTests,
    /// By [`Answer::Stop`].
    Stopped,
    /// The test did not find the start interesting, so there was no search.
    NotInteresting,
    /// The test finds the unchanged original interesting, so no step is to blame, and the result has none.
    OriginalIsInteresting,
}

/// The result of a search.
#[derive(Clone, Debug)]
#[must_use]
pub struct Report<T, E> {
    /// It is interesting, unless the ending is [`Ending::NotInteresting`].
    pub best: T,
    /// The error is the test's, if that failed after the search had begun.
    pub ending: Result<Ending, E>,
    /// How many answers the search used, after the checks of its start. It does not depend on the number of jobs.
    pub tests: usize,
}
