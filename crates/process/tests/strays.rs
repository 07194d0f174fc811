//! What a command leaves behind. Adopting orphans changes the whole process, so each test runs in a copy of it.

#![cfg(target_os = "linux")]

use std::fs::File;
use std::io::read_to_string;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use spirv_morph_process::{Limits, Outcome, Streams, adopt_orphans, run, run_traced, scratch, shell};

/// Holds the FIFO, which therefore reads to its end only when the sleeper is dead.
const SLEEPER: &str = "setsid sh -c 'exec 3>fifo; : >ready; sleep 30; echo survived >&3'";
const WHEN_READY: &str = "until [ -e ready ]; do sleep 0.01; done";

fn sh(line: &str) {
    let (mut command, limits) = (shell(line), Limits::default());
    let finished = match std::env::var_os("IS_TRACED") {
        Some(_) => run_traced(&mut command, &limits, Streams::Discard).unwrap().0,
        None => run(&mut command, &limits, Streams::Discard).unwrap(),
    };
    assert_eq!(finished.outcome, Outcome::Exited(0));
}

/// In the test's copy this does the work. Otherwise it starts a copy that traces its commands and one that does not.
fn in_copy(work: impl FnOnce()) -> Vec<ExitStatus> {
    if std::env::var_os("IS_COPY").is_some() {
        adopt_orphans();
        work();
        return Vec::new();
    }
    vec![run_copy(false), run_copy(true)]
}

/// Checks that the copy left no sleeper and no scratch file.
fn run_copy(is_traced: bool) -> ExitStatus {
    let folder = tempfile::tempdir().unwrap();
    assert!(Command::new("mkfifo").arg("fifo").current_dir(&folder).status().unwrap().success());
    let mut copy = Command::new(std::env::current_exe().unwrap());
    copy.args(["--exact", thread::current().name().unwrap()]).env("IS_COPY", "1").env("TMPDIR", folder.path());
    copy.envs(is_traced.then_some(("IS_TRACED", "1")));
    let mut copy = copy.current_dir(&folder).stdout(Stdio::null()).spawn().unwrap();
    assert_eq!(read_to_string(File::open(folder.path().join("fifo")).unwrap()).unwrap(), "");
    let is_clean = |_| {
        thread::sleep(Duration::from_millis(10));
        folder.path().read_dir().unwrap().all(|entry| !entry.unwrap().file_name().to_string_lossy().contains("morph"))
    };
    assert!((0..3000).any(is_clean));
    copy.wait().unwrap()
}

fn sleeper_is_alive() -> bool {
    Path::new("/proc").join(std::fs::read_to_string("id").unwrap().trim()).exists()
}

#[test]
fn a_daemon_ends_with_the_last_command_that_may_use_it() {
    let statuses = in_copy(|| {
        let other = thread::spawn(|| sh(": >started; until [ -e done ]; do sleep 0.01; done"));
        sh(&format!("until [ -e started ]; do sleep 0.01; done; {SLEEPER} & echo $! >id; {WHEN_READY}"));
        let was_spared = sleeper_is_alive();
        File::create("done").unwrap();
        other.join().unwrap();
        assert!(was_spared && !sleeper_is_alive());
    });
    assert!(statuses.iter().all(|status| status.success()));
}

#[test]
fn looking_for_strays_does_not_hold_up_a_traced_one() {
    let statuses = in_copy(|| {
        // An orphan that leads no group, and stops for its tracer at each signal.
        let orphan =
            r#"sh -c "exec 3>fifo; trap : USR1; for i in \$(seq 20000); do kill -s USR1 \$\$; done; : >ready""#;
        let command = thread::spawn(move || sh(&format!("setsid sh -c '{orphan} &'; {WHEN_READY}")));
        let start = Instant::now();
        while !command.is_finished() && start.elapsed() < Duration::from_secs(60) {
            sh(":");
        }
        assert!(command.is_finished());
        command.join().unwrap();
    });
    assert!(statuses.iter().all(|status| status.success()));
}

/// The command kills the process that runs it.
fn killed_after(line: String) {
    let statuses = in_copy(|| {
        let folder = scratch().unwrap().tempdir().unwrap();
        File::create(folder.path().join("file")).unwrap();
        sh(&format!("{line}; {WHEN_READY}; sleep 1; kill -s KILL $PPID; sleep 30"));
    });
    assert!(statuses.iter().all(|status| status.code().is_none()));
}

#[test]
fn a_killed_process_leaves_no_session_and_no_scratch_folder() {
    killed_after(format!("{SLEEPER} & :"));
}

#[test]
fn a_killed_process_leaves_no_orphan() {
    killed_after(format!("({SLEEPER} &)"));
}
