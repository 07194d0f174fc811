//! The compilers and drivers under test.

mod build;
mod checker;
mod command;
mod config;
mod device;
mod driver;
pub(crate) mod known_shader;
pub mod naga;
mod passes;
mod profile;
mod resolve;
mod stage;
mod survey;
mod suspects;

use std::collections::BTreeMap;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use interp::Language;
use ir::TargetEnv;
use process::{Cancel, Limits};
use serde::{Deserialize, Serialize};
use transform::Features;

pub(crate) use build::Stamp;
pub use checker::Installed;
pub(crate) use checker::{Checker, has_any};
pub(crate) use passes::Passes;
pub use profile::Writes;
pub(crate) use profile::{Dialect, Profile};
pub use resolve::{Choice, with_baselines};
pub use stage::Stage;
pub(crate) use stage::{Part, parts};
pub use survey::{Missing, missing};
pub(crate) use suspects::Suspects;

/// The hidden command under which `spirv-morph` must call [`vulkan::serve`].
pub const DRIVER_COMMAND: &str = "vulkan-driver";

/// In a command, it stands for the running program.
pub(crate) const OURSELVES: &str = resident::OWN_NAME;

const INPUT: &str = "{in}";
const OUTPUT: &str = "{out}";

/// What one compilation adds to a target's command: passes, an output language, or a driver's variables.
pub(crate) type Options = Vec<String>;

/// A case keeps this, so that it can be checked again without the file that named the target.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Target {
    pub name: String,
    /// The built-in tool that it is a build of.
    pub profile: Option<String>,
    #[serde(deserialize_with = "stage::command")]
    pub command: Vec<String>,
    /// For a driver: an index, or part of a name.
    pub device: Option<String>,
    /// For a driver that has a profile, the name of that.
    #[serde(default)]
    pub driver: Option<String>,
    /// Whether a driver only builds pipelines.
    #[serde(default)]
    pub compile_only: bool,
    /// Why it does, if it was not asked to.
    #[serde(skip)]
    pub cannot_run: Option<String>,
    /// Whether it is a driver that runs shaders on the CPU. Those put off generating code until a draw or dispatch.
    #[serde(default)]
    pub runs_on_cpu: bool,
    /// The user's further stages, which replace those of its profile.
    #[serde(default, deserialize_with = "stage::commands")]
    pub then: Vec<Vec<String>>,
    /// The checkers of its profile that were found, by name.
    #[serde(default)]
    pub installed: BTreeMap<String, Installed>,
    /// What the tool says of itself; empty for a user's command.
    pub version: String,
    /// Of each program and script in its command, by path.
    pub sha256: BTreeMap<String, String>,
    /// How long it must run to be said to hang. Without this, that is judged from the original's time.
    pub seconds: Option<f64>,
    pub memory_mb: u64,
    /// Environment variables.
    pub env: BTreeMap<String, String>,
    /// A shader that is not valid for this is left out.
    pub target_env: Option<String>,
    /// The user's own words for "not supported".
    pub unsupported: Vec<String>,
    /// The language that it goes through, if the user has said so.
    pub through: Option<Language>,
    /// The most that a user's command has been seen to write. From then on, less is a failure.
    pub writes: Seen,
    /// What steps may add for it. Replay does not ask, so a case does not keep this.
    #[serde(skip)]
    pub features: Features,
    #[serde(skip)]
    pub(crate) passes: Passes,
    /// If there are any, they replace those of its profile.
    #[serde(skip)]
    pub(crate) given_modes: Vec<Options>,
}

/// Any thread may raise it, and its clones share it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Writes", into = "Writes")]
pub struct Seen(Arc<Mutex<Writes>>);

impl Seen {
    pub(crate) fn raise(&self, to: Writes) {
        let mut seen = self.0.lock().unwrap();
        *seen = to.max(*seen);
    }

    pub(crate) fn get(&self) -> Writes {
        *self.0.lock().unwrap()
    }
}

impl From<Writes> for Seen {
    fn from(writes: Writes) -> Seen {
        Seen(Arc::new(writes.into()))
    }
}

impl From<Seen> for Writes {
    fn from(seen: Seen) -> Writes {
        seen.get()
    }
}

impl Target {
    const DEFAULT_MEMORY_MB: u64 = 4096;

    pub(crate) fn new(name: &str, profile: Option<&Profile>, command: Vec<String>) -> Target {
        let features = profile.map_or("", |profile| &profile.features);
        Target {
            name: name.to_owned(),
            profile: profile.map(|profile| profile.name.clone()),
            command,
            device: None,
            driver: None,
            compile_only: false,
            cannot_run: None,
            runs_on_cpu: false,
            then: Vec::new(),
            installed: BTreeMap::new(),
            version: String::new(),
            sha256: BTreeMap::new(),
            seconds: None,
            memory_mb: Target::DEFAULT_MEMORY_MB,
            env: BTreeMap::new(),
            target_env: None,
            unsupported: Vec::new(),
            through: None,
            writes: Seen::default(),
            features: features.parse().expect("the built-in lists are well formed"),
            passes: Passes::default(),
            given_modes: Vec::new(),
        }
    }

    /// A build of a built-in tool, which these words start. Without any, it is the one within spirv-morph.
    pub(crate) fn built_in(name: &str, profile: &Profile, program: Vec<String>) -> Target {
        let linked = profile.linked.as_ref().filter(|_| program.is_empty());
        let mut command = profile::words(linked.map_or(&profile.run, |linked| &linked.run));
        command.splice(..usize::from(!program.is_empty()), program);
        Target::new(name, Some(profile), command)
    }

    /// Whether only `spirv-morph` itself can run it.
    pub(crate) fn is_ours(&self) -> bool {
        self.command[0] == OURSELVES
    }

    pub(crate) fn profile(&self) -> &'static Profile {
        self.profile.as_deref().and_then(Profile::named).unwrap_or(&profile::COMMAND)
    }

    /// The same target, on this device if it is a driver and one is named.
    pub(crate) fn on_device(mut self, named: Option<&str>) -> Target {
        if self.is_driver() && named.is_some() {
            self.device = named.map(String::from);
        }
        self
    }

    /// The ways to run it that can fail on an unchanged shader independently of each other.
    pub(crate) fn modes(&self) -> Vec<Options> {
        let own = self.profile().modes.iter().filter(|mode| self.can_take(mode));
        let own = own.map(|mode| profile::words(&mode.options));
        if self.given_modes.is_empty() { own.collect() } else { self.given_modes.clone() }
    }

    /// The words of its commands, for any shader.
    pub fn words(&self) -> Vec<String> {
        [self.command_line(&[], TargetEnv::Vulkan1_1, &[]), self.then.concat()].concat()
    }

    pub(crate) fn has_passes(&self) -> bool {
        self.profile().passes.is_some()
    }

    /// `None` unless its options are passes.
    pub(crate) fn pass_name<'a>(&self, flag: &'a str) -> Option<&'a str> {
        Some(self.profile().passes.as_ref()?.name_of(flag))
    }

    /// The part of it that a failure is put down to, where another part may have a bug of its own that looks the same:
    /// the last pass, or the writer of a text that a later stage has found fault with. What shows in the first mode is
    /// taken to lie in the code that all share.
    pub(crate) fn part_at_fault<'a>(&self, options: &'a [String], stage: usize) -> Option<&'a str> {
        let (modes, mode) = (&self.profile().modes, self.profile().mode(options));
        match self.has_passes() {
            true => self.pass_name(options.last()?),
            false => Some(mode.label()).filter(|&label| stage > 0 && label != modes[0].label() && !label.is_empty()),
        }
    }

    pub(crate) fn language(&self, options: &[String]) -> Language {
        let profile = self.profile();
        let own = profile.mode(options).through.or(profile.through);
        self.through.or(own).or_else(|| self.language_of_files()).unwrap_or(Language::SpirV)
    }

    /// What it has printed, such that the first error says what is wrong.
    pub(crate) fn with_cause_first(&self, printed: &str, module: &[u32]) -> String {
        match self.profile().messages.filter(|_| !self.is_ours()) {
            Some(Dialect::Naga) => naga::with_cause_first(printed, module),
            None => printed.into(),
        }
    }

    /// The one for which all its shaders are judged, if the user has named one.
    pub(crate) fn named_env(&self) -> Option<TargetEnv> {
        self.target_env.as_deref()?.parse().ok()
    }

    pub(crate) fn is_driver(&self) -> bool {
        self.profile().is_driver
    }

    pub(crate) fn runs_shaders(&self) -> bool {
        self.is_driver() && !self.compile_only
    }

    pub(crate) fn given_time_limit(&self) -> Option<Duration> {
        Duration::try_from_secs_f64(self.seconds?).ok()
    }

    /// For when there is no time to judge against.
    pub(crate) fn time_limit(&self) -> Duration {
        self.given_time_limit().unwrap_or(2 * self.least_time_limit())
    }

    /// A driver's code generator may be slow on a large variant and still end.
    pub(crate) fn least_time_limit(&self) -> Duration {
        Duration::from_secs(if self.is_driver() { 30 } else { 10 })
    }

    pub(crate) fn limits(&self, time: Duration, cancel: &Cancel) -> Limits {
        Limits { time: Some(time), memory: Some(self.memory_mb.saturating_mul(1 << 20)), cancel: cancel.clone() }
    }
}

/// A command for the program of a stage, with its target's variables.
pub(crate) fn spawn(program: &str, env: &BTreeMap<String, String>) -> std::io::Result<Command> {
    let mut command = Command::new(if program == OURSELVES { std::env::current_exe()? } else { program.into() });
    // A backtrace takes far longer than the compilation, and buries the message.
    command.env_remove("RUST_BACKTRACE").envs(env);
    Ok(command)
}
