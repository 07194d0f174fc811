//! Several hunt folders as one.

use std::collections::BTreeMap;
use std::path::Path;

use crate::error::At;
use crate::store::{Ledger, Section};
use crate::{Folder, Result, Stored};

/// Adds the cases and totals of the folders to what `out` has. Nothing is counted twice. A folder that a hunt has run
/// in is refused.
pub fn merge(folders: &[Folder], out: &Path) -> Result<Folder> {
    if folders.iter().any(|folder| files::is_same_place(&folder.0, out)) {
        return Err("this folder is one of those to merge; leave it out, or merge into another").at(out);
    }
    if Folder::existing(out).is_ok() && Folder(out.into()).summary()?.hunt.is_some() {
        return Err("this folder holds a hunt of its own; merge into another").at(out);
    }
    // Nothing is written unless all can be read.
    let read = |folder: &Folder| {
        let [cases, faults, unconfirmed, waiting] = Section::SOURCES.map(|section| folder.list(section));
        Ok((folder.summary()?, [cases?, faults?, unconfirmed?, waiting?]))
    };
    let sources = folders.iter().map(read).collect::<Result<Vec<_>>>()?;
    // Revisions say which form of a case is later, but not which hunt has tried it last. So its state is the worst that
    // these folders give it, whatever their order and whatever an earlier merge has left.
    let mut states = BTreeMap::new();
    for Stored { record, .. } in sources.iter().flat_map(|(_, [cases, ..])| cases) {
        let state = (record.is_fixed, record.is_old);
        states.entry(record.case.clone()).and_modify(|worst| *worst = state.min(*worst)).or_insert(state);
    }
    let mut ledger = Ledger::open(out)?;
    for (summary, sections) in sources {
        ledger.take_totals(&summary);
        for (section, all) in Section::SOURCES.into_iter().zip(sections) {
            for mut stored in all {
                if section == Section::Cases {
                    (stored.record.is_fixed, stored.record.is_old) = states[&stored.record.case];
                }
                ledger.take_in(section, stored)?;
            }
        }
    }
    ledger.close().map(|()| Folder(out.into()))
}
