//! Runs a module on a Vulkan driver, which stays alive from one to the next.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::time::Instant;

use interp::Oracle;
use pipeline::Stage;
use process::Outcome;
use vulkan::Runner;

use super::unsupported::excuse;
use super::{Executor, Standard, Trial, judge, loop_limit};
use crate::evidence::{Ending, Log, Symptom, plain};
use crate::target::Target;
use crate::verdict::{Failure, FailureKind, Pass, Unjudged, Verdict};
use crate::{Error, Result};

/// By the target's name and build.
#[derive(Default)]
pub(super) struct Drivers {
    /// Also by whether it is traced.
    runners: HashMap<(String, String, bool), Runner>,
    loop_limits: HashMap<(String, String), Option<u64>>,
}

impl Drivers {
    /// With its device open, since starting the driver is no part of a shader's time.
    fn runner(&mut self, target: &Target, is_traced: bool) -> Result<&mut Runner> {
        // A driver holds much memory, and most runs are not traced.
        self.runners.retain(|(.., traces), _| !traces || is_traced);
        let runner = match self.runners.entry((target.name.clone(), target.build(), is_traced)) {
            Entry::Occupied(running) => running.into_mut(),
            Entry::Vacant(place) if is_traced => place.insert(target.runner()?.traced()),
            Entry::Vacant(place) => place.insert(target.runner()?),
        };
        runner.device().map_err(|cause| Error::target(&target.name, cause))?;
        Ok(runner)
    }
}

impl Executor<'_> {
    pub(super) fn on_driver(&mut self, trial: Trial, words: &[u32]) -> Result<Verdict> {
        let standard = match Standard::new(trial.oracle, words) {
            Ok(standard) => standard,
            Err(unlike_its_original) => return Ok(Verdict::Failed(unlike_its_original)),
        };
        let verdict = self.drive(trial, words, standard.oracle())?;
        let (Verdict::Failed(failure), Ok(oracle)) = (&verdict, standard.oracle()) else { return Ok(verdict) };
        // A correct driver may take another path through such a run, and come to grief on it. What building the
        // pipeline shows is the driver's fault all the same.
        if oracle.run().doubtful && matches!(failure.kind(), FailureKind::Crash | FailureKind::Hang) {
            self.drive(trial, words, Err(Unjudged::InDoubt))
        } else if self.cuts_loops_of(trial, oracle)? {
            self.drive(trial, words, Err(Unjudged::LoopLimit))
        } else {
            Ok(verdict)
        }
    }

    fn cuts_loops_of(&mut self, trial: Trial, oracle: &Oracle) -> Result<bool> {
        let (target, turns) = (trial.target, loop_limit::turns_counted(oracle));
        if turns < loop_limit::LEAST {
            return Ok(false);
        }
        let key = (target.name.clone(), target.build());
        if !self.drivers.loop_limits.contains_key(&key) {
            let limits = target.limits(target.time_limit(), self.cancel);
            let limit = loop_limit::measure(self.drivers.runner(target, false)?, &limits);
            self.drivers.loop_limits.insert(key.clone(), limit);
        }
        Ok(self.drivers.loop_limits[&key].is_some_and(|limit| turns >= limit))
    }

    /// A module without an oracle of its own is never run, since it might crash or hang a correct driver.
    fn drive(&mut self, trial: Trial, words: &[u32], oracle: Result<&Oracle, Unjudged>) -> Result<Verdict> {
        use vulkan::Outcome::*;
        let (target, limits) = (trial.target, trial.target.limits(trial.time, self.cancel));
        let mut attempt = || -> Result<_> {
            let (runner, start) = (self.drivers.runner(target, trial.is_traced)?, Instant::now());
            let outcome = match oracle.map_err(|_| Stage::new(words)) {
                Ok(oracle) => runner.run(oracle.case(), &limits),
                Err(Ok(stage)) => runner.compile(&stage, &limits).map(|built| built.map(|()| Default::default())),
                Err(Err(cause)) => Ok(Unsupported(cause.to_string())),
            };
            Ok(outcome.map(|outcome| (outcome, runner.take_stack(), start.elapsed())))
        };
        // An error of Vulkan that is not about the shader, such as a lack of memory, ends the driver's process. The
        // second attempt gets a fresh one.
        let (outcome, stack, time) = match attempt()?.map_or_else(|_| attempt(), |done| Ok(Ok(done)))? {
            Ok(done) => done,
            Err(vulkan::Error::Runner(why)) => return Ok(Verdict::Unsupported(format!("it could not be run: {why}"))),
            Err(cause) => return Err(Error::target(&target.name, cause)),
        };
        let printed = plain(outcome.stderr());
        let told = |symptom| Verdict::from(Failure::new(symptom, format!("{printed}{outcome}")));
        Ok(match &outcome {
            Finished(outputs) => match oracle.map_or_else(|why| Ok(Err(why)), |oracle| judge::outputs(oracle, outputs))
            {
                Ok(judged) => Verdict::Passed(Pass { time, judged }),
                Err(failure) => Verdict::Failed(failure),
            },
            Unsupported(feature) => Verdict::Unsupported(feature.clone()),
            Cancelled => Verdict::Cancelled,
            Rejected { .. } if let Some(why) = excuse(target, &Outcome::Exited(1), &printed) => {
                Verdict::Unsupported(why)
            }
            Crashed { end, .. } if let Some(why) = excuse(target, end, &printed) => Verdict::Unsupported(why),
            Rejected { error, .. } => {
                let mut message = Log::new(&printed).message(words);
                if message.text.is_empty() {
                    // One bug shows in the calls for both kinds of pipeline.
                    message.text = error.replace("Compute", "").replace("Graphics", "");
                }
                told(Symptom::saying(FailureKind::Rejected, message))
            }
            DeviceLost { .. } => told(Symptom::ending_in(FailureKind::Crash, Ending::DeviceLost)),
            Crashed { end, .. } => {
                let mut failure = Failure::of_process(end, &printed, stack, words);
                failure.symptom.kind = FailureKind::Crash;
                failure.into()
            }
            TimedOut { .. } => Failure::of_process(&Outcome::TimedOut, &printed, None, words).into(),
            OutOfMemory { .. } => Failure::of_process(&Outcome::OutOfMemory, &printed, None, words).into(),
        })
    }
}
