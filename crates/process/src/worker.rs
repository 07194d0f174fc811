//! A long-lived child that answers requests, for work whose start-up costs more than one job.
//!
//! Requests go to its standard input and answers come from its standard output, each after a marker and a length.

use std::io::{self, Read, Write};
use std::process::Command;
use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};
use std::time::Instant;

use crate::Stack;
use crate::capture::{Capture, Captured};
use crate::child::{DRAIN, Error, Limits, Outcome, Stream, in_background, watch};
use crate::os::{self, Group};

/// Tells a frame from stray output.
const MARKER: [u8; 4] = *b"\xffspv";
const MAX_FRAME: usize = 1 << 30;
const STDERR_CAP: usize = 16 * 1024;

/// Starts its command at the first request, and again after any request that got no answer.
pub struct Worker {
    command: Command,
    is_traced: bool,
    running: Option<Running>,
    stack: Option<Stack>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reply {
    Answer(Vec<u8>),
    /// The child ended, or was ended, with what it wrote to standard error during the request.
    Ended {
        outcome: Outcome,
        stderr: Captured,
    },
}

struct Running {
    group: Group,
    exit: Receiver<()>,
    requests: Sender<Vec<u8>>,
    answers: Receiver<io::Result<Vec<u8>>>,
    stderr: Capture,
}

impl Worker {
    /// `command` should call [`serve`].
    pub fn new(command: Command) -> Worker {
        Worker { command, is_traced: false, running: None, stack: None }
    }

    /// Has each child that starts from now on traced, as by [`run_traced`](crate::run_traced).
    pub fn traced(self) -> Worker {
        Worker { is_traced: true, ..self }
    }

    /// That of the crash which ended the child in the last request.
    pub fn take_stack(&mut self) -> Option<Stack> {
        self.stack.take()
    }

    /// `limits` apply to this request alone; its time includes the child's start, where one is needed.
    pub fn request(&mut self, request: Vec<u8>, limits: &Limits) -> Result<Reply, Error> {
        self.stack = None;
        if limits.cancel.is_cancelled() {
            return Ok(Reply::Ended { outcome: Outcome::Cancelled, stderr: Captured::default() });
        }
        os::take_turn(|| self.exchange(request, limits)).map_err(|cause| Error::new(&self.command, cause))
    }

    /// Whether the next request will go to the same child as the last.
    pub fn is_running(&self) -> bool {
        self.running.as_ref().is_some_and(|running| running.exit.try_recv() == Err(TryRecvError::Empty))
    }

    /// The memory that the child and its children hold. Zero if it does not run, and on other systems than Linux.
    pub fn resident_bytes(&self) -> u64 {
        self.running.as_ref().map_or(0, |running| running.group.resident_bytes())
    }

    /// What the child that stays has written to standard error since the last request began. The pipe is read in the
    /// background, so the last of it may come only with a later call.
    pub fn take_stderr(&mut self) -> Captured {
        self.running.as_ref().map(|running| running.stderr.take()).unwrap_or_default()
    }

    /// Ends the child, so that the next request gets a fresh one. Gives its standard error since the last request
    /// began.
    pub fn stop(&mut self) -> Captured {
        let Some(Running { group, stderr, .. }) = self.running.take() else { return Captured::default() };
        drop(group);
        stderr.finish(Instant::now() + DRAIN)
    }

    fn exchange(&mut self, request: Vec<u8>, limits: &Limits) -> io::Result<Reply> {
        // A child that died between requests is not this request's doing.
        let alive = self.is_running();
        let running = match self.running.take().filter(|_| alive) {
            Some(running) => {
                running.stderr.take();
                running.group.forget_crashes();
                running
            }
            None => Running::start(&mut self.command, self.is_traced)?,
        };
        running.requests.send(request).map_err(io::Error::other)?;
        let limit_reached = match watch(&running.group, &running.answers, limits) {
            Ok(Some(Ok(answer))) => {
                self.running = Some(running);
                return Ok(Reply::Answer(answer));
            }
            Ok(Some(Err(error))) if error.kind() == io::ErrorKind::InvalidData => return Err(error),
            // The pipes close just before the exit status is set, and killing the child now would replace it.
            Ok(_) => watch(&running.group, &running.exit, limits).err(),
            Err(limit) => Some(limit),
        };
        let (outcome, stack) = running.group.end()?;
        self.stack = stack.filter(|_| limit_reached.is_none());
        let stderr = running.stderr.finish(Instant::now() + DRAIN);
        Ok(Reply::Ended { outcome: limit_reached.unwrap_or(outcome), stderr })
    }
}

impl Running {
    fn start(command: &mut Command, is_traced: bool) -> io::Result<Running> {
        let (mut group, pipes) = Group::spawn(command, [Stream::Piped; 3], is_traced)?;
        let (Some(mut stdin), Some(mut stdout), Some(stderr)) = pipes else { unreachable!("all three are piped") };
        let (requests, pending) = mpsc::channel::<Vec<u8>>();
        let (answered, answers) = mpsc::channel();
        // Writing can block as well as reading, so both are off the thread that keeps the time.
        in_background(move || {
            for request in pending {
                let _ = answered.send(write_frame(&mut stdin, &request).and_then(|()| read_frame(&mut stdout)));
            }
        })?;
        Ok(Running { exit: group.exit()?, group, requests, answers, stderr: Capture::start(stderr, STDERR_CAP)? })
    }
}

/// The child's side: answers requests until the parent is done. On Unix, whatever else this process then prints
/// goes to standard error.
pub fn serve(mut answer: impl FnMut(&[u8]) -> Vec<u8>) -> io::Result<()> {
    // So that its own daemons are not taken for strays while it lives.
    os::adopt_orphans();
    let (mut requests, mut answers) = (io::stdin().lock(), os::take_stdout()?);
    loop {
        match read_frame(&mut requests) {
            Ok(request) => write_frame(&mut answers, &answer(&request))?,
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Ok(()),
            Err(error) => return Err(error),
        }
    }
}

fn write_frame(pipe: &mut impl Write, payload: &[u8]) -> io::Result<()> {
    if payload.len() > MAX_FRAME {
        return Err(io::Error::new(io::ErrorKind::InvalidData, format!("a message is over {MAX_FRAME} bytes")));
    }
    pipe.write_all(&[&MARKER, &(payload.len() as u32).to_le_bytes(), payload].concat())?;
    pipe.flush()
}

fn read_frame(pipe: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut header = [[0; 4]; 2];
    pipe.read_exact(header.as_flattened_mut())?;
    let [marker, length] = header;
    let length = u32::from_le_bytes(length) as usize;
    if marker != MARKER || length > MAX_FRAME {
        let start = header.as_flattened().escape_ascii();
        return Err(io::Error::new(io::ErrorKind::InvalidData, format!("got \"{start}...\" in place of a message")));
    }
    let mut payload = vec![0; length];
    pipe.read_exact(&mut payload)?;
    Ok(payload)
}
