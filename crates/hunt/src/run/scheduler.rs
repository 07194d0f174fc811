//! Which shader meets which target next.

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use ir::TargetEnv;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64Mcg;

use super::shares::Shares;
use super::steering::Steering;
use super::{Plan, Shard};
use crate::source::Original;
use crate::target::Options;

pub(super) struct Scheduler {
    seed: u64,
    shard: Shard,
    most_variants: Option<u64>,
    /// The order in which sources take their turns.
    order: Vec<usize>,
    position: AtomicU64,
    /// Variants begun by this run.
    begun: AtomicU64,
    /// One for each target.
    lanes: Vec<Mutex<Lane>>,
}

#[derive(Default)]
pub(super) struct Lane {
    pub steering: Steering,
    pub shares: Shares,
    /// The next mutant may take code from it.
    pub last_parent: Option<Arc<Original>>,
    /// What it has had of the hunt. Triage counts, so one whose failures pile up gets fewer turns, and not the others.
    pub spent: Duration,
    /// What each mode has had of its turns.
    pub spent_on: HashMap<Options, Duration>,
    /// By source and member. They hold for one of the target's epochs.
    pub standings: HashMap<(usize, usize), Standing>,
    pub epoch: u64,
    /// How many sources have no member left.
    pub left_out: usize,
    /// The longest that an unchanged shader took.
    pub slowest: Option<Duration>,
    /// How many shaders were put off for being slow, before there was a time to judge them against.
    pub put_off: usize,
}

/// How a target does on an unchanged shader.
#[derive(Clone)]
pub(super) enum Standing {
    /// A thread is finding out.
    Pending,
    Usable(TargetEnv, Vec<Usable>),
    LeftOut,
}

/// A mode in which an unchanged shader passes.
#[derive(Clone)]
pub(super) struct Usable {
    pub mode: Options,
    /// The longest that it took.
    pub usual: Duration,
    /// The sets of its inputs on which it does. Never empty.
    pub sets: Vec<usize>,
}

impl Scheduler {
    pub fn new(plan: &Plan, seed: u64, positions: &BTreeMap<String, u64>) -> Scheduler {
        let mut order = Vec::from_iter(0..plan.originals.count());
        order.shuffle(&mut Pcg64Mcg::seed_from_u64(seed));
        Scheduler {
            seed,
            shard: plan.shard,
            most_variants: plan.variants,
            order,
            position: positions.get(&position_key(seed, plan.shard)).copied().unwrap_or(0).into(),
            begun: 0.into(),
            lanes: plan.targets.iter().map(|_| Mutex::default()).collect(),
        }
    }

    /// It is locked before the target's shared state and before the ledger, never after.
    pub fn lane(&self, target: usize) -> MutexGuard<'_, Lane> {
        self.lanes[target].lock().unwrap()
    }

    /// Where the next run of this seed and shard goes on.
    pub fn position(&self) -> (String, u64) {
        (position_key(self.seed, self.shard), self.position.load(Ordering::Relaxed))
    }

    /// The next source, a number that goes up by one with each of its turns, and the seed of the variant.
    pub fn next_turn(&self) -> (usize, u64, u64) {
        let (position, Shard { index, count }) = (self.position.fetch_add(1, Ordering::Relaxed), self.shard);
        let shaders = self.order.len() as u64;
        let shader = self.order[(position.wrapping_add(index * shaders / count) % shaders) as usize];
        // Hunts with seeds that are close must not meet each other's variants.
        let offset = position.wrapping_mul(count).wrapping_add(index);
        let turn = (position / shaders).wrapping_add(self.seed).wrapping_add(index).wrapping_add(shader as u64);
        (shader, turn, self.seed.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(offset))
    }

    /// The target that has had least time. With a number of variants to make, every target, so that no clock decides.
    pub fn due(&self) -> Vec<usize> {
        let active = (0..self.lanes.len()).filter(|&target| !self.is_exhausted(target));
        match self.most_variants {
            Some(_) => active.collect(),
            None => active.min_by_key(|&target| self.lane(target).spent).into_iter().collect(),
        }
    }

    /// Counts a variant against the plan, unless that is used up.
    pub fn begin_variant(&self) -> bool {
        let within_plan =
            |begun: u64| Some(begun + 1).filter(|&begun| self.most_variants.is_none_or(|most| begun <= most));
        self.begun.fetch_update(Ordering::Relaxed, Ordering::Relaxed, within_plan).is_ok()
    }

    fn is_exhausted(&self, target: usize) -> bool {
        self.lane(target).left_out == self.order.len()
    }

    pub fn is_over(&self) -> bool {
        self.most_variants.is_some_and(|most| self.begun.load(Ordering::Relaxed) >= most) || self.due().is_empty()
    }

    pub fn has_had_nothing(&self) -> bool {
        self.begun.load(Ordering::Relaxed) == 0 && self.due().is_empty()
    }
}

fn position_key(seed: u64, shard: Shard) -> String {
    format!("{seed} {}/{}", shard.index, shard.count)
}
