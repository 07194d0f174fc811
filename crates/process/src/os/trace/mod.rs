//! Follows a command, with its threads and descendants, to take the stack of one that crashes.
//!
//! Only the thread that traces a process may act on it, so each command has a thread of its own. That thread ends
//! with the command's leader, which lets go of any daemon that is still traced.

mod crashes;
mod elf;
mod libraries;
mod maps;
mod names;
mod ptrace;
mod registers;
mod spawn;
mod unwind;

use std::process::Command;
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::{io, panic};

use libc::{c_int, pid_t};

use super::Pipes;
use crate::Stack;
use crate::child::Stream;
use crashes::{Crash, Crashes};
use ptrace::Event;
use spawn::Launch;

const FATAL: [c_int; 7] =
    [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGABRT, libc::SIGTRAP, libc::SIGSYS];

pub(super) struct Tracer {
    thread: JoinHandle<()>,
    exit: Option<Receiver<()>>,
    crashes: Arc<Mutex<Crashes>>,
}

impl Tracer {
    /// Starts the command as the leader of a new group. `None` if nothing was run, because it cannot be traced or
    /// cannot be started at all.
    pub(super) fn spawn(command: &Command, streams: [Stream; 3]) -> io::Result<Option<(pid_t, Tracer, Pipes)>> {
        let Some((launch, pipes)) = Launch::new(command, streams)? else { return Ok(None) };
        let (started, leader) = mpsc::channel();
        let (alive, exit) = mpsc::sync_channel(0);
        let crashes = Arc::<Mutex<Crashes>>::default();
        let shared = crashes.clone();
        let thread = thread::Builder::new().stack_size(names::STACK_BYTES).spawn(move || {
            let _alive = alive;
            let Some(leader) = launch.start().filter(|&leader| ptrace::await_first_stop(leader)) else { return };
            let _ = started.send(leader);
            ptrace::seize(leader);
            follow(leader, &shared);
        })?;
        Ok(leader.recv().ok().map(|leader| (leader, Tracer { thread, exit: Some(exit), crashes }, pipes)))
    }

    /// A channel that disconnects when the leader ends.
    pub(super) fn take_exit(&mut self) -> Option<Receiver<()>> {
        self.exit.take()
    }

    pub(super) fn forget_crashes(&self) {
        *self.crashes.lock().unwrap() = Crashes::default();
    }

    /// Waits for the leader to end, and leaves it to be reaped.
    pub(super) fn finish(self) -> Option<Stack> {
        self.thread.join().ok()?;
        self.crashes.lock().unwrap().take_stack()
    }
}

fn follow(leader: pid_t, crashes: &Mutex<Crashes>) {
    while let Some((thread, event)) = ptrace::next_event() {
        match event {
            Event::Ended { is_success } => {
                crashes.lock().unwrap().note_end(thread, is_success);
                if thread == leader {
                    return;
                }
                ptrace::release(thread);
            }
            Event::Signal(signal) => {
                // The crates that read a library may overflow on a damaged one, which must not end the command.
                if FATAL.contains(&signal)
                    && let Ok(Some(crash)) = panic::catch_unwind(|| Crash::of(thread, signal, leader))
                {
                    crashes.lock().unwrap().note_signal(crash);
                }
                ptrace::resume(thread, signal);
            }
            Event::Suspended => ptrace::listen(thread),
            Event::Other => ptrace::resume(thread, 0),
        }
    }
}
