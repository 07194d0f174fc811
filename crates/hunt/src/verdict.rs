//! What a target made of a module.

use std::fmt;
use std::time::Duration;

use pipeline::Outputs;
use process::Outcome;
use serde::{Deserialize, Serialize};

use crate::signature;

pub(crate) enum Verdict {
    /// Nothing is known to be wrong. With the time that the target took.
    Passed(Duration),
    Unsupported,
    Failed(Box<Failure>),
    Cancelled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FailureKind {
    Crash,
    Hang,
    Rejected,
    InvalidOutput,
    WrongResult,
}

#[derive(Clone)]
pub(crate) struct Failure {
    pub kind: FailureKind,
    /// What stays the same from one case of a bug to the next. Empty for a wrong result, which has no message.
    pub symptom: String,
    /// What the target printed, and then what judged its output.
    pub output: String,
    /// The module that the target wrote.
    pub compiled: Option<Vec<u32>>,
    /// The wrong result.
    pub actual: Option<Outputs>,
}

pub(crate) const OUT_OF_MEMORY: &str = "goes over its memory limit";

/// Signs of a crash in a program that still exits by itself.
const CRASH_REPORTS: [&str; 7] = [
    "panicked at",
    "Sanitizer",
    "Segmentation fault",
    "core dumped",
    "terminate called",
    "Traceback (most recent call last)",
    "ssertion",
];

impl Verdict {
    pub fn failure(self) -> Option<Failure> {
        if let Verdict::Failed(failure) = self { Some(*failure) } else { None }
    }
}

impl From<Failure> for Verdict {
    fn from(failure: Failure) -> Verdict {
        Verdict::Failed(Box::new(failure))
    }
}

impl Failure {
    pub fn new(kind: FailureKind, symptom: String, output: String) -> Failure {
        Failure { kind, symptom, output, compiled: None, actual: None }
    }

    /// Of a process that did not exit with 0 and was not cancelled.
    pub fn of_process(end: &Outcome, printed: &str) -> Failure {
        let message = signature::of_message(printed);
        let with_message = |end: &str| if message.is_empty() { end.to_owned() } else { format!("{end}: {message}") };
        let (kind, symptom) = match end {
            Outcome::TimedOut | Outcome::Cancelled => (FailureKind::Hang, "does not end".into()),
            Outcome::OutOfMemory => (FailureKind::Crash, OUT_OF_MEMORY.into()),
            Outcome::Signalled(signal) => (FailureKind::Crash, with_message(signal)),
            // A shell passes a signal on as 128 and its number; Windows has negative statuses for exceptions.
            Outcome::Exited(status @ (129..=159 | ..0)) => {
                (FailureKind::Crash, with_message(&format!("status {status}")))
            }
            Outcome::Exited(_) if CRASH_REPORTS.iter().any(|sign| printed.contains(sign)) => {
                (FailureKind::Crash, message)
            }
            Outcome::Exited(status) if message.is_empty() => (FailureKind::Rejected, format!("status {status}")),
            Outcome::Exited(_) => (FailureKind::Rejected, message),
        };
        Failure::new(kind, symptom, format!("{}\nThe target {end}.", printed.trim_end()).trim_start().into())
    }

    pub fn is_like(&self, other: &Failure) -> bool {
        self.kind == other.kind && self.symptom == other.symptom
    }
}

impl fmt::Display for FailureKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            FailureKind::Crash => "crash",
            FailureKind::Hang => "hang",
            FailureKind::Rejected => "rejected",
            FailureKind::InvalidOutput => "invalid-output",
            FailureKind::WrongResult => "wrong-result",
        })
    }
}
