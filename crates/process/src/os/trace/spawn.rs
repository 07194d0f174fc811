//! Starts a command so that it is traced from its first instruction.
//!
//! `Command` could do that only with a `pre_exec` hook, which stays with it for good and makes each start a `fork`,
//! whose cost grows with our memory. So this does what `posix_spawn` does: the child borrows our memory until it
//! executes its program, and the calling thread sleeps meanwhile.

use std::collections::BTreeMap;
use std::ffi::{CString, OsStr, OsString};
use std::fs::File;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::process::Command;
use std::ptr::{null, null_mut};
use std::{env, io, iter, mem};

use libc::{c_char, c_int, c_void, pid_t};

use crate::child::Stream;
use crate::os::Pipes;

const CHILD_STACK_BYTES: usize = 64 * 1024;
/// Where the C library looks for a program when there is no `PATH`.
const DEFAULT_PATH: &str = "/bin:/usr/bin";

pub(super) struct Launch {
    /// Where the program may be, in the order of the search.
    paths: Vec<CString>,
    arguments: Vec<CString>,
    environment: Vec<CString>,
    folder: Option<CString>,
    /// Its standard input, output and error.
    streams: [OwnedFd; 3],
}

/// All that the child needs, since it must neither allocate nor lock.
struct Prepared<'a> {
    launch: &'a Launch,
    arguments: Vec<*const c_char>,
    environment: Vec<*const c_char>,
    mask: libc::sigset_t,
}

impl Launch {
    /// `None` if the command holds a NUL byte.
    pub(super) fn new(command: &Command, [input, output, errors]: [Stream; 3]) -> io::Result<Option<(Launch, Pipes)>> {
        let [(input, stdin), (output, stdout), (errors, stderr)] =
            [ends(input, true)?, ends(output, false)?, ends(errors, false)?];
        let pipes = (stdin.map(Into::into), stdout.map(Into::into), stderr.map(Into::into));
        Ok(Launch::with_streams(command, [input, output, errors]).map(|launch| (launch, pipes)))
    }

    fn with_streams(command: &Command, streams: [OwnedFd; 3]) -> Option<Launch> {
        // `Command` swaps such a string for another, and remembers to fail.
        let words = || iter::once(command.get_program()).chain(command.get_args());
        words().all(|word| word != "<string-with-nul>").then_some(())?;
        let (program, variables) = (command.get_program(), variables(command));
        let paths = match program.as_bytes().contains(&b'/') {
            true => vec![c_string(program)?],
            false => {
                env::split_paths(variables.get(OsStr::new("PATH")).map_or(DEFAULT_PATH.as_ref(), OsString::as_os_str))
                    .map(|folder| c_string(folder.join(program)))
                    .collect::<Option<_>>()?
            }
        };
        let assignments = variables.into_iter().map(|(name, value)| c_string([name, value].join(OsStr::new("="))));
        Some(Launch {
            paths,
            arguments: words().map(c_string).collect::<Option<_>>()?,
            environment: assignments.collect::<Option<_>>()?,
            folder: command.get_current_dir().map_or(Some(None), |folder| c_string(folder).map(Some))?,
            streams,
        })
    }

    /// The child is traced by the calling thread. It stops before its program's first instruction, or else exits.
    pub(super) fn start(self) -> Option<pid_t> {
        let pointers = |strings: &[CString]| strings.iter().map(|string| string.as_ptr()).chain([null()]).collect();
        let (arguments, environment) = (pointers(&self.arguments), pointers(&self.environment));
        let mut stack = Vec::<u128>::with_capacity(CHILD_STACK_BYTES / size_of::<u128>());
        let top = stack.spare_capacity_mut().as_mut_ptr_range().end;
        // SAFETY: signal sets are plain numbers. `stack` and `prepared` outlive the child's use of them, since `clone`
        // returns only when it has left our memory. Signals are blocked, so none of our handlers runs in it.
        unsafe {
            let mut prepared = Prepared { launch: &self, arguments, environment, mask: mem::zeroed() };
            let mut all = mem::zeroed();
            libc::sigfillset(&mut all);
            libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut prepared.mask);
            // The first stop is for this signal.
            libc::sigdelset(&mut prepared.mask, libc::SIGTRAP);
            let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
            let child = libc::clone(in_child, top.cast(), flags, (&raw mut prepared).cast());
            libc::pthread_sigmask(libc::SIG_SETMASK, &prepared.mask, null_mut());
            (child > 0).then_some(child)
        }
    }
}

extern "C" fn in_child(prepared: *mut c_void) -> c_int {
    // SAFETY: `start` passes a live `Prepared`, whose lists end in a null pointer. These are bare system calls, and
    // change nothing in the memory that is shared but the `errno` of the thread that sleeps.
    unsafe {
        let Prepared { launch, arguments, environment, mask } = &*prepared.cast::<Prepared>();
        for signal in 1..=libc::SIGRTMAX() {
            let mut action: libc::sigaction = mem::zeroed();
            libc::sigaction(signal, null(), &mut action);
            // Rust ignores `SIGPIPE` for itself only.
            if signal == libc::SIGPIPE || ![libc::SIG_DFL, libc::SIG_IGN].contains(&action.sa_sigaction) {
                libc::signal(signal, libc::SIG_DFL);
            }
        }
        let redirect = |(to, from): (c_int, &OwnedFd)| libc::dup2(from.as_raw_fd(), to) == to;
        // Tracing comes last: a signal from the terminal would stop a traced child while its tracer sleeps.
        let is_ready = libc::setpgid(0, 0) == 0
            && (0..).zip(&launch.streams).all(redirect)
            && launch.folder.as_ref().is_none_or(|folder| libc::chdir(folder.as_ptr()) == 0)
            && libc::sigprocmask(libc::SIG_SETMASK, mask, null_mut()) == 0
            && super::ptrace::trace_me();
        for path in launch.paths.iter().filter(|_| is_ready) {
            libc::execve(path.as_ptr(), arguments.as_ptr(), environment.as_ptr());
            if ![libc::ENOENT, libc::ENOTDIR, libc::EACCES].contains(&*libc::__errno_location()) {
                break;
            }
        }
        libc::_exit(127)
    }
}

/// The child's end of a stream, and ours.
fn ends(stream: Stream, is_input: bool) -> io::Result<(OwnedFd, Option<OwnedFd>)> {
    Ok(match stream {
        Stream::Null => (File::options().read(is_input).write(!is_input).open("/dev/null")?.into(), None),
        Stream::Piped => {
            let (reader, writer) = io::pipe()?;
            if is_input { (reader.into(), Some(writer.into())) } else { (writer.into(), Some(reader.into())) }
        }
    })
}

fn variables(command: &Command) -> BTreeMap<OsString, OsString> {
    // Nothing else tells whether `env_clear` was called. Strings are escaped there, so none can pass for this line.
    let is_cleared = format!("{command:#?}").lines().any(|line| line.trim() == "clear: true,");
    let mut variables: BTreeMap<_, _> = env::vars_os().filter(|_| !is_cleared).collect();
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => variables.insert(name.into(), value.into()),
            None => variables.remove(name),
        };
    }
    // LeakSanitizer traces its own process at exit, and fails the run if another tracer is there first.
    variables.entry("LSAN_OPTIONS".into()).or_default().push(":detect_leaks=0");
    variables
}

fn c_string(text: impl AsRef<OsStr>) -> Option<CString> {
    CString::new(text.as_ref().as_bytes()).ok()
}
