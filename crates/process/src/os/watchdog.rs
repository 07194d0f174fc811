//! Ends our children, and removes our scratch files, when we are killed outright.
//!
//! A shell sleeps on a pipe that only we hold. When the pipe closes, it kills the processes that are listed in a
//! nameless file, with their groups and descendants. So a child costs two small writes, and the shell never wakes
//! while we live.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};
use std::sync::Mutex;

use libc::pid_t;

const SCRIPT: &str = r#"trap '' HUP INT TERM; read _
end() {
    kill -s STOP $1
    for list in /proc/$1/task/*/children; do
        children=; read children <"$list"
        for child in $children; do end $child; done
    done
    kill -s KILL -- -$1 $1
}
while read id; do [ -z "$id" ] || end $id; done <&1
command -p rm -rf -- "${SCRATCH:?}"*"#;
const LINE_BYTES: usize = 12;

static WATCHDOG: Mutex<Option<Watchdog>> = Mutex::new(None);

struct Watchdog {
    /// Holds the pipe open.
    shell: Child,
    table: File,
    lines: Vec<Line>,
}

#[derive(Clone, Copy, PartialEq)]
enum Line {
    Free,
    Taken,
    Leader(pid_t),
}

fn with_watchdog<T>(work: impl FnOnce(&mut Watchdog) -> io::Result<T>) -> io::Result<T> {
    match &mut *WATCHDOG.lock().unwrap() {
        Some(watchdog) => work(watchdog),
        none => work(none.insert(Watchdog::start()?)),
    }
}

pub(crate) fn guard_scratch() -> io::Result<()> {
    with_watchdog(|_| Ok(()))
}

/// Whether it is the group of a running command, or the watchdog's own.
pub(super) fn knows_group(group: pid_t) -> bool {
    let knows =
        |watchdog: &Watchdog| watchdog.shell.id() as pid_t == group || watchdog.lines.contains(&Line::Leader(group));
    WATCHDOG.lock().unwrap().as_ref().is_some_and(knows)
}

impl Watchdog {
    fn start() -> io::Result<Watchdog> {
        let table = nameless_file()?;
        let mut shell = super::shell(SCRIPT);
        shell.process_group(0).current_dir("/").stdin(Stdio::piped()).stdout(table.try_clone()?).stderr(Stdio::null());
        shell.env("SCRATCH", std::path::absolute(std::env::temp_dir().join(&*crate::scratch::PREFIX))?);
        Ok(Watchdog { shell: shell.spawn()?, table, lines: Vec::new() })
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
        with_watchdog(|watchdog| {
            let line = watchdog.lines.iter().position(|&line| line == Line::Free).unwrap_or(watchdog.lines.len());
            if line == watchdog.lines.len() {
                watchdog.write(line, "")?;
                watchdog.lines.push(Line::Free);
            }
            watchdog.lines[line] = Line::Taken;
            Ok(Entry(line))
        })
    }

    pub(super) fn set_leader(&self, leader: pid_t) -> io::Result<()> {
        with_watchdog(|watchdog| {
            watchdog.lines[self.0] = Line::Leader(leader);
            watchdog.write(self.0, &leader.to_string())
        })
    }

    pub(super) fn for_stray(stray: pid_t) -> io::Result<Entry> {
        let entry = Entry::reserve()?;
        with_watchdog(|watchdog| watchdog.write(entry.0, &stray.to_string()))?;
        Ok(entry)
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        if let Some(watchdog) = &mut *WATCHDOG.lock().unwrap() {
            // Overwriting a line needs no room, so it does not fail.
            let _ = watchdog.write(self.0, "");
            watchdog.lines[self.0] = Line::Free;
        }
    }
}
