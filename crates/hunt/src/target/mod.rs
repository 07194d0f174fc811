//! The compilers and drivers under test.

mod config;
pub mod naga;
mod resolve;
pub(crate) mod spirv_cross;
pub(crate) mod spirv_opt;

use std::collections::BTreeMap;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use interp::Language;
use ir::TargetEnv;
use process::{Cancel, Limits};
use serde::{Deserialize, Serialize};
use transform::Features;

pub use resolve::{Choice, on_this_machine};

/// The hidden command under which `spirv-morph` must call [`vulkan::serve`].
pub const DRIVER_COMMAND: &str = "vulkan-driver";

/// The name by which command lines refer to the running program.
pub(crate) const OURSELVES: &str = "spirv-morph";
pub(crate) const INPUT: &str = "{in}";
pub(crate) const OUTPUT: &str = "{out}";

/// Flags that one compilation adds to a target's command: passes, or an output language.
pub(crate) type Options = Vec<String>;

/// A finding keeps this, so that it can be checked again without the file that named the target.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Target {
    pub name: String,
    pub tool: Tool,
    /// What the tool says of itself; empty for a user's command.
    pub version: String,
    /// How long it must run to be said to hang. Without this, that is judged from the original's time.
    pub seconds: Option<f64>,
    pub memory_mb: u64,
    /// Environment variables.
    pub env: BTreeMap<String, String>,
    /// A shader that is not valid for this is left out.
    pub target_env: Option<String>,
    /// What steps may add for it. Replay does not ask, so a finding does not keep this.
    #[serde(skip)]
    pub features: Features,
    /// Output that holds any of these, in any case, means "not supported".
    pub unsupported: Vec<String>,
    /// The language that it goes through, if the user has said so.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub through: Option<Language>,
    /// Whether a user's command has been seen to write SPIR-V, so that nothing else is a valid output of it.
    #[serde(default)]
    pub writes_spirv: Latch,
}

/// A flag that any thread may set, and that its clones share.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "bool", into = "bool")]
pub struct Latch(Arc<AtomicBool>);

impl Latch {
    pub(crate) fn set(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub(crate) fn is_set(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

impl From<bool> for Latch {
    fn from(is_set: bool) -> Latch {
        Latch(Arc::new(is_set.into()))
    }
}

impl From<Latch> for bool {
    fn from(latch: Latch) -> bool {
        latch.is_set()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", tag = "type")]
pub enum Tool {
    Naga,
    SpirvOpt { program: String, passes: spirv_opt::Passes },
    SpirvCross { program: String, glslang: Option<String> },
    Vulkan { device: Option<String> },
    Command { words: Vec<String> },
}

/// How compilers say that they lack a feature.
const UNSUPPORTED: [&str; 7] = [
    "unsupported",
    "not supported",
    "not yet supported",
    "not currently supported",
    "does not support",
    "unimplemented",
    "not implemented",
];

impl Target {
    const DEFAULT_MEMORY_MB: u64 = 4096;

    fn new(name: &str, tool: Tool, version: String) -> Target {
        let own: &[&str] = match tool {
            Tool::Naga => &naga::UNSUPPORTED,
            Tool::SpirvOpt { .. } => &spirv_opt::UNSUPPORTED,
            Tool::SpirvCross { .. } => &spirv_cross::UNSUPPORTED,
            Tool::Vulkan { .. } | Tool::Command { .. } => &[],
        };
        let features = match tool {
            Tool::Naga => naga::FEATURES,
            Tool::SpirvOpt { .. } => spirv_opt::FEATURES,
            Tool::SpirvCross { .. } => spirv_cross::FEATURES,
            Tool::Vulkan { .. } | Tool::Command { .. } => "",
        };
        Target {
            name: name.to_owned(),
            tool,
            version,
            seconds: None,
            memory_mb: Target::DEFAULT_MEMORY_MB,
            env: BTreeMap::new(),
            target_env: None,
            features: features.parse().expect("the built-in lists are well formed"),
            through: None,
            writes_spirv: Latch::default(),
            unsupported: UNSUPPORTED.iter().chain(own).map(|&words| words.into()).collect(),
        }
    }

    /// The same target, on this device if it is a driver and one is named.
    pub fn on_device(mut self, named: Option<&str>) -> Target {
        if let (Tool::Vulkan { device }, Some(named)) = (&mut self.tool, named) {
            *device = Some(named.into());
        }
        self
    }

    /// The ways to run it that can fail on an unchanged shader independently of each other.
    pub(crate) fn modes(&self) -> Vec<Options> {
        let words = |line: &&str| line.split_whitespace().map(String::from).collect();
        match self.tool {
            Tool::Naga => naga::MODES.iter().map(words).collect(),
            Tool::SpirvOpt { .. } => spirv_opt::MODES.iter().map(words).collect(),
            Tool::SpirvCross { .. } => spirv_cross::MODES.iter().map(words).collect(),
            Tool::Vulkan { .. } | Tool::Command { .. } => vec![Options::new()],
        }
    }

    /// With [`INPUT`] and [`OUTPUT`] for the files.
    pub(crate) fn command_line(&self, options: &[String], env: TargetEnv) -> Vec<String> {
        let around = |before: &[&str], after: &[&str]| {
            let options = options.iter().map(String::as_str);
            before.iter().copied().chain(options).chain(after.iter().copied()).map(String::from).collect()
        };
        match &self.tool {
            Tool::Naga => around(&[OURSELVES, naga::COMMAND], &[INPUT, OUTPUT]),
            Tool::SpirvOpt { program, .. } => {
                around(&[program, &format!("--target-env={env}")], &[INPUT, "-o", OUTPUT])
            }
            Tool::SpirvCross { program, .. } => around(&[program, INPUT], &["--output", OUTPUT]),
            Tool::Vulkan { device } => {
                let device = device.iter().flat_map(|device| ["--device", device]);
                let words: Vec<_> = [OURSELVES, "run", INPUT, "--on", "vulkan"].into_iter().chain(device).collect();
                around(&words, &[])
            }
            Tool::Command { words } => words.clone(),
        }
    }

    /// The words of its command, for any shader.
    pub fn words(&self) -> Vec<String> {
        self.command_line(&[], TargetEnv::Vulkan1_1)
    }

    /// Whether it is a command that is given an output file, and has put no SPIR-V there so far.
    pub fn withholds_spirv(&self) -> bool {
        matches!(&self.tool, Tool::Command { words } if words.iter().any(|word| word.contains(OUTPUT)))
            && !self.writes_spirv.is_set()
    }

    /// Whether only `spirv-morph` itself can run it.
    pub(crate) fn is_built_in(&self) -> bool {
        matches!(self.tool, Tool::Naga | Tool::Vulkan { .. })
    }

    /// naga's own form of a shader can say only what WGSL can.
    pub(crate) fn language(&self) -> Language {
        self.through.unwrap_or(match self.tool {
            Tool::Naga => Language::Wgsl,
            Tool::SpirvCross { .. } => Language::Glsl,
            _ => Language::SpirV,
        })
    }

    pub(crate) fn is_driver(&self) -> bool {
        matches!(self.tool, Tool::Vulkan { .. })
    }

    /// Whether the driver may cut this run's loops short. An older lavapipe allows 65,535 turns of all loops
    /// together to a batch of up to 16 invocations.
    pub(crate) fn may_cut_loops(&self, run: &interp::Run) -> bool {
        self.version.contains("llvmpipe") && 16 * run.most_loop_turns >= 65_535
    }

    /// A command for the program, with the target's environment.
    pub(crate) fn command(&self, program: &str) -> std::io::Result<Command> {
        let mut command = Command::new(if self.is_built_in() { std::env::current_exe()? } else { program.into() });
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
        Duration::from_secs(if self.is_driver() { 30 } else { 10 })
    }

    pub(crate) fn limits(&self, time: Duration, cancel: &Cancel) -> Limits {
        Limits { time: Some(time), memory: Some(self.memory_mb.saturating_mul(1 << 20)), cancel: cancel.clone() }
    }

    pub(crate) fn calls_unsupported(&self, output: &str) -> bool {
        let output = output.to_lowercase();
        self.unsupported.iter().any(|words| output.contains(&words.to_lowercase()))
    }
}
