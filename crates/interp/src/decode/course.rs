//! Where the steps go that follow an invocation's [`Course`].

use super::Decoder;
use crate::code::{BlockIndex, Course, Reg, Step};
use crate::value::Cell;
use ir::binary::RawInstruction;
use ir::{Id, Op};
use rustc_hash::{FxHashMap, FxHashSet};

/// The constructs of a function, by label. A function without any has one return, so it needs no steps.
#[derive(Default)]
pub(super) struct Courses {
    selections: FxHashMap<Id, Reg>,
    loops: FxHashMap<Id, Reg>,
    merges: FxHashMap<Id, Reg>,
    continues: FxHashSet<Id>,
}

impl Decoder<'_> {
    /// For these headers, each with its merge instruction.
    pub(super) fn courses<'i>(&mut self, headers: impl Iterator<Item = (Id, &'i RawInstruction<'i>)>) -> Courses {
        let mut courses = Courses::default();
        for (header, inst) in headers {
            let (saved, is_loop) = (self.fresh(Cell::UNDEFINED, 64).reg, inst.op == Op::LoopMerge);
            if is_loop { &mut courses.loops } else { &mut courses.selections }.insert(header, saved);
            if let [merge, rest @ ..] = inst.operands {
                courses.merges.insert(Id(*merge), saved);
                courses.continues.extend(rest.first().filter(|_| is_loop).map(|&target| Id(target)));
            }
        }
        courses
    }
}

impl Courses {
    /// A loop's header may be the merge block of what comes before, and then the loop starts from that.
    pub(super) fn at_start(&self, label: Id) -> Option<Step> {
        self.merges
            .get(&label)
            .filter(|_| !self.loops.contains_key(&label))
            .map(|&reg| Step::Course(Course::Restore(reg)))
    }

    pub(super) fn at_end(&self, label: Id, terminator: Op, block: BlockIndex) -> Option<Step> {
        let returns = matches!(terminator, Op::Return | Op::ReturnValue) && !self.merges.is_empty();
        let save = self.selections.get(&label).map(|&reg| Course::Save(reg));
        save.or(returns.then_some(Course::Leave(block))).map(Step::Course)
    }

    pub(super) fn on_edge(&self, to: Id, from: BlockIndex, is_back_edge: bool) -> impl Iterator<Item = Step> {
        let entered = self.loops.get(&to).filter(|_| !is_back_edge);
        let leave = self.continues.contains(&to).then_some(Course::Leave(from));
        let restore = entered.and(self.merges.get(&to)).map(|&reg| Course::Restore(reg));
        [leave, restore, entered.map(|&reg| Course::Save(reg))].into_iter().flatten().map(Step::Course)
    }
}
