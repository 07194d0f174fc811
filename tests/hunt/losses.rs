//! However a hunt ends, no case, no id and no file of the user's is lost.

use std::fs;
use std::os::unix::process::ExitStatusExt;

use crate::common::{Folder, assert_has};
use crate::{CRASH, HUNT, morph};

/// The compiler signals the hunt once, at a failure for which `when` holds.
fn with_signal(signal: &str, when: &str) -> Folder {
    Folder::with_bug(&format!("[ ! -e sent ] && {when} && : >sent && kill -s {signal} $PPID && sleep 60\n{CRASH}"))
}

const ONCE_STORED: &str = r#"[ -n "$(ls hunt/findings)" ]"#;

#[track_caller]
fn hunt_until_killed(folder: &Folder) {
    let mut command = morph();
    command.args(HUNT.split_whitespace()).args(["--target", "cc.toml"]).env("TMPDIR", folder.path(""));
    assert_eq!(command.current_dir(folder.path("")).output().unwrap().status.signal(), Some(9));
}

#[track_caller]
fn assert_is_finished_later(folder: &Folder) {
    let (path, early) = folder.only_finding("hunt");
    assert_eq!(early["progress"], "unfinished");
    folder.repro(0, &path);
    folder.write("known.txt", early["id"].as_str().unwrap());
    folder.hunt(0, "--variants 1 --known known.txt");
    let (_, finding) = folder.only_finding("hunt");
    assert_eq!((&finding["progress"], &finding["case"]), (&"finished".into(), &early["case"]));
    assert!(finding["steps"].as_array().unwrap().len() <= 3, "{finding}");
    folder.morph(1, &format!("recheck {path}"));
}

#[test]
fn an_interrupted_hunt_writes_its_report() {
    let folder = with_signal("INT", ONCE_STORED);
    folder.hunt(1, "");
    assert_has(&folder.text("hunt/report/index.html"), "not fully shrunk");
    assert_is_finished_later(&folder);
}

#[test]
fn a_killed_hunt_keeps_its_finding() {
    let folder = with_signal("KILL", ONCE_STORED);
    hunt_until_killed(&folder);
    assert_is_finished_later(&folder);
}

#[test]
fn a_killed_hunt_keeps_the_progress_of_reducing() {
    let folder = with_signal("KILL", "sleep 0.2 && [ -e hunt/findings/*/reduced.spv ]");
    hunt_until_killed(&folder);
    let (path, finding) = folder.only_finding("hunt");
    assert_eq!((&finding["progress"], &finding["next"]), (&"unfinished".into(), &"reduce".into()));
    folder.repro(0, &path);
}

#[test]
fn a_failure_that_was_being_confirmed_waits_for_the_next_hunt() {
    let folder = with_signal("INT", "echo >>calls && [ $(wc -l <calls) -eq 2 ]");
    assert_has(&folder.hunt(0, "").stderr, "1 waiting for triage");
    // This run makes no variant that fails.
    folder.morph(1, "hunt choose.spvasm --target cc.toml --variants 1 --steps 0 --seed 1");
    assert_eq!(folder.only_finding("hunt").1["progress"], "finished");
}

#[test]
fn what_was_being_replaced_comes_back() {
    let folder = Folder::with_bug(CRASH);
    folder.hunt(1, "--variants 4");
    fs::create_dir(folder.path("hunt/.replaced")).unwrap();
    for shelf in ["findings", "cases"] {
        fs::rename(folder.path(format!("hunt/{shelf}")), folder.path(format!("hunt/.replaced/{shelf}"))).unwrap();
    }
    folder.morph(1, "recheck hunt");
    folder.morph(1, "hunt choose.spvasm --target cc.toml --variants 1 --steps 0 --seed 1");
    assert_eq!((folder.only_finding("hunt").1["kind"].as_str(), folder.names("hunt/cases").len()), (Some("crash"), 1));
}

#[test]
fn what_someone_has_added_to_a_finding_or_changed_in_it_moves_with_it() {
    let folder = with_signal("INT", ONCE_STORED);
    folder.hunt(1, "");
    let (before, _) = folder.only_finding("hunt");
    let mine =
        [("notes/today.txt", "notes/today.txt"), ("issue.md", "kept-issue.md"), ("reduced.spv", "kept-reduced.spv")];
    mine.iter().for_each(|(name, _)| folder.write(&format!("{before}/{name}"), name));
    folder.hunt(1, "--variants 1");
    let (after, _) = folder.only_finding("hunt");
    assert_ne!(before, after);
    mine.iter().for_each(|(name, kept)| assert_eq!(folder.text(&format!("{after}/{kept}")), *name));
}

#[test]
fn a_merge_outlives_its_hunts() {
    let folder = Folder::with_bug(CRASH);
    folder.hunt(1, "--variants 4 --out a");
    folder.morph(0, "hunt choose.spvasm --target cc.toml --variants 1 --steps 0 --seed 1 --out b");
    folder.morph(0, "report a b");
    fs::remove_dir_all(folder.path("a")).unwrap();
    assert_has(&folder.morph(0, "report b --out merged").stdout, "1 finding in 5 variants");
    folder.repro(0, &folder.only_finding("merged").0);
}
