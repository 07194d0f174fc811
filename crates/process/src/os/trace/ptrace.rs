//! The system calls of tracing. A thread may be killed at any moment, so each of them may fail, and its end is then
//! the next event.

use std::ptr::null_mut;

use libc::{c_int, c_long, c_void, pid_t, siginfo_t, user_regs_struct};

use crate::os::{has_ended, wait};

/// Threads as well as processes, and only those of the calling thread: all others are some other command's.
const OURS: c_int = libc::__WALL | libc::__WNOTHREAD;

pub(super) enum Event {
    Ended {
        is_success: bool,
    },
    /// It is about to get this signal.
    Signal(c_int),
    /// By `SIGSTOP` or its kin.
    Suspended,
    /// It has made a thread or process, is a new one, or was woken by `SIGCONT`.
    Other,
}

/// # Safety
///
/// `data` must point to what the request reads or writes, if anything.
unsafe fn request(request: c_long, thread: pid_t, address: usize, data: *mut c_void) -> bool {
    // SAFETY: the caller answers for `data`.
    unsafe { libc::syscall(libc::SYS_ptrace, request, c_long::from(thread), address, data) == 0 }
}

/// For the requests whose data is a number.
fn order(order: c_long, thread: pid_t, number: c_int) -> bool {
    // SAFETY: the kernel does not take it for a pointer.
    unsafe { request(order, thread, 0, null_mut::<c_void>().wrapping_byte_add(number as usize)) }
}

/// In a child: has it stop at the first instruction of the program that it executes.
pub(super) fn trace_me() -> bool {
    order(libc::PTRACE_TRACEME as _, 0, 0)
}

/// Whether the child got as far as its program. If not, it is reaped.
pub(super) fn await_first_stop(child: pid_t) -> bool {
    let is_stopped = wait(Some(child), libc::WEXITED | libc::WNOWAIT | OURS).is_some_and(|info| !has_ended(&info));
    if !is_stopped {
        release(child);
    }
    is_stopped
}

/// Attaches anew to a child at its first stop, and sets it going. Only under `PTRACE_SEIZE` do `SIGSTOP` and `exec`
/// work as they do untraced. The child is suspended in between, so it runs no instruction unseen.
pub(super) fn seize(child: pid_t) {
    order(libc::PTRACE_DETACH as _, child, libc::SIGSTOP);
    let options = libc::PTRACE_O_TRACECLONE | libc::PTRACE_O_TRACEFORK | libc::PTRACE_O_TRACEVFORK;
    order(libc::PTRACE_SEIZE as _, child, options);
    // SAFETY: `kill` takes no pointers. The child is not reaped, so the id is no other's.
    unsafe { libc::kill(child, libc::SIGCONT) };
}

/// One that has ended is reported until it is released.
pub(super) fn next_event() -> Option<(pid_t, Event)> {
    // The stops of traced threads are reported without being asked for.
    let info = wait(None, libc::WEXITED | libc::WNOWAIT | OURS)?;
    // SAFETY: `waitid` fills in these fields.
    let (thread, status) = unsafe { (info.si_pid(), info.si_status()) };
    let event = match (status >> 8, status & 0xff) {
        _ if has_ended(&info) => Event::Ended { is_success: info.si_code == libc::CLD_EXITED && status == 0 },
        (0, signal) => Event::Signal(signal),
        (libc::PTRACE_EVENT_STOP, signal) if signal != libc::SIGTRAP => Event::Suspended,
        _ => Event::Other,
    };
    Some((thread, event))
}

/// Lets the parent of one that has ended learn of it.
pub(super) fn release(thread: pid_t) {
    wait(Some(thread), libc::WEXITED | libc::WNOHANG | OURS);
}

pub(super) fn resume(thread: pid_t, signal: c_int) {
    order(libc::PTRACE_CONT as _, thread, signal);
}

/// Leaves it suspended until it gets `SIGCONT`.
pub(super) fn listen(thread: pid_t) {
    if !order(libc::PTRACE_LISTEN as _, thread, 0) {
        resume(thread, 0);
    }
}

/// Whether the kernel raised the signal that the thread is about to get. `None` once the thread is killed.
pub(super) fn is_fault(thread: pid_t) -> Option<bool> {
    // SAFETY: `siginfo_t` is plain numbers, and is what the request writes.
    unsafe {
        let mut info: siginfo_t = std::mem::zeroed();
        request(libc::PTRACE_GETSIGINFO as _, thread, 0, (&raw mut info).cast()).then_some(info.si_code > 0)
    }
}

/// `None` for a 32-bit program, whose registers take less room.
pub(super) fn registers(thread: pid_t) -> Option<user_regs_struct> {
    // SAFETY: the registers are plain numbers, and the request writes no more of them than `room` says.
    unsafe {
        let mut registers: user_regs_struct = std::mem::zeroed();
        let mut room = libc::iovec { iov_base: (&raw mut registers).cast(), iov_len: size_of_val(&registers) };
        let is_read = request(libc::PTRACE_GETREGSET as _, thread, libc::NT_PRSTATUS as usize, (&raw mut room).cast());
        (is_read && room.iov_len == size_of_val(&registers)).then_some(registers)
    }
}
