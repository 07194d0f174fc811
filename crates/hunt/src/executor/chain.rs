//! Runs a stage that is a program, and judges the first.

use std::fs;
use std::path::Path;
use std::time::Duration;

use process::{Limits, Outcome, Stack, Streams};

use super::further::File;
use super::judge::{self, Ruling};
use super::unsupported::excuse;
use super::{Executor, Trial};
use crate::error::At;
use crate::evidence::{Ending, Symptom, plain};
use crate::target::{Stage, Writes, spawn};
use crate::validity::{OWN_VERIFIER, Opinion, env_for};
use crate::verdict::{Failure, FailureKind, Pass, Text, Unjudged, Verdict};
use crate::{Error, Result};

/// How much of each stream is kept.
const OUTPUT_BYTES: usize = 16 << 10;

/// What one stage did.
pub(super) struct Observation {
    pub end: Outcome,
    /// Without colours, or the scratch folder's name.
    pub printed: String,
    stack: Option<Stack>,
    time: Duration,
    file_bytes: u64,
    stream_bytes: u64,
}

/// No compiler means to write this much for a module.
pub(crate) fn runaway_bytes(module: &[u32]) -> u64 {
    (8 << 20) + 1000 * module.len() as u64
}

impl Executor<'_> {
    pub(super) fn chain(&mut self, trial: Trial, words: &[u32]) -> Result<Verdict> {
        let (target, stages) = (trial.target, trial.target.stages(trial.options, trial.env, words));
        let name = stages[0].output_file(0).unwrap_or_else(|| "out.spv".into());
        let (input, output) = (self.path("in.spv"), self.path(&name));
        fs::write(&input, ir::binary::bytes(words)).at(&input)?;
        let seen = self.observe(trial, &stages[0], &input, &output)?;
        // A compiler that ends may have been asked for long logs.
        let streamed = if seen.end == Outcome::TimedOut { seen.stream_bytes } else { 0 };
        let written = seen.file_bytes.max(streamed);
        let ruling = match &seen.end {
            Outcome::Cancelled => return Ok(Verdict::Cancelled),
            // The statuses of a shell or loader that cannot start what the command names.
            end @ Outcome::Exited(126 | 127) => {
                return Err(Error::target(&target.name, format_args!("it {end}: {}", seen.printed.trim())));
            }
            end if written > runaway_bytes(words) || *end == Outcome::Signalled("SIGXFSZ".into()) => {
                let _ = fs::remove_file(&output);
                let given = 4 * words.len();
                invalid(Ending::RunawayOutput, format!("It wrote {} MB for a module of {given} bytes.", written >> 20))
            }
            Outcome::Exited(0) => self.judge_file(trial, words, &stages, name, seen.file_bytes)?,
            end => {
                let said = target.with_cause_first(&seen.printed, words);
                let failure = || {
                    let failure = Failure::of_process(end, &said, seen.stack.clone(), words);
                    Failure { output: failure.output.replacen(said.trim(), seen.printed.trim(), 1), ..failure }.into()
                };
                return Ok(excuse(target, end, &said).map_or_else(failure, Verdict::Unsupported));
            }
        };
        Ok(match ruling {
            Ok(judged) => Verdict::Passed(Pass { time: seen.time, judged }),
            Err(mut failure) => {
                failure.output = format!("{}\n{}", seen.printed.trim_end(), failure.output).trim_start().into();
                Verdict::Failed(failure)
            }
        })
    }

    pub(super) fn observe(&mut self, trial: Trial, stage: &Stage, input: &Path, output: &Path) -> Result<Observation> {
        let _ = fs::remove_file(output);
        let (target, words) = (trial.target, stage.with_files(&input.to_string_lossy(), &output.to_string_lossy()));
        let limits = target.limits(trial.time, self.cancel);
        // A worker that dies says nothing, and the plain command has to run all the same.
        let is_to_end = !trial.is_traced && !matches!(trial.sought, Some(FailureKind::Crash | FailureKind::Hang));
        let kept = (self.is_hasty && is_to_end).then(|| self.residents.run(&words, &target.env, &limits));
        let mut seen = match kept.flatten() {
            Some(resident::Ran { status, printed, wall }) => Observation {
                end: Outcome::Exited(status),
                printed,
                stack: None,
                time: wall,
                file_bytes: 0,
                stream_bytes: 0,
            },
            None => run_plainly(trial, &words, &limits).map_err(|cause| Error::target(&target.name, cause))?,
        };
        seen.printed = plain(&seen.printed).replace(&*self.scratch.path().to_string_lossy(), ".");
        seen.file_bytes = output.metadata().ok().filter(|file| file.is_file()).map_or(0, |file| file.len());
        Ok(seen)
    }

    fn judge_file(&mut self, trial: Trial, given: &[u32], stages: &[Stage], name: String, size: u64) -> Result<Ruling> {
        if !trial.seeks(FailureKind::InvalidOutput) && !trial.seeks(FailureKind::WrongResult) {
            return Ok(Ok(Err(Unjudged::NotSought)));
        }
        let path = self.path(&name);
        let bytes = if size > 0 { fs::read(&path).unwrap_or_default() } else { Vec::new() };
        let (compiled, first) = (as_module(&bytes), &stages[0]);
        let written =
            compiled.as_ref().map_or(if size > 0 { Writes::Text } else { Writes::Nothing }, |_| Writes::Spirv);
        trial.target.writes.raise(written);
        let ruling = match compiled {
            Some(compiled) => self.judge_module(trial, given, compiled)?,
            None if written < first.writes => match first.writes == Writes::Spirv && path.is_file() {
                true => invalid(Ending::NotSpirv, "It exited with status 0, and its output is not SPIR-V.".into()),
                false => invalid(Ending::NoOutput, "It exited with status 0, and wrote no output.".into()),
            },
            None if first.extension().is_none() => Ok(Err(Unjudged::NoOutputFile)),
            None if trial.target.profile.is_none() && first.extension() == Some("spv") => Ok(Err(Unjudged::NoSpirv)),
            None => Ok(Err(Unjudged::Text)),
        };
        let file = File { name, bytes };
        match ruling {
            Ok(judged) => self.further(trial, given, stages, (file, judged)),
            Err(failure) => {
                let text = (size > 0 && file.is_text()).then(|| Text::new(&file.name, file.bytes, None));
                Ok(Err(Failure { text, ..*failure }.into()))
            }
        }
    }

    pub(super) fn judge_module(&self, trial: Trial, given: &[u32], compiled: Vec<u32>) -> Result<Ruling> {
        if trial.sought.is_some() && compiled == given {
            return Ok(Ok(Err(Unjudged::NotSought)));
        }
        let mut ruling = judge::compiled(trial, given, &compiled);
        if (ruling.is_err() || trial.seeks(FailureKind::InvalidOutput))
            && let Opinion::Invalid(why) = self.validity.opinion(&compiled, env_for(&compiled, trial.env))?
        {
            let symptom = Symptom::of_invalid_output(&why, given, &compiled);
            ruling = Err(Failure::new(symptom, format!("{} rejects its output: {why}", judge_of(&why))).into());
        }
        Ok(ruling.map_err(|failure| Failure { compiled: Some(compiled), ..*failure }.into()))
    }
}

fn run_plainly(trial: Trial, words: &[String], limits: &Limits) -> Result<Observation, Box<dyn std::error::Error>> {
    let (mut command, streams) = (spawn(&words[0], &trial.target.env)?, Streams::Capture(OUTPUT_BYTES));
    command.args(&words[1..]);
    let (finished, stack) = match trial.is_traced {
        true => process::run_traced(&mut command, limits, streams)?,
        false => (process::run(&mut command, limits, streams)?, None),
    };
    Ok(Observation {
        printed: finished.stdout.text() + &finished.stderr.text(),
        end: finished.outcome,
        stack,
        time: finished.wall,
        file_bytes: 0,
        stream_bytes: finished.stdout.dropped + finished.stderr.dropped,
    })
}

fn judge_of(objection: &str) -> &'static str {
    if objection.ends_with(OWN_VERIFIER) { "Though spirv-val may accept it, a verifier" } else { "The validator" }
}

fn invalid(ending: Ending, output: String) -> Ruling {
    Err(Failure::new(Symptom::ending_in(FailureKind::InvalidOutput, ending), output).into())
}

/// The words of a file that starts as SPIR-V does, however it goes on.
pub(super) fn as_module(bytes: &[u8]) -> Option<Vec<u32>> {
    let mut bytes = bytes.to_vec();
    bytes.resize(bytes.len().next_multiple_of(4).max(20), 0);
    ir::binary::words(&bytes).ok()
}
