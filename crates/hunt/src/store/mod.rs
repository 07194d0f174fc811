//! The hunt folder. Every file and every finding appears by rename, so a killed hunt leaves no broken one.

mod case_files;
mod differences;
mod ledger;
mod repro;
mod tracker;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use files::Output;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::At;
use crate::finding::FORMAT_VERSION;
use crate::{Finding, Result, Summary};
pub(crate) use case_files::{StoredCase, write_case};
pub(crate) use differences::{DIFFERENCES, Differences};
pub(crate) use ledger::Ledger;
pub(crate) use tracker::{commands, without_middle};

const RECORD: &str = "finding.json";
const SUMMARY: &str = "summary.json";
/// Where a finding is put together.
const STAGING: &str = ".staging";
/// Where a finding lies for the moment in which a better case takes its place.
const REPLACED: &str = ".replaced";
/// Marks a folder that holds nothing but copies from others.
const MERGED: &str = ".merged";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shelf {
    Findings,
    /// Our own bugs.
    Faults,
}

impl Shelf {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Shelf::Findings => "findings",
            Shelf::Faults => "faults",
        }
    }
}

/// A finding and the folder that holds its files.
#[derive(Clone, Debug)]
pub struct Stored {
    pub folder: PathBuf,
    pub finding: Finding,
}

impl Stored {
    pub fn read(folder: &Path) -> Result<Stored> {
        let finding: Finding = read_json(&folder.join(RECORD))?;
        // It becomes the name of a folder, and a link.
        if finding.id.is_empty() || !finding.id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
            return Err("the id may hold only letters, digits and hyphens").at(&folder.join(RECORD));
        }
        Ok(Stored { folder: folder.into(), finding })
    }

    pub fn is_at(folder: &Path) -> bool {
        folder.join(RECORD).exists()
    }
}

/// A hunt folder, for reading. A hunt may be running in it.
#[derive(Clone, Debug)]
pub struct Folder(pub PathBuf);

impl Folder {
    pub fn existing(path: &Path) -> Result<Folder> {
        path.metadata().at(path)?;
        let is_hunt = path.join(SUMMARY).is_file() || path.join(Shelf::Findings.name()).is_dir();
        is_hunt
            .then(|| Folder(path.into()))
            .ok_or("this is not a hunt folder: it has no summary.json or findings")
            .at(path)
    }

    /// All that a hunt or a merge writes here.
    pub fn outputs(&self) -> Result<Vec<Output<'static>>> {
        let folders = [Shelf::Findings.name(), Shelf::Faults.name(), STAGING, REPLACED];
        let folders = folders.map(|name| Output::folder(self.0.join(name), "the findings"));
        let files = [SUMMARY, MERGED].map(|name| Output::file(self.0.join(name), "the hunt's record"));
        Ok(folders.into_iter().chain(files).chain(self.report_outputs()?).collect())
    }

    pub fn summary(&self) -> Result<Summary> {
        let path = self.0.join(SUMMARY);
        if path.exists() { read_json(&path) } else { Ok(Summary::default()) }
    }

    /// In order of id.
    pub fn list(&self, shelf: Shelf) -> Result<Vec<Stored>> {
        let shelved = finding_folders(&self.0.join(shelf.name()))?;
        let mut stranded = finding_folders(&self.0.join(REPLACED).join(shelf.name()))?;
        stranded.retain(|folder| shelved.iter().all(|other| other.file_name() != folder.file_name()));
        // A running hunt may have taken one away since.
        let read = |folder: &PathBuf| Some(Stored::read(folder)).filter(|read| read.is_ok() || Stored::is_at(folder));
        let mut all = shelved.iter().chain(&stranded).filter_map(read).collect::<Result<Vec<_>>>()?;
        if let Some(Stored { folder, finding }) = all.iter().find(|each| !each.folder.ends_with(&each.finding.id)) {
            return Err(format!("a finding's folder must have its id as its name: {}", finding.id)).at(folder);
        }
        all.sort_by(|a, b| a.finding.id.cmp(&b.finding.id));
        Ok(all)
    }
}

/// A hunt folder that this process alone writes to.
pub(crate) struct Store {
    pub folder: Folder,
    _lock: File,
}

impl Store {
    pub fn open(path: &Path) -> Result<Store> {
        let folder = Folder(path.into());
        // Nothing is touched in a folder of a newer format.
        folder.summary()?;
        fs::create_dir_all(path.join(Shelf::Findings.name())).at(path)?;
        let lock = File::options().create(true).write(true).truncate(false).open(path.join(".lock")).at(path)?;
        if let Err(fs::TryLockError::WouldBlock) = lock.try_lock() {
            return Err("another hunt is running in this folder; give each its own, and merge them with `report`")
                .at(path);
        }
        let store = Store { folder, _lock: lock };
        store.tidy()?;
        Ok(store)
    }

    /// Whether a merge may replace all that is in the folder.
    pub fn is_only_merged(path: &Path) -> bool {
        path.join(MERGED).exists()
    }

    pub fn mark_merged(path: &Path) -> Result<()> {
        fs::create_dir_all(path).and_then(|()| fs::write(path.join(MERGED), "")).at(path)
    }

    /// What a hunt finds from now on is nowhere else.
    pub fn mark_hunted(&self) -> Result<()> {
        let path = &self.folder.0;
        if Store::is_only_merged(path) { fs::remove_file(path.join(MERGED)).at(path) } else { Ok(()) }
    }

    pub fn path(&self, shelf: Shelf, id: &str) -> PathBuf {
        self.folder.0.join(shelf.name()).join(id)
    }

    /// An empty folder for a finding's files, which [`Store::put`] moves into place.
    pub fn stage(&self) -> Result<tempfile::TempDir> {
        let staging = self.folder.0.join(STAGING);
        fs::create_dir_all(&staging).at(&staging)?;
        // Unlike a temporary folder's own, these are the user's usual permissions.
        let permissions = staging.metadata().at(&staging)?.permissions();
        tempfile::Builder::new().permissions(permissions).tempdir_in(&staging).at(&staging)
    }

    pub fn put(&self, shelf: Shelf, finding: &Finding, staged: &Path) -> Result<()> {
        write_json(&staged.join(RECORD), finding)?;
        let path = self.path(shelf, &finding.id);
        fs::create_dir_all(self.folder.0.join(shelf.name())).at(&path)?;
        let old = self.set_aside(shelf, &finding.id).at(&path)?;
        fs::rename(staged, &path).at(&path)?;
        self.discard(old)
    }

    pub fn remove(&self, shelf: Shelf, id: &str) -> Result<()> {
        self.discard(self.set_aside(shelf, id).at(&self.path(shelf, id))?)
    }

    pub fn update(&self, shelf: Shelf, finding: &Finding) -> Result<()> {
        write_json(&self.path(shelf, &finding.id).join(RECORD), finding)
    }

    pub fn write_summary(&self, summary: &Summary) -> Result<()> {
        write_json(&self.folder.0.join(SUMMARY), summary)
    }

    fn set_aside(&self, shelf: Shelf, id: &str) -> io::Result<Option<PathBuf>> {
        let (path, aside) = (self.path(shelf, id), self.folder.0.join(REPLACED).join(shelf.name()));
        if !path.exists() {
            return Ok(None);
        }
        fs::create_dir_all(&aside)?;
        fs::rename(path, aside.join(id)).map(|()| Some(aside.join(id)))
    }

    /// The record goes first, so that what is half removed is never taken for a finding.
    fn discard(&self, folder: Option<PathBuf>) -> Result<()> {
        folder.map_or(Ok(()), |folder| {
            fs::remove_file(folder.join(RECORD)).and_then(|()| fs::remove_dir_all(&folder)).at(&folder)
        })
    }

    /// Puts back the findings that were set aside for a better case which never came, and removes working files.
    fn tidy(&self) -> Result<()> {
        let replaced = self.folder.0.join(REPLACED);
        let _ = fs::remove_dir_all(self.folder.0.join(STAGING));
        for shelf in [Shelf::Findings, Shelf::Faults] {
            for stored in self.folder.list(shelf)?.iter().filter(|stored| stored.folder.starts_with(&replaced)) {
                fs::rename(&stored.folder, self.path(shelf, &stored.finding.id)).at(&stored.folder)?;
            }
        }
        let _ = fs::remove_dir_all(replaced);
        Ok(())
    }

    /// What cannot be tidied now is left for the next hunt.
    pub fn close(self) {
        let _ = self.tidy();
    }
}

fn finding_folders(folder: &Path) -> Result<Vec<PathBuf>> {
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let entries: io::Result<Vec<PathBuf>> =
        folder.read_dir().and_then(|all| all.map(|entry| Ok(entry?.path())).collect());
    Ok(entries.at(folder)?.into_iter().filter(|path| Stored::is_at(path)).collect())
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let json: serde_json::Value = serde_json::from_str(&files::read_text(path)?).at(path)?;
    // Another program's `summary.json` must not be taken for ours, and then overwritten.
    if json["version"].is_null() {
        return Err("this is not a hunt's file: it has no format version").at(path);
    }
    if let Some(version) = json["version"].as_u64().filter(|&version| version > FORMAT_VERSION.into()) {
        return Err(format!("it has format version {version}, and this spirv-morph reads up to {FORMAT_VERSION}"))
            .at(path);
    }
    serde_path_to_error::deserialize(json).at(path)
}

fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    Ok(files::write(path, (serde_json::to_string_pretty(value).at(path)? + "\n").as_bytes())?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_finding_outlives_a_replacement_that_fails() {
        let record = serde_json::json!({
            "version": 1, "id": "bug", "target": "naga", "target_env": "vulkan1.1", "kind": "crash",
            "signature": "SIGSEGV", "count": 1, "shader": "a.spv", "steps": [], "key_kinds": [],
            "instructions": {"original": 9, "variant": 9}, "progress": "finished",
            "confirmed_by_current_validator": false, "found_after_seconds": 0, "time_limit_seconds": 1,
            "command": [], "options": [],
            "definition": {
                "name": "naga", "tool": {"type": "naga"}, "version": "", "memory_mb": 1, "env": {}, "unsupported": [],
            },
        });
        let (folder, finding) = (tempfile::tempdir().unwrap(), serde_json::from_value(record).unwrap());
        let store = Store::open(folder.path()).unwrap();
        store.put(Shelf::Findings, &finding, store.stage().unwrap().path()).unwrap();
        // No folder can be renamed by this name, so it fails after the old one is set aside, as on a full disk.
        store.put(Shelf::Findings, &finding, &store.stage().unwrap().path().join(".")).unwrap_err();
        store.close();
        assert_eq!(Stored::read(&folder.path().join("findings/bug")).unwrap().finding.signature, "SIGSEGV");
    }
}
