//! Results go to standard output, and all else to standard error. A closed pipe never causes a panic.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

pub(super) fn result(line: impl Display) -> Result<()> {
    bytes(format!("{line}\n").as_bytes())
}

pub(super) fn bytes(result: &[u8]) -> Result<()> {
    Ok(files::write(files::STANDARD_STREAM.as_ref(), result)?)
}

/// A result of a command that wrote `output`. It stays off standard output if that may hold the module.
pub(super) fn result_beside(output: &Path, line: impl Display) -> Result<()> {
    if !files::is_stream(output) {
        return result(line);
    }
    remark("", line);
    Ok(())
}

pub(super) fn note(line: impl Display) {
    remark("note: ", line);
}

pub(super) fn warning(line: impl Display) {
    remark("warning: ", line);
}

pub(super) fn error(line: impl Display) {
    remark("error: ", line);
}

fn remark(label: &str, line: impl Display) {
    let _ = io::stderr().write_all(format!("{label}{line}\n").as_bytes());
}

/// A bar that shows only on a terminal, and clears itself when dropped.
pub(super) fn progress(total: u64, unit: &str) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} {prefix}, {eta} left {msg}");
    let bar = ProgressBar::new(total).with_style(style.expect("the template is well formed"));
    bar.with_prefix(unit.to_owned()).with_finish(ProgressFinish::AndClear)
}

/// `1 step` or `2 steps`.
pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
