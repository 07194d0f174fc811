//! Real drivers: finding them, and hunting in those that cannot run a shader.

use std::process::Command;

use crate::common::{Folder, assert_has};
use crate::{CORRECT, installed, morph};

const HUNT: &str = "hunt choose.spvasm --only split_block --variants 8 --no-generate --seed 1 --jobs 1";

fn with_drivers(manifests: &[&str], line: &str) -> Command {
    let optional = manifests.iter().map(|name| installed(&format!("share/vulkan/icd.d/{name}_icd.json")));
    let lavapipe = std::env::var("VK_DRIVER_FILES").ok().filter(|_| manifests.len() > 1);
    let mut command = morph();
    command
        .args(line.split(' '))
        .env("VK_DRIVER_FILES", Vec::from_iter(lavapipe.into_iter().chain(optional)).join(":"));
    command
}

#[test]
fn a_device_that_runs_nothing_is_hunted_compile_only() {
    let shim = installed("lib/libamdgpu_noop_drm_shim.so");
    let null_device = [("RADV_FORCE_FAMILY", "navi21")];
    for variables in [&null_device[..], &[("LD_PRELOAD", &shim), ("AMDGPU_GPU_ID", "navi21")]] {
        let folder = Folder::with_bug(CORRECT);
        let mut hunt = with_drivers(&["radeon"], &format!("{HUNT} --target vulkan"));
        assert_has(&folder.run(0, hunt.envs(variables.iter().copied())).stderr, "it is hunted compile-only");
        let tally = &folder.json("hunt/summary.json")["targets"]["vulkan"];
        assert_eq!([&tally["judged"], &tally["not_judged"]["the driver only builds pipelines"]], [0, 8]);
    }
}

#[test]
fn every_driver_is_found_and_named() {
    let folder = Folder::with_bug(CORRECT);
    let listed = folder.run(0, &mut with_drivers(&["vk_swiftshader", "radeon"], "targets")).stdout;
    let (found, missing) = listed.split_once("Not found:").unwrap();
    ["\nlavapipe  llvmpipe", "\nswiftshader  SwiftShader", "\nradv  ", "chips: navi21, ", "polaris10", "naga  naga 3"]
        .iter()
        .for_each(|it| assert_has(found, it));
    assert_has(missing, "Xcode");

    let line = format!("{HUNT} --target lavapipe --target swiftshader --target radv");
    folder.run(0, &mut with_drivers(&["vk_swiftshader", "radeon"], &line));
    let tallies = &folder.json("hunt/summary.json")["targets"];
    let counts = ["lavapipe", "swiftshader", "radv"].map(|name| [&tallies[name]["passed"], &tallies[name]["judged"]]);
    assert_eq!(counts, [[8, 8], [8, 8], [8, 0]]);
    assert_has(&folder.morph(2, "hunt --target radv").stderr, "no device of radv was found. It is part of Mesa");
}

#[test]
fn compile_only_judges_no_result() {
    let folder = Folder::with_bug(CORRECT);
    folder.write("cc.toml", "[targets.cc]\nrun = 'vulkan'\ncompile_only = true");
    folder.morph(0, &format!("{HUNT} --target cc.toml"));
    folder.morph(0, &format!("{HUNT} --target vulkan --compile-only"));
    let tallies = &folder.json("hunt/summary.json")["targets"];
    assert_eq!(["cc", "vulkan"].map(|name| &tallies[name]["not_judged"]["the driver only builds pipelines"]), [8, 8]);
}

#[test]
fn a_shader_of_any_stage_reaches_a_driver() {
    let folder = Folder::with(&[]);
    folder.write("in/a.vert", "#version 450\nlayout(location = 0) in vec4 at;\nvoid main() { gl_Position = at; }");
    folder.write("in/b.tesc", "#version 450\nlayout(vertices = 3) out;\nvoid main() { gl_TessLevelInner[0] = 2.0; }");
    folder.morph(0, "hunt in --target vulkan --only split_block --variants 4 --seed 1 --jobs 1");
    let tally = &folder.json("hunt/summary.json")["targets"]["vulkan"];
    assert_eq!([&tally["passed"], &tally["judged"], &tally["shaders_left_out"]], [4, 2, 0]);
}

#[test]
fn a_failed_check_of_radvs_is_a_finding_though_it_goes_on() {
    let folder = Folder::with_bug(CORRECT);
    // No small shader is known to fail one. So RADV prints the shader, which has those words as a name.
    let named = "OpName %data \"ACO ERROR: planted\"\nOpDecorate %Data Block";
    folder.write("choose.spvasm", folder.text("choose.spvasm").replace("OpDecorate %Data Block", named));
    folder.write("cc.toml", "[targets.cc]\nrun = 'radv'\nenv = { RADV_DEBUG = 'shaders' }");
    folder.run(1, &mut with_drivers(&["radeon"], &format!("{HUNT} --target cc.toml")));
    let (path, finding) = folder.only_finding("hunt");
    assert_has(finding["title"].as_str().unwrap(), "ACO ERROR: planted");
    let issue = folder.text(&format!("{path}/issue.md"));
    ["ACO_DEBUG=validateir,validatera", "It was found with RADV_FORCE_FAMILY=navi21", "It shows on ", "polaris10"]
        .iter()
        .for_each(|it| assert_has(&issue, it));
    assert_has(&folder.text(&format!("{path}/test.amber")), "PIPELINE compute");
    folder.run(1, &mut with_drivers(&["radeon"], "recheck hunt"));
}

#[test]
fn a_switch_shows_which_part_of_a_driver_is_at_fault() {
    let folder = Folder::with_bug(CORRECT);
    folder.plant_in_driver("radv", "BAD_CHIP = 'bonaire'");
    let mut hunt = with_drivers(&["radeon"], &format!("{HUNT} --target driver.toml"));
    folder.run(1, hunt.env("RADV_FORCE_FAMILY", "bonaire"));
    let (path, finding) = folder.only_finding("hunt");
    assert_eq!(finding["evidence"]["switches"], serde_json::json!(["RADV_DEBUG=llvm"]));
    assert_has(&folder.text(&format!("{path}/issue.md")), "RADV_DEBUG=llvm, which turns off all of ACO");
    // The finding knows its chip.
    folder.run(1, &mut with_drivers(&["radeon"], "recheck hunt"));
}
