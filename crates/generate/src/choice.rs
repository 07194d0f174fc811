//! Random choices that have names.
//!
//! Each shader leaves out many names and favours a few, since a bug tends to need a few things together, many times.
//! The names that were taken are the shader's constructs, which a hunt can blame and then avoid.

use ir::grammar::ExtSet;
use rand::SeedableRng;
use smallvec::SmallVec;
use spirv::GlslStd450Op;

use crate::Construct;
use crate::prelude::*;

pub(crate) type Rng = rand_pcg::Pcg64Mcg;

/// Beside this, a name that a shader leaves out has 1, and so is taken only where nothing else fits.
const PLAIN: u32 = 200;
const FAVOURED: u32 = 6 * PLAIN;
const PERCENT_FAVOURED: u64 = 12;

/// An option that is drawn by its name.
///
/// The name must not depend on the shader, and options that a compiler would treat alike should share one. The skew, the
/// blame for a bug and the list of what to avoid all go by the name alone.
pub(crate) trait Named {
    fn name(&self) -> Construct;

    /// Among the other options, before the shader's skew.
    fn weight(&self) -> u32 {
        1
    }
}

impl Named for Construct {
    fn name(&self) -> Construct {
        self
    }
}

impl Named for Op {
    fn name(&self) -> Construct {
        self.entry().expect("the generator's opcodes are in the grammar").name()
    }
}

impl Named for GlslStd450Op {
    fn name(&self) -> Construct {
        ExtSet::GlslStd450.instruction(*self as u32).expect("the set has it").name()
    }
}

impl<N: Named, T> Named for (N, T) {
    fn name(&self) -> Construct {
        self.0.name()
    }
}

/// A name, a weight, and what is chosen.
impl<T> Named for (Construct, u32, T) {
    fn name(&self) -> Construct {
        self.0
    }

    fn weight(&self) -> u32 {
        self.1
    }
}

/// The numbers for one purpose, which do not depend on how many another has drawn.
pub(crate) fn stream(seed: u64, purpose: u64) -> Rng {
    Rng::seed_from_u64(mix(mix(seed) ^ purpose))
}

/// It draws 32 bits, so that the choice is the same on every platform.
pub(crate) fn one_of<T: Clone>(rng: &mut Rng, options: &[T]) -> T {
    options[rng.random_range(0..options.len() as u32) as usize].clone()
}

/// The finaliser of SplitMix64.
fn mix(number: u64) -> u64 {
    let number = (number ^ number >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let number = (number ^ number >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    number ^ number >> 31
}

impl Generator<'_> {
    pub fn is_avoided(&self, name: Construct) -> bool {
        self.avoided.contains(name)
    }

    /// Records a construct that was not drawn by its name. `None` if it is avoided.
    pub fn take(&mut self, name: Construct) -> Option<()> {
        (!self.is_avoided(name)).then(|| self.constructs.push(name))
    }

    fn skew(&self, name: Construct) -> u32 {
        if self.is_avoided(name) {
            return 0;
        }
        let shader = mix(self.settings.seed);
        let percent_left_out = [0, 30, 50, 65][(shader % 4) as usize];
        match mix(name.bytes().fold(shader, |hash, byte| hash.rotate_left(7) ^ u64::from(byte))) % 100 {
            percent if percent < percent_left_out => 1,
            percent if percent < 100 - PERCENT_FAVOURED => PLAIN,
            _ => FAVOURED,
        }
    }

    /// Tries options in a random order until one gives something. One that gives `None` must have emitted nothing.
    pub fn first_that<T: Named, R>(
        &mut self,
        options: &[T],
        mut attempt: impl FnMut(&mut Self, &T) -> Option<R>,
    ) -> Option<R> {
        let mut made = None;
        self.draw_until(options.len(), &|at| (options[at].name(), options[at].weight()), &mut |g, at| {
            made = attempt(g, &options[at]);
            made.is_some()
        });
        made
    }

    /// Not generic, so that it is compiled once and not for each of a hundred choices.
    fn draw_until(
        &mut self,
        count: usize,
        option: &dyn Fn(usize) -> (&'static str, u32),
        fits: &mut dyn FnMut(&mut Self, usize) -> bool,
    ) {
        let mut weights: SmallVec<[u32; 32]> =
            (0..count).map(option).map(|(name, weight)| weight * self.skew(name)).collect();
        let mut total: u32 = weights.iter().sum();
        while total > 0 {
            let (mut rest, mut at) = (self.below(total), 0);
            while rest >= weights[at] {
                (rest, at) = (rest - weights[at], at + 1);
            }
            let (taken, emitted) = (self.constructs.len(), self.emitted());
            let (name, _) = option(at);
            self.constructs.push(name);
            if fits(self, at) {
                return;
            }
            debug_assert_eq!(emitted, self.emitted(), "{name} has left dead code");
            self.constructs.truncate(taken);
            total -= std::mem::take(&mut weights[at]);
        }
    }

    /// The first is taken if all are avoided.
    pub fn pick<T: Named + Copy>(&mut self, options: &[T]) -> T {
        self.first_that(options, |_, &option| Some(option)).unwrap_or(options[0])
    }

    /// True with about this chance over all shaders: never in some, and often in others.
    pub fn sometimes(&mut self, name: Construct, percent: u32) -> bool {
        let chance = (percent * self.skew(name) / PLAIN).min(percent.midpoint(100));
        self.chance(chance) && self.take(name).is_some()
    }

    /// The same for what needs a capability. If so, that is declared.
    pub fn sometimes_with(&mut self, capability: Capability, name: Construct, percent: u32) -> bool {
        self.allows(capability) && self.sometimes(name, percent) && self.require(&[capability]).is_some()
    }

    /// A choice with no name, which is neither skewed nor avoided. So are the next two.
    pub fn chance(&mut self, percent: u32) -> bool {
        self.below(100) < percent
    }

    pub fn below(&mut self, bound: u32) -> u32 {
        self.rng.random_range(0..bound)
    }

    pub fn any<T: Clone>(&mut self, options: &[T]) -> T {
        one_of(&mut self.rng, options)
    }
}
