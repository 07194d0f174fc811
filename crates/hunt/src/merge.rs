//! Several hunt folders as one.

use std::fs;
use std::path::Path;

use crate::error::At;
use crate::store::Ledger;
use crate::{Folder, Result, Shelf, Stored, Summary};

/// Makes `out` hold the smallest case of each bug, with the counts and totals of all folders added up.
///
/// A folder that an earlier merge made is replaced, so that merging again counts nothing twice. Any other hunt
/// folder is refused.
pub fn merge(folders: &[Folder], out: &Path) -> Result<Folder> {
    let mark = out.join(".merged");
    let sources = folders.iter().map(|folder| Ok((folder.0.canonicalize().at(&folder.0)?, folder)));
    let sources: std::collections::BTreeMap<_, _> = sources.collect::<Result<_>>()?;
    let is_source = out.canonicalize().is_ok_and(|out| sources.contains_key(&out));
    if is_source || Folder::existing(out).is_ok() && !mark.exists() {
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
    fs::create_dir_all(out).and_then(|()| fs::write(&mark, "")).at(out)?;
    let mut ledger = Ledger::open(out)?;
    ledger.clear()?;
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
