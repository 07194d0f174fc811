//! Cuts down what is around a case's module: the other stages, commands and resources of its scene.

use std::sync::Arc;
use std::time::{Duration, Instant};

use pipeline::scene::ShaderId;
use pipeline::{Inputs, Scene};

use super::minimise::{hasty_on, is_run, keeps_the_bug};
use crate::case::Case;
use crate::harness::Harness;
use crate::source::Original;
use crate::verdict::Failure;
use crate::{FailureKind, Result};

const TIME: Duration = Duration::from_secs(5);

/// The first that fails alike, and is as fit to accuse.
fn first_failing(
    harness: &mut Harness,
    case: &Case,
    candidates: impl Iterator<Item = Original>,
    end: Instant,
) -> Result<Option<(Original, Failure)>> {
    for candidate in candidates {
        if harness.is_cancelled() || Instant::now() > end {
            break;
        }
        // Without an oracle nothing is run, and then a failure is the fault of building alone.
        let is_fit = match (candidate.oracle(), case.around_smallest().oracle()) {
            (Ok(new), Ok(old)) => new.run().doubtful <= old.run().doubtful,
            (Ok(_), Err(_)) => true,
            (Err(_), _) => case.failure.kind() != FailureKind::WrongResult,
        };
        if is_fit && let Some(failure) = keeps_the_bug(harness, case, hasty_on(case, &candidate), &candidate.words)? {
            return Ok(Some((candidate, failure)));
        }
    }
    Ok(None)
}

/// Gives the smallest module inputs of its own, and says whether they are any smaller.
pub(super) fn strip(harness: &mut Harness, case: &mut Case) -> Result<bool> {
    let (end, mut is_smaller) = (Instant::now() + TIME, false);
    loop {
        let (around, words) = (case.around_smallest(), case.smallest());
        let Some(scene) = &around.inputs.scene else { return Ok(is_smaller) };
        let alone = (!is_smaller).then(|| Inputs::selecting(around.inputs.selection()));
        let smaller = alone.into_iter().chain(scene.cuts().map(Inputs::of_scene));
        let candidates = smaller.flat_map(|inputs| around.with(&around.name(), words, inputs));
        // A script's own few words read better than many that are made up.
        let is_gain = |new: &Original| {
            scene.shaders.len() > 1 || !is_run(case) || new.inputs.word_count() <= around.inputs.word_count()
        };
        let candidates = candidates.filter(is_gain);
        let Some((smaller, failure)) = first_failing(harness, case, candidates, end)? else { return Ok(is_smaller) };
        (case.reduced, case.failure, is_smaller) = (Some(smaller.words.clone()), failure, true);
        case.stripped = Some(Arc::new(smaller));
    }
}

/// A pipeline that fails unchanged does so whichever of its shaders is under test. If it still fails without this one,
/// the case becomes another's.
pub(super) fn hand_over(harness: &mut Harness, case: &mut Case) -> Result<()> {
    let end = Instant::now() + TIME;
    while case.steps.is_empty() && case.reduced.is_none() && case.target.is_driver() {
        let original = case.original.clone();
        let Some(scene) = &original.inputs.scene else { break };
        let name = original.name();
        let whole = name.rsplit_once('#').map_or(&*name, |(whole, _)| whole);
        let others = (0..scene.shaders.len()).filter_map(|other| scene.handed_to(ShaderId(other)));
        let candidates = others.flat_map(|(words, scene): (Vec<u32>, Scene)| {
            let name = format!("{whole}#{}", scene.subject().map_or("", |id| &scene[id].name));
            let rest = Inputs::of_scene(scene);
            [Inputs::selecting(rest.selection()), rest].map(|inputs| original.with(&name, &words, inputs))
        });
        let Some((other, failure)) = first_failing(harness, case, candidates.flatten(), end)? else { break };
        (case.variant, case.env, case.failure) = (other.words.clone(), other.env, failure);
        case.original = Arc::new(other);
    }
    Ok(())
}
