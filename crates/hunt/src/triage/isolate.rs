//! Finds the part of a target that is at fault: the pass at which a list of them first goes wrong, or a mode.

use crate::case::Case;
use crate::executor::Trial;
use crate::harness::Harness;
use crate::target::Options;
use crate::verdict::Failure;
use crate::{FailureKind, Result};

/// Ends a list of passes with the first that goes wrong, in whatever way: later ones may only trip over its work.
pub(super) fn isolate(harness: &mut Harness, case: &mut Case) -> Result<()> {
    if !case.target.has_passes() {
        if let Some((options, failure)) = in_shared_code(harness, case, case.trial(), &case.variant)? {
            (case.options, case.failure) = (options, failure);
        }
        return Ok(());
    }
    let list = case.target.passes.spelled_out(&case.options).to_vec();
    let is_recipe = list != case.options;
    if is_recipe {
        case.recipe = case.options.first().cloned();
    }
    // The shortest prefix that fails is at least `least` long. One past the list stands for the options as given.
    let (mut least, mut failing) = (0, list.len() + usize::from(is_recipe));
    while least < failing {
        let middle = harness.shared.state().suspects.halve(&list, least..=failing);
        match harness.run(Trial { options: &list[..middle], ..case.trial() }, &case.variant)?.failure() {
            Some(failure) => (failing, case.options, case.failure) = (middle, list[..middle].to_vec(), failure),
            None => least = middle + 1,
        }
    }
    harness.shared.state().suspects.note(&case.options);
    Ok(())
}

/// How a translator's first mode fails, where the text of another is found to be wrong. Unless the first is right,
/// the fault may lie in the code that all its modes share.
pub(super) fn in_shared_code(
    harness: &mut Harness,
    case: &Case,
    trial: Trial,
    words: &[u32],
) -> Result<Option<(Options, Failure)>> {
    let target = &case.target;
    // Each language refuses a text for reasons of its own.
    if target.has_passes()
        || case.failure.is_refusal()
        || target.part_at_fault(&case.options, case.failure.stage).is_none()
    {
        return Ok(None);
    }
    let is_first = |options: &Options| target.part_at_fault(options, case.failure.stage).is_none();
    let Some(options) = target.modes().into_iter().find(is_first) else { return Ok(None) };
    let failure =
        harness.run(Trial { options: &options, sought: Some(case.failure.kind()), ..trial }, words)?.failure();
    // Where a wrong result is sought, a module is found to be invalid only if its result is wrong too.
    let is_shared =
        |it: &Failure| matches!(it.kind(), FailureKind::WrongResult | FailureKind::InvalidOutput) && !it.is_refusal();
    Ok(failure.filter(is_shared).map(|failure| (options, failure)))
}

/// Gives a crash its stack, unless it does not happen while it is traced.
pub(super) fn trace(harness: &mut Harness, case: &mut Case) -> Result<()> {
    let symptom = &case.failure.symptom;
    if symptom.is_signal() && symptom.frames.is_empty() {
        let traced = harness.run(Trial { is_traced: true, ..case.trial() }, &case.variant)?.failure_like(symptom);
        case.failure = traced.unwrap_or_else(|| case.failure.clone());
    }
    Ok(())
}
