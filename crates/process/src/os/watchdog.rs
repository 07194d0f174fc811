//! Ends our children when we are killed outright.
//!
//! A shell sleeps on a pipe that only we hold. When the pipe closes, it kills the process groups that are listed in
//! a nameless file. So a child costs two small writes, and the shell never wakes while we live.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};
use std::sync::Mutex;

const SCRIPT: &str = r#"trap '' HUP INT TERM; read _
while read group; do [ -z "$group" ] || kill -s KILL -- "-$group"; done <&1"#;
const LINE_BYTES: usize = 12;

static WATCHDOG: Mutex<Option<Watchdog>> = Mutex::new(None);

struct Watchdog {
    /// Holds the pipe open.
    _shell: Child,
    table: File,
    lines_in_use: Vec<bool>,
}

impl Watchdog {
    fn start() -> io::Result<Watchdog> {
        let table = nameless_file()?;
        let mut shell = super::shell(SCRIPT);
        shell.process_group(0).current_dir("/").stdin(Stdio::piped()).stdout(table.try_clone()?).stderr(Stdio::null());
        Ok(Watchdog { _shell: shell.spawn()?, table, lines_in_use: Vec::new() })
    }

    fn write(&self, line: usize, text: &str) -> io::Result<()> {
        let text = format!("{text:width$}\n", width = LINE_BYTES - 1);
        self.table.write_all_at(text.as_bytes(), (line * LINE_BYTES) as u64)
    }
}

/// In memory, so that a full disk does not keep commands from running.
#[cfg(target_os = "linux")]
fn nameless_file() -> io::Result<File> {
    // SAFETY: the name is a C string.
    match unsafe { libc::memfd_create(c"process groups".as_ptr(), libc::MFD_CLOEXEC) } {
        -1 => Err(io::Error::last_os_error()),
        // SAFETY: the descriptor is new, so nothing else owns it.
        descriptor => Ok(unsafe { std::os::fd::FromRawFd::from_raw_fd(descriptor) }),
    }
}

#[cfg(not(target_os = "linux"))]
fn nameless_file() -> io::Result<File> {
    tempfile::tempfile()
}

/// A line of the table. Dropping it blanks the line.
pub(super) struct Entry(usize);

impl Entry {
    pub(super) fn reserve() -> io::Result<Entry> {
        let mut guard = WATCHDOG.lock().unwrap();
        let watchdog = match &mut *guard {
            Some(watchdog) => watchdog,
            none => none.insert(Watchdog::start()?),
        };
        let line = watchdog.lines_in_use.iter().position(|in_use| !in_use).unwrap_or(watchdog.lines_in_use.len());
        if line == watchdog.lines_in_use.len() {
            watchdog.write(line, "")?;
            watchdog.lines_in_use.push(true);
        }
        watchdog.lines_in_use[line] = true;
        Ok(Entry(line))
    }

    pub(super) fn set(&self, group: libc::pid_t) -> io::Result<()> {
        WATCHDOG.lock().unwrap().iter().try_for_each(|watchdog| watchdog.write(self.0, &group.to_string()))
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        if let Some(watchdog) = &mut *WATCHDOG.lock().unwrap() {
            // Overwriting a line needs no room, so it does not fail.
            let _ = watchdog.write(self.0, "");
            watchdog.lines_in_use[self.0] = false;
        }
    }
}
