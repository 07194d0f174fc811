//! Branches, and the points that take them.

use std::rc::Rc;

use ir::build::Label;
use spirv::SelectionControl;

use crate::prelude::*;
use crate::value::at;

impl Generator<'_> {
    /// Runs what `write` emits only where a scalar condition holds, and goes on after it. The flow is narrowed for
    /// `write`, which may end its block. What it makes does not dominate the code that follows.
    pub fn when<R>(&mut self, condition: &Val, write: impl FnOnce(&mut Self) -> R) -> R {
        let (then, merge, outer) = (self.label(), self.label(), self.flow.clone());
        self.selection_merge(merge);
        self.branch(condition, then, merge);
        self.begin(then);
        self.narrow(self.runs_where(condition, true));
        self.flow.is_uniform &= condition.lanes[0].exact().is_some();
        self.flow.nesting += 1;
        let made = self.scope(write);
        self.begin(merge);
        (self.flow.runs, self.flow.is_uniform, self.flow.nesting) = (outer.runs, outer.is_uniform, outer.nesting);
        made
    }

    /// The points that may run here, and at which a condition may be `wanted`.
    pub(super) fn runs_where(&self, condition: &Val, wanted: bool) -> Rc<[bool]> {
        let may_be = |point| condition.lanes[0].exact().is_none_or(|points| (at(points, point) == 1) == wanted);
        self.flow.runs.iter().enumerate().map(|(point, &runs)| runs && may_be(point)).collect()
    }

    /// Goes on at only these points.
    pub(super) fn narrow(&mut self, runs: Rc<[bool]>) {
        self.flow.is_uniform &= self.are_together(&runs);
        self.flow.runs = runs;
    }

    /// Whether each turn has all invocations or none.
    pub(super) fn are_together(&self, runs: &[bool]) -> bool {
        runs.chunks(self.stage.invocations as usize).all(|turn| turn.iter().all(|&runs| runs == turn[0]))
    }

    pub(super) fn selection_merge(&mut self, merge: Label) {
        let controls = [
            ("plain selections", 8, SelectionControl::NONE),
            ("Flatten", 1, SelectionControl::FLATTEN),
            ("DontFlatten", 1, SelectionControl::DONT_FLATTEN),
        ];
        let control = self.pick(&controls).2;
        self.effect(Op::SelectionMerge, (merge, control.bits()));
    }

    pub(super) fn branch(&mut self, condition: &Val, yes: Label, no: Label) {
        const WEIGHTS: [[u32; 2]; 6] = [[1, 1], [0, 1], [1, 0], [2000, 1], [3, 97], [1 << 31, (1 << 31) - 1]];
        let weights = if self.sometimes("branch weights", 6) { self.any(&WEIGHTS).to_vec() } else { Vec::new() };
        self.effect(Op::BranchConditional, (condition, yes, no, &weights));
    }
}
