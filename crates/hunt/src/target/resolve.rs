//! From what a user names to targets that are known to start.

use std::collections::BTreeMap;
use std::path::{self, Path};
use std::process::Command;
use std::time::Duration;

use process::{Limits, Streams};
use transform::Features;

use super::{DRIVER_COMMAND, INPUT, OUTPUT, Target, Tool, config, naga, spirv_opt};
use crate::{Error, Result};

const BUILT_IN: [&str; 4] = ["naga", "spirv-opt", "spirv-cross", "vulkan"];

/// What `--target` and `--device` say.
pub struct Choice<'a> {
    pub targets: &'a [String],
    pub device: Option<&'a str>,
}

impl Choice<'_> {
    /// Each is a built-in name, the path of a `spirv-opt` or `spirv-cross`, a TOML file or a command.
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

/// The built-in targets that work here. There is always naga, and a device that is named must be there.
pub fn on_this_machine(device: Option<&str>) -> Result<Vec<Target>> {
    let resolve = |name| match (Request { name, device, ..Request::default() }).resolve(name) {
        Err(_) if name != "vulkan" || device.is_none() => None,
        resolved => Some(resolved),
    };
    BUILT_IN.into_iter().filter_map(resolve).collect()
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
        let (tool, version) = match text {
            _ if text.contains(INPUT) => (self.command(text)?, String::new()),
            "naga" => (Tool::Naga, naga::VERSION.into()),
            "vulkan" => (Tool::Vulkan { device: self.device.map(String::from) }, String::new()),
            _ if file_name.starts_with("spirv-opt") && !file_name.contains(' ') => {
                let program = self.program(text)?;
                let passes = spirv_opt::Passes::from_help(&self.ask(&program, "--help")?);
                let version = first_line(&self.ask(&program, "--version")?);
                (Tool::SpirvOpt { program, passes }, version)
            }
            _ if file_name.starts_with("spirv-cross") && !file_name.contains(' ') => {
                let program = self.program(text)?;
                let version = first_line(&self.ask(&program, "--revision")?);
                (Tool::SpirvCross { program, glslang: crate::glsl::glslang() }, version)
            }
            _ => {
                let names = BUILT_IN.join(", ");
                let command = format!("a command with {INPUT} in it, such as './my-compiler {INPUT} -o {{out}}'");
                return Err(self.error(format!("expected {names}, a .toml file, or {command}")));
            }
        };
        let mut target = Target { env: self.env.clone(), ..Target::new(self.name, tool, version) };
        if target.is_driver() {
            let device = target.runner()?.device().map_err(|cause| self.error(cause))?;
            target.version = format!("{}, {}", device.name, device.driver);
            target.features = Features::from_names(&device.spirv_features).map_err(|cause| self.error(cause))?;
        }
        Ok(target)
    }

    /// Paths become absolute, so that a finding can be reproduced from anywhere.
    fn command(&self, text: &str) -> Result<Tool> {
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
        Ok(Tool::Command { words })
    }

    fn program(&self, name: &str) -> Result<String> {
        let folder = path::absolute(self.folder.unwrap_or("".as_ref()).join(".")).map_err(|cause| self.error(cause))?;
        let search = self.env.get("PATH").map(Into::into).or_else(|| std::env::var_os("PATH"));
        let found = which::which_in(name, search, folder).ok().and_then(|path| path.to_str().map(String::from));
        found.ok_or_else(|| self.error(format!("cannot find {name}, or it is not executable")))
    }

    fn ask(&self, program: &str, flag: &str) -> Result<String> {
        let limits = Limits { time: Some(Duration::from_secs(30)), ..Limits::default() };
        let answer = process::run(Command::new(program).arg(flag).envs(&self.env), &limits, Streams::Capture(1 << 20));
        answer.map(|answer| answer.stdout.text() + &answer.stderr.text()).map_err(|cause| self.error(cause))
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

fn first_line(text: &str) -> String {
    text.lines().next().unwrap_or_default().trim().into()
}

impl Target {
    pub(crate) fn runner(&self) -> Result<vulkan::Runner> {
        let device = if let Tool::Vulkan { device } = &self.tool { device.as_deref() } else { None };
        let mut command = self.command("").map_err(|cause| Error::target(&self.name, cause))?;
        command.arg(DRIVER_COMMAND);
        Ok(vulkan::Runner::new(command, device))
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
