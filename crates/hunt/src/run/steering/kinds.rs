//! Finds the kinds of step behind what wastes a target's variants, and leaves them out.

use std::collections::{BTreeMap, BTreeSet};

use rand::{Rng, RngExt};
use transform::Kind;

use super::census::Census;

/// Even the worst kind is left in now and then, since it may lead to other bugs too.
const MOST_AVOIDED: f64 = 0.95;

/// How many standard errors apart two rates must be before the difference is believed.
const SIGNIFICANCE: f64 = 3.0;

/// What one target's variants have come to, by the kinds of step that they held.
#[derive(Default)]
pub(super) struct AvoidedKinds {
    tried: Census,
    /// Those that only showed a known bug, or were not supported.
    wasted: Census,
    /// Repeats of the findings that are put down to a kind.
    blame: BTreeMap<&'static str, f64>,
}

impl AvoidedKinds {
    /// Told of a variant with steps of these kinds.
    pub fn observe(&mut self, kinds: &BTreeSet<&'static str>, is_wasted: bool) {
        self.tried.add(kinds);
        if is_wasted {
            self.wasted.add(kinds);
        }
    }

    /// Told of a repeat of a finding that is put down to these kinds.
    pub fn blame(&mut self, kinds: &[String]) {
        for kind in kinds.iter().filter_map(|name| Kind::named(name)) {
            *self.blame.entry(kind.name()).or_default() += 1.0 / kinds.len() as f64;
        }
    }

    /// The kinds to leave out of one variant.
    pub fn draw(&self, rng: &mut impl Rng) -> Vec<&'static Kind> {
        Kind::all().filter(|kind| rng.random::<f64>() < self.avoidance(kind.name())).collect()
    }

    fn avoidance(&self, kind: &str) -> f64 {
        let (with, wasted_with) = (self.tried.with(kind), self.wasted.with(kind));
        if with == 0.0 {
            return 0.0;
        }
        // The share of its variants that a kind is known to waste, or that it wastes beyond those without it.
        let blamed = self.blame.get(kind).map_or(0.0, |blame| blame / (with + 1.0));
        let share = |wasted: f64, tried: f64| (wasted + 0.5) / (tried + 1.0);
        let (without, overall) = (self.tried.all - with, share(self.wasted.all, self.tried.all));
        let share_without = share(self.wasted.all - wasted_with, without);
        let excess = share(wasted_with, with) - share_without;
        let error = (overall * (1.0 - overall) * (1.0 / with + 1.0 / without)).sqrt();
        let suspected = if excess > SIGNIFICANCE * error { excess / (1.0 - share_without) } else { 0.0 };
        (4.0 * blamed).max(1.5 * suspected).min(MOST_AVOIDED)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_kind_that_wastes_variants_is_avoided() {
        let mut avoided = AvoidedKinds::default();
        for turn in 0..200 {
            let kinds = [(turn % 2 == 0).then_some("load"), (turn % 3 == 0).then_some("store"), Some("split_block")];
            avoided.observe(&kinds.into_iter().flatten().collect(), turn % 2 == 0);
        }
        assert_eq!(["load", "store", "split_block"].map(|kind| avoided.avoidance(kind)), [MOST_AVOIDED, 0.0, 0.0]);

        (0..30).for_each(|_| avoided.blame(&["split_block".into()]));
        assert!((0.5..0.7).contains(&avoided.avoidance("split_block")));
    }
}
