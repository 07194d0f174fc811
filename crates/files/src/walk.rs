//! The files of a folder and its subfolders, without those that spirv-morph wrote there.

use std::collections::HashSet;
use std::fmt;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::names::{self, is_named_as_module};
use crate::place::{is_same_place, resolve};
use crate::{Error, hunt_folder};

const VERSION_CONTROL: [&str; 3] = [".git", ".hg", ".svn"];

/// Where the running command writes, so that it never feeds on what an earlier run of it left.
#[derive(Clone, Copy, Default)]
pub enum OwnOutput<'a> {
    #[default]
    Nowhere,
    Folder(&'a Path),
    /// One variant, or a folder of them.
    Variants(&'a Path),
}

/// A subfolder that is not read.
pub(crate) enum PassedOver {
    Hunt(PathBuf),
    Output(PathBuf),
}

impl PassedOver {
    /// The modules in a folder of variants that are no earlier variants, and so must not be replaced.
    pub fn foreign_modules(&self, own: OwnOutput) -> Vec<PathBuf> {
        let (PassedOver::Output(path), OwnOutput::Variants(_)) = (self, own) else { return Vec::new() };
        walk(path, own).unwrap_or_default().files.into_iter().filter(|path| is_named_as_module(path)).collect()
    }
}

impl fmt::Display for PassedOver {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            PassedOver::Hunt(path) => write!(f, "{} is a hunt's, and is passed over", path.display()),
            PassedOver::Output(path) => write!(f, "{} is the output, and is passed over", path.display()),
        }
    }
}

#[derive(Default)]
pub(crate) struct Walk {
    /// In order of path.
    pub files: Vec<PathBuf>,
    pub earlier_variants: usize,
    pub passed_over: Vec<PassedOver>,
    /// What could not be looked at, and may be or hold a shader.
    pub unreadable: Vec<Error>,
}

pub(crate) fn walk(root: &Path, own: OwnOutput) -> Result<Walk, Error> {
    let mut walk = Walk::default();
    let mut subfolders = Subfolders::new(root, own);
    let is_root_the_output = subfolders.output.as_ref() == Some(&subfolders.root);
    let is_own = |path: &Path| match own {
        OwnOutput::Variants(output) => is_earlier_variant(path, output, is_root_the_output),
        OwnOutput::Nowhere | OwnOutput::Folder(_) => false,
    };
    let mut entries = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
    while let Some(entry) = entries.next() {
        match entry {
            Ok(entry) if entry.depth() == 0 => {}
            Ok(entry) if entry.file_type().is_dir() => {
                if !subfolders.enter(&entry, &mut walk.passed_over) {
                    entries.skip_current_dir();
                }
            }
            Ok(entry) if is_own(entry.path()) => walk.earlier_variants += 1,
            Ok(entry) => walk.files.push(entry.into_path()),
            Err(error) => {
                let (path, is_root) = (error.path().unwrap_or(root).to_owned(), error.depth() == 0);
                // Without a cause it is a link back to a folder that is being read.
                let Some(cause) = error.into_io_error() else { continue };
                if is_root {
                    return Err(Error::unreadable(root, cause));
                }
                walk.unreadable.push(Error::unreadable(&path, cause));
            }
        }
    }
    Ok(walk)
}

/// A shader of the user's that only has such a name has no steps beside it.
fn is_earlier_variant(path: &Path, output: &Path, is_root_the_output: bool) -> bool {
    (is_named_as_module(path) || crate::amber::is_script(path))
        && path.with_extension(names::STEPS).is_file()
        && if is_root_the_output { names::seed_in_name(path).is_some() } else { is_same_place(path, output) }
}

/// Decides which to enter. Its paths are resolved.
struct Subfolders {
    root: PathBuf,
    is_root_a_hunt: bool,
    output: Option<PathBuf>,
    entered: HashSet<PathBuf>,
}

impl Subfolders {
    fn new(root: &Path, own: OwnOutput) -> Subfolders {
        let output = match own {
            OwnOutput::Nowhere => None,
            OwnOutput::Folder(path) | OwnOutput::Variants(path) => Some(resolve(path)),
        };
        Subfolders { root: resolve(root), is_root_a_hunt: hunt_folder::is_at(root), output, entered: HashSet::new() }
    }

    fn enter(&mut self, entry: &DirEntry, passed_over: &mut Vec<PassedOver>) -> bool {
        let (path, name, real) = (entry.path(), entry.file_name(), resolve(entry.path()));
        // Through a link, such a folder would be read twice, or bring in all that lies around the root.
        let leads_back = entry.path_is_symlink() && (real.starts_with(&self.root) || self.root.starts_with(&real));
        if leads_back || VERSION_CONTROL.iter().any(|&own| name == own) || !self.entered.insert(real.clone()) {
            return false;
        }
        if self.output.as_ref() == Some(&real) {
            passed_over.push(PassedOver::Output(path.into()));
        } else if hunt_folder::is_at(path)
            || self.is_root_a_hunt && entry.depth() == 1 && hunt_folder::has_subfolder(name)
        {
            passed_over.push(PassedOver::Hunt(path.into()));
        } else {
            return true;
        }
        false
    }
}
