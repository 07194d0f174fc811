//! A hunt folder, for reading. A hunt may be running in it.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use files::Output;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{REPLACED, STAGING, SUMMARY, version_1};
use crate::error::At;
use crate::id::is_id;
use crate::record::{FORMAT_VERSION, Record};
use crate::summary::Totals;
use crate::{Finding, Result, Summary};

/// A subfolder that holds records.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Section {
    Cases,
    /// Copies of the best case of each group. They are made anew from the cases.
    Findings,
    /// Our own bugs.
    Faults,
    /// One failure of each sort that could not be shown again.
    Unconfirmed,
    /// Failures that wait for triage.
    Queue,
}

impl Section {
    /// Those that hold what is nowhere else.
    pub const SOURCES: [Section; 4] = [Section::Cases, Section::Faults, Section::Unconfirmed, Section::Queue];
    pub const ALL: [Section; 5] =
        [Section::Cases, Section::Faults, Section::Unconfirmed, Section::Queue, Section::Findings];

    pub fn name(self) -> &'static str {
        match self {
            Section::Cases => "cases",
            Section::Findings => "findings",
            Section::Faults => "faults",
            Section::Unconfirmed => "unconfirmed",
            Section::Queue => ".queue",
        }
    }

    pub fn record_file(self) -> &'static str {
        if matches!(self, Section::Findings | Section::Faults) { "finding.json" } else { "case.json" }
    }
}

/// A record and the folder that holds its files.
#[derive(Clone, Debug)]
pub struct Stored {
    pub folder: PathBuf,
    pub record: Record,
}

impl Stored {
    /// Of a case or a finding, wherever it has been moved to.
    pub fn read(folder: &Path) -> Result<Stored> {
        let path = record_in(folder).unwrap_or_else(|| folder.join(Section::Findings.record_file()));
        let record: Record = read_json(&path, |json| version_1::record(json, folder))?;
        if !is_id(&record.id) || !is_id(&record.case) {
            return Err("the id may hold only letters, digits and hyphens").at(&path);
        }
        Ok(Stored { folder: folder.into(), record })
    }

    pub fn is_at(folder: &Path) -> bool {
        record_in(folder).is_some()
    }

    pub fn finding(&self) -> Finding {
        Finding::alone(&self.record)
    }
}

pub(super) fn record_in(folder: &Path) -> Option<PathBuf> {
    [Section::Findings, Section::Cases]
        .map(|section| folder.join(section.record_file()))
        .into_iter()
        .find(|path| path.exists())
}

#[derive(Clone, Debug)]
pub struct Folder(pub PathBuf);

impl Folder {
    pub fn existing(path: &Path) -> Result<Folder> {
        path.metadata().at(path)?;
        let is_hunt = path.join(SUMMARY).is_file() || path.join(Section::Findings.name()).is_dir();
        is_hunt
            .then(|| Folder(path.into()))
            .ok_or("this is not a hunt folder: it has no summary.json or findings")
            .at(path)
    }

    /// All that a hunt or a merge writes here.
    pub fn outputs(&self) -> Result<Vec<Output<'static>>> {
        let folders = Section::ALL.map(Section::name).into_iter().chain([STAGING, REPLACED]);
        let folders = folders.map(|name| Output::folder(self.0.join(name), "the findings"));
        let summary = Output::file(self.0.join(SUMMARY), "the hunt's record");
        Ok(folders.chain([summary]).chain(self.report_outputs()?).collect())
    }

    pub fn summary(&self) -> Result<Summary> {
        let path = self.0.join(SUMMARY);
        if !path.exists() {
            return Ok(Summary::new());
        }
        let upgrade = |json| Ok(version_1::summary(json, &self.0));
        // An error in a flattened part would not name its key.
        read_json::<Totals>(&path, upgrade).and_then(|_| read_json(&path, upgrade))
    }

    /// The most harmful first.
    pub fn findings(&self) -> Result<Vec<Finding>> {
        Ok(Finding::all_of(self.cases()?.iter().map(|stored| &stored.record)))
    }

    pub fn cases(&self) -> Result<Vec<Stored>> {
        self.list(Section::Cases)
    }

    pub(crate) fn list(&self, section: Section) -> Result<Vec<Stored>> {
        let mut all = self.read_section(section)?;
        if section == Section::Cases {
            // A finding of version 1, or one that was copied here, is its own case.
            let mut own = HashSet::<String>::from_iter(all.iter().map(|stored| stored.record.case.clone()));
            all.extend(
                self.read_section(Section::Findings)?.into_iter().filter(|it| own.insert(it.record.case.clone())),
            );
        }
        all.sort_by(|a, b| a.record.case.cmp(&b.record.case));
        Ok(all)
    }

    pub(super) fn read_section(&self, section: Section) -> Result<Vec<Stored>> {
        let in_place = subfolders(&self.0.join(section.name()))?;
        let mut stranded = subfolders(&self.0.join(REPLACED).join(section.name()))?;
        stranded.retain(|folder| in_place.iter().all(|other| other.file_name() != folder.file_name()));
        // A running hunt may take one away, or replace it, while it is read.
        let read = |folder: &PathBuf| {
            let read = || Stored::is_at(folder).then(|| Stored::read(folder));
            read().filter(Result::is_ok).or_else(read)
        };
        let all = in_place.iter().chain(&stranded).filter_map(read).collect::<Result<Vec<_>>>()?;
        match all.iter().find(|stored| !stored.folder.ends_with(name_on(section, &stored.record))) {
            Some(Stored { folder, record }) => {
                Err(format!("a finding's folder must have its id as its name: {}", name_on(section, record))).at(folder)
            }
            None => Ok(all),
        }
    }
}

/// The name of its folder.
pub(super) fn name_on(section: Section, record: &Record) -> &str {
    if matches!(section, Section::Cases | Section::Queue) { &record.case } else { &record.id }
}

pub(super) fn subfolders(folder: &Path) -> Result<Vec<PathBuf>> {
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let entries: io::Result<Vec<PathBuf>> =
        folder.read_dir().and_then(|all| all.map(|entry| Ok(entry?.path())).collect());
    Ok(entries.at(folder)?.into_iter().filter(|path| path.is_dir()).collect())
}

fn read_json<T: DeserializeOwned>(path: &Path, upgrade: impl FnOnce(Value) -> Result<Value, String>) -> Result<T> {
    let json: Value = serde_json::from_str(&files::read_text(path)?).at(path)?;
    let json = match json["version"].as_u64() {
        // Another program's `summary.json` must not be taken for ours, and then overwritten.
        None => Err("this is not a hunt's file: it has no format version".into()),
        Some(version) if version > FORMAT_VERSION.into() => {
            Err(format!("it has format version {version}, and this spirv-morph reads up to {FORMAT_VERSION}"))
        }
        Some(..=1) => upgrade(json),
        Some(_) => Ok(json),
    };
    serde_path_to_error::deserialize(json.at(path)?).at(path)
}
