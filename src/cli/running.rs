//! What `run` and `compare` share: their flags, the inputs, and the driver.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use clap::{ValueEnum, value_parser};
use files::{Given, GivenInputs, Shader};
use interp::{Inputs, Interface};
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
}

impl Running {
    /// The files that these flags name.
    pub fn given(&self) -> Given {
        self.validity.given().files("the inputs", &self.inputs)
    }

    /// Reads a shader that is to run on the interpreter or on a driver.
    pub fn load(&self, path: &Path, on: On) -> Result<Shader> {
        ensure!(self.device.is_none() || self.on == On::Vulkan, "--device needs --on vulkan");
        let validator = self.validity.named_validator()?;
        let (shader, judge) = self.validity.load(path, validator.as_ref())?;
        let fits = on == On::Interpreter || judge.env.is_vulkan();
        ensure!(fits, "{}: it is a module for {}, which a Vulkan driver must not be given", path.display(), judge.env);
        Ok(shader)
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

    pub fn on_driver(&self, shader: &Shader, inputs: &Inputs) -> Result<Outcome> {
        let mut runner = Runner::new(driver_command()?, self.device.as_deref());
        console::note(format_args!("running on device {}", runner.device()?));
        let limits = Limits { time: Some(self.timeout), memory: Some(DRIVER_MEMORY), ..Limits::default() };
        Ok(runner
            .run(&shader.context.to_words(), inputs, &limits)
            .map_err(|cause| files::Error::new(&shader.path, cause))?)
    }
}

/// Why a driver gave no outputs, with what it printed.
pub(super) fn driver_failure(outcome: &Outcome) -> String {
    format!("{outcome}\n{}", outcome.stderr()).trim_end().to_owned()
}
