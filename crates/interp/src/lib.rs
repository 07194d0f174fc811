//! The reference interpreter of spirv-morph, and the [`Oracle`] that rests on it.
//!
//! The oracle is the one judge of compilers and drivers: whatever asks it gets the same verdict. It calls a result
//! wrong only if no correct implementation could give it, and allowed only if it checked a word that the shader wrote.
//! Beneath it, a [`Program`] gives single [`Run`]s, for checking our own steps.
//!
//! It follows Vulkan 1.4.369 and the 2026 text of SPIR-V 1.6. Where they leave a value open, it is bounded or unknown
//! and never guessed, since one false alarm costs more than many words that are skipped. What it cannot follow is
//! unsupported: ray queries, descriptor heaps, sparse images, fragment interlock, `InterpolateAtOffset` and vendors'
//! instructions. Fuel and fixed limits bound the time and the memory that any module takes.
//!
//! `decode` turns a module into `code`, whose scalar steps `exec` runs on the cells of `value`. `scene` adds what lies
//! between stages and between commands.

mod cause;
mod choose;
mod code;
mod compare;
mod decode;
mod exec;
mod graph;
mod language;
mod oracle;
mod oracle_set;
mod outcome;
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
pub use oracle_set::OracleSet;
pub use outcome::{Fault, Instruction, Invocation, Outcome, Results, Run, Stop};
pub use probes::{Part, Probes, Violation};
pub use program::{DEFAULT_FUEL, Mode, Program};
pub use verdict::{Difference, Latitude, Mismatch, Verdict};
