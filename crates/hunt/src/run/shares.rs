//! Shares a target's time between given shaders and new ones, by the findings that each has brought of late.

use std::time::Duration;

use crate::source::Origin;

/// What each finding leaves of the past. So about the last ten count, however long they took to come.
const KEPT: f64 = 0.9;

#[derive(Default)]
pub(super) struct Shares {
    given: Share,
    new: Share,
    /// How many of the target's findings have been counted.
    counted: usize,
}

#[derive(Default)]
struct Share {
    seconds: f64,
    findings: f64,
}

impl Share {
    fn weight(&self) -> f64 {
        (1.0 + self.findings).sqrt()
    }
}

impl Shares {
    /// Time goes as the findings in a second, and so as the root of the findings: by their number, a source would lose
    /// time for having had little. Neither ever has less than about a quarter.
    /// `findings` are all that this run has had, in order.
    pub fn is_new_due(&mut self, findings: &[Origin]) -> bool {
        self.catch_up(findings);
        self.new.seconds * self.given.weight() < self.given.seconds * self.new.weight()
    }

    pub fn charge(&mut self, is_new: bool, time: Duration) {
        self.of(is_new).seconds += time.as_secs_f64();
    }

    fn catch_up(&mut self, findings: &[Origin]) {
        for &origin in &findings[std::mem::replace(&mut self.counted, findings.len())..] {
            for share in [&mut self.given, &mut self.new] {
                *share = Share { seconds: KEPT * share.seconds, findings: KEPT * share.findings };
            }
            self.of(origin != Origin::Given).findings += 1.0;
        }
    }

    fn of(&mut self, is_new: bool) -> &mut Share {
        if is_new { &mut self.new } else { &mut self.given }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn turns_for_new(findings: &[Origin]) -> usize {
        let mut shares = Shares::default();
        let take_turn = |_: &u32| {
            let is_new = shares.is_new_due(findings);
            shares.charge(is_new, Duration::from_millis(10));
            is_new
        };
        (0..1000).filter(take_turn).count()
    }

    #[test]
    fn time_follows_recent_findings_and_no_source_starves() {
        assert_eq!(turns_for_new(&[]), 500);
        assert!((760..780).contains(&turns_for_new(&[Origin::Generated; 100])));
        assert!((220..240).contains(&turns_for_new(&[Origin::Given; 100])));
        assert!(turns_for_new(&[&[Origin::Given; 100][..], &[Origin::Mutant; 15]].concat()) > 600);
    }
}
