#![doc = include_str!("../docs/library.md")]
#![deny(missing_docs, missing_debug_implementations, unnameable_types)]

mod error;
mod fuzz;
mod generator;
mod inputs;
#[cfg(feature = "cli")]
mod internal;
mod interpret;
mod outputs;
mod pipelines;
mod replay;
mod search;
mod sequence;
mod shader;
mod variant;

pub use error::{Error, ErrorKind, Result};
pub use fuzz::Fuzzer;
pub use generator::Generator;
pub use inputs::{Buffer, Inputs};
pub use interpret::{Interpreter, Language, Run, Verdict};
pub use outputs::Outputs;
pub use pipelines::{Member, Pipeline};
pub use reduce::{Answer, Ending, Report, Test};
pub use replay::{OnHazard, Outcome, Replay, Replayer};
pub use search::Search;
pub use sequence::{Kind, Sequence, Step};
pub use shader::{Shader, disassemble};
pub use variant::Variant;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
