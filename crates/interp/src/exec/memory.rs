//! The memory that invocations share, and loads and stores.

mod set_up;

use super::race::{Clock, Contention, Shadow, Use};
pub use super::store::Store;
use super::{Contended, Lane, Machine};
use crate::Cause;
use crate::code::{Access, Code, CopyBytes, Field, ImageOp, Pointer, Region, RegionIndex};
use crate::code::{AtomicOp, Collective, MatrixOp, Step};
use crate::value::tracked::moved;
use crate::value::{Cell, Know};
use crate::volatile::{Touch, Trace};
use spirv::ExecutionModel;
use std::ops::Range;

#[derive(Default)]
pub struct Memory {
    pub stores: Vec<Store>,
    /// By region, and then by the number of an [`Allocation`](crate::value::Allocation).
    store_of: Vec<Option<usize>>,
    pub clock: Clock,
    /// Whether there is more than one invocation.
    racy: bool,
    pub trace: Trace,
}

impl Memory {
    pub fn store_of(&self, region: RegionIndex) -> Result<usize, Cause> {
        self.store_of.get(region as usize).copied().flatten().ok_or(Cause::BadPointer)
    }

    pub fn addressed_region(&self, code: &Code, number: u32) -> Result<RegionIndex, Cause> {
        let region = number.saturating_add(code.regions.len() as u32);
        self.store_of(region).map(|_| region)
    }

    /// Whether a pointer that starts from the variable at `root` may lead into a store.
    pub fn may_reach(&self, code: &Code, root: RegionIndex, store: usize) -> bool {
        match (code.regions[root as usize], self.stores[store].slot) {
            (Region::Buffer(root) | Region::Handle(root), Some(slot)) => {
                (root.set, root.binding) == (slot.set, slot.binding)
            }
            (Region::Buffer(first), None) if self.stores[store].is_addressed => {
                let binding = (first.set, first.binding);
                let is_element =
                    |region: &Region| matches!(region, Region::Buffer(it) if (it.set, it.binding) == binding);
                let elements = code.regions[root as usize..].iter().take_while(|region| is_element(region));
                (root..).zip(elements).any(|(region, _)| self.store_of(region) == Ok(store))
            }
            (Region::Addressed, _) => self.stores[store].is_addressed,
            _ => self.store_of(root) == Ok(store),
        }
    }

    pub fn epoch(&self, store: usize) -> u32 {
        self.clock.epoch(self.stores[store].sharing)
    }

    /// Gives a workgroup its own memory, and says how many scalars that is.
    pub fn start_group(&mut self) -> usize {
        self.clock.start_group();
        let mut cleared = 0;
        for store in &mut self.stores {
            if let Some(fresh) = &store.fresh {
                store.cells.clone_from(fresh);
                store.shadows.clear();
                store.tainted = false;
                cleared += store.cells.len();
            }
        }
        cleared
    }

    pub fn finish_trace(&mut self) -> Trace {
        let mut trace = std::mem::take(&mut self.trace);
        trace.finish(|touch| {
            let Some((slot, word)) = touch.place else { return true };
            let stores = self.stores.iter().filter(|store| store.slot == Some(slot));
            stores.filter_map(|store| store.plain.get(word as usize)).any(|plain| plain[usize::from(touch.write)])
        });
        trace
    }
}

/// Where a pointer leads.
pub enum Target {
    Private(Range<usize>),
    Shared { store: usize, offset: u32 },
}

impl Machine<'_> {
    /// Whether any step of the code could write a store.
    pub(super) fn may_write(&self, store: usize) -> bool {
        let (code, is_image) = (self.code, self.memory.stores[store].image.is_some());
        let reaches = |root: RegionIndex| match root {
            0 => code.escaping.iter().any(|&root| self.memory.may_reach(code, root, store)),
            root => self.memory.may_reach(code, root, store),
        };
        let writes = |step: &Step| match *step {
            Step::Store(access) => reaches(access.root),
            Step::CopyBytes(index) => reaches(code.copies[index as usize].target.root),
            Step::Atomic(index) => {
                let atomic = &code.atomics[index as usize];
                !matches!(atomic.op, AtomicOp::Load)
                    && (reaches(atomic.access.root) || (is_image && atomic.access.root == 0))
            }
            Step::Image(index) => is_image && code.images[index as usize].op == ImageOp::Write,
            Step::Collective { collective, .. } => match code.collectives[collective as usize] {
                Collective::Matrix(MatrixOp::Transfer(transfer)) => transfer.is_store && reaches(transfer.root),
                _ => false,
            },
            Step::Unsupported(_) => true,
            _ => false,
        };
        self.memory.stores[store].is_writable() && code.steps.iter().any(writes)
    }

    pub(super) fn taint(&mut self, index: usize) {
        let store = &mut self.memory.stores[index];
        store.tainted |= store.is_writable();
        if store.tainted && !self.code.atomics.is_empty() {
            self.observations.contended.insert(Contended::Store(index));
        }
    }

    /// Follows a pointer to `len` scalars, and says whether drivers may differ on where it leads.
    #[inline]
    pub(super) fn follow(&mut self, pointer: Cell, len: u32) -> Result<(Target, bool), Cause> {
        let uncertain = self.address_part(pointer)? || Pointer(pointer.bits).has(Pointer::UNCERTAIN);
        let (region, offset) = (Pointer(pointer.bits).region(), Pointer(pointer.bits).offset());
        let target = match self.code.regions.get(region as usize) {
            Some(&Region::Private { len: whole, .. }) if u64::from(offset) + u64::from(len) > whole.into() => {
                return Err(Cause::OutOfBounds);
            }
            Some(&Region::Private { base, .. }) => Target::Private((base + offset).span(len)),
            _ => Target::Shared { store: self.memory.store_of(region)?, offset },
        };
        Ok((target, uncertain))
    }

    /// Notes an access to shared memory.
    #[inline]
    pub(super) fn touch(
        &mut self,
        lane: &Lane,
        index: usize,
        bytes: &Range<usize>,
        usage: Use,
        volatile: bool,
    ) -> Result<Contention, Cause> {
        let write = matches!(usage, Use::Write | Use::SharedWrite | Use::AtomicWrite { .. });
        if !matches!(usage, Use::Write | Use::SharedWrite) {
            self.note_reading(index);
            if let Some(read) = self.memory.stores[index].read.get_mut(bytes.start / 4..bytes.end.div_ceil(4)) {
                read.fill(true);
            }
        }
        if lane.helper {
            return Ok(Contention::default());
        }
        // A driver may run a vertex shader more than once for a vertex.
        if write && self.interface.stage == ExecutionModel::Vertex && self.tracks() {
            self.taint(index);
        }
        let Memory { stores, clock, racy, trace, .. } = &mut self.memory;
        let store = &mut stores[index];
        if volatile {
            trace.record(lane.serial, Touch { place: store.slot.map(|slot| (slot, bytes.start as u32 / 4)), write });
        } else if self.code.has_volatile {
            store.plain.resize(store.cells.len(), [false; 2]);
            store.plain[bytes.start / 4][usize::from(write)] = true;
        }
        let mut contention = Contention::default();
        if *racy && store.is_writable() {
            let shift = if self.code.has_narrow_fields && !store.has_scalars { 0 } else { 2 };
            store.shadows.resize((4 * store.cells.len()) >> shift, Shadow::default());
            let view = clock.view(lane.serial, store.sharing);
            for shadow in &mut store.shadows[bytes.start >> shift..=(bytes.end - 1) >> shift] {
                contention = shadow.touch(view, usage)?;
            }
        }
        Ok(contention)
    }

    pub(super) fn touch_private(&mut self, lane: &Lane, len: u32, write: bool) {
        if !lane.helper {
            (0..len).for_each(|_| self.memory.trace.record(lane.serial, Touch { place: None, write }));
        }
    }

    fn field(&self, store: usize, access: &Access, index: u32) -> Result<Field, Cause> {
        match self.memory.stores[store].has_scalars {
            true => Ok(Field::plain(index, 32)),
            false => self.code.fields.get((access.fields + index) as usize).copied().ok_or(Cause::BadPointer),
        }
    }

    pub(super) fn load(&mut self, lane: &mut Lane, access: &Access) -> Result<(), Cause> {
        let pointer = lane.frame[access.pointer.index()];
        let volatile = access.is_volatile(pointer);
        let (target, uncertain) = self.follow(pointer, access.len)?;
        match target {
            Target::Private(from) => {
                if volatile {
                    self.touch_private(lane, access.len, false);
                }
                match access.len {
                    1 => lane.frame[access.value.index()] = lane.frame[from.start],
                    _ => lane.frame.copy_within(from, access.value.index()),
                }
            }
            Target::Shared { store, offset } => {
                for index in 0..access.len {
                    let bytes = self.memory.stores[store].bytes(offset, self.field(store, access, index)?)?;
                    self.touch(lane, store, &bytes, Use::Read, volatile)?;
                    lane.frame[(access.value + index).index()] = self.memory.stores[store].read(&bytes);
                }
            }
        }
        if uncertain {
            lane.frame[access.value.span(access.len)].iter_mut().for_each(|cell| cell.know = Know::Unknown);
        }
        Ok(())
    }

    pub(super) fn store(&mut self, lane: &mut Lane, access: &Access) -> Result<(), Cause> {
        let pointer = lane.frame[access.pointer.index()];
        let volatile = access.is_volatile(pointer);
        let (target, uncertain) = self.follow(pointer, access.len)?;
        match target {
            Target::Private(to) => {
                if volatile {
                    self.touch_private(lane, access.len, true);
                }
                match access.len {
                    1 => lane.frame[to.start] = lane.frame[access.value.index()],
                    len => lane.frame.copy_within(access.value.span(len), to.start),
                }
            }
            Target::Shared { .. } if lane.helper => {}
            Target::Shared { store, offset } => {
                for index in 0..access.len {
                    let (field, cell) = (self.field(store, access, index)?, lane.frame[(access.value + index).index()]);
                    let bytes = self.memory.stores[store].bytes(offset, field)?;
                    self.touch(lane, store, &bytes, Use::Write, volatile)?;
                    let cell = if !field.keeps_every_bit && self.tracks() { moved(cell, field.width) } else { cell };
                    self.memory.stores[store].write(&bytes, cell);
                }
            }
        }
        if uncertain {
            self.spoil(lane, pointer);
        }
        Ok(())
    }

    pub(super) fn copy_bytes(
        &mut self,
        lane: &mut Lane,
        &CopyBytes { target, source }: &CopyBytes,
    ) -> Result<(), Cause> {
        let [size, from, to] = [source.value, source.pointer, target.pointer].map(|reg| lane.frame[reg.index()]);
        let (is_size_open, reading, writing) = (self.address_part(size)?, self.follow(from, 0)?, self.follow(to, 0)?);
        let (Target::Shared { store: origin, offset: start }, Target::Shared { store, offset }) =
            (reading.0, writing.0)
        else {
            return Err(Cause::BadPointer);
        };
        let size = u32::try_from(size.bits).map_err(|_| Cause::OutOfBounds)?;
        // A whole word keeps more of what is known about it.
        let unit = if (size | start | offset).is_multiple_of(4) { 4 } else { 1 };
        let (fields, mut cells) = ((0..size).step_by(unit.into()).map(|at| Field::plain(at, 8 * unit)), Vec::new());
        for field in fields.clone() {
            let bytes = self.memory.stores[origin].bytes(start, field)?;
            self.touch(lane, origin, &bytes, Use::Read, source.is_volatile(from))?;
            let cell = self.memory.stores[origin].read(&bytes);
            cells.push(if reading.1 { Cell::unknown(cell.bits) } else { cell });
        }
        self.fuel_left = self.fuel_left.saturating_sub(cells.len() as u64);
        for (field, cell) in fields.zip(cells).filter(|_| !lane.helper) {
            let bytes = self.memory.stores[store].bytes(offset, field)?;
            self.touch(lane, store, &bytes, Use::Write, target.is_volatile(to))?;
            self.memory.stores[store].write(&bytes, cell);
        }
        if writing.1 || is_size_open {
            self.spoil(lane, to);
        }
        Ok(())
    }

    /// Forgets whatever a write through an uncertain pointer may have hit: its whole variable or buffer if an index is
    /// in doubt, and every output if the pointer itself is unknown.
    pub(super) fn spoil(&mut self, lane: &mut Lane, pointer: Cell) {
        let region = Pointer(pointer.bits).region();
        self.all_unknown |= !pointer.is_exact();
        if let Ok(store) = self.memory.store_of(region) {
            self.taint(store);
        } else if let Some(&Region::Private { base, len }) = self.code.regions.get(region as usize) {
            lane.frame[base.span(len)].iter_mut().for_each(|cell| cell.know = Know::Unknown);
            self.fuel_left = self.fuel_left.saturating_sub(u64::from(len) / 256);
        }
    }

    pub(super) fn array_length(&mut self, array: Cell, stride: u32) -> Result<Cell, Cause> {
        let (Target::Shared { store, offset }, uncertain) = self.follow(array, 0)? else {
            return Err(Cause::BadPointer);
        };
        let length =
            (4 * self.memory.stores[store].cells.len() as u64).saturating_sub(offset.into()) / u64::from(stride);
        Ok(if uncertain { Cell::unknown(length) } else { Cell::exact(length) })
    }
}
