//! Calls multiply. Compilers inline every call, dead or not, and live calls run inside loops and
//! inside other calls. Unbounded, either would make a sound compiler or driver seem to hang.

use ir::{Block, Function, Inst, Op};

use crate::{Context, Hazards};

/// How often a loop is taken to run. A livesafe function's loops run at most this often in all.
const ASSUMED_ITERATIONS: u64 = 20;

/// Later steps add to a function without asking how often it is inlined, so none counts as smaller than this.
const MIN_ASSUMED_SIZE: usize = 50;

/// What all the calls of a module cost, in instructions.
#[derive(Clone, Copy, Default)]
pub(crate) struct CallCost {
    /// How much the module grows when every call is inlined.
    growth: u64,
    /// What one invocation executes in livesafe functions. It is 0 when judging a step that adds none.
    work: u64,
}

impl CallCost {
    /// Past this a call is hazardous. It leaves room for what other steps add to the callees later.
    pub const TOLERABLE: CallCost = CallCost { growth: 100_000, work: 1_000_000 };
    /// A pass adds no call past this.
    pub const MODEST: CallCost = CallCost { growth: 8_000, work: 30_000 };

    pub fn check(self, limit: CallCost, hazards: &mut Hazards) {
        hazards.when(self.growth > limit.growth, "inlining all calls would make the module huge");
        hazards.when(self.work > limit.work, "the livesafe calls may take too long");
    }

    pub fn is_within(self, limit: CallCost) -> bool {
        self.growth <= limit.growth && self.work <= limit.work
    }

    /// The cost once `callee` is also called from `block`.
    pub fn with_call(cx: &Context, block: Block, callee: Function) -> CallCost {
        CallCost::with(cx, vec![(cx.block_function(block), callee, block)], cx.may_run(block))
    }

    /// The cost once these instructions have copies that run instead of them. It is nil if none is a call.
    pub fn with_copies(cx: &Context, copied: impl Iterator<Item = Inst>) -> CallCost {
        let calls = copied.filter(|&inst| cx.op(inst) == Op::FunctionCall);
        let edge = |call| Some((cx.function_of(call)?, cx.function(cx.ids(call)[0])?, cx.block_of(call)?));
        let calls: Vec<_> = calls.filter_map(edge).collect();
        if calls.is_empty() { CallCost::default() } else { CallCost::with(cx, calls, false) }
    }

    /// Counts callers before their callees. Each new call is its caller, its callee and its block.
    fn with(cx: &Context, mut calls: Vec<(Function, Function, Block)>, counts_work: bool) -> CallCost {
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
            let runs = counts_work && !cx.facts.is_livesafe(cx.function_id(root));
            tallies[root.index()] = Tally { uncounted_calls: 0, copies: 1, runs: runs.into() };
        }
        let mut cost = CallCost::default();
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
            let size = cx.summary(function).size.max(MIN_ASSUMED_SIZE) as u64;
            self.growth = self.growth.saturating_add((copies - 1).saturating_mul(size));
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
