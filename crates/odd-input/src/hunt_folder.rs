//! A hunt folder with any one file replaced is reported on and merged, or refused.
//!
//! Nothing is rechecked, because that would run whatever command the folder names.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use hunt::{Folder, Known};

use crate::subjects::in_repository;
use crate::{Property, case, damage_content, split};

const FIXTURE: &str = "tests/formats/hunt";
/// Merging only copies the other files, and the report only links to them.
const READ: [&str; 6] = ["json", "spv", "spvasm", "transformations", "diff", "txt"];

pub const HUNT_FOLDER: Property = Property { name: "hunt_folder", check, seeds, damage: damage_content };

/// The paths within a folder, in order, and their contents.
type Files = Vec<(PathBuf, Vec<u8>)>;

/// The stored folder of version 1, and today's form of it.
static FOLDERS: LazyLock<[Files; 2]> = LazyLock::new(|| {
    let (stored, scratch) = (in_repository(FIXTURE), tempfile::tempdir().unwrap());
    hunt::merge(&[Folder(stored.clone())], scratch.path()).unwrap();
    [files_in(&stored, "findings"), files_in(scratch.path(), "cases")]
});

fn files_in(root: &Path, subfolder: &str) -> Files {
    let mut paths = vec![PathBuf::from("summary.json")];
    for case in root.join(subfolder).read_dir().unwrap() {
        let entries = case.unwrap().path().read_dir().unwrap();
        paths.extend(entries.map(|entry| entry.unwrap().path().strip_prefix(root).unwrap().to_owned()));
    }
    paths.retain(|path| path.extension().is_some_and(|found| READ.iter().any(|&read| found == read)));
    paths.sort();
    paths.into_iter().map(|path| (path.clone(), fs::read(root.join(path)).unwrap())).collect()
}

/// Each file, with the folder that it is in.
fn all_files() -> Vec<(&'static Files, &'static (PathBuf, Vec<u8>))> {
    FOLDERS.iter().flat_map(|folder| folder.iter().map(move |file| (folder, file))).collect()
}

fn seeds() -> Vec<Vec<u8>> {
    all_files().iter().enumerate().map(|(choice, (_, (_, content)))| case(choice, content)).collect()
}

fn check(case: &[u8]) -> bool {
    let ((choice, file), scratch, all) = (split(case), tempfile::tempdir().unwrap(), all_files());
    let (damaged, (folder, (chosen, _))) = (scratch.path().join("damaged"), all[choice % all.len()]);
    for (path, content) in folder {
        fs::create_dir_all(damaged.join(path).parent().unwrap()).unwrap();
        fs::write(damaged.join(path), if path == chosen { file } else { content }).unwrap();
    }
    report_and_merge(&damaged, &scratch.path().join("merged")).is_ok()
}

fn report_and_merge(damaged: &Path, merged: &Path) -> hunt::Result<Folder> {
    let folders = [Folder::existing(damaged)?, Folder::existing(&in_repository(FIXTURE))?];
    hunt::write_report(&folders[0], &Known::default())?;
    hunt::merge(&folders, merged)
}
