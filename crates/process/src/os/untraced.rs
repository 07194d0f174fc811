//! Takes the place of `trace` on the systems where no stack is to be had.

use std::io;
use std::process::Command;
use std::sync::mpsc::Receiver;

use super::Pipes;
use crate::Stack;
use crate::child::Stream;

pub(super) enum Tracer {}

impl Tracer {
    pub(super) fn spawn(_: &Command, _: [Stream; 3]) -> io::Result<Option<(libc::pid_t, Tracer, Pipes)>> {
        Ok(None)
    }

    pub(super) fn take_exit(&mut self) -> Option<Receiver<()>> {
        match *self {}
    }

    pub(super) fn forget_crashes(&self) {
        match *self {}
    }

    pub(super) fn finish(self) -> Option<Stack> {
        match self {}
    }
}
