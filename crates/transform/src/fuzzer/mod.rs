//! Choosing steps at random. This is the only place where random numbers are drawn.

mod on_demand;
mod sampling;
mod schedule;
mod settings;
mod sites;

use std::ops::{Deref, RangeInclusive};

use ir::Id;
use rand::seq::SliceRandom;
use rand::{Rng, RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use crate::wire::{Fresh, Pair};
use crate::{Context, Hazards, Kind, Step, Transformation};
use sampling::Pools;
pub use schedule::{Variant, fuzz, fuzz_checked};
pub use settings::{Donors, Settings, Strategy};

/// A percentage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Chance(pub u32);

/// Sweeps the module and tries steps of one family at random sites.
pub(crate) struct Pass {
    pub name: &'static str,
    /// The kinds that it exists to make. It is left out if none of them is allowed.
    pub makes: &'static [&'static Kind],
    /// The range from which a run draws the chance that it hands to `run`.
    pub rate: RangeInclusive<u32>,
    /// The names of the passes that build on its work.
    pub follow_ups: &'static [&'static str],
    pub run: fn(&mut Fuzzer, Chance),
}

/// One run. It reads as the [`Context`], which only [`Fuzzer::attempt`] changes.
pub(crate) struct Fuzzer<'a> {
    cx: Context,
    pub settings: &'a Settings<'a>,
    rng: Pcg64Mcg,
    steps: Vec<Step>,
    next_id: Id,
    /// The number of steps at which the running pass stops.
    pass_limit: usize,
    /// The number of steps past which nothing is applied at all.
    hard_limit: usize,
    /// The [age](ir::Module::age) of the module at which the running pass stops.
    age_limit: usize,
    /// Set while a pass asks for a type, constant or variable that it needs.
    on_demand: bool,
    chances: Vec<(&'static str, Chance)>,
    pools: Pools,
}

impl Deref for Fuzzer<'_> {
    type Target = Context;

    #[inline]
    fn deref(&self) -> &Context {
        &self.cx
    }
}

impl<'a> Fuzzer<'a> {
    /// The gap that keeps new ids apart from the original's, for the reader's sake.
    const ID_GAP: u32 = 100;

    pub fn new(cx: Context, settings: &'a Settings<'a>) -> Self {
        Fuzzer {
            next_id: Id(cx.bound() + Self::ID_GAP),
            pools: Pools::default(),
            // One seed picks other passes for each module, so a batch of modules tries many more mixes.
            rng: Pcg64Mcg::seed_from_u64(settings.seed ^ u64::from(cx.bound()) << 40),
            cx,
            settings,
            steps: Vec::new(),
            pass_limit: usize::MAX,
            hard_limit: usize::MAX,
            age_limit: usize::MAX,
            on_demand: false,
            chances: Vec::new(),
        }
    }

    /// Applies and records the step, if it fits, is sound and is of an allowed kind.
    pub fn attempt(&mut self, step: impl Transformation) -> bool {
        self.attempt_step(Step::new(step))
    }

    fn attempt_step(&mut self, step: Step) -> bool {
        let is_applied = self.steps.len() < self.hard_limit
            && self.settings.allows(step.kind(), self.on_demand)
            && step.attempt_with(Hazards::default(), &mut self.cx, &|_| false).is_applied();
        self.steps.extend(is_applied.then_some(step));
        is_applied
    }

    /// [`Fuzzer::attempt`], for a pass that cannot go on at this site without the step.
    pub fn apply(&mut self, step: impl Transformation) -> Option<()> {
        self.attempt(step).then_some(())
    }

    /// Whether the module has the capability, or a step may add it.
    pub fn may_use(&self, capability: spirv::Capability) -> bool {
        self.has_capability(capability) || self.settings.features.has_capability(capability)
    }

    /// Whether the running pass has had its share. The `for_each` methods ask by themselves.
    pub fn is_spent(&self) -> bool {
        self.steps.len() >= self.pass_limit || self.age() >= self.age_limit
    }

    /// The steps applied so far.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// An id that no other step of this run is given.
    pub fn fresh_id(&mut self) -> Fresh {
        self.next_id.0 += 1;
        Fresh(Id(self.next_id.0 - 1))
    }

    pub fn fresh_id_list(&mut self, count: usize) -> Vec<Fresh> {
        (0..count).map(|_| self.fresh_id()).collect()
    }

    /// A message's map with a fresh id for each key.
    pub fn fresh_id_map(&mut self, keys: Vec<Id>) -> Vec<Pair<Id, Fresh>> {
        keys.into_iter().map(|first| Pair { first, second: self.fresh_id() }).collect()
    }

    /// The chance of this name: drawn from the range when first asked for, and kept for the run.
    pub fn chance(&mut self, name: &'static str, range: RangeInclusive<u32>) -> Chance {
        if let Some(&(_, chance)) = self.chances.iter().find(|(known, _)| *known == name) {
            return chance;
        }
        let chance = Chance(self.between(range));
        self.chances.push((name, chance));
        chance
    }

    #[inline]
    pub fn roll(&mut self, Chance(percent): Chance) -> bool {
        self.below(100) < percent as usize
    }

    pub fn coin(&mut self) -> bool {
        self.rng.random()
    }

    pub fn random_word(&mut self) -> u32 {
        self.rng.next_u32()
    }

    /// Uniform below `count`, which is not 0.
    #[inline]
    pub fn below(&mut self, count: usize) -> usize {
        self.rng.random_range(0..count as u32) as usize
    }

    pub fn between(&mut self, range: RangeInclusive<u32>) -> u32 {
        self.rng.random_range(range)
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> Option<T> {
        (!items.is_empty()).then(|| items[self.below(items.len())])
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        items.shuffle(&mut self.rng);
    }

    /// Each of 0 to `count - 1` once.
    pub fn permutation(&mut self, count: usize) -> Vec<u32> {
        let mut order: Vec<u32> = (0..count as u32).collect();
        self.shuffle(&mut order);
        order
    }
}
