//! A stage that runs on the resources of a scene.

use crate::code::{Code, Region};
use crate::exec::{Choices, Machine, Observations, View, Watched};
use crate::value::Cell;
use crate::{Outcome, Results, Run, Stop};
use ir::Id;
use pipeline::scene::ResourceId;
use pipeline::{Interface, Place};

/// A stage's copy of a resource, and what the stage did with it.
#[derive(Clone)]
pub struct WorkingCopy {
    pub resource: ResourceId,
    pub cells: Vec<Cell>,
    pub read: Vec<bool>,
    pub written: Vec<bool>,
    /// Whether a write that not every driver makes may have gone anywhere in it.
    pub tainted: bool,
}

impl WorkingCopy {
    /// How many words are copied for a unit of fuel.
    pub const WORDS_A_UNIT: u64 = 4;

    /// Whether it may matter which of two uses of a resource came first. What this one has tainted is unknown to a
    /// later one in any case.
    pub fn conflicts_with(&self, later: &WorkingCopy) -> bool {
        let overlap = |a: &[bool], b: &[bool]| a.iter().zip(b).any(|(a, b)| *a && *b);
        let is_seen = || overlap(&self.written, &later.read) || overlap(&self.written, &later.written);
        self.resource == later.resource
            && (overlap(&self.read, &later.written)
                || (later.tainted && self.read.contains(&true))
                || (!self.tainted && is_seen()))
    }

    pub fn is_touched(&self) -> bool {
        self.tainted || self.read.contains(&true) || self.written.contains(&true)
    }
}

/// What a stage that has finished leaves behind.
pub struct Work<T> {
    pub product: T,
    pub copies: Vec<WorkingCopy>,
    /// Whether any invocation ran that was no helper.
    pub ran: bool,
    /// The watched ids that were not constant.
    pub various: Vec<Id>,
}

impl Machine<'_> {
    /// Does a job on copies of the resources in view. The run's results are empty, but for its volatile accesses.
    pub fn run_on<'c, T>(
        (code, interface): (&Code, &Interface),
        view: &View,
        choices: &Choices,
        cells: impl Fn(ResourceId) -> &'c [Cell],
        job: impl FnOnce(&mut Machine) -> Result<T, Stop>,
    ) -> (Run, Observations, Option<Work<T>>) {
        let mut machine = Machine::new(code, interface, &view.inputs, choices);
        let done = machine.copy_in(view, cells).and_then(|copied| Ok((job(&mut machine)?, copied)));
        let (outcome, work) = match done {
            Ok((product, copied)) => {
                let results = Results { volatile: vec![machine.memory.finish_trace()], ..Results::default() };
                let copies = copied.into_iter().map(|(store, resource)| machine.copy_out(store, resource)).collect();
                let watched = code.watched.iter().zip(&machine.watched);
                let various =
                    watched.filter(|(_, values)| **values == Watched::Various).map(|((id, _), _)| *id).collect();
                (Outcome::Finished(results), Some(Work { product, copies, ran: machine.started > 0, various }))
            }
            Err(stop) => (stop.into(), None),
        };
        let (run, observations) = machine.finish(outcome);
        (run, observations, work)
    }

    /// Gives each store that is a resource, with that resource.
    fn copy_in<'c>(
        &mut self,
        view: &View,
        cells: impl Fn(ResourceId) -> &'c [Cell],
    ) -> Result<Vec<(usize, ResourceId)>, Stop> {
        self.charge((self.code.regions.len() * (1 + view.bound.len() / 16) + self.code.frame.len() / 16) as u64)?;
        self.charge(view.inputs.push_constants.len() as u64 / WorkingCopy::WORDS_A_UNIT)?;
        self.set_up_memory_sharing(true, |slot| view.memory_at(slot))?;
        let bound = (0..).zip(&self.code.regions).filter_map(|(index, region)| match region {
            Region::Buffer(slot) | Region::Handle(slot) => {
                Some((self.memory.store_of(index).ok()?, *view.bound.get(slot)?))
            }
            _ => None,
        });
        let addressed = self.memory.stores.iter().enumerate().filter_map(|(index, store)| match store.place {
            Some(Place::Memory(resource)) if !store.cells.is_empty() => Some((index, ResourceId(resource as usize))),
            _ => None,
        });
        let mut copied: Vec<_> = bound.chain(addressed).collect();
        copied.sort_unstable();
        copied.dedup();
        let words: usize = copied.iter().map(|&(_, resource)| cells(resource).len()).sum();
        let limit = self.most_words();
        if words > limit {
            return Err(Stop::Unsupported(format!("more than {limit} words of memory")));
        }
        self.charge(words as u64 / WorkingCopy::WORDS_A_UNIT + (copied.len() * self.code.steps.len() / 64) as u64)?;
        for &(index, resource) in &copied {
            let store = &mut self.memory.stores[index];
            store.cells = cells(resource).to_vec();
            (store.read, store.written) = (vec![false; store.cells.len()], vec![false; store.cells.len()]);
        }
        self.targets.sampled = vec![false; self.memory.stores.len()];
        Ok(copied)
    }

    fn copy_out(&mut self, index: usize, resource: ResourceId) -> WorkingCopy {
        let is_writable = self.memory.stores[index].place.is_some();
        let tainted = (self.all_unknown && is_writable) || (self.memory.stores[index].tainted && self.may_write(index));
        let store = &mut self.memory.stores[index];
        let mut read = std::mem::take(&mut store.read);
        // An access to a texel is noted at its first channel.
        if let Some((ty, _)) = store.image {
            let is_sampled = self.targets.sampled[index];
            for texel in read.chunks_mut(ty.format.channels as usize) {
                texel.fill(is_sampled || texel[0]);
            }
        }
        let (cells, written) = (std::mem::take(&mut store.cells), std::mem::take(&mut store.written));
        WorkingCopy { resource, cells, read, written, tainted }
    }

    pub fn charge(&mut self, fuel: u64) -> Result<(), Stop> {
        self.spend(fuel.try_into().unwrap_or(u32::MAX))
    }

    /// Whether nothing can be said of what the stage hands on.
    pub fn is_all_unknown(&self) -> bool {
        self.all_unknown
    }

    pub fn doubt(&mut self) {
        self.doubtful |= self.tracks();
    }

    /// The buffers and images that the shader has a way to write.
    pub fn written_stores(&self) -> Vec<usize> {
        let stores = 0..self.memory.stores.len();
        stores.filter(|&store| self.memory.stores[store].place.is_some() && self.may_write(store)).collect()
    }

    /// For invocations that not every driver runs.
    pub fn doubt_stores(&mut self, stores: &[usize]) {
        if self.tracks() {
            self.doubtful |= !stores.is_empty();
            stores.iter().for_each(|&store| self.taint(store));
        }
    }
}
