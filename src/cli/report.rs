//! `spirv-morph report`

use std::path::PathBuf;

use anyhow::Result;
use files::Given;
use hunt::Folder;

use super::findings;

/// Merge hunts, and write the report as HTML and as a Markdown summary
///
/// The cases of all the hunts are grouped anew, and their counts are added. What an earlier merge has put in --out
/// stays.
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
    let given = Given::default().files(findings::KNOWN_LIST, &arguments.known);
    let folder = match (&folders[..], &arguments.out) {
        ([only], out) if out.as_ref().is_none_or(|out| files::is_same_place(out, &only.0)) => {
            given.protect_from(only.report_outputs()?)?;
            only.clone()
        }
        (_, out) => {
            let out = out.as_deref().unwrap_or("merged".as_ref());
            given.protect_from(Folder(out.into()).outputs()?)?;
            hunt::merge(&folders, out)?
        }
    };
    findings::conclude(&folder, &known).map(drop)
}
