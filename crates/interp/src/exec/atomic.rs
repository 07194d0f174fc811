//! Atomic instructions, and what their order leaves open.
//!
//! What an atomic returns is unknown if another invocation contends for the word, and no barrier orders the two. The
//! final word is known if the updates commute.

use super::memory::Target;
use super::race::Use;
use super::{Contended, Lane, Machine};
use crate::code::{Atomic, AtomicOp, Combine, Field};
use crate::value::float::FloatOp;
use crate::value::{Cell, Operation, Width};
use crate::{Cause, Mode};
use pipeline::scalar::IntOp;

impl Combine {
    pub(super) fn apply(self, a: Cell, b: Cell, width: Width, relaxed: bool, mode: Mode) -> Cell {
        match self {
            Combine::Int(op) => {
                Operation { relaxed, ..Operation::new(op, width) }.apply(a, b, mode).unwrap_or(Cell::UNDEFINED)
            }
            Combine::Float(op) => Operation { relaxed, ..Operation::new(op, width) }.apply_total(a, b, mode),
        }
    }
}

impl AtomicOp {
    fn usage(self) -> Use {
        let kind = match self {
            AtomicOp::Load => return Use::AtomicRead,
            AtomicOp::Exchange => 0,
            AtomicOp::CompareExchange { .. } => 12,
            AtomicOp::Combine(Combine::Int(IntOp::And)) => 1,
            AtomicOp::Combine(Combine::Int(IntOp::Or)) => 2,
            AtomicOp::Combine(Combine::Int(IntOp::Xor)) => 3,
            AtomicOp::Combine(Combine::Int(IntOp::UMin)) => 4,
            AtomicOp::Combine(Combine::Int(IntOp::UMax)) => 5,
            AtomicOp::Combine(Combine::Int(IntOp::SMin)) => 6,
            AtomicOp::Combine(Combine::Int(IntOp::SMax)) => 7,
            AtomicOp::Combine(Combine::Int(_)) => 8,
            AtomicOp::Combine(Combine::Float(FloatOp::Min)) => 9,
            AtomicOp::Combine(Combine::Float(FloatOp::Max)) => 10,
            AtomicOp::Combine(Combine::Float(_)) => 11,
        };
        Use::AtomicWrite { kind }
    }
}

impl Machine<'_> {
    fn updated(&self, lane: &Lane, atomic: &Atomic, old: Cell) -> Cell {
        let (operand, width, mode) = (lane.frame[atomic.access.value.index()], atomic.result.width, self.choices.mode);
        match atomic.op {
            AtomicOp::Load => old,
            AtomicOp::Exchange => operand,
            AtomicOp::Combine(op) => op.apply(old, operand, width, atomic.relaxed, mode),
            AtomicOp::CompareExchange { expected } => {
                let equal =
                    Combine::Int(IntOp::Equal).apply(old, lane.frame[expected.index()], width, atomic.relaxed, mode);
                let new = if equal.bits != 0 { operand } else { old };
                if equal.is_exact() { new } else { Cell { bits: new.bits, ..equal.to_unknown() } }
            }
        }
    }

    pub(super) fn atomic(&mut self, lane: &mut Lane, atomic: &Atomic) -> Result<(), Cause> {
        let (pointer, usage) = (lane.frame[atomic.access.pointer.index()], atomic.op.usage());
        let volatile = atomic.access.is_volatile(pointer);
        let (target, uncertain) = self.follow(pointer, 1)?;
        let old = match target {
            Target::Private(place) => {
                let old = lane.frame[place.start];
                lane.frame[place.start] = self.updated(lane, atomic, old);
                old
            }
            // The result is undefined, but shaders rely on its doing no harm where nothing can be written.
            Target::Shared { .. } if lane.helper && usage != Use::AtomicRead => self.left_open(0),
            Target::Shared { store, offset } => {
                let bytes = self.memory.stores[store].bytes(offset, Field::plain(0, atomic.result.width))?;
                let contention = self.touch(lane, store, &bytes, usage, volatile)?;
                let old = self.memory.stores[store].read(&bytes);
                let mut new = self.updated(lane, atomic, old);
                let commutes = match atomic.op {
                    AtomicOp::Exchange => new == old,
                    op => matches!(op, AtomicOp::Combine(_)),
                };
                if self.tracks() && contention.unordered_writes && (contention.mixed_kinds || !commutes) {
                    new = new.to_unknown();
                }
                if usage != Use::AtomicRead {
                    self.memory.stores[store].write(&bytes, new);
                }
                let (word, epoch) = (bytes.start / 4, self.memory.epoch(store));
                let [now, always] = [Contended::During { store, word, epoch }, Contended::Word { store, word }];
                if self.tracks() && contention.unordered {
                    self.observations.contended.insert(if contention.across_groups { always } else { now });
                }
                let open = [now, always, Contended::Store(store)].iter().any(|it| self.choices.contended.contains(it));
                if open { old.to_unknown() } else { old }
            }
        };
        if uncertain && usage != Use::AtomicRead {
            self.spoil(lane, pointer);
        }
        lane.frame[atomic.result.reg.index()] = if uncertain { Cell::unknown(old.bits) } else { old };
        Ok(())
    }
}
