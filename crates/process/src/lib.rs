//! Child processes under limits of time and memory, and all else that is particular to an operating system.

mod cancel;
mod capture;
mod child;
mod files;
#[cfg_attr(unix, path = "os/unix.rs")]
#[cfg_attr(windows, path = "os/windows.rs")]
mod os;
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
