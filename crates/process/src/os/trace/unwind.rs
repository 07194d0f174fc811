//! Walks up the stack of a stopped thread.

use std::collections::HashMap;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::Arc;

use framehop::{CacheNative, FrameAddress, MayAllocateDuringUnwind, Unwinder as _};
use libc::pid_t;

use super::elf::{Elf, Unwinder};
use super::maps::Maps;
use super::registers::Registers;
use super::{libraries, names, ptrace};
use crate::Frame;

const MOST_FRAMES: usize = 256;

/// An instruction and a stack pointer, which together tell one call of a function from another.
pub(super) type Place = (u64, u64);

pub(super) struct Walk {
    pub frames: Vec<Frame>,
    pub is_cut: bool,
    pub place: Place,
    /// The frames that a signal handler has interrupted.
    pub handling: Vec<Place>,
}

struct Walker<'a> {
    thread: pid_t,
    maps: &'a Maps,
    memory: File,
    files: HashMap<&'a Path, Option<(File, Arc<Elf>)>>,
    rules: CacheNative<MayAllocateDuringUnwind>,
}

/// Where the walk is.
#[derive(Clone, Copy)]
struct Step {
    registers: Registers,
    /// Whether a signal stopped it at this instruction. Otherwise the instruction before is a call.
    is_interrupted: bool,
}

impl Step {
    fn place(&self) -> Place {
        (self.registers.pc, self.registers.rest.sp())
    }

    /// A call that never returns may be its function's last instruction, so that the return address is another's.
    fn look_back(&self) -> u64 {
        u64::from(!self.is_interrupted)
    }

    fn instruction(&self) -> u64 {
        self.registers.pc.wrapping_sub(self.look_back())
    }
}

pub(super) fn unwind(thread: pid_t) -> Option<Walk> {
    let first = Step { registers: Registers::of(&ptrace::registers(thread)?), is_interrupted: true };
    let (maps, memory) = (Maps::of(thread)?, File::open(format!("/proc/{thread}/mem")).ok()?);
    let mut walker = Walker { thread, maps: &maps, memory, files: HashMap::new(), rules: Default::default() };
    let (mut frames, mut handling, mut next) = (Vec::new(), Vec::new(), Some(first));
    // A recursion has the same few frames over and over.
    let mut described = HashMap::new();
    while let Some(step) = next.filter(|_| frames.len() < MOST_FRAMES) {
        frames.push(described.entry(step.instruction()).or_insert_with(|| walker.describe(step)).clone());
        next = walker.caller(step);
        handling.extend(next.filter(|step| step.is_interrupted).map(|step| step.place()));
    }
    Some(Walk { frames, is_cut: next.is_some(), place: first.place(), handling })
}

impl Walker<'_> {
    /// Reads the file that holds a step's instruction, and gives the address that the instruction has in it.
    fn locate(&mut self, step: Step) -> Option<(&File, &Arc<Elf>, u64)> {
        let mapping = self.maps.at(step.instruction())?;
        let open = || mapping.open(self.thread).and_then(|file| libraries::read(&file).map(|elf| (file, elf)));
        let (file, elf) = self.files.entry(mapping.path.as_deref()?).or_insert_with(open).as_ref()?;
        Some((file, elf, elf.address_of(mapping.offset_of(step.instruction()))?))
    }

    fn describe(&mut self, step: Step) -> Frame {
        let mapping = self.maps.at(step.instruction());
        let Some((mapping, library)) = mapping.and_then(|mapping| Some((mapping, mapping.file_name()?))) else {
            return Frame { library: None, offset: 0, function: None };
        };
        let (address, symbol) = match self.locate(step) {
            Some((file, elf, address)) => (address, elf.symbol_at(address, file)),
            // The position in a file that cannot be read is as steady as an address.
            None => (mapping.offset_of(step.instruction()), None),
        };
        let offset = address.wrapping_add(step.look_back());
        Frame { library: Some(library), offset, function: symbol.as_deref().map(names::plain) }
    }

    fn caller(&mut self, step: Step) -> Option<Step> {
        let Step { mut registers, is_interrupted } = step;
        if self.bytes(registers.pc) == Some(Registers::SIGNAL_RETURN) {
            return Some(Step { registers: registers.before_signal(|at| self.word(at))?, is_interrupted: true });
        }
        if !self.maps.is_code(registers.pc) {
            // A call through a bad pointer.
            registers = registers.before_call(|at| self.word(at))?;
        } else {
            let located = self.locate(step).map(|(_, elf, address)| (elf.clone(), address));
            // Without tables it follows frame pointers.
            let bare = Unwinder::new();
            let (unwinder, address) =
                located.as_ref().map_or((&bare, step.instruction()), |(elf, at)| (&elf.unwinder, *at));
            let address = match is_interrupted {
                true => FrameAddress::from_instruction_pointer(address),
                false => FrameAddress::from_return_address(address.wrapping_add(1))?,
            };
            let mut read = |at| bytes(&self.memory, at).map(u64::from_ne_bytes).ok_or(());
            let find_caller = || unwinder.unwind_frame(address, &mut registers.rest, &mut self.rules, &mut read);
            // A damaged table can make `gimli` overflow. The frames so far are still good.
            let caller = panic::catch_unwind(AssertUnwindSafe(find_caller)).ok()?.ok()??;
            registers.pc = registers.strip_signature(caller);
        }
        // Anything else is no return address, but what a damaged stack or a wrong guess gave.
        self.maps.is_code(registers.pc).then_some(Step { registers, is_interrupted: false })
    }

    fn bytes<const N: usize>(&self, address: u64) -> Option<[u8; N]> {
        bytes(&self.memory, address)
    }

    fn word(&self, address: u64) -> Option<u64> {
        self.bytes(address).map(u64::from_ne_bytes)
    }
}

fn bytes<const N: usize>(memory: &File, address: u64) -> Option<[u8; N]> {
    let mut bytes = [0; N];
    memory.read_exact_at(&mut bytes, address).ok().map(|()| bytes)
}
