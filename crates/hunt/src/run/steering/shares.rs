//! Shares out effort evenly, but for a larger share to whatever has lately found a bug.

use std::collections::HashMap;
use std::hash::Hash;

/// However fruitful one is, the others may hold the bugs that matter most.
const LARGEST_SHARE: f64 = 4.0;

/// Whichever has been charged least is next.
#[derive(Default)]
pub(in crate::run) struct Account {
    spent: f64,
    /// What it has spent, each part divided by the share that it had then.
    charged: f64,
    /// Each counts for less the more has been spent since.
    findings: f64,
}

impl Account {
    pub fn charged(&self) -> f64 {
        self.charged
    }

    pub fn charge(&mut self, cost: f64, has_found: bool) {
        self.charged += cost / (1.0 + self.findings).min(LARGEST_SHARE);
        let before = self.spent;
        self.spent += cost;
        // Bugs get rarer as a hunt goes on, so a late one is remembered for longer.
        self.findings *= (before / self.spent.max(f64::MIN_POSITIVE)).powi(3);
        self.findings += f64::from(u8::from(has_found));
    }
}

/// For accounts that come round by turns, and sit one out while they are ahead.
pub(super) struct Shares<K> {
    accounts: HashMap<K, Account>,
    total: f64,
}

impl<K> Default for Shares<K> {
    fn default() -> Shares<K> {
        Shares { accounts: HashMap::new(), total: 0.0 }
    }
}

impl<K: Hash + Eq> Shares<K> {
    pub fn charge(&mut self, key: K, cost: f64, has_found: bool) {
        let account = self.accounts.entry(key).or_default();
        self.total -= account.charged;
        account.charge(cost, has_found);
        self.total += account.charged;
    }

    pub fn is_due(&self, key: &K) -> bool {
        self.accounts.get(key).is_none_or(|account| account.charged * self.accounts.len() as f64 <= 1.1 * self.total)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many of 1,000 rounds each of two takes part in.
    fn turns(costs: [f64; 2], finds: [bool; 2]) -> [u32; 2] {
        let (mut shares, mut turns) = (Shares::default(), [0; 2]);
        for key in (0..2).cycle().take(2000) {
            if shares.is_due(&key) {
                shares.charge(key, costs[key], finds[key]);
                turns[key] += 1;
            }
        }
        turns
    }

    #[test]
    fn the_cheap_and_the_fruitful_get_more_turns_and_none_starves() {
        assert_eq!(turns([1.0, 1.0], [false, false]), [1000, 1000]);
        for [favoured, other] in [turns([1.0, 4.0], [false, false]), turns([1.0, 1.0], [true, false])] {
            assert!(favoured > 990 && (250..350).contains(&other), "{favoured} and {other}");
        }
    }
}
