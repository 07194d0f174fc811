//! Tells the indexes and analyses of an instruction that has come to its place, or is about to leave it.

use super::{Inst, Module, Parent, Section};
use crate::Op;
use crate::grammar::{self, ExtSet};

impl Module {
    #[inline(always)]
    pub(super) fn note_arrival(&mut self, inst: Inst, parent: Parent) {
        let op = self.op(inst);
        match parent {
            Parent::Block(block) if op.is_terminator() => match self.next(inst) {
                None => self.note_new_terminator(block, &[]),
                Some(_) => self.note_edges_changed(block, inst),
            },
            Parent::Block(block) => {
                self.note_content_added(self.block_function(block), inst);
                if op.is_merge() {
                    self.note_merge_changed(block, inst);
                } else if op == Op::FunctionCall && !self.reaches_nothing_new(block, inst) {
                    self.call_graph.forget();
                }
            }
            _ => self.note_arrival_outside_blocks(inst, op, parent),
        }
    }

    fn note_arrival_outside_blocks(&mut self, inst: Inst, op: Op, parent: Parent) {
        match parent {
            Parent::Section(Section::Globals) => {
                self.index_global(inst);
                if self.next(inst).is_none() {
                    self.summarise_type(inst);
                } else if op.is_type() || op.is_constant() {
                    // A later type may depend on it.
                    self.reset_type_summaries();
                }
            }
            Parent::Section(Section::Imports) => {
                let set = ExtSet::named(&crate::literal_string(self.operands(inst)).0);
                self.imports.push((self.insts[inst.index()].result, set));
            }
            Parent::Section(Section::Capabilities) => self.collect_capabilities(None),
            Parent::Section(Section::Annotations) if self.annotates_type(inst) => self.reset_type_summaries(),
            _ => self.note_presence_changed(inst, op, parent),
        }
    }

    pub(super) fn note_leaving(&mut self, inst: Inst, parent: Parent) {
        let op = self.op(inst);
        match parent {
            Parent::Block(block) if op.is_terminator() => self.note_edges_changed(block, inst),
            Parent::Section(Section::Globals) => self.unindex_global(inst),
            Parent::Section(Section::Imports) => {
                let result = self.insts[inst.index()].result;
                self.imports.retain(|(id, _)| *id != result);
            }
            Parent::Section(Section::Capabilities) => self.collect_capabilities(Some(inst)),
            Parent::Section(Section::Annotations) if self.annotates_type(inst) => self.resummarise_without(inst),
            _ => self.note_presence_changed(inst, op, parent),
        }
    }

    #[inline(always)]
    fn note_presence_changed(&mut self, inst: Inst, op: Op, parent: Parent) {
        self.note_edit_in(parent);
        if let Parent::Block(block) = parent
            && op.is_merge()
        {
            self.note_merge_changed(block, inst);
        } else if matches!(op, Op::FunctionCall | Op::EntryPoint) {
            self.call_graph.forget();
        }
    }

    #[inline(always)]
    pub(super) fn note_edit_in(&mut self, parent: Parent) {
        if let Parent::Block(block) = parent {
            self.note_content_changed(self.block_function(block));
        }
    }

    fn annotates_type(&self, inst: Inst) -> bool {
        self.type_summaries.len() > 1
            && self.id_operands(inst).any(|(_, id)| self.op_of(id).is_type() || self.op_of(id) == Op::DecorationGroup)
    }

    /// A leaving annotation is still in the use lists, so it is disguised while types are summarised.
    fn resummarise_without(&mut self, annotation: Inst) {
        let op = std::mem::replace(&mut self.insts[annotation.index()].op, Op::Name);
        self.reset_type_summaries();
        self.insts[annotation.index()].op = op;
    }

    fn collect_capabilities(&mut self, leaving: Option<Inst>) {
        let declared = self.section(Section::Capabilities).filter(|&inst| Some(inst) != leaving);
        let declared = declared.filter(|&inst| self.op(inst).is_known());
        // A conditional one has its condition first.
        let mut pending: Vec<u32> = declared.filter_map(|inst| self.operands(inst).last()).copied().collect();
        self.capabilities.clear();
        while let Some(capability) = pending.pop() {
            if !self.capabilities.contains(&capability) {
                self.capabilities.push(capability);
                pending.extend(grammar::implied_capabilities(capability));
            }
        }
    }
}
