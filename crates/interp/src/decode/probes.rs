//! Weaves [`Probes`] into the code. A program without any has no step for them.

use super::{Decoder, Result, Value, push};
use crate::code::{Probe, Reg, Step};
use crate::{Part, Probes, Violation, graph};
use ir::Id;
use pipeline::types::{Kind, Type};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

pub(super) struct Probing<'a> {
    dead_blocks: FxHashSet<Id>,
    values: FxHashSet<Id>,
    pointees: FxHashSet<Id>,
    watched: FxHashSet<Id>,
    /// For each id, its parts that are in a group, with the group's number.
    memberships: FxHashMap<Id, Vec<(usize, &'a Part)>>,
    /// For each group, the members decoded so far, with their block in this function or else none.
    decoded: Vec<Vec<(&'a Part, Option<u32>)>>,
    dominators: Vec<Option<u32>>,
}

impl<'a> Probing<'a> {
    pub(super) fn new(probes: &'a Probes) -> Self {
        let mut memberships = FxHashMap::<Id, Vec<_>>::default();
        for (group, parts) in probes.synonyms.iter().enumerate() {
            parts.iter().for_each(|part| memberships.entry(part.id).or_default().push((group, part)));
        }
        Probing {
            dead_blocks: probes.dead_blocks.iter().copied().collect(),
            values: probes.scrambled_values.iter().copied().collect(),
            pointees: probes.scrambled_pointees.iter().copied().collect(),
            watched: probes.watched.iter().copied().collect(),
            memberships,
            decoded: vec![Vec::new(); probes.synonyms.len()],
            dominators: Vec::new(),
        }
    }

    /// A member that is sure to hold a current value in `block`: a constant, or one whose definition dominates.
    fn witness(&self, group: usize, block: Option<u32>) -> Option<&'a Part> {
        let dominators = || std::iter::successors(block, |&block| self.dominators[block as usize]);
        let is_current = |defined: Option<u32>| {
            // Dominators come earlier in the code.
            defined.is_none_or(|defined| dominators().find(|&block| block <= defined) == Some(defined))
        };
        self.decoded[group].iter().find(|(_, defined)| is_current(*defined)).map(|(part, _)| *part)
    }
}

impl Decoder<'_> {
    fn emit_probe(&mut self, violation: Violation, values: Option<(Reg, Reg, u32)>) {
        let index = push(&mut self.code.probes, Probe { violation, values });
        self.emit(Step::Probe(index));
    }

    pub(super) fn probe_constants(&mut self) {
        let Some(probing) = &self.probing else { return };
        let mut ids: Vec<Id> = probing.memberships.keys().copied().filter(|id| self.values.contains_key(id)).collect();
        ids.sort_unstable();
        ids.into_iter().for_each(|id| self.check_synonyms(id, None));
    }

    pub(super) fn probe_function(&mut self, successors: &[SmallVec<[u32; 2]>]) {
        let Some(probing) = &mut self.probing else { return };
        probing.dominators = graph::immediate_dominators(successors, 0);
        probing.decoded.iter_mut().for_each(|members| members.retain(|(_, block)| block.is_none()));
    }

    pub(super) fn probe_block(&mut self) {
        let label = self.inst.result;
        if self.probing.as_ref().is_some_and(|probing| probing.dead_blocks.contains(&label)) {
            self.emit_probe(Violation::DeadBlockRan(label), None);
        }
    }

    pub(super) fn probe_definition(&mut self, block: u32) {
        let id = self.inst.result;
        self.check_synonyms(id, Some(block));
        if self.probing.as_ref().is_some_and(|probing| probing.watched.contains(&id))
            && let Some(value) = self.values.get(&id).filter(|value| value.ty.cells == 1)
        {
            let index = push(&mut self.code.watched, (id, value.reg));
            self.emit(Step::Watch(index));
        }
    }

    fn check_synonyms(&mut self, id: Id, block: Option<u32>) {
        let Some(mut probing) = self.probing.take() else { return };
        let place = |this: &Self, part: &Part| {
            let value = this.values.get(&part.id)?;
            value.ty.part(&part.path).map(|(ty, first)| (value.reg + first, ty.cells))
        };
        for (group, part) in probing.memberships.remove(&id).unwrap_or_default() {
            if let Some(witness) = probing.witness(group, block) {
                let both = place(self, part).zip(place(self, witness));
                let values = both.filter(|(a, b)| a.1 == b.1).map(|((a, len), (b, _))| (a, b, len));
                // Parts that do not exist, or differ in size, are no synonyms.
                if values.is_some() || self.values.contains_key(&id) {
                    self.emit_probe(Violation::SynonymsDiffer(part.clone(), witness.clone()), values);
                }
            } else if self.values.contains_key(&id) {
                // One that has a witness equals it, and so adds nothing as a witness for others.
                probing.decoded[group].push((part, block));
            }
        }
        self.probing = Some(probing);
    }

    fn scrambled(&mut self, reg: Reg, ty: &Type) -> Result<Reg> {
        let copy = self.copied(reg, ty.cells)?;
        for (_, num) in self.unrolled(copy, ty)?.into_iter().filter(|(kind, _)| *kind != Kind::Handle) {
            self.emit(Step::Scramble(num));
        }
        Ok(copy)
    }

    pub(super) fn probe_use(&mut self, id: Id, value: Value) -> Result<Value> {
        if value.ty.class().is_some() || !self.probing.as_ref().is_some_and(|probing| probing.values.contains(&id)) {
            return Ok(value);
        }
        Ok(Value { reg: self.scrambled(value.reg, &value.ty)?, constant: false, ..value })
    }

    pub(super) fn probe_load(&mut self, pointer: Id, loaded: Reg, ty: &Type) -> Result<Reg> {
        let scrambles = self.probing.as_ref().is_some_and(|probing| probing.pointees.contains(&pointer));
        if scrambles { self.scrambled(loaded, ty) } else { Ok(loaded) }
    }
}
