//! Running one command to its end.

use std::io;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::capture::{Capture, Captured};
use crate::child::{DRAIN, Error, Limits, Outcome, watch};
use crate::os::{self, Group};

/// Where a command's standard output and error go. Its standard input is empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Streams {
    /// Keep at most this many bytes of each.
    Capture(usize),
    Inherit,
    Discard,
}

#[derive(Clone, Debug)]
pub struct Finished {
    pub outcome: Outcome,
    pub stdout: Captured,
    pub stderr: Captured,
    pub wall: Duration,
    /// User and system time of the command and the children that it waited for. Zero on Windows.
    pub cpu: Duration,
}

/// Runs a command in a process group of its own. However the command ends, and even if this process is killed,
/// nothing in that group is left running. For what leaves the group, see [`adopt_orphans`](crate::adopt_orphans).
pub fn run(command: &mut Command, limits: &Limits, streams: Streams) -> Result<Finished, Error> {
    if limits.cancel.is_cancelled() {
        let (stdout, stderr, wall, cpu) = Default::default();
        return Ok(Finished { outcome: Outcome::Cancelled, stdout, stderr, wall, cpu });
    }
    os::take_turn(|| supervise(command, limits, streams)).map_err(|cause| Error::new(command, cause))
}

fn supervise(command: &mut Command, limits: &Limits, streams: Streams) -> io::Result<Finished> {
    let (stream, cap): (fn() -> Stdio, _) = match streams {
        Streams::Capture(cap) => (Stdio::piped, cap),
        Streams::Inherit => (Stdio::inherit, 0),
        Streams::Discard => (Stdio::null, 0),
    };
    let start = Instant::now();
    let (group, (_, stdout, stderr)) = Group::spawn(command.stdin(Stdio::null()).stdout(stream()).stderr(stream()))?;
    limits.memory.inspect(|&bytes| group.limit_files(bytes));
    let stdout = stdout.map(|pipe| Capture::start(pipe, cap)).transpose()?;
    let stderr = stderr.map(|pipe| Capture::start(pipe, cap)).transpose()?;
    let limit_reached = watch(&group, &group.exit()?, limits).err();
    let (outcome, cpu) = group.end()?;
    let (wall, deadline) = (start.elapsed(), Instant::now() + DRAIN);
    let [stdout, stderr] = [stdout, stderr].map(|pipe| pipe.map(|pipe| pipe.finish(deadline)).unwrap_or_default());
    Ok(Finished { outcome: limit_reached.unwrap_or(outcome), stdout, stderr, wall, cpu })
}
