//! `spirv-morph report`

use std::path::PathBuf;

use anyhow::Result;
use hunt::Folder;

use super::findings;
use super::options::is_same_file;

/// Merge hunts, and write the HTML report
///
/// Of findings that are the same bug, the smallest case is kept, and their counts are added.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  spirv-morph report hunt\n  spirv-morph report shard-* --out merged")]
pub(super) struct Arguments {
    /// Hunt folders
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,

    /// The folder that gets the merged hunt and its report [default: DIR itself if there is one, else merged]
    #[arg(short, long, alias = "output", value_name = "DIR")]
    out: Option<PathBuf>,

    /// Findings to mark as known: an id or a signature on each line
    #[arg(long, value_name = "FILE")]
    known: Option<PathBuf>,
}

pub(super) fn main(arguments: &Arguments) -> Result<()> {
    let known = findings::read_known(arguments.known.as_deref())?;
    let folders = arguments.folders.iter().map(|path| Folder::existing(path)).collect::<Result<Vec<_>, _>>()?;
    let folder = match (&folders[..], &arguments.out) {
        ([only], out) if out.as_ref().is_none_or(|out| is_same_file(out, &only.0)) => only.clone(),
        (_, out) => hunt::merge(&folders, out.as_deref().unwrap_or("merged".as_ref()))?,
    };
    findings::conclude(&folder, &known)
}
