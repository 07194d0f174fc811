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
        let finding = self.findings.values_mut().find(|finding| finding.goes_by(id))?;
        finding.count = finding.count.saturating_add(1);
        self.recounted.insert(finding.id.clone());
        Some(finding)
    }

    /// Takes in a finding whose files are staged. It replaces the case of the finding `superseded`, and joins any
    /// others of the same bug, whose case it replaces only if its own is smaller. Gives the finding that results.
    pub fn file(&mut self, shelf: Shelf, mut new: Finding, staged: &Path, superseded: Option<&str>) -> Result<Finding> {
        let shelved = if shelf == Shelf::Findings { &mut self.findings } else { &mut self.faults };
        if let Some(old) = superseded.and_then(|id| shelved.get(id)) {
            (new.count, new.found_after_seconds) = (old.count, old.found_after_seconds);
            new.aliases.clone_from(&old.aliases);
        }
        let mut others: Vec<&Finding> = shelved.values().filter(|other| Some(&other.id[..]) != superseded).collect();
        let mut replaced: Vec<String> = superseded.into_iter().map(String::from).collect();
        let (mut kept, mut is_new_kept) = (new, true);
        // The case that is kept may show that a third finding is this bug too.
        while let Some(at) = (others.iter().position(|other| other.id == kept.id))
            .or_else(|| others.iter().position(|other| other.is_same_bug(&kept)))
        {
            let twin = others.remove(at);
            is_new_kept &= kept.is_better_than(twin);
            kept = joined(&kept, twin);
            replaced.push(twin.id.clone());
        }
        match is_new_kept {
            true => self.store.put(shelf, &kept, staged)?,
            false => self.store.update(shelf, &kept)?,
        }
        for id in replaced.iter().filter(|&id| *id != kept.id) {
            self.store.remove(shelf, id)?;
            shelved.remove(id);
        }
        shelved.insert(kept.id.clone(), kept.clone());
        Ok(kept)
    }

    /// So that what is filed next is counted once. A finding that is not filed again keeps its count on disk.
    pub fn forget_counts(&mut self) {
        self.findings.values_mut().chain(self.faults.values_mut()).for_each(|finding| finding.count = 0);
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

/// The record of the better case, with what both know.
fn joined(new: &Finding, twin: &Finding) -> Finding {
    let mut best = if new.is_better_than(twin) { new } else { twin }.clone();
    best.count = new.count.saturating_add(twin.count);
    best.found_after_seconds = new.found_after_seconds.min(twin.found_after_seconds);
    let ids = [new, twin].into_iter().flat_map(|finding| finding.aliases.iter().chain([&finding.id]));
    best.aliases = ids.filter(|&id| *id != best.id).cloned().collect();
    if new.kind == FailureKind::WrongResult && [new.progress, twin.progress] == [Progress::Finished; 2] {
        best.key_kinds = Vec::from_iter(BTreeSet::from_iter(new.key_kinds.iter().chain(&twin.key_kinds).cloned()));
    }
    best
}
