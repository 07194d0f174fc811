//! From a failure to a finding: is it new, is it real, and is it the target's?

use std::sync::Arc;
use std::time::Duration;

use transform::{OnHazard, Step};

use super::Event;
use super::quarry::{Patience, Quarry};
use super::worker::Worker;
use crate::finding::Case;
use crate::lab::{Experiment, Standard};
use crate::store::{StoredCase, write_case};
use crate::verdict::{Failure, Verdict};
use crate::{FailureKind, Finding, Progress, Result, Shelf, Stored, signature};

pub(super) enum Triaged {
    New,
    Repeat,
    /// It was only slow.
    Passed(Duration),
    Unsupported,
    Unconfirmed,
}

impl Case {
    pub(super) fn experiment(&self) -> Experiment<'_> {
        let oracle = self.original.oracle.as_ref();
        Experiment {
            target: &self.target,
            options: &self.options,
            env: self.env,
            oracle,
            time: self.time,
            sought: None,
        }
    }

    pub(super) fn words_after(&self, steps: &[Step]) -> Vec<u32> {
        let mut context = self.original.shader.context.clone();
        transform::replay(&mut context, steps, OnHazard::Skip);
        context.words()
    }
}

impl Worker<'_> {
    pub fn triage(&mut self, quarry: &Quarry, mut case: Case, patience: Patience) -> Result<Triaged> {
        self.isolate_pass(quarry, &mut case)?;
        if case.failure.kind == FailureKind::WrongResult {
            // An unchanged shader gets no second turn, so it waits.
            let turn = if case.steps.is_empty() {
                quarry.wrong_results.lock().ok()
            } else {
                quarry.wrong_results.try_lock().ok()
            };
            return match turn {
                Some(_turn) if !self.is_known_wrong_result(quarry, &mut case)? => self.report(case, patience),
                _ => Ok(Triaged::Repeat),
            };
        }
        let id = case.id();
        // An unchanged shader that outlasts the first limit may only be large. Once the target is known to hang,
        // it is left out rather than waited for.
        let is_measured = case.failure.kind != FailureKind::Hang || !case.steps.is_empty();
        let is_known = match is_measured {
            true => self.count_repeat(quarry, &id),
            false => self.hunt.ledger().findings.contains_key(&id),
        };
        if is_known || !self.hunt.claims.lock().unwrap().insert(id.clone()) && is_measured {
            return Ok(Triaged::Repeat);
        }
        let triaged = self.report(case, patience);
        self.hunt.claims.lock().unwrap().remove(&id);
        triaged
    }

    /// Goes on with a finding that an earlier run left half shrunk, if its target is still hunted and still fails.
    pub fn resume(&mut self, stored: &Stored) -> Result<()> {
        let finding = &stored.finding;
        let Some(quarry) = self.hunt.quarries.iter().find(|quarry| quarry.target.name == finding.target) else {
            return Ok(());
        };
        let _turn = (finding.kind == FailureKind::WrongResult).then(|| quarry.wrong_results.lock());
        // Shrinking another may have merged this one into it.
        if !self.hunt.ledger().findings.contains_key(&finding.id) {
            return Ok(());
        }
        let StoredCase { original, steps, variant, .. } = StoredCase::read(stored)?;
        let time = Duration::try_from_secs_f64(finding.time_limit_seconds).unwrap_or(quarry.target.time_limit());
        let patience = Patience { confirming: time, ..quarry.patience(time / 400) };
        let (env, options, target) = (original.env, finding.options.clone(), quarry.target.clone());
        let failure = Failure::new(finding.kind, String::new(), String::new());
        let mut case = Case {
            original: Arc::new(original),
            target,
            options,
            env,
            steps,
            variant,
            is_shrunk: false,
            reduced: None,
            needs_nulls: false,
            failure,
            time,
        };
        match self.lab.judge(case.experiment(), &case.variant)?.failure() {
            Some(failure) if failure.kind == finding.kind => case.failure = failure,
            _ => return Ok(()),
        }
        self.finish(case, patience, finding.clone()).map(|_| ())
    }

    pub fn count_repeat(&self, quarry: &Quarry, id: &str) -> bool {
        let kinds = self.hunt.ledger().count_repeat(id).map(|finding| finding.blamed_kinds().to_vec());
        kinds.map(|kinds| quarry.learnt().steering.blame(&kinds)).is_some()
    }

    /// Confirms a failure that looks new, and stores it at once, so that nothing is lost if shrinking is cut short.
    fn report(&mut self, mut case: Case, patience: Patience) -> Result<Triaged> {
        if case.failure.kind == FailureKind::Hang {
            case.time = patience.shrinking;
            self.cut_at_first_slow_step(&mut case)?;
        }
        if !self.vouch_for(&case)? || self.lab.may_blame_glslang(case.experiment(), &case.variant, &case.failure)? {
            return Ok(Triaged::Unconfirmed);
        }
        case.time = patience.confirming;
        match self.lab.judge(case.experiment(), &case.variant)? {
            Verdict::Failed(again) if again.is_like(&case.failure) => self.lab.require_room()?,
            Verdict::Passed(time) if case.failure.kind == FailureKind::Hang => return Ok(Triaged::Passed(time)),
            _ => return Ok(Triaged::Unconfirmed),
        }
        let stored = self.file(Shelf::Findings, &case, Progress::Unfinished, None)?;
        if stored.count > 1 && stored.progress == Progress::Finished {
            return Ok(Triaged::Repeat);
        }
        self.finish(case, patience, stored)
    }

    /// Ends the sequence with the step that takes the target past the case's limit. A hang comes with one step, whereas
    /// the time for a variant that is only large creeps up, so that this prefix of it ends just after the limit.
    fn cut_at_first_slow_step(&mut self, case: &mut Case) -> Result<()> {
        let mut quick = 0;
        while case.steps.len() - quick > 1 {
            let middle = quick.midpoint(case.steps.len());
            let words = case.words_after(&case.steps[..middle]);
            match self.lab.judge(case.experiment(), &words)? {
                Verdict::Failed(failure) if failure.is_like(&case.failure) => {
                    case.steps.truncate(middle);
                    (case.variant, case.failure) = (words, *failure);
                }
                Verdict::Cancelled => break,
                _ => quick = middle,
            }
        }
        Ok(())
    }

    fn finish(&mut self, case: Case, patience: Patience, stored: Finding) -> Result<Triaged> {
        let case = self.minimise(case, patience)?;
        let progress = if self.lab.cancel.is_cancelled() { Progress::Unfinished } else { Progress::Finished };
        let kept = self.file(Shelf::Findings, &case, progress, Some(&stored.id))?;
        // Once it is small, it may turn out to be one that was found before.
        let is_new = kept.found_after_seconds == stored.found_after_seconds;
        if is_new && progress == Progress::Finished {
            (self.hunt.tell)(Event::Found(&kept));
        }
        Ok(if is_new { Triaged::New } else { Triaged::Repeat })
    }

    /// Whether the variant is fit to accuse a target. One that is invalid or unlike its original is our own bug.
    pub fn vouch_for(&mut self, case: &Case) -> Result<bool> {
        let is_run = case.failure.kind == FailureKind::WrongResult || case.target.is_driver();
        let failure = match (self.lab.validity.objection(&case.variant, case.env)?, &case.original.oracle) {
            (Some(why), _) => Failure::new(
                FailureKind::InvalidOutput,
                signature::of_validator(&why),
                format!("The variant is invalid: {why}"),
            ),
            (None, Some(oracle)) if is_run => match Standard::new(oracle, &case.variant) {
                Ok(standard) => return Ok(standard.is_some()),
                Err(unlike) => {
                    Failure { output: format!("The variant is unlike its original. {}", unlike.output), ..*unlike }
                }
            },
            (None, _) => return Ok(true),
        };
        let fault =
            self.file(Shelf::Faults, &Case { failure, reduced: None, ..case.clone() }, Progress::Unfinished, None)?;
        if fault.count == 1 {
            let folder = self.hunt.ledger().store.path(Shelf::Faults, &fault.id);
            (self.hunt.tell)(Event::OurFault(&fault, folder));
        }
        Ok(false)
    }

    fn file(&self, shelf: Shelf, case: &Case, progress: Progress, superseded: Option<&str>) -> Result<Finding> {
        let finding = Finding { found_after_seconds: self.hunt.seconds(), ..case.record(progress, self.lab.validity) };
        let staged = self.hunt.ledger().store.stage()?;
        write_case(staged.path(), shelf, case, &finding)?;
        self.hunt.ledger().file(shelf, finding, staged.path(), superseded)
    }
}
