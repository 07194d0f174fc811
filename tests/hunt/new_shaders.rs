//! Generated shaders and mutants reach what no step does.

use serde_json::{Value, json};

use crate::common::{Folder, assert_has};

/// The one kind of step adds no operation.
const HUNT: &str = "hunt --target cc.toml --only split_block --steps 3 --seed 1 --jobs 1";

/// Holds a compiler that copies its input, unless that has this text.
fn with_bug(trigger: &str, bug: &str) -> Folder {
    let folder = Folder::with_bug("");
    let text = folder.text("planted").replace("OpLogicalNot; then :", &format!("'{trigger}'; then {bug}"));
    folder.write("planted", text);
    folder
}

fn tally(folder: &Folder, hunt: &str) -> Value {
    folder.json(&format!("{hunt}/summary.json"))["targets"]["cc"].clone()
}

#[test]
fn a_generated_shader_is_cut_to_the_part_that_fails_and_the_cause_is_then_avoided() {
    // No built-in shader has an image.
    let folder = with_bug("OpTypeImage", "echo 'no images' >&2; kill -s ABRT $$");
    folder.morph(0, &format!("{HUNT} --variants 40 --no-generate --out given"));
    assert_has(&folder.morph(1, &format!("{HUNT} --variants 200")).stderr, "generated ones");
    let (path, finding) = folder.only_finding("hunt");
    assert_eq!((&finding["origin"], &finding["steps"]), (&json!("generated"), &json!([])));
    assert!(finding["instructions"]["original"].as_u64().unwrap() < 300, "{finding}");
    folder.repro(0, &path);
    assert_eq!(folder.json("hunt/summary.json")["variants"], 200);

    folder.morph(1, &format!("{HUNT} --variants 200 --no-steering --out unsteered"));
    let [steered, unsteered] = ["hunt", "unsteered"].map(|hunt| tally(&folder, hunt)["failed"].as_u64().unwrap());
    assert!(3 * steered < 2 * unsteered, "{steered} and {unsteered}");
}

#[test]
fn a_wrong_result_of_many_generated_shaders_is_one_finding() {
    let folder = with_bug("OpSRem", "rewrite 's/OpSRem/OpIAdd/'");
    folder.morph(1, &format!("{HUNT} --variants 110"));
    let (path, finding) = folder.only_finding("hunt");
    assert_eq!((&finding["origin"], &finding["kind"]), (&json!("generated"), &json!("wrong-result")));
    assert_has(&folder.text(&format!("{path}/reduced.spvasm")), "SRem");
    folder.repro(0, &path);
}

#[test]
fn a_mutant_reaches_the_bug_beside_what_a_shader_tests() {
    let folder = with_bug("Op[US]GreaterThan", "echo 'error: cannot compare' >&2; exit 1");
    folder.morph(0, &format!("{HUNT} choose.spvasm --variants 20 --no-generate --out given"));
    assert_has(&folder.morph(1, &format!("{HUNT} choose.spvasm --variants 120")).stderr, "mutants");
    let (path, finding) = folder.only_finding("hunt");
    assert_eq!(finding["origin"], "mutant");
    assert_has(finding["shader"].as_str().unwrap(), "choose.spvasm (mutant ");
    folder.repro(0, &path);
}

#[test]
fn a_compiler_that_only_copies_passes_every_new_shader() {
    let folder = Folder::with(&[]);
    folder.write("cc.toml", "[targets.cc]\nrun = 'cp {in} {out}'\nfeatures = ['all']\n");
    folder.morph(0, "hunt --target cc.toml --steps 30 --seed 1 --variants 300");
    let tally = tally(&folder, "hunt");
    assert_eq!((&tally["passed"], &folder.json("hunt/summary.json")["faults"]), (&json!(300), &json!(0)));
    assert!(tally["judged"].as_u64().unwrap() > 240, "{tally}");
}

#[test]
fn new_shaders_keep_to_the_environment_that_is_named() {
    let folder = with_bug("Version: 1.[1-6]", "echo 'error: too new' >&2; exit 1");
    folder.morph(0, &format!("{HUNT} --variants 60 --target-env vulkan1.0"));
    assert_eq!(tally(&folder, "hunt")["passed"], 60);
}
