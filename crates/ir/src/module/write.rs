//! Turns a module back into words.

use rustc_hash::FxHashSet;

use super::layout::is_merge;
use super::{Inst, Module, Section};
use crate::Op;

impl Module {
    /// The module's words. One that was not edited comes back exactly as it was read.
    pub fn to_words(&self) -> Vec<u32> {
        self.write(|_| true)
    }

    /// The same, without decorations that repeat an earlier one word for word.
    pub fn to_words_without_repeated_decorations(&self) -> Vec<u32> {
        let mut seen = FxHashSet::default();
        self.write(|inst| self.op(inst) == Op::DecorationGroup || seen.insert((self.op(inst), self.operands(inst))))
    }

    fn write(&self, mut keep_annotation: impl FnMut(Inst) -> bool) -> Vec<u32> {
        let mut words = Vec::with_capacity(self.words.len() + self.insts.len());
        words.extend(self.header.to_words());
        self.for_each_inst(|inst| {
            if self.parent(inst) == super::Parent::Section(Section::Annotations) && !keep_annotation(inst) {
                return;
            }
            let start = words.len();
            words.push(self.op(inst).0.into());
            words.extend(self.result_type(inst).map(|id| id.0));
            words.extend(self.result(inst).map(|id| id.0));
            words.extend_from_slice(self.operands(inst));
            words[start] |= ((words.len() - start) as u32) << 16;
        });
        words
    }

    /// Visits every instruction in the order in which it is written, labels and markers included.
    pub fn for_each_inst(&self, mut visit: impl FnMut(Inst)) {
        let mut after_merge = false;
        let mut visit_marked = |inst: Inst| {
            if !after_merge {
                self.markers(inst).for_each(&mut visit);
            }
            // Nothing may stand between a merge instruction and its branch.
            after_merge = !after_merge && is_merge(self.op(inst)) && self.next(inst).is_some();
            if after_merge {
                self.next(inst).into_iter().flat_map(|branch| self.markers(branch)).for_each(&mut visit);
            }
            visit(inst);
        };
        Section::ALL.into_iter().flat_map(|section| self.section(section)).for_each(&mut visit_marked);
        for &function in self.functions() {
            self.onwards(self.function_def(function)).for_each(&mut visit_marked);
            for block in self.blocks(function) {
                visit_marked(self.label_inst(block));
                self.body(block).for_each(&mut visit_marked);
            }
            self.function_tail(function).for_each(&mut visit_marked);
        }
    }
}
