//! What the tests of single shaders and those of scenes share.

use pipeline::Allowed;
use std::process::Command;

/// `stage` is a file's extension, such as `comp`.
pub fn glslang(stage: &str, source: &str) -> Vec<u32> {
    let folder = tempfile::tempdir().unwrap();
    let (input, output) = (folder.path().join(format!("shader.{stage}")), folder.path().join("shader.spv"));
    std::fs::write(&input, source).unwrap();
    let built = Command::new("glslang").args(["--target-env", "vulkan1.2", "-o"]).args([&output, &input]).output();
    let built = built.expect("glslang is not on PATH; run scripts/test");
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stdout));
    ir::binary::words(&std::fs::read(output).unwrap()).unwrap()
}

pub fn floats(values: &[f32]) -> Vec<u32> {
    values.iter().map(|value| value.to_bits()).collect()
}

pub fn exact(words: &[u32]) -> Vec<Allowed> {
    words.iter().copied().map(Allowed::Exact).collect()
}
