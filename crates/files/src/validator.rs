//! `spirv-val`, the independent judge of validity.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use ir::TargetEnv;
use ir::verify::Relaxations;
use process::{Finished, Limits, Outcome, Streams};
use resident::Residents;

use crate::{Error, Shader};

/// The flags of `spirv-val` that relax its rules.
pub const LAYOUT_FLAGS: [&str; 6] = [
    "--before-hlsl-legalization",
    "--relax-block-layout",
    "--relax-logical-pointer",
    "--relax-struct-store",
    "--scalar-block-layout",
    "--skip-block-layout",
];

/// What some of [`LAYOUT_FLAGS`] mean to our own verifier, which does not check the layout of blocks anyway.
pub fn relaxations_of(flags: &[&str]) -> Relaxations {
    let before_legalization = flags.contains(&"--before-hlsl-legalization");
    Relaxations {
        logical_pointers: before_legalization || flags.contains(&"--relax-logical-pointer"),
        struct_stores: flags.contains(&"--relax-struct-store"),
        before_legalization,
    }
}

pub(crate) const ON_PATH: &str = "spirv-val";

const TIME_LIMIT: Duration = Duration::from_secs(120);
const MESSAGE_LIMIT: usize = 4096;

/// Most commands judge only a module or two, for which a worker costs more than it saves.
const PLAIN_AT_FIRST: u64 = 3;

/// The first year whose releases know enough of the rules to confirm a finding.
const CURRENT_FROM: u32 = 2025;

#[derive(Clone, Debug)]
pub struct Validator {
    pub program: PathBuf,
    /// The first line of its `--version`.
    pub version: String,
    /// Those of [`LAYOUT_FLAGS`] that it is given.
    pub layout_flags: Vec<&'static str>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Valid,
    /// With the validator's message.
    Invalid(String),
}

impl Validator {
    pub fn named(program: &Path) -> Result<Validator, Error> {
        let answer = run(Command::new(program).arg("--version")).map_err(|cause| cannot_run(program, cause))?;
        if !answer.outcome.is_success() {
            return Err(Error::new(program, format_args!("asked for its version, the validator {}", answer.outcome)));
        }
        let version = answer.stdout.text().lines().next().unwrap_or_default().to_owned();
        Ok(Validator { program: program.to_owned(), version, layout_flags: Vec::new() })
    }

    /// The `spirv-val` on `PATH`, if there is one that runs.
    pub fn on_path() -> Option<Validator> {
        Validator::named(Path::new(ON_PATH)).ok()
    }

    /// Whether it is a release from 2025 or later.
    pub fn is_current(&self) -> bool {
        // Some builds write "SPIRV-Tools v2025.1", and others leave out the "v".
        let release = self.version.split_whitespace().nth(1).map(|release| release.trim_start_matches('v'));
        let year = release.and_then(|release| release.get(..4)?.parse::<u32>().ok());
        year.is_some_and(|year| year >= CURRENT_FROM)
    }

    /// A validator that crashes or hangs gives an error, not a verdict.
    pub fn judge(&self, words: &[u32], env: TargetEnv) -> Result<Verdict, Error> {
        self.try_to_judge(words, env)?.map_err(|end| Error::new(&self.program, format_args!("the validator {end}")))
    }

    /// The inner error is how it ends, if it crashes or hangs on this module.
    pub fn try_to_judge(&self, words: &[u32], env: TargetEnv) -> Result<Result<Verdict, Outcome>, Error> {
        let objection = self.run_on(words, env).map_err(|cause| cannot_run(&self.program, cause))?;
        let Some(finished) = objection else { return Ok(Ok(Verdict::Valid)) };
        Ok(match finished.outcome {
            Outcome::Exited(0) => Ok(Verdict::Valid),
            Outcome::Exited(1) => {
                let message = finished.stderr.text();
                // An environment that is newer than the validator gets the status of an invalid module.
                if message.starts_with("error: Unrecognized target env") {
                    return Err(Error::new(&self.program, format_args!("this validator is too old to know {env}")));
                }
                let lines: Vec<_> = message.trim_start_matches("error: ").lines().map(str::trim).collect();
                Ok(Verdict::Invalid(lines.join(" ").trim_end().to_owned()))
            }
            other => Err(other),
        })
    }

    /// The environment in which to judge a shader's variants: its own, or, if `may_fall_back` and it is valid only
    /// there, the universal one. A shader that is valid in neither is an error.
    pub fn environment_for(&self, shader: &Shader, may_fall_back: bool) -> Result<TargetEnv, Error> {
        let (words, env) = (shader.context.module.to_words(), shader.context.env);
        let Verdict::Invalid(message) = self.judge(&words, env)? else { return Ok(env) };
        let universal = TargetEnv::Universal(shader.context.version());
        if may_fall_back && env.is_vulkan() && self.judge(&words, universal)? == Verdict::Valid {
            return Ok(universal);
        }
        Err(Error::new(&shader.path, format_args!("the validator rejects it for {env}: {message}")))
    }

    /// `None` if a worker has accepted the module. Any other verdict is the program's own.
    fn run_on(&self, words: &[u32], env: TargetEnv) -> io::Result<Option<Finished>> {
        let mut file = process::scratch()?.suffix(".spv").tempfile()?;
        file.write_all(&ir::binary::bytes(words))?;
        let env = env.to_string();
        let flags = [&["--target-env", &env], &self.layout_flags[..]].concat();
        if ask_worker(&self.program, &flags, file.path()).is_some_and(|ran| ran.status == 0) {
            return Ok(None);
        }
        run(Command::new(&self.program).args(flags).arg(file.path())).map(Some)
    }
}

fn ask_worker(program: &Path, flags: &[&str], module: &Path) -> Option<resident::Ran> {
    static MODULES: AtomicU64 = AtomicU64::new(0);
    // A pool, because many threads judge a module only now and then.
    static IDLE: Mutex<Vec<Residents>> = Mutex::new(Vec::new());

    if !resident::is_enabled() || MODULES.fetch_add(1, Ordering::Relaxed) < PLAIN_AT_FIRST {
        return None;
    }
    let program = which::which(program).ok()?;
    let command: Vec<_> = [&[program.to_str()?], flags, &[module.to_str()?]].concat();
    let command: Vec<_> = command.into_iter().map(String::from).collect();
    let idle = || IDLE.lock().unwrap_or_else(PoisonError::into_inner);
    let mut residents = idle().pop().unwrap_or_default();
    let ran = residents.run(&command, &BTreeMap::new(), &Limits::default());
    idle().push(residents);
    ran
}

fn run(command: &mut Command) -> io::Result<Finished> {
    let limits = Limits { time: Some(TIME_LIMIT), ..Limits::default() };
    process::run(command, &limits, Streams::Capture(MESSAGE_LIMIT)).map_err(|error| error.cause)
}

fn cannot_run(program: &Path, cause: io::Error) -> Error {
    Error::new(program, format_args!("cannot run the validator: {cause}"))
}
