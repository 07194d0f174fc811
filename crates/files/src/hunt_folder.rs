//! How a hunt's folder is told from one of shaders.

use std::ffi::OsStr;
use std::path::Path;

const SUBFOLDERS: [&str; 8] =
    ["findings", "cases", "faults", "unconfirmed", "report", ".queue", ".staging", ".replaced"];

/// Other programs write a `summary.json` too, and people name a folder `findings`.
pub(crate) fn is_at(folder: &Path) -> bool {
    let path = folder.join("summary.json");
    let summary = || serde_json::from_str::<serde_json::Value>(&crate::read_text(&path).ok()?).ok();
    path.is_file()
        && SUBFOLDERS.iter().any(|name| folder.join(name).is_dir())
        && summary().is_some_and(|summary| summary["version"].is_u64())
}

pub(crate) fn has_subfolder(name: &OsStr) -> bool {
    SUBFOLDERS.iter().any(|&own| name == own)
}
