//! A library stands in for a program, and stays alive, because starting a compiler can cost more than its work.
//!
//! A worker does just what the plain command would do, with the very library that the program is linked to, or else it
//! declines. It never reports a crash or a hang: the caller then runs the plain command, which is what a finding must
//! reproduce with. Libraries are opened at run time, and only ever in a child process, so none is needed to build and
//! none can take a hunt down.

mod child;
mod find;
mod library;
mod linked;
mod residents;
mod tools;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

pub use child::main;
pub use find::{Found, find};
pub use residents::{Ran, Residents};

/// The hidden subcommand, whose arguments go to [`main`].
pub const COMMAND: &str = "resident";

/// Stands for the binary that has [`COMMAND`], in a command line.
pub const OWN_NAME: &str = "spirv-morph";

/// With this set to `0`, every command is run plainly, as a build that counts its coverage needs.
const SWITCH: &str = "SPIRV_MORPH_RESIDENT";

static HOST: OnceLock<PathBuf> = OnceLock::new();

/// Says that this binary has [`COMMAND`]. Until then, no worker is started.
pub fn enable() {
    if let Ok(binary) = std::env::current_exe() {
        enable_in(&binary);
    }
}

/// Like [`enable`], for another binary that has [`COMMAND`].
pub fn enable_in(binary: &Path) {
    if std::env::var_os(SWITCH).is_none_or(|value| value != "0") {
        HOST.get_or_init(|| binary.to_owned());
    }
}

pub fn is_enabled() -> bool {
    HOST.get().is_some()
}
