//! Checks our own steps by means that share no reasoning with them: the validator and the interpreter.

mod contract;
mod originals;
mod probes;
mod subject;
mod trial;

pub use originals::{Originals, Treatment};
pub use subject::{Fault, Subject};
pub use trial::{Failure, Trial, without_panic};
