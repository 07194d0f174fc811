//! `spirv-morph list`

use anyhow::Result;
use spirv_morph::Kind;

use super::console;

pub(super) fn main() -> Result<()> {
    let width = Kind::all().map(|kind| kind.name().len()).max().unwrap_or_default();
    let mut lines: Vec<_> = Kind::all().map(|kind| format!("{:width$}  {}", kind.name(), kind.summary())).collect();
    lines.sort();
    console::result(lines.join("\n"))
}
