//! Where a path leads, however it is spelt.

use std::path::{self, Component, Path, PathBuf};

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// The absolute path without links, `.` or `..`. What does not exist yet is taken to be made as it is named.
pub(crate) fn resolve(path: &Path) -> PathBuf {
    resolve_within(path, &mut { MAX_LINKS })
}

fn resolve_within(path: &Path, links_left: &mut usize) -> PathBuf {
    let path = path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let existing =
        path.ancestors().find_map(|start| Some((start.canonicalize().ok()?, path.strip_prefix(start).ok()?)));
    let Some((mut real, rest)) = existing else { return path };
    for component in rest.components() {
        if component == Component::ParentDir {
            real.pop();
            continue;
        }
        real.push(component);
        if let Some(target) = real.read_link().ok().filter(|_| *links_left > 0) {
            *links_left -= 1;
            real.pop();
            real = resolve_within(&real.join(target), links_left);
        }
    }
    real
}

/// Whether both paths lead to one place, which need not exist yet.
pub fn is_same_place(a: &Path, b: &Path) -> bool {
    resolve(a) == resolve(b)
}

/// The names in a folder that is about to be written to. One that cannot be listed has none.
pub fn names_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    resolve(folder).read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name().into())
}
