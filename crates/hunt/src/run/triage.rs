//! From a failure to a finding: is it new, is it real, and is it the target's?

use std::sync::Arc;
use std::time::Duration;

use transform::{OnHazard, Step};

use super::Event;
use super::quarry::{Patience, Quarry};
use super::worker::Worker;
use crate::finding::{Case, culprit};
use crate::lab::Experiment;
use crate::reference::Comparison;
use crate::store::{StoredCase, write_case};
use crate::target::Tool;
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
        let reference = self.original.reference.as_ref();
        Experiment {
            target: &self.target,
            options: &self.options,
            env: self.env,
            reference,
            time: self.time,
            sought: None,
        }
    }
}

impl Worker<'_> {
    pub fn triage(&mut self, quarry: &Quarry, mut case: Case, patience: Patience) -> Result<Triaged> {
        self.isolate_pass(&mut case)?;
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
        let mut case =
            Case { original: Arc::new(original), target, options, env, steps, variant, reduced: None, failure, time };
        match self.lab.judge(case.experiment(), &case.variant)?.failure() {
            Some(failure) if failure.kind == finding.kind => case.failure = failure,
            _ => return Ok(()),
        }
        self.finish(case, patience, finding.clone())
    }

    fn count_repeat(&self, quarry: &Quarry, id: &str) -> bool {
        let kinds = self.hunt.ledger().count_repeat(id).map(|finding| finding.key_kinds.clone());
        kinds.map(|kinds| quarry.learnt().steering.blame(&kinds)).is_some()
    }

    /// Ends a list of passes with the first that goes wrong, in whatever way: later ones may only trip over its work.
    fn isolate_pass(&mut self, case: &mut Case) -> Result<()> {
        let Tool::SpirvOpt { passes, .. } = &case.target.tool else { return Ok(()) };
        let list = passes.spelled_out(&case.options).to_vec();
        // The shortest prefix that fails is at least `least` long. One past the list stands for the options as given.
        let (mut least, mut failing) = (0, list.len() + usize::from(list != case.options));
        while least < failing {
            let middle = least.midpoint(failing);
            match self.lab.judge(Experiment { options: &list[..middle], ..case.experiment() }, &case.variant)?.failure()
            {
                Some(failure) => (failing, case.options, case.failure) = (middle, list[..middle].to_vec(), failure),
                None => least = middle + 1,
            }
        }
        Ok(())
    }

    /// Tries the variant without the kinds of step that known wrong results are put down to. If it still fails, the
    /// case goes on without them.
    fn is_known_wrong_result(&mut self, quarry: &Quarry, case: &mut Case) -> Result<bool> {
        let is_alike = |finding: &&Finding| {
            (finding.kind, &finding.target, finding.culprit())
                == (FailureKind::WrongResult, &case.target.name, culprit(&case.target, &case.options))
        };
        let known: Vec<Finding> = self.hunt.ledger().findings.values().filter(is_alike).cloned().collect();
        let (id, rewrite) = (case.id(), case.rewrite());
        if let Some(same) =
            known.iter().find(|finding| finding.id == id || rewrite.is_some() && finding.rewrite == rewrite)
        {
            return Ok(self.count_repeat(quarry, &same.id));
        }
        let explaining = |step: &Step| {
            known.iter().find(|finding| {
                finding.progress == Progress::Finished
                    && finding.key_kinds.iter().any(|kind| kind == step.kind().name())
            })
        };
        let Some(suspect) = case.steps.iter().find_map(explaining) else { return Ok(false) };
        let rest: Vec<Step> = case.steps.iter().filter(|step| explaining(step).is_none()).cloned().collect();
        let mut cx = case.original.shader.context.clone();
        let steps = transform::applied_steps(&rest, &transform::replay(&mut cx, &rest, OnHazard::Skip));
        // Dropping steps moves the ids that a replay draws, so the module is that of the steps which are kept.
        let mut cx = case.original.shader.context.clone();
        transform::replay(&mut cx, &steps, OnHazard::Skip);
        let variant = cx.words();
        match self.lab.judge(case.experiment(), &variant)? {
            Verdict::Failed(failure) if failure.is_like(&case.failure) => {
                (case.steps, case.variant, case.failure) = (steps, variant, *failure);
                Ok(false)
            }
            Verdict::Cancelled => Ok(true),
            _ => Ok(self.count_repeat(quarry, &suspect.id)),
        }
    }

    /// Confirms a failure that looks new, and stores it at once, so that nothing is lost if shrinking is cut short.
    fn report(&mut self, mut case: Case, patience: Patience) -> Result<Triaged> {
        if case.failure.kind == FailureKind::Hang {
            self.cut_at_first_slow_step(&mut case)?;
        }
        if !self.vouch_for(&case)? {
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
        self.finish(case, patience, stored).map(|()| Triaged::New)
    }

    /// Ends the sequence with the step that takes the target past its first limit. A hang comes with one step, whereas
    /// the time for a variant that is only large creeps up, so that this prefix of it ends just after the limit.
    fn cut_at_first_slow_step(&mut self, case: &mut Case) -> Result<()> {
        let mut quick = 0;
        while case.steps.len() - quick > 1 {
            let middle = quick.midpoint(case.steps.len());
            let mut cx = case.original.shader.context.clone();
            transform::replay(&mut cx, &case.steps[..middle], OnHazard::Skip);
            let words = cx.words();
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

    fn finish(&mut self, case: Case, patience: Patience, stored: Finding) -> Result<()> {
        let case = self.minimise(case, patience)?;
        let progress = if self.lab.cancel.is_cancelled() { Progress::Unfinished } else { Progress::Finished };
        let kept = self.file(Shelf::Findings, &case, progress, Some(&stored.id))?;
        if progress == Progress::Finished {
            (self.hunt.tell)(Event::Found(&kept));
        }
        Ok(())
    }

    /// Whether the variant is fit to accuse a target. One that is invalid or unlike its original is our own bug.
    pub fn vouch_for(&mut self, case: &Case) -> Result<bool> {
        let is_run = case.failure.kind == FailureKind::WrongResult || case.target.is_driver();
        let failure = match (self.lab.validity.objection(&case.variant, case.env)?, &case.original.reference) {
            (Some(why), _) => Failure::new(
                FailureKind::InvalidOutput,
                signature::of_validator(&why),
                format!("The variant is invalid: {why}"),
            ),
            (None, Some(reference)) if is_run => match reference.judge_variant(&case.variant) {
                Comparison::Allowed => return Ok(true),
                Comparison::Inconclusive => return Ok(false),
                Comparison::Differs(why, actual) => {
                    let output = format!("The variant is unlike its original: {why}");
                    Failure { actual, ..Failure::new(FailureKind::WrongResult, String::new(), output) }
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
        write_case(staged.path(), case, &finding)?;
        self.hunt.ledger().file(shelf, finding, staged.path(), superseded)
    }
}
