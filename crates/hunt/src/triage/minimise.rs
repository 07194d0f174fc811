//! Makes a confirmed case small: first its passes, then its steps, then the module itself. It keeps its symptom, so
//! that it cannot slip to another bug.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use reduce::{Ending, Reducer, ShrinkOptions, Shrinker};

use super::confirm::{may_be_the_checkers, vouch_for};
use super::isolate::in_shared_code;
use super::strip::{hand_over, strip};
use crate::case::Case;
use crate::executor::Trial;
use crate::harness::Harness;
use crate::source::Original;
use crate::verdict::{Failure, Verdict};
use crate::{FailureKind, Result};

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
pub(super) fn keeps_the_bug(rig: &mut Harness, case: &Case, trial: Trial, words: &[u32]) -> Result<Option<Failure>> {
    let failure = match rig.try_for(case, trial, words)? {
        Verdict::Failed(failure) if failure.symptom.is_like(&case.failure.symptom) => *failure,
        Verdict::Failed(other) => return note_stray(rig, case, trial, words, *other).map(|()| None),
        _ => return Ok(None),
    };
    if let Some(recipe) = case.recipe.as_ref().filter(|&recipe| trial.options != [recipe.clone()]) {
        let trial = Trial { options: std::slice::from_ref(recipe), sought: Some(failure.kind()), ..trial };
        if case.rate.is_none() && rig.run(trial, words)?.failure().is_none() {
            return Ok(None);
        }
    }
    let has_slipped = !case.is_old && rig.is_old(case, trial, words)?
        || may_be_the_checkers(rig, case, trial, words)?
        || in_shared_code(rig, case, trial, words)?.is_some();
    Ok((!has_slipped).then_some(failure))
}

/// A failure of another sort becomes a case of its own, with the module as its original.
fn note_stray(rig: &mut Harness, case: &Case, trial: Trial, words: &[u32], failure: Failure) -> Result<()> {
    let is_seen = rig
        .shared
        .state()
        .seen
        .iter()
        .any(|seen| seen.is_like_with_stack(&failure.symptom) || seen.is_at_the_place_of(&failure.symptom));
    if !is_seen
        && rig.executor.validity.objection(words, case.env)?.is_none()
        && std::ptr::eq(trial.inputs, &*case.around_smallest().inputs)
        && let Some(original) = case.around_smallest().cut_down_to(words)
    {
        rig.shared.state().seen.push(failure.symptom.clone());
        let (variant, options) = (original.words.clone(), trial.options.to_vec());
        let stray = Case { original: original.into(), steps: Vec::new(), variant, options, failure, ..case.clone() };
        rig.strays.push(Case { reduced: None, stripped: None, recipe: None, rate: None, ..stray });
    }
    Ok(())
}

/// The last pass is the one at fault, and stays.
fn drop_passes(rig: &mut Harness, case: &mut Case) -> Result<()> {
    let mut run = if case.target.has_passes() { case.options.len().saturating_sub(1) } else { 0 };
    let own = case.reduced.as_ref().map(|reduced| case.around_smallest().oracle_of(reduced));
    while run > 0 {
        let mut end = case.options.len() - 1;
        while end > 0 {
            let start = end.saturating_sub(run);
            let options = [&case.options[..start], &case.options[end..]].concat();
            let oracle = own.as_ref().map_or(case.original.oracle(), |own| own.as_ref().map_err(|&why| why));
            let trial = Trial { options: &options, oracle, ..hasty(case) };
            if let Some(failure) = rig.fails_alike(case, trial, case.smallest())? {
                (case.options, case.failure) = (options, failure);
            }
            end = start;
        }
        run = (run / 2).min(case.options.len() - 1);
    }
    Ok(())
}

pub(super) fn shrink(rig: &mut Harness, case: &mut Case, progress: Progress) -> Result<()> {
    drop_passes(rig, case)?;
    if case.steps.is_empty() {
        return hand_over(rig, case);
    }
    if let Some(failure) = keeps_the_bug(rig, case, hasty(case), &case.original.words)? {
        (case.steps, case.variant, case.failure) = (Vec::new(), case.original.words.clone(), failure);
        return drop_passes(rig, case);
    }
    let (start, shrinker) =
        (case.clone(), Shrinker::new(&case.original.shader.context, &case.steps, ShrinkOptions::default()));
    let search = Search::new(rig, case, SHRINKING_TIME, progress);
    let mut test = |words: &[u32]| search.test(|rig| keeps_the_bug(rig, &start, hasty(&start), words));
    shrinker.run(&mut test, None, |best| {
        search.improve(|case| (case.steps, case.variant) = (best.steps.clone(), best.words.clone()))
    });
    search.end()?;
    if case.variant != start.variant && !rig.is_cancelled() && vouch_for(rig, case)?.is_some() {
        *case = start;
    }
    drop_passes(rig, case)
}

/// Whether it went on until nothing more could go.
pub(super) fn reduce(rig: &mut Harness, case: &mut Case, progress: Progress) -> Result<bool> {
    strip(rig, case)?;
    let is_minimal = reduce_module(rig, case, progress)?;
    // A stage can go once the module takes nothing from it, and then so can what the module gave it.
    if strip(rig, case)? { reduce_module(rig, case, progress) } else { Ok(is_minimal) }
}

fn reduce_module(rig: &mut Harness, case: &mut Case, progress: Progress) -> Result<bool> {
    let start = case.clone();
    let inputs =
        start.around_smallest().oracle().ok().filter(|_| is_run(&start)).map(|oracle| &**oracle.case().inputs());
    let Ok(reducer) = Reducer::new(start.smallest(), inputs) else { return Ok(false) };
    let search = Search::new(rig, case, REDUCING_TIME, progress);
    let mut test = |words: &[u32]| {
        search.test(|rig| {
            let Some(failure) = on_its_own(&start, words, |trial| keeps_the_bug(rig, &start, trial, words))? else {
                return Ok(None);
            };
            Ok(rig.executor.validity.objection(words, start.env)?.is_none().then_some(failure))
        })
    };
    let report = reducer.run(&mut test, None, |best| search.improve(|case| case.reduced = Some(best.to_vec())));
    search.end()?;
    drop_passes(rig, case).map(|()| report.ending == Ending::Minimal)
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

/// What the test of a search shares with the hook for its improvements.
struct Search<'s, 'a>(RefCell<State<'s, 'a>>);

struct State<'s, 'a> {
    rig: &'s mut Harness<'a>,
    case: &'s mut Case,
    progress: Progress<'s>,
    end: Instant,
    last: Option<Failure>,
    error: Result<()>,
}

impl<'s, 'a> Search<'s, 'a> {
    fn new<'p: 's>(
        rig: &'s mut Harness<'a>,
        case: &'s mut Case,
        time: Duration,
        progress: Progress<'p>,
    ) -> Search<'s, 'a> {
        Search(State { rig, case, progress, end: Instant::now() + time, last: None, error: Ok(()) }.into())
    }

    fn test(&self, fails: impl FnOnce(&mut Harness) -> Result<Option<Failure>>) -> reduce::Verdict {
        let state = &mut *self.0.borrow_mut();
        if state.error.is_err() || state.rig.is_cancelled() || Instant::now() > state.end {
            return reduce::Verdict::Stop;
        }
        match fails(state.rig) {
            Ok(Some(failure)) => state.last = Some(failure),
            Ok(None) => return reduce::Verdict::Boring,
            Err(error) => {
                state.error = Err(error);
                return reduce::Verdict::Stop;
            }
        }
        reduce::Verdict::Interesting
    }

    fn improve(&self, change: impl FnOnce(&mut Case)) {
        let state = &mut *self.0.borrow_mut();
        change(state.case);
        // Without a failure of its own, the search has met this module before.
        if let Some(failure) = state.last.take() {
            state.case.failure = failure;
            state.error = (state.progress)(state.rig, state.case);
        }
    }

    fn end(self) -> Result<()> {
        self.0.into_inner().error
    }
}
