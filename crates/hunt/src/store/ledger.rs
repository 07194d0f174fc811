//! The cases and totals of a folder as they stand, which is ahead of the disk by a few counts at most.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::Arc;

use super::folder::name_on;
use super::{Section, Store, Stored, hashes};
use crate::error::At;
use crate::grouping::group;
use crate::id::hash;
use crate::record::{Record, Task};
use crate::summary::Totals;
use crate::{Finding, Result, Summary, Tally};

pub(crate) struct Ledger {
    pub store: Store,
    pub summary: Summary,
    /// By the hunt's id.
    totals: BTreeMap<String, Totals>,
    /// By section and the name of the folder. Findings are not among them.
    records: BTreeMap<(Section, String), Arc<Record>>,
    /// Those whose counts are not on disk yet.
    recounted: BTreeSet<(Section, String)>,
    /// What `findings/` holds, by id.
    views: BTreeMap<String, View>,
}

#[derive(PartialEq)]
struct View {
    case: String,
    files: BTreeMap<String, u64>,
    /// A hash of its record.
    record: u64,
}

impl Ledger {
    pub fn open(path: &Path) -> Result<Ledger> {
        let store = Store::open(path)?;
        let summary = store.folder.summary()?;
        let view = |Stored { folder, mut record }| {
            // What is missing is copied again.
            record.files.retain(|name, _| folder.join(name).exists());
            (record.id, View { case: record.case, files: record.files, record: 0 })
        };
        let views = store.folder.read_section(Section::Findings)?.into_iter().map(view).collect();
        let (records, recounted) = Default::default();
        let mut ledger = Ledger { totals: summary.by_hunt(), store, summary, records, recounted, views };
        for section in Section::SOURCES {
            for stored in ledger.store.folder.list(section)? {
                let name = name_on(section, &stored.record).to_owned();
                match stored.folder == ledger.store.path(section, &name) {
                    true => drop(ledger.records.insert((section, name), stored.record.into())),
                    false => ledger.take_in(section, stored)?,
                }
            }
        }
        Ok(ledger)
    }

    /// The totals of the hunt that runs in this folder.
    pub fn own(&mut self) -> &mut Totals {
        self.totals.entry(self.summary.hunt.clone().unwrap_or_default()).or_default()
    }

    pub fn tally(&mut self, target: &str) -> &mut Tally {
        self.own().targets.entry(target.into()).or_default()
    }

    /// What is counted so far is of earlier runs.
    pub fn begin_run(&mut self) {
        for tally in self.totals.values_mut().flat_map(|totals| totals.targets.values_mut()) {
            (tally.earlier_variants, tally.earlier_judged) = (tally.variants(), tally.judged);
        }
    }

    pub fn on(&self, section: Section) -> impl Iterator<Item = &Arc<Record>> {
        self.records.range((section, String::new())..).take_while(move |((it, _), _)| *it == section).map(|(_, it)| it)
    }

    pub fn get(&self, section: Section, name: &str) -> Option<&Arc<Record>> {
        self.records.get(&(section, name.into()))
    }

    pub fn findings(&self) -> Vec<Finding> {
        Finding::all_of(self.on(Section::Cases).map(|record| &**record))
    }

    /// Counts one more failure with the evidence of this record, and gives the new count.
    pub fn count(&mut self, section: Section, name: &str) -> Option<u64> {
        let (key, hunt) = ((section, name.to_owned()), self.summary.hunt.clone().unwrap_or_default());
        let record = Arc::make_mut(self.records.get_mut(&key)?);
        let count = record.counts.get(&hunt).map_or(1, |count| count.saturating_add(1));
        record.catch_up(&[(hunt, count)].into());
        self.recounted.insert(key);
        Some(record.count)
    }

    /// Stores a record whose files are staged. If it is a later form of one that is there, it keeps that one's history.
    pub fn put(&mut self, section: Section, mut record: Record, staged: &Path) -> Result<()> {
        let files = hashes(staged).at(staged)?.into_iter();
        record.files = files.filter_map(|(name, hash)| name.into_string().ok().zip(hash)).collect();
        let name = name_on(section, &record).to_owned();
        match self.get(section, &name) {
            Some(old) => {
                record.catch_up(&old.counts);
                record.builds = old.builds.clone().into_iter().chain(record.builds).collect();
                (record.id, record.aliases) = (old.id.clone(), old.aliases.clone());
                (record.found_after_seconds, record.revision) =
                    (old.found_after_seconds, old.revision.saturating_add(1));
            }
            None if section != Section::Queue => {
                record.catch_up(&[(self.summary.hunt.clone().unwrap_or_default(), 1)].into())
            }
            None => {}
        }
        if section == Section::Cases && record.evidence.is_some() && record.id == record.case {
            self.name(&mut record);
        }
        self.store.put(section, &name, &record, staged)?;
        self.records.insert((section, name), record.into());
        if section == Section::Cases { self.show_findings() } else { Ok(()) }
    }

    /// Gives it the ids of its evidence, but for those that another bug has.
    fn name(&self, record: &mut Record) {
        let others = self.on(Section::Cases).map(|other| &**other).filter(|other| other.case != record.case);
        let groups = group(others.chain([&*record]));
        let other_bugs = groups.iter().filter(|group| group.iter().all(|(member, _)| member.case != record.case));
        let is_free = |name: &String| other_bugs.clone().flatten().all(|(other, _)| !other.goes_by(name));
        let mut free = Vec::from_iter(record.names().into_iter().filter(is_free)).into_iter();
        record.id = free.next().unwrap_or_else(|| record.case.clone());
        record.aliases.extend(free);
    }

    /// Changes the record of a case, and none of its files.
    pub fn amend(&mut self, case: &str, change: impl FnOnce(&mut Record)) -> Result<()> {
        let Some(record) = self.records.get_mut(&(Section::Cases, case.into())).map(Arc::make_mut) else {
            return Ok(());
        };
        change(record);
        record.revision = record.revision.saturating_add(1);
        self.store.update(Section::Cases, case, record)?;
        self.show_findings()
    }

    pub fn dequeue(&mut self, case: &str) -> Result<()> {
        self.records.remove(&(Section::Queue, case.into()));
        self.store.dequeue(case)
    }

    /// Copies a record of another folder, unless a later form of it is here. Either way, it is fixed or old as that says.
    pub fn take_in(&mut self, section: Section, Stored { folder, record: mut theirs }: Stored) -> Result<()> {
        let name = name_on(section, &theirs).to_owned();
        let is_later = self.get(section, &name).is_none_or(|ours| theirs.revision > ours.revision);
        if let Some(mut other) = self.get(section, &name).map(|ours| Record::clone(ours)) {
            if !is_later {
                (other.is_fixed, other.is_old) = (theirs.is_fixed, theirs.is_old);
                std::mem::swap(&mut other, &mut theirs);
            }
            theirs.catch_up(&other.counts);
            theirs.aliases.extend(other.aliases.into_iter().chain([other.id]).filter(|id| *id != theirs.id));
            theirs.builds = other.builds.into_iter().chain(theirs.builds).collect();
            theirs.found_after_seconds = theirs.found_after_seconds.min(other.found_after_seconds);
        }
        match is_later {
            true => self.store.put(section, &name, &theirs, self.copy(&folder, &theirs)?.path())?,
            false => self.store.update(section, &name, &theirs)?,
        }
        self.records.insert((section, name), theirs.into());
        Ok(())
    }

    pub fn take_totals(&mut self, other: &Summary) {
        for (hunt, theirs) in other.by_hunt() {
            if self.totals.get(&hunt).is_none_or(|ours| ours.seconds <= theirs.seconds) {
                self.totals.insert(hunt, theirs);
            }
        }
        for (run, &position) in &other.positions {
            let ours = self.summary.positions.entry(run.clone()).or_default();
            *ours = position.max(*ours);
        }
    }

    fn copy(&self, from: &Path, record: &Record) -> Result<tempfile::TempDir> {
        let staged = self.store.stage()?;
        let names = record.files.keys().filter_map(|name| Path::new(name).file_name());
        for (from, to) in names.map(|name| (from.join(name), staged.path().join(name))).filter(|it| it.0.is_file()) {
            fs::copy(&from, to).at(&from)?;
        }
        Ok(staged)
    }

    /// Brings `findings/` up to date with the cases.
    fn show_findings(&mut self) -> Result<()> {
        let findings = self.findings();
        for finding in &findings {
            let record = hash(serde_json::to_vec(finding).at(&self.store.folder.0)?);
            let view = View { case: finding.case.clone(), files: finding.files.clone(), record };
            match self.views.get(&finding.id) {
                Some(shown) if *shown == view => continue,
                Some(shown) if (&shown.case, &shown.files) == (&view.case, &view.files) => {
                    self.store.update(Section::Findings, &finding.id, finding)?;
                }
                _ => {
                    let staged = self.copy(&self.store.path(Section::Cases, &finding.case), finding)?;
                    self.store.put(Section::Findings, &finding.id, finding, staged.path())?;
                }
            }
            self.views.insert(finding.id.clone(), view);
        }
        let stale = self.views.extract_if(.., |id, _| findings.iter().all(|finding| finding.id != *id));
        for (id, View { case, .. }) in Vec::from_iter(stale) {
            let heir = findings.iter().find(|finding| finding.goes_by(&case));
            let heir = heir.map_or((Section::Cases, &case), |finding| (Section::Findings, &finding.id));
            self.store.remove(Section::Findings, &id, &self.store.path(heir.0, heir.1))?;
        }
        self.summary.findings = findings.len();
        Ok(())
    }

    pub fn summary(&mut self) -> Summary {
        let mut summary = self.summary.clone();
        summary.set_totals(self.totals.clone());
        (summary.cases, summary.faults) = (self.on(Section::Cases).count(), self.on(Section::Faults).count());
        for (name, tally) in &mut summary.totals.targets {
            let is_waiting = |it: &&Arc<Record>| it.target == *name && matches!(it.next, Some(Task::Sift { .. }));
            tally.waiting = self.on(Section::Queue).filter(is_waiting).count() as u64;
        }
        summary
    }

    pub fn flush(&mut self) -> Result<()> {
        let recounted = std::mem::take(&mut self.recounted);
        for ((section, name), record) in recounted.iter().filter_map(|key| self.records.get_key_value(key)) {
            self.store.update(*section, name, &**record)?;
        }
        if !recounted.is_empty() || self.views.is_empty() || self.views.values().any(|view| view.record == 0) {
            self.show_findings()?;
        }
        let summary = self.summary();
        self.store.write_summary(&summary)
    }

    /// What cannot be tidied now is left for the next hunt.
    pub fn close(mut self) -> Result<()> {
        let flushed = self.show_findings().and_then(|()| self.flush());
        let _ = self.store.tidy();
        flushed
    }
}
