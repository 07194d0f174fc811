//! Tells, of all the fatal signals that a command's processes get, which one is the cause of its end.
//!
//! A handler may recover from a fault, or answer it with another signal, and a wrapper may pass on its child's.

use std::collections::HashMap;
use std::{fs, iter};

use libc::{c_int, pid_t};

use super::ptrace;
use super::unwind::{Place, unwind};
use crate::Stack;

pub(super) struct Crash {
    process: pid_t,
    /// Up to the command's leader.
    ancestors: Vec<pid_t>,
    signal: c_int,
    stack: Stack,
    /// Where the thread got the signal.
    place: Place,
    /// Where it got those whose handlers it is still in.
    handling: Vec<Place>,
    /// Where it got the last signal that followed from this one.
    last_place: Place,
}

impl Crash {
    /// For a thread that is about to get the signal.
    pub(super) fn of(thread: pid_t, signal: c_int, leader: pid_t) -> Option<Crash> {
        let process = status_field(thread, "Tgid:")?;
        let parent = |&child: &pid_t| (child != leader).then(|| status_field(child, "PPid:")).flatten();
        let ancestors = iter::successors(parent(&process), parent).collect();
        let walk = unwind(thread)?;
        // This is asked last, as it fails if the process has died meanwhile and so cut the walk short.
        let stack = Stack { frames: walk.frames, is_fault: ptrace::is_fault(thread)?, is_cut: walk.is_cut };
        Some(Crash {
            process,
            ancestors,
            signal,
            stack,
            place: walk.place,
            handling: walk.handling,
            last_place: walk.place,
        })
    }

    fn repeats(&self, earlier: &Crash) -> bool {
        !self.stack.is_fault && self.signal == earlier.signal
    }

    fn follows_from(&self, earlier: &Crash) -> bool {
        // A signal that a handler raises may be blocked until the handler has returned.
        let is_on_return = !self.stack.is_fault && self.place == earlier.place;
        let is_in_handler = self.handling.iter().any(|place| [earlier.place, earlier.last_place].contains(place));
        self.repeats(earlier) || is_on_return || is_in_handler
    }
}

#[derive(Default)]
pub(super) struct Crashes {
    /// Those of processes that still live, and may recover.
    open: HashMap<pid_t, Crash>,
    /// That of the last process which did not.
    fatal: Option<Crash>,
}

impl Crashes {
    pub(super) fn note_signal(&mut self, crash: Crash) {
        match self.open.get_mut(&crash.process).filter(|earlier| crash.follows_from(earlier)) {
            Some(earlier) => earlier.last_place = crash.place,
            None => drop(self.open.insert(crash.process, crash)),
        }
    }

    pub(super) fn note_end(&mut self, process: pid_t, is_success: bool) {
        let Some(crash) = self.open.remove(&process).filter(|_| !is_success) else { return };
        let is_passed_on = |earlier: &Crash| earlier.ancestors.contains(&process) && crash.repeats(earlier);
        if !self.fatal.as_ref().is_some_and(is_passed_on) {
            self.fatal = Some(crash);
        }
    }

    pub(super) fn take_stack(&mut self) -> Option<Stack> {
        self.fatal.take().map(|crash| crash.stack)
    }
}

fn status_field(thread: pid_t, name: &str) -> Option<pid_t> {
    // A thread's name need not be UTF-8.
    let status = fs::read(format!("/proc/{thread}/status")).ok()?;
    String::from_utf8_lossy(&status).lines().find_map(|line| line.strip_prefix(name))?.trim().parse().ok()
}
