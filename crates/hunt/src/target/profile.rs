//! What is known of each built-in tool. It is all in `profiles.toml`, and nothing else asks which tool a target is.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use interp::Language;
use serde::{Deserialize, Serialize};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Profile {
    pub name: String,
    pub run: String,
    /// The flag that has it print its version.
    pub version: Option<String>,
    /// The version of a compiler that is part of spirv-morph.
    pub linked: Option<String>,
    /// Whether it is a driver, which stays alive and gives results instead of a file.
    pub runs_shaders: bool,
    pub features: String,
    pub through: Option<Language>,
    pub modes: Vec<Mode>,
    pub passes: Option<PassList>,
    /// Words by which its own errors say "not supported". They are too loose to excuse a crash.
    pub limits: Vec<String>,
    /// How a message starts by which it refuses its own form of a module, and not the module.
    pub own_validator: Option<String>,
    /// Words that show an abort to be one of its own errors.
    pub aborts_after: Vec<String>,
}

/// A way to run a tool that can fail on an unchanged shader independently of the others.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Mode {
    /// In a tool with passes, none stands for a random list of them.
    pub options: String,
    pub writes: Writes,
    pub then: Option<Checker>,
    /// The same compilation for someone who has no spirv-morph.
    pub by_hand: Option<String>,
}

/// What a stage must leave in `{out}`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Writes {
    #[default]
    Nothing,
    Text,
    Spirv,
}

/// A further stage, which compiles text back to SPIR-V. It is left out where it is not installed.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Checker {
    pub run: String,
    pub other_names: Vec<String>,
    /// The statuses by which it blames the text. What else goes wrong in it is not the target's fault.
    pub rejects_with: Vec<i32>,
    /// If it is known to fold constants wrongly, the errors that can come of that.
    pub misfolds: Option<Vec<String>>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct PassList {
    /// The flag that has it list its passes, and those of each recipe.
    pub help: String,
    pub safe: Vec<String>,
    pub prelude: Vec<String>,
    pub other_names: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct File {
    tool: Vec<Profile>,
}

static BUILT_IN: LazyLock<File> =
    LazyLock::new(|| toml::from_str(include_str!("profiles.toml")).expect("the profiles are well formed"));

/// Of a user's command, of which nothing is known.
pub(super) static COMMAND: LazyLock<Profile> =
    LazyLock::new(|| Profile { modes: vec![Mode::default()], ..Profile::default() });

impl Profile {
    pub fn all() -> &'static [Profile] {
        &BUILT_IN.tool
    }

    pub fn named(name: &str) -> Option<&'static Profile> {
        Profile::all().iter().find(|profile| profile.name == name)
    }

    /// Whether only `spirv-morph` itself can run it.
    pub fn is_ours(&self) -> bool {
        self.linked.is_some() || self.runs_shaders
    }

    /// Any other options are passes, and so of the mode without options.
    pub fn mode(&self, options: &[String]) -> &Mode {
        let with = |options: &[String]| self.modes.iter().find(|mode| words(&mode.options) == options);
        with(options).or_else(|| with(&[])).unwrap_or(&self.modes[0])
    }
}

impl Checker {
    pub fn name(&self) -> &str {
        self.run.split(' ').next().unwrap_or_default()
    }
}

pub(super) fn words(line: &str) -> Vec<String> {
    line.split_whitespace().map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_profile_is_whole() {
        for profile in Profile::all() {
            assert!(profile.run.contains("{in}") && !profile.modes.is_empty(), "{}", profile.name);
            assert!(profile.features.parse::<transform::Features>().is_ok(), "{}", profile.name);
            assert!(profile.is_ours() || profile.run.starts_with(&profile.name), "{}", profile.name);
        }
        let naga = Profile::named("naga").unwrap().linked.as_ref().unwrap().replace("naga ", "\"=");
        assert!(include_str!("../../Cargo.toml").contains(&naga));
    }
}
