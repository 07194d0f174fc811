//! What differs between processors in the walk up a stack.

use std::mem::offset_of;

use framehop::UnwindRegsNative;
use libc::{ucontext_t, user_regs_struct};

/// A frame's instruction, and what is needed to find its caller.
#[derive(Clone, Copy)]
pub(super) struct Registers {
    pub pc: u64,
    pub rest: UnwindRegsNative,
}

#[cfg(target_arch = "x86_64")]
impl Registers {
    /// The code that a signal handler returns to: `mov $15, %rax; syscall`.
    pub const SIGNAL_RETURN: [u8; 9] = [0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05];

    fn new(pc: u64, sp: u64, bp: u64) -> Registers {
        Registers { pc, rest: UnwindRegsNative::new(pc, sp, bp) }
    }

    pub fn of(all: &user_regs_struct) -> Registers {
        Registers::new(all.rip, all.rsp, all.rbp)
    }

    /// The caller of a function that has not run an instruction.
    pub fn before_call(&self, read: impl Fn(u64) -> Option<u64>) -> Option<Registers> {
        Some(Registers::new(read(self.rest.sp())?, self.rest.sp().wrapping_add(8), self.rest.bp()))
    }

    /// At [`Registers::SIGNAL_RETURN`]: the frame that the signal interrupted.
    pub fn before_signal(&self, read: impl Fn(u64) -> Option<u64>) -> Option<Registers> {
        let saved = self.rest.sp().wrapping_add(offset_of!(ucontext_t, uc_mcontext.gregs) as u64);
        let register = |number: libc::c_int| read(saved.wrapping_add(8 * number as u64));
        Some(Registers::new(register(libc::REG_RIP)?, register(libc::REG_RSP)?, register(libc::REG_RBP)?))
    }

    pub fn strip_signature(&self, address: u64) -> u64 {
        address
    }
}

#[cfg(target_arch = "aarch64")]
impl Registers {
    /// The code that a signal handler returns to: `mov x8, #139; svc #0`.
    pub const SIGNAL_RETURN: [u8; 8] = [0x68, 0x11, 0x80, 0xd2, 0x01, 0, 0, 0xd4];

    fn new(pc: u64, sp: u64, fp: u64, lr: u64) -> Registers {
        let mask = framehop::aarch64::PtrAuthMask::from_max_known_address((1 << 48) - 1);
        Registers { pc, rest: UnwindRegsNative::new_with_ptr_auth_mask(mask, lr, sp, fp) }
    }

    pub fn of(all: &user_regs_struct) -> Registers {
        Registers::new(all.pc, all.sp, all.regs[29], all.regs[30])
    }

    /// The caller of a function that has not run an instruction.
    pub fn before_call(&self, _read: impl Fn(u64) -> Option<u64>) -> Option<Registers> {
        Some(Registers { pc: self.rest.lr(), ..*self })
    }

    /// At [`Registers::SIGNAL_RETURN`]: the frame that the signal interrupted.
    pub fn before_signal(&self, read: impl Fn(u64) -> Option<u64>) -> Option<Registers> {
        let offset = size_of::<libc::siginfo_t>() + offset_of!(ucontext_t, uc_mcontext.regs);
        // The stack pointer and the program counter follow the 31 numbered registers.
        let register = |number: usize| read(self.rest.sp().wrapping_add((offset + 8 * number) as u64));
        Some(Registers::new(register(32)?, register(31)?, register(29)?, register(30)?))
    }

    /// Pointer authentication keeps a signature in the high bits of a return address.
    pub fn strip_signature(&self, address: u64) -> u64 {
        self.rest.lr_mask().strip_ptr_auth(address)
    }
}
