//! Finds the constructs behind what wastes a target's new shaders, and leaves them out, so that one bug masks no other.

use std::collections::BTreeMap;

use generate::Construct;
use rand::{Rng, RngExt};

/// Each blame makes a construct this many times rarer.
const RARER: f64 = 2.0;
/// It becomes twice as common again in so many shaders. So a known bug settles at about one in as many, and a construct
/// that was blamed by chance comes back.
const RECOVERY: f64 = 600.0;

#[derive(Default)]
pub(super) struct Blame(BTreeMap<Construct, Record>);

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
        self.0.values_mut().for_each(|record| record.rarity = (record.rarity - 1.0 / RECOVERY).max(0.0));
        constructs.iter().for_each(|name| self.0.entry(name).or_default().shaders += 1.0);
        culprits.iter().for_each(|name| self.0.entry(name).or_default().wasted += 1.0);
        // What nearly every shader has is in every culprit too, and what was seen once may be there by chance.
        let suspicion = |name: &&Construct| self.0[*name].wasted / (self.0[*name].shaders + 2.0);
        if let Some(worst) = culprits.iter().max_by(|a, b| suspicion(a).total_cmp(&suspicion(b))) {
            self.0.entry(worst).or_default().rarity += 1.0;
        }
    }

    /// The constructs to leave out of one shader.
    pub fn draw_avoided(&self, rng: &mut impl Rng) -> Vec<Construct> {
        let blamed = self.0.iter().filter(|(_, record)| record.rarity > 0.0);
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
