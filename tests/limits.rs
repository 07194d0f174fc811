//! A module past a limit is refused, and one that is only absurd is handled, in a gigabyte of address space.

#![cfg(target_os = "linux")]

mod common;

use std::process::Command;

use common::{Folder, Ran, assert_has};

const DEEP: usize = 100_000;

const COMMANDS: [&str; 9] = [
    "fuzz in -o out.spv",
    "fuzz choose.spvasm -o out.spv --donors in --only add_function --steps 5 --seed 1",
    "replay in steps -o out.spv",
    "shrink in steps -o out.spv -- true",
    "reduce in -o out.spv -- true",
    "run in",
    "run in --on vulkan",
    "compare choose.spvasm in",
    "hunt in --target naga --seed 1 --variants 1",
];

fn folder_with(module: impl AsRef<[u8]>) -> Folder {
    let folder = Folder::with(&["tests/hunt/choose"]);
    folder.write("in", module);
    folder.write("steps", "");
    folder
}

#[track_caller]
fn limited(folder: &Folder, status: i32, program: &str, line: &str) -> Ran {
    let shell = ["-c", r#"ulimit -v 1048576 && exec "$@""#, "sh", program];
    folder.run(status, Command::new("sh").args(shell).args(line.split(' ')))
}

#[track_caller]
fn morph(folder: &Folder, status: i32, line: &str) -> Ran {
    limited(folder, status, env!("CARGO_BIN_EXE_spirv-morph"), line)
}

#[track_caller]
fn every_command_refuses(module: impl AsRef<[u8]>, cause: &str) {
    let folder = folder_with(module);
    for line in COMMANDS {
        assert_has(&morph(&folder, 2, line).stderr, cause);
    }
    assert_has(&limited(&folder, 1, env!("CARGO_BIN_EXE_spirv-fuzz"), "in -o out.spv --replay=steps").stderr, cause);
}

/// A binary, which is much quicker to read.
fn shader(declarations: &str, body: &str) -> Vec<u8> {
    let text = format!(
        "OpCapability Shader OpCapability Int64 OpMemoryModel Logical GLSL450
         OpEntryPoint GLCompute %main \"main\" OpExecutionMode %main LocalSize 1 1 1
         %void = OpTypeVoid %signature = OpTypeFunction %void %bool = OpTypeBool %true = OpConstantTrue %bool
         %t0 = OpTypeInt 32 0 %one = OpConstant %t0 1 {declarations}
         %main = OpFunction %void None %signature %entry = OpLabel {body} OpReturn OpFunctionEnd"
    );
    ir::binary::bytes(&ir::text::assemble(&text, ir::Version::V1_3).unwrap())
}

fn with_variable(declarations: &str, ty: &str) -> Vec<u8> {
    let variable = format!("%pointer = OpTypePointer Private {ty} %variable = OpVariable %pointer Private");
    shader(&format!("{declarations} {variable}"), &format!("%value = OpLoad {ty} %variable OpStore %variable %value"))
}

/// In `level`, `@` stands for the type of the level below.
fn nested_types(depth: usize, level: &str) -> Vec<u8> {
    let declare = |below| format!("%t{} = {}\n", below + 1, level.replace('@', &format!("%t{below}")));
    with_variable(&(0..depth).map(declare).collect::<String>(), &format!("%t{depth}"))
}

fn open_selection(n: usize) -> String {
    format!("OpSelectionMerge %m{n} None OpBranchConditional %true %b{n} %m{n} %b{n} = OpLabel\n")
}

fn close_selection(n: usize) -> String {
    format!("OpBranch %m{n} %m{n} = OpLabel\n")
}

fn nested_selections(depth: usize) -> Vec<u8> {
    shader("", &(0..depth).map(open_selection).chain((0..depth).rev().map(close_selection)).collect::<String>())
}

#[test]
fn the_id_bound_is_limited() {
    let header = [0x0723_0203, 0x0001_0300, 0, 4_000_000_000, 0];
    every_command_refuses(ir::binary::bytes(&header), "the id bound 4000000000 is over the limit of 4194303");
    every_command_refuses("; Bound: 4000000000\nOpCapability Shader", "is not an id bound up to 4194303");
    every_command_refuses("%4000000000 = OpTypeVoid", "is outside the range of ids");
}

#[test]
fn nesting_is_limited() {
    every_command_refuses(nested_types(DEEP, "OpTypeStruct @"), "nested more than 255 deep");
    every_command_refuses(nested_types(DEEP, "OpTypeArray @ %one"), "nested deeper than the limit of 1023");
    every_command_refuses(nested_selections(DEEP), "nested more than 1023 deep");
}

#[test]
fn sizes_are_limited() {
    let folder = folder_with(shader("", ""));
    folder.write("steps", "\n");
    for (name, mebibytes, cause) in [
        ("steps", 65, "over the limit of 64 MiB for a binary sequence"),
        ("in", 65, "over the limit of 64 MiB as a binary"),
        ("in", 8192, "over the limit of 256 MiB"),
    ] {
        std::fs::File::options().write(true).open(folder.path(name)).unwrap().set_len(mebibytes << 20).unwrap();
        assert_has(&morph(&folder, 2, "replay in steps -o out.spv").stderr, cause);
    }
}

#[test]
fn huge_types_are_fuzzed_but_not_run() {
    let array = "%wide = OpTypeInt 64 0 %length = OpConstant %wide 4294967296 %array = OpTypeArray %t0 %length";
    for (module, cause) in [
        (with_variable(array, "%array"), "scalars"),
        (with_variable("%length = OpConstant %t0 4294967295 %array = OpTypeArray %t0 %length", "%array"), "scalars"),
        (nested_types(200, "OpTypeStruct @ @"), "scalars"),
        (nested_types(1023, "OpTypeArray @ %one"), "types over 255 deep"),
    ] {
        let folder = folder_with(module);
        morph(&folder, 0, "fuzz in -o out.spv --seed 1 --steps 500");
        morph(&folder, 0, "replay in out.transformations -o out.spv");
        assert_has(&morph(&folder, 2, "run in").stderr, cause);
    }
}

#[test]
fn long_and_deep_code_within_the_limits_is_read_and_run() {
    let in_a_row: String = (0..DEEP).map(|n| open_selection(n) + &close_selection(n)).collect();
    let call = |n| {
        format!(
            "%c{n} = OpFunctionCall %void %f{n} OpReturn OpFunctionEnd %f{n} = OpFunction %void None %signature %l{n} = OpLabel\n"
        )
    };
    for module in [shader("", &in_a_row), shader("", &(0..DEEP).map(call).collect::<String>()), nested_selections(1023)]
    {
        let folder = folder_with(&module);
        morph(&folder, 0, "replay in steps -o out.spv");
        assert!(folder.read("out.spv") == module);
        morph(&folder, 0, "run in");
    }
}
