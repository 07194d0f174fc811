//! From what a user names to targets that are known to start.

use std::collections::BTreeMap;
use std::path::{self, Path};
use std::process::Command;
use std::time::Duration;

use process::{Limits, Streams};
use transform::Features;

use super::{DRIVER_COMMAND, INPUT, OUTPUT, Passes, Profile, Target, config};
use crate::{Error, Result};

/// What `--target` and `--device` say.
pub struct Choice<'a> {
    pub targets: &'a [String],
    pub device: Option<&'a str>,
}

impl Choice<'_> {
    /// Each is a built-in name, the path of a build of a built-in tool, a TOML file or a command.
    pub fn resolve(&self) -> Result<Vec<Target>> {
        let mut targets: Vec<Target> = Vec::new();
        for text in self.targets {
            if text.to_ascii_lowercase().ends_with(".toml") && !text.contains(INPUT) {
                targets.extend(config::read(text.as_ref(), self.device)?);
            } else {
                targets.push(Request { name: text, device: self.device, ..Request::default() }.resolve(text)?);
            }
        }
        match (1..targets.len()).find(|&at| targets[..at].iter().any(|other| other.name == targets[at].name)) {
            Some(at) => Err(Error::target(&targets[at].name, "it is named twice")),
            None => Ok(targets),
        }
    }
}

/// The built-in targets that work here. One that is linked in always does, and a device that is named must be there.
pub fn on_this_machine(device: Option<&str>) -> Result<Vec<Target>> {
    let resolve = |profile: &Profile| {
        let resolved = Request { name: &profile.name, device, ..Request::default() }.resolve(&profile.name);
        (resolved.is_ok() || profile.runs_shaders && device.is_some()).then_some(resolved)
    };
    Profile::all().iter().filter_map(resolve).collect()
}

/// Each target with the baseline of its name, or else with the only one that is a build of the same tool.
pub fn with_baselines(targets: Vec<Target>, baselines: Vec<Target>) -> Result<Vec<(Target, Option<Target>)>> {
    let mut pairs = Vec::from_iter(targets.into_iter().map(|target| (target, None)));
    for baseline in baselines {
        let mut same_tool = Vec::from_iter(pairs.iter_mut().filter(|(target, _)| target.profile == baseline.profile));
        if same_tool.iter().any(|(target, _)| target.name == baseline.name) {
            same_tool.retain(|(target, _)| target.name == baseline.name);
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
    pub env: BTreeMap<String, String>,
    /// Where relative paths start; empty for the working directory.
    pub folder: Option<&'a Path>,
}

impl Request<'_> {
    pub fn resolve(&self, text: &str) -> Result<Target> {
        let file_name = Path::new(text).file_name().and_then(|name| name.to_str()).unwrap_or_default();
        let is_build_of = |profile: &&Profile| match profile.is_ours() {
            true => text == profile.name,
            false => file_name.starts_with(&profile.name) && !file_name.contains(' '),
        };
        let mut target = match Profile::all().iter().find(is_build_of) {
            _ if text.contains(INPUT) => Target::new(self.name, None, self.command(text)?),
            Some(profile) if profile.is_ours() => Target::built_in(self.name, profile, None),
            Some(profile) => Target::built_in(self.name, profile, Some(self.program(text)?)),
            None => {
                let names = Vec::from_iter(Profile::all().iter().map(|profile| &profile.name[..])).join(", ");
                let command = format!("a command with {INPUT} in it, such as './my-compiler {INPUT} -o {{out}}'");
                return Err(self.error(format!("expected {names}, a .toml file, or {command}")));
            }
        };
        for checker in target.profile().modes.iter().filter_map(|mode| mode.then.as_ref()) {
            let mut names = [checker.name()].into_iter().chain(checker.other_names.iter().map(String::as_str));
            target
                .checkers
                .extend(names.find_map(|name| self.program(name).ok()).map(|at| (checker.name().into(), at)));
        }
        Target { env: self.env.clone(), ..target }.on_device(self.device).as_it_is_now()
    }

    /// Paths become absolute, so that a finding can be reproduced from anywhere.
    fn command(&self, text: &str) -> Result<Vec<String>> {
        let mut words = shell_words::split(text).map_err(|cause| self.error(cause))?;
        if let Some(word) = words.iter().find(|word| is_for_a_shell(word)) {
            return Err(self.error(format!("it is run without a shell, so put a command with `{word}` in a script")));
        }
        if let Some(name) = misspelt_file(text) {
            return Err(self.error(format!("the files are called {INPUT} and {OUTPUT}, not {{{name}}}")));
        }
        let (program, arguments) = words.split_first_mut().ok_or_else(|| self.error("the command is empty"))?;
        *program = self.program(program).map_err(|error| match program.contains('=') {
            true => self.error(format!("it is run without a shell, so write `env` before `{program}`")),
            false => error,
        })?;
        for argument in arguments {
            let file = path::absolute(self.folder.unwrap_or("".as_ref()).join(&argument)).ok();
            if let Some(file) = file.filter(|file| file.is_file()).as_deref().and_then(Path::to_str) {
                *argument = file.into();
            }
        }
        Ok(words)
    }

    fn program(&self, name: &str) -> Result<String> {
        let folder = path::absolute(self.folder.unwrap_or("".as_ref()).join(".")).map_err(|cause| self.error(cause))?;
        let search = self.env.get("PATH").map(Into::into).or_else(|| std::env::var_os("PATH"));
        let found = which::which_in(name, search, folder).ok().and_then(|path| path.to_str().map(String::from));
        found.ok_or_else(|| self.error(format!("cannot find {name}, or it is not executable")))
    }

    fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::target(self.name, cause)
    }
}

/// An operator or a redirection, which the compiler would take for a file and be blamed for.
fn is_for_a_shell(word: &str) -> bool {
    let file =
        word.trim_start_matches(['1', '2', '&']).strip_prefix(['<', '>']).map(|rest| rest.trim_start_matches('>'));
    ["|", "|&", "&&", "||"].contains(&word) || matches!(file, Some("" | INPUT | OUTPUT | "&1" | "&2" | "/dev/null"))
}

/// Such as `output`, of `{output}`. The compiler would write to a file of that name, which nothing would judge.
fn misspelt_file(text: &str) -> Option<&str> {
    const NAMES: [&str; 10] = ["i", "in", "input", "infile", "in_file", "o", "out", "output", "outfile", "out_file"];
    let opened = text.match_indices('{').filter(|&(at, _)| !text[..at].ends_with('$'));
    let mut names = opened.filter_map(|(at, _)| Some(text[at + 1..].split_once('}')?.0));
    names.find(|name| !["in", "out"].contains(name) && NAMES.contains(&name.trim().to_lowercase().as_str()))
}

impl Target {
    /// With the version, hashes and passes of the build that is there now.
    pub fn as_it_is_now(mut self) -> Result<Target> {
        let profile = self.profile();
        self.sha256 = self.hash_programs();
        if let Some(version) = &profile.linked {
            self.version.clone_from(version);
        }
        if let Some(flag) = &profile.version {
            self.version = self.ask(flag)?.lines().next().unwrap_or_default().trim().into();
        }
        if let Some(list) = &profile.passes {
            self.passes = Passes::from_help(profile, list, &self.ask(&list.help)?);
        }
        if profile.runs_shaders {
            let device = self.runner()?.device().map_err(|cause| Error::target(&self.name, cause))?;
            self.version = format!("{}, {}", device.name, device.driver);
            self.features = Features::from_names(&device.spirv_features).map_err(|it| Error::target(&self.name, it))?;
        }
        Ok(self)
    }

    fn ask(&self, flag: &str) -> Result<String> {
        let limits = Limits { time: Some(Duration::from_secs(30)), ..Limits::default() };
        let mut command = Command::new(&self.command[0]);
        let answer = process::run(command.arg(flag).envs(&self.env), &limits, Streams::Capture(1 << 20));
        let answer = answer.map_err(|cause| Error::target(&self.name, cause))?;
        Ok(answer.stdout.text() + &answer.stderr.text())
    }

    pub(crate) fn runner(&self) -> Result<vulkan::Runner> {
        let mut command = self.spawn(&self.command[0]).map_err(|cause| Error::target(&self.name, cause))?;
        command.arg(DRIVER_COMMAND);
        Ok(vulkan::Runner::new(command, self.device.as_deref()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_for_a_shell_may_hold_what_a_command_may_not() {
        for text in ["sh -c '>&2 echo ${output}; cat $0 >$1' {in} {out}", "sh --set={a} -12 '<b>' {in} --out={out}"] {
            assert!(Request::default().resolve(text).is_ok(), "{text}");
        }
    }
}
