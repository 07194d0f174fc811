//! What is known of each built-in tool. It is all in `profiles.toml`, and nothing else asks which tool a target is.
//!
//! A tool that is added there is a name for `--target`, is hunted when it is on `PATH`, and has its `repro.sh` and
//! `issue.md`:
//!
//! ```toml
//! [[tool]]
//! name = "spirv-link"
//! run = "spirv-link --target-env {env} {options} {in} -o {out}"
//! version = "--version"
//! features = "Int64,Float64,spv1.6"
//! modes = [{ options = "", writes = "spirv" }, { options = "--verify-ids", writes = "spirv" }]
//! ```

use std::collections::BTreeMap;
use std::sync::LazyLock;

use interp::Language;
use serde::{Deserialize, Serialize};

/// A `[[tool]]` of `profiles.toml`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Profile {
    /// That of its program. A path whose file name starts with it is a build of it.
    pub name: String,
    /// Its command, with `{in}`, `{out}`, `{options}` for those of a mode, and `{env}` for the target environment.
    pub run: String,
    /// The flag that has it print its version.
    pub version: Option<String>,
    /// Where someone who lacks it finds it.
    pub get: String,
    /// The build of it that is part of spirv-morph, which needs code too.
    pub linked: Option<Linked>,
    /// Whether it stays alive and gives results instead of a file. Its options are variables.
    pub is_driver: bool,
    /// What steps and new shaders may use for it, as `--features` takes them.
    pub features: String,
    /// The language that it takes a shader through. It is not blamed for what that cannot say.
    pub through: Option<Language>,
    /// A failure that the first has too is put down to the code that all share.
    pub modes: Vec<Mode>,
    /// For an optimiser.
    pub passes: Option<PassList>,
    /// Words by which its own errors say "not supported". They are too loose to excuse a crash.
    pub limits: Vec<String>,
    /// Whose way of wording errors it has, where their cause takes code to find.
    pub messages: Option<Dialect>,
    /// How a message starts by which it refuses its own form of a module, and not the module. Such messages may differ
    /// for one bug.
    pub own_validator: Option<String>,
    /// Words that show an abort to be one of its own errors.
    pub aborts_after: Vec<String>,
}

/// A way to run a tool that can fail on an unchanged shader independently of the others.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Mode {
    /// They take the place of `{options}`. In a tool with passes, none stands for a random list of them.
    pub options: String,
    /// `spirv`, `text` or `nothing`.
    pub writes: Writes,
    /// That of the file which it writes, if that is text. `{stage}` is glslang's name for the shader's stage.
    pub extension: Option<String>,
    /// In place of the tool's, if it loses more than the other modes do.
    pub through: Option<Language>,
    /// The further stages, by the names in `checkers.toml`. Of each list, the first that is installed is taken.
    pub then: Vec<Vec<String>>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Linked {
    /// Its command, which starts with `spirv-morph`.
    pub run: String,
    /// That of the crate, which findings name.
    pub version: String,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Dialect {
    Naga,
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

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct PassList {
    /// The flag that has it list its passes, and those of each recipe.
    pub help: String,
    /// The flags of those that keep the behaviour and the bindings of any valid module. Random lists are of these.
    pub safe: Vec<String>,
    /// Half of the random lists start with these.
    pub prelude: Vec<String>,
    /// By another name of a pass, the one that findings give it.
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

    /// A mode goes by its first option. Any others are passes, or ask for text that no checker is known to read.
    pub fn mode(&self, options: &[String]) -> &Mode {
        static OTHER: LazyLock<Mode> = LazyLock::new(|| Mode { writes: Writes::Text, ..Mode::default() });
        let is_asked_for = |mode: &&Mode| mode.options.split(' ').next().is_some_and(|it| options.contains(&it.into()));
        let without_options = || self.modes.iter().find(|mode| mode.options.is_empty());
        self.modes.iter().find(is_asked_for).or_else(without_options).unwrap_or(&OTHER)
    }
}

impl Mode {
    /// Such as `hlsl`.
    pub fn label(&self) -> &str {
        self.options.split(' ').next().unwrap_or_default().trim_start_matches('-')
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
            assert!(profile.is_driver || profile.run.starts_with(&profile.name), "{}", profile.name);
        }
        let naga = Profile::named("naga").unwrap().linked.as_ref().unwrap().version.replace("naga ", "\"=");
        assert!(include_str!("../../Cargo.toml").contains(&naga));
    }

    #[test]
    fn options_of_the_users_own_get_the_checkers_of_their_language() {
        let checkers = |options| Profile::named("spirv-cross").unwrap().mode(&words(options)).then.concat();
        assert_eq!(checkers("--shader-model 60 --hlsl"), ["dxc", "slang"]);
        assert!(checkers("--es --version 310").is_empty());
    }
}
