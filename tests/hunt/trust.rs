//! What a finding rests on, and what must not become one.

use crate::common::{Folder, assert_has};
use crate::{CORRECT, CRASH};

#[test]
fn a_finding_keeps_the_learned_facts_and_inputs_that_it_rests_on() {
    // Only a block that is known to be dead can be given an exit.
    let folder = Folder::with_bug(CORRECT);
    folder.script("planted", r#"if spirv-dis "$1" | grep -q OpUnreachable; then echo "no way out"; exit 1; fi"#);
    let hunt = "hunt choose.spvasm --target cc.toml --only replace_branch_from_dead_block_with_exit \
        --variants 20 --no-generate --seed 1 --jobs 1";
    folder.morph(0, &format!("{hunt} --no-learning --out unlearned"));

    folder.morph(1, hunt);
    let (path, finding) = folder.only_finding("hunt");
    assert_eq!(finding["rests_on_facts"], true);
    assert_has(&folder.text(&format!("{path}/original.facts")), "blockIsDeadFact");
    assert_has(&folder.text(&format!("{path}/issue.md")), "alike only on the inputs in `original.inputs.json`");
    folder.morph(0, &format!("replay {path}/original.spv {path}/variant.transformations --strict -o again.spv"));
    assert_eq!(folder.read("again.spv"), folder.read(&format!("{path}/variant.spv")));
}

#[test]
fn a_rule_of_wgsl_is_no_finding_in_naga() {
    let folder = Folder::with(&["tests/hunt/choose"]);
    let with_empty_struct = folder.text("choose.spvasm").replace("%Data = ", "%Empty = OpTypeStruct\n%Data = ");
    folder.write("empty.spvasm", with_empty_struct);
    folder.morph(0, "hunt . --target naga --only split_block --variants 3 --seed 1 --jobs 1");
    assert_eq!(folder.json("hunt/summary.json")["targets"]["naga"]["shaders_left_out"], 1);
}

#[test]
fn an_environment_that_is_newer_than_a_tool_accuses_nobody() {
    let folder = Folder::with(&["shaders/heap-sort"]);
    let old = |tool: &str, message: &str| {
        let script =
            format!(r#"case "$*" in *vulkan1.4*) echo "error: {message}" >&2; exit 1 ;; esac; exec {tool} "$@""#);
        folder.script(&format!("{tool}-old"), &script);
    };
    old("spirv-opt", "Invalid value passed to --target-env");
    old("spirv-val", "Unrecognized target env: vulkan1.4");
    let hunt = "hunt heap-sort.spv --target ./spirv-opt-old --target-env vulkan1.4 --variants 1 --seed 1";
    assert_has(&folder.morph(2, hunt).stderr, "does not support it");
    assert_has(&folder.morph(2, &format!("{hunt} --validator ./spirv-val-old")).stderr, "too old to know vulkan1.4");
}

#[test]
fn wrong_glsl_is_a_finding_only_if_it_stays_wrong_without_constants_to_fold() {
    let folder = Folder::with(&["tests/hunt/sign"]);
    let hunt = |status, out, is_right: &str| {
        let script = format!(
            r##"[ $# -gt 2 ] || exit 0
            for out; do :; done
            if {is_right}; then word=0; else word=1; fi
            echo "#version 460
            layout(local_size_x = 1) in;
            layout(set = 0, binding = 0) buffer Data {{ int word; }};
            void main() {{ word = $word; }}" >"$out""##
        );
        folder.script("spirv-cross", &script);
        folder.morph(
            status,
            &format!("hunt sign.spvasm --target ./spirv-cross --variants 12 --steps 0 --no-generate --seed 1 -o {out}"),
        );
    };
    hunt(0, "folded", r#"spirv-dis "$1" | grep -q OpLoad"#);
    hunt(1, "wrong", "false");
    assert_eq!(folder.only_finding("wrong").1["kind"], "wrong-result");
}

#[test]
fn a_validator_that_crashes_on_a_module_neither_ends_the_hunt_nor_accuses_anyone() {
    let folder = Folder::with_bug(CRASH);
    let crash = r#"for last; do :; done; spirv-dis "$last" | grep -q OpLogicalNot && kill -s ABRT $$"#;
    folder.script("val", &format!(r#"[ "$1" = --version ] || {{ {crash}; }}; exec spirv-val "$@""#));
    folder.hunt(0, "--variants 6 --validator ./val");
    let summary = folder.json("hunt/summary.json");
    assert!(summary["targets"]["cc"]["unconfirmed"].as_u64().unwrap() > 0 && summary["faults"] == 0, "{summary}");
    folder.plant(CORRECT);
    folder.hunt(0, "--variants 6 --validator ./val --out correct");
    assert_eq!(folder.json("correct/summary.json")["targets"]["cc"]["passed"], 6);
}
