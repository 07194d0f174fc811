//! Lavapipe and glslang, which `scripts/test` provides.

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

pub fn patient() -> Limits {
    Limits { time: Some(Duration::from_secs(120)), ..Limits::default() }
}

pub fn read_module(path: &Path) -> Vec<u32> {
    ir::binary::words(&fs::read(path).unwrap()).unwrap()
}

pub fn glsl(stage: &str, source: &str) -> Vec<u32> {
    let folder = tempfile::tempdir().unwrap();
    let (input, output) = (folder.path().join(format!("shader.{stage}")), folder.path().join("shader.spv"));
    fs::write(&input, format!("#version 460\n{source}")).unwrap();
    let built =
        Command::new("glslang").args(["-V", "--target-env", "vulkan1.2", "-o"]).args([&output, &input]).output();
    let built = built.expect("run the tests with scripts/test, which provides glslang");
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stdout));
    read_module(&output)
}

pub fn stage(words: &[u32]) -> Stage {
    Stage::new(words).unwrap()
}
