//! The findings and totals of a folder as they stand, which is ahead of the disk by a few counts at most.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::{Shelf, Store, Stored};
use crate::{FailureKind, Finding, Progress, Result, Summary};

pub(crate) struct Ledger {
    pub store: Store,
    pub summary: Summary,
    pub findings: BTreeMap<String, Finding>,
    faults: BTreeMap<String, Finding>,
    /// The findings whose counts are not on disk yet.
    recounted: BTreeSet<String>,
}

impl Ledger {
    pub fn open(path: &Path) -> Result<Ledger> {
        let store = Store::open(path)?;
        let by_id = |shelf| -> Result<_> {
            Ok(store
                .folder
                .list(shelf)?
                .into_iter()
                .map(|Stored { finding, .. }| (finding.id.clone(), finding))
                .collect())
        };
        let (findings, faults, summary) = (by_id(Shelf::Findings)?, by_id(Shelf::Faults)?, store.folder.summary()?);
        Ok(Ledger { store, summary, findings, faults, recounted: BTreeSet::new() })
    }

    /// Counts one more case of a finding, if there is one of this id.
    pub fn count_repeat(&mut self, id: &str) -> Option<&Finding> {
        let finding = self.findings.get_mut(id)?;
        finding.count += 1;
        self.recounted.insert(id.into());
        Some(finding)
    }

    /// Takes in a finding whose files are staged. It replaces the case of the finding `superseded`, and joins any
    /// other of the same bug, whose case it replaces only if its own is smaller. Gives the finding that results.
    pub fn file(&mut self, shelf: Shelf, mut new: Finding, staged: &Path, superseded: Option<&str>) -> Result<Finding> {
        let shelved = if shelf == Shelf::Findings { &mut self.findings } else { &mut self.faults };
        if let Some(old) = superseded.and_then(|id| shelved.get(id)) {
            (new.count, new.found_after_seconds) = (old.count, old.found_after_seconds);
        }
        let others = || shelved.values().filter(|other| Some(&other.id[..]) != superseded);
        let twin = others()
            .find(|other| other.id == new.id)
            .or_else(|| others().find(|other| other.is_same_bug(&new)))
            .cloned();
        let (count, found_after_seconds) = twin.as_ref().map_or((new.count, new.found_after_seconds), |twin| {
            (new.count + twin.count, new.found_after_seconds.min(twin.found_after_seconds))
        });
        let mut key_kinds = new.key_kinds.clone();
        // Whichever case is kept, the causes of both are known from now on.
        match twin.as_ref().filter(|twin| twin.progress == Progress::Finished) {
            Some(twin) if new.progress == Progress::Finished && new.kind == FailureKind::WrongResult => {
                key_kinds =
                    key_kinds.into_iter().chain(twin.key_kinds.clone()).collect::<BTreeSet<_>>().into_iter().collect();
            }
            Some(twin) if !new.is_better_than(twin) => key_kinds = twin.key_kinds.clone(),
            _ => {}
        }
        let kept = match &twin {
            Some(twin) if !new.is_better_than(twin) => {
                let kept = Finding { count, found_after_seconds, key_kinds, ..twin.clone() };
                self.store.update(shelf, &kept).map(|()| kept)?
            }
            _ => {
                let kept = Finding { count, found_after_seconds, key_kinds, ..new };
                self.store.put(shelf, &kept, staged).map(|()| kept)?
            }
        };
        for id in superseded.into_iter().chain(twin.as_ref().map(|twin| &twin.id[..])).filter(|&id| id != kept.id) {
            self.store.remove(shelf, id)?;
            shelved.remove(id);
        }
        shelved.insert(kept.id.clone(), kept.clone());
        Ok(kept)
    }

    pub fn clear(&mut self) -> Result<()> {
        for (shelf, shelved) in [(Shelf::Findings, &mut self.findings), (Shelf::Faults, &mut self.faults)] {
            std::mem::take(shelved).keys().try_for_each(|id| self.store.remove(shelf, id))?;
        }
        Ok(())
    }

    pub fn totals(&self) -> Summary {
        Summary { findings: self.findings.len(), faults: self.faults.len(), ..self.summary.clone() }
    }

    pub fn flush(&mut self) -> Result<()> {
        for finding in self.recounted.iter().filter_map(|id| self.findings.get(id)) {
            self.store.update(Shelf::Findings, finding)?;
        }
        self.recounted.clear();
        self.store.write_summary(&self.totals())
    }
}
