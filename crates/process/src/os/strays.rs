//! Ends the descendants that have left their command's process group, as daemons do. Only Linux lets us find them.
//!
//! Commands that run side by side may share a daemon, such as Wine's server, and would fail without it. So strays are
//! killed only while no command runs.

use std::collections::BTreeMap;
use std::ptr::null_mut;
use std::sync::{Mutex, OnceLock, RwLock};

use libc::pid_t;

use super::watchdog::{self, Entry};

/// With more than this many, new commands wait until the running ones have ended.
const MOST_STRAYS: usize = 16;

/// Set once orphans are adopted: our own group, and those of the children that we had by then.
static SPARED_GROUPS: OnceLock<Vec<pid_t>> = OnceLock::new();
/// Commands share it, and killing strays takes it alone.
static TURNS: RwLock<()> = RwLock::new(());
static STRAYS: Mutex<BTreeMap<pid_t, Option<Entry>>> = Mutex::new(BTreeMap::new());

/// From now on, no process that a command starts outlives this one, even if it calls `setsid`. Only one whose parent
/// ends in the very moment when we are killed outright is lost sight of.
///
/// It is for a program whose only children outside its own process group are those that this crate starts, since
/// any other is taken for a stray. A server that must outlast the commands has to be started before this program.
pub fn adopt_orphans() {
    SPARED_GROUPS.get_or_init(|| {
        // SAFETY: this option takes no pointers.
        #[cfg(target_os = "linux")]
        let _ = unsafe { libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1 as libc::c_ulong) };
        children().into_iter().chain([0]).map(group_of).collect()
    });
}

/// Runs or starts a command, during which no stray is killed.
pub(crate) fn take_turn<T>(command: impl FnOnce() -> T) -> T {
    let turn = TURNS.read().unwrap();
    let result = command();
    drop(turn);
    let alone = match note_strays() {
        0 => None,
        1..=MOST_STRAYS => TURNS.try_write().ok(),
        _ => TURNS.write().ok(),
    };
    // The children of one that is killed become strays in their turn.
    while alone.is_some() && note_strays() > 0 && kill_strays() > 0 {}
    result
}

/// Tells the watchdog of them, and counts them. A command that is just being started may be counted too.
pub(crate) fn note_strays() -> usize {
    let Some(spared) = SPARED_GROUPS.get() else { return 0 };
    let mut strays = STRAYS.lock().unwrap();
    let mut earlier = std::mem::take(&mut *strays);
    for child in children() {
        let group = group_of(child);
        if group == -1 || spared.contains(&group) || watchdog::knows_group(group) {
            continue;
        }
        // One that leads no group is no command, so nobody else waits for it.
        if group == child || !reap_if_ended(child) {
            strays.insert(child, earlier.remove(&child).unwrap_or_else(|| Entry::for_stray(child).ok()));
        }
    }
    strays.len()
}

fn reap_if_ended(child: pid_t) -> bool {
    // It looks before it takes, because the news may be a stop that a tracer is waiting for.
    let Some(news) = super::wait(Some(child), libc::WEXITED | libc::WNOHANG | libc::WNOWAIT) else { return true };
    let has_ended = super::has_ended(&news);
    if has_ended {
        super::wait(Some(child), libc::WEXITED | libc::WNOHANG);
    }
    has_ended
}

/// Gives the number of those that could be killed.
fn kill_strays() -> usize {
    let mut strays = STRAYS.lock().unwrap();
    let mut killed = 0;
    for (stray, _entry) in std::mem::take(&mut *strays) {
        // SAFETY: the status may be null. The id is that of a child which is not reaped, so it is no other's.
        if unsafe { libc::kill(stray, libc::SIGKILL) } == 0 {
            let _ = super::retry(|| unsafe { libc::waitpid(stray, null_mut(), 0) });
            killed += 1;
        }
    }
    killed
}

/// Those of the main thread, which is the one that gets orphans.
fn children() -> Vec<pid_t> {
    let list = std::fs::read_to_string(format!("/proc/self/task/{}/children", std::process::id()));
    list.unwrap_or_default().split_whitespace().flat_map(str::parse).collect()
}

fn group_of(process: pid_t) -> pid_t {
    // SAFETY: `getpgid` takes no pointers.
    unsafe { libc::getpgid(process) }
}
