//! A TOML file of named targets.

use std::collections::BTreeMap;
use std::path::Path;

use ir::TargetEnv;
use serde::Deserialize;
use transform::Features;

use super::profile::words;
use super::resolve::Request;
use super::{Choice, INPUT, OUTPUT, Profile, Stage, Target};
use crate::Result;
use crate::error::At;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    targets: BTreeMap<String, Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    /// Whatever `--target` takes.
    run: String,
    like: Option<String>,
    #[serde(default)]
    then: Vec<String>,
    compile_only: Option<bool>,
    device: Option<String>,
    options: Option<Vec<String>>,
    seconds: Option<f64>,
    memory_mb: Option<u64>,
    #[serde(default)]
    env: BTreeMap<String, String>,
    target_env: Option<String>,
    features: Option<Vec<String>>,
    through: Option<interp::Language>,
    #[serde(default)]
    unsupported: Vec<String>,
}

pub(super) fn read(path: &Path, choice: &Choice) -> Result<Vec<Target>> {
    let File { targets } = toml::from_str(&files::read_text(path)?).at(path)?;
    if targets.is_empty() {
        return Err("it names no target").at(path);
    }
    let resolve = |(name, entry): (String, Entry)| {
        entry.check().map_err(|cause| format!("targets.{name}.{cause}")).at(path)?;
        let features = entry.features.map(Features::from_names).transpose();
        let features = features.map_err(|cause| format!("targets.{name}.features: {cause}")).at(path)?;
        let request = Request {
            name: &name,
            device: entry.device.as_deref().or(choice.device),
            compile_only: choice.compile_only || entry.compile_only == Some(true),
            like: entry.like.as_deref().and_then(Profile::named),
            env: entry.env,
            folder: path.parent(),
        };
        let mut target = request.resolve(entry.run.trim()).map_err(|error| error.in_file(path))?;
        let then = entry.then.iter().map(|line| request.command(line).map_err(|error| error.in_file(path)));
        if entry.compile_only == Some(true) && !target.is_driver() {
            return Err(format!("targets.{name}.compile_only: it is for a driver")).at(path);
        }
        if !entry.then.is_empty() {
            if !Stage::has_output(&target.command) {
                return Err(format!("targets.{name}.then: `run` has no {OUTPUT} for a further stage to take")).at(path);
            }
            target.then = then.collect::<Result<_>>()?;
            target = target.refreshed()?;
        }
        if let Some(all) = entry.options {
            if all.is_empty() || target.profile.is_none() || target.is_driver() {
                return Err(format!("targets.{name}.options: expected some, for a built-in compiler")).at(path);
            }
            target.given_modes = all.iter().map(|options| words(options)).collect();
        }
        target.seconds = entry.seconds;
        target.memory_mb = entry.memory_mb.unwrap_or(target.memory_mb);
        target.unsupported.extend(entry.unsupported);
        target.features = features.unwrap_or(target.features);
        Ok(Target { target_env: entry.target_env, through: entry.through, ..target })
    };
    targets.into_iter().map(resolve).collect()
}

impl Entry {
    fn check(&self) -> Result<(), String> {
        let is_variable = |name: &str| {
            name.starts_with(|first: char| !first.is_ascii_digit())
                && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
        };
        if self.seconds.is_some_and(|seconds| !(0.001..=1e6).contains(&seconds)) {
            Err("seconds: expected a number from 0.001 to 1000000".into())
        } else if self.like.as_deref().is_some_and(|like| Profile::named(like).is_none_or(|it| it.is_driver)) {
            let compilers = Profile::all().iter().filter(|profile| !profile.is_driver).map(|profile| &profile.name[..]);
            Err(format!("like: expected one of {}", Vec::from_iter(compilers).join(", ")))
        } else if let Some(line) = self.then.iter().find(|line| !line.contains(INPUT)) {
            Err(format!("then: {line:?} has no {INPUT}"))
        } else if self.memory_mb == Some(0) {
            Err("memory_mb: expected a number above 0".into())
        } else if self.unsupported.iter().any(|words| words.trim().is_empty()) {
            Err("unsupported: an empty message would match every failure".into())
        } else if let Some(Err(cause)) = self.target_env.as_deref().map(str::parse::<TargetEnv>) {
            Err(format!("target_env: {cause}"))
        } else if let Some(name) = self.env.keys().find(|name| !is_variable(name)) {
            Err(format!("env: {name:?} is not the name of a variable"))
        } else {
            Ok(())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn features_of(entry: &str) -> Result<Features> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(file.path(), format!("[targets.mine]\nrun = 'naga'\n{entry}")).unwrap();
        Ok(read(file.path(), &Choice::default())?.remove(0).features)
    }

    #[test]
    fn a_list_of_features_replaces_the_tools_own() {
        assert!(features_of("").unwrap().has_capability(spirv::Capability::Int64));
        assert_eq!(features_of("features = ['Int8', 'spv1.3']").unwrap().to_string(), "Int8,spv1.3");
        let error = features_of("features = ['Int9']").unwrap_err().to_string();
        assert!(error.contains("targets.mine.features: `Int9`"), "{error}");
    }
}
