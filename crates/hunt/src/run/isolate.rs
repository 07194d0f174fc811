//! Finds the pass at which a list of them first goes wrong.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use super::quarry::Quarry;
use super::worker::Worker;
use crate::Result;
use crate::finding::Case;
use crate::lab::Experiment;
use crate::target::Tool;

/// How much likelier each failure makes it that a list fails at the same place again.
const WEIGHT_OF_A_FAILURE: u64 = 16;

/// How often lists have first failed at each pass, by its position. Most failures are repeats, so those come first.
#[derive(Default)]
pub(super) struct Suspects(HashMap<(usize, String), u64>);

impl Suspects {
    fn note(&mut self, prefix: &[String]) {
        if let Some(pass) = prefix.last() {
            *self.0.entry((prefix.len(), pass.clone())).or_default() += 1;
        }
    }

    /// The length of prefix to try next, when the shortest that fails has one of several `lengths`.
    fn halve(&self, list: &[String], lengths: RangeInclusive<usize>) -> usize {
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

impl Worker<'_> {
    /// Ends a list of passes with the first that goes wrong, in whatever way: later ones may only trip over its work.
    pub fn isolate_pass(&mut self, quarry: &Quarry, case: &mut Case) -> Result<()> {
        let Tool::SpirvOpt { passes, .. } = &case.target.tool else { return Ok(()) };
        let list = passes.spelled_out(&case.options).to_vec();
        // The shortest prefix that fails is at least `least` long. One past the list stands for the options as given.
        let (mut least, mut failing) = (0, list.len() + usize::from(list != case.options));
        while least < failing {
            let middle = quarry.learnt().suspects.halve(&list, least..=failing);
            match self.lab.judge(Experiment { options: &list[..middle], ..case.experiment() }, &case.variant)?.failure()
            {
                Some(failure) => (failing, case.options, case.failure) = (middle, list[..middle].to_vec(), failure),
                None => least = middle + 1,
            }
        }
        quarry.learnt().suspects.note(&case.options);
        Ok(())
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
