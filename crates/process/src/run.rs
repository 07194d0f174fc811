//! Running one command to its end.

use std::io;
use std::process::Command;
use std::time::{Duration, Instant};

use crate::Stack;
use crate::capture::{Capture, Captured};
use crate::child::{DRAIN, Error, Limits, Outcome, Stream, watch};
use crate::os::{self, Group};

/// Where a command's standard output and error go. Its standard input is empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Streams {
    /// Keep at most this many bytes of each.
    Capture(usize),
    Discard,
}

#[derive(Clone, Debug)]
pub struct Finished {
    pub outcome: Outcome,
    pub stdout: Captured,
    pub stderr: Captured,
    pub wall: Duration,
}

/// Runs a command in a process group of its own. However the command ends, and even if this process is killed,
/// nothing in that group is left running. For what leaves the group, see [`adopt_orphans`](crate::adopt_orphans).
pub fn run(command: &mut Command, limits: &Limits, streams: Streams) -> Result<Finished, Error> {
    run_in_turn(command, limits, streams, false).map(|(finished, _)| finished)
}

/// Like [`run`], and gives the stack of the last of the command's processes to crash: one that got `SIGSEGV`,
/// `SIGBUS`, `SIGILL`, `SIGFPE`, `SIGABRT`, `SIGTRAP` or `SIGSYS` and did not go on to exit with status 0.
///
/// There is no stack if a limit ended the command, where `ptrace` is not allowed, or on other systems than Linux on
/// x86-64 and AArch64.
///
/// Of `command`, the program, arguments, environment and folder count, and nothing that `CommandExt` sets. A process
/// can have only one tracer, so LeakSanitizer is turned off, and a debugger does not work within the command.
pub fn run_traced(
    command: &mut Command,
    limits: &Limits,
    streams: Streams,
) -> Result<(Finished, Option<Stack>), Error> {
    run_in_turn(command, limits, streams, true)
}

type Ran = (Finished, Option<Stack>);

fn run_in_turn(command: &mut Command, limits: &Limits, streams: Streams, is_traced: bool) -> Result<Ran, Error> {
    if limits.cancel.is_cancelled() {
        let (stdout, stderr, wall) = Default::default();
        return Ok((Finished { outcome: Outcome::Cancelled, stdout, stderr, wall }, None));
    }
    os::take_turn(|| supervise(command, limits, streams, is_traced)).map_err(|cause| Error::new(command, cause))
}

fn supervise(command: &mut Command, limits: &Limits, streams: Streams, is_traced: bool) -> io::Result<Ran> {
    let (stream, cap) = match streams {
        Streams::Capture(cap) => (Stream::Piped, cap),
        Streams::Discard => (Stream::Null, 0),
    };
    let start = Instant::now();
    let (mut group, (_, stdout, stderr)) = Group::spawn(command, [Stream::Null, stream, stream], is_traced)?;
    limits.memory.inspect(|&bytes| group.limit_files(bytes));
    let stdout = stdout.map(|pipe| Capture::start(pipe, cap)).transpose()?;
    let stderr = stderr.map(|pipe| Capture::start(pipe, cap)).transpose()?;
    let exit = group.exit()?;
    let limit_reached = watch(&group, &exit, limits).err();
    let (outcome, stack) = group.end()?;
    let (wall, deadline) = (start.elapsed(), Instant::now() + DRAIN);
    let [stdout, stderr] = [stdout, stderr].map(|pipe| pipe.map(|pipe| pipe.finish(deadline)).unwrap_or_default());
    let stack = stack.filter(|_| limit_reached.is_none());
    Ok((Finished { outcome: limit_reached.unwrap_or(outcome), stdout, stderr, wall }, stack))
}
