//! The programs that a library can stand in for.

mod glslang;
mod slang;
mod spirv_opt;
mod spirv_tools;
mod spirv_val;
mod tint;

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::library::Libraries;

#[derive(Serialize, Deserialize)]
pub(crate) struct Exit {
    pub(crate) status: u8,
    pub(crate) printed: String,
}

/// An open library, which takes the command lines of its program.
///
/// Its status, messages and files must be the program's own, byte for byte, whatever it has run before: a verdict must
/// not depend on whether a worker gave it. So it declines any flag or input that it is not sure to treat alike, which
/// only costs a run of the program.
pub(crate) trait StandIn {
    /// The error says why it declines.
    fn run(&mut self, args: &[String]) -> Result<Exit, String>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tool {
    SpirvVal,
    SpirvOpt,
    Glslang,
    Slangc,
    Tint,
}

impl Tool {
    pub(crate) fn named(name: &str) -> Option<Tool> {
        let name = if name == "glslangValidator" { "glslang" } else { name };
        let all = [Tool::SpirvVal, Tool::SpirvOpt, Tool::Glslang, Tool::Slangc, Tool::Tint];
        all.into_iter().find(|tool| tool.name() == name)
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Tool::SpirvVal => "spirv-val",
            Tool::SpirvOpt => "spirv-opt",
            Tool::Glslang => "glslang",
            Tool::Slangc => "slangc",
            Tool::Tint => "tint",
        }
    }

    pub(crate) fn version_flag(self) -> &'static str {
        if self == Tool::Slangc { "-v" } else { "--version" }
    }

    /// The names under which the program may be linked to the library that does its work.
    pub(crate) fn library(self) -> Option<&'static [&'static str]> {
        match self {
            Tool::SpirvVal => Some(&["libSPIRV-Tools.so", "libSPIRV-Tools-shared.so"]),
            Tool::SpirvOpt => Some(&["libSPIRV-Tools-opt.so"]),
            Tool::Glslang => Some(&["libglslang.so"]),
            Tool::Slangc => Some(&["libslang-compiler.so"]),
            Tool::Tint => None,
        }
    }

    /// Past this time a worker saves next to nothing, and a hang would be waited for twice.
    pub(crate) fn time_limit(self) -> Duration {
        match self {
            Tool::SpirvVal | Tool::SpirvOpt => Duration::from_secs(1),
            Tool::Glslang => Duration::from_secs(3),
            Tool::Slangc | Tool::Tint => Duration::from_secs(10),
        }
    }

    /// Splits `TOOL FILE... ARGUMENTS...`, for the tools that are run where there is no program.
    pub(crate) fn without_program(words: &[String]) -> Option<(Tool, Vec<PathBuf>, &[String])> {
        let (name, rest) = words.split_first()?;
        let tool = Tool::named(name)?;
        let (files, args) = match tool {
            Tool::Slangc => rest.split_at_checked(1)?,
            Tool::Tint => rest.split_at_checked(2)?,
            Tool::SpirvVal | Tool::SpirvOpt | Tool::Glslang => return None,
        };
        Some((tool, files.iter().map(PathBuf::from).collect(), args))
    }

    /// Whether a worker can do what a process of its own does.
    pub(crate) fn can_stay_for(self, args: &[String]) -> bool {
        self != Tool::Slangc || slang::can_stay_for(args)
    }

    /// `files` are its libraries, with the program first for `spirv-opt`. For Tint they are Node and `webgpu`.
    pub(crate) fn open(self, files: &[PathBuf]) -> Result<Box<dyn StandIn>, String> {
        Ok(match self {
            Tool::SpirvVal => Box::new(spirv_val::SpirvVal::new(&Libraries::open(files)?)?),
            Tool::SpirvOpt => {
                let (program, libraries) = files.split_first().ok_or("no program is given")?;
                Box::new(spirv_opt::SpirvOpt::new(program, &Libraries::open(libraries)?)?)
            }
            Tool::Glslang => Box::new(glslang::Glslang::new(&Libraries::open(files)?)?),
            Tool::Slangc => Box::new(slang::Slang::new(&Libraries::open(files)?)?),
            Tool::Tint => Box::new(tint::Tint::start(files)?),
        })
    }
}

fn unknown(argument: &str) -> String {
    format!("the library cannot honour `{argument}`")
}

/// Sets an argument that may be given only once.
fn set_once<'a>(place: &mut Option<&'a str>, value: Option<&'a str>) -> Result<(), String> {
    let value = value.ok_or("the last argument lacks its value")?;
    // `-` is the standard input or output.
    if value.starts_with('-') || place.replace(value).is_some() { Err(unknown(value)) } else { Ok(()) }
}

fn read(path: &str) -> Result<Vec<u8>, String> {
    std::fs::read(path).map_err(|error| format!("cannot read {path}: {error}"))
}

fn write_words(path: &str, words: &[u32]) -> Result<(), String> {
    std::fs::write(path, bytemuck::cast_slice(words)).map_err(|error| format!("cannot write {path}: {error}"))
}
