//! Tells a repeat of a stored case from a new failure, at less cost than reducing it.

use std::cell::LazyCell;
use std::sync::Arc;

use transform::{OnHazard, Step};

use crate::case::Case;
use crate::evidence::Contents;
use crate::harness::Harness;
use crate::verdict::Verdict;
use crate::{Record, Result};

/// The stored cases that fail as this one does in this build, and whose needs it holds.
pub(super) fn lookalikes(case: &Case, stored: &[Arc<Record>]) -> Vec<Arc<Record>> {
    let (build, symptom, target) = (case.target.build(), &case.failure.symptom, &case.target);
    let contents = LazyCell::new(|| Contents::of(&case.variant));
    // A message or a stack says as much of a list that is not isolated yet.
    let list = target.passes.spelled_out(&case.options);
    let list = if symptom.is_telling() { list } else { &list[list.len().saturating_sub(1)..] };
    let passes = list.iter().filter_map(|flag| target.pass_name(flag));
    let passes = Vec::from_iter(passes.chain(target.part_at_fault(&case.options, case.failure.stage)));
    let fits = |record: &&Arc<Record>| {
        let is_alike = record.symptom_in(&build).is_some_and(|its| {
            its.is_like(symptom) && (its.is_like_with_stack(symptom) || !its.is_located)
                || its.is_at_the_place_of(symptom)
        });
        let its_passes = record.passes();
        let shares_code = its_passes.is_empty() || passes.iter().any(|pass| its_passes.contains(pass));
        is_alike
            && (shares_code || symptom.is_located && !symptom.frames.is_empty())
            && record.evidence.as_ref().is_none_or(|evidence| contents.holds(&evidence.needs))
    };
    stored.iter().filter(fits).cloned().collect()
}

/// The one that it is a repeat of, if its symptom says enough to tell without an experiment.
pub(super) fn by_symptom(case: &Case, lookalikes: &[Arc<Record>]) -> Option<Arc<Record>> {
    // The more that it needs, the less is it chance that the variant holds it all.
    let closeness = |record: &&Arc<Record>| (is_blamed_for(record, &case.steps), needs(record));
    lookalikes.iter().max_by_key(closeness).filter(|_| case.failure.symptom.is_telling()).cloned()
}

/// The one that it is a repeat of, if it goes away with that one's steps, or under that one's cure. If it does not,
/// it may have been rid of them.
pub(super) fn by_experiment(
    harness: &mut Harness,
    case: &mut Case,
    lookalikes: &[Arc<Record>],
) -> Result<Option<Arc<Record>>> {
    let lookalikes = Vec::from_iter(lookalikes.iter().filter(|record| record.evidence.is_some()).cloned());
    // Any kind of step may happen to spell something in the way that a cure undoes.
    let (cured, others): (Vec<_>, Vec<_>) = lookalikes.iter().cloned().partition(|record| cures(record).count() > 0);
    let blamed = others.iter().filter(|record| is_blamed_for(record, &case.steps)).max_by_key(|record| needs(record));
    if blamed.is_some() && !stays_without(harness, case, &others)? {
        return Ok(blamed.cloned());
    }
    let (mut words, mut last) = (case.variant.clone(), None);
    for (record, cure) in cured.iter().flat_map(|record| cures(record).take(1).map(move |cure| (record, cure))) {
        if let Some(respelt) = cure.apply(&words) {
            let is_likelier = last.is_none() || is_blamed_for(record, &case.steps);
            (words, last) = (respelt, if is_likelier { Some(record) } else { last });
        }
    }
    if last.is_some() && matches!(harness.seek(case, case.trial(), &words)?, Verdict::Passed(_)) {
        return Ok(last.cloned());
    }
    // The unchanged shader may not have met these very passes.
    if !case.steps.is_empty()
        && let Some(failure) = harness.fails_alike(case, case.trial(), &case.original.words)?
    {
        (case.steps, case.variant, case.failure) = (Vec::new(), case.original.words.clone(), failure);
    }
    // A new shader is small by now, so it is seldom chance that it holds all that a case needs. A second look tells.
    let is_new = !case.is_of_a_given_shader();
    let explains = |record: &&Arc<Record>| {
        record.steps.is_empty() && record.shader == case.original.name() || is_new && needs(record) > 0
    };
    Ok(lookalikes.iter().filter(explains).max_by_key(|record| needs(record)).filter(|_| case.steps.is_empty()).cloned())
}

/// Whether it still fails without the kinds of step that these cases are put down to. If so, it goes on without them.
pub(super) fn stays_without(harness: &mut Harness, case: &mut Case, records: &[Arc<Record>]) -> Result<bool> {
    let is_kept = |step: &&Step| !records.iter().any(|record| is_blamed_for(record, std::slice::from_ref(step)));
    let rest = Vec::from_iter(case.steps.iter().filter(is_kept).cloned());
    let outcomes = transform::replay(&mut case.original.shader.context.clone(), &rest, OnHazard::Skip);
    // Dropping steps moves the ids that a replay draws, so the module is that of the steps which are kept.
    let steps = transform::applied_steps(&rest, &outcomes);
    let variant = case.words_after(&steps);
    let Some(failure) = harness.fails_alike(case, case.trial(), &variant)? else { return Ok(false) };
    (case.steps, case.variant, case.failure) = (steps, variant, failure);
    Ok(true)
}

/// Of a shrunk case: whether its steps bring in all that the stored one needs.
pub(super) fn is_brought_about_alike(case: &Case, record: &Record) -> bool {
    let added = Contents::of(&case.variant).beyond(&Contents::of(&case.original.words));
    let is_added = record.evidence.as_ref().is_some_and(|it| !it.needs.0.is_empty() && added.holds(&it.needs));
    let has_same_steps = record.key_kinds == case.key_kinds() && !case.steps.is_empty();
    is_added || record.evidence.as_ref().is_some_and(|it| !it.is_minimal) && has_same_steps
}

fn is_blamed_for(record: &Record, steps: &[Step]) -> bool {
    steps.iter().any(|step| record.key_kinds.iter().any(|kind| kind == step.kind().name()))
}

fn needs(record: &Record) -> usize {
    record.evidence.as_ref().map_or(0, |evidence| evidence.needs.0.len())
}

fn cures(record: &Record) -> impl Iterator<Item = &crate::evidence::Respelling> {
    record.evidence.iter().flat_map(|evidence| &evidence.cures)
}
