//! Finds data races, by remembering who last touched each piece of shared memory and when.
//!
//! Two invocations race if they touch a byte, one writes, and not both are atomic. A workgroup barrier orders a write
//! only if it, or a fence before it, names that kind of memory. Order through atomics or subgroup barriers is not
//! followed: where they might explain a race, the run is unsupported. For atomics, only tracking can tell.
//!
//! Taken on trust, so that a shader that neglects them may finish here and go wrong on a correct driver: `Coherent` or
//! non-private access where invocations pass values, `Aliased` on two names of one memory, and scopes of atomics and
//! memory barriers that are wide enough.

use crate::Cause;
use crate::code::Fenced;

/// The kinds of memory that a barrier may order.
#[derive(Clone, Copy, Debug, Default)]
pub enum Sharing {
    #[default]
    Device,
    Workgroup,
    Outputs,
}

/// Time moves on at each barrier and with each new workgroup, quad or vertex.
#[derive(Clone, Copy, Debug, Default)]
pub struct Clock {
    now: u32,
    group_start: u32,
    /// The times of the last barriers that ordered each kind of memory.
    synced: [u32; 3],
}

impl Clock {
    pub fn start_group(&mut self) {
        self.now = self.now.saturating_add(1);
        self.group_start = self.now;
    }

    pub fn pass_barrier(&mut self, fenced: Fenced) {
        self.now = self.now.saturating_add(1);
        for (synced, is_fenced) in self.synced.iter_mut().zip([fenced.device, fenced.workgroup, fenced.outputs]) {
            *synced = if is_fenced { self.now } else { *synced };
        }
    }

    /// When this kind of memory was last ordered. Atomics of one workgroup contend only between two such times.
    pub fn epoch(self, sharing: Sharing) -> u32 {
        self.synced[sharing as usize].max(self.group_start)
    }

    pub fn view(self, invocation: u32, sharing: Sharing) -> View {
        View { invocation, now: self.now, group_start: self.group_start, synced: self.synced[sharing as usize] }
    }
}

/// What one invocation is ordered after.
#[derive(Clone, Copy)]
pub struct View {
    invocation: u32,
    now: u32,
    group_start: u32,
    synced: u32,
}

/// An access. At time 0, none.
#[derive(Clone, Copy, Debug, Default)]
struct Stamp {
    invocation: u32,
    time: u32,
}

/// Stands for several invocations whose accesses are not ordered.
const SEVERAL: u32 = u32::MAX;

impl View {
    fn after_barrier(self, stamp: Stamp, barrier: u32) -> bool {
        stamp.time == 0 || (self.group_start..barrier).contains(&stamp.time)
    }

    fn sees_write(self, stamp: Stamp) -> bool {
        stamp.invocation == self.invocation || self.after_barrier(stamp, self.synced)
    }

    /// Any barrier keeps a write from overtaking a read.
    fn follows_read(self, stamp: Stamp) -> bool {
        stamp.invocation == self.invocation || self.after_barrier(stamp, self.now)
    }

    /// The stamp that conflicts with everything that `earlier` or an access by this invocation would.
    fn merged(self, earlier: Stamp, ordered: bool) -> Stamp {
        match ordered {
            true => Stamp { invocation: self.invocation, time: self.now },
            false => Stamp {
                invocation: SEVERAL,
                time: if earlier.time < self.group_start { earlier.time } else { self.now },
            },
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Shadow {
    write: Stamp,
    read: Stamp,
    atomic_write: Stamp,
    atomic_read: Stamp,
    /// A bit for each kind of atomic write since the last barrier.
    kinds: u16,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Read,
    Write,
    /// By some invocation of a subgroup, so that none of them is sure to see it.
    SharedWrite,
    AtomicRead,
    /// Writes of the same kind commute.
    AtomicWrite {
        kind: u8,
    },
}

/// How an atomic access relates to those of other invocations.
#[derive(Clone, Copy, Default)]
pub struct Contention {
    /// Their order shows in what they return.
    pub unordered: bool,
    /// With another workgroup, so that no barrier settles it.
    pub across_groups: bool,
    pub unordered_writes: bool,
    pub mixed_kinds: bool,
}

impl Shadow {
    #[inline]
    pub fn touch(&mut self, view: View, usage: Use) -> Result<Contention, Cause> {
        let (after_read, after_atomic_read) = (view.follows_read(self.read), view.follows_read(self.atomic_read));
        let after_atomic_write = view.sees_write(self.atomic_write);
        let ordered = match usage {
            Use::Read => after_atomic_write,
            Use::Write | Use::SharedWrite => after_read && after_atomic_read && after_atomic_write,
            Use::AtomicRead => true,
            Use::AtomicWrite { .. } => after_read,
        };
        if !ordered || !view.sees_write(self.write) {
            return Err(Cause::DataRace);
        }
        let across_groups =
            [self.atomic_write, self.atomic_read].iter().any(|it| (1..view.group_start).contains(&it.time));
        let mut contention = Contention { unordered: !after_atomic_write, across_groups, ..Contention::default() };
        match usage {
            Use::Read => self.read = view.merged(self.read, after_read),
            Use::Write => self.write = view.merged(self.write, true),
            Use::SharedWrite => self.write = Stamp { invocation: SEVERAL, time: view.now },
            Use::AtomicRead => self.atomic_read = view.merged(self.atomic_read, after_atomic_read),
            Use::AtomicWrite { kind } => {
                self.kinds =
                    if view.after_barrier(self.atomic_write, view.synced) { 0 } else { self.kinds } | 1 << kind;
                self.atomic_write = view.merged(self.atomic_write, after_atomic_write);
                contention.unordered |= !after_atomic_read;
                contention.unordered_writes = !after_atomic_write;
                contention.mixed_kinds = !self.kinds.is_power_of_two();
            }
        }
        Ok(contention)
    }
}
