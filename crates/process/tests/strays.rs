//! What a command leaves behind. Adopting orphans changes the whole process, so each test runs in a copy of it.

#![cfg(target_os = "linux")]

use std::fs::File;
use std::io::read_to_string;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::thread;
use std::time::Duration;

use spirv_morph_process::{Limits, Outcome, Streams, adopt_orphans, run, scratch, shell};

/// Holds the FIFO, which therefore reads to its end only when the sleeper is dead.
const SLEEPER: &str = "setsid sh -c 'exec 3>fifo; : >ready; sleep 30; echo survived >&3'";
const WHEN_READY: &str = "until [ -e ready ]; do sleep 0.01; done";

fn sh(line: &str) {
    assert_eq!(run(&mut shell(line), &Limits::default(), Streams::Discard).unwrap().outcome, Outcome::Exited(0));
}

/// In the test's copy this does the work. Otherwise it checks that the copy left no sleeper and no scratch file.
fn in_copy(work: impl FnOnce()) -> Option<ExitStatus> {
    if std::env::var_os("IS_COPY").is_some() {
        adopt_orphans();
        work();
        return None;
    }
    let folder = tempfile::tempdir().unwrap();
    assert!(Command::new("mkfifo").arg("fifo").current_dir(&folder).status().unwrap().success());
    let mut copy = Command::new(std::env::current_exe().unwrap());
    copy.args(["--exact", thread::current().name().unwrap()]).env("IS_COPY", "1").env("TMPDIR", folder.path());
    let mut copy = copy.current_dir(&folder).stdout(Stdio::null()).spawn().unwrap();
    assert_eq!(read_to_string(File::open(folder.path().join("fifo")).unwrap()).unwrap(), "");
    let is_clean = |_| {
        thread::sleep(Duration::from_millis(10));
        folder.path().read_dir().unwrap().all(|entry| !entry.unwrap().file_name().to_string_lossy().contains("morph"))
    };
    assert!((0..3000).any(is_clean));
    Some(copy.wait().unwrap())
}

fn sleeper_is_alive() -> bool {
    Path::new("/proc").join(std::fs::read_to_string("id").unwrap().trim()).exists()
}

#[test]
fn a_daemon_ends_with_the_last_command_that_may_use_it() {
    let status = in_copy(|| {
        let other = thread::spawn(|| sh(": >started; until [ -e done ]; do sleep 0.01; done"));
        sh(&format!("until [ -e started ]; do sleep 0.01; done; {SLEEPER} & echo $! >id; {WHEN_READY}"));
        let was_spared = sleeper_is_alive();
        File::create("done").unwrap();
        other.join().unwrap();
        assert!(was_spared && !sleeper_is_alive());
    });
    assert!(status.is_none_or(|status| status.success()));
}

/// The command kills the process that runs it.
fn killed_after(line: String) {
    let status = in_copy(|| {
        let folder = scratch().unwrap().tempdir().unwrap();
        File::create(folder.path().join("file")).unwrap();
        sh(&format!("{line}; {WHEN_READY}; sleep 1; kill -s KILL $PPID; sleep 30"));
    });
    assert!(status.is_none_or(|status| status.code().is_none()));
}

#[test]
fn a_killed_process_leaves_no_session_and_no_scratch_folder() {
    killed_after(format!("{SLEEPER} & :"));
}

#[test]
fn a_killed_process_leaves_no_orphan() {
    killed_after(format!("({SLEEPER} &)"));
}
