//! Turns a module back into words.

use rustc_hash::FxHashSet;

use super::layout::is_merge;
use super::{Inst, Module, Parent, Section};
use crate::{Header, Id, Op};

/// Most instructions have at most this many operands.
const SHORT: usize = 4;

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
        let mut words = vec![0; Header::WORDS + self.words.len() + 2 * self.insts.len() + 3 + SHORT];
        words[..Header::WORDS].copy_from_slice(&self.header.to_words());
        let mut end = Header::WORDS;
        self.for_each_inst(
            #[inline(always)]
            |inst| {
                let data = &self.insts[inst.index()];
                if matches!(data.parent, Parent::Section(Section::Annotations)) && !keep_annotation(inst) {
                    return;
                }
                let (&ty, pooled) = self.words[data.slot as usize..].split_first().expect("the slot holds a type");
                let (room, operand_count) = (&mut words[end..], usize::from(data.operand_count));
                let result_at = 1 + usize::from(ty != 0);
                let operands_at = result_at + usize::from(data.result != Id::NONE);
                let count = operands_at + operand_count;
                let start: &mut [u32; 3 + SHORT] = room.first_chunk_mut().expect("there is room to spare");
                (start[0], start[1]) = ((count as u32) << 16 | u32::from(data.op.0), ty);
                start[result_at] = data.result.0;
                match pooled.first_chunk::<SHORT>() {
                    // A copy of fixed size needs no call. The next instruction overwrites what is too much.
                    Some(short) if operand_count <= SHORT => start[operands_at..][..SHORT].copy_from_slice(short),
                    _ => room[operands_at..count].copy_from_slice(&pooled[..operand_count]),
                }
                end += count;
            },
        );
        words.truncate(end);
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
            let data = &self.insts[inst.index()];
            cursor = self.next(inst);
            if data.markers.first.is_none() && !is_merge(data.op) {
                visit(inst);
                continue;
            }
            // Nothing may stand between a merge instruction and its branch.
            let branch = cursor.filter(|_| is_merge(data.op));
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
