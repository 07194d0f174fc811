//! Finding a checker, as a program or as a library.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::ffi::OsStr;
use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use process::{Limits, Streams};

use crate::tools::Tool;
use crate::{COMMAND, OWN_NAME};

/// Names the file of Slang's library.
const SLANG: &str = "SPIRV_MORPH_SLANG";
/// Names the folder of npm's `webgpu`.
const WEBGPU: &str = "SPIRV_MORPH_WEBGPU";

const UNKNOWN: &str = "of an unknown version";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Found {
    /// The words that replace the program's name in a command line: its absolute path, or, where there is only a
    /// library, `spirv-morph resident ...`, which runs that once.
    pub command: Vec<String>,
    pub version: String,
}

/// How to run the checker `name` here: its program if there is one, or else its library, which is looked for in
/// `../lib` or `../node_modules` of each folder on `PATH`. `search` is used in place of `PATH`.
pub fn find(name: &str, search: Option<&OsStr>) -> Option<Found> {
    let search = search.map(OsStr::to_owned).or_else(|| env::var_os("PATH")).unwrap_or_default();
    let tool = Tool::named(name);
    if let Some(program) = program(name, &search) {
        let version = version_of(&program, tool.map_or("--version", Tool::version_flag));
        let version = version.unwrap_or_else(|| format!("{name} {UNKNOWN}"));
        return Some(Found { command: vec![program.to_str()?.to_owned()], version });
    }
    let (files, version) = match tool? {
        Tool::Slangc => slang(&search)?,
        Tool::Tint => tint(&search)?,
        Tool::SpirvVal | Tool::SpirvOpt | Tool::Glslang => return None,
    };
    let words = [Some(OWN_NAME), Some(COMMAND), Some(name)].into_iter().chain(files.iter().map(|file| file.to_str()));
    Some(Found { command: words.map(|word| word.map(String::from)).collect::<Option<_>>()?, version })
}

fn program(name: &str, search: &OsStr) -> Option<PathBuf> {
    path::absolute(which::which_in(name, Some(search), env::current_dir().ok()?).ok()?).ok()
}

fn version_of(program: &Path, flag: &str) -> Option<String> {
    let limits = Limits { time: Some(Duration::from_secs(30)), ..Limits::default() };
    let finished = process::run(Command::new(program).arg(flag), &limits, Streams::Capture(4096)).ok()?;
    let printed = finished.outcome.is_success().then(|| finished.stdout.text() + &finished.stderr.text())?;
    printed.lines().map(str::trim).find(|line| !line.is_empty()).map(String::from)
}

/// What `variable` names, or else `relative` beside one of the folders of `search`.
fn installed(variable: &str, relative: &str, search: &OsStr) -> Option<PathBuf> {
    let found = match env::var_os(variable).filter(|value| !value.is_empty()) {
        Some(named) => Some(PathBuf::from(named)).filter(|named| named.exists()),
        None => env::split_paths(search).find_map(|bin| Some(bin.parent()?.join(relative)).filter(|it| it.exists())),
    };
    path::absolute(found?).ok()
}

fn slang(search: &OsStr) -> Option<(Vec<PathBuf>, String)> {
    let library = installed(SLANG, &format!("lib/{DLL_PREFIX}slang-compiler{DLL_SUFFIX}"), search)?;
    // A release's file is named as `libslang-compiler.so.0.2026.12` is.
    let file = library.canonicalize().ok()?;
    let name = file.file_name()?.to_string_lossy();
    let release = name.split_once(".0.").map_or(UNKNOWN, |(_, release)| release.trim_end_matches(DLL_SUFFIX));
    Some((vec![library], format!("Slang {release}")))
}

fn tint(search: &OsStr) -> Option<(Vec<PathBuf>, String)> {
    let (node, package) = (program("node", search)?, installed(WEBGPU, "node_modules/webgpu", search)?);
    let manifest: serde_json::Value = serde_json::from_slice(&fs::read(package.join("package.json")).ok()?).ok()?;
    let version = format!("Tint of npm webgpu {}", manifest["version"].as_str().unwrap_or(UNKNOWN));
    Some((vec![node, package], version))
}
