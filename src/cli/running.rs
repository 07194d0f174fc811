//! What `run` and `compare` share: their flags, the inputs, and the driver.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use clap::{ValueEnum, value_parser};
use files::{Given, GivenInputs, Shader};
use ir::TargetEnv;
use pipeline::{Interface, Stage, TestCase};
use process::Limits;
use vulkan::{Outcome, Runner};

use super::console;
use super::options::{Validity, parse_duration};

const DRIVER_MEMORY: u64 = 8 << 30;

/// A command for a [`Runner`].
fn driver_command() -> Result<Command> {
    let mut command = Command::new(std::env::current_exe().context("cannot find this program, to run the driver")?);
    command.arg(hunt::target::DRIVER_COMMAND);
    Ok(command)
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum On {
    Interpreter,
    Vulkan,
}

#[derive(clap::Args)]
pub(super) struct Running {
    /// The inputs, as JSON; what it leaves out is made up [default: NAME.inputs.json, if it is there]
    #[arg(long, value_name = "FILE")]
    inputs: Option<PathBuf>,

    /// The seed of the inputs that are made up
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,

    /// What runs the shader
    #[arg(long, value_enum, default_value_t = On::Interpreter)]
    pub on: On,

    /// About how many instructions the interpreter may execute
    #[arg(long, value_name = "N", default_value_t = interp::DEFAULT_FUEL, value_parser = value_parser!(u64).range(1..))]
    pub fuel: u64,

    /// The Vulkan device: its index, or part of its or its driver's name [default: the first discrete GPU, else the first]
    #[arg(long)]
    device: Option<String>,

    /// How long the driver may take
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = parse_duration)]
    timeout: Duration,

    #[command(flatten)]
    validity: Validity,

    /// Started when it is first needed.
    #[arg(skip)]
    runner: RefCell<Option<Runner>>,
}

impl Running {
    /// The files that these flags name.
    pub fn given(&self) -> Given {
        self.validity.given().files("the inputs", &self.inputs)
    }

    /// Reads a shader that is to run on the interpreter or on a driver, and gives the environment that it is valid in.
    pub fn load(&self, path: &Path, on: On) -> Result<(Shader, TargetEnv)> {
        ensure!(self.device.is_none() || self.on == On::Vulkan, "--device needs --on vulkan");
        let validator = self.validity.named_validator()?;
        let (shader, judge) = self.validity.load(path, validator.as_ref())?;
        require_fit(path, judge.env, on)?;
        Ok((shader, judge.env))
    }

    /// Reads a module that is to be judged, and so may be malformed.
    pub fn read_words(&self, path: &Path) -> Result<Vec<u32>> {
        Ok(files::read_words(path, self.validity.target_env)?)
    }

    /// Why a module is not valid, though it comes from one that is valid in `env`.
    pub fn objection(&self, path: &Path, words: &[u32], env: TargetEnv) -> Result<Option<String>> {
        if let Err(why) = interp::well_formed(words).with_context(|| path.display().to_string())? {
            return Ok(Some(why));
        }
        let env = self.validity.target_env.unwrap_or_else(|| hunt::env_for(words, env));
        require_fit(path, env, self.on)?;
        Ok(match self.validity.named_validator()?.map(|validator| validator.judge(words, env)).transpose()? {
            Some(files::Verdict::Invalid(why)) => Some(why),
            _ => None,
        })
    }

    pub fn given_inputs(&self, shader: &Shader, interface: &Interface) -> Result<GivenInputs> {
        let mut given = shader.given_inputs(self.inputs.as_deref())?;
        for contradiction in given.drop_contradicted_facts(interface) {
            console::warning(format_args!("{contradiction}, so a variant may rightly differ on these inputs"));
        }
        // A file that does not fit gets its error before any note.
        given.completed(interface, self.seed)?;
        if let Some(surplus) = given.surplus(interface) {
            console::warning(format_args!("{surplus}, so that input is ignored"));
        }
        if !given.are_complete(interface) {
            console::note(format_args!("inputs that are not given are made up, with seed {}", self.seed));
        }
        Ok(given)
    }

    pub fn on_driver(&self, path: &Path, case: &TestCase) -> Result<Outcome> {
        self.with_runner(path, |runner, limits| runner.run(case, limits))
    }

    /// Whether the driver gets as far as a pipeline.
    pub fn builds(&self, path: &Path, stage: &Stage) -> Result<bool> {
        Ok(self.with_runner(path, |runner, limits| runner.compile(stage, limits))? == Outcome::Finished(()))
    }

    fn with_runner<T>(
        &self,
        path: &Path,
        ask: impl FnOnce(&mut Runner, &Limits) -> Result<T, vulkan::Error>,
    ) -> Result<T> {
        let mut started = self.runner.borrow_mut();
        let runner = match &mut *started {
            Some(runner) => runner,
            idle => {
                let runner = idle.insert(Runner::new(driver_command()?, self.device.as_deref()));
                console::note(format_args!("running on device {}", runner.device()?));
                runner
            }
        };
        let limits = Limits { time: Some(self.timeout), memory: Some(DRIVER_MEMORY), ..Limits::default() };
        Ok(ask(runner, &limits).map_err(|cause| files::Error::new(path, cause))?)
    }
}

fn require_fit(path: &Path, env: TargetEnv, on: On) -> Result<()> {
    let fits = on == On::Interpreter || env.is_vulkan();
    ensure!(fits, "{}: it is a module for {env}, which a Vulkan driver must not be given", path.display());
    Ok(())
}

/// Why a driver gave no outputs, with what it printed.
pub(super) fn driver_failure(outcome: &Outcome) -> String {
    format!("{outcome}\n{}", outcome.stderr()).trim_end().to_owned()
}
