//! Branches that correct drivers may take either way.
//!
//! The run follows the strict value. Whatever any path from the branch could write, up to where all paths meet again,
//! is unknown from then on. That goes by whole variables and buffers, and a store through an address reaches all
//! memory that has one.

use super::{Lane, Machine, hashed};
use crate::code::{BlockIndex, Code, Collective, ImageOp, Reconvergence, Reg, Region, RegionIndex, Step};
use crate::graph;
use crate::value::Know;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;
use std::rc::Rc;

/// What the paths from one branch may do.
#[derive(Default)]
pub struct Doubt {
    /// The first block that they all reach. `None` if they meet only by returning.
    pub join: Option<BlockIndex>,
    registers: Vec<Range<usize>>,
    regions: Vec<RegionIndex>,
    /// The subgroup operations on them.
    collectives: Vec<u32>,
    /// Whether they may meet in different iterations of a loop.
    shifts_iterations: bool,
    /// Whether one of them continues or returns.
    exits_early: bool,
    writes_images: bool,
    discards: bool,
    /// Something that all must reach and only some might, such as a barrier, or an instruction that cannot be decoded.
    spoils_all: bool,
}

#[derive(Default)]
pub struct Doubts {
    by_branch: FxHashMap<BlockIndex, Rc<Doubt>>,
    /// For each function, by its first block, the immediate post-dominators of its blocks.
    joins: FxHashMap<BlockIndex, Vec<Option<u32>>>,
    /// The subgroup operations that some invocation of this workgroup may or may not have come to.
    collectives: FxHashSet<u32>,
    /// Whether one may be in another iteration of a loop than this run has it in.
    pub shift_iterations: bool,
}

impl Doubts {
    pub fn start_group(&mut self) {
        self.collectives.clear();
        self.shift_iterations = false;
    }

    /// Whether, on another driver, more invocations may take part in a collective.
    pub fn may_join(&self, collective: u32) -> bool {
        self.collectives.contains(&collective)
    }

    fn at(&mut self, code: &Code, branch: BlockIndex) -> Rc<Doubt> {
        if let Some(doubt) = self.by_branch.get(&branch) {
            return doubt.clone();
        }
        let function = &code.functions[code.functions.partition_point(|function| function.end <= branch)];
        let joins = self.joins.entry(function.start).or_insert_with(|| post_dominators(code, function));
        let join = joins[(branch - function.start) as usize].map(|join| function.start + join);
        let doubt = Rc::new(Doubt::new(code, branch, join.filter(|join| function.contains(join))));
        self.by_branch.insert(branch, doubt.clone());
        doubt
    }
}

/// The node after the last block stands for leaving the function.
fn post_dominators(code: &Code, function: &Range<BlockIndex>) -> Vec<Option<u32>> {
    let exit = function.len() as u32;
    let successors = function.clone().map(|block| match &code.blocks[block as usize].successors[..] {
        [] => vec![exit],
        successors => successors.iter().map(|successor| successor - function.start).collect(),
    });
    graph::immediate_dominators(&graph::reversed(&successors.chain([Vec::new()]).collect::<Vec<_>>()), exit)
}

impl Doubt {
    fn new(code: &Code, branch: BlockIndex, join: Option<BlockIndex>) -> Doubt {
        let mut doubt = Doubt { join, ..Doubt::default() };
        let steps = |block: BlockIndex| {
            let range = &code.blocks[block as usize].steps;
            &code.steps[range.start as usize..range.end as usize]
        };
        let mut pending = code.blocks[branch as usize].successors.to_vec();
        // The steps after the branch itself are the moves for the phis of its targets.
        let edges = steps(branch).iter().skip_while(|step| !matches!(step, Step::Branch { .. } | Step::Switch { .. }));
        edges.for_each(|step| doubt.note(code, step, &mut pending));
        let mut seen: FxHashSet<BlockIndex> = join.into_iter().collect();
        while let Some(block) = pending.pop() {
            if seen.insert(block) {
                pending.extend(&code.blocks[block as usize].successors);
                steps(block).iter().for_each(|step| doubt.note(code, step, &mut pending));
            }
        }
        doubt.shifts_iterations = join.is_some_and(|join| {
            let around = code.constructs.iter().filter(|each| each.is_loop && each.blocks.contains(&join));
            around.map(|each| each.blocks.start).any(|header| header != join && seen.contains(&header))
        });
        if doubt.regions.contains(&0) {
            doubt.regions.extend(&code.escaping);
        }
        doubt.regions.sort_unstable();
        doubt.regions.dedup();
        doubt.regions.retain(|&region| match code.regions[region as usize] {
            Region::Private { base, len } => {
                doubt.registers.push(base.span(len));
                false
            }
            _ => true,
        });
        doubt.registers.sort_unstable_by_key(|range| range.start);
        doubt.registers.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            kept.end = if touches { kept.end.max(next.end) } else { kept.end };
            touches
        });
        doubt
    }

    fn note(&mut self, code: &Code, step: &Step, pending: &mut Vec<BlockIndex>) {
        let mut writes = |to: Reg, len: u32| self.registers.push(to.span(len));
        match *step {
            Step::Copy { to, len, .. } | Step::Undefine { to, len } | Step::Select { to, len, .. } => writes(to, len),
            Step::Int { to, .. } | Step::Float { to, .. } | Step::IsHelper { to } => writes(to, 1),
            Step::Member { to, .. } | Step::Element { to, .. } | Step::ArrayLength { to, .. } => writes(to, 1),
            Step::Offset { to, .. } | Step::Resolve { to, .. } => writes(to, 1),
            Step::CopyBytes(index) => self.regions.push(code.copies[index as usize].target.root),
            Step::Load(access) => writes(access.value, access.len),
            Step::Store(access) => self.regions.push(access.root),
            Step::Atomic(index) => {
                let atomic = &code.atomics[index as usize];
                writes(atomic.result.reg, 1);
                self.regions.push(atomic.access.root);
                self.writes_images |= atomic.access.root == 0;
            }
            Step::Image(index) => match &code.images[index as usize] {
                image if image.op == ImageOp::Write => self.writes_images = true,
                image => writes(image.value.reg, image.len),
            },
            Step::Collective { collective, .. } => match code.collectives[collective as usize] {
                Collective::Derivative { to, len, .. } => writes(to, len),
                Collective::Subgroup { to, to_len, .. } => {
                    writes(to, to_len);
                    self.collectives.push(collective);
                }
                _ => self.spoils_all = true,
            },
            Step::Call { function, .. } => pending.push(code.functions[function as usize].start),
            Step::Reconvergence(Reconvergence::EarlyExit(_)) => self.exits_early = true,
            Step::Kill | Step::Demote => self.discards = true,
            Step::Unsupported(_) => self.spoils_all = true,
            _ => {}
        }
    }
}

impl Machine<'_> {
    #[inline(never)]
    pub(super) fn enter_doubt(&mut self, lane: &mut Lane, branch: BlockIndex) {
        self.doubtful = true;
        // The paths of an enclosing branch include this one's.
        if lane.doubt.is_some() {
            return;
        }
        let doubt = self.doubts.at(self.code, branch);
        self.all_unknown |= doubt.spoils_all;
        self.doubts.collectives.extend(&doubt.collectives);
        self.doubts.shift_iterations |= doubt.shifts_iterations;
        lane.may_discard |= doubt.discards;
        for store in 0..self.memory.stores.len() {
            let written = |&region: &RegionIndex| self.memory.may_reach(self.code, region, store);
            let is_image = self.memory.stores[store].image.is_some();
            if doubt.discards || (doubt.writes_images && is_image) || doubt.regions.iter().any(written) {
                self.taint(store);
            }
        }
        // Forgetting takes time, which must not be free.
        let forgotten = doubt.registers.iter().map(Range::len).sum::<usize>() + 16 * doubt.collectives.len();
        self.fuel_left = self.fuel_left.saturating_sub(forgotten as u64 / 256);
        lane.doubt = Some((doubt, lane.calls.len()));
    }
}

impl Lane {
    #[inline(never)]
    pub(super) fn leave_doubt(&mut self) {
        let Some((doubt, _)) = self.doubt.take() else { return };
        if doubt.exits_early {
            // It may have left early, so it need not have met any other again.
            self.early_exits = hashed(self.early_exits, !u64::from(self.lane_id));
        }
        for range in &doubt.registers {
            self.frame[range.clone()].iter_mut().for_each(|cell| cell.know = Know::Unknown);
        }
    }
}
