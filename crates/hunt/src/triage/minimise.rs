//! Makes a confirmed case small: first its passes, then its steps, then the module itself. It keeps its symptom, so
//! that it cannot slip to another bug.

use std::time::{Duration, Instant};

use reduce::{Answer, Ending, Reducer, ShrinkOptions, Shrinker, Test, Variant};

use super::confirm::{may_be_the_checkers, vouch_for};
use super::isolate::in_shared_code;
use super::strip::{hand_over, strip};
use crate::case::Case;
use crate::executor::Trial;
use crate::harness::Harness;
use crate::source::Original;
use crate::verdict::{Failure, Verdict};
use crate::{Error, FailureKind, Result};

/// Past these, more bugs are worth more than a smaller case. `shrink` and `reduce` can go on from the files.
const SHRINKING_TIME: Duration = Duration::from_secs(10);
const REDUCING_TIME: Duration = Duration::from_secs(10);

/// Is given each smaller case as it is found.
pub(super) type Progress<'a> = &'a mut dyn FnMut(&Harness, &Case) -> Result<()>;

/// For a search, in which a hang cannot be waited for.
pub(super) fn hasty(case: &Case) -> Trial<'_> {
    hasty_on(case, case.around_smallest())
}

pub(super) fn hasty_on<'a>(case: &'a Case, original: &'a Original) -> Trial<'a> {
    let time = if case.failure.kind() == FailureKind::Hang { case.timeouts.shrinking } else { case.timeouts.first };
    Trial::new(&case.target, &case.options, crate::env_for(&original.words, case.env), original, time)
}

/// Whether a target's run of the module is judged, so that it must be as well defined as the start.
pub(super) fn is_run(case: &Case) -> bool {
    (case.failure.kind() == FailureKind::WrongResult || case.target.runs_shaders())
        && case.around_smallest().oracle.is_ok()
}

/// The module's failure, if it is still the same bug, and as harmful.
pub(super) fn keeps_the_bug(
    harness: &mut Harness,
    case: &Case,
    trial: Trial,
    words: &[u32],
) -> Result<Option<Failure>> {
    let failure = match harness.try_for(case, trial, words)? {
        Verdict::Failed(failure) if failure.symptom.is_like(&case.failure.symptom) => *failure,
        Verdict::Failed(other) => return note_stray(harness, case, trial, words, *other).map(|()| None),
        _ => return Ok(None),
    };
    if let Some(recipe) = case.recipe.as_ref().filter(|&recipe| trial.options != [recipe.clone()]) {
        let trial = Trial { options: std::slice::from_ref(recipe), sought: Some(failure.kind()), ..trial };
        if case.rate.is_none() && harness.run(trial, words)?.failure().is_none() {
            return Ok(None);
        }
    }
    let has_slipped = !case.is_old && harness.is_old(case, trial, words)?
        || may_be_the_checkers(harness, case, trial, words)?
        || in_shared_code(harness, case, trial, words)?.is_some();
    Ok((!has_slipped).then_some(failure))
}

/// A failure of another sort becomes a case of its own, with the module as its original.
pub(super) fn note_stray(
    harness: &mut Harness,
    case: &Case,
    trial: Trial,
    words: &[u32],
    failure: Failure,
) -> Result<()> {
    let is_seen = harness
        .shared
        .state()
        .seen
        .iter()
        .any(|seen| seen.is_like_with_stack(&failure.symptom) || seen.is_at_the_place_of(&failure.symptom));
    if !is_seen
        && harness.executor.validity.objection(words, case.env)?.is_none()
        && std::ptr::eq(trial.inputs, &*case.around_smallest().inputs)
        && let Some(original) = case.around_smallest().cut_down_to(words)
    {
        harness.shared.state().seen.push(failure.symptom.clone());
        let (variant, options) = (original.words.clone(), trial.options.to_vec());
        let stray = Case { original: original.into(), steps: Vec::new(), variant, options, failure, ..case.clone() };
        harness.strays.push(Case { reduced: None, stripped: None, recipe: None, rate: None, ..stray });
    }
    Ok(())
}

/// The last pass is the one at fault, and stays.
fn drop_passes(harness: &mut Harness, case: &mut Case) -> Result<()> {
    let mut run = if case.target.has_passes() { case.options.len().saturating_sub(1) } else { 0 };
    let own = case.reduced.as_ref().map(|reduced| case.around_smallest().oracle_of(reduced));
    while run > 0 {
        let mut end = case.options.len() - 1;
        while end > 0 {
            let start = end.saturating_sub(run);
            let options = [&case.options[..start], &case.options[end..]].concat();
            let oracle = own.as_ref().map_or(case.original.oracle(), |own| own.as_ref().map_err(|&why| why));
            let trial = Trial { options: &options, oracle, ..hasty(case) };
            if let Some(failure) = harness.fails_alike(case, trial, case.smallest())? {
                (case.options, case.failure) = (options, failure);
            }
            end = start;
        }
        run = (run / 2).min(case.options.len() - 1);
    }
    Ok(())
}

pub(super) fn shrink(harness: &mut Harness, case: &mut Case, progress: Progress) -> Result<()> {
    drop_passes(harness, case)?;
    if case.steps.is_empty() {
        return hand_over(harness, case);
    }
    let start = case.clone();
    let shrinker = Shrinker::new(&start.original.shader.context, &start.steps, ShrinkOptions::default());
    let mut search = Search {
        harness,
        case,
        progress,
        fails: &|harness, words| keeps_the_bug(harness, &start, hasty(&start), words),
        take: |case, best: &Variant| (case.steps, case.variant) = (best.steps.clone(), best.words.clone()),
        end: Instant::now() + SHRINKING_TIME,
        last: None,
    };
    let report = shrinker.run(&mut search, None)?;
    if report.ending? == Ending::OriginalIsInteresting {
        search.adopt(&report.best);
    } else if case.variant != start.variant && !harness.is_cancelled() && vouch_for(harness, case)?.is_some() {
        *case = start;
    }
    drop_passes(harness, case)
}

/// Whether it went on until nothing more could go.
pub(super) fn reduce(harness: &mut Harness, case: &mut Case, progress: Progress) -> Result<bool> {
    strip(harness, case)?;
    let is_minimal = reduce_module(harness, case, progress)?;
    // A stage can go once the module takes nothing from it, and then so can what the module gave it.
    if strip(harness, case)? { reduce_module(harness, case, progress) } else { Ok(is_minimal) }
}

fn reduce_module(harness: &mut Harness, case: &mut Case, progress: Progress) -> Result<bool> {
    let start = case.clone();
    let inputs =
        start.around_smallest().oracle().ok().filter(|_| is_run(&start)).map(|oracle| &**oracle.case().inputs());
    let Ok(reducer) = Reducer::new(start.smallest(), inputs) else { return Ok(false) };
    let mut search = Search {
        harness,
        case,
        progress,
        fails: &|harness, words| {
            let Some(failure) = on_its_own(&start, words, |trial| keeps_the_bug(harness, &start, trial, words))? else {
                return Ok(None);
            };
            Ok(harness.executor.validity.objection(words, start.env)?.is_none().then_some(failure))
        },
        // A case in which nothing can go has no reduced module.
        take: |case, best: &Vec<u32>| {
            if best != case.smallest() {
                case.reduced = Some(best.clone());
            }
        },
        end: Instant::now() + REDUCING_TIME,
        last: None,
    };
    let ending = reducer.run(&mut search, None)?.ending?;
    drop_passes(harness, case).map(|()| ending == Ending::Minimal)
}

/// Runs a test of a module that is no variant of the original, and so needs its own oracle. `None` if it has none.
pub(super) fn on_its_own<T>(
    case: &Case,
    words: &[u32],
    test: impl FnOnce(Trial) -> Result<Option<T>>,
) -> Result<Option<T>> {
    match is_run(case).then(|| case.around_smallest().oracle_of(words)) {
        Some(Ok(own)) => test(Trial { oracle: Ok(&own), ..hasty(case) }),
        Some(Err(_)) => Ok(None),
        None => test(Trial { oracle: Err(crate::verdict::Unjudged::NotSought), ..hasty(case) }),
    }
}

/// A module's failure, if it still has the bug.
type Fails<'s> = &'s dyn Fn(&mut Harness, &[u32]) -> Result<Option<Failure>>;

/// The test of a search whose results are of type `T`.
struct Search<'s, 'a, T> {
    harness: &'s mut Harness<'a>,
    case: &'s mut Case,
    progress: Progress<'s>,
    fails: Fails<'s>,
    /// Puts a result into the case.
    take: fn(&mut Case, &T),
    end: Instant,
    /// That of the candidate which was just found interesting.
    last: Option<Failure>,
}

impl<T> Search<'_, '_, T> {
    /// Says whether the result is news. Without a failure of its own, it is the start, or was met before.
    fn adopt(&mut self, best: &T) -> bool {
        (self.take)(self.case, best);
        self.last.take().map(|failure| self.case.failure = failure).is_some()
    }
}

impl<T: AsRef<[u32]>> Test<T> for Search<'_, '_, T> {
    type Error = Error;

    fn judge(&mut self, words: &[u32]) -> Result<Answer> {
        if self.harness.is_cancelled() || Instant::now() > self.end {
            return Ok(Answer::Stop);
        }
        self.last = (self.fails)(self.harness, words)?;
        Ok(self.last.is_some().into())
    }

    /// The case is confirmed.
    fn judge_start(&mut self, _: &T) -> Result<Answer> {
        Ok(Answer::Interesting)
    }

    fn keep(&mut self, best: &T) -> Result<()> {
        if self.adopt(best) { (self.progress)(self.harness, self.case) } else { Ok(()) }
    }
}
