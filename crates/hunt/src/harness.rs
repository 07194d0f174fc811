//! One thread's way to run a target: beside other threads or alone, and through a rebuild.

use std::time::{Duration, Instant};

use crate::case::Case;
use crate::executor::{Executor, Trial};
use crate::shared_target::SharedTarget;
use crate::verdict::{Failure, Verdict};
use crate::{Error, FailureKind, Result};

/// How long a program that has run before may be missing, or not ready to be run.
const REBUILD: Duration = Duration::from_secs(30);
pub(crate) const PAUSE: Duration = Duration::from_millis(200);

pub(crate) struct Harness<'a> {
    pub executor: Executor<'a>,
    pub shared: &'a SharedTarget,
    /// Failures of other sorts that experiments have met.
    pub strays: Vec<Case>,
    is_alone: bool,
}

impl<'a> Harness<'a> {
    pub fn new(executor: Executor<'a>, shared: &'a SharedTarget) -> Harness<'a> {
        Harness { executor, shared, strays: Vec::new(), is_alone: false }
    }

    pub fn is_cancelled(&self) -> bool {
        self.executor.cancel.is_cancelled()
    }

    pub fn run(&mut self, trial: Trial, words: &[u32]) -> Result<Verdict> {
        let shared = self.shared;
        if !self.is_alone && shared.state().is_serial {
            return self.alone(|harness| harness.run(trial, words));
        }
        let _beside_others = (!self.is_alone).then(|| shared.gate.read().unwrap());
        self.executor.is_hasty = !self.is_alone;
        self.patiently(|harness| harness.executor.run(trial, words))
    }

    /// Tries again for a while if the target cannot be started.
    pub fn patiently<T>(&mut self, mut attempt: impl FnMut(&mut Self) -> Result<T>) -> Result<T> {
        let start = Instant::now();
        loop {
            let may_wait = |harness: &Self| start.elapsed() < REBUILD && harness.shared.state().control.is_some();
            match attempt(self) {
                Err(Error::Target { .. }) if may_wait(self) && !self.is_cancelled() => std::thread::sleep(PAUSE),
                other => return other,
            }
        }
    }

    /// With no other copy of the target running, and by the plain commands that a report gives.
    pub fn alone<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let (shared, was_alone) = (self.shared, std::mem::replace(&mut self.is_alone, true));
        let _alone = (!was_alone).then(|| shared.gate.write().unwrap());
        let done = work(self);
        self.is_alone = was_alone;
        done
    }

    /// How the module fails, if it does as the case does. One that is intermittent gets several tries.
    pub fn fails_alike(&mut self, case: &Case, trial: Trial, words: &[u32]) -> Result<Option<Failure>> {
        Ok(self.seek(case, trial, words)?.failure_like(&case.failure.symptom))
    }

    /// [`Self::seek`] for a candidate of a search. Nothing but that search may rest on a wrong result that it gives.
    pub fn try_for(&mut self, case: &Case, trial: Trial, words: &[u32]) -> Result<Verdict> {
        self.seek(case, Trial { has_less_fuel: true, ..trial }, words)
    }

    /// The verdict of a run that looks only for the case's failure.
    pub fn seek(&mut self, case: &Case, trial: Trial, words: &[u32]) -> Result<Verdict> {
        let symptom = &case.failure.symptom;
        let is_traced = symptom.is_signal() && !symptom.frames.is_empty();
        let trial = Trial { sought: Some(symptom.kind), is_traced, ..trial };
        for _ in 1..case.rate.map_or(1, |rate| rate.tries()) {
            if let verdict @ (Verdict::Failed(_) | Verdict::Unsupported(_) | Verdict::Cancelled) =
                self.run(trial, words)?
            {
                return Ok(verdict);
            }
        }
        self.run(trial, words)
    }

    /// Whether the baseline shows the case's failure on this module. It hangs if it outlasts the trial's time. The answer
    /// means nothing once the hunt is cancelled.
    pub fn is_old(&mut self, case: &Case, trial: Trial, words: &[u32]) -> Result<bool> {
        let Some(target) = &self.shared.baseline else { return Ok(false) };
        target.writes.raise(case.target.writes.get());
        // It may be a slower sort of build.
        let time = if case.failure.kind() == FailureKind::Hang { trial.time } else { case.timeouts.confirming };
        let failure = self.seek(case, Trial { target, time, ..trial }, words)?.failure();
        Ok(failure.is_some_and(|failure| case.failure.symptom.lives_on_as(&failure.symptom)))
    }
}
