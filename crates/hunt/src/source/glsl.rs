//! Shaders that are given as GLSL, and `glslang`, which compiles them.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use ir::TargetEnv;
use process::{Limits, Streams};

use crate::Result;
use crate::error::At;

/// These need SPIR-V 1.4.
const NEWER_STAGES: [&str; 8] = ["mesh", "task", "rgen", "rint", "rahit", "rchit", "rmiss", "rcall"];

fn glslang() -> Option<String> {
    ["glslang", "glslangValidator"].iter().find_map(|name| which::which(name).ok()?.into_os_string().into_string().ok())
}

pub(super) fn compile(path: &Path, env: Option<TargetEnv>) -> Result<Vec<u8>> {
    let glslang = glslang().ok_or("this is GLSL, and glslang is not on PATH to compile it").at(path)?;
    let source = std::path::absolute(path).and_then(|source| source.metadata().map(|_| source)).at(path)?;
    let stage = files::glsl_stage(path).ok_or("the name has no extension of a stage, such as .comp").at(path)?;
    let default = if NEWER_STAGES.contains(&stage) { TargetEnv::Vulkan1_2 } else { TargetEnv::Vulkan1_1 };
    let env = env.filter(|&env| env.is_vulkan() && env != TargetEnv::Vulkan1_1Spirv1_4).unwrap_or(default);
    let output = process::scratch().and_then(|scratch| scratch.tempfile()).at(&std::env::temp_dir())?;
    let mut command = Command::new(glslang);
    command.args(["-V", "-S", stage, "--target-env", &env.to_string(), "-o"]).arg(output.path()).arg(source);
    let limits = Limits { time: Some(Duration::from_secs(60)), ..Limits::default() };
    let finished = process::run(&mut command, &limits, Streams::Capture(2048)).at(path)?;
    if !finished.outcome.is_success() {
        let printed = finished.stdout.text() + &finished.stderr.text();
        let complaint = printed.lines().find(|line| line.contains("ERROR")).unwrap_or(printed.trim());
        return Err(format!("glslang {}: {complaint}", finished.outcome)).at(path);
    }
    Ok(files::read(output.path())?)
}
