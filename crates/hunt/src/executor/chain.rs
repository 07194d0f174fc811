//! Runs stages that are processes, each on the file that the last one wrote.

use std::collections::VecDeque;
use std::fs;
use std::path::Path;
use std::time::Duration;

use process::{Outcome, Stack, Streams};

use super::judge::{self, Ruling};
use super::unsupported::excuse;
use super::{Executor, Trial, env_for};
use crate::error::At;
use crate::evidence::{Ending, Log, Symptom, plain};
use crate::target::{INPUT, OUTPUT, Stage, Writes};
use crate::verdict::{Failure, FailureKind, Pass, Unjudged, Verdict};
use crate::{Error, Result};

/// How much of each stream is kept.
const OUTPUT_BYTES: usize = 16 << 10;
const REMEMBERED: usize = 16;

/// What one stage did.
struct Observation {
    end: Outcome,
    /// Without colours, or the scratch folder's name.
    printed: String,
    stack: Option<Stack>,
    time: Duration,
    file_bytes: u64,
    stream_bytes: u64,
}

/// The last few texts that were checked. A checker is slow to start, and many of the cuts that reduce a module leave
/// its text as it was.
#[derive(Default)]
pub(super) struct Checked(VecDeque<(Stage, Vec<u8>, Check)>);

/// The module, or what the checker printed.
type Check = Result<Vec<u32>, String>;

/// No compiler means to write this much for a module.
pub(crate) fn runaway_bytes(module: &[u32]) -> u64 {
    (8 << 20) + 1000 * module.len() as u64
}

impl Executor<'_> {
    pub(super) fn chain(&mut self, trial: Trial, words: &[u32]) -> Result<Verdict> {
        let (target, stages) = (trial.target, trial.target.stages(trial.options, trial.env, words));
        let (input, output) = (self.path("in.spv"), self.path("out.spv"));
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
            Outcome::Exited(0) => self.judge_file(trial, words, &stages, &output, seen.file_bytes)?,
            end => {
                let failure = || Failure::of_process(end, &seen.printed, seen.stack.clone(), words).into();
                return Ok(excuse(target, end, &seen.printed).map_or_else(failure, Verdict::Unsupported));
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

    fn observe(&self, trial: Trial, stage: &Stage, input: &Path, output: &Path) -> Result<Observation> {
        let (target, streams) = (trial.target, Streams::Capture(OUTPUT_BYTES));
        let _ = fs::remove_file(output);
        let fill =
            |word: &String| word.replace(INPUT, &input.to_string_lossy()).replace(OUTPUT, &output.to_string_lossy());
        let mut command = target.spawn(&stage.command[0]).map_err(|cause| Error::target(&target.name, cause))?;
        command.args(stage.command[1..].iter().map(fill));
        let limits = target.limits(trial.time, self.cancel);
        let ran = match trial.is_traced {
            true => process::run_traced(&mut command, &limits, streams),
            false => process::run(&mut command, &limits, streams).map(|finished| (finished, None)),
        };
        let (finished, stack) = ran.map_err(|cause| Error::target(&target.name, cause))?;
        let printed = plain(&(finished.stdout.text() + &finished.stderr.text()));
        Ok(Observation {
            printed: printed.replace(&*self.scratch.path().to_string_lossy(), "."),
            end: finished.outcome,
            stack,
            time: finished.wall,
            file_bytes: output.metadata().ok().filter(|file| file.is_file()).map_or(0, |file| file.len()),
            stream_bytes: finished.stdout.dropped + finished.stderr.dropped,
        })
    }

    fn judge_file(&mut self, trial: Trial, given: &[u32], stages: &[Stage], file: &Path, bytes: u64) -> Result<Ruling> {
        if !trial.seeks(FailureKind::InvalidOutput) && !trial.seeks(FailureKind::WrongResult) {
            return Ok(Ok(Err(Unjudged::NotSought)));
        }
        let compiled = read_module(file);
        let written =
            compiled.as_ref().map_or(if bytes > 0 { Writes::Text } else { Writes::Nothing }, |_| Writes::Spirv);
        trial.target.writes.raise(written);
        Ok(match (compiled, stages) {
            (Some(compiled), _) => self.judge_module(trial, given, compiled)?,
            (None, [first, ..]) if written < first.writes => match first.writes == Writes::Spirv && file.is_file() {
                true => invalid(Ending::NotSpirv, "It exited with status 0, and its output is not SPIR-V.".into()),
                false => invalid(Ending::NoOutput, "It exited with status 0, and wrote no output.".into()),
            },
            (None, [_, checker]) => self.judge_text(trial, given, checker, file)?,
            _ if trial.target.profile.is_some() => Ok(Err(Unjudged::Text)),
            _ if stages[0].command.iter().any(|word| word.contains(OUTPUT)) => Ok(Err(Unjudged::NoSpirv)),
            _ => Ok(Err(Unjudged::NoOutputFile)),
        })
    }

    fn judge_module(&self, trial: Trial, given: &[u32], compiled: Vec<u32>) -> Result<Ruling> {
        if trial.sought.is_some() && compiled == given {
            return Ok(Ok(Err(Unjudged::NotSought)));
        }
        let mut ruling = judge::compiled(trial, given, &compiled);
        if (ruling.is_err() || trial.seeks(FailureKind::InvalidOutput))
            && let Some(why) = self.validity.objection(&compiled, env_for(&compiled, trial.env))?
        {
            let symptom = Symptom::of_invalid_output(&why, given, &compiled);
            ruling = Err(Failure::new(symptom, format!("The validator rejects its output: {why}")).into());
        }
        Ok(ruling.map_err(|failure| Failure { compiled: Some(compiled), ..*failure }.into()))
    }

    /// The checker is the validator of the text. What else goes wrong in it is not the target's fault.
    fn judge_text(&mut self, trial: Trial, given: &[u32], checker: &Stage, text: &Path) -> Result<Ruling> {
        let name = Path::new(&checker.command[0]).file_name().unwrap_or_default().display();
        let failure = match self.check(trial, checker, text)? {
            Some(Err(printed)) if excuse(trial.target, &Outcome::Exited(1), &printed).is_none() => {
                let symptom = Symptom::saying(FailureKind::InvalidOutput, Log::new(&printed).message(given));
                Failure::new(symptom, format!("{name} rejects its output:\n{}", printed.trim_end()))
            }
            Some(Ok(compiled)) => match judge::compiled(trial, given, &compiled) {
                Err(wrong) if self.validity.objection(&compiled, env_for(&compiled, trial.env))?.is_none() => {
                    let caveat =
                        format!("The text was compiled back by {name}. If it is right, the fault is {name}'s.");
                    Failure { compiled: Some(compiled), output: format!("{}\n{caveat}", wrong.output), ..*wrong }
                }
                Err(_) => return Ok(Ok(Err(Unjudged::CheckerGaveUp))),
                passed => return Ok(passed),
            },
            _ => return Ok(Ok(Err(Unjudged::CheckerGaveUp))),
        };
        Ok(Err(Failure { stage: 1, ..failure }.into()))
    }

    fn check(&mut self, trial: Trial, checker: &Stage, file: &Path) -> Result<Option<Check>> {
        let (text, back) = (fs::read(file).at(file)?, self.path("back.spv"));
        let known = self.checked.0.iter().position(|(stage, known, _)| stage == checker && *known == text);
        let check = match known.and_then(|at| self.checked.0.remove(at)) {
            Some((.., check)) => Some(check),
            None => match self.observe(Trial { is_traced: false, ..trial }, checker, file, &back)? {
                Observation { end: Outcome::Exited(0), .. } => read_module(&back).map(Ok),
                Observation { end: Outcome::Exited(status), printed, .. } if checker.rejects_with.contains(&status) => {
                    Some(Err(printed))
                }
                _ => None,
            },
        };
        if let Some(check) = &check {
            self.checked.0.truncate(REMEMBERED - 1);
            self.checked.0.push_front((checker.clone(), text, check.clone()));
        }
        Ok(check)
    }
}

fn invalid(ending: Ending, output: String) -> Ruling {
    Err(Failure::new(Symptom::ending_in(FailureKind::InvalidOutput, ending), output).into())
}

/// The words of a file that starts as SPIR-V does, however it goes on.
fn read_module(path: &Path) -> Option<Vec<u32>> {
    let mut bytes = fs::read(Some(path).filter(|path| path.is_file())?).ok()?;
    bytes.resize(bytes.len().next_multiple_of(4).max(20), 0);
    ir::binary::words(&bytes).ok()
}
