//! Finds the part of a target that is at fault: the pass at which a list of them first goes wrong, or a mode.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use crate::case::Case;
use crate::executor::Trial;
use crate::rig::Rig;
use crate::target::Options;
use crate::verdict::Failure;
use crate::{FailureKind, Result};

/// How much likelier each failure makes it that a list fails at the same place again.
const WEIGHT_OF_A_FAILURE: u64 = 16;

/// How often lists have first failed at each pass, by its position. Most failures are repeats, so those come first.
#[derive(Default)]
pub(crate) struct Suspects(HashMap<(usize, String), u64>);

impl Suspects {
    fn note(&mut self, prefix: &[String]) {
        if let Some(pass) = prefix.last() {
            *self.0.entry((prefix.len(), pass.clone())).or_default() += 1;
        }
    }

    /// The length of prefix to try next, when the shortest that fails has one of several `lengths`.
    fn halve(&self, list: &[String], lengths: RangeInclusive<usize>) -> usize {
        let weight = |length: usize| {
            let pass = length.checked_sub(1).and_then(|last| list.get(last));
            1 + WEIGHT_OF_A_FAILURE * pass.and_then(|pass| self.0.get(&(length, pass.clone()))).unwrap_or(&0)
        };
        let (total, mut so_far) = (lengths.clone().map(weight).sum::<u64>(), 0);
        let imbalance = |&length: &usize| {
            so_far += weight(length);
            total.abs_diff(2 * so_far)
        };
        (*lengths.start()..*lengths.end()).min_by_key(imbalance).unwrap_or(*lengths.start())
    }
}

/// Ends a list of passes with the first that goes wrong, in whatever way: later ones may only trip over its work.
pub(super) fn isolate(rig: &mut Rig, case: &mut Case) -> Result<()> {
    if !case.target.has_passes() {
        if let Some((options, failure)) = in_shared_code(rig, case, case.trial(), &case.variant)? {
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
        let middle = rig.quarry.learnt().suspects.halve(&list, least..=failing);
        match rig.run(Trial { options: &list[..middle], ..case.trial() }, &case.variant)?.failure() {
            Some(failure) => (failing, case.options, case.failure) = (middle, list[..middle].to_vec(), failure),
            None => least = middle + 1,
        }
    }
    rig.quarry.learnt().suspects.note(&case.options);
    Ok(())
}

/// How a translator's first mode fails, where the text of another is found to be wrong. Unless the first is right,
/// the fault may lie in the code that all its modes share.
pub(super) fn in_shared_code(
    rig: &mut Rig,
    case: &Case,
    trial: Trial,
    words: &[u32],
) -> Result<Option<(Options, Failure)>> {
    let target = &case.target;
    // Each language refuses a text for reasons of its own.
    let is_refusal = |failure: &Failure| failure.blame.as_ref().is_some_and(|blame| blame.is_refusal);
    if target.has_passes()
        || is_refusal(&case.failure)
        || target.part_at_fault(&case.options, case.failure.stage).is_none()
    {
        return Ok(None);
    }
    let is_first = |options: &Options| target.part_at_fault(options, case.failure.stage).is_none();
    let Some(options) = target.modes().into_iter().find(is_first) else { return Ok(None) };
    let failure = rig.run(Trial { options: &options, sought: Some(case.failure.kind()), ..trial }, words)?.failure();
    // Where a wrong result is sought, a module is found to be invalid only if its result is wrong too.
    let is_shared =
        |it: &Failure| matches!(it.kind(), FailureKind::WrongResult | FailureKind::InvalidOutput) && !is_refusal(it);
    Ok(failure.filter(is_shared).map(|failure| (options, failure)))
}

/// Gives a crash its stack, unless it does not happen while it is traced.
pub(super) fn trace(rig: &mut Rig, case: &mut Case) -> Result<()> {
    let symptom = &case.failure.symptom;
    if symptom.is_signal() && symptom.frames.is_empty() {
        let traced = rig.run(Trial { is_traced: true, ..case.trial() }, &case.variant)?.failure_like(symptom);
        case.failure = traced.unwrap_or_else(|| case.failure.clone());
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many prefixes are tried to find that the shortest failing one has this length.
    fn tries(suspects: &Suspects, list: &[String], shortest: usize) -> usize {
        let (mut least, mut failing, mut tries) = (0, list.len(), 0);
        while least < failing {
            match suspects.halve(list, least..=failing) {
                middle if middle >= shortest => failing = middle,
                middle => least = middle + 1,
            }
            tries += 1;
        }
        assert_eq!(failing, shortest);
        tries
    }

    #[test]
    fn a_pass_that_has_failed_before_is_found_sooner_and_any_other_still_is() {
        let (list, mut suspects) = (Vec::from_iter((0..63).map(|pass| format!("--{pass}"))), Suspects::default());
        assert!((0..=63).all(|shortest| tries(&suspects, &list, shortest) == 6));
        (0..10).for_each(|_| suspects.note(&list[..20]));
        assert_eq!(tries(&suspects, &list, 20), 2);
        assert!((0..=63).all(|shortest| tries(&suspects, &list, shortest) <= 8));
    }
}
