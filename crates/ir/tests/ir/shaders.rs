//! Real shaders of every stage, with and without debug information, survive being read and written.

use crate::{SHADERS, common};

use std::path::{Path, PathBuf};
use std::process::Command;

const STAGES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stages");

fn check(file: &Path, bytes: &[u8]) {
    common::round_trip(bytes).unwrap_or_else(|error| panic!("{}: {error}", file.display()));
}

fn check_compiled(sources: &[PathBuf], flags: &[&str]) {
    assert!(!sources.is_empty());
    let binary = tempfile::NamedTempFile::new().unwrap();
    for source in sources {
        let output = Command::new("glslang").arg("-V").args(flags).arg(source).arg("-o").arg(binary.path()).output();
        let output = output.expect("cannot start glslang: run scripts/test");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
        check(source, &std::fs::read(&binary).unwrap());
    }
}

#[test]
fn shipped_binaries() {
    let files = common::files(SHADERS, &["spv"]);
    assert!(!files.is_empty());
    files.iter().for_each(|file| check(file, &std::fs::read(file).unwrap()));
}

#[test]
fn shipped_sources_with_line_information() {
    check_compiled(&common::files(SHADERS, &["comp", "frag"]), &["-g", "--target-env", "vulkan1.1"]);
}

#[test]
fn shipped_sources_with_non_semantic_debug_information() {
    check_compiled(&common::files(SHADERS, &["comp", "frag"]), &["-gVS", "--target-env", "vulkan1.1"]);
}

#[test]
fn mesh_task_and_ray_stages() {
    let sources = common::files(STAGES, &["mesh", "task", "rcall", "rgen"]);
    assert_eq!(sources.len(), 4);
    check_compiled(&sources, &["--target-env", "vulkan1.2"]);
    check_compiled(&sources, &["-gVS", "--target-env", "vulkan1.3"]);
}

#[test]
fn recent_extensions() {
    let sources = common::files(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/modern"), &["spvasm"]);
    assert!(!sources.is_empty());
    for source in sources {
        let bytes =
            spirv_morph_ir::binary::bytes(&common::spirv_as(&std::fs::read_to_string(&source).unwrap()).unwrap());
        common::tool("spirv-val", &["--target-env", "vulkan1.3", "-"], &bytes).unwrap();
        check(&source, &bytes);
    }
}

/// The judge calls a compiler's output malformed on the verifier's word.
#[test]
fn what_an_optimiser_makes_of_the_shipped_binaries() {
    for file in common::files(SHADERS, &["spv"]) {
        for recipe in ["-O", "-Os"] {
            check(
                &file,
                &common::tool("spirv-opt", &[recipe, "-", "-o", "-"], &std::fs::read(&file).unwrap()).unwrap(),
            );
        }
    }
}
