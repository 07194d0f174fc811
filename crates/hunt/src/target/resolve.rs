//! From what a user names to targets that are known to start.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use process::{Limits, Streams};

use super::driver::{self, Driver};
use super::stage::OPTIONS;
use super::{INPUT, OUTPUT, Passes, Profile, Target, config};
use crate::{Error, Result};

/// What `--target`, `--device` and `--compile-only` say.
#[derive(Default)]
pub struct Choice<'a> {
    pub targets: &'a [String],
    pub device: Option<&'a str>,
    pub compile_only: bool,
}

impl Choice<'_> {
    pub(super) fn request<'a>(&'a self, name: &'a str) -> Request<'a> {
        Request { name, device: self.device, compile_only: self.compile_only, ..Request::default() }
    }

    /// The built-in compilers that are here, and every driver. `warn` is told of a driver that is of no use. A device
    /// that is named must be there, and is the only one.
    pub fn on_this_machine(&self, warn: impl Fn(Error)) -> Result<Vec<Target>> {
        let compilers = Profile::all().iter().filter(|profile| !profile.is_driver);
        let compilers = compilers.filter_map(|profile| self.request(&profile.name).resolve(&profile.name).ok());
        let drivers = driver::on_this_machine(&self.request("vulkan"))?;
        Ok(compilers.chain(drivers.into_iter().filter_map(|driver| driver.map_err(&warn).ok())).collect())
    }

    /// Each is a built-in name, the path of a build of a built-in tool, a TOML file or a command.
    pub fn resolve(&self) -> Result<Vec<Target>> {
        let mut targets: Vec<Target> = Vec::new();
        for text in self.targets {
            if text.to_ascii_lowercase().ends_with(".toml") && !text.contains(INPUT) {
                targets.extend(config::read(text.as_ref(), self)?);
            } else {
                targets.push(self.request(text).resolve(text)?);
            }
        }
        match (1..targets.len()).find(|&at| targets[..at].iter().any(|other| other.name == targets[at].name)) {
            Some(at) => Err(Error::target(&targets[at].name, "it is named twice")),
            None => Ok(targets),
        }
    }
}

/// Each target with the baseline of its name, or else with the only one that is a build of the same tool.
pub fn with_baselines(targets: Vec<Target>, baselines: Vec<Target>) -> Result<Vec<(Target, Option<Target>)>> {
    let mut pairs = Vec::from_iter(targets.into_iter().map(|target| (target, None)));
    for baseline in baselines {
        let mut same_tool = Vec::from_iter(pairs.iter_mut().filter(|(target, _)| target.profile == baseline.profile));
        if same_tool.iter().any(|(target, _)| target.name == baseline.name) {
            same_tool.retain(|(target, _)| target.name == baseline.name);
        } else if same_tool.iter().any(|(target, _)| target.driver == baseline.driver) {
            same_tool.retain(|(target, _)| target.driver == baseline.driver);
        }
        let cause = match &mut same_tool[..] {
            [(_, place @ None)] => {
                *place = Some(baseline);
                continue;
            }
            [] => "no target is a build of the same tool as this baseline",
            [_] => "its target has a baseline already",
            _ => "it could be the baseline of several targets; in a .toml file, give it the name of one",
        };
        return Err(Error::target(&baseline.name, cause));
    }
    Ok(pairs)
}

#[derive(Default)]
pub(super) struct Request<'a> {
    pub name: &'a str,
    pub device: Option<&'a str>,
    pub compile_only: bool,
    /// The tool that it is said to be a build of.
    pub like: Option<&'a Profile>,
    pub env: BTreeMap<String, String>,
    /// Where relative paths start; empty for the working directory.
    pub folder: Option<&'a Path>,
}

impl Request<'_> {
    pub fn resolve(&self, text: &str) -> Result<Target> {
        let file_name = Path::new(text).file_name().and_then(|name| name.to_str()).unwrap_or_default();
        let is_build_of = |profile: &&Profile| match profile.is_driver {
            true => text == profile.name,
            false => file_name.starts_with(&profile.name) && !file_name.contains(' '),
        };
        let target = match (self.like, Profile::all().iter().find(is_build_of)) {
            (Some(profile), _) => self.build_of(profile, text)?,
            _ if text.contains(INPUT) => Target::new(self.name, None, self.command(text)?),
            _ if let Some(driver) = Driver::named(text) => return driver.resolve(self),
            (_, Some(profile)) if text == profile.name && (profile.is_driver || profile.linked.is_some()) => {
                Target::built_in(self.name, profile, Vec::new())
            }
            (_, Some(profile)) => Target::built_in(self.name, profile, vec![self.program(text)?]),
            // A driver that has no profile goes by the name that `targets` gives it.
            _ if let Some(found) = driver::unlisted(self, text) => return found,
            _ => {
                let names = Vec::from_iter(Profile::all().iter().map(|profile| &profile.name[..])).join(", ");
                let command = format!("a command with {INPUT} in it, such as './my-compiler {INPUT} -o {{out}}'");
                let driver = "a driver that `spirv-morph targets` lists";
                return Err(self.error(format!("expected {names}, {driver}, a .toml file, or {command}")));
            }
        };
        self.settle(target).refreshed()
    }

    pub fn settle(&self, target: Target) -> Target {
        let compile_only = self.compile_only && target.is_driver();
        Target { env: self.env.clone(), compile_only, ..target }.on_device(self.device)
    }

    /// The text starts the tool, or else is a whole command.
    fn build_of(&self, profile: &Profile, text: &str) -> Result<Target> {
        let mut words = self.program(text).map_or_else(|_| self.command(text), |program| Ok(vec![program]))?;
        if !text.contains(INPUT) {
            return Ok(Target::built_in(self.name, profile, words));
        }
        if profile.run.contains(OPTIONS) && !words.iter().any(|word| word == OPTIONS) {
            words.push(OPTIONS.into());
        }
        let target = Target::new(self.name, Some(profile), words);
        match target.modes().is_empty() {
            true => Err(self.error(format!("it needs an {OUTPUT} of a kind that {} writes", profile.name))),
            false => Ok(target),
        }
    }

    pub fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::target(self.name, cause)
    }
}

impl Target {
    /// With the version, hashes and passes of the build that is there now.
    pub(crate) fn refreshed(mut self) -> Result<Target> {
        let profile = self.profile();
        self.sha256 = self.hash_programs();
        self.installed = self.find_checkers();
        match (&profile.linked, &profile.version) {
            (Some(linked), _) if self.is_ours() => self.version.clone_from(&linked.version),
            (_, Some(flag)) => self.version = self.ask(flag)?.lines().next().unwrap_or_default().trim().into(),
            _ => {}
        }
        if let Some(list) = &profile.passes {
            self.passes = Passes::from_help(profile, list, &self.ask(&list.help)?);
        }
        if profile.is_driver { self.with_its_device() } else { Ok(self) }
    }

    fn ask(&self, flag: &str) -> Result<String> {
        let limits = Limits { time: Some(Duration::from_secs(30)), ..Limits::default() };
        let mut command = Command::new(&self.command[0]);
        command.args(self.command[1..].iter().take_while(|word| !word.contains('{')));
        let answer = process::run(command.arg(flag).envs(&self.env), &limits, Streams::Capture(1 << 20));
        let answer = answer.map_err(|cause| Error::target(&self.name, cause))?;
        Ok(answer.stdout.text() + &answer.stderr.text())
    }
}
