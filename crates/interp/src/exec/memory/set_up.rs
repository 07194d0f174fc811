//! Makes the stores of a run from its inputs.

use super::super::race::Sharing;
use super::super::{Machine, Stop};
use super::Store;
use crate::code::Region;
use crate::value::{Allocation, Cell};
use pipeline::Place;
use pipeline::inputs::Holder;
use pipeline::interface::{ImageType, Resource, Slot};
use rustc_hash::FxHashMap;
use spirv::ExecutionModel;

/// The stores so far that several names may share, and how many more cells there may be.
struct Allocator {
    holders: FxHashMap<Holder, usize>,
    room: usize,
    limit: usize,
}

impl Allocator {
    fn take(&mut self, cells: usize) -> Result<(), Stop> {
        let left = self.room.checked_sub(cells);
        self.room = left.ok_or_else(|| Stop::Unsupported(format!("more than {} words of memory", self.limit)))?;
        Ok(())
    }
}

impl Machine<'_> {
    pub(in crate::exec) fn set_up_memory(&mut self, racy: bool) -> Result<(), Stop> {
        self.set_up_memory_sharing(racy, |_| None)
    }

    /// `memory_of` names the memory that a descriptor's buffer is, if it is one of those.
    pub(in crate::exec) fn set_up_memory_sharing(
        &mut self,
        racy: bool,
        memory_of: impl Fn(Slot) -> Option<u32>,
    ) -> Result<(), Stop> {
        let limit = self.most_words();
        let (mut allocator, mut images) =
            (Allocator { holders: FxHashMap::default(), room: limit, limit }, FxHashMap::default());
        self.memory.racy = racy;
        for (index, &region) in (0..).zip(&self.code.regions) {
            let store = match region {
                Region::Null | Region::Private { .. } | Region::Addressed => None,
                Region::PushConstants => self.holder(&mut allocator, Holder::PushConstants)?,
                Region::Buffer(slot) => {
                    self.holder(&mut allocator, memory_of(slot).map_or(Holder::Buffer(slot), Holder::Memory))?
                }
                Region::Handle(slot) if let Some(&store) = images.get(&slot) => Some(store),
                Region::Handle(slot) => match self.interface.image_at(slot).zip(self.inputs.image(slot)) {
                    Some((ty, image)) => {
                        let ty = ImageType { format: image.format.unwrap_or(ty.format), ..*ty };
                        let place = ty.storage.then_some(Place::Image(slot));
                        let store =
                            Store { slot: Some(slot), place, image: Some((ty, image.size)), ..Store::default() };
                        Some(*images.entry(slot).or_insert(self.add(&mut allocator, store, &image.words)?))
                    }
                    None => None,
                },
                _ => Some(self.of_workgroup(&mut allocator, index, region)?),
            };
            self.memory.store_of.push(store);
        }
        for &(region, field) in &self.code.zeroed {
            if let Ok(store) = self.memory.store_of(region).map(|store| &mut self.memory.stores[store])
                && let Ok(bytes) = store.bytes(0, field)
            {
                store.write(&bytes, Cell::exact(0));
            }
        }
        for store in &mut self.memory.stores {
            store.fresh.iter_mut().for_each(|fresh| fresh.clone_from(&store.cells));
        }
        self.set_up_addresses(&mut allocator)
    }

    fn add(&mut self, allocator: &mut Allocator, mut store: Store, words: &[u32]) -> Result<usize, Stop> {
        allocator.take(words.len())?;
        store.cells.extend(words.iter().map(|&word| Cell::exact(word.into())));
        store.written = vec![false; if store.place.is_some() { words.len() } else { 0 }];
        self.memory.stores.push(store);
        Ok(self.memory.stores.len() - 1)
    }

    /// The store of a holder that is given, which is made at the first call.
    fn holder(&mut self, allocator: &mut Allocator, holder: Holder) -> Result<Option<usize>, Stop> {
        if let Some(&store) = allocator.holders.get(&holder) {
            return Ok(Some(store));
        }
        let (slot, place, words) = match holder {
            Holder::PushConstants => (None, None, Some(&self.inputs.push_constants)),
            Holder::Memory(index) => {
                (None, Some(Place::Memory(index)), self.inputs.memory.get(index as usize).map(|memory| &memory.words))
            }
            Holder::Buffer(slot) => {
                let mut resources = self.interface.descriptors_at(slot).map(|each| &each.resource);
                let place =
                    resources.any(|each| matches!(each, Resource::StorageBuffer(_))).then_some(Place::Buffer(slot));
                (Some(slot), place, self.inputs.buffer(slot).map(|buffer| &buffer.words))
            }
        };
        let Some(words) = words else { return Ok(None) };
        let store = self.add(allocator, Store { slot, place, ..Store::default() }, words)?;
        allocator.holders.insert(holder, store);
        Ok(Some(store))
    }

    fn of_workgroup(&mut self, allocator: &mut Allocator, index: u32, region: Region) -> Result<usize, Stop> {
        let mut store =
            Store { has_scalars: true, sharing: Sharing::Workgroup, fresh: Some(Vec::new()), ..Store::default() };
        let (mut len, mut first) = (0, Cell::UNDEFINED);
        match region {
            Region::Workgroup { len: cells, zeroed } => {
                (len, first) = (cells, if zeroed { Cell::exact(0) } else { first })
            }
            Region::Block { words } => (len, store.has_scalars) = (words, false),
            Region::Payload { len: cells } => {
                len = cells;
                // A mesh shader only reads what it is given.
                store.fresh.take_if(|_| self.interface.stage == ExecutionModel::MeshEXT);
            }
            _ => {
                let outputs = self.code.mesh_outputs.iter().filter(|output| output.region == index);
                allocator.take(outputs.map(|output| output.count as usize * output.each as usize).sum())?;
                store.sharing = Sharing::Outputs;
            }
        }
        allocator.take(len as usize)?;
        store.cells = vec![first; len as usize];
        self.add(allocator, store, &[])
    }

    fn set_up_addresses(&mut self, allocator: &mut Allocator) -> Result<(), Stop> {
        let mut allocations = FxHashMap::default();
        let memory = (0..self.inputs.memory.len() as u32).map(Holder::Memory);
        for holder in memory.chain(self.inputs.pointers.iter().map(|pointer| pointer.to)) {
            let Some(index) = self.holder(allocator, holder)?.filter(|_| !allocations.contains_key(&holder)) else {
                continue;
            };
            let store = &mut self.memory.stores[index];
            let allocation = match holder {
                Holder::Memory(index) => Allocation::of_memory(index, store.cells.len()),
                _ => Allocation::of_buffer((allocations.len() - self.inputs.memory.len()) as u32, store.cells.len()),
            };
            // Whatever the module declares, it can write a buffer through an address.
            (store.is_addressed, store.place) = (true, store.place.or(store.slot.map(Place::Buffer)));
            store.written.resize(store.cells.len(), false);
            let region = self.code.regions.len() + allocation.number() as usize;
            self.memory.store_of.resize(self.memory.store_of.len().max(region + 1), None);
            self.memory.store_of[region] = Some(index);
            allocations.insert(holder, allocation);
        }
        for pointer in &self.inputs.pointers {
            if let Some((&at, &to)) = allocator.holders.get(&pointer.at).zip(allocations.get(&pointer.to)) {
                let cells = self.memory.stores[at].cells.iter_mut().skip(pointer.word as usize);
                cells.zip(Cell::address(to, pointer.offset, self.choices.mode)).for_each(|(cell, word)| *cell = word);
            }
        }
        Ok(())
    }
}
