//! Calls multiply. Compilers inline every call, dead or not, and live calls run inside loops and
//! inside other calls. Unbounded, either would make a sound compiler or driver seem to hang.

use ir::{Block, Function, Inst, Op};
use rustc_hash::FxHashMap;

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
        CallCost::with(cx, &[(callee, block)], cx.may_run(block))
    }

    /// The cost once these instructions have copies that run instead of them. It is nil if none is a call.
    pub fn with_copies(cx: &Context, copied: impl Iterator<Item = Inst>) -> CallCost {
        let calls: Vec<_> = copied.filter_map(|inst| Some((cx.callee(inst)?, cx.block_of(inst)?))).collect();
        if calls.is_empty() { CallCost::default() } else { CallCost::with(cx, &calls, false) }
    }

    /// Each new call is its callee and its block.
    fn with(cx: &Context, new_calls: &[(Function, Block)], counts_work: bool) -> CallCost {
        let calls_of = |callee: Function| {
            let new = new_calls.iter().filter(move |call| call.0 == callee).map(|call| call.1);
            cx.callers(callee).filter_map(|call| cx.block_of(call)).chain(new)
        };
        let slots = cx.functions().iter().map(|function| function.index() + 1).max().unwrap_or(0);
        let (mut tallies, mut is_begun) = (vec![None::<Tally>; slots], vec![false; slots]);
        let (mut cost, mut pending) = (CallCost::default(), cx.functions().to_vec());
        pending.reverse();
        let mut known = FxHashMap::default();
        // A function is counted once all its callers are. Until then it waits below them.
        while let Some(&function) = pending.last() {
            if tallies[function.index()].is_some() {
                pending.pop();
                continue;
            }
            let (waiting, mut tally) = (pending.len(), Tally::default());
            for block in calls_of(function) {
                let caller = cx.block_function(block);
                match tallies[caller.index()] {
                    Some(of_caller) => tally.add_call(cx, block, of_caller, &mut known),
                    // Inlining a recursion never ends.
                    None if is_begun[caller.index()] => return CallCost { growth: u64::MAX, ..cost },
                    None => pending.push(caller),
                }
            }
            is_begun[function.index()] = true;
            if pending.len() == waiting {
                if tally.copies == 0 {
                    let runs = counts_work && !cx.facts.is_livesafe(cx.function_id(function));
                    tally = Tally { copies: 1, runs: runs.into() };
                }
                tallies[function.index()] = Some(tally);
                cost.add(cx, function, tally.copies, tally.runs);
            }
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
    copies: u64,
    runs: u64,
}

impl Tally {
    /// `known` remembers [`runs_per_call`], since many calls share a block.
    #[inline]
    fn add_call(&mut self, cx: &Context, block: Block, caller: Tally, known: &mut FxHashMap<Block, u64>) {
        self.copies = self.copies.saturating_add(caller.copies);
        // More runs than the highest limit change no verdict.
        if caller.runs > 0 && self.runs <= CallCost::TOLERABLE.work {
            let runs = *known.entry(block).or_insert_with(|| runs_per_call(cx, block));
            self.runs = self.runs.saturating_add(caller.runs.saturating_mul(runs));
        }
    }
}

/// How often a block is taken to run when its function is called.
#[inline(never)]
fn runs_per_call(cx: &Context, block: Block) -> u64 {
    if !cx.may_run(block) {
        return 0;
    }
    let repeats = |&merge: &Inst| cx.back_edge_block(cx.header_of(merge)).is_some();
    let depth = cx.enclosing_loops(block).chain(cx.loop_merge(block)).filter(repeats).count();
    ASSUMED_ITERATIONS.saturating_pow(depth as u32)
}
