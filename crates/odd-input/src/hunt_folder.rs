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

/// The paths within the folder, in order, and their contents.
static FILES: LazyLock<Vec<(PathBuf, Vec<u8>)>> = LazyLock::new(|| {
    let (root, mut paths) = (in_repository(FIXTURE), vec![PathBuf::from("summary.json")]);
    for finding in root.join("findings").read_dir().unwrap() {
        let entries = finding.unwrap().path().read_dir().unwrap();
        paths.extend(entries.map(|entry| entry.unwrap().path().strip_prefix(&root).unwrap().to_owned()));
    }
    paths.retain(|path| path.extension().is_some_and(|found| READ.iter().any(|&read| found == read)));
    paths.sort();
    paths.into_iter().map(|path| (path.clone(), fs::read(root.join(path)).unwrap())).collect()
});

fn seeds() -> Vec<Vec<u8>> {
    FILES.iter().enumerate().map(|(choice, (_, content))| case(choice, content)).collect()
}

fn check(case: &[u8]) -> bool {
    let ((choice, file), scratch) = (split(case), tempfile::tempdir().unwrap());
    let damaged = scratch.path().join("damaged");
    for (index, (path, content)) in FILES.iter().enumerate() {
        fs::create_dir_all(damaged.join(path).parent().unwrap()).unwrap();
        fs::write(damaged.join(path), if index == choice % FILES.len() { file } else { content }).unwrap();
    }
    report_and_merge(&damaged, &scratch.path().join("merged")).is_ok()
}

fn report_and_merge(damaged: &Path, merged: &Path) -> hunt::Result<Folder> {
    let folders = [Folder::existing(damaged)?, Folder::existing(&in_repository(FIXTURE))?];
    hunt::write_report(&folders[0], &Known::default())?;
    hunt::merge(&folders, merged)
}
