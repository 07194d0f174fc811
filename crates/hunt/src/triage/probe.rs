//! The experiments on a case's smallest module, which give its evidence.

use std::collections::BTreeSet;
use std::time::Duration;

use interp::Oracle;
use pipeline::{Inputs, Stage};

use super::minimise::{hasty, on_its_own};
use crate::case::Case;
use crate::evidence::{Contents, Evidence, Ingredients, Respelling, SingleOp, substitutes};
use crate::executor::Trial;
use crate::harness::Harness;
use crate::verdict::Verdict;
use crate::{FailureKind, Result};

/// A module with more than these is not fully reduced, and experiments would say little.
const MOST_PROBED: usize = 12;
/// One with more than these may hold a second bug for another pass.
const FEW: usize = 4;
/// For each operation. One may happen to give a value that hides a wrong result.
const SUBSTITUTES: usize = 3;

pub(super) fn probe(harness: &mut Harness, case: &mut Case, is_minimal: bool) -> Result<Evidence> {
    let words = case.smallest().to_vec();
    let needed = needed(harness, case, &words)?;
    let ingredients = needed.telling();
    let is_old = is_old(harness, case, case.timeouts.confirming)?;
    if !harness.is_cancelled() {
        case.is_old = is_old;
    }
    if case.recipe.is_none() {
        let recipes = Vec::from_iter(case.target.passes.recipes.keys().map(|recipe| vec![recipe.clone()]));
        case.recipe = showing(harness, case, recipes)?.into_iter().flatten().next();
    }
    Ok(Evidence {
        needs: if is_minimal { Contents::of(&case.variant).share_of(&ingredients) } else { Ingredients::default() },
        contents: if is_minimal { Contents::of(&words).all() } else { Ingredients::default() },
        is_specific: needed.has_telling(),
        cures: cures(harness, case, &words)?,
        other_passes: if ingredients.0.len() <= FEW { other_passes(harness, case)? } else { BTreeSet::new() },
        switches: switches(harness, case)?,
        other_chips: other_chips(harness, case)?,
        miscalculation: miscalculation(harness, case, &ingredients)?,
        is_minimal,
        ingredients,
    })
}

/// Whether the baseline fails alike on the smallest module. It hangs if it outlasts `time`.
pub(super) fn is_old(harness: &mut Harness, case: &Case, time: Duration) -> Result<bool> {
    let words = case.smallest();
    Ok(on_its_own(case, words, |trial| harness.is_old(case, Trial { time, ..trial }, words).map(Some))? == Some(true))
}

fn fails(harness: &mut Harness, case: &Case, words: &[u32]) -> Result<bool> {
    Ok(on_its_own(case, words, |trial| harness.fails_alike(case, trial, words))?.is_some())
}

/// Without the operations that any other can stand in for.
fn needed(harness: &mut Harness, case: &Case, words: &[u32]) -> Result<Contents> {
    let mut contents = Contents::of(words);
    for name in Some(contents.telling().0).filter(|names| names.len() <= MOST_PROBED).unwrap_or_default() {
        for other in substitutes(words, &name, case.failure.kind() == FailureKind::WrongResult).take(SUBSTITUTES) {
            if fails(harness, case, &other)? && harness.executor.validity.objection(&other, case.env)?.is_none() {
                contents.remove(&name);
                break;
            }
        }
    }
    Ok(contents)
}

fn cures(harness: &mut Harness, case: &Case, words: &[u32]) -> Result<BTreeSet<Respelling>> {
    let mut cures = BTreeSet::new();
    for respelling in Respelling::candidates(words).into_iter().take(MOST_PROBED) {
        let Some(respelt) = respelling.apply(words) else { continue };
        let verdict = on_its_own(case, &respelt, |trial| harness.seek(case, trial, &respelt).map(Some))?;
        // Casts can keep a compiler from folding. A refusal comes before that, and is of a type that any cast mends.
        let is_refusal = case.failure.kind() == FailureKind::Rejected;
        let placebo = respelling.placebo(words).filter(|_| !is_refusal);
        // Once it is read rightly, a module that was cut this far may break a rule of the compiler's own language.
        let is_excused = is_refusal && matches!(verdict, Some(Verdict::Unsupported(_)));
        if (is_excused || matches!(verdict, Some(Verdict::Passed(_))))
            && placebo.map_or(Ok(true), |placebo| fails(harness, case, &placebo))?
        {
            cures.insert(respelling);
        }
    }
    Ok(cures)
}

fn other_passes(harness: &mut Harness, case: &Case) -> Result<BTreeSet<String>> {
    let Some((last, before)) = case.options.split_last().filter(|_| case.rate.is_none()) else {
        return Ok(BTreeSet::new());
    };
    let others = case.target.passes.single.iter().filter(|&pass| pass != last);
    let lists = showing(harness, case, others.map(|pass| [before, std::slice::from_ref(pass)].concat()).collect())?;
    Ok(lists.iter().filter_map(|list| Some(case.target.pass_name(list.last()?)?.to_owned())).collect())
}

fn switches(harness: &mut Harness, case: &Case) -> Result<BTreeSet<String>> {
    let (words, mut curing) = (case.smallest(), BTreeSet::new());
    for switch in case.target.driver_profile().iter().flat_map(|driver| &driver.switches) {
        let options = [&case.options[..], &[case.target.option_for(switch)]].concat();
        // A build may lack what the switch asks for, and then has no device.
        if case.target.runner(&options)?.device().is_ok() {
            let run = |trial: Trial| harness.seek(case, Trial { options: &options, ..trial }, words).map(Some);
            let is_cured = matches!(on_its_own(case, words, run)?, Some(Verdict::Passed(_)));
            curing.extend(is_cured.then(|| switch.set.clone()));
        }
    }
    Ok(curing)
}

fn other_chips(harness: &mut Harness, case: &Case) -> Result<BTreeSet<String>> {
    let others = case.target.modes().into_iter().filter(|mode| case.target.is_driver() && *mode != case.options);
    Ok(showing(harness, case, others.collect())?.into_iter().flatten().collect())
}

/// Those of the options under which the smallest module fails alike.
fn showing(harness: &mut Harness, case: &Case, all: Vec<Vec<String>>) -> Result<Vec<Vec<String>>> {
    let words = case.smallest();
    let found = on_its_own(case, words, |trial| {
        let mut found = Vec::new();
        for options in all {
            let failure = harness.seek(case, Trial { options: &options, ..trial }, words)?.failure();
            // Another pass calls the code at fault from another place.
            let symptom = &case.failure.symptom;
            let fails = failure
                .is_some_and(|it| it.symptom.is_like(symptom) || it.symptom.faults_at_the_instruction_of(symptom));
            found.extend(fails.then_some(options));
        }
        Ok(Some(found))
    });
    Ok(found?.unwrap_or_default())
}

fn miscalculation(harness: &mut Harness, case: &Case, ingredients: &Ingredients) -> Result<Option<String>> {
    let is_wrong = case.failure.kind() == FailureKind::WrongResult;
    let singles = if is_wrong { SingleOp::all_in(case.smallest(), ingredients) } else { Vec::new() };
    for single in singles.into_iter().take(SUBSTITUTES) {
        let inputs = Stage::new(&single.words).ok().and_then(|stage| Inputs::made_up(stage.interface(), 0, &[]).ok());
        let Some(oracle) = inputs.and_then(|inputs| Oracle::of_words(&single.words, inputs, 1000).ok()) else {
            continue;
        };
        let failure = harness.fails_alike(
            case,
            Trial { oracle: Ok(&oracle), inputs: oracle.case().inputs(), ..hasty(case) },
            &single.words,
        )?;
        if let Some(sentence) = failure.and_then(|failure| single.sentence(oracle.results(), &failure.actual?)) {
            return Ok(Some(sentence));
        }
    }
    Ok(None)
}
