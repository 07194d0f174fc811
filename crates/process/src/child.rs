//! Watching a child against its limits.

use std::process::{Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{fmt, io, thread};

use crate::Cancel;
use crate::os::{self, Group};

/// How often memory and the cancel flag are looked at. The end of a child is noticed at once.
const TICK: Duration = Duration::from_millis(50);
/// How long output may take to drain once a child's group is gone.
pub(crate) const DRAIN: Duration = Duration::from_millis(500);

#[derive(Clone, Debug, Default)]
pub struct Limits {
    /// Wall-clock time.
    pub time: Option<Duration>,
    /// The bytes that the child and its children may keep resident. Enforced on Linux only.
    ///
    /// It is measured, not set with `setrlimit`: a failed allocation would look like a crash, and sanitizers and
    /// drivers reserve far more address space than they use.
    ///
    /// No file that a command writes may be larger either, so that one which floods its output cannot fill the disk.
    pub memory: Option<u64>,
    pub cancel: Cancel,
}

/// How a child ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Exited(i32),
    /// By the signal's name, such as `SIGSEGV`.
    Signalled(String),
    TimedOut,
    OutOfMemory,
    Cancelled,
}

impl Outcome {
    pub fn is_success(&self) -> bool {
        *self == Outcome::Exited(0)
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Outcome::Exited(code) => write!(f, "exited with status {code}"),
            Outcome::Signalled(name) => write!(f, "was killed by {name}"),
            Outcome::TimedOut => write!(f, "timed out"),
            Outcome::OutOfMemory => write!(f, "went over its memory limit"),
            Outcome::Cancelled => write!(f, "was cancelled"),
        }
    }
}

/// A program could not be started or watched. What it does once started is an [`Outcome`].
#[derive(Debug, thiserror::Error)]
#[error("cannot run {program}: {cause}")]
pub struct Error {
    pub program: String,
    pub cause: io::Error,
}

impl Error {
    pub(crate) fn new(command: &Command, cause: io::Error) -> Error {
        Error { program: command.get_program().to_string_lossy().into_owned(), cause }
    }
}

/// What a child has for its standard input, output or error.
#[derive(Clone, Copy)]
pub(crate) enum Stream {
    Null,
    Piped,
}

pub(crate) fn redirect(command: &mut Command, streams: [Stream; 3]) -> &mut Command {
    let [stdin, stdout, stderr] = streams.map(|stream| match stream {
        Stream::Null => Stdio::null(),
        Stream::Piped => Stdio::piped(),
    });
    command.stdin(stdin).stdout(stdout).stderr(stderr)
}

/// Waits for an event, or `None` when its sender is gone. The error is the limit that was reached first.
pub(crate) fn watch<T>(group: &Group, events: &Receiver<T>, limits: &Limits) -> Result<Option<T>, Outcome> {
    let start = Instant::now();
    let time_left = || limits.time.map_or(Duration::MAX, |time| time.saturating_sub(start.elapsed()));
    loop {
        match events.recv_timeout(time_left().min(TICK)) {
            Ok(event) => return Ok(Some(event)),
            Err(RecvTimeoutError::Disconnected) => return Ok(None),
            Err(RecvTimeoutError::Timeout) if limits.cancel.is_cancelled() => return Err(Outcome::Cancelled),
            Err(RecvTimeoutError::Timeout) if time_left().is_zero() => return Err(Outcome::TimedOut),
            Err(RecvTimeoutError::Timeout) => {}
        }
        os::note_strays();
        if limits.memory.is_some_and(|limit| group.resident_bytes() > limit) {
            return Err(Outcome::OutOfMemory);
        }
    }
}

/// For a job that only waits on a child or its pipes, and so needs little stack.
pub(crate) fn in_background(job: impl FnOnce() + Send + 'static) -> io::Result<()> {
    thread::Builder::new().stack_size(128 * 1024).spawn(job).map(drop)
}
