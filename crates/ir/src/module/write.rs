//! Turns a module back into words.

use rustc_hash::FxHashSet;

use super::{Inst, Module, Parent, Section};
use crate::{Header, Op, binary};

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
        // The pool has a word for each type and operand, which leaves each opcode and result.
        let mut words = Vec::with_capacity(Header::WORDS + self.words.len() + 2 * self.insts.len());
        words.extend(self.header.to_words());
        self.for_each_inst(|inst| {
            if self.parent(inst) != Parent::Section(Section::Annotations) || keep_annotation(inst) {
                let (ty, result) = (self.result_type(inst).unwrap_or_default(), self.result(inst).unwrap_or_default());
                binary::encode(&mut words, self.op(inst), ty, result, self.operands(inst));
            }
        });
        words
    }

    /// Visits every instruction in the order in which it is written, labels and markers included.
    pub fn for_each_inst(&self, mut visit: impl FnMut(Inst)) {
        Section::ALL.into_iter().for_each(|section| self.visit_from(self.sections[section as usize].first, &mut visit));
        for &function in self.functions() {
            self.visit_from(Some(self.function_def(function)), &mut visit);
            for block in self.blocks(function) {
                self.visit_from(Some(self.label_inst(block)), &mut visit);
                self.visit_from(self.body(block).next(), &mut visit);
            }
            self.visit_from(self.function_tail(function).next(), &mut visit);
        }
        self.visit_from(self.sections[Section::Graphs as usize].first, &mut visit);
    }

    /// Visits a list to its end.
    fn visit_from(&self, first: Option<Inst>, visit: &mut impl FnMut(Inst)) {
        let mut cursor = first;
        while let Some(inst) = cursor {
            cursor = self.next(inst);
            // Nothing may stand between a merge instruction and its branch.
            let branch = cursor.filter(|_| self.op(inst).is_merge());
            self.markers(inst).for_each(&mut *visit);
            if let Some(branch) = branch {
                self.markers(branch).for_each(&mut *visit);
                cursor = self.next(branch);
            }
            visit(inst);
            branch.into_iter().for_each(&mut *visit);
        }
    }
}
