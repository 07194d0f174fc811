//! Several hunt folders as one.

use std::fs;
use std::path::Path;

use crate::error::At;
use crate::store::{Ledger, Store};
use crate::{Folder, Result, Shelf, Stored, Summary};

/// Makes `out` hold the smallest case of each bug, with the counts and totals of all folders added up.
///
/// The findings of an earlier merge there stay, since their hunts may be gone, but nothing is counted twice. A folder
/// that a hunt has run in is refused.
pub fn merge(folders: &[Folder], out: &Path) -> Result<Folder> {
    let sources = folders.iter().map(|folder| Ok((folder.0.canonicalize().at(&folder.0)?, folder)));
    let sources: std::collections::BTreeMap<_, _> = sources.collect::<Result<_>>()?;
    if sources.keys().any(|source| files::is_same_place(source, out)) {
        return Err("this folder is one of those to merge; leave it out, or merge into another").at(out);
    }
    if Folder::existing(out).is_ok() && !Store::is_only_merged(out) {
        return Err("this folder holds a hunt of its own; merge into another").at(out);
    }
    let mut summary = Summary::default();
    let mut all = Vec::new();
    for folder in sources.values() {
        summary.add(folder.summary()?);
        for shelf in [Shelf::Findings, Shelf::Faults] {
            all.extend(folder.list(shelf)?.into_iter().map(|stored| (shelf, stored)));
        }
    }
    Store::mark_merged(out)?;
    let mut ledger = Ledger::open(out)?;
    ledger.forget_counts();
    ledger.summary = summary;
    for (shelf, Stored { folder, finding }) in all {
        let staged = ledger.store.stage()?;
        copy_files(&folder, staged.path()).at(&folder)?;
        ledger.file(shelf, finding, staged.path(), None)?;
    }
    ledger.flush()?;
    ledger.store.close();
    Ok(Folder(out.into()))
}

fn copy_files(from: &Path, to: &Path) -> std::io::Result<()> {
    for entry in from.read_dir()? {
        let entry = entry?;
        if entry.file_type()?.is_file() {
            fs::copy(entry.path(), to.join(entry.file_name()))?;
        }
    }
    Ok(())
}
