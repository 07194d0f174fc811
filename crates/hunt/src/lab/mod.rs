//! Runs a target on one module, and judges what comes of it.

mod driver;
mod glsl;
mod results;
mod unfoldable;

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use interp::Oracle;
use ir::TargetEnv;
use process::{Cancel, Outcome, Streams};
use tempfile::TempDir;

use crate::error::At;
use crate::target::{INPUT, OUTPUT, Target, Tool};
use crate::verdict::{Failure, FailureKind, Verdict};
use crate::{Error, Result, Validity, signature};

pub(crate) use results::Standard;

/// How much of each stream is kept.
const OUTPUT_BYTES: usize = 16 << 10;
/// A larger file is no compiled shader, and is not read.
const MODULE_BYTES: u64 = 64 << 20;

/// Everything about a compilation but the module.
#[derive(Clone, Copy)]
pub(crate) struct Experiment<'a> {
    pub target: &'a Target,
    pub options: &'a [String],
    pub env: TargetEnv,
    /// The original's. Without one, no result is judged and a driver only builds the pipeline.
    pub oracle: Option<&'a Oracle>,
    pub time: Duration,
    /// If only one kind of failure matters, others may go unnoticed. That spares shrinking most of the judging.
    pub sought: Option<FailureKind>,
}

impl Experiment<'_> {
    fn seeks(&self, kind: FailureKind) -> bool {
        self.sought.is_none_or(|sought| sought == kind)
    }
}

/// One thread's scratch folder and driver processes.
pub(crate) struct Lab<'a> {
    pub validity: &'a Validity,
    pub cancel: &'a Cancel,
    scratch: TempDir,
    runners: HashMap<String, vulkan::Runner>,
    glsl: glsl::Recent,
}

impl<'a> Lab<'a> {
    pub fn new(validity: &'a Validity, cancel: &'a Cancel) -> Result<Lab<'a>> {
        process::adopt_orphans();
        let scratch = process::scratch().and_then(|scratch| scratch.tempdir()).at(&std::env::temp_dir())?;
        Ok(Lab { validity, cancel, scratch, runners: HashMap::new(), glsl: glsl::Recent::default() })
    }

    pub fn judge(&mut self, experiment: Experiment, words: &[u32]) -> Result<Verdict> {
        let verdict = if experiment.target.is_driver() {
            self.on_driver(experiment, words)
        } else {
            self.compile(experiment, words)
        };
        // Ctrl-C also reaches a validator or driver that is just starting.
        if self.cancel.is_cancelled() { Ok(Verdict::Cancelled) } else { verdict }
    }

    /// A target that finds the disk full fails, or writes half a module, through no fault of its own.
    pub fn require_room(&self) -> Result<()> {
        let path = self.path("room");
        fs::write(&path, vec![1; 1 << 20]).and_then(|()| fs::remove_file(&path)).at(&path)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    fn compile(&mut self, experiment: Experiment, words: &[u32]) -> Result<Verdict> {
        let target = experiment.target;
        let (input, output) = (self.path("in.spv"), self.path("out.spv"));
        fs::write(&input, ir::binary::bytes(words)).at(&input)?;
        let _ = fs::remove_file(&output);

        let line = target.command_line(experiment.options, experiment.env);
        let fill =
            |word: &String| word.replace(INPUT, &input.to_string_lossy()).replace(OUTPUT, &output.to_string_lossy());
        let mut command = target.command(&line[0]).map_err(|cause| Error::target(&target.name, cause))?;
        let (end, printed, time) = self.run(command.args(line[1..].iter().map(fill)), experiment)?;
        match end {
            Outcome::Exited(0) => {}
            Outcome::Cancelled => return Ok(Verdict::Cancelled),
            // The statuses of a shell or loader that cannot start what the command names.
            Outcome::Exited(126 | 127) => {
                return Err(Error::target(&target.name, format_args!("it {end}: {}", printed.trim())));
            }
            _ if gives_up(&end) && target.calls_unsupported(&printed) => return Ok(Verdict::Unsupported),
            _ => return Ok(Failure::of_process(&end, &printed).into()),
        }
        let failure = match (&target.tool, read_module(&output)) {
            _ if !experiment.seeks(FailureKind::InvalidOutput) && !experiment.seeks(FailureKind::WrongResult) => None,
            (_, Some(compiled)) => {
                target.writes_spirv.set();
                self.judge_module(experiment, words, compiled)?
            }
            (Tool::Command { .. }, None) if target.writes_spirv.is_set() && output.is_file() => {
                let why = "its output is not SPIR-V";
                Some(Failure::new(FailureKind::InvalidOutput, why.into(), format!("This time {why}.")))
            }
            (Tool::SpirvCross { glslang: Some(glslang), .. }, None) => {
                self.judge_glsl(experiment, words, glslang, &output)?
            }
            _ => None,
        };
        Ok(failure.map_or(Verdict::Passed(time), |failure| {
            Failure { output: format!("{}\n{}", printed.trim_end(), failure.output).trim_start().into(), ..failure }
                .into()
        }))
    }

    /// Gives what it printed without the scratch folder's name, which differs from run to run.
    fn run(&self, command: &mut Command, experiment: Experiment) -> Result<(Outcome, String, Duration)> {
        let Experiment { target, time, .. } = experiment;
        let finished = process::run(command, &target.limits(time, self.cancel), Streams::Capture(OUTPUT_BYTES));
        let finished = finished.map_err(|cause| Error::target(&target.name, cause))?;
        let printed = finished.stdout.text() + &finished.stderr.text();
        Ok((finished.outcome, printed.replace(&*self.scratch.path().to_string_lossy(), "."), finished.wall))
    }

    fn judge_module(&self, experiment: Experiment, given: &[u32], compiled: Vec<u32>) -> Result<Option<Failure>> {
        let oracle = experiment.oracle.filter(|_| experiment.seeks(FailureKind::WrongResult));
        let through = experiment.target.language();
        let wrong = oracle.and_then(|oracle| results::judge_compiled(oracle, given, &compiled, through));
        if wrong.is_none() && !experiment.seeks(FailureKind::InvalidOutput) {
            return Ok(None);
        }
        let failure = match self.validity.objection(&compiled, env_for(&compiled, experiment.env))? {
            Some(why) => {
                let output = format!("The validator rejects its output: {why}");
                Some(Failure::new(FailureKind::InvalidOutput, signature::of_validator(&why), output))
            }
            None => wrong,
        };
        Ok(failure.map(|failure| Failure { compiled: Some(compiled), ..failure }))
    }
}

/// Whether a program chose to end. A segfault is a crash, whatever was warned of before it.
fn gives_up(end: &Outcome) -> bool {
    matches!(end, Outcome::Exited(_)) || matches!(end, Outcome::Signalled(signal) if signal == "SIGABRT")
}

/// The words of a file that starts as SPIR-V does, however it goes on.
fn read_module(path: &Path) -> Option<Vec<u32>> {
    path.metadata().ok().filter(|file| file.is_file() && file.len() <= MODULE_BYTES)?;
    let mut bytes = fs::read(path).ok()?;
    bytes.resize(bytes.len().next_multiple_of(4).max(20), 0);
    ir::binary::words(&bytes).ok()
}

/// A compiler may write a newer SPIR-V than it was given.
pub fn env_for(compiled: &[u32], env: TargetEnv) -> TargetEnv {
    let Ok((header, _)) = ir::binary::parse(compiled) else { return env };
    let newer = if env.is_vulkan() {
        [TargetEnv::Vulkan1_1, TargetEnv::Vulkan1_2, TargetEnv::Vulkan1_3]
    } else {
        [TargetEnv::Universal(header.version); 3]
    };
    [env].into_iter().chain(newer).find(|env| env.version() >= header.version).unwrap_or(env)
}
