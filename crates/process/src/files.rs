//! Writing files that are never seen half-written.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

/// Writes a temporary file beside `path` and renames it, so that a killed process or a full disk leaves the old
/// content or the new. It does not wait for the disk, so it is no guard against a power cut.
///
/// A link is followed, an existing file keeps its permissions, and what is no regular file, such as `/dev/null` or
/// a pipe, is written directly.
pub fn write_atomically(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> io::Result<()> {
    Staged::new(path.as_ref(), bytes.as_ref())?.commit()
}

/// The first half of [`write_atomically`]. Files that belong together are all staged, and then all committed.
#[must_use]
#[derive(Default)]
pub struct Staged {
    rename: Option<(TempPath, PathBuf)>,
    /// A rename would wait milliseconds for this file's blocks to be freed, and a kill in that time would leave some of
    /// the files old and some new. Holding it open puts that off until all are renamed.
    _old: Option<File>,
}

impl Staged {
    pub fn new(path: &Path, bytes: &[u8]) -> io::Result<Staged> {
        stage(path, bytes, false)
    }

    pub fn commit(&mut self) -> io::Result<()> {
        self.rename.take().map_or(Ok(()), |(temporary, path)| temporary.persist(path).map_err(|error| error.error))
    }
}

/// Like [`write_atomically`], but a new file is executable.
pub fn write_script(path: impl AsRef<Path>, text: &str) -> io::Result<()> {
    stage(path.as_ref(), text.as_bytes(), true)?.commit()
}

fn stage(path: &Path, bytes: &[u8], executable: bool) -> io::Result<Staged> {
    let existing = fs::symlink_metadata(path).ok();
    match &existing {
        // `/dev/stdout` may lead to a regular file, which its opener is still writing to.
        Some(link) if link.is_symlink() && path.starts_with("/dev") => {
            return File::options().append(true).open(path)?.write_all(bytes).map(|()| Staged::default());
        }
        Some(link) if link.is_symlink() && path.is_file() => return stage(&path.canonicalize()?, bytes, executable),
        Some(other) if !other.is_file() => return fs::write(path, bytes).map(|()| Staged::default()),
        _ => {}
    }
    let folder = path.parent().unwrap_or(Path::new(""));
    let mut file = tempfile::Builder::new().make_in(folder, |path| crate::os::create_new(path, executable))?;
    file.as_file_mut().write_all(bytes)?;
    if let Some(existing) = &existing {
        file.as_file().set_permissions(existing.permissions())?;
    }
    // Windows cannot replace an open file.
    let _old = (cfg!(unix) && existing.is_some()).then(|| File::open(path).ok()).flatten();
    Ok(Staged { rename: Some((file.into_temp_path(), path.to_owned())), _old })
}
