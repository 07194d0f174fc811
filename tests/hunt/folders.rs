//! Life after the first hunt.

use crate::common::{Folder, assert_has};
use crate::{CORRECT, CRASH, REJECTION, morph};

/// Notes each variant that it is given.
const LOGGER: &str = r#"cksum <"$1" >>"$LOG"; cp "$1" "$2""#;

fn logged(folder: &Folder, log: &str, flags: &str) -> Vec<String> {
    let line = format!("hunt heap-sort.spv --target cc.toml --jobs 1 --no-generate {flags}");
    folder.run(0, morph().args(line.split_whitespace()).env("LOG", log));
    // The first is the unchanged shader, which comes once for each set of inputs.
    let log = folder.text(log);
    log.lines().filter(|&line| Some(line) != log.lines().next()).map(String::from).collect()
}

fn with_logger() -> Folder {
    let folder = Folder::with_bug(CORRECT);
    folder.copy("shaders/heap-sort.spv", "heap-sort.spv");
    folder.script("planted", LOGGER);
    folder
}

#[test]
fn a_second_run_goes_on_with_new_variants_of_the_same_seed() {
    let folder = with_logger();
    let (first, second) =
        (logged(&folder, "first", "--seed 5 --variants 2"), logged(&folder, "second", "--variants 2"));
    assert_eq!([first, second].concat(), logged(&folder, "whole", "--seed 5 --variants 4 --out other"));
    assert_eq!(folder.json("hunt/summary.json")["variants"], 4);
}

#[test]
fn shards_share_out_the_variants_of_a_seed() {
    let folder = with_logger();
    let shard =
        |index| logged(&folder, &format!("log{index}"), &format!("--seed 5 --variants 2 --shard {index}/2 -o {index}"));
    let (mut shared, mut whole) = ([shard(1), shard(2)].concat(), logged(&folder, "whole", "--seed 5 --variants 4"));
    shared.sort();
    whole.sort();
    whole.dedup();
    assert_eq!(shared, whole);
    assert_has(&folder.hunt(2, "--shard 3/2").stderr, "expected I/N");
}

#[test]
fn merging_adds_counts_once() {
    let folder = Folder::with_bug(CRASH);
    folder.hunt(1, "--variants 4 --shard 0/2 --out a");
    folder.hunt(1, "--variants 4 --shard 1/2 --out b");
    folder.plant(REJECTION);
    folder.hunt(1, "--variants 4 --out c");
    let count = |hunt| folder.only_finding(hunt).1["count"].as_u64().unwrap();

    folder.morph(0, "report a b c --out all");
    assert_eq!((folder.names("all/findings").len(), folder.names("all/report/findings").len()), (2, 2));
    folder.morph(0, "report a b ./a --out all");
    let merged_count = |hunt| {
        let path = folder.only_finding(hunt).0.replacen(hunt, "all", 1);
        folder.json(&format!("{path}/finding.json"))["count"].as_u64().unwrap()
    };
    assert_eq!(merged_count("a"), count("a") + count("b"));
    // What the first merge brought stays.
    assert_eq!((folder.json("all/summary.json")["variants"].as_u64(), merged_count("c")), (Some(12), count("c")));

    assert_has(&folder.morph(2, "report a b --out c").stderr, "holds a hunt of its own");
    assert_has(&folder.morph(2, "report a all --out all").stderr, "one of those to merge");
    assert_has(&folder.morph(2, "report a . --out all").stderr, "not a hunt folder");
    folder.plant(CRASH);
    folder.repro(0, &folder.only_finding("a").0.replacen('a', "all", 1));
    folder.hunt(1, "--variants 1 --out all");
    assert_has(&folder.morph(2, "report a b --out all").stderr, "holds a hunt of its own");
}

#[test]
fn known_findings_do_not_fail_a_run() {
    let folder = Folder::with_bug(CRASH);
    let printed = folder.hunt(1, "--variants 4").stdout;
    let (_, finding) = folder.only_finding("hunt");
    folder.write("lines.txt", printed);
    folder.write("signature.txt", format!("\u{feff}{} \r\n\r\n# ours\r\n", finding["signature"].as_str().unwrap()));
    for known in ["lines.txt", "signature.txt"] {
        assert_has(&folder.hunt(0, &format!("--variants 1 --known {known}")).stdout, ", known");
        assert_has(&folder.morph(0, &format!("recheck hunt --known {known}")).stdout, "reproduces, known");
    }
    assert_has(&folder.text("hunt/report/index.html"), ">known<");
    folder.plant(REJECTION);
    folder.hunt(1, "--variants 8 --known lines.txt");
    assert_has(&folder.hunt(2, "--known missing.txt").stderr, "missing.txt");
}

#[test]
fn a_known_signature_does_not_cover_its_first_word() {
    let folder = Folder::with_bug("kill -s SEGV $$");
    folder.write("known.txt", "SIGSEGV in another place\n");
    folder.hunt(1, "--variants 4 --known known.txt");
    assert_eq!(folder.only_finding("hunt").1["signature"], "SIGSEGV");
}

#[test]
fn recheck_tells_a_bug_from_another_and_takes_another_build() {
    let folder = Folder::with_bug(REJECTION);
    folder.hunt(1, "--variants 4");
    folder.tool(0, "cp planted old");
    folder.plant("echo 'error: out of registers'; exit 1");
    let printed = folder.morph(125, "recheck hunt").stdout;
    assert_has(&printed, "cannot tell: it now fails in another way: rejected out of registers");
    folder.run(1, morph().args(["recheck", "hunt", "--target", "./old {in} {out}"]));
    folder.run(125, morph().args(["recheck", "hunt", "--target", "./missing {in} {out}"]));
    let (path, _) = folder.only_finding("hunt");
    folder.repro(2, &path);
    folder.tool(0, &format!("sh {path}/repro.sh ./old"));
    folder.morph(2, "recheck missing");
}

#[test]
fn a_bug_whose_line_has_moved_is_still_there() {
    let at = |line| format!("echo 'a check failed at fold.cpp:{line}'; exit 1");
    let folder = Folder::with_bug(&at(120));
    folder.hunt(1, "--variants 4");
    folder.plant(&at(135));
    folder.morph(1, "recheck hunt");
    folder.repro(0, &folder.only_finding("hunt").0);
}

#[test]
fn the_summary_of_another_program_is_left_alone() {
    let folder = Folder::with_bug(CORRECT);
    folder.write("results/summary.json", r#"{"passed": 12}"#);
    assert_has(&folder.hunt(2, "--variants 1 --out results").stderr, "summary.json: this is not a hunt's file");
    assert_eq!(folder.names("results"), ["summary.json"]);
    assert_eq!(folder.text("results/summary.json"), r#"{"passed": 12}"#);
}

#[test]
fn the_markdown_summary_has_the_counts_and_new_findings_first() {
    let folder = Folder::with_bug(CRASH);
    folder.write("known.txt", folder.hunt(1, "--variants 4 --out a").stdout);
    folder.plant(REJECTION);
    folder.hunt(1, "--variants 4 --out b");
    folder.morph(0, "report a b --known known.txt");
    let summary = folder.text("merged/report/summary.md");
    assert!(summary.starts_with("\n## spirv-morph findings: 1 new, 0 old, 1 known, 0 fixed\n"), "{summary}");
    let tally = &folder.json("merged/summary.json")["targets"]["cc"];
    let [passed, judged, failed] = ["passed", "judged", "failed"].map(|key| &tally[key]);
    let judged_now = if judged == 0 { "**0**".into() } else { judged.to_string() };
    assert_has(
        &summary,
        &format!("cc</code> | 8 | {judged_now} | 8 | {passed} | {judged} | {failed} | 0 | 0 | 0 | 0 |"),
    );
    let [crash, refusal] = ["a", "b"].map(|hunt| folder.only_finding(hunt).1["id"].as_str().unwrap().to_owned());
    let title = "<code>refuses OpLogicalNot: no rule for a negation</code>";
    let rows = format!("| <code>{refusal}</code> | <code>cc</code> | rejected | {title} | **new** |\n| <code>{crash}<");
    assert_has(&summary, &rows);

    folder.write("a/report/summary.md", "mine");
    assert_has(&folder.morph(2, "report a").stderr, "summary.md: spirv-morph did not write this");
    assert_eq!(folder.text("a/report/summary.md"), "mine");
}

#[test]
fn two_hunts_cannot_share_a_folder() {
    let folder = Folder::with_bug(CORRECT);
    let second = format!("'{}' hunt --target naga --variants 1 --seed 1 2>second", env!("CARGO_BIN_EXE_spirv-morph"));
    folder.script("planted", &format!("[ -e second ] || {second}; exit 0"));
    folder.hunt(0, "--variants 1");
    assert_has(&folder.text("second"), "another hunt is running in this folder");
}
