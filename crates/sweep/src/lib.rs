//! Checks our own steps by means that share no reasoning with them: the validator and the interpreter.
//!
//! A [`Trial`] passes only if the variant replays from its recorded steps, is valid, fits the original's pipeline and,
//! where the original can be run, gives its result and bears out its facts. No compiler takes part, so every [`Fault`] is
//! ours, and is a false finding that a hunt would otherwise have reported.

mod contract;
mod originals;
mod probes;
mod subject;
mod trial;

pub use originals::{Originals, Treatment};
pub use subject::{Fault, Subject};
pub use trial::{Failure, Trial, without_panic};
