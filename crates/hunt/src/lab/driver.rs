//! Runs a module on a Vulkan driver.

use std::collections::hash_map::Entry;
use std::time::Instant;

use interp::Oracle;
use pipeline::Stage;
use process::Outcome;

use super::{Experiment, Lab, Standard, results};
use crate::verdict::{Failure, FailureKind, Verdict};
use crate::{Error, Result, signature};

impl Lab<'_> {
    pub(super) fn on_driver(&mut self, experiment: Experiment, words: &[u32]) -> Result<Verdict> {
        match experiment.oracle.map_or(Ok(None), |original| Standard::new(original, words)) {
            Ok(standard) => self.drive(experiment, words, standard.as_ref().map(Standard::oracle)),
            Err(unlike_its_original) => Ok(Verdict::Failed(unlike_its_original)),
        }
    }

    /// A module without an oracle of its own is never run, since it might crash or hang a correct driver.
    fn drive(&mut self, experiment: Experiment, words: &[u32], oracle: Option<&Oracle>) -> Result<Verdict> {
        use vulkan::Outcome::*;
        let target = experiment.target;
        let runner = match self.runners.entry(target.name.clone()) {
            Entry::Occupied(running) => running.into_mut(),
            Entry::Vacant(place) => place.insert(target.runner()?),
        };
        // Starting the driver is no part of the shader's time.
        runner.device().map_err(|cause| Error::target(&target.name, cause))?;
        let (limits, start) = (target.limits(experiment.time, self.cancel), Instant::now());
        let outcome = match oracle {
            Some(oracle) => runner.run(oracle.case(), &limits),
            None => match Stage::new(words) {
                Ok(stage) => runner.compile(&stage, &limits).map(|outcome| outcome.map(|()| Default::default())),
                Err(_) => return Ok(Verdict::Unsupported),
            },
        };
        let outcome = outcome.map_err(|cause| Error::target(&target.name, cause))?;
        // A correct driver may take another path through such a run, and come to grief on it.
        let is_in_doubt = oracle.is_some_and(|oracle| oracle.run().doubtful);
        if is_in_doubt && matches!(outcome, DeviceLost { .. } | Crashed { .. } | TimedOut { .. }) {
            return self.drive(experiment, words, None);
        }
        let told = |kind, symptom: &str, stderr: &str| Failure::new(kind, symptom.into(), format!("{stderr}{outcome}"));
        let verdict = match &outcome {
            Finished(outputs) => {
                let passed = Verdict::Passed(start.elapsed());
                oracle.and_then(|oracle| results::judge_outputs(oracle, outputs)).map_or(passed, Verdict::from)
            }
            Unsupported(_) => Verdict::Unsupported,
            Cancelled => Verdict::Cancelled,
            Rejected { stderr, .. } | Crashed { stderr, .. } if target.calls_unsupported(stderr) => {
                Verdict::Unsupported
            }
            Rejected { error, stderr } => {
                // One bug shows in the calls for both kinds of pipeline.
                let reason = Some(signature::of_message(stderr)).filter(|reason| !reason.is_empty());
                let symptom = reason.unwrap_or_else(|| error.replace("Compute", "").replace("Graphics", ""));
                told(FailureKind::Rejected, &symptom, stderr).into()
            }
            DeviceLost { stderr } => told(FailureKind::Crash, "the device is lost", stderr).into(),
            Crashed { end, stderr } => Failure { kind: FailureKind::Crash, ..Failure::of_process(end, stderr) }.into(),
            TimedOut { stderr } => Failure::of_process(&Outcome::TimedOut, stderr).into(),
            OutOfMemory { stderr } => Failure::of_process(&Outcome::OutOfMemory, stderr).into(),
        };
        let is_past_limit =
            matches!(verdict, Verdict::Failed(_)) && oracle.is_some_and(|oracle| target.may_cut_loops(oracle.run()));
        Ok(if is_past_limit { Verdict::Unsupported } else { verdict })
    }
}
