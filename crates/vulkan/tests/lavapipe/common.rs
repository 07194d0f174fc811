//! Lavapipe, glslang and `spirv-val`, which `scripts/test` provides.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use pipeline::Stage;
use process::Limits;
use spirv_morph_vulkan::Runner;

pub const WORKER: &str = env!("CARGO_BIN_EXE_vulkan-worker");

pub fn runner_of(command: Command) -> Runner {
    let mut runner = Runner::new(command, Some("llvmpipe"));
    runner.device().expect("run the tests with scripts/test, which provides lavapipe");
    runner
}

pub fn runner() -> Runner {
    runner_of(Command::new(WORKER))
}

/// It has lavapipe log the LLVM IR that it generates. The runner gets a copy of what is printed, since it waits for the
/// end of that after each shader.
#[cfg(unix)]
pub fn dumping_runner(log: &Path) -> Runner {
    let (worker, log) = (process::quote(WORKER), process::quote(log.to_str().unwrap()));
    runner_of(process::shell(format!("{{ GALLIVM_DEBUG=ir {worker} 2>&1 >&3 | tee /dev/stderr >>{log}; }} 3>&1")))
}

pub fn patient() -> Limits {
    Limits { time: Some(Duration::from_secs(120)), ..Limits::default() }
}

pub fn read_module(path: &Path) -> Vec<u32> {
    ir::binary::words(&fs::read(path).unwrap()).unwrap()
}

pub fn glsl(stage: &str, source: &str) -> Vec<u32> {
    glsl_for("vulkan1.2", stage, source)
}

pub fn glsl_for(env: &str, stage: &str, source: &str) -> Vec<u32> {
    let folder = tempfile::tempdir().unwrap();
    let (input, output) = (folder.path().join(format!("shader.{stage}")), folder.path().join("shader.spv"));
    fs::write(&input, format!("#version 460\n{source}")).unwrap();
    let built = Command::new("glslang").args(["-V", "--target-env", env, "-o"]).args([&output, &input]).output();
    let built = built.expect("run the tests with scripts/test, which provides glslang");
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stdout));
    read_module(&output)
}

#[track_caller]
pub fn assert_valid(words: &[u32]) {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, ir::binary::bytes(words)).unwrap();
    let judged = Command::new("spirv-val").args(["--target-env", "vulkan1.2"]).arg(file.path()).output().unwrap();
    assert!(judged.status.success(), "{}", String::from_utf8_lossy(&judged.stderr));
}

pub fn stage(words: &[u32]) -> Stage {
    Stage::new(words).unwrap()
}
