//! Finds the constructs behind what wastes a target's new shaders, and leaves them out, so that one bug masks no other.

use std::collections::BTreeMap;

use generate::Construct;
use rand::{Rng, RngExt};

/// Each blame makes a construct this many times rarer.
const RARER: f64 = 2.0;
/// It becomes twice as common again in so many shaders. So a known bug settles at about one in as many, and a construct
/// that was blamed by chance comes back.
const RECOVERY: f64 = 600.0;
/// One culprit alone never reaches this.
const LEAST_SUSPICION: f64 = 1.0;

#[derive(Default)]
pub(super) struct Blame {
    all: Record,
    with: BTreeMap<Construct, Record>,
}

#[derive(Default)]
struct Record {
    shaders: f64,
    wasted: f64,
    /// It is allowed in one shader of `RARER` to this power.
    rarity: f64,
}

impl Blame {
    /// `culprits` are the constructs of the least of the shader that wastes it, if it was wasted.
    pub fn observe(&mut self, constructs: &[Construct], culprits: &[Construct]) {
        self.with.values_mut().for_each(|record| record.rarity = (record.rarity - 1.0 / RECOVERY).max(0.0));
        constructs.iter().for_each(|name| self.with.entry(name).or_default().shaders += 1.0);
        culprits.iter().for_each(|name| self.with.entry(name).or_default().wasted += 1.0);
        self.all.shaders += 1.0;
        self.all.wasted += f64::from(!culprits.is_empty());
        let suspects = culprits.iter().map(|&name| (name, self.suspicion(name)));
        let worst = suspects.max_by(|a, b| a.1.total_cmp(&b.1)).filter(|&(_, suspicion)| suspicion > LEAST_SUSPICION);
        if let Some((name, _)) = worst {
            self.with.entry(name).or_default().rarity += 1.0;
        }
    }

    /// By how many standard errors it has been in more culprits than its share. What nearly every shader has is in
    /// nearly every culprit too, and what was in one may be there by chance.
    fn suspicion(&self, name: Construct) -> f64 {
        let Record { shaders, wasted, .. } = self.with[name];
        let expected = shaders * self.all.wasted / self.all.shaders;
        (wasted - expected) / (expected + 1.0).sqrt()
    }

    /// The constructs to leave out of one shader.
    pub fn draw_avoided(&self, rng: &mut impl Rng) -> Vec<Construct> {
        let blamed = self.with.iter().filter(|(_, record)| record.rarity > 0.0);
        blamed.filter(|(_, record)| rng.random::<f64>() > RARER.powf(-record.rarity)).map(|(&name, _)| name).collect()
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand_pcg::Pcg64Mcg;

    use super::*;

    #[test]
    fn the_construct_behind_a_bug_becomes_rare_and_the_others_stay() {
        let (mut blame, mut rng) = (Blame::default(), Pcg64Mcg::seed_from_u64(1));
        let chances = [("constants", 1.0), ("OpSMod", 0.4), ("do-while", 0.4), ("OpBitCount", 0.05)];
        let (mut wasted, mut with_loops) = (0, 0);
        for _ in 0..3000 {
            let avoided = blame.draw_avoided(&mut rng);
            let drawn = chances.iter().filter(|(name, chance)| rng.random_bool(*chance) && !avoided.contains(name));
            let constructs = Vec::from_iter(drawn.map(|(name, _)| *name));
            let is_wasted = constructs.contains(&"OpSMod");
            blame.observe(&constructs, if is_wasted { &constructs } else { &[] });
            wasted += u32::from(is_wasted);
            with_loops += u32::from(constructs.contains(&"do-while"));
        }
        assert!((5..30).contains(&wasted), "{wasted} of the 1,200 that would have it");
        assert!(with_loops > 1000, "{with_loops}");
    }
}
