//! The hunt folder. Every file and every case appears by rename, so a killed hunt leaves no broken one.

mod case_files;
mod differences;
mod folder;
mod issue;
mod ledger;
mod repro;
mod version_1;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::error::At;
use crate::id::hash;
use crate::{Result, Summary};
pub(crate) use case_files::{read_case, write_case};
pub(crate) use differences::{DIFFERENCES, Differences};
pub(crate) use folder::Section;
pub use folder::{Folder, Stored};
pub(crate) use issue::{commands, excerpt, without_middle};
pub(crate) use ledger::Ledger;

const SUMMARY: &str = "summary.json";
/// Where a case is put together.
const STAGING: &str = ".staging";
/// Where a case lies for the moment in which its next form takes its place.
const REPLACED: &str = ".replaced";

/// A hunt folder that this process alone writes to.
pub(crate) struct Store {
    pub folder: Folder,
    _lock: File,
}

impl Store {
    fn open(path: &Path) -> Result<Store> {
        let folder = Folder(path.into());
        // Nothing is touched in a folder of a newer format.
        folder.summary().and_then(|_| folder.cases())?;
        fs::create_dir_all(path.join(Section::Findings.name())).at(path)?;
        let lock = File::options().create(true).write(true).truncate(false).open(path.join(".lock")).at(path)?;
        if let Err(fs::TryLockError::WouldBlock) = lock.try_lock() {
            return Err("another hunt is running in this folder; give each its own, and merge them with `report`")
                .at(path);
        }
        let store = Store { folder, _lock: lock };
        store.tidy()?;
        Ok(store)
    }

    pub fn path(&self, section: Section, name: &str) -> PathBuf {
        self.folder.0.join(section.name()).join(name)
    }

    /// An empty folder for the files of a case, which [`Store::put`] moves into place.
    pub fn stage(&self) -> Result<tempfile::TempDir> {
        let staging = self.folder.0.join(STAGING);
        fs::create_dir_all(&staging).at(&staging)?;
        // Unlike a temporary folder's own, these are the user's usual permissions.
        let permissions = staging.metadata().at(&staging)?.permissions();
        tempfile::Builder::new().permissions(permissions).tempdir_in(&staging).at(&staging)
    }

    fn put(&self, section: Section, name: &str, record: &impl Serialize, staged: &Path) -> Result<()> {
        write_json(&staged.join(section.record_file()), record)?;
        let path = self.path(section, name);
        fs::create_dir_all(self.folder.0.join(section.name())).at(&path)?;
        let old = self.set_aside(section, name).at(&path)?;
        fs::rename(staged, &path).at(&path)?;
        old.map_or(Ok(()), |old| retire(&old, &path))
    }

    /// What is not ours in it goes to the heir.
    fn remove(&self, section: Section, name: &str, heir: &Path) -> Result<()> {
        self.set_aside(section, name).at(&self.path(section, name))?.map_or(Ok(()), |old| retire(&old, heir))
    }

    /// The queue holds only working files.
    fn dequeue(&self, name: &str) -> Result<()> {
        let (path, bin) = (self.path(Section::Queue, name), self.stage()?);
        if path.exists() { fs::rename(&path, bin.path().join(name)).at(&path) } else { Ok(()) }
    }

    fn update(&self, section: Section, name: &str, record: &impl Serialize) -> Result<()> {
        write_json(&self.path(section, name).join(section.record_file()), record)
    }

    fn write_summary(&self, summary: &Summary) -> Result<()> {
        write_json(&self.folder.0.join(SUMMARY), summary)
    }

    fn set_aside(&self, section: Section, name: &str) -> io::Result<Option<PathBuf>> {
        let (path, aside) = (self.path(section, name), self.folder.0.join(REPLACED).join(section.name()));
        if !path.exists() {
            return Ok(None);
        }
        fs::create_dir_all(&aside)?;
        fs::rename(path, aside.join(name)).map(|()| Some(aside.join(name)))
    }

    /// Finishes or undoes the replacements that were cut short, and removes working files.
    fn tidy(&self) -> Result<()> {
        let _ = fs::remove_dir_all(self.folder.0.join(STAGING));
        for section in Section::ALL {
            let (aside, home) = (self.folder.0.join(REPLACED).join(section.name()), self.folder.0.join(section.name()));
            for old in folder::subfolders(&aside)? {
                match home.join(old.file_name().unwrap_or_default()) {
                    path if path.exists() || fs::remove_dir(&old).is_ok() => retire(&old, &path)?,
                    path => fs::create_dir_all(&home).and_then(|()| fs::rename(&old, path)).at(&old)?,
                }
            }
            let _ = fs::remove_dir(aside);
        }
        [REPLACED, Section::Queue.name()].into_iter().for_each(|name| drop(fs::remove_dir(self.folder.0.join(name))));
        Ok(())
    }
}

/// Removes the files that we wrote in a folder. Those that someone has added or changed move to the heir.
fn retire(old: &Path, heir: &Path) -> Result<()> {
    let (record, ours) = (folder::record_in(old), Stored::read(old).map(|it| it.record.files).unwrap_or_default());
    let retire = || -> io::Result<()> {
        for (name, hash) in hashes(old)? {
            let path = old.join(&name);
            if hash.is_some() && ours.get(&*name.to_string_lossy()) == hash.as_ref() {
                fs::remove_file(path)?;
            } else if Some(&path) != record.as_ref() {
                let mut name = name;
                while heir.join(&name).symlink_metadata().is_ok() {
                    name = [std::ffi::OsStr::new("kept-"), &name].into_iter().collect();
                }
                fs::create_dir_all(heir).and_then(|()| fs::rename(path, heir.join(name)))?;
            }
        }
        // It goes last, since it says which files are ours.
        record.iter().try_for_each(fs::remove_file).and_then(|()| fs::remove_dir(old))
    };
    if old.exists() { retire().at(old) } else { Ok(()) }
}

/// Of each entry that is a plain file.
fn hashes(folder: &Path) -> io::Result<BTreeMap<std::ffi::OsString, Option<u64>>> {
    let entry = |entry: io::Result<fs::DirEntry>| {
        let entry = entry?;
        let bytes = entry.file_type()?.is_file().then(|| files::read(&entry.path()).ok()).flatten();
        Ok((entry.file_name(), bytes.map(hash)))
    };
    folder.read_dir()?.map(entry).collect()
}

fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    Ok(files::write(path, (serde_json::to_string_pretty(value).at(path)? + "\n").as_bytes())?)
}
