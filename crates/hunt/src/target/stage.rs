//! A target as a chain of stages. One description of a stage gives the command that is run, `repro.sh` and `issue.md`.

use std::sync::LazyLock;

use interp::Language;
use ir::{Op, TargetEnv};
use regex_lite::Regex;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use spirv::ExecutionModel;

use super::profile::{self, Mode, Writes};
use super::{Checker, INPUT, Installed, OUTPUT, Target, has_any};

pub(super) const OPTIONS: &str = "{options}";
const SPIRV: &str = "spv";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stage {
    /// With `{in}`, and `{out}` or `{out.EXT}`, for the files. Its `{in}` is the last `{out}` before it.
    #[serde(deserialize_with = "command")]
    pub command: Vec<String>,
    /// What it must write.
    pub writes: Writes,
    /// The built-in checker that it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checker: Option<String>,
}

/// A piece of a word of a command.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Part<'a> {
    Text(&'a str),
    Input,
    /// With its extension.
    Output(&'a str),
}

pub(crate) fn parts(word: &str) -> impl Iterator<Item = Part<'_>> {
    static PART: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\{in\}|\{out(\.[A-Za-z0-9]{1,16})?\}|[^{]+|\{").expect("the pattern is well formed")
    });
    PART.find_iter(word).map(|found| match found.as_str() {
        INPUT => Part::Input,
        OUTPUT => Part::Output(SPIRV),
        text => text.strip_prefix("{out.").map_or(Part::Text(text), |rest| Part::Output(rest.trim_end_matches('}'))),
    })
}

impl<'a> Part<'a> {
    pub fn extension(self) -> Option<&'a str> {
        if let Part::Output(extension) = self { Some(extension) } else { None }
    }
}

fn extension_in(command: &[String]) -> Option<&str> {
    command.iter().filter(|word| word.contains("{out")).flat_map(|word| parts(word)).find_map(Part::extension)
}

impl Stage {
    pub(super) fn has_output(command: &[String]) -> bool {
        extension_in(command).is_some()
    }

    /// That of its `{out}`, if it has one.
    pub(crate) fn extension(&self) -> Option<&str> {
        extension_in(&self.command)
    }

    /// The name of its `{out}`, at this place in the chain.
    pub(crate) fn output_file(&self, position: usize) -> Option<String> {
        let number = if position == 0 { String::new() } else { (position + 1).to_string() };
        Some(format!("out{number}.{}", self.extension()?))
    }

    pub(crate) fn with_files(&self, input: &str, output: &str) -> Vec<String> {
        let fill = |part| match part {
            Part::Text(text) => text,
            Part::Input => input,
            Part::Output(_) => output,
        };
        let word = |word| if str::contains(word, '{') { parts(word).map(fill).collect() } else { word.to_owned() };
        self.command.iter().map(String::as_str).map(word).collect()
    }

    pub(crate) fn built_in(&self) -> Option<&'static Checker> {
        Checker::named(self.checker.as_deref()?)
    }

    /// The built-in checker that it is, unless that is the target itself and so under test too.
    pub(crate) fn independent_checker(&self) -> Option<&'static Checker> {
        self.built_in().filter(|checker| checker.own_mode.is_none())
    }

    /// What a reader knows it by.
    pub(crate) fn name(&self) -> &str {
        let program = self.command[0].rsplit(['/', '\\']).next().unwrap_or_default();
        self.built_in().map_or(program, |checker| &checker.title)
    }
}

/// A stored command, which has at least its program.
pub(super) fn command<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<String>, D::Error> {
    Some(Vec::deserialize(from)?).filter(|words| !words.is_empty()).ok_or_else(|| D::Error::custom("it is empty"))
}

pub(super) fn commands<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<Vec<String>>, D::Error> {
    let all: Vec<Vec<String>> = Vec::deserialize(from)?;
    if all.iter().any(Vec::is_empty) { Err(D::Error::custom("one is empty")) } else { Ok(all) }
}

impl Checker {
    pub(super) fn stage(&self, installed: &Installed, env: TargetEnv, module: &[u32]) -> Option<Stage> {
        let command = [installed.command.clone(), filled(&self.run, env, module)?].concat();
        (!has_any(module, &self.lacks)).then(|| Stage {
            command,
            writes: self.writes,
            checker: Some(self.name.clone()),
        })
    }
}

impl Target {
    /// What is run on this module.
    pub(crate) fn stages(&self, options: &[String], env: TargetEnv, module: &[u32]) -> Vec<Stage> {
        let (mode, command) = (self.profile().mode(options), self.command_line(options, env, module));
        let writes = match self.profile {
            None if !self.then.is_empty() => self.writes.get().max(Writes::Text),
            None if Stage::has_output(&command) => self.writes.get(),
            _ => mode.writes,
        };
        let given = self.then.iter().map(|it| Stage { command: it.clone(), writes: Writes::Nothing, checker: None });
        let own = self.checkers(mode).filter_map(|checker| self.stage_of(checker, env, module));
        [Stage { command, writes, checker: None }].into_iter().chain(given).chain(own).collect()
    }

    /// `None` if the checker is not installed, or takes no such module.
    pub(crate) fn stage_of(&self, checker: &Checker, env: TargetEnv, module: &[u32]) -> Option<Stage> {
        let Some(options) = &checker.own_mode else {
            return checker.stage(self.installed.get(&checker.name)?, env, module);
        };
        let command = self.command_line(&profile::words(options), env, module);
        Some(Stage { command, writes: checker.writes, checker: Some(checker.name.clone()) })
    }

    /// That of the first stage.
    pub(super) fn command_line(&self, options: &[String], env: TargetEnv, module: &[u32]) -> Vec<String> {
        if self.profile.is_none() {
            return self.command.clone();
        }
        let extension = self.profile().mode(options).extension.as_ref();
        let extension = extension.map(|it| filled(it, env, module).map_or("txt".into(), |words| words.concat()));
        let output = extension.map_or(OUTPUT.into(), |extension| format!("{{out.{extension}}}"));
        let fill = |word: &String| match word == OPTIONS {
            true => options.to_vec(),
            false => vec![word.replace("{env}", &env.to_string()).replace(OUTPUT, &output)],
        };
        let device = self.device.iter().flat_map(|device| ["--device".into(), device.clone()]);
        self.command.iter().flat_map(fill).chain(device).collect()
    }

    /// A command that names its output's extension has chosen its language.
    pub(super) fn can_take(&self, mode: &Mode) -> bool {
        let is_open = self.profile.is_none() || self.is_driver() || self.command.iter().any(|it| it.contains(OUTPUT));
        is_open || extension_in(&self.command) == Some(mode.extension.as_deref().unwrap_or(SPIRV))
    }

    /// That which the extensions of a user's stages name.
    pub(super) fn language_of_files(&self) -> Option<Language> {
        let extensions = [&self.command].into_iter().chain(&self.then).filter_map(|command| extension_in(command));
        let mut languages = extensions.filter_map(|extension| match extension {
            "comp" | "frag" | "vert" => Some(Language::Glsl),
            _ => Language::ALL.into_iter().find(|language| language.name() == extension),
        });
        languages.next()
    }

    /// The same target for someone who has no spirv-morph.
    pub(crate) fn by_hand(&self) -> Target {
        let is_linked = self.is_ours() && self.profile().linked.is_some();
        let command = if is_linked { profile::words(&self.profile().run) } else { self.command.clone() };
        let installed = self.installed.iter().map(|(name, it)| (name.clone(), it.by_hand(name))).collect();
        Target { command, installed, ..self.clone() }
    }
}

/// `None` if the command asks for something that this module does not have.
fn filled(line: &str, env: TargetEnv, module: &[u32]) -> Option<Vec<String>> {
    let vulkan = if env == TargetEnv::Vulkan1_1Spirv1_4 { TargetEnv::Vulkan1_2 } else { env };
    let [glsl, slang, dxc] = names_of_stage(module).unwrap_or_default();
    let vulkan = if env.is_vulkan() { vulkan.to_string() } else { String::new() };
    let values = [("{vulkan}", &vulkan[..]), ("{stage}", glsl), ("{slang-stage}", slang), ("{dxc-stage}", dxc)];
    let fill = |line: String, (name, value): (&str, &str)| {
        (!value.is_empty() || !line.contains(name)).then(|| line.replace(name, value))
    };
    Some(profile::words(&values.into_iter().try_fold(line.to_owned(), fill)?))
}

/// Of the first entry point, for glslang, Slang and DXC.
fn names_of_stage(module: &[u32]) -> Option<[&'static str; 3]> {
    let model = *ir::binary::instructions(module).find(|inst| inst.op == Op::EntryPoint)?.operands.first()?;
    Some(match ExecutionModel::from_u32(model)? {
        ExecutionModel::GLCompute => ["comp", "compute", "cs"],
        ExecutionModel::Fragment => ["frag", "fragment", "ps"],
        ExecutionModel::Vertex => ["vert", "vertex", "vs"],
        ExecutionModel::Geometry => ["geom", "", ""],
        ExecutionModel::TessellationControl => ["tesc", "", ""],
        ExecutionModel::TessellationEvaluation => ["tese", "", ""],
        ExecutionModel::TaskEXT => ["task", "", ""],
        ExecutionModel::MeshEXT => ["mesh", "", ""],
        ExecutionModel::RayGenerationKHR => ["rgen", "", ""],
        ExecutionModel::IntersectionKHR => ["rint", "", ""],
        ExecutionModel::AnyHitKHR => ["rahit", "", ""],
        ExecutionModel::ClosestHitKHR => ["rchit", "", ""],
        ExecutionModel::MissKHR => ["rmiss", "", ""],
        ExecutionModel::CallableKHR => ["rcall", "", ""],
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_files_of_a_command_are_filled_in() {
        let command = profile::words("cc {in} -Fo={out.hlsl} {{in}} {out.} {out.a/b} ${x}");
        let stage = Stage { command, writes: Writes::Text, checker: None };
        assert_eq!(stage.output_file(1).unwrap(), "out2.hlsl");
        assert_eq!(stage.with_files("{out}", "b").join(" "), "cc {out} -Fo=b {{out}} {out.} {out.a/b} ${x}");
    }
}
