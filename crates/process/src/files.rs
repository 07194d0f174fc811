//! Writing files that are never seen half-written.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

/// Writes a temporary file beside `path` and renames it, so that a killed process or a full disk leaves the old
/// content or the new. It does not wait for the disk, so it is no guard against a power cut.
///
/// A link is followed, an existing file keeps its permissions, and what is no regular file, such as `/dev/null` or
/// a pipe, is written directly.
pub fn write_atomically(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> io::Result<()> {
    write(path.as_ref(), bytes.as_ref(), false)
}

/// Like [`write_atomically`], but a new file is executable.
pub fn write_script(path: impl AsRef<Path>, text: &str) -> io::Result<()> {
    write(path.as_ref(), text.as_bytes(), true)
}

fn write(path: &Path, bytes: &[u8], executable: bool) -> io::Result<()> {
    let existing = fs::symlink_metadata(path).ok();
    match &existing {
        // `/dev/stdout` may lead to a regular file, which its opener is still writing to.
        Some(link) if link.is_symlink() && path.starts_with("/dev") => {
            return File::options().append(true).open(path)?.write_all(bytes);
        }
        Some(link) if link.is_symlink() && path.is_file() => return write(&path.canonicalize()?, bytes, executable),
        Some(other) if !other.is_file() => return fs::write(path, bytes),
        _ => {}
    }
    let folder = path.parent().unwrap_or(Path::new(""));
    let mut file = tempfile::Builder::new().make_in(folder, |path| crate::os::create_new(path, executable))?;
    file.as_file_mut().write_all(bytes)?;
    if let Some(existing) = existing {
        file.as_file().set_permissions(existing.permissions())?;
    }
    file.persist(path).map(drop).map_err(|error| error.error)
}
