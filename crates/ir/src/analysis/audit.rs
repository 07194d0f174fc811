//! Compares everything that the editor keeps current with the same, computed afresh.

use std::collections::BTreeMap;

use crate::{Block, Id, Inst, Module, Section};

impl Module {
    /// Says what, if anything, differs from a module read from this one's words. It also computes
    /// every lazy analysis, so that the next edit has to repair or forget them all.
    pub fn audit(&self) -> Result<(), String> {
        let fresh = Module::from_words(&self.to_words()).map_err(|error| format!("it does not read back: {error}"))?;
        let (kept, fresh) = (self.findings(), fresh.findings());
        match kept.iter().zip(&fresh).find(|(kept, fresh)| kept != fresh) {
            Some((kept, fresh)) => Err(format!("kept:  {kept}\nfresh: {fresh}")),
            None if kept.len() != fresh.len() => Err("the number of findings differs".into()),
            None => Ok(()),
        }
    }

    /// Every answer of every analysis, in terms that do not depend on handles.
    fn findings(&self) -> Vec<String> {
        let mut positions = BTreeMap::new();
        self.for_each_inst(|inst| {
            positions.insert(inst, positions.len());
        });
        let position = |inst: Inst| positions.get(&inst).copied();
        let sorted = |mut places: Vec<(Option<usize>, usize)>| {
            places.sort_unstable();
            places
        };
        let label = |block: Option<Block>| block.map(|block| self.label(block));
        let header = |merge: Option<Inst>| label(merge.and_then(|merge| self.block_of(merge)));

        let mut capabilities = self.capabilities().to_vec();
        capabilities.sort_unstable();
        let mut findings = vec![format!("capabilities {capabilities:?}")];
        for id in (1..self.bound()).map(Id).filter(|&id| self.def(id).is_some() || self.is_mentioned(id)) {
            let uses = sorted(self.uses(id).map(|at| (position(at.inst), at.index)).collect());
            let annotations = sorted(self.annotations(id).map(|at| (position(at.inst), at.index)).collect());
            let values = sorted(self.with_result_type(id).map(|inst| (position(inst), 0)).collect());
            let (def, block) = (self.def(id).and_then(position), label(self.defining_block(id)));
            findings.push(format!("{id} at {def:?} in {block:?}: {uses:?} {annotations:?} {values:?}"));
        }
        for inst in self.section(Section::Globals) {
            let (id, ty) = (self.result(inst).unwrap_or_default(), self.result_type(inst).unwrap_or_default());
            let twins: Vec<Id> = self.find_globals(self.op(inst), ty, self.operands(inst)).collect();
            findings.push(format!("global {id}: {twins:?} {:?}", self.type_summary(id)));
        }
        for &function in self.functions() {
            let summary = self.summary(function);
            let mut calls: Vec<Id> = summary.calls.iter().map(|&callee| self.function_id(callee)).collect();
            calls.sort_unstable();
            let entries: Vec<_> = self.entry_points_reaching(function).map(|entry| position(entry.inst)).collect();
            findings.push(format!("{calls:?} {:?} {:?} {} {entries:?}", summary.variables, summary.ops, summary.size));
            let mut unreachable: Vec<Id> = self.unreachable_blocks(function).map(|block| self.label(block)).collect();
            unreachable.sort_unstable();
            findings.push(format!("unreachable {unreachable:?}"));
            for block in self.blocks(function) {
                let nesting = self.nesting(block);
                let dominated = self.blocks(function).filter(|&other| self.dominates(block, other)).count();
                let in_order =
                    self.body(block).all(|inst| self.next(inst).is_none_or(|next| self.precedes(inst, next)))
                        && self.next_block(block).is_none_or(|next| self.block_rank(block) < self.block_rank(next));
                findings.push(format!(
                    "block {}: in order {in_order}, dominates {dominated}, under {:?}, over {:?}, in {:?}",
                    self.label(block),
                    label(self.immediate_dominator(block)),
                    label(self.immediate_post_dominator(block)),
                    (
                        [nesting.construct, nesting.innermost_loop, nesting.switch].map(header),
                        (nesting.in_continue, nesting.depth, self.is_structurally_reachable(block)),
                    ),
                ));
            }
        }
        findings
    }
}
