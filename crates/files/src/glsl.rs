//! Shaders that are given as GLSL, and `glslang`, which compiles them.

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use ir::{TargetEnv, Version};
use process::{Limits, Streams};

use crate::{Error, glsl_stage};

pub(crate) const TIME_LIMIT: Duration = Duration::from_secs(60);

/// These need SPIR-V 1.4.
const NEWER_STAGES: [&str; 8] = ["mesh", "task", "rgen", "rint", "rahit", "rchit", "rmiss", "rcall"];

pub(crate) struct Complaint {
    /// Of the source, counted from 1.
    pub line: Option<usize>,
    pub cause: String,
}

impl<T: std::fmt::Display> From<T> for Complaint {
    fn from(cause: T) -> Complaint {
        Complaint { line: None, cause: cause.to_string() }
    }
}

/// The binary module of a file whose name tells its stage.
pub fn compile_file(path: &Path, env: Option<TargetEnv>) -> Result<Vec<u8>, Error> {
    let compiled = || {
        let source = std::path::absolute(path).and_then(|source| source.metadata().map(|_| source))?;
        let stage = glsl_stage(path).ok_or("the name has no extension of a stage, such as .comp")?;
        let default = if NEWER_STAGES.contains(&stage) { TargetEnv::Vulkan1_2 } else { TargetEnv::Vulkan1_1 };
        let env = env.filter(|&env| env.is_vulkan() && env != TargetEnv::Vulkan1_1Spirv1_4).unwrap_or(default);
        let bytes = crate::read(&source).map_err(|error| error.cause)?;
        match crate::text::decode(&bytes) {
            text if text.as_bytes() == bytes => compile(&source, None, stage, env, TIME_LIMIT),
            // glslang takes neither UTF-16 nor every end of a line.
            text => compile(copy_of(&text)?.as_ref(), source.parent(), stage, env, TIME_LIMIT),
        }
    };
    compiled().map_err(|Complaint { line, cause }| match line {
        Some(line) => Error::new(path, format_args!("line {line}: {cause}")),
        None => Error::new(path, cause),
    })
}

/// `stage` is an extension, such as `comp`.
pub(crate) fn compile_text(text: &str, stage: &str, env: TargetEnv, time: Duration) -> Result<Vec<u8>, Complaint> {
    compile(copy_of(text)?.as_ref(), None, stage, env, time)
}

fn copy_of(text: &str) -> std::io::Result<impl AsRef<Path> + use<>> {
    let mut file = process::scratch()?.tempfile()?;
    file.write_all(text.as_bytes()).map(|()| file)
}

/// What the source includes is also looked for in `folder`.
fn compile(
    source: &Path,
    folder: Option<&Path>,
    stage: &str,
    env: TargetEnv,
    time: Duration,
) -> Result<Vec<u8>, Complaint> {
    let glslang = ["glslang", "glslangValidator"].iter().find_map(|name| which::which(name).ok());
    let mut command = Command::new(glslang.ok_or("this is GLSL, and glslang is not on PATH to compile it")?);
    let vulkan = match env {
        TargetEnv::Universal(Version::V1_0) => TargetEnv::Vulkan1_0,
        TargetEnv::Universal(Version::V1_5) => TargetEnv::Vulkan1_2,
        TargetEnv::Universal(Version::V1_6) => TargetEnv::Vulkan1_3,
        TargetEnv::Universal(_) | TargetEnv::Vulkan1_1Spirv1_4 => TargetEnv::Vulkan1_1,
        vulkan => vulkan,
    };
    command.args(["-V", "-S", stage, "--target-env", &vulkan.to_string()]);
    if vulkan.version() != env.version() {
        command.args(["--target-env", &format!("spirv{}", env.version())]);
    }
    command.args(folder.map(|folder| OsString::from_iter(["-I".as_ref(), folder.as_os_str()])));
    let output = process::scratch()?.tempfile()?;
    command.arg("-o").arg(output.path()).arg(source);
    let finished =
        process::run(&mut command, &Limits { time: Some(time), ..Limits::default() }, Streams::Capture(2048))?;
    if finished.outcome.is_success() {
        return Ok(crate::read(output.path())?);
    }
    let printed = finished.stdout.text() + &finished.stderr.text();
    let complaint = printed.lines().find(|line| line.contains("ERROR")).unwrap_or(printed.trim());
    let placed = complaint.strip_prefix(&format!("ERROR: {}:", source.display())).and_then(|rest| rest.split_once(':'));
    let (line, complaint) = placed.map_or((None, complaint), |(line, rest)| (line.parse().ok(), rest.trim()));
    Err(Complaint { line, cause: format!("glslang {}: {complaint}", finished.outcome) })
}
