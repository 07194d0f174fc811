//! Temporary files that do not outlive this process, however it ends.

use std::hash::{BuildHasher, RandomState};
use std::io;
use std::sync::LazyLock;

/// No other process has it, not even one with our id in another container.
pub(crate) static PREFIX: LazyLock<String> =
    LazyLock::new(|| format!("spirv-morph-{:016x}-", RandomState::new().hash_one(std::process::id())));

/// Makes files and folders in the system's temporary folder. On Unix they go even if this process is killed outright.
pub fn scratch() -> io::Result<tempfile::Builder<'static, 'static>> {
    crate::os::guard_scratch()?;
    let mut builder = tempfile::Builder::new();
    builder.prefix(&*PREFIX);
    Ok(builder)
}
