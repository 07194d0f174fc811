//! Where lists of passes have gone wrong before, which makes it quick to find where the next does.

use std::collections::HashMap;
use std::ops::RangeInclusive;

/// How much likelier each failure makes it that a list fails at the same place again.
const WEIGHT_OF_A_FAILURE: u64 = 16;

/// How often lists have first failed at each pass, by its position. Most failures are repeats, so those come first.
#[derive(Default)]
pub(crate) struct Suspects(HashMap<(usize, String), u64>);

impl Suspects {
    pub fn note(&mut self, prefix: &[String]) {
        if let Some(pass) = prefix.last() {
            *self.0.entry((prefix.len(), pass.clone())).or_default() += 1;
        }
    }

    /// The length of prefix to try next, when the shortest that fails has one of several `lengths`.
    pub fn halve(&self, list: &[String], lengths: RangeInclusive<usize>) -> usize {
        let weight = |length: usize| {
            let pass = length.checked_sub(1).and_then(|last| list.get(last));
            1 + WEIGHT_OF_A_FAILURE * pass.and_then(|pass| self.0.get(&(length, pass.clone()))).unwrap_or(&0)
        };
        let (total, mut so_far) = (lengths.clone().map(weight).sum::<u64>(), 0);
        let imbalance = |&length: &usize| {
            so_far += weight(length);
            total.abs_diff(2 * so_far)
        };
        (*lengths.start()..*lengths.end()).min_by_key(imbalance).unwrap_or(*lengths.start())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many prefixes are tried to find that the shortest failing one has this length.
    fn tries(suspects: &Suspects, list: &[String], shortest: usize) -> usize {
        let (mut least, mut failing, mut tries) = (0, list.len(), 0);
        while least < failing {
            match suspects.halve(list, least..=failing) {
                middle if middle >= shortest => failing = middle,
                middle => least = middle + 1,
            }
            tries += 1;
        }
        assert_eq!(failing, shortest);
        tries
    }

    #[test]
    fn a_pass_that_has_failed_before_is_found_sooner_and_any_other_still_is() {
        let (list, mut suspects) = (Vec::from_iter((0..63).map(|pass| format!("--{pass}"))), Suspects::default());
        assert!((0..=63).all(|shortest| tries(&suspects, &list, shortest) == 6));
        (0..10).for_each(|_| suspects.note(&list[..20]));
        assert_eq!(tries(&suspects, &list, 20), 2);
        assert!((0..=63).all(|shortest| tries(&suspects, &list, shortest) <= 8));
    }
}
