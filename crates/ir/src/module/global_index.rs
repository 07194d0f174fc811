//! Finds types and constants by their content.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::{Inst, Module};
use crate::{Id, Op, Operands};

/// Declarations by the hash of their content, each bucket in module order.
#[derive(Clone, Default)]
pub(super) struct GlobalIndex(FxHashMap<u64, SmallVec<[Inst; 4]>>);

fn key(op: Op, ty: Id, operands: &[u32]) -> u64 {
    FxBuildHasher.hash_one((op, ty, operands))
}

fn is_indexed(op: Op) -> bool {
    op.is_type() || op.is_constant() || op == Op::Undef
}

impl Module {
    /// The types (with `ty` none), constants or global undefs that read exactly so, in module order.
    pub fn find_globals<O: Operands>(
        &self,
        op: Op,
        ty: Id,
        operands: O,
    ) -> impl DoubleEndedIterator<Item = Id> + use<'_, O> {
        let operands = operands.into_words();
        let bucket = self.global_index.0.get(&key(op, ty, &operands)).map_or(&[][..], |bucket| bucket);
        let matches = move |inst| {
            self.op(inst) == op && self.result_type(inst) == ty.given() && *self.operands(inst) == *operands
        };
        bucket.iter().copied().filter(move |&inst| matches(inst)).filter_map(|inst| self.result(inst))
    }

    /// The first type with this opcode and these operands, whatever its decorations.
    pub fn find_type(&self, op: Op, operands: impl Operands) -> Option<Id> {
        self.find_globals(op, Id::NONE, operands).next()
    }

    fn key_of(&self, inst: Inst) -> u64 {
        key(self.op(inst), self.result_type(inst).unwrap_or_default(), self.operands(inst))
    }

    pub(super) fn index_global(&mut self, inst: Inst) {
        if is_indexed(self.op(inst)) {
            let (key, links) = (self.key_of(inst), &self.inst_links);
            let bucket = self.global_index.0.entry(key).or_default();
            bucket.insert(bucket.partition_point(|&other| links.rank(other) < links.rank(inst)), inst);
        }
    }

    pub(super) fn unindex_global(&mut self, inst: Inst) {
        let key = self.key_of(inst);
        if let Some(bucket) = self.global_index.0.get_mut(&key) {
            bucket.retain(|other| *other != inst);
        }
    }
}
