//! Life after the first hunt.

use std::fs;
use std::os::unix::process::ExitStatusExt;

use crate::common::{Folder, assert_has};
use crate::{CORRECT, CRASH, HUNT, REJECTION, morph};

/// Notes each variant that it is given.
const LOGGER: &str = r#"cksum <"$1" >>"$LOG"; cp "$1" "$2""#;

fn logged(folder: &Folder, log: &str, flags: &str) -> Vec<String> {
    let line = format!("hunt heap-sort.spv --target cc.toml --jobs 1 {flags}");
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
    assert_eq!(folder.json("all/summary.json")["variants"], 8);

    // A finding of the first merge stays until its folder is removed.
    assert_eq!(merged_count("c"), count("c"));
    fs::remove_dir_all(folder.path(folder.only_finding("c").0.replacen('c', "all", 1))).unwrap();
    folder.morph(0, "report all");
    assert_eq!(folder.names("all/report/findings"), [format!("{}.html", folder.names("all/findings")[0])]);

    assert_has(&folder.morph(2, "report a b --out c").stderr, "holds a hunt of its own");
    assert_has(&folder.morph(2, "report a all --out all").stderr, "one of those to merge");
    assert_has(&folder.morph(2, "report a . --out all").stderr, "not a hunt folder");
    folder.plant(CRASH);
    folder.repro(0, &folder.only_finding("all").0);
    folder.hunt(1, "--variants 1 --out all");
    assert_has(&folder.morph(2, "report a b --out all").stderr, "holds a hunt of its own");
}

/// The compiler signals the hunt on its third failure, which is the first of the shrinking.
fn with_signal(signal: &str) -> Folder {
    Folder::with_bug(&format!("echo >>calls; [ $(wc -l <calls) -eq 3 ] && kill -s {signal} $PPID && sleep 60\n{CRASH}"))
}

#[track_caller]
fn assert_is_finished_later(folder: &Folder) {
    let (path, finding) = folder.only_finding("hunt");
    assert_eq!(finding["progress"], "unfinished");
    folder.repro(0, &path);
    folder.hunt(1, "--variants 1");
    let (_, finding) = folder.only_finding("hunt");
    assert_eq!(finding["progress"], "finished");
    assert!(finding["steps"].as_array().unwrap().len() <= 3, "{finding}");
}

#[test]
fn an_interrupted_hunt_writes_its_report() {
    let folder = with_signal("INT");
    folder.hunt(1, "");
    assert_has(&folder.text("hunt/report/index.html"), "not fully shrunk");
    assert_is_finished_later(&folder);
}

#[test]
fn a_killed_hunt_keeps_its_finding() {
    let folder = with_signal("KILL");
    let mut command = morph();
    command.args(HUNT.split_whitespace()).args(["--target", "cc.toml"]).env("TMPDIR", folder.path(""));
    assert_eq!(command.current_dir(folder.path("")).output().unwrap().status.signal(), Some(9));
    assert_is_finished_later(&folder);
}

#[test]
fn a_finding_that_was_being_replaced_comes_back() {
    let folder = Folder::with_bug(CRASH);
    folder.hunt(1, "--variants 4");
    fs::create_dir(folder.path("hunt/.replaced")).unwrap();
    fs::rename(folder.path("hunt/findings"), folder.path("hunt/.replaced/findings")).unwrap();
    folder.morph(1, "recheck hunt");
    folder.plant(CORRECT);
    folder.hunt(1, "--variants 1");
    assert_eq!(folder.only_finding("hunt").1["kind"], "crash");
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
    assert_has(&folder.morph(0, "recheck hunt").stdout, "gone, but it now fails as rejected out of registers");
    folder.run(1, morph().args(["recheck", "hunt", "--target", "./old {in} {out}"]));
    folder.run(125, morph().args(["recheck", "hunt", "--target", "./missing {in} {out}"]));
    let (path, _) = folder.only_finding("hunt");
    folder.repro(1, &path);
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
fn two_hunts_cannot_share_a_folder() {
    let folder = Folder::with_bug(CORRECT);
    let second = format!("'{}' hunt --target naga --variants 1 2>second", env!("CARGO_BIN_EXE_spirv-morph"));
    folder.script("planted", &format!("[ -e second ] || {second}; exit 0"));
    folder.hunt(0, "--variants 1");
    assert_has(&folder.text("second"), "another hunt is running in this folder");
}
