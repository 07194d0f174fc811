//! What a target made of a module.

use std::fmt;
use std::time::Duration;

use interp::Stop;
use pipeline::Outputs;
use serde::{Deserialize, Serialize};

use crate::evidence::{Frame, Symptom};

pub(crate) enum Verdict {
    /// Nothing is known to be wrong.
    Passed(Pass),
    /// With the reason that it gave.
    Unsupported(String),
    Failed(Box<Failure>),
    Cancelled,
}

#[derive(Clone, Copy)]
pub(crate) struct Pass {
    /// What the target took.
    pub time: Duration,
    /// Whether a result was held to the oracle.
    pub judged: Result<(), Unjudged>,
}

/// Why no result was judged. The summary counts variants under these words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Unjudged {
    #[error("the command has no {{out}}")]
    NoOutputFile,
    #[error("it wrote no SPIR-V to {{out}}")]
    NoSpirv,
    #[error("it writes text that nothing here compiles back")]
    Text,
    #[error("the stage that checks its text gave up")]
    CheckerGaveUp,
    #[error("its output is accepted, and nothing here compiles that back")]
    OnlyChecked,
    #[error("only one checker finds fault with its text, and that may be the checker's own")]
    CheckerInDoubt,
    #[error("its text comes back with other bindings or locations")]
    Rebound,
    #[error("it has fixed the specialisation constants, or picked an entry point, other than the pipeline does")]
    Specialised,
    #[error("the driver only builds pipelines")]
    CompileOnly,
    #[error("the driver can build a pipeline for the shader, but not run it")]
    OnlyBuilt,
    #[error("the shader has undefined behaviour on its inputs")]
    Undefined,
    #[error("the shader runs too long, even on the smallest dispatch")]
    TooLong,
    #[error("the variant runs much longer than its original")]
    LongVariant,
    #[error("the interpreter cannot run the shader")]
    BeyondInterpreter,
    #[error("its pipeline has a stage or a state that is only built, not run")]
    PipelineNotRun,
    #[error("no word that the shader writes is known")]
    NothingKnown,
    #[error("the interpreter cannot judge what it wrote")]
    OutputBeyondInterpreter,
    #[error("a correct driver may take another path, and this one failed on the run")]
    InDoubt,
    #[error("the driver cuts long loops short")]
    LoopLimit,
    #[error("only another kind of failure was looked for")]
    NotSought,
}

impl From<Stop> for Unjudged {
    fn from(stop: Stop) -> Unjudged {
        match stop {
            Stop::UndefinedBehaviour(_) => Unjudged::Undefined,
            Stop::OutOfFuel => Unjudged::TooLong,
            Stop::Unsupported(_) => Unjudged::BeyondInterpreter,
        }
    }
}

/// In order of harm.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FailureKind {
    WrongResult,
    Crash,
    InvalidOutput,
    Hang,
    Rejected,
}

#[derive(Clone)]
pub(crate) struct Failure {
    pub symptom: Symptom,
    /// The place in the chain of the stage that showed it.
    pub stage: usize,
    /// There is none if that is the first.
    pub blame: Option<Blame>,
    /// The last text that was written.
    pub text: Option<Text>,
    /// What the target printed, and then what judged its output.
    pub output: String,
    /// Innermost first.
    pub stack: Vec<Frame>,
    /// The module that the target wrote.
    pub compiled: Option<Vec<u32>>,
    /// The wrong result.
    pub actual: Option<Outputs>,
}

/// Whose fault it is, where a further stage has shown a failure.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Blame {
    /// Its place in the chain, if that can be told.
    pub stage: Option<usize>,
    /// The evidence, in a sentence or two.
    pub why: String,
    /// Whether the stage that showed it refused its input. If not, what it wrote is wrong.
    pub is_refusal: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Text {
    /// The name under which a case keeps it.
    pub file: String,
    /// That which the checker names, from 1.
    pub line: Option<usize>,
    #[serde(skip)]
    pub(crate) bytes: Vec<u8>,
}

impl Text {
    pub(crate) fn new(written_as: &str, bytes: Vec<u8>, line: Option<usize>) -> Text {
        let extension = written_as.rsplit('.').next().filter(|it| !["spv", "spvasm", "diff"].contains(it));
        Text { file: format!("compiled.{}", extension.unwrap_or("txt")), line, bytes }
    }
}

impl Verdict {
    /// Whether the target has stopped at something, so that the rest of the module went untested.
    pub fn is_wasted(&self) -> bool {
        matches!(self, Verdict::Failed(_) | Verdict::Unsupported(_))
    }

    pub fn failure(self) -> Option<Failure> {
        if let Verdict::Failed(failure) = self { Some(*failure) } else { None }
    }

    pub fn failure_like(self, symptom: &Symptom) -> Option<Failure> {
        self.failure().filter(|failure| failure.symptom.is_like(symptom))
    }
}

impl From<Failure> for Verdict {
    fn from(failure: Failure) -> Verdict {
        Verdict::Failed(Box::new(failure))
    }
}

impl Failure {
    pub fn new(symptom: Symptom, output: String) -> Failure {
        Failure { symptom, stage: 0, blame: None, text: None, output, stack: Vec::new(), compiled: None, actual: None }
    }

    pub fn kind(&self) -> FailureKind {
        self.symptom.kind
    }

    /// Whether a further stage has refused its input.
    pub fn is_refusal(&self) -> bool {
        self.blame.as_ref().is_some_and(|blame| blame.is_refusal)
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
