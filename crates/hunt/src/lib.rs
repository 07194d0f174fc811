//! Hunts for compiler bugs.
//!
//! ```text
//! source -> run -> executor: stage, stage, ... -> triage -> store: cases -> grouping -> report
//! ```

mod case;
mod error;
mod evidence;
mod executor;
mod finding;
mod grouping;
mod id;
mod known;
mod merge;
mod quarry;
mod recheck;
mod record;
mod report;
mod rig;
mod run;
mod source;
mod store;
mod summary;
pub mod target;
mod triage;
mod validity;
mod verdict;

pub use error::{Error, Result};
pub use executor::env_for;
pub use finding::{Finding, State};
pub use known::Known;
pub use merge::merge;
pub use recheck::{Recheck, recheck};
pub use record::{Progress, Record};
pub use report::write_report;
pub use run::{Event, Plan, Shard, hunt};
pub use source::{Origin, Originals};
pub use store::{Folder, Stored};
pub use summary::{Summary, Tally};
pub use target::Target;
pub use validity::Validity;
pub use verdict::FailureKind;
