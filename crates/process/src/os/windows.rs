//! The Windows counterpart of `unix.rs`. It does not measure memory, takes no stacks, and ends a
//! child's descendants only when it has to end the child.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Write};
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::Stack;
use crate::child::{Outcome, Stream, in_background, redirect};

const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;

pub(crate) type Pipes = (Option<ChildStdin>, Option<ChildStdout>, Option<ChildStderr>);

pub(crate) struct Group(Arc<Mutex<Child>>);

impl Group {
    pub(crate) fn spawn(command: &mut Command, streams: [Stream; 3], _is_traced: bool) -> io::Result<(Group, Pipes)> {
        let mut child = redirect(command, streams).creation_flags(CREATE_NEW_PROCESS_GROUP).spawn()?;
        let pipes = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        Ok((Group(Arc::new(Mutex::new(child))), pipes))
    }

    pub(crate) fn exit(&mut self) -> io::Result<Receiver<()>> {
        let (alive, exit) = mpsc::sync_channel(0);
        let child = self.0.clone();
        in_background(move || {
            let _alive = alive;
            while matches!(child.lock().unwrap().try_wait(), Ok(None)) {
                std::thread::sleep(Duration::from_millis(1));
            }
        })?;
        Ok(exit)
    }

    pub(crate) fn limit_files(&self, _bytes: u64) {}

    pub(crate) fn forget_crashes(&self) {}

    pub(crate) fn end(self) -> io::Result<(Outcome, Option<Stack>)> {
        Ok((self.reap()?, None))
    }

    fn reap(&self) -> io::Result<Outcome> {
        let mut child = self.0.lock().unwrap();
        if child.try_wait()?.is_none() {
            let _ = Command::new("taskkill").args(["/F", "/T", "/PID", &child.id().to_string()]).output();
            child.kill()?;
        }
        Ok(outcome(child.wait()?.code().unwrap_or(1)))
    }

    pub(crate) fn resident_bytes(&self) -> u64 {
        0
    }
}

/// Reads an exit status, which may be an `NTSTATUS`, as the same ending would be on Unix.
fn outcome(code: i32) -> Outcome {
    const INVALID_IMAGE_FORMAT: u32 = 0xC000_007B;
    const DLL_NOT_FOUND: u32 = 0xC000_0135;
    const ENTRYPOINT_NOT_FOUND: u32 = 0xC000_0139;
    const DLL_INIT_FAILED: u32 = 0xC000_0142;
    const FAIL_FAST: u32 = 0xC000_0409;
    const CPP_EXCEPTION: u32 = 0xE06D_7363;
    const BREAKPOINT: u32 = 0x8000_0003;
    match code as u32 {
        // The program never started, which is no crash of its own.
        INVALID_IMAGE_FORMAT | DLL_NOT_FOUND | ENTRYPOINT_NOT_FOUND | DLL_INIT_FAILED => Outcome::Exited(127),
        FAIL_FAST | CPP_EXCEPTION => Outcome::Signalled("SIGABRT".into()),
        // A status of severity "error" is an unhandled exception, such as an access violation.
        BREAKPOINT | 0xC000_0000..=0xCFFF_FFFF => Outcome::Signalled(format!("exception {code:#X}")),
        _ => Outcome::Exited(code),
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        let _ = self.reap();
    }
}

pub(crate) fn take_stdout() -> io::Result<impl Write> {
    Ok(io::stdout())
}

/// Only Linux can.
pub fn adopt_orphans() {}

pub(crate) fn take_turn<T>(command: impl FnOnce() -> T) -> T {
    command()
}

pub(crate) fn note_strays() -> usize {
    0
}

pub(crate) fn guard_scratch() -> io::Result<()> {
    Ok(())
}

/// Only glibc needs this.
pub fn export_math_library() {}

pub(crate) fn create_new(path: &Path, _executable: bool) -> io::Result<File> {
    File::create_new(path)
}

/// A command that has the system's shell run `line`.
pub fn shell(line: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new("cmd");
    command.args(["/D", "/S", "/C"]).raw_arg("\"").raw_arg(line).raw_arg("\"");
    command
}

/// `word` in a form that the system's shell reads back as that one word.
pub fn quote(word: &str) -> Cow<'_, str> {
    let plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_./:\\".contains(&byte);
    match !word.is_empty() && word.bytes().all(plain) {
        true => word.into(),
        // Quotes do not stop `%` from expanding, so it is escaped outside them.
        false => format!("\"{}\"", word.replace('"', "\"\"").replace('%', "\"^%\"")).into(),
    }
}
