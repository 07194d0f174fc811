//! A compiler with one bug gives one finding, which lasts as long as the bug.

use std::fs;

use serde_json::json;

use crate::common::{Folder, assert_has};
use crate::{CORRECT, CRASH, MISCOMPILATION, REJECTION, morph};

const MOVED: &str = "-it's $(moved) \"away\"";

/// Gives the finding's output.
#[track_caller]
fn check(folder: &Folder, kind: &str, signature: &str) -> String {
    folder.hunt(1, "--variants 8");
    let (path, finding) = folder.only_finding("hunt");
    assert_eq!((&finding["kind"], &finding["progress"]), (&json!(kind), &json!("finished")));
    assert_has(finding["signature"].as_str().unwrap(), signature);
    assert_eq!(finding["key_kinds"], json!(["swap_conditional_branch_operands"]));
    // The step may name a place that a split has made.
    assert!(finding["steps"].as_array().unwrap().len() <= 3, "{finding}");
    assert!(finding["count"].as_u64().unwrap() > 1, "{finding}");
    assert_eq!(finding["count"], folder.json("hunt/summary.json")["targets"]["cc"]["failed"]);
    folder.morph(0, &format!("replay {path}/original.spv {path}/variant.transformations -o again.spv --strict"));
    assert_eq!(folder.read("again.spv"), folder.read(&format!("{path}/variant.spv")));
    let page = folder.text(&format!("hunt/report/findings/{}.html", finding["id"].as_str().unwrap()));
    assert_has(&page, "Negates the condition");
    let (before, steps) = page.split_once("id=\"steps\"").unwrap();
    assert!(
        before.find("id=\"module\"").unwrap() < before.find("id=\"output\"").unwrap() && !steps.contains("<section")
    );
    assert_has(steps.split("class=\"assembly added\">").nth(1).unwrap().lines().next().unwrap(), "OpLogicalNot");
    assert_has(finding["title"].as_str().unwrap(), "OpLogicalNot");
    assert!(finding["instructions"]["reduced"].as_u64().unwrap() < 32, "{finding}");
    let output = folder.text(&format!("{path}/output.txt"));

    fs::rename(folder.path(&path), folder.path(MOVED)).unwrap();
    folder.repro(0, MOVED);
    folder.run(1, morph().args(["recheck", "--", MOVED]));
    folder.plant(CORRECT);
    folder.repro(1, MOVED);
    assert_has(&folder.run(0, morph().args(["recheck", "--", MOVED])).stdout, "gone");
    fs::remove_file(folder.path("planted")).unwrap();
    folder.repro(2, MOVED);
    folder.run(125, morph().args(["recheck", "--", MOVED]));
    output
}

#[test]
fn a_crash() {
    assert_has(&check(&Folder::with_bug(CRASH), "crash", "SIGABRT: cannot fold # in #"), "cannot fold %");
}

#[test]
fn a_segfault_is_a_crash_whatever_was_warned_of() {
    let folder = Folder::with_bug("echo 'warning: unsupported hint ignored'; kill -s SEGV $$");
    folder.hunt(1, "--variants 4");
    assert_eq!(folder.only_finding("hunt").1["kind"], "crash");
    folder.plant("echo 'unsupported negation'; kill -s ABRT $$");
    folder.hunt(0, "--variants 4 --out aborts");
}

#[test]
fn a_hang() {
    let folder = Folder::with_bug("while :; do echo still going; sleep 0.1; done");
    folder.write("cc.toml", folder.text("cc.toml") + "seconds = 1");
    assert_has(&check(&folder, "hang", "does not end"), "still going");
}

#[test]
fn a_rejection() {
    check(&Folder::with_bug(REJECTION), "rejected", "no rule for a negation");
}

#[test]
fn an_invalid_output() {
    let folder = Folder::with_bug("rewrite 's/OpLogicalNot/OpFNegate/'");
    assert_has(&check(&folder, "invalid-output", "FNegate"), "The validator rejects its output");
    assert_has(&folder.text(&format!("{MOVED}/issue.md")), "\nspirv-val --target-env vulkan1.1 out.spv\n");
}

#[test]
fn an_output_that_is_no_longer_spirv() {
    check(&Folder::with_bug(r#": >"$out"; exit"#), "invalid-output", "its output is not SPIR-V");
}

#[test]
fn an_output_that_is_missing() {
    check(&Folder::with_bug("exit 0"), "invalid-output", "it writes no output");
}

#[test]
fn an_intermittent_crash_is_reduced_and_has_its_rate() {
    let folder = Folder::with_bug("echo >>calls; [ $(($(wc -l <calls) % 3)) -eq 0 ] && kill -s SEGV $$");
    assert_has(&folder.hunt(1, "--variants 8").stdout, "in 8 of 24 runs");
    let (path, finding) = folder.only_finding("hunt");
    assert!(
        finding["steps"].as_array().unwrap().len() <= 3 && finding["instructions"]["reduced"].is_u64(),
        "{finding}"
    );
    for _ in 0..3 {
        folder.repro(0, &path);
        folder.morph(1, "recheck hunt");
    }
    folder.plant(CORRECT);
    folder.repro(1, &path);
}

#[test]
fn a_failure_that_reducing_meets_is_a_case_of_its_own() {
    // Every variant has the store, and the smallest module of the first bug has none.
    let other = r#"spirv-dis "$in" | grep -q OpStore || { echo "error: nothing is stored"; exit 1; }"#;
    let folder = Folder::with_bug(&format!("{other}\n{CRASH}"));
    let printed = folder.hunt(1, "--variants 4").stdout;
    assert_has(&printed, "nothing is stored");
    let crash = folder.names("hunt/findings").into_iter().find(|id| id.contains("crash")).unwrap();
    assert_has(&folder.text(&format!("hunt/findings/{crash}/reduced.spvasm")), "OpStore");
}

#[cfg(target_os = "linux")]
#[test]
fn an_output_without_end() {
    let folder = Folder::with_bug(r#"exec yes >"$out""#);
    folder.write("cc.toml", folder.text("cc.toml") + "memory_mb = 30");
    folder.hunt(1, "--variants 3");
    let (path, finding) = folder.only_finding("hunt");
    assert_eq!(
        (&finding["kind"], &finding["signature"]),
        (&json!("invalid-output"), &json!("its output grows without bound"))
    );
    folder.repro(0, &path);
}

#[test]
fn a_miscompilation() {
    let folder = Folder::with_bug(MISCOMPILATION);
    assert_has(&check(&folder, "wrong-result", "in OpLogicalNot"), "1 of 1 words differ");
    let [expected, actual] = ["expected", "actual"].map(|name| folder.json(&format!("{MOVED}/{name}.json")));
    let [expected, actual] = [expected, actual].map(|outputs| outputs["buffers"][0]["words"][0].as_u64().unwrap());
    assert_ne!(expected, actual);
    let title = folder.json(&format!("{MOVED}/finding.json"))["title"].to_string();
    assert!(
        ["(true)` gives true, not false", "(false)` gives false, not true"].iter().any(|it| title.contains(it)),
        "{title}"
    );
    let inputs = folder.text(&format!("{MOVED}/reduced.inputs.json"));
    assert_has(&folder.text(&format!("{MOVED}/issue.md")), &format!("```json\n{}\n```", inputs.trim()));
    // Without an output to judge, the script cannot tell.
    folder.plant("exit");
    folder.repro(2, MOVED);
    let page = folder.text(&format!("hunt/report/findings/{}", folder.names("hunt/report/findings")[0]));
    assert_has(&page, &format!("<td>{expected} ({expected:#010x})</td><td class=\"wrong\">{actual} ("));
}

#[test]
fn wrong_pixels_are_drawn() {
    let folder = Folder::with_bug(CORRECT);
    let source =
        "#version 450\nlayout(location = 0) out vec4 colour;\nvoid main() { colour = vec4(gl_FragCoord.x - 2.5); }";
    folder.write("glsl/ramp.frag", source);
    folder.script("planted", r#"spirv-dis "$1" | sed s/OpFSub/OpFAdd/ | spirv-as --target-env spv1.3 -o "$2" -"#);
    folder.morph(1, "hunt glsl --target cc.toml --variants 1 --seed 1");
    let (path, finding) = folder.only_finding("hunt");
    assert_eq!((&finding["shader"], &finding["steps"]), (&json!("ramp.frag"), &json!([])));
    assert_ne!(folder.read(&format!("{path}/expected.png")), folder.read(&format!("{path}/actual.png")));
    let id = finding["id"].as_str().unwrap();
    assert_has(&folder.text(&format!("hunt/report/findings/{id}.html")), &format!("../../findings/{id}/actual.png"));
    folder.repro(0, &path);
}

#[test]
fn a_shader_that_fails_unchanged_is_a_finding_and_is_left_out() {
    let folder = Folder::with_bug(CORRECT);
    folder.script("planted", "spirv-dis \"$1\" | grep -q OpULessThan && kill -s SEGV $$; cp \"$1\" \"$2\"");
    folder.hunt(1, "--variants 8");
    let (_, finding) = folder.only_finding("hunt");
    assert_eq!((&finding["signature"], &finding["steps"]), (&json!("SIGSEGV"), &json!([])));
    let summary = folder.json("hunt/summary.json");
    assert_eq!((&summary["variants"], &summary["targets"]["cc"]["shaders_left_out"]), (&json!(0), &json!(1)));
}

#[test]
fn a_failure_that_does_not_repeat_is_no_finding() {
    let folder = Folder::with_bug("[ -e failed ] || { : >failed; exit 1; }");
    folder.hunt(0, "--variants 8");
    assert_eq!(folder.json("hunt/summary.json")["targets"]["cc"]["unconfirmed"], 1);
}

#[test]
fn an_invalid_variant_is_our_fault_and_is_kept_apart() {
    let folder = Folder::with_bug(CRASH);
    let strict = r#"for last; do :; done
        [ "$1" = --version ] && exec spirv-val --version
        spirv-dis "$last" | grep -q OpLogicalNot && echo "error: line 1: no negation" && exit 1; exit 0"#;
    folder.script("validator", strict);
    assert_has(&folder.hunt(0, "--variants 8 --validator ./validator").stderr, "A BUG IN SPIRV-MORPH");
    assert_eq!((folder.names("hunt/findings").len(), folder.names("hunt/faults").len()), (0, 1));
    assert_has(&folder.text("hunt/report/index.html"), "1 fault of spirv-morph itself");
    let page = folder.text(&format!("hunt/report/faults/{}.html", folder.names("hunt/faults")[0]));
    assert_has(&page, "not of the target");
}

#[test]
fn a_target_that_floods_its_output_and_leaves_children_is_contained() {
    let folder =
        Folder::with_bug("sleep 60 & echo $! >>children; yes | head -c 3000000; echo 'fatal: too much'; exit 1");
    folder.hunt(1, "--variants 3");
    let (path, finding) = folder.only_finding("hunt");
    assert_eq!(finding["signature"], "fatal: too much");
    assert!(folder.read(&format!("{path}/output.txt")).len() < 40_000);
    assert_has(&folder.text(&format!("{path}/issue.md")), "fatal: too much\nThe target exited");
    let children = folder.text("children").split_whitespace().collect::<Vec<_>>().join(",");
    let states = std::process::Command::new("ps").args(["-o", "stat=", "-p", &children]).output().unwrap().stdout;
    assert!(String::from_utf8_lossy(&states).lines().all(|state| state.trim().starts_with('Z')));
}
