//! Runs a module on a Vulkan driver.

use std::collections::hash_map::Entry;
use std::time::Instant;

use process::{Limits, Outcome};

use super::{Experiment, Lab, wrong_result};
use crate::reference::Reference;
use crate::verdict::{Failure, FailureKind, Verdict};
use crate::{Error, Result, signature};

impl Lab<'_> {
    pub(super) fn on_driver(&mut self, experiment: Experiment, words: &[u32]) -> Result<Verdict> {
        use vulkan::Outcome::*;
        let target = experiment.target;
        let runner = match self.runners.entry(target.name.clone()) {
            Entry::Occupied(running) => running.into_mut(),
            Entry::Vacant(place) => place.insert(target.runner()?),
        };
        // Starting the driver is no part of the shader's time.
        runner.device().map_err(|cause| Error::target(&target.name, cause))?;
        let (limits, start) = (target.limits(experiment.time, self.cancel), Instant::now());
        let outcome = match drive(runner, words, experiment.reference, &limits) {
            Err(vulkan::Error::Module(_) | vulkan::Error::Inputs(_)) => return Ok(Verdict::Unsupported),
            outcome => outcome.map_err(|cause| Error::target(&target.name, cause))?,
        };
        // A correct driver may take another path through such a run, and come to grief on it.
        let is_in_doubt = experiment.reference.is_some_and(|reference| reference.run.doubtful);
        if is_in_doubt && matches!(outcome, DeviceLost { .. } | Crashed { .. } | TimedOut { .. }) {
            return self.on_driver(Experiment { reference: None, ..experiment }, words);
        }
        let told = |kind, symptom: &str, stderr: &str| Failure::new(kind, symptom.into(), format!("{stderr}{outcome}"));
        let verdict = match &outcome {
            Finished(outputs) => {
                let passed = Verdict::Passed(start.elapsed());
                let failure =
                    experiment.reference.and_then(|reference| wrong_result(reference.judge_outputs(outputs.clone())));
                failure.map_or(passed, Verdict::from)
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
        let is_past_limit = matches!(verdict, Verdict::Failed(_))
            && experiment
                .reference
                .and_then(|reference| reference.strict_run(words))
                .is_some_and(|run| target.may_cut_loops(&run));
        Ok(if is_past_limit { Verdict::Unsupported } else { verdict })
    }
}

/// A shader that is not known to finish cleanly is never run, since it might crash or hang a correct driver.
fn drive(
    runner: &mut vulkan::Runner,
    words: &[u32],
    reference: Option<&Reference>,
    limits: &Limits,
) -> Result<vulkan::Outcome, vulkan::Error> {
    match reference {
        Some(reference) => runner.run(words, &reference.inputs, limits),
        None => Ok(runner.compile(words, limits)?.map(|()| Default::default())),
    }
}
