//! What triage does next. All that waits is a record in the folder, so none of it is lost with the process.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Weak};
use std::time::Duration;

use crate::evidence::Ending;
use crate::record::Task;
use crate::source::Original;
use crate::store::{Ledger, Section};
use crate::{FailureKind, Record};

/// In a long hunt. It leaves room under a third for the task that is running when the budget ends.
const SHARE: f64 = 0.31;
/// The first minutes meet little but new bugs, and are of no use unless those are told apart and made small.
const EARLY_SHARE: f64 = 2.0 / 3.0;
const EARLY_SECONDS: f64 = 270.0;
/// Past so many failures that wait, making more is of no use.
const BACKLOG: usize = 3000;

#[derive(Default)]
pub(super) struct Queue {
    /// The cases that a thread has, or that this run can do no more with.
    taken: HashSet<String>,
    /// So that no target, and no kind of failure, keeps the others waiting.
    spent: HashMap<(String, FailureKind), Duration>,
    /// Reading an original again means running it again.
    originals: HashMap<String, Weak<Original>>,
}

pub(super) struct Job {
    pub section: Section,
    pub record: Arc<Record>,
    pub original: Option<Arc<Original>>,
}

/// Which tasks may be begun now.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Allowance {
    /// What all the budget of the hunt still has.
    seconds: f64,
    /// Second looks and hangs bring few bugs for their time, so they get none of what a hunt has beyond its share.
    is_within_share: bool,
}

impl Allowance {
    pub const UNLIMITED: Allowance = Allowance { seconds: f64::INFINITY, is_within_share: true };

    /// `spent` is in seconds of all threads. `time` is how long the hunt lasts, if that is known.
    pub fn after(spent: f64, threads: usize, elapsed: Duration, time: Option<Duration>) -> Option<Allowance> {
        let (threads, elapsed, time) = (threads as f64, elapsed.as_secs_f64(), time.map(|time| time.as_secs_f64()));
        // Spent at once, it would leave the failures of the last minutes unread.
        let paced = time.map_or(budget(elapsed), |time| budget(time) * (elapsed / time).sqrt());
        (spent < threads * paced.min(EARLY_SHARE * elapsed)).then(|| Allowance {
            seconds: time.map_or(f64::INFINITY, |time| threads * budget(time) - spent),
            is_within_share: spent < threads * SHARE * elapsed,
        })
    }

    fn covers(self, record: &Record) -> bool {
        let wait = wait_of(record);
        wait.as_secs_f64() < self.seconds && (self.is_within_share || wait.is_zero() && !is_second_look(record))
    }
}

fn is_second_look(record: &Record) -> bool {
    matches!(record.next, Some(Task::SecondLook { .. }))
}

/// What triage may use of a hunt, in seconds of each thread.
fn budget(seconds: f64) -> f64 {
    (SHARE * seconds).max((EARLY_SHARE * seconds).min(EARLY_SECONDS))
}

/// Whether so much waits that triage must go on whatever its budget.
pub(super) fn is_overfull(ledger: &Ledger) -> bool {
    ledger.on(Section::Queue).count() >= BACKLOG
}

/// A failure that lasts until its limit takes at least this long to triage.
fn wait_of(record: &Record) -> Duration {
    let lasts = record.symptom.is_slow() && record.symptom.ending != Some(Ending::RunawayOutput);
    if lasts { record.time_limit() } else { Duration::ZERO }
}

impl Queue {
    pub fn remember(&mut self, case: &str, original: &Arc<Original>) {
        self.originals.insert(case.into(), Arc::downgrade(original));
    }

    /// Whether no other thread has it.
    pub fn claim(&mut self, case: &str) -> bool {
        self.taken.insert(case.into())
    }

    pub fn take(&mut self, ledger: &Ledger, is_hunted: impl Fn(&str) -> bool, allowance: Allowance) -> Option<Job> {
        let all = [Section::Cases, Section::Queue]
            .into_iter()
            .flat_map(|section| ledger.on(section).map(move |it| (section, it)));
        let open = all.filter(|(_, it)| it.next.is_some() && !it.is_fixed && allowance.covers(it));
        let open = open.filter(|(_, it)| is_hunted(&it.target) && !self.taken.contains(&it.case));
        let (section, record) = open.min_by_key(|(section, it)| {
            let spent = self.spent.get(&(it.target.clone(), it.kind)).copied().unwrap_or_default();
            // Within a share, stored cases come first, since once they are small they explain most of what waits.
            (it.is_old, is_second_look(it), spent + wait_of(it), *section, it.size())
        })?;
        self.taken.insert(record.case.clone());
        let original = self.originals.remove(&record.case).and_then(|original| original.upgrade());
        Some(Job { section, record: record.clone(), original })
    }

    /// A case that is not given back is left for another run.
    pub fn charge(&mut self, record: &Record, time: Duration, is_given_back: bool) {
        // Wrong results do most harm, and until they are small nothing tells one from another.
        let share = if record.kind == FailureKind::WrongResult { 2 } else { 1 };
        *self.spent.entry((record.target.clone(), record.kind)).or_default() += time / share;
        if is_given_back {
            self.taken.remove(&record.case);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn triage_gets_most_of_a_short_hunt_and_under_a_third_of_a_long_one() {
        let share = |seconds| budget(seconds) / seconds;
        assert!(share(360.0) > 0.6 && share(900.0) < 0.32 && share(36_000.0) > 0.3);
    }

    #[test]
    fn the_budget_lasts_to_the_end() {
        let may_go_on = |spent, elapsed| {
            Allowance::after(spent, 1, Duration::from_secs(elapsed), Some(Duration::from_secs(600))).is_some()
        };
        assert!(may_go_on(130.0, 200) && !may_go_on(240.0, 450) && may_go_on(260.0, 590) && !may_go_on(271.0, 600));
    }

    #[test]
    fn the_early_budget_goes_beyond_the_share() {
        let after = |spent| Allowance::after(spent, 2, Duration::from_secs(100), None).map(|it| it.is_within_share);
        assert_eq!([60.0, 70.0, 140.0].map(after), [Some(true), Some(false), None]);
    }
}
