//! Whether a failure is the input's fault: the module is fit, a control run passes at that time, and the failure
//! repeats with no other copy of the target running.

use std::time::{Duration, Instant};

use crate::case::{Case, Rate};
use crate::evidence::{Ending, Symptom, of_validator, unfoldable};
use crate::executor::{Reference, Trial};
use crate::harness::{Harness, PAUSE};
use crate::shared_target::Control;
use crate::validity::Opinion;
use crate::verdict::{Failure, Pass, Verdict};
use crate::{FailureKind, Result};

/// So many failures in a row show that it is steady.
const STEADY: u32 = 5;
/// So do two, if they have taken this long.
const STEADY_TIME: Duration = Duration::from_secs(4);
/// These meet a failure of one run in six 99 times in 100.
const MOST_RUNS: u32 = 24;
/// How long a stalled machine or a half-written program is waited for.
const CONTROL_WAIT: Duration = Duration::from_secs(60);
const ROUNDS: usize = 3;

pub(super) enum Confirmation {
    Confirmed,
    /// It outlasted only the first limit.
    OnlySlow(Pass),
    /// The case now has the failure that it shows when it runs alone, or on the build that is there now.
    Changed,
    Unrepeated,
    /// The module cannot accuse anyone.
    Unfit,
    /// The variant is invalid or unlike its original, in this way.
    OurFault(Box<Failure>),
}

pub(super) fn confirm(harness: &mut Harness, case: &mut Case) -> Result<Confirmation> {
    if case.failure.symptom.ending == Some(Ending::TimedOut) {
        cut_at_first_slow_step(harness, case)?;
    }
    if let Some(objection) = vouch_for(harness, case)? {
        return Ok(objection);
    }
    if may_be_the_checkers(harness, case, case.trial(), &case.variant)? {
        return Ok(Confirmation::Unfit);
    }
    harness.alone(|harness| {
        for _ in 0..ROUNDS {
            let mut control = harness.shared.control_for(case);
            if !await_control(harness, control.as_ref())? {
                // This build fails on what it used to pass, and the unchanged shaders will show that.
                harness.shared.forget_passes();
                if !case.is_of_a_given_shader() || harness.is_cancelled() {
                    break;
                }
                control = None;
            }
            if harness.shared.is_rebuilt() {
                return Ok(Confirmation::Changed);
            }
            match repeat(harness, case)? {
                Confirmation::Confirmed if !passes(harness, control.as_ref())? || harness.shared.is_rebuilt() => {}
                other => return harness.executor.require_room().map(|()| other),
            }
        }
        Ok(Confirmation::Unfit)
    })
}

fn passes(harness: &mut Harness, control: Option<&Control>) -> Result<bool> {
    let Some(Control { original, options, env, timeouts }) = control else { return Ok(true) };
    let target = harness.shared.target();
    let trial = Trial::new(&target, options, *env, original, timeouts.first);
    Ok(matches!(harness.run(trial, &original.words)?, Verdict::Passed(_)))
}

fn await_control(harness: &mut Harness, control: Option<&Control>) -> Result<bool> {
    let start = Instant::now();
    while !passes(harness, control)? {
        if start.elapsed() > CONTROL_WAIT || harness.is_cancelled() {
            return Ok(false);
        }
        std::thread::sleep(PAUSE);
    }
    Ok(true)
}

/// Measures how often it fails.
fn repeat(harness: &mut Harness, case: &mut Case) -> Result<Confirmation> {
    let (mut rate, is_slow) = (Rate { failures: 0, runs: 0 }, case.failure.symptom.is_slow());
    let (mut has_steady_stack, start) = (true, Instant::now());
    let enough = || {
        if is_slow {
            1
        } else if start.elapsed() > STEADY_TIME {
            2
        } else {
            STEADY
        }
    };
    while rate.runs < MOST_RUNS && !(rate.failures == rate.runs && rate.runs >= enough()) {
        let mut symptom = case.failure.symptom.clone();
        let is_traced = symptom.is_signal() && !symptom.frames.is_empty();
        let trial = Trial { time: case.timeouts.confirming, is_traced, ..case.trial() };
        let frames = std::mem::take(&mut symptom.frames);
        match harness.run(trial, &case.variant)? {
            Verdict::Failed(again) if again.symptom.is_like(&symptom) => {
                has_steady_stack &= again.symptom.frames == frames;
                (case.failure, rate.failures) = (*again, rate.failures + 1);
            }
            Verdict::Failed(other) if rate.runs == 0 => {
                case.failure = *other;
                return Ok(Confirmation::Changed);
            }
            Verdict::Passed(pass) if symptom.ending == Some(Ending::TimedOut) => {
                return Ok(Confirmation::OnlySlow(pass));
            }
            Verdict::Cancelled => return Ok(Confirmation::Unfit),
            _ => {}
        }
        rate.runs += 1;
    }
    // Memory that was corrupted earlier is tripped over in a different place each time.
    if !has_steady_stack {
        (case.failure.symptom.frames, case.failure.symptom.is_located) = (Vec::new(), false);
    }
    case.rate = Some(rate).filter(|rate| rate.failures < rate.runs);
    Ok(if rate.failures > 0 { Confirmation::Confirmed } else { Confirmation::Unrepeated })
}

/// Ends the sequence with the step that takes the target past a short limit. A hang comes with one step, whereas the
/// time for a variant that is only large creeps up, so that this prefix of it ends just after the limit.
fn cut_at_first_slow_step(harness: &mut Harness, case: &mut Case) -> Result<()> {
    let mut quick = 0;
    while case.steps.len() - quick > 1 && !harness.is_cancelled() {
        let middle = quick.midpoint(case.steps.len());
        let words = case.words_after(&case.steps[..middle]);
        match harness.fails_alike(case, Trial { time: case.timeouts.shrinking, ..case.trial() }, &words)? {
            Some(failure) => {
                case.steps.truncate(middle);
                (case.variant, case.failure) = (words, failure);
            }
            None => quick = middle,
        }
    }
    Ok(())
}

/// Why the variant is not fit to accuse a target, if it is not.
pub(super) fn vouch_for(harness: &Harness, case: &Case) -> Result<Option<Confirmation>> {
    let is_run = case.failure.kind() == FailureKind::WrongResult || case.target.runs_shaders();
    let fault = match (harness.executor.validity.opinion(&case.variant, case.env)?, case.original.oracle()) {
        (Opinion::Unknown(_), _) => return Ok(Some(Confirmation::Unfit)),
        (Opinion::Invalid(_), _) if case.steps.is_empty() => return Ok(Some(Confirmation::Unfit)),
        (Opinion::Invalid(why), _) => {
            let symptom = Symptom::saying(FailureKind::InvalidOutput, of_validator(&why, &case.variant));
            Failure::new(symptom, format!("The variant is invalid: {why}"))
        }
        (Opinion::Valid, Ok(oracle)) if is_run => match Reference::new(Ok(oracle), &case.variant) {
            Ok(reference) => return Ok(reference.oracle().is_err().then_some(Confirmation::Unfit)),
            Err(unlike) => {
                Failure { output: format!("The variant is unlike its original. {}", unlike.output), ..*unlike }
            }
        },
        (Opinion::Valid, _) => return Ok(None),
    };
    Ok(Some(Confirmation::OurFault(fault.into())))
}

/// Whether the failure goes away when the stage that checks the target's text has no constants to fold wrongly.
pub(super) fn may_be_the_checkers(harness: &mut Harness, case: &Case, trial: Trial, words: &[u32]) -> Result<bool> {
    let (stages, symptom) = (case.target.stages(&case.options, case.env, words), &case.failure.symptom);
    let checker = stages.get(case.failure.stage).and_then(|stage| stage.built_in());
    let is_of_a_value = |errors: &Vec<String>| {
        symptom.kind == FailureKind::WrongResult || errors.iter().any(|error| symptom.message.contains(error))
    };
    match checker
        .and_then(|checker| checker.misfolds.as_ref())
        .filter(|it| is_of_a_value(it))
        .and_then(|_| unfoldable(words))
    {
        Some(words) => Ok(harness.fails_alike(case, trial, &words)?.is_none()),
        None => Ok(false),
    }
}
