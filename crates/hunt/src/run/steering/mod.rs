//! Keeps known bugs and missing features from wasting a target's variants and new shaders.

mod census;
mod constructs;
mod kinds;

use std::time::Duration;

use generate::{Parts, Settings};
use rand::{Rng, RngExt};
use transform::{Kind, Step};

use constructs::AvoidedConstructs;
use kinds::AvoidedKinds;

/// Until a target has had this many variants, nearly everything is new and nothing stands out.
const WARM_UP: u64 = 30;

const MOST_STEPS: f64 = 1000.0;

#[derive(Default)]
pub(super) struct Steering {
    kinds: AvoidedKinds,
    variants: u64,
    smallness: Smallness,
    pub constructs: AvoidedConstructs,
    new_smallness: Smallness,
    /// A running mean of the time that it takes to pass a new original.
    usual_for_new: Duration,
}

/// A target stops at the first thing that it cannot do, so one that wastes many modules gets smaller ones: by a factor
/// of e to this power.
#[derive(Clone, Copy, Default)]
struct Smallness(f64);

impl Smallness {
    /// It settles where a quarter are wasted.
    fn observe(&mut self, is_wasted: bool) {
        self.0 = (self.0 + if is_wasted { 0.09 } else { -0.03 }).clamp(0.0, 2.5);
    }
}

/// On one variant.
#[derive(Default)]
pub(super) struct Restrictions {
    pub steps: Option<usize>,
    pub skipped: Vec<&'static Kind>,
}

impl Steering {
    /// `ceiling` is on the steps of a target that large variants slow down.
    pub fn restrictions(&self, ceiling: Option<u16>, rng: &mut impl Rng) -> Restrictions {
        if self.variants < WARM_UP {
            return Restrictions::default();
        }
        // A compiler that takes nearly everything shows more bugs on large variants.
        let most = ceiling.map(f64::from).or((self.smallness.0 > 0.5).then_some(MOST_STEPS));
        let steps = most.map(|most| most / (self.smallness.0 + 2.0 * rng.random::<f64>()).exp());
        Restrictions { steps: steps.map(|steps| steps as usize), skipped: self.kinds.draw(rng) }
    }

    /// `blamed` are the kinds of the case that the variant has repeated.
    pub fn observe(&mut self, steps: &[Step], is_wasted: bool, blamed: &[String]) {
        self.variants += 1;
        self.kinds.observe(&steps.iter().map(|step| step.kind().name()).collect(), is_wasted);
        self.kinds.blame(blamed);
        self.smallness.observe(is_wasted);
    }

    pub fn steer_new(&mut self, settings: &mut Settings, rng: &mut impl Rng) {
        settings.avoided = self.constructs.draw(rng);
        settings.parts = Parts::Filling((Settings::USUAL_SIZE as f64 / self.new_smallness.0.exp()) as usize);
    }

    /// Told of a new original, by whether it was wasted.
    pub fn observe_new(&mut self, is_wasted: bool) {
        self.new_smallness.observe(is_wasted);
    }

    pub fn time_new(&mut self, time: Duration) {
        self.usual_for_new = (7 * self.usual_for_new + time) / 8;
    }

    pub fn usual_for_new(&self) -> Duration {
        self.usual_for_new
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand_pcg::Pcg64Mcg;

    use super::*;

    fn sizes_after(is_wasted: bool, ceiling: Option<u16>) -> Vec<Option<usize>> {
        let (mut steering, mut rng) = (Steering::default(), Pcg64Mcg::seed_from_u64(1));
        (0..2 * WARM_UP).for_each(|_| steering.observe(&[], is_wasted, &[]));
        (0..300).map(|_| steering.restrictions(ceiling, &mut rng).steps).collect()
    }

    #[test]
    fn a_target_that_wastes_variants_gets_smaller_ones() {
        assert!(sizes_after(true, None).iter().all(|steps| matches!(steps, Some(10..100))));
        assert!(sizes_after(false, None).iter().all(Option::is_none));
        assert!(sizes_after(false, Some(1000)).iter().all(|steps| matches!(steps, Some(135..=1000))));
    }
}
