//! The HTML report.
use crate::{Folder, Result};
/// Gives the path of its first page.
pub fn write_report(folder: &Folder) -> Result<std::path::PathBuf> {
    Ok(folder.0.join("report/index.html"))
}
