//! Keeps a known bug, or a missing feature, from eating a target's share of the hunt.

use std::collections::{BTreeMap, BTreeSet};

use rand::{Rng, RngExt};
use transform::{Kind, Step};

/// Even the worst kind is left in now and then, since it may lead to other bugs too.
const MOST_AVOIDED: f64 = 0.95;

/// How many standard errors apart two rates must be before the difference is believed.
const SIGNIFICANCE: f64 = 3.0;

/// What one target's variants have come to, by the kinds of step that they held.
#[derive(Default)]
pub(super) struct Avoidance {
    all: Rate,
    with_kind: BTreeMap<&'static str, Rate>,
    /// Repeats of the findings that are put down to a kind.
    blame: BTreeMap<&'static str, f64>,
}

#[derive(Clone, Copy, Default)]
struct Rate {
    variants: f64,
    /// Those that only showed a known bug, or were not supported.
    wasted: f64,
}

impl Avoidance {
    pub fn observe(&mut self, steps: &[Step], is_wasted: bool) {
        let kinds: BTreeSet<_> = steps.iter().map(|step| step.kind().name()).collect();
        self.observe_kinds(kinds, is_wasted);
    }

    fn observe_kinds(&mut self, kinds: impl IntoIterator<Item = &'static str>, is_wasted: bool) {
        let count = |rate: &mut Rate| {
            rate.variants += 1.0;
            rate.wasted += f64::from(u8::from(is_wasted));
        };
        count(&mut self.all);
        kinds.into_iter().for_each(|kind| count(self.with_kind.entry(kind).or_default()));
    }

    /// Told of a repeat of a finding that is put down to these kinds.
    pub fn blame(&mut self, kinds: &[String]) {
        for kind in kinds.iter().filter_map(|name| Kind::named(name)) {
            *self.blame.entry(kind.name()).or_default() += 1.0 / kinds.len() as f64;
        }
    }

    /// The kinds to leave out of one variant.
    pub fn draw_skipped(&self, rng: &mut impl Rng) -> Vec<&'static Kind> {
        Kind::all().filter(|kind| rng.random::<f64>() < self.avoidance(kind.name())).collect()
    }

    fn avoidance(&self, kind: &str) -> f64 {
        let Some(&with) = self.with_kind.get(kind) else { return 0.0 };
        // The share of its variants that a kind is known to waste, or that it wastes beyond those without it.
        let blamed = self.blame.get(kind).map_or(0.0, |blame| blame / (with.variants + 1.0));
        let without = Rate { variants: self.all.variants - with.variants, wasted: self.all.wasted - with.wasted };
        let (excess, overall) = (with.share() - without.share(), self.all.share());
        let error = (overall * (1.0 - overall) * (1.0 / with.variants + 1.0 / without.variants)).sqrt();
        let suspected = if excess > SIGNIFICANCE * error { excess / (1.0 - without.share()) } else { 0.0 };
        (4.0 * blamed).max(1.5 * suspected).min(MOST_AVOIDED)
    }
}

impl Rate {
    fn share(self) -> f64 {
        (self.wasted + 0.5) / (self.variants + 1.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_kind_that_wastes_variants_is_avoided() {
        let mut avoided = Avoidance::default();
        for turn in 0..200 {
            let kinds = [(turn % 2 == 0).then_some("load"), (turn % 3 == 0).then_some("store"), Some("split_block")];
            avoided.observe_kinds(kinds.into_iter().flatten(), turn % 2 == 0);
        }
        assert_eq!(["load", "store", "split_block"].map(|kind| avoided.avoidance(kind)), [MOST_AVOIDED, 0.0, 0.0]);

        (0..30).for_each(|_| avoided.blame(&["split_block".into()]));
        assert!((0.5..0.7).contains(&avoided.avoidance("split_block")));
    }
}
