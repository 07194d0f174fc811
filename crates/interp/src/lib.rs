//! The reference interpreter of spirv-morph, and the [`Oracle`] that rests on it.
//!
//! The oracle is the one judge of compilers and drivers: whatever asks it gets the same verdict. It calls a result
//! wrong only if no correct implementation could give it, and allowed only if it checked a word that the shader wrote.
//! Beneath it, a [`Program`] gives single [`Run`]s, for checking our own steps.

mod cause;
mod choose;
mod code;
mod compare;
mod decode;
mod exec;
mod graph;
mod language;
mod oracle;
mod outcome;
mod panel;
mod probes;
mod program;
mod scene;
mod texel;
mod value;
mod verdict;
mod volatile;

pub use cause::Cause;
pub use exec::SubgroupSplit;
pub use language::Language;
pub use oracle::{JudgeError, Judgement, Oracle, well_formed};
pub use outcome::{Fault, Instruction, Invocation, Outcome, Results, Run, Stop};
pub use panel::Panel;
pub use probes::{Part, Probes, Violation};
pub use program::{DEFAULT_FUEL, Mode, Program};
pub use verdict::{Difference, Latitude, Mismatch, Verdict};
