//! What the resources of a scene hold between its commands, and which of that the shader under test has a part in.
//!
//! A word rests on that shader if the shader or a later stage of the same draw wrote it, if a stage wrote it after
//! reading a known word of this kind, or if it was copied from one. Only such words make a result allowed, so a shader
//! that never runs, or whose work is unknown or overwritten, gives nothing to compare.

use crate::exec::WorkingCopy;
use crate::value::{Allocation, Cell, Know};
use crate::{Mode, Results, Stop};
use pipeline::scene::ResourceId;
use pipeline::{Allowed, Place, Scene};

/// The most words in all resources.
const MAX_WORDS: u64 = 1 << 22;

struct Contents {
    cells: Vec<Cell>,
    /// For each word, whether it was written by work that rests on the shader under test.
    influenced: Vec<bool>,
}

pub struct Resources(Vec<Contents>);

impl Resources {
    pub fn new(scene: &Scene, mode: Mode) -> Result<Resources, Stop> {
        if scene.word_count() > MAX_WORDS {
            return Err(Stop::Unsupported(format!("a scene of more than {MAX_WORDS} words")));
        }
        let contents = scene.resources.iter().map(|resource| {
            let mut cells = Vec::with_capacity(resource.word_count() as usize);
            cells.extend(resource.content().map(|word| Cell::exact(word.into())));
            for pointer in &resource.pointers {
                let allocation = Allocation::of_memory(pointer.to.0 as u32, scene[pointer.to].words.len());
                cells[pointer.word as usize..][..2].copy_from_slice(&Cell::address(allocation, pointer.offset, mode));
            }
            Contents { influenced: vec![false; cells.len()], cells }
        });
        Ok(Resources(contents.collect()))
    }

    pub fn cells(&self, id: ResourceId) -> &[Cell] {
        &self.0[id.0].cells
    }

    /// For a use that does not go through a shader. One that only reads needs no cells of its own.
    pub fn working_copy(&self, resource: ResourceId, writes: bool) -> WorkingCopy {
        let flags = vec![false; self.cells(resource).len()];
        let cells = if writes { self.cells(resource).to_vec() } else { Vec::new() };
        WorkingCopy { resource, cells, read: flags.clone(), written: flags, tainted: false }
    }

    /// Whether a stage has read a known word that rests on the shader under test.
    pub fn influence(&self, copy: &WorkingCopy) -> bool {
        let Contents { cells, influenced } = &self.0[copy.resource.0];
        influenced.contains(&true)
            && (0..cells.len()).any(|at| influenced[at] && copy.read[at] && cells[at].allowed().is_known())
    }

    /// Takes over the words that were written. The copy keeps only its record.
    pub fn write_back(&mut self, copy: &mut WorkingCopy, is_influenced: bool) {
        let Contents { cells, influenced } = &mut self.0[copy.resource.0];
        for (at, cell) in std::mem::take(&mut copy.cells).into_iter().enumerate() {
            if copy.written[at] {
                (cells[at], influenced[at]) = (cell, is_influenced);
            }
        }
        if copy.tainted {
            self.forget(copy.resource);
        }
    }

    /// Its words become known again one by one, as later commands write them.
    pub fn forget(&mut self, id: ResourceId) {
        self.0[id.0].cells.iter_mut().for_each(|cell| cell.know = Know::Unknown);
    }

    pub fn clear(&mut self, id: ResourceId, texel: &[u32]) {
        let Contents { cells, influenced } = &mut self.0[id.0];
        let texel: Vec<Cell> = texel.iter().map(|&word| Cell::exact(word.into())).collect();
        cells.chunks_exact_mut(texel.len()).for_each(|cells| cells.copy_from_slice(&texel));
        influenced.fill(false);
    }

    pub fn copy(&mut self, from: ResourceId, to: ResourceId) {
        let Contents { cells, influenced } = &self.0[from.0];
        self.0[to.0] = Contents { cells: cells.clone(), influenced: influenced.clone() };
    }

    pub fn write(&mut self, id: ResourceId, offset: u32, bytes: &[u8]) {
        let Contents { cells, influenced } = &mut self.0[id.0];
        for (at, &byte) in (offset as usize..).zip(bytes) {
            cells[at / 4] = cells[at / 4].with_bytes(at % 4, 1, Cell::exact(byte.into()));
            influenced[at / 4] = false;
        }
    }

    pub fn into_results(mut self, scene: &Scene) -> Results {
        let mut results = Results::default();
        for id in scene.outputs() {
            let (cells, place) = (std::mem::take(&mut self.0[id.0].cells), Place::Resource(id));
            let allowed: Vec<Allowed> = cells.iter().map(|cell| cell.allowed()).collect();
            if allowed.iter().zip(scene[id].content()).any(|(allowed, before)| !allowed.admits(before)) {
                results.changed.insert(place);
            }
            results.outputs.words.insert(place, cells.iter().map(|cell| cell.bits as u32).collect());
            results.allowed.words.insert(place, allowed);
            results.written.words.insert(place, std::mem::take(&mut self.0[id.0].influenced));
            results.resources.insert(id, (scene[id].name.clone(), scene[id].texels));
        }
        results
    }
}
