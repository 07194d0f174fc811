#![cfg(unix)]

use std::fs;
use std::io::Read;
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use spirv_morph_process::*;

fn within(milliseconds: u64) -> Limits {
    Limits { time: Some(Duration::from_millis(milliseconds)), ..Limits::default() }
}

fn sh(line: &str, limits: &Limits) -> Finished {
    run(&mut shell(line), limits, Streams::Capture(1000)).unwrap()
}

/// A shell line that leaves a sleeper holding a FIFO, and the FIFO's other end once the sleeper has it. That end
/// reads to its end only when the sleeper is dead.
fn sleeper(folder: &Path) -> (String, impl FnOnce() -> fs::File + use<>) {
    let fifo = folder.join("fifo");
    assert!(Command::new("mkfifo").arg(&fifo).status().unwrap().success());
    let line = format!("exec 3>{}; (sleep 60; echo survived >&3) &", quote(fifo.to_str().unwrap()));
    (line, move || fs::File::open(fifo).unwrap())
}

fn assert_killed(mut fifo: fs::File) {
    let mut said = String::new();
    fifo.read_to_string(&mut said).unwrap();
    assert_eq!(said, "");
}

#[test]
fn gives_status_and_both_streams() {
    let finished = sh("echo out; echo err >&2; cat; exit 3", &Limits::default());
    assert_eq!(finished.outcome, Outcome::Exited(3));
    assert_eq!((finished.stdout.text(), finished.stderr.text()), ("out\n".into(), "err\n".into()));
    assert_eq!(sh("kill -s SEGV $$", &Limits::default()).outcome, Outcome::Signalled("SIGSEGV".into()));
}

#[test]
fn a_missing_program_is_named() {
    let error = run(&mut Command::new("no-such-program"), &Limits::default(), Streams::Discard).unwrap_err();
    assert!(error.to_string().starts_with("cannot run no-such-program: "), "{error}");
}

#[test]
fn a_flood_keeps_its_start_and_end() {
    let stdout = sh("echo first; head -c 5000000 /dev/zero; echo last", &Limits::default()).stdout;
    assert!(stdout.bytes.starts_with(b"first\n") && stdout.bytes.ends_with(b"last\n"));
    assert_eq!((stdout.bytes.len(), stdout.dropped), (1000, 5_000_011 - 1000));
    assert_eq!(sh("yes", &within(100)).outcome, Outcome::TimedOut);
}

#[test]
fn children_end_with_the_command() {
    for (ending, limits, outcome) in
        [("", Limits::default(), Outcome::Exited(0)), ("wait", within(1500), Outcome::TimedOut)]
    {
        let folder = tempfile::tempdir().unwrap();
        let (line, open) = sleeper(folder.path());
        let fifo = std::thread::spawn(open);
        assert_eq!(sh(&format!("{line} {ending}"), &limits).outcome, outcome);
        assert_killed(fifo.join().unwrap());
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_daemon_that_holds_the_pipe_is_not_waited_for() {
    let finished = sh("echo early; setsid sh -c '(sleep 5; echo late) &'", &Limits::default());
    assert_eq!(finished.stdout.text(), "early\n");
}

#[test]
#[cfg(target_os = "linux")]
fn the_memory_of_grandchildren_counts() {
    let limits = Limits { memory: Some(30 << 20), ..within(60_000) };
    assert_eq!(
        sh("(head -c 200000000 /dev/zero; sleep 60) | tail -c 200000000", &limits).outcome,
        Outcome::OutOfMemory
    );
    assert_eq!(sh("sleep 0.2", &limits).outcome, Outcome::Exited(0));
}

#[test]
fn cancelling_ends_a_command_and_starts_no_more() {
    let folder = tempfile::tempdir().unwrap();
    let (line, open) = sleeper(folder.path());
    let limits = Limits::default();
    let cancel = limits.cancel.clone();
    let fifo = std::thread::spawn(move || (open(), cancel.cancel()).0);
    assert_eq!(sh(&format!("{line} wait"), &limits).outcome, Outcome::Cancelled);
    assert_killed(fifo.join().unwrap());
    assert_eq!(
        run(&mut Command::new("no-such-program"), &limits, Streams::Discard).unwrap().outcome,
        Outcome::Cancelled
    );
}

/// The test runs a copy of itself, which the command that it supervises then signals.
#[test]
fn children_end_when_their_parent_is_signalled() {
    if let Ok(line) = std::env::var("SUPERVISED_LINE") {
        let limits = Limits { cancel: Cancel::on_interrupt().unwrap(), ..Limits::default() };
        return assert_eq!(sh(&line, &limits).outcome, Outcome::Cancelled);
    }
    for (signal, survives) in [("KILL", false), ("TERM", true), ("INT", true)] {
        let folder = tempfile::tempdir().unwrap();
        let (line, open) = sleeper(folder.path());
        let mut parent = Command::new(std::env::current_exe().unwrap())
            .args(["--exact", "children_end_when_their_parent_is_signalled"])
            .env("SUPERVISED_LINE", format!("{line} sleep 0.5; kill -s {signal} $PPID; wait"))
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        assert_killed(open());
        assert_eq!(parent.wait().unwrap().success(), survives, "{signal}");
    }
}

#[test]
fn quoted_words_come_back_whole() {
    for word in ["", "plain/path.spv", "a b", "it's", "$HOME `id` \\ \" * ~", "two\nlines", "a=b", "é"] {
        assert_eq!(
            sh(&format!("printf '[%s]' {}", quote(word)), &Limits::default()).stdout.text(),
            format!("[{word}]")
        );
    }
}

#[test]
fn a_worker_serves_many_requests() {
    let mut echo = Worker::new(Command::new("cat"));
    for request in [vec![], vec![7; 20_000], b"again".to_vec()] {
        assert_eq!(echo.request(request.clone(), &Limits::default()).unwrap(), Reply::Answer(request));
    }
}

#[test]
fn a_worker_is_restarted_after_a_crash_or_a_time_out() {
    for (fault, expected) in
        [("kill -s ABRT $$", Outcome::Signalled("SIGABRT".into())), ("sleep 60", Outcome::TimedOut)]
    {
        let folder = tempfile::tempdir().unwrap();
        let mut command = shell(format!("[ -e started ] && exec cat; : >started; echo oops >&2; {fault}"));
        command.current_dir(folder.path());
        let mut worker = Worker::new(command);
        // Larger than a pipe, so that writing it blocks.
        let Reply::Ended { outcome, stderr } = worker.request(vec![0; 1 << 20], &within(1500)).unwrap() else {
            panic!("answered")
        };
        assert_eq!((outcome, stderr.text()), (expected, "oops\n".into()));
        assert_eq!(worker.request(vec![1], &Limits::default()).unwrap(), Reply::Answer(vec![1]));
    }
}

#[test]
fn a_program_that_is_no_worker_is_an_error() {
    let error = Worker::new(shell("echo 'usage: tool FILE'; cat")).request(vec![], &Limits::default()).unwrap_err();
    assert!(error.to_string().contains("usage: t"), "{error}");
}

#[test]
fn atomic_writes_keep_modes_and_links() {
    let folder = tempfile::tempdir().unwrap();
    let [plain, file, link, script] = ["plain", "file", "link", "script"].map(|name| folder.path().join(name));
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    fs::write(&plain, "").unwrap();
    write_atomically(&file, "old").unwrap();
    assert_eq!(mode(&file), mode(&plain));

    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    symlink("file", &link).unwrap();
    let reader = fs::File::open(&file).unwrap();
    write_atomically(&link, "new").unwrap();
    assert_eq!((fs::read_to_string(&file).unwrap(), mode(&file), link.is_symlink()), ("new".into(), 0o640, true));
    assert_eq!(std::io::read_to_string(reader).unwrap(), "old");

    write_script(&script, "#!/bin/sh\n").unwrap();
    assert_ne!(mode(&script) & 0o100, 0);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 4);
    assert!(write_atomically(folder.path().join("missing/file"), "").is_err());
}

#[test]
fn a_pipe_is_written_through() {
    let folder = tempfile::tempdir().unwrap();
    let (_, open) = sleeper(folder.path());
    let reader = std::thread::spawn(|| std::io::read_to_string(open()).unwrap());
    write_atomically(folder.path().join("fifo"), "through").unwrap();
    assert!(fs::metadata(folder.path().join("fifo")).unwrap().file_type().is_fifo());
    assert_eq!(reader.join().unwrap(), "through");
}
