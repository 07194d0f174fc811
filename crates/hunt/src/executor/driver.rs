//! Runs a module on a Vulkan driver, which stays alive from one to the next.

use std::collections::HashMap;
use std::time::Instant;

use interp::Oracle;
use pipeline::Stage;
use process::Outcome;
use vulkan::Runner;

use super::unsupported::excuse;
use super::{Executor, Reference, Trial, judge, loop_limit};
use crate::evidence::{Ending, Log, Symptom, plain};
use crate::target::Target;
use crate::verdict::{Failure, FailureKind, Pass, Unjudged, Verdict};
use crate::{Error, Result};

/// A driver holds much memory. This many serve a few targets, or one on all its chips.
const MOST_ALIVE: usize = 12;

#[derive(Default)]
pub(super) struct Drivers {
    /// The last to be used comes last.
    runners: Vec<(Key, Runner)>,
    /// By the target's name and build.
    loop_limits: HashMap<(String, String), Option<u64>>,
}

#[derive(PartialEq)]
struct Key {
    name: String,
    build: String,
    options: Vec<String>,
    is_traced: bool,
}

impl Drivers {
    /// With its device open, since starting the driver is no part of a shader's time.
    fn runner(&mut self, Trial { target, options, is_traced, .. }: Trial) -> Result<&mut Runner> {
        // Most runs are not traced.
        self.runners.retain(|(key, _)| !key.is_traced || is_traced);
        let key = Key { name: target.name.clone(), build: target.build(), options: options.into(), is_traced };
        let runner = match self.runners.iter().position(|(known, _)| *known == key) {
            Some(at) => self.runners.remove(at).1,
            None if is_traced => target.runner(options)?.traced(),
            None => target.runner(options)?,
        };
        self.runners.drain(..self.runners.len().saturating_sub(MOST_ALIVE - 1));
        let (_, runner) = self.runners.push_mut((key, runner));
        runner.device().map_err(|cause| Error::target(&target.name, cause))?;
        Ok(runner)
    }
}

impl Executor<'_> {
    pub(super) fn on_driver(&mut self, trial: Trial, words: &[u32]) -> Result<Verdict> {
        if trial.target.compile_only {
            return self.drive(trial, words, Err(Unjudged::CompileOnly));
        }
        let reference = match Reference::new(trial.oracle, words) {
            Ok(reference) => reference,
            Err(unlike_its_original) => return Ok(Verdict::Failed(unlike_its_original)),
        };
        let verdict = self.drive(trial, words, reference.oracle())?;
        let (Verdict::Failed(failure), Ok(oracle)) = (&verdict, reference.oracle()) else { return Ok(verdict) };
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
            let limit = loop_limit::measure(self.drivers.runner(Trial { is_traced: false, ..trial })?, &limits);
            self.drivers.loop_limits.insert(key.clone(), limit);
        }
        Ok(self.drivers.loop_limits[&key].is_some_and(|limit| turns >= limit))
    }

    /// A module without an oracle of its own is never run, since it might crash or hang a correct driver.
    fn drive(&mut self, trial: Trial, words: &[u32], oracle: Result<&Oracle, Unjudged>) -> Result<Verdict> {
        use vulkan::Outcome::*;
        let (target, limits) = (trial.target, trial.target.limits(trial.time, self.cancel));
        let mut attempt = || -> Result<_> {
            let (runner, start) = (self.drivers.runner(trial)?, Instant::now());
            let outcome = match oracle.map_err(|_| Stage::with(words, trial.inputs.selection())) {
                Ok(oracle) => runner.run(oracle.case(), &limits),
                Err(Ok(stage)) => {
                    let build = if target.runs_on_cpu { Runner::rehearse } else { Runner::compile };
                    let subject = vulkan::Subject { stage: &stage, scene: trial.inputs.scene.as_ref() };
                    build(runner, subject, &limits).map(|built| built.map(|()| Default::default()))
                }
                Err(Err(cause)) => Ok(Unsupported(cause.to_string())),
            };
            Ok(outcome.map(|outcome| (outcome, runner.take_stderr(), runner.take_stack(), start.elapsed())))
        };
        // An error of Vulkan that is not about the shader, such as a lack of memory, ends the driver's process. The
        // second attempt gets a fresh one.
        let (outcome, aside, stack, time) = match attempt()?.map_or_else(|_| attempt(), |done| Ok(Ok(done)))? {
            Ok(done) => done,
            Err(vulkan::Error::Runner(why)) => return Ok(Verdict::Unsupported(format!("it could not be run: {why}"))),
            Err(cause) => return Err(Error::target(&target.name, cause)),
        };
        let printed = plain(outcome.stderr());
        let told = |symptom| Verdict::from(Failure::new(symptom, format!("{printed}{outcome}")));
        // It has the features that it claims, so its own checks are no excuse, whatever they say.
        let excuse = |end| excuse(target, end, &printed).filter(|_| complaint(target, &printed).is_none());
        Ok(match &outcome {
            Finished(_) if let Some(said) = complaint(target, &aside) => {
                let symptom = Symptom::saying(FailureKind::Crash, Log::new(said).message(words));
                let output = format!("{}\nThe driver went on, and built the pipeline.", plain(said).trim_end());
                Failure::new(Symptom { ending: Some(Ending::FailedCheck), ..symptom }, output).into()
            }
            Finished(outputs) => match oracle.map_or_else(|why| Ok(Err(why)), |oracle| judge::outputs(oracle, outputs))
            {
                Ok(judged) => Verdict::Passed(Pass { time, judged }),
                Err(failure) => Verdict::Failed(failure),
            },
            Unsupported(_) if oracle.is_ok() => return self.drive(trial, words, Err(Unjudged::OnlyBuilt)),
            Unsupported(feature) => Verdict::Unsupported(feature.clone()),
            Cancelled => Verdict::Cancelled,
            Rejected { .. } if let Some(why) = excuse(&Outcome::Exited(1)) => Verdict::Unsupported(why),
            Crashed { end, .. } if let Some(why) = excuse(end) => Verdict::Unsupported(why),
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

/// What a driver has printed from the first of its own checks that failed.
fn complaint<'a>(target: &Target, printed: &'a str) -> Option<&'a str> {
    let start = target.driver_profile()?.complains.iter().filter_map(|words| printed.find(words)).min()?;
    Some(&printed[start..])
}
