//! Hunts for compiler bugs: makes variants, runs targets on them, and keeps one small finding for each bug.

mod error;
mod finding;
mod glsl;
mod known;
mod lab;
mod merge;
mod nulls;
mod operations;
mod originals;
mod recheck;
mod report;
mod run;
mod signature;
mod store;
mod summary;
pub mod target;
mod twins;
mod validity;
mod verdict;

pub use error::{Error, Result};
pub use finding::{Finding, Progress};
pub use known::Known;
pub use lab::env_for;
pub use merge::merge;
pub use originals::Originals;
pub use recheck::{Recheck, recheck};
pub use report::write_report;
pub use run::{Event, Plan, Shard, hunt};
pub use store::{Folder, Shelf, Stored};
pub use summary::{Summary, Tally};
pub use target::Target;
pub use validity::Validity;
pub use verdict::FailureKind;
