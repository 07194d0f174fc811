//! The reference interpreter of spirv-morph.
//!
//! Decode a module into a [`Program`], run it on [`Inputs`], and judge a variant or a driver against the [`Run`].

mod allowed;
mod code;
mod compare;
mod decode;
mod decorations;
mod exec;
mod graph;
pub mod inputs;
pub mod interface;
mod outcome;
pub mod outputs;
mod probes;
mod program;
mod value;
mod volatile;

pub use allowed::{Allowed, Tally};
pub use compare::{Difference, Mismatch, Verdict};
pub use inputs::{Inputs, InputsError, KnownUniform};
pub use interface::{Interface, InterfaceError};
pub use outcome::{Cause, Fault, Instruction, Invocation, Outcome, Results, Run};
pub use outputs::{Outputs, Place};
pub use probes::{Part, Probes, Violation};
pub use program::{DEFAULT_FUEL, Mode, Program};
