//! Where the [`Reconvergence`] steps go.

use super::Decoder;
use crate::code::{BlockIndex, Reconvergence, Reg, Step};
use crate::value::Cell;
use ir::binary::RawInstruction;
use ir::{Id, Op};
use rustc_hash::{FxHashMap, FxHashSet};

/// The constructs of a function, by label. A function without any has one return, so it needs no steps.
#[derive(Default)]
pub(super) struct MergeMap {
    selections: FxHashMap<Id, Reg>,
    loops: FxHashMap<Id, Reg>,
    merges: FxHashMap<Id, Reg>,
    continues: FxHashSet<Id>,
}

impl Decoder<'_> {
    /// For these headers, each with its merge instruction.
    pub(super) fn merge_map<'i>(&mut self, headers: impl Iterator<Item = (Id, &'i RawInstruction<'i>)>) -> MergeMap {
        let mut merge_map = MergeMap::default();
        for (header, inst) in headers {
            let (saved, is_loop) = (self.fresh(Cell::UNDEFINED, 64).reg, inst.op == Op::LoopMerge);
            if is_loop { &mut merge_map.loops } else { &mut merge_map.selections }.insert(header, saved);
            if let [merge, rest @ ..] = inst.operands {
                merge_map.merges.insert(Id(*merge), saved);
                merge_map.continues.extend(rest.first().filter(|_| is_loop).map(|&target| Id(target)));
            }
        }
        merge_map
    }
}

impl MergeMap {
    /// A loop's header may be the merge block of what comes before, and then the loop starts from that.
    pub(super) fn at_start(&self, label: Id) -> Option<Step> {
        self.merges
            .get(&label)
            .filter(|_| !self.loops.contains_key(&label))
            .map(|&reg| Step::Reconvergence(Reconvergence::Merge(reg)))
    }

    pub(super) fn at_end(&self, label: Id, terminator: Op, block: BlockIndex) -> Option<Step> {
        let returns = matches!(terminator, Op::Return | Op::ReturnValue) && !self.merges.is_empty();
        let enter = self.selections.get(&label).map(|&reg| Reconvergence::Enter(reg));
        enter.or(returns.then_some(Reconvergence::EarlyExit(block))).map(Step::Reconvergence)
    }

    pub(super) fn on_edge(&self, to: Id, from: BlockIndex, is_back_edge: bool) -> impl Iterator<Item = Step> {
        let entered = self.loops.get(&to).filter(|_| !is_back_edge);
        let exit = self.continues.contains(&to).then_some(Reconvergence::EarlyExit(from));
        let merge = entered.and(self.merges.get(&to)).map(|&reg| Reconvergence::Merge(reg));
        [exit, merge, entered.map(|&reg| Reconvergence::Enter(reg))].into_iter().flatten().map(Step::Reconvergence)
    }
}
