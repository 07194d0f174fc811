//! Child processes under limits of time and memory, and all else that is particular to an operating system.
//!
//! A compiler under test may crash, hang, flood its output, fill memory or leave daemons behind, and a hunt has to go
//! on for hours regardless. So however a child ends, that is an [`Outcome`] and never an error, only so much of its
//! output is kept, and on Unix its process group ends with it, even if this process is killed outright. Memory limits,
//! stacks and the ending of daemons need Linux; elsewhere the same calls work without them.

mod cancel;
mod capture;
mod child;
mod files;
#[cfg_attr(unix, path = "os/unix.rs")]
#[cfg_attr(windows, path = "os/windows.rs")]
mod os;
pub mod posix;
mod run;
mod scratch;
mod stack;
mod worker;

pub use cancel::Cancel;
pub use capture::Captured;
pub use child::{Error, Limits, Outcome};
pub use files::{Staged, write_atomically, write_script};
pub use os::{adopt_orphans, export_math_library, quote, shell};
pub use run::{Finished, Streams, run, run_traced};
pub use scratch::scratch;
pub use stack::{Frame, Stack};
pub use worker::{Reply, Worker, serve};
