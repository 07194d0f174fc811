//! Process groups, the shell and file modes on Unix.

#![allow(unsafe_code)]

#[path = "strays.rs"]
mod strays;
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
#[path = "trace/mod.rs"]
mod trace;
#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
#[path = "untraced.rs"]
mod trace;
#[path = "watchdog.rs"]
mod watchdog;

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{ChildStderr, ChildStdin, ChildStdout, Command};
use std::sync::mpsc::{self, Receiver};

use libc::{c_int, pid_t};

use crate::Stack;
use crate::child::{Outcome, Stream, in_background, redirect};
pub use crate::posix::quote;
pub use strays::adopt_orphans;
pub(crate) use strays::{note_strays, take_turn};
use trace::Tracer;
pub(crate) use watchdog::guard_scratch;

pub(crate) type Pipes = (Option<ChildStdin>, Option<ChildStdout>, Option<ChildStderr>);

/// A child and its descendants. Dropping it kills them.
pub(crate) struct Group {
    leader: pid_t,
    /// `None` once the leader is reaped, after which its id may be another process's.
    entry: Option<watchdog::Entry>,
    tracer: Option<Tracer>,
}

impl Group {
    pub(crate) fn spawn(command: &mut Command, streams: [Stream; 3], is_traced: bool) -> io::Result<(Group, Pipes)> {
        let entry = watchdog::Entry::reserve()?;
        let traced = if is_traced { Tracer::spawn(command, streams)? } else { None };
        let (leader, tracer, pipes) = match traced {
            Some((leader, tracer, pipes)) => (leader, Some(tracer), pipes),
            None => {
                // With no `pre_exec` hook this is a `posix_spawn`, whose cost does not grow with our memory.
                let child = redirect(command, streams).process_group(0).spawn()?;
                (child.id() as pid_t, None, (child.stdin, child.stdout, child.stderr))
            }
        };
        let watched = entry.set_leader(leader);
        let group = Group { leader, entry: Some(entry), tracer };
        watched.map(|()| (group, pipes))
    }

    /// A channel that disconnects when the leader ends. The leader is not reaped, so the group's id stays ours.
    pub(crate) fn exit(&mut self) -> io::Result<Receiver<()>> {
        // Waiting for a traced child would end at its first stop.
        if let Some(exit) = self.tracer.as_mut().and_then(Tracer::take_exit) {
            return Ok(exit);
        }
        let (alive, exit) = mpsc::sync_channel(0);
        let leader = self.leader;
        in_background(move || {
            let _alive = alive;
            wait(Some(leader), libc::WEXITED | libc::WNOWAIT);
        })?;
        Ok(exit)
    }

    /// Keeps the signals that were got so far from being taken for the cause of a later end.
    pub(crate) fn forget_crashes(&self) {
        self.tracer.iter().for_each(Tracer::forget_crashes);
    }

    /// Kills what is left of the group, and gives the leader's outcome, and the stack of a crash.
    pub(crate) fn end(mut self) -> io::Result<(Outcome, Option<Stack>)> {
        let ended = self.reap();
        // A stray may hold the leader's output, which is waited for next.
        note_strays();
        ended
    }

    fn reap(&mut self) -> io::Result<(Outcome, Option<Stack>)> {
        // SAFETY: `kill` takes no pointers. The second call is for a leader that has moved to another group.
        unsafe {
            libc::kill(-self.leader, libc::SIGKILL);
            libc::kill(self.leader, libc::SIGKILL);
        }
        let stack = self.tracer.take().and_then(Tracer::finish);
        self.entry = None;
        let mut status = 0;
        // SAFETY: the pointer is to a live value of the right type.
        retry(|| unsafe { libc::waitpid(self.leader, &mut status, 0) })?;
        let outcome = if libc::WIFSIGNALED(status) {
            let signal = libc::WTERMSIG(status);
            let name = signal_hook::low_level::signal_name(signal);
            Outcome::Signalled(name.map_or_else(|| format!("signal {signal}"), String::from))
        } else {
            Outcome::Exited(libc::WEXITSTATUS(status))
        };
        Ok((outcome, stack))
    }

    /// Only Linux can limit another process.
    pub(crate) fn limit_files(&self, _bytes: u64) {
        #[cfg(target_os = "linux")]
        {
            let bytes = libc::rlim_t::try_from(_bytes).unwrap_or(libc::RLIM_INFINITY);
            let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
            // SAFETY: both pointers are to a live value of the right type.
            unsafe {
                if libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) == 0 && bytes < limit.rlim_cur {
                    limit.rlim_cur = bytes;
                    libc::prlimit(self.leader, libc::RLIMIT_FSIZE, &limit, std::ptr::null_mut());
                }
            }
        }
    }

    /// Zero where there is no Linux `/proc`.
    pub(crate) fn resident_bytes(&self) -> u64 {
        let pages = |process: fs::DirEntry| {
            let id: pid_t = process.file_name().to_str()?.parse().ok()?;
            // SAFETY: `getpgid` takes no pointers.
            let id = Some(id).filter(|id| unsafe { libc::getpgid(*id) } == self.leader)?;
            fs::read_to_string(format!("/proc/{id}/statm")).ok()?.split(' ').nth(1)?.parse::<u64>().ok()
        };
        let pages: u64 = fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(pages).sum();
        // SAFETY: `sysconf` takes no pointers.
        pages * unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        if self.entry.is_some() {
            let _ = self.reap();
        }
    }
}

/// Repeats a system call that a signal interrupted.
fn retry(mut call: impl FnMut() -> c_int) -> io::Result<()> {
    while call() == -1 {
        let error = io::Error::last_os_error();
        if error.kind() != io::ErrorKind::Interrupted {
            return Err(error);
        }
    }
    Ok(())
}

/// What has become of one child, or of any. Under `WNOHANG` it is all zeros if there is no news.
fn wait(child: Option<pid_t>, options: c_int) -> Option<libc::siginfo_t> {
    let (kind, id) = child.map_or((libc::P_ALL, 0), |child| (libc::P_PID, child as libc::id_t));
    // SAFETY: `siginfo_t` is plain numbers, and is what `waitid` writes.
    unsafe {
        let mut info = std::mem::zeroed();
        retry(|| libc::waitid(kind, id, &mut info, options)).ok().map(|()| info)
    }
}

fn has_ended(info: &libc::siginfo_t) -> bool {
    matches!(info.si_code, libc::CLD_EXITED | libc::CLD_KILLED | libc::CLD_DUMPED)
}

/// Standard output for the caller alone: what libraries print there goes to standard error from now on.
pub(crate) fn take_stdout() -> io::Result<impl Write> {
    let private = io::stdout().as_fd().try_clone_to_owned()?;
    // SAFETY: both descriptors are open, and stay so.
    retry(|| unsafe { libc::dup2(libc::STDERR_FILENO, libc::STDOUT_FILENO) })?;
    Ok(File::from(private))
}

/// Makes `sinf` and its kin visible to code that a library compiles at run time, as they are in any C++ program.
/// Only glibc keeps them in a library of their own, which a Rust program may not be linked to.
pub fn export_math_library() {
    if cfg!(target_env = "gnu") {
        // SAFETY: the name is a C string, and the library is part of the C runtime.
        unsafe { libc::dlopen(c"libm.so.6".as_ptr(), libc::RTLD_LAZY | libc::RTLD_GLOBAL) };
    }
}

pub(crate) fn create_new(path: &Path, executable: bool) -> io::Result<File> {
    File::options().write(true).create_new(true).mode(if executable { 0o777 } else { 0o666 }).open(path)
}

/// A command that has the system's shell run `line`.
pub fn shell(line: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new("/bin/sh");
    command.arg("-c").arg(line);
    command
}
