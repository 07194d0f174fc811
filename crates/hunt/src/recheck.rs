//! Whether a target still has a stored case.

use std::time::Duration;

use process::Cancel;

use crate::case::Case;
use crate::evidence::Symptom;
use crate::executor::{Executor, Trial};
use crate::store::read_case;
use crate::target::{Choice, Stage, Writes};
use crate::verdict::{Pass, Unjudged, Verdict};
use crate::{FailureKind, Record, Result, Stored, Target, Validity};

/// A case that failed every time when it was confirmed may still pass now and then.
const LEAST_TRIES: u32 = 3;

#[derive(Clone, Debug, PartialEq)]
pub enum Recheck {
    Reproduces(Symptom),
    /// It passes, and what was wrong has been looked at.
    Gone,
    /// With the reason.
    CannotTell(String),
}

/// Without a target, on the one that it was found on, as that is now. `choice` may pick another device for a driver.
pub fn recheck(stored: &Stored, target: Option<&Target>, choice: &Choice, validity: &Validity) -> Result<Recheck> {
    let (record, case, cancel) = (&stored.record, read_case(stored, None)?, Cancel::default());
    let (own, device) = (&record.definition, choice.device);
    let compile_only = own.compile_only || choice.compile_only;
    let target = match target {
        Some(target) => target.clone(),
        None if own.is_driver() => match (Target { compile_only, ..own.clone() }).on_device(device).refreshed()? {
            now if device.is_none() && now.device_name() != own.device_name() => {
                return Ok(Recheck::CannotTell(format!(
                    "it was found on {}, and this is {}",
                    own.version, now.version
                )));
            }
            now => now,
        },
        None => Target { installed: own.find_checkers(), ..own.clone() },
    };
    let time = if record.kind == FailureKind::Hang { case.timeouts.confirming } else { target.time_limit() };
    let mut executor = Executor::new(validity, &cancel)?;
    let outcome = look(&mut |trial, words| executor.run(trial, words), &case, record, &target, time, true)?;
    let lacks_its_judge =
        record.kind == FailureKind::InvalidOutput && record.validator.is_some() && validity.0.is_none();
    Ok(match outcome {
        Recheck::Gone if lacks_its_judge => Recheck::CannotTell("there is no spirv-val to judge its output".into()),
        outcome => outcome,
    })
}

/// Tries the smallest module, and then perhaps the variant. A target of another sort than the case's is run in each
/// of its modes.
pub(crate) fn look(
    run: &mut dyn FnMut(Trial, &[u32]) -> Result<Verdict>,
    case: &Case,
    record: &Record,
    target: &Target,
    time: Duration,
    tries_variant: bool,
) -> Result<Recheck> {
    let is_same_sort = target.profile == record.definition.profile;
    let modes = if is_same_sort { vec![record.options.clone()] } else { target.modes() };
    target
        .writes
        .raise(record.definition.writes.get().min(record.stages.first().map_or(Writes::Nothing, |it| it.writes)));
    let own = case.reduced.as_ref().map(|reduced| case.around_smallest().oracle_of(reduced));
    let oracle = own.as_ref().map_or(case.original.oracle(), |own| own.as_ref().map_err(|&why| why));
    let variant =
        (tries_variant && own.is_some()).then_some((&case.variant[..], case.original.oracle(), &*case.original));
    let (symptom, tries) = (&record.symptom, case.rate.map_or(LEAST_TRIES, |rate| 2 * rate.tries()));
    let (mut doubt, mut unchecked) = (None, Some(Unjudged::NotSought));
    for (position, (words, oracle, around)) in
        [(case.smallest(), oracle, case.around_smallest())].into_iter().chain(variant).enumerate()
    {
        for options in modes.iter().flat_map(|options| std::iter::repeat_n(options, tries as usize)) {
            let trial = Trial { oracle, ..Trial::new(target, options, case.env, around, time) };
            let why = match run(trial, words)? {
                Verdict::Failed(mut failure) => {
                    if failure.symptom.is_signal() {
                        let traced = run(Trial { is_traced: true, ..trial }, words)?.failure_like(&failure.symptom);
                        failure = traced.map_or(failure, Box::new);
                    }
                    // The variant is a whole shader, and may show other bugs too.
                    let is_the_same = match position {
                        0 => symptom.lives_on_as(&failure.symptom) || !is_same_sort && failure.kind() == record.kind,
                        _ => symptom.is_named_like(&failure.symptom),
                    };
                    if is_the_same {
                        return Ok(Recheck::Reproduces(failure.symptom));
                    }
                    format!("it now fails in another way: {} {}", failure.kind(), failure.symptom)
                }
                Verdict::Unsupported(why) => format!("it is now not supported: {why}"),
                Verdict::Cancelled => "it was interrupted".into(),
                Verdict::Passed(pass) => {
                    unchecked = unchecked.and_then(|_| left_unchecked(record, pass));
                    continue;
                }
            };
            doubt = doubt.or((position == 0).then(|| why.trim_end().to_owned()));
            if modes.len() == 1 && case.rate.is_none() {
                break;
            }
        }
    }
    let lacks = |checker: &&Stage| {
        let stages = target.stages(&record.options, case.env, case.smallest());
        is_same_sort && checker.checker.is_some() && stages.iter().all(|stage| stage.checker != checker.checker)
    };
    let lacking = record.stages.get(record.stage).filter(lacks);
    let doubt = doubt.or(lacking.map(|checker| format!("{}, which showed it, is not installed", checker.name())));
    let doubt = doubt.or(unchecked.map(|why| format!("its output was not judged: {why}")));
    Ok(doubt.map_or(Recheck::Gone, Recheck::CannotTell))
}

/// Why a pass says nothing of this case, if it does not.
fn left_unchecked(record: &Record, pass: Pass) -> Option<Unjudged> {
    use Unjudged::*;
    let was_of_a_module = record.stages.last().is_some_and(|stage| stage.writes == Writes::Spirv);
    pass.judged.err().filter(|why| match (record.kind, why) {
        (FailureKind::WrongResult, _) => true,
        (_, CompileOnly) => !record.definition.compile_only,
        (FailureKind::InvalidOutput, NoOutputFile | NoSpirv | Text | CheckerGaveUp | CheckerInDoubt) => {
            was_of_a_module || record.stage > 0
        }
        (FailureKind::InvalidOutput, OnlyChecked) => record.stage > 0 && !record.is_refusal(),
        _ => false,
    })
}
