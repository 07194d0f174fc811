//! The memory that invocations share, and loads and stores.

use super::race::{Clock, Contention, Shadow, Use};
use super::{Contended, Lane, MAX_CELLS, Machine, Stop};
use crate::Cause;
use crate::code::{Access, Code, Field, Pointer, Region, RegionIndex};
use crate::value::tracked::{integer_bounds, moved};
use crate::value::{Cell, Know, Lack, mask};
use crate::volatile::{Touch, Trace};
use pipeline::Place;
use pipeline::interface::{ImageType, Resource, Slot};
use rustc_hash::FxHashMap;
use spirv::ExecutionModel;
use std::ops::Range;

/// A buffer or image, with a cell for each word, or a workgroup variable, with one for each scalar.
#[derive(Default)]
pub struct Store {
    pub cells: Vec<Cell>,
    pub slot: Option<Slot>,
    /// Set if it is an output.
    pub place: Option<Place>,
    /// For an output, whether each cell has been written.
    pub written: Vec<bool>,
    pub image: Option<(ImageType, [u32; 3])>,
    /// For workgroup memory, what each cell holds at the start.
    fresh: Option<Cell>,
    /// Whether a write that not every driver makes may have gone anywhere in it.
    pub poisoned: bool,
    /// Empty until it is touched. A buffer has one for each byte if the shader has scalars narrower than a word.
    shadows: Vec<Shadow>,
    /// For each cell, whether a read and whether a write was not volatile.
    plain: Vec<[bool; 2]>,
}

#[derive(Default)]
pub struct Memory {
    pub stores: Vec<Store>,
    /// By region.
    store_of: Vec<Option<usize>>,
    pub clock: Clock,
    /// Whether there is more than one invocation.
    racy: bool,
    pub trace: Trace,
}

impl Store {
    fn is_writable(&self) -> bool {
        self.place.is_some() || self.fresh.is_some()
    }

    #[inline]
    pub fn note_written(&mut self, cells: Range<usize>) {
        self.written.get_mut(cells).into_iter().flatten().for_each(|written| *written = true);
    }

    /// The bytes of a scalar at an offset, or of its cell in workgroup memory.
    #[inline]
    pub fn bytes(&self, offset: u32, field: Field) -> Result<Range<usize>, Cause> {
        let start = offset as usize + field.offset as usize;
        let bytes =
            if self.fresh.is_some() { 4 * start..4 * start + 4 } else { start..start + usize::from(field.width / 8) };
        let aligned = !bytes.is_empty() && bytes.start.is_multiple_of(bytes.len().min(4));
        if aligned && bytes.end <= 4 * self.cells.len() { Ok(bytes) } else { Err(Cause::OutOfBounds) }
    }

    #[inline]
    pub fn read(&self, bytes: &Range<usize>) -> Cell {
        let word = self.cells[bytes.start / 4];
        let cell = match bytes.len() {
            4 if !matches!(word.know, Know::Bytes { .. }) => word,
            4 => word.settled(),
            8 => {
                let (low, high) = (word.settled(), self.cells[bytes.start / 4 + 1].settled());
                let know = match (low.know, high.know) {
                    (Know::Exact, Know::Exact) => Know::Exact,
                    (Know::Undefined(_), _) | (_, Know::Undefined(_)) => Know::Undefined(Lack::Either),
                    _ => Know::Unknown,
                };
                Cell { bits: high.bits << 32 | low.bits, know }
            }
            len => {
                let ((undefined, unknown), part) = (byte_masks(word), part_mask(bytes));
                let know = match (undefined & part, unknown & part) {
                    (0, 0) => Know::Exact,
                    (0, _) => Know::Unknown,
                    _ => Know::Undefined(Lack::Either),
                };
                Cell { bits: word.bits >> (8 * (bytes.start % 4)) & mask(8 * len as u8), know }
            }
        };
        if self.poisoned { Cell::unknown(cell.bits) } else { cell }
    }

    #[inline]
    pub fn write(&mut self, bytes: &Range<usize>, cell: Cell) {
        let at = bytes.start / 4;
        self.note_written(at..bytes.end.div_ceil(4));
        match bytes.len() {
            4 => self.cells[at] = cell,
            8 => self.cells[at..at + 2].copy_from_slice(&halves(cell)),
            len => {
                let (word, part, shift) = (self.cells[at], part_mask(bytes), 8 * (bytes.start % 4));
                let (old, mut new) = (byte_masks(word), byte_masks(cell));
                // A half that is only roughly known often has a known upper byte.
                if integer_bounds(cell.settled(), 16, false)
                    .is_some_and(|(low, high)| len == 2 && low >> 8 == high >> 8)
                {
                    new.1 &= 0b0101;
                }
                let know = match (old.0 & !part | new.0 & part, old.1 & !part | new.1 & part) {
                    (0, 0) => Know::Exact,
                    (undefined, unknown) => Know::Bytes { undefined, unknown },
                };
                let field = mask(8 * len as u8) << shift;
                self.cells[at] = Cell { bits: word.bits & !field | cell.bits << shift & field, know };
            }
        }
    }
}

/// The two words of a 64-bit scalar, the low one first.
pub fn halves(cell: Cell) -> [Cell; 2] {
    let settled = cell.settled();
    let bits = [cell.bits & mask(32), cell.bits >> 32];
    if settled.is_exact() || settled.is_undefined() {
        return bits.map(|bits| Cell { bits, ..settled });
    }
    [Cell::unknown(bits[0]), cell.high_word()]
}

/// A bit for each byte of its word that a narrow scalar takes.
fn part_mask(bytes: &Range<usize>) -> u8 {
    ((1 << bytes.len()) - 1) << (bytes.start % 4)
}

/// Which bytes are undefined, and which unknown.
fn byte_masks(cell: Cell) -> (u8, u8) {
    match (cell.know, cell.settled().know) {
        (Know::Bytes { undefined, unknown }, _) => (undefined, unknown),
        (_, Know::Exact) => (0, 0),
        (_, Know::Undefined(_)) => (0b1111, 0),
        _ => (0, 0b1111),
    }
}

impl Memory {
    pub fn store_of(&self, region: RegionIndex) -> Result<usize, Cause> {
        self.store_of.get(region as usize).copied().flatten().ok_or(Cause::BadPointer)
    }

    /// Whether a pointer that starts from the variable at `root` may lead into a store.
    pub fn may_reach(&self, code: &Code, root: RegionIndex, store: usize) -> bool {
        match (code.regions[root as usize], self.stores[store].slot) {
            (Region::Buffer(root) | Region::Handle(root), Some(slot)) => {
                (root.set, root.binding) == (slot.set, slot.binding)
            }
            _ => self.store_of(root) == Ok(store),
        }
    }

    pub fn epoch(&self, store: usize) -> u32 {
        self.clock.epoch(self.stores[store].fresh.is_some())
    }

    /// Gives a workgroup its own memory, and says how many scalars that is.
    pub fn start_group(&mut self) -> usize {
        self.clock.start_group();
        let mut cleared = 0;
        for store in &mut self.stores {
            if let Some(fresh) = store.fresh {
                store.cells.fill(fresh);
                store.shadows.clear();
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
    pub(super) fn set_up_memory(&mut self, racy: bool) -> Result<(), Stop> {
        // Narrow scalars take four times the shadows.
        let limit = if self.code.has_narrow_fields { MAX_CELLS / 4 } else { MAX_CELLS };
        let (mut by_slot, mut room) = (FxHashMap::default(), limit);
        self.memory.racy = racy;
        for &region in &self.code.regions {
            let key = match region {
                Region::Buffer(slot) => Some((slot, true)),
                Region::Handle(slot) => Some((slot, false)),
                _ => None,
            };
            if let Some(&store) = key.and_then(|key| by_slot.get(&key)) {
                self.memory.store_of.push(Some(store));
                continue;
            }
            let Some((mut store, words, len)) = self.describe(region) else {
                self.memory.store_of.push(None);
                continue;
            };
            room =
                room.checked_sub(len).ok_or_else(|| Stop::Unsupported(format!("more than {limit} words of memory")))?;
            store.cells = words.iter().map(|&word| Cell::exact(word.into())).collect();
            store.cells.resize(len, Cell::UNDEFINED);
            store.written = vec![false; if store.place.is_some() { len } else { 0 }];
            by_slot.extend(key.map(|key| (key, self.memory.stores.len())));
            self.memory.store_of.push(Some(self.memory.stores.len()));
            self.memory.stores.push(store);
        }
        Ok(())
    }

    /// The empty store for a region, the words that it starts with, and its length.
    fn describe(&self, region: Region) -> Option<(Store, &[u32], usize)> {
        let (store, words) = match region {
            Region::Null | Region::Private { .. } => return None,
            Region::Workgroup { len, zeroed } => {
                let fresh = Some(if zeroed { Cell::exact(0) } else { Cell::UNDEFINED });
                return Some((Store { fresh, ..Store::default() }, &[], len as usize));
            }
            Region::PushConstants => (Store::default(), &self.inputs.push_constants),
            Region::Buffer(slot) => {
                let storage =
                    self.interface.descriptors_at(slot).any(|each| matches!(each.resource, Resource::StorageBuffer(_)));
                let place = storage.then_some(Place::Buffer(slot));
                (Store { slot: Some(slot), place, ..Store::default() }, &self.inputs.buffer(slot)?.words)
            }
            Region::Handle(slot) => {
                let (ty, image) = (*self.interface.image_at(slot)?, self.inputs.image(slot)?);
                let ty = ImageType { format: image.format.unwrap_or(ty.format), ..ty };
                let place = ty.storage.then_some(Place::Image(slot));
                (Store { slot: Some(slot), place, image: Some((ty, image.size)), ..Store::default() }, &image.words)
            }
        };
        Some((store, words, words.len()))
    }

    pub(super) fn poison(&mut self, index: usize) {
        let store = &mut self.memory.stores[index];
        store.poisoned |= store.is_writable();
        if store.poisoned && !self.code.atomics.is_empty() {
            self.findings.contended.insert(Contended::Store(index));
        }
    }

    /// Follows a pointer to `len` scalars, and says whether drivers may differ on where it leads.
    #[inline]
    pub(super) fn follow(&mut self, pointer: Cell, len: u32) -> Result<(Target, bool), Cause> {
        let rough = self.address_part(pointer)? || Pointer(pointer.bits).has(Pointer::ROUGH);
        let (region, offset) = (Pointer(pointer.bits).region(), Pointer(pointer.bits).offset());
        let target = match self.code.regions.get(region as usize) {
            Some(&Region::Private { len: whole, .. }) if u64::from(offset) + u64::from(len) > whole.into() => {
                return Err(Cause::OutOfBounds);
            }
            Some(&Region::Private { base, .. }) => Target::Private((base + offset).span(len)),
            _ => Target::Shared { store: self.memory.store_of(region)?, offset },
        };
        Ok((target, rough))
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
        let write = matches!(usage, Use::Write | Use::AtomicWrite { .. });
        if lane.helper {
            return Ok(Contention::default());
        }
        // A driver may run a vertex shader more than once for a vertex.
        if write && self.interface.stage == ExecutionModel::Vertex && self.tracks() {
            self.poison(index);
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
            let shift = if self.code.has_narrow_fields && store.fresh.is_none() { 0 } else { 2 };
            store.shadows.resize((4 * store.cells.len()) >> shift, Shadow::default());
            let view = clock.view(lane.serial, store.fresh.is_some());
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
        match self.memory.stores[store].fresh {
            Some(_) => Ok(Field::plain(index, 32)),
            None => self.code.fields.get((access.fields + index) as usize).copied().ok_or(Cause::BadPointer),
        }
    }

    pub(super) fn load(&mut self, lane: &mut Lane, access: &Access) -> Result<(), Cause> {
        let pointer = lane.frame[access.pointer.index()];
        let volatile = access.volatile || Pointer(pointer.bits).has(Pointer::VOLATILE);
        let (target, rough) = self.follow(pointer, access.len)?;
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
        if rough {
            lane.frame[access.value.span(access.len)].iter_mut().for_each(|cell| cell.know = Know::Unknown);
        }
        Ok(())
    }

    pub(super) fn store(&mut self, lane: &mut Lane, access: &Access) -> Result<(), Cause> {
        let pointer = lane.frame[access.pointer.index()];
        let volatile = access.volatile || Pointer(pointer.bits).has(Pointer::VOLATILE);
        let (target, rough) = self.follow(pointer, access.len)?;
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
        if rough {
            self.spoil(lane, pointer);
        }
        Ok(())
    }

    /// Forgets whatever a write through an uncertain pointer may have hit.
    pub(super) fn spoil(&mut self, lane: &mut Lane, pointer: Cell) {
        let region = Pointer(pointer.bits).region();
        self.lost |= !pointer.is_exact();
        if let Ok(store) = self.memory.store_of(region) {
            self.poison(store);
        } else if let Some(&Region::Private { base, len }) = self.code.regions.get(region as usize) {
            lane.frame[base.span(len)].iter_mut().for_each(|cell| cell.know = Know::Unknown);
            self.fuel_left = self.fuel_left.saturating_sub(u64::from(len) / 256);
        }
    }

    pub(super) fn array_length(&mut self, array: Cell, stride: u32) -> Result<Cell, Cause> {
        let (Target::Shared { store, offset }, rough) = self.follow(array, 0)? else { return Err(Cause::BadPointer) };
        let length =
            (4 * self.memory.stores[store].cells.len() as u64).saturating_sub(offset.into()) / u64::from(stride);
        Ok(if rough { Cell::unknown(length) } else { Cell::exact(length) })
    }
}
