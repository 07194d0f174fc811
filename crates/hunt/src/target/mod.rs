//! The compilers and drivers under test.

mod build;
mod config;
pub mod naga;
mod passes;
mod profile;
mod resolve;
mod stage;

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
pub(crate) use passes::Passes;
pub(crate) use profile::Profile;
pub use profile::Writes;
pub use resolve::{Choice, on_this_machine, with_baselines};
pub use stage::Stage;

/// The hidden command under which `spirv-morph` must call [`vulkan::serve`].
pub const DRIVER_COMMAND: &str = "vulkan-driver";

pub(crate) const INPUT: &str = "{in}";
pub(crate) const OUTPUT: &str = "{out}";

/// Flags that one compilation adds to a target's command: passes, or an output language.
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
    /// Where the programs of further stages were found, by name.
    pub checkers: BTreeMap<String, String>,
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
            checkers: BTreeMap::new(),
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

    /// A built-in tool, whose program is here unless it is our own.
    pub(crate) fn built_in(name: &str, profile: &Profile, program: Option<String>) -> Target {
        let mut command = profile::words(&profile.run);
        command.splice(..usize::from(program.is_some()), program);
        Target::new(name, Some(profile), command)
    }

    pub(crate) fn profile(&self) -> &'static Profile {
        self.profile.as_deref().and_then(Profile::named).unwrap_or(&profile::COMMAND)
    }

    /// The same target, on this device if it is a driver and one is named.
    pub fn on_device(mut self, named: Option<&str>) -> Target {
        if self.runs_shaders() && named.is_some() {
            self.device = named.map(String::from);
        }
        self
    }

    /// The ways to run it that can fail on an unchanged shader independently of each other.
    pub(crate) fn modes(&self) -> Vec<Options> {
        let own = self.profile().modes.iter().map(|mode| profile::words(&mode.options));
        if self.given_modes.is_empty() { own.collect() } else { self.given_modes.clone() }
    }

    /// The words of its command, for any shader.
    pub fn words(&self) -> Vec<String> {
        self.command_line(&[], TargetEnv::Vulkan1_1)
    }

    pub(crate) fn has_passes(&self) -> bool {
        self.profile().passes.is_some()
    }

    /// `None` unless its options are passes.
    pub(crate) fn pass_name<'a>(&self, flag: &'a str) -> Option<&'a str> {
        Some(self.profile().passes.as_ref()?.name_of(flag))
    }

    pub(crate) fn language(&self) -> Language {
        self.through.or(self.profile().through).unwrap_or(Language::SpirV)
    }

    pub(crate) fn runs_shaders(&self) -> bool {
        self.profile().runs_shaders
    }

    /// A command for the program of one of its stages, with the target's environment.
    pub(crate) fn spawn(&self, program: &str) -> std::io::Result<Command> {
        let is_ours = self.profile().is_ours() && self.command.first().is_some_and(|first| first == program);
        let mut command = Command::new(if is_ours { std::env::current_exe()? } else { program.into() });
        // A backtrace takes far longer than the compilation, and buries the message.
        command.env_remove("RUST_BACKTRACE").envs(&self.env);
        Ok(command)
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
        Duration::from_secs(if self.runs_shaders() { 30 } else { 10 })
    }

    pub(crate) fn limits(&self, time: Duration, cancel: &Cancel) -> Limits {
        Limits { time: Some(time), memory: Some(self.memory_mb.saturating_mul(1 << 20)), cancel: cancel.clone() }
    }
}
