//! What became of one request to a driver.

use std::fmt;

use pipeline::Outputs;

/// What the driver made of a shader. `stderr` is what its process printed meanwhile.
///
/// The process stays after the first two. After any other its state is in doubt, so the next request gets a new one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome<T = Outputs> {
    Finished(T),
    /// The device or this runner lacks the named feature. The driver never saw the shader.
    Unsupported(String),
    /// Creating the shader module or the pipeline gave `error`.
    Rejected {
        error: String,
        stderr: String,
    },
    /// `end` is an exit or a signal.
    Crashed {
        end: process::Outcome,
        stderr: String,
    },
    DeviceLost {
        stderr: String,
    },
    TimedOut {
        stderr: String,
    },
    /// The process went over [`Limits::memory`].
    OutOfMemory {
        stderr: String,
    },
    Cancelled,
}

impl<T> Outcome<T> {
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Outcome<U> {
        match self {
            Outcome::Finished(value) => Outcome::Finished(change(value)),
            Outcome::Unsupported(feature) => Outcome::Unsupported(feature),
            Outcome::Rejected { error, stderr } => Outcome::Rejected { error, stderr },
            Outcome::Crashed { end, stderr } => Outcome::Crashed { end, stderr },
            Outcome::DeviceLost { stderr } => Outcome::DeviceLost { stderr },
            Outcome::TimedOut { stderr } => Outcome::TimedOut { stderr },
            Outcome::OutOfMemory { stderr } => Outcome::OutOfMemory { stderr },
            Outcome::Cancelled => Outcome::Cancelled,
        }
    }

    pub fn stderr(&self) -> &str {
        match self {
            Outcome::Finished(_) | Outcome::Unsupported(_) | Outcome::Cancelled => "",
            Outcome::Rejected { stderr, .. }
            | Outcome::Crashed { stderr, .. }
            | Outcome::DeviceLost { stderr }
            | Outcome::TimedOut { stderr }
            | Outcome::OutOfMemory { stderr } => stderr,
        }
    }
}

impl<T> fmt::Display for Outcome<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Outcome::Finished(_) => write!(f, "finished"),
            Outcome::Unsupported(feature) => write!(f, "not supported: {feature}"),
            Outcome::Rejected { error, .. } => write!(f, "the driver rejected the shader: {error}"),
            Outcome::Crashed { end, .. } => write!(f, "the driver's process {end}"),
            Outcome::DeviceLost { .. } => write!(f, "the device was lost"),
            Outcome::TimedOut { .. } => write!(f, "the driver timed out"),
            Outcome::OutOfMemory { .. } => write!(f, "the driver went over its memory limit"),
            Outcome::Cancelled => write!(f, "cancelled"),
        }
    }
}
