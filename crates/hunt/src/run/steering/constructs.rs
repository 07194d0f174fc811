//! Finds the constructs behind what wastes a target's new shaders, and leaves them out, so that one bug masks no other.

use std::collections::{BTreeMap, HashMap};

use generate::Construct;
use rand::{Rng, RngExt};

use super::census::Census;
use crate::FailureKind;
use crate::verdict::Verdict;

/// Each blame makes a construct this many times rarer.
const RARER: f64 = 2.0;
/// A refusal counts as this much of a blame. It takes less time than a pass, and what is left out may hide other bugs.
const REFUSAL: f64 = 0.25;
/// A construct becomes twice as common again in so many shaders. So a known bug settles at about one in as many, and what
/// was blamed by chance comes back.
const RECOVERY: f64 = 600.0;
/// A construct is a suspect if it is this many times as common in culprits as in shaders that pass. So one that most
/// of those have never is. A stage is one only where nearly all its shaders are wasted, and is then left out as a whole.
const LEAST_EXCESS: f64 = 2.0;

#[derive(Default)]
pub(in crate::run) struct AvoidedConstructs {
    passed: Census,
    /// By what the target has said of them.
    culprits: HashMap<String, Census>,
    /// Each is allowed in one shader of `RARER` to this power.
    rarity: BTreeMap<Construct, f64>,
}

impl AvoidedConstructs {
    /// Told of a shader that has passed, or of some parts of one.
    pub fn acquit(&mut self, constructs: &[Construct]) {
        self.passed.add(constructs);
    }

    /// Told of the least of a shader that wastes it.
    pub fn accuse(&mut self, constructs: &[Construct], verdict: &Verdict) {
        let (why, weight) = match verdict {
            Verdict::Unsupported(why) => (why.clone(), REFUSAL),
            Verdict::Failed(failure) if failure.kind() == FailureKind::Rejected => {
                (failure.symptom.to_string(), REFUSAL)
            }
            Verdict::Failed(failure) => (format!("{} {}", failure.kind(), failure.symptom), 1.0),
            Verdict::Passed(_) | Verdict::Cancelled => return,
        };
        let (culprits, passed) = (self.culprits.entry(why).or_default(), &self.passed);
        culprits.add(constructs);
        let excess = |name| (culprits.with(name) / culprits.all) / ((passed.with(name) + 1.0) / (passed.all + 2.0));
        // What was in one may be there by chance.
        let suspects = constructs.iter().filter(|&&name| culprits.with(name) > 1.0 && excess(name) >= LEAST_EXCESS);
        if let Some(name) = suspects.max_by(|a, b| excess(a).total_cmp(&excess(b))) {
            *self.rarity.entry(name).or_default() += weight;
        }
    }

    /// The constructs to leave out of the next shader.
    pub fn draw(&mut self, rng: &mut impl Rng) -> Vec<Construct> {
        self.rarity.values_mut().for_each(|rarity| *rarity -= 1.0 / RECOVERY);
        self.rarity.retain(|_, rarity| *rarity > 0.0);
        let avoided = self.rarity.iter().filter(|(_, rarity)| rng.random::<f64>() > RARER.powf(-**rarity));
        avoided.map(|(&name, _)| name).collect()
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand_pcg::Pcg64Mcg;

    use super::*;
    use crate::evidence::{Message, Symptom};
    use crate::verdict::Failure;

    fn crash_on(bug: Construct) -> Verdict {
        Failure::new(Symptom::saying(FailureKind::Crash, Message { text: bug.into(), line: None }), String::new())
            .into()
    }

    /// How many of 3,000 shaders are wasted, have loops, and are compute shaders. Each bug `needs` a second construct.
    fn counts(bugs: &[Construct], needs: Construct) -> [usize; 3] {
        let (mut steering, mut rng, mut counts) = (AvoidedConstructs::default(), Pcg64Mcg::seed_from_u64(1), [0; 3]);
        let harmless = [("constants", 1.0), ("compute", 0.7), ("do-while", 0.4), ("OpBitCount", 0.05)];
        let chances = Vec::from_iter(harmless.into_iter().chain(bugs.iter().map(|&name| (name, 0.3))));
        for _ in 0..3000 {
            let avoided = steering.draw(&mut rng);
            let drawn = chances.iter().filter(|(name, chance)| rng.random_bool(*chance) && !avoided.contains(name));
            let constructs = Vec::from_iter(drawn.map(|(name, _)| *name));
            let bug = bugs.iter().find(|bug| constructs.contains(bug)).filter(|_| constructs.contains(&needs));
            match bug {
                Some(bug) => steering.accuse(&constructs, &crash_on(bug)),
                None => steering.acquit(&constructs),
            }
            let has = [bug.is_some(), constructs.contains(&"do-while"), constructs.contains(&"compute")];
            counts.iter_mut().zip(has).for_each(|(count, has)| *count += usize::from(has));
        }
        counts
    }

    #[test]
    fn the_construct_behind_a_bug_becomes_rare_and_the_others_stay() {
        let [wasted, with_loops, compute] = counts(&["OpSMod"], "compute");
        assert!((5..30).contains(&wasted), "{wasted} of the 630 that would show it");
        assert!(with_loops > 1000 && compute > 2000, "{with_loops}, {compute}");
    }

    #[test]
    fn so_it_is_where_most_shaders_are_wasted_at_first() {
        let [wasted, with_loops, compute] = counts(&["a", "b", "c", "d", "e", "f", "g", "h", "i", "j"], "constants");
        assert!(wasted < 250, "{wasted} of the 2,900 that would show one");
        assert!(with_loops > 1000 && compute > 2000, "{with_loops}, {compute}");
    }
}
