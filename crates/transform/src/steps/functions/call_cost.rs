//! Calls multiply. Compilers inline every call, dead or not, and live calls run inside loops and
//! inside other calls. Unbounded, either would make a sound compiler or driver seem to hang.

use crate::steps::prelude::*;

/// How often a loop is taken to run. A livesafe function's loops run at most this often in all.
const ASSUMED_ITERATIONS: u64 = 20;

/// What all the calls of a module cost, in instructions.
#[derive(Clone, Copy)]
pub(super) struct CallCost {
    /// How much the module grows when every call is inlined.
    growth: u64,
    /// What one invocation executes in livesafe functions. It is 0 when judging a call that cannot run.
    work: u64,
}

impl CallCost {
    /// Past this a call is hazardous. It leaves room for what other steps add to the callees later.
    pub const TOLERABLE: CallCost = CallCost { growth: 100_000, work: 1_000_000 };
    /// A pass adds no call past this.
    pub const MODEST: CallCost = CallCost { growth: 5_000, work: 30_000 };

    pub fn grows_more_than(self, limit: CallCost) -> bool {
        self.growth > limit.growth
    }

    pub fn works_more_than(self, limit: CallCost) -> bool {
        self.work > limit.work
    }

    /// The cost once `callee` is also called from `block`.
    pub fn with_call(cx: &Context, block: Block, callee: Function) -> CallCost {
        let is_live = cx.may_run(block);
        let mut calls = vec![(cx.block_function(block), callee, block)];
        for &callee in cx.functions() {
            let blocks = cx.callers(callee).filter_map(|call| cx.block_of(call));
            calls.extend(blocks.map(|block| (cx.block_function(block), callee, block)));
        }
        calls.sort_unstable();
        let slots = cx.functions().iter().map(|function| function.index() + 1).max().unwrap_or(0);
        let mut tallies = vec![Tally::default(); slots];
        calls.iter().for_each(|(_, callee, _)| tallies[callee.index()].uncounted_calls += 1);

        let mut ready: Vec<Function> =
            cx.functions().iter().copied().filter(|function| tallies[function.index()].uncounted_calls == 0).collect();
        for &root in &ready {
            let runs = is_live && !cx.facts.is_livesafe(cx.function_id(root));
            tallies[root.index()] = Tally { uncounted_calls: 0, copies: 1, runs: runs.into() };
        }
        let mut cost = CallCost { growth: 0, work: 0 };
        while let Some(function) = ready.pop() {
            let Tally { copies, runs, .. } = tallies[function.index()];
            cost.add(cx, function, copies, runs);
            let own = calls[calls.partition_point(|call| call.0 < function)..].iter();
            for &(_, callee, block) in own.take_while(|call| call.0 == function) {
                let tally = &mut tallies[callee.index()];
                tally.copies = tally.copies.saturating_add(copies);
                if runs > 0 {
                    tally.runs = tally.runs.saturating_add(runs.saturating_mul(runs_per_call(cx, block)));
                }
                tally.uncounted_calls -= 1;
                ready.extend((tally.uncounted_calls == 0).then_some(callee));
            }
        }
        if tallies.iter().any(|tally| tally.uncounted_calls > 0) {
            // Inlining a recursion never ends.
            cost.growth = u64::MAX;
        }
        cost
    }

    fn add(&mut self, cx: &Context, function: Function, copies: u64, runs: u64) {
        // Most functions have one copy, and so need no summary.
        if copies > 1 {
            self.growth = self.growth.saturating_add((copies - 1).saturating_mul(cx.summary(function).size as u64));
        }
        if runs > 0 && cx.facts.is_livesafe(cx.function_id(function)) {
            let summary = cx.summary(function);
            let repeats = if summary.ops.contains(&Op::LoopMerge) { ASSUMED_ITERATIONS } else { 1 };
            self.work = self.work.saturating_add(runs.saturating_mul(repeats * summary.size as u64));
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Tally {
    uncounted_calls: usize,
    copies: u64,
    runs: u64,
}

/// How often a block is taken to run when its function is called.
fn runs_per_call(cx: &Context, block: Block) -> u64 {
    let own_loop = cx.merge_inst(block).filter(|&merge| cx.op(merge) == Op::LoopMerge);
    let repeats = |&merge: &Inst| cx.back_edge_block(cx.header_of(merge)).is_some();
    let depth = cx.enclosing_loops(block).chain(own_loop).filter(repeats).count();
    if cx.may_run(block) { ASSUMED_ITERATIONS.saturating_pow(depth as u32) } else { 0 }
}
