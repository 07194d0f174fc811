//! A target as a chain of stages. One description of a stage gives the command that is run, `repro.sh` and `issue.md`.

use ir::{Module, TargetEnv};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use spirv::ExecutionModel;

use super::profile::{self, Writes};
use super::{OUTPUT, Target};

const OPTIONS: &str = "{options}";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stage {
    /// With `{in}` and `{out}` for the files. Each stage's `{in}` is the last one's `{out}`.
    pub command: Vec<String>,
    pub writes: Writes,
    /// For a stage after the first, the statuses by which it blames what it was given.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rejects_with: Vec<i32>,
}

/// A stored command, which has at least its program.
pub(super) fn command<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<String>, D::Error> {
    Some(Vec::deserialize(from)?).filter(|words| !words.is_empty()).ok_or_else(|| D::Error::custom("it is empty"))
}

impl Target {
    pub(super) fn takes_options(&self) -> bool {
        self.profile().run.contains(OPTIONS)
    }

    /// What is run on this module.
    pub(crate) fn stages(&self, options: &[String], env: TargetEnv, module: &[u32]) -> Vec<Stage> {
        let mode = self.profile().mode(options);
        let command = self.command_line(options, env);
        let has_output = command.iter().any(|word| word.contains(OUTPUT));
        let writes = if self.profile.is_none() && has_output { self.writes.get() } else { mode.writes };
        let checker = mode.then.as_ref().and_then(|checker| {
            let mut command = filled(&checker.run, env, module)?;
            command[0].clone_from(self.checkers.get(checker.name())?);
            Some(Stage { command, writes: Writes::Spirv, rejects_with: checker.rejects_with.clone() })
        });
        [Stage { command, writes, rejects_with: Vec::new() }].into_iter().chain(checker).collect()
    }

    /// That of the first stage.
    pub(crate) fn command_line(&self, options: &[String], env: TargetEnv) -> Vec<String> {
        if self.profile.is_none() {
            return self.command.clone();
        }
        let fill = |word: &String| match word == OPTIONS {
            true => options.to_vec(),
            false => vec![word.replace("{env}", &env.to_string())],
        };
        let device = self.device.iter().flat_map(|device| ["--device".into(), device.clone()]);
        self.command.iter().flat_map(fill).chain(device).collect()
    }

    /// The first stage for someone who has no spirv-morph, if that is another command.
    pub(crate) fn by_hand(&self, options: &[String], env: TargetEnv, module: &[u32]) -> Option<Vec<String>> {
        filled(self.profile().mode(options).by_hand.as_ref()?, env, module)
    }
}

/// `None` if the command asks for something that this module does not have.
fn filled(line: &str, env: TargetEnv, module: &[u32]) -> Option<Vec<String>> {
    let mut line = line.replace("{env}", &env.to_string());
    if line.contains("{vulkan}") {
        let env = if env == TargetEnv::Vulkan1_1Spirv1_4 { TargetEnv::Vulkan1_1 } else { env };
        line = line.replace("{vulkan}", &env.is_vulkan().then(|| env.to_string())?);
    }
    if line.contains("{stage}") {
        line = line.replace("{stage}", glsl_stage(module)?);
    }
    Some(profile::words(&line))
}

fn glsl_stage(module: &[u32]) -> Option<&'static str> {
    Some(match Module::from_words(module).ok()?.entry_points().next()?.model? {
        ExecutionModel::GLCompute => "comp",
        ExecutionModel::Fragment => "frag",
        ExecutionModel::Vertex => "vert",
        ExecutionModel::Geometry => "geom",
        ExecutionModel::TessellationControl => "tesc",
        ExecutionModel::TessellationEvaluation => "tese",
        _ => return None,
    })
}
