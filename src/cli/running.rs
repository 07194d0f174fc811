//! What `run` and `compare` share: their flags, the inputs, and the driver.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use clap::{ValueEnum, value_parser};
use files::amber::Script;
use files::{Given, GivenInputs, Validator};
use ir::TargetEnv;
use pipeline::{Interface, Stage, StageError, TestCase};
use process::Limits;
use spirv_morph::{Interpreter, Shader};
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
    pub inputs: Option<PathBuf>,

    /// The seed of the inputs that are made up
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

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

    fn validator(&self) -> Result<Option<Validator>> {
        ensure!(self.device.is_none() || self.on == On::Vulkan, "--device needs --on vulkan");
        self.validity.named_validator()
    }

    /// Reads a script. As in Amber, a driver gets only shaders that `spirv-val` accepts, if there is a current one.
    pub fn load_script(&self, path: &Path) -> Result<Script> {
        let for_driver = || (self.on == On::Vulkan).then(Validator::on_path).flatten().filter(Validator::is_current);
        let (validator, script) =
            (self.validator()?.or_else(for_driver), Script::read(path, self.validity.target_env)?);
        for shader in script.shaders.iter().filter(|shader| !shader.is_passthrough && script.beyond.is_none()) {
            let Ok(words) = &shader.words else { continue };
            let name = PathBuf::from(format!("{}: line {}: shader `{}`", path.display(), shader.line, shader.name));
            let module = files::Shader::parse(&name, &ir::binary::bytes(words), None, Default::default())?;
            let judged = validator.as_ref().map(|it| it.environment_for(&module, self.on == On::Interpreter));
            require_fit(&name, judged.transpose()?.unwrap_or(module.context.env), self.on)?;
        }
        Ok(script)
    }

    /// Reads a shader that is to run on the interpreter or on a driver, and gives the environment that it is valid in.
    pub fn load(&self, path: &Path, on: On) -> Result<(Shader, TargetEnv)> {
        let validator = self.validator()?;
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

    pub fn interpreter(&self) -> Interpreter {
        Interpreter::new().seed(self.seed).fuel(self.fuel)
    }

    /// The shader with the inputs that these flags name, and its stage as they select it.
    pub fn with_inputs(&self, shader: Shader) -> Result<Result<(Shader, Stage), StageError>> {
        let given = shader.loaded().given_inputs(self.inputs.as_deref())?;
        Ok(match Stage::with(&shader.loaded().context.to_words(), given.inputs.selection()) {
            Ok(stage) => Ok((shader.with_given_inputs(self.checked(given, stage.interface())?), stage)),
            Err(error) => Err(error),
        })
    }

    fn checked(&self, mut given: GivenInputs, interface: &Interface) -> Result<GivenInputs> {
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

    /// The first of a script's requirements that the device lacks.
    pub fn lacks(&self, script: &Script) -> Result<Option<String>> {
        self.with_runner(&script.path, |runner, _| runner.lacks(&script.requirements))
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
