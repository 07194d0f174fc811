//! How a run failed: all that can be seen of a bug without an experiment.

use std::collections::BTreeSet;
use std::fmt;

use process::{Outcome, Stack};
use serde::{Deserialize, Serialize};

use super::message::{Log, Message, of_validator, without_place_in_shader};
use super::signedness::has_missigned_operand;
use super::stack::{self, Frame};
use crate::verdict::{Failure, FailureKind};

const MISSIGNED: &str = "an operand has the wrong signedness";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Symptom {
    pub kind: FailureKind,
    pub ending: Option<Ending>,
    pub message: String,
    /// The line of the compiler's source that the message names. It holds only within one build.
    pub line: Option<u32>,
    /// The top frames of the compiler's own code.
    pub frames: Vec<Frame>,
    /// Whether the frames or the message point at one place in the compiler.
    pub is_located: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    Signal(String),
    Status(i32),
    StackOverflow,
    OutOfMemory,
    DeviceLost,
    /// A driver has said that its own work is wrong, and has gone on.
    FailedCheck,
    TimedOut,
    RunawayOutput,
    NoOutput,
    NotSpirv,
}

impl Symptom {
    pub(crate) fn saying(kind: FailureKind, Message { text, line }: Message) -> Symptom {
        Symptom { kind, ending: None, message: text, line, frames: Vec::new(), is_located: false }
    }

    pub(crate) fn ending_in(kind: FailureKind, ending: Ending) -> Symptom {
        Symptom { ending: Some(ending), ..Symptom::saying(kind, Message::default()) }
    }

    /// A validator names whatever uses a mistyped value, which says nothing of what made it.
    pub(crate) fn of_invalid_output(objection: &str, given: &[u32], compiled: &[u32]) -> Symptom {
        let message = match has_missigned_operand(compiled) {
            true => Message { text: MISSIGNED.into(), line: None },
            false => of_validator(objection, given),
        };
        Symptom::saying(FailureKind::InvalidOutput, message)
    }

    /// Within one build. A run that was not traced is like any stack.
    pub(crate) fn is_like(&self, other: &Symptom) -> bool {
        let is_untraced = self.frames.is_empty() || other.frames.is_empty();
        let is_overflow = |it: &Symptom| it.ending == Some(Ending::StackOverflow);
        (self.kind, &self.message, self.line) == (other.kind, &other.message, other.line)
            && (self.ending == other.ending || is_untraced && (is_overflow(self) || is_overflow(other)))
            && (is_untraced || self.frames == other.frames)
    }

    /// The same, where a crash that was not traced does not stand for one that was.
    pub(crate) fn is_like_with_stack(&self, other: &Symptom) -> bool {
        self.is_like(other) && self.frames.is_empty() == other.frames.is_empty()
    }

    /// Within one build: one instruction has faulted, under the same functions, from wherever in those it was called.
    pub(crate) fn is_at_the_place_of(&self, other: &Symptom) -> bool {
        let has_names = |it: &Symptom| it.is_located && it.frames.iter().all(|frame| frame.function.is_some());
        has_names(self) && has_names(other) && self.faults_at_the_instruction_of(other) && self.is_named_like(other)
    }

    /// Within one build, whatever has called its caller. The top frame alone may be a helper's.
    pub(crate) fn faults_at_the_instruction_of(&self, other: &Symptom) -> bool {
        let top = |it: &'_ Symptom| match &it.frames[..] {
            [first, Frame { function: None, offset, .. }, ..] if it.is_located => Some((first.clone(), Err(*offset))),
            [first, Frame { function: Some(name), .. }, ..] if it.is_located => Some((first.clone(), Ok(name.clone()))),
            _ => None,
        };
        top(self).is_some() && (top(self), self.line, &self.message) == (top(other), other.line, &other.message)
    }

    /// In any build: lines and offsets move, and names stay.
    pub(crate) fn is_named_like(&self, other: &Symptom) -> bool {
        let mut frames = self.frames.iter().zip(&other.frames);
        (self.kind, &self.ending, &self.message) == (other.kind, &other.ending, &other.message)
            && frames.all(|(ours, theirs)| ours.function == theirs.function)
    }

    /// Whether `later`, which another build shows on the same smallest module, is this failure still. An assertion of
    /// one build is a bad access in another, and a message may gain words.
    pub(crate) fn lives_on_as(&self, later: &Symptom) -> bool {
        let words = |text: &'_ str| BTreeSet::from_iter(text.split(|it: char| !it.is_alphabetic()).map(String::from));
        // A message that was stored earlier may have it.
        let said = without_place_in_shader(&self.message);
        let says_as_much = words(said).iter().all(|word| word.is_empty() || later.message.contains(word));
        let names = |it: &'_ Symptom| {
            BTreeSet::from_iter(it.frames.iter().filter(|_| it.is_located).filter_map(|frame| frame.function.clone()))
        };
        let (ours, theirs) = (names(self), names(later));
        self.kind == later.kind
            && match self.kind {
                FailureKind::Crash if !ours.is_empty() && !theirs.is_empty() => !ours.is_disjoint(&theirs),
                FailureKind::Crash => says_as_much || later.message.is_empty(),
                // A folder of version 1 has the validator's words for it.
                _ => (says_as_much || later.message == MISSIGNED) && self.ending == later.ending,
            }
    }

    /// Whether it points at one place by names that a rebuild keeps.
    pub(crate) fn is_named(&self) -> bool {
        self.is_located && (!self.message.is_empty() || self.frames.iter().all(|frame| frame.function.is_some()))
    }

    /// Whether it says anything that tells one bug from another.
    pub(crate) fn is_telling(&self) -> bool {
        self.is_located || !self.message.is_empty()
    }

    pub(crate) fn is_signal(&self) -> bool {
        matches!(self.ending, Some(Ending::Signal(_) | Ending::StackOverflow))
    }

    /// Whether every run that shows it lasts until its limit.
    pub(crate) fn is_slow(&self) -> bool {
        matches!(self.ending, Some(Ending::TimedOut | Ending::RunawayOutput | Ending::OutOfMemory))
    }
}

impl Failure {
    /// Of a process that did not exit with 0 and was not cancelled. `module` is what it was given.
    pub fn of_process(end: &Outcome, printed: &str, traced: Option<Stack>, module: &[u32]) -> Failure {
        let (log, traced) = (Log::new(printed), traced.filter(|_| signal_of(end).is_some()));
        let saying = |kind| Symptom::saying(kind, log.message(module));
        let mut symptom = match (end, signal_of(end)) {
            (Outcome::TimedOut | Outcome::Cancelled, _) => Symptom::ending_in(FailureKind::Hang, Ending::TimedOut),
            (Outcome::OutOfMemory, _) => Symptom::ending_in(FailureKind::Crash, Ending::OutOfMemory),
            (_, Some(signal)) => Symptom { ending: Some(Ending::Signal(signal.into())), ..saying(FailureKind::Crash) },
            // Windows has negative statuses for exceptions.
            (&Outcome::Exited(status @ (129..=159 | ..0)), _) => {
                Symptom { ending: Some(Ending::Status(status)), ..saying(FailureKind::Crash) }
            }
            _ if log.is_crash_report() => saying(FailureKind::Crash),
            _ => saying(FailureKind::Rejected),
        };
        if let (Outcome::Exited(status), None, "") = (end, &symptom.ending, &symptom.message[..]) {
            symptom.ending = Some(Ending::Status(*status));
        }
        let mut failure =
            Failure::new(symptom, format!("{}\nThe target {end}.", printed.trim_end()).trim_start().into());
        if failure.kind() == FailureKind::Crash && !failure.symptom.is_slow() {
            failure.locate(&log, stack::printed_in(printed), traced);
        }
        failure
    }

    fn locate(&mut self, log: &Log, printed: Vec<Frame>, traced: Option<Stack>) {
        let symptom = &mut self.symptom;
        let has_overflowed = traced.as_ref().is_some_and(|stack| stack.is_cut && stack.is_fault);
        // A signal that a program sends itself may well come from an interpreter, whatever the script did.
        let is_abort = |stack: &Stack| stack.frames.iter().any(|frame| frame.function.as_deref() == Some("abort"));
        let is_own = !printed.is_empty() || traced.as_ref().is_some_and(|stack| stack.is_fault || is_abort(stack));
        self.stack = match traced {
            Some(stack) if printed.is_empty() => stack.frames.into_iter().map(Frame::from).collect(),
            _ => printed,
        };
        symptom.frames = stack::top(&self.stack, has_overflowed);
        symptom.is_located = log.is_failed_check() || is_own && !symptom.frames.is_empty();
        if has_overflowed && !symptom.frames.is_empty() {
            symptom.ending = Some(Ending::StackOverflow);
        }
    }
}

/// A shell passes a signal on as 128 and its number. These numbers are the same on every Unix.
pub(crate) fn signal_of(end: &Outcome) -> Option<&str> {
    match end {
        Outcome::Signalled(signal) => Some(signal),
        Outcome::Exited(132) => Some("SIGILL"),
        Outcome::Exited(134) => Some("SIGABRT"),
        Outcome::Exited(136) => Some("SIGFPE"),
        Outcome::Exited(139) => Some("SIGSEGV"),
        _ => None,
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Ending::Signal(name) => name,
            Ending::Status(status) => return write!(f, "status {status}"),
            Ending::StackOverflow => "overflows its stack",
            Ending::OutOfMemory => "goes over its memory limit",
            Ending::DeviceLost => "the device is lost",
            Ending::FailedCheck => "fails its own check",
            Ending::TimedOut => "does not end",
            Ending::RunawayOutput => "its output grows without bound",
            Ending::NoOutput => "it writes no output",
            Ending::NotSpirv => "its output is not SPIR-V",
        })
    }
}

/// Without lines, and without the offsets of frames that have names.
impl fmt::Display for Symptom {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let said =
            self.ending.iter().map(Ending::to_string).chain(Some(self.message.clone()).filter(|it| !it.is_empty()));
        f.write_str(&Vec::from_iter(said).join(": "))?;
        let mut frames = self.frames.iter().filter(|_| self.is_located).enumerate();
        frames.try_for_each(|(depth, frame)| write!(f, " {} {frame}", if depth == 0 { "at" } else { "<" }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn segfault(frames: &[(&str, u64)]) -> Symptom {
        let frame = |&(name, offset): &(&str, u64)| Frame { function: Some(name.into()), library: None, offset };
        let bare = Symptom::ending_in(FailureKind::Crash, Ending::Signal("SIGSEGV".into()));
        Symptom { frames: frames.iter().map(frame).collect(), is_located: true, ..bare }
    }

    #[test]
    fn a_stored_message_lives_on_without_its_place_in_the_shader() {
        let saying = |text: &str| Symptom::saying(FailureKind::Rejected, Message { text: text.into(), line: None });
        let stored = saying("bad id in SPIR-V source file a.comp, line #, col #");
        assert!(stored.lives_on_as(&saying("bad id")) && !stored.lives_on_as(&saying("bad type")));
    }

    #[test]
    fn a_helper_that_two_functions_misuse_is_not_one_place() {
        let peeling = segfault(&[("EachUser", 8), ("IsClosed", 100), ("Peel", 200)]);
        assert!(!peeling.faults_at_the_instruction_of(&segfault(&[("EachUser", 8), ("Fuse", 300)])));
        assert!(!peeling.faults_at_the_instruction_of(&segfault(&[("EachUser", 12), ("IsClosed", 100)])));

        let unrolling = segfault(&[("EachUser", 8), ("IsClosed", 104), ("Unroll", 400)]);
        assert!(peeling.faults_at_the_instruction_of(&unrolling));
        assert!(!peeling.is_at_the_place_of(&unrolling) && !peeling.is_like(&unrolling));
    }
}
