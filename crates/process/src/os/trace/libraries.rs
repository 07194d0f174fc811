//! Keeps what was read of the files that recent stacks passed through, since the same few come up again and again.

use std::collections::VecDeque;
use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::sync::{Arc, Mutex};

use super::elf::Elf;

const MOST_FILES: usize = 64;
const MOST_BYTES: usize = 64 << 20;

/// The file, its size, and when it was last changed in any way.
type Key = (u64, u64, u64, i64, i64);

/// The one that was used last is at the back.
static RECENT: Mutex<VecDeque<(Key, Arc<Elf>)>> = Mutex::new(VecDeque::new());

pub(super) fn read(file: &File) -> Option<Arc<Elf>> {
    let about = file.metadata().ok()?;
    let key = (about.dev(), about.ino(), about.size(), about.ctime(), about.ctime_nsec());
    let known = RECENT.lock().unwrap().iter().find(|(each, _)| *each == key).map(|(_, elf)| elf.clone());
    // Other commands are not kept waiting while it is read.
    let elf = known.or_else(|| Elf::read(file).map(Arc::new))?;
    let mut recent = RECENT.lock().unwrap();
    recent.retain(|(each, _)| *each != key);
    let mut bytes = elf.bytes() + recent.iter().map(|(_, elf)| elf.bytes()).sum::<usize>();
    while (bytes > MOST_BYTES || recent.len() >= MOST_FILES)
        && let Some((_, oldest)) = recent.pop_front()
    {
        bytes -= oldest.bytes();
    }
    recent.push_back((key, elf.clone()));
    Some(elf)
}
