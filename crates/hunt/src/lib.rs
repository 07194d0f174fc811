//! Hunts for compiler bugs.
//!
//! ```text
//! source -> run -> executor: stage, stage, ... -> triage -> store: cases -> grouping -> report
//! ```
//!
//! One false alarm, or one pass that checked nothing, and a report is no longer read. So a failure becomes a case only
//! if its module is valid, a control run passes, and it repeats while the target runs alone, and every pass says whether
//! a result was judged. A hunt may be killed at any time, so all that triage has done or has to do is in the folder.
//! Findings are a function of the cases alone, which lets folders be merged in any order. What is particular to a
//! compiler is in [`target`], as data where it can be, so that a new one changes nothing else.

mod case;
mod error;
mod evidence;
mod executor;
mod finding;
mod grouping;
mod harness;
mod id;
mod known;
mod merge;
mod recheck;
mod record;
mod report;
mod run;
mod shared_target;
mod source;
mod store;
mod summary;
pub mod target;
mod triage;
mod validity;
mod verdict;

pub use error::{Error, Result};
pub use finding::{Finding, State};
pub use known::Known;
pub use merge::merge;
pub use recheck::{Recheck, recheck};
pub use record::Record;
pub use report::write_report;
pub use run::{Event, Plan, Shard, hunt};
pub use source::{Origin, Originals};
pub use store::{Folder, Stored};
pub use summary::{Summary, Tally};
pub use target::Target;
pub use validity::{Validity, env_for};
pub use verdict::FailureKind;
