//! Turns a module back into words.

use rustc_hash::FxHashSet;

use super::layout::is_merge;
use super::{Inst, Module, Parent, Section};
use crate::{Header, Id, Op};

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
        // The pool holds a word for each type, present or not, and for each operand.
        let mut words = vec![0; Header::WORDS + self.words.len() + 2 * self.insts.len() + 3];
        words[..Header::WORDS].copy_from_slice(&self.header.to_words());
        let mut end = Header::WORDS;
        self.for_each_inst(
            #[inline(always)]
            |inst| {
                let data = &self.insts[inst.index()];
                if matches!(data.parent, Parent::Section(Section::Annotations)) && !keep_annotation(inst) {
                    return;
                }
                let pooled = &self.words[data.slot as usize..][..=data.operand_count.into()];
                let (room, ty, operands) = (&mut words[end..], pooled[0], &pooled[1..]);
                let result_at = 1 + usize::from(ty != 0);
                let operands_at = result_at + usize::from(data.result != Id::NONE);
                let count = operands_at + operands.len();
                room[..2].copy_from_slice(&[(count as u32) << 16 | u32::from(data.op.0), ty]);
                room[result_at] = data.result.0;
                room[operands_at..count].copy_from_slice(operands);
                end += count;
            },
        );
        words.truncate(end);
        words
    }

    /// Visits every instruction in the order in which it is written, labels and markers included.
    pub fn for_each_inst(&self, mut visit: impl FnMut(Inst)) {
        let mut after_merge = false;
        let mut visit_marked = |inst: Inst| {
            let data = &self.insts[inst.index()];
            if data.markers.first.is_none() && !is_merge(data.op) {
                after_merge = false;
                return visit(inst);
            }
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
