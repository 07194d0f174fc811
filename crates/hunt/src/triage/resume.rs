//! Tries the stored cases on the build that is there now. One that passes is fixed, and no longer explains a failure.

use std::sync::Arc;

use super::Triage;
use super::minimise::{note_stray, on_its_own};
use super::probe::is_old;
use crate::case::Case;
use crate::harness::{Harness, PAUSE};
use crate::recheck::{Recheck, look};
use crate::store::Section;
use crate::{Error, Event, Record, Result, Target};

impl Triage<'_> {
    pub fn recheck_cases(&self, harness: &mut Harness) -> Result<()> {
        self.timed(harness, |harness| harness.alone(|harness| self.recheck_each(harness))).map(drop)
    }

    /// Whether the target's program has changed since it was last looked at.
    pub(super) fn follow_rebuild(&self, harness: &mut Harness) -> Result<bool> {
        let shared = harness.shared;
        if !shared.is_rebuilt() {
            return Ok(false);
        }
        harness.alone(|harness| {
            let (old, mut stamp) = (shared.target(), shared.state().stamp.clone());
            // A linker takes a while to write it.
            while old.stamp() != stamp && !harness.is_cancelled() {
                stamp = old.stamp();
                std::thread::sleep(5 * PAUSE);
            }
            // While it is missing, it has fewer files to its name.
            let whole = |new: Target| match new.sha256.len() < old.sha256.len() {
                true => Err(Error::target(&old.name, "its program is gone")),
                false => Ok(new),
            };
            let new = Arc::new(harness.patiently(|_| Target::clone(&old).refreshed().and_then(whole))?);
            let mut state = shared.state();
            (state.stamp, state.target) = (new.stamp(), new.clone());
            if new.build() != old.build() {
                state.seen.clear();
                drop(state);
                (self.tell)(Event::Warning(format!("{} has been rebuilt, so its cases are checked again", old.name)));
                self.recheck_each(harness)?;
            }
            Ok(true)
        })
    }

    fn recheck_each(&self, harness: &mut Harness) -> Result<()> {
        let target = harness.shared.target();
        let build = target.build();
        for record in self.cases_of(harness.shared).into_iter().filter(|it| it.definition.profile == target.profile) {
            let Some(case) = self.read(Section::Cases, &record, None) else { continue };
            let mut case = Case { target: target.clone(), ..case };
            // A hang that was confirmed need not be waited for again.
            let time = case.timeouts.first;
            let outcome = look(&mut |trial, words| harness.run(trial, words), &case, &record, &target, time, false)?;
            if let Recheck::Reproduces(symptom) = &outcome {
                case.failure.symptom = symptom.clone();
                harness.shared.state().seen.push(symptom.clone());
            }
            let (is_fixed, is_old) = match outcome {
                Recheck::Gone => (true, false),
                Recheck::Reproduces(_) => {
                    (false, is_old(harness, &case, if record.is_old { time } else { case.timeouts.confirming })?)
                }
                // As when it has come to be "not supported". The baseline may still tell.
                Recheck::CannotTell(_) => (record.is_fixed, !record.is_fixed && baseline_has(harness, &case, &record)?),
            };
            if harness.is_cancelled() {
                break;
            }
            // A failure of another sort must not hide behind this case's state.
            if let (Recheck::CannotTell(_), Some(reduced)) = (&outcome, &case.reduced) {
                on_its_own(&case, reduced, |trial| match harness.run(trial, reduced)?.failure() {
                    Some(failure) => note_stray(harness, &case, trial, reduced, failure).map(Some),
                    None => Ok(None),
                })?;
            }
            // The variant is a whole shader, and may show what its reduced module does not.
            let tries_variant = match outcome {
                Recheck::Gone => case.reduced.is_some(),
                Recheck::Reproduces(_) => false,
                Recheck::CannotTell(_) => true,
            };
            let sighting = match outcome {
                Recheck::Reproduces(symptom) => Some(Some(symptom)),
                Recheck::Gone => Some(None),
                Recheck::CannotTell(_) => None,
            };
            if (record.builds.get(&build), record.is_fixed, record.is_old) != (sighting.as_ref(), is_fixed, is_old) {
                self.ledger().amend(&record.case, |record| {
                    record.builds.remove(&build);
                    record.builds.extend(sighting.map(|sighting| (build.clone(), sighting)));
                    (record.is_fixed, record.is_old) = (is_fixed, is_old);
                })?;
            }
            if tries_variant && let Some(failure) = harness.run(case.trial(), &case.variant)?.failure() {
                harness.strays.push(Case { failure, rate: None, reduced: None, stripped: None, ..case });
            }
        }
        Ok(())
    }
}

/// Where the baseline cannot tell either, the case stays as old or as new as it was.
fn baseline_has(harness: &mut Harness, case: &Case, record: &Record) -> Result<bool> {
    let Some(baseline) = &harness.shared.baseline else { return Ok(false) };
    let outcome =
        look(&mut |trial, words| harness.run(trial, words), case, record, baseline, case.timeouts.first, false);
    Ok(match outcome? {
        Recheck::Reproduces(_) => true,
        Recheck::Gone => false,
        Recheck::CannotTell(_) => record.is_old,
    })
}
