//! The later stages of triage: shrink, reduce and probe. The case on disk keeps up with them.

use std::time::{Duration, Instant};

use super::confirm::{Confirmation, confirm, vouch_for};
use super::isolate::{isolate, trace};
use super::minimise::{on_its_own, reduce, shrink};
use super::probe::probe;
use super::{Triage, repeat};
use crate::case::Case;
use crate::executor::Trial;
use crate::grouping::group;
use crate::harness::Harness;
use crate::record::{Progress, Task};
use crate::store::Section;
use crate::verdict::Failure;
use crate::{Event, FailureKind, Origin, Record, Result};

/// Saving may take this share of a search's time.
const SAVING: u32 = 20;
const LEAST_BETWEEN_SAVES: Duration = Duration::from_millis(500);

impl Triage<'_> {
    /// Takes a stored case as far as it will go, and says whether that was to the end.
    pub(super) fn finish(&self, harness: &mut Harness, mut case: Case, stored: &Record) -> Result<bool> {
        let Some(symptom) = stored.symptom_in(&case.target.build()) else { return Ok(false) };
        case.failure.symptom = symptom.clone();
        let save = |case: &Case, next, evidence| {
            self.store(Section::Cases, case, Record { case: stored.case.clone(), ..self.record(case, next, evidence) })
        };
        let mut due = Instant::now() + LEAST_BETWEEN_SAVES;
        let mut progress = |harness: &Harness, case: &Case, next: Task| {
            let start = Instant::now();
            if is_sure_in_a_search(&case.failure)
                && (start >= due || harness.is_cancelled())
                && (case.reduced.is_some() || vouch_for(harness, case)?.is_none())
            {
                save(case, Some(next), None)?;
                due = Instant::now() + LEAST_BETWEEN_SAVES.max(SAVING * start.elapsed());
            }
            Ok(())
        };

        let mut forms = vec![case.clone()];
        if stored.next == Some(Task::Shrink) {
            shrink(harness, &mut case, &mut |harness, case| progress(harness, case, Task::Shrink))?;
            forms.push(case.clone());
        }
        let next = if harness.is_cancelled() { stored.next.clone().unwrap_or(Task::Reduce) } else { Task::Reduce };
        let mut is_minimal = match stored.next {
            Some(Task::Probe { is_minimal }) => is_minimal,
            _ => reduce(harness, &mut case, &mut |harness, case| progress(harness, case, Task::Reduce))?,
        };
        if harness.is_cancelled() {
            let is_smaller = case.smallest() != forms[0].smallest();
            return is_smaller.then(|| progress(harness, &case, next)).transpose().map(|_| false);
        }
        // The smallest form that fails when it runs alone, under the full limit.
        let failure = loop {
            if let Some(failure) = verify(harness, &case)? {
                break failure;
            }
            let Some(earlier) = forms.pop().filter(|_| !harness.is_cancelled()) else { return Ok(false) };
            (case, is_minimal) = (earlier, false);
        };
        case.failure = failure;
        let evidence = probe(harness, &mut case, is_minimal)?;
        if harness.is_cancelled() || harness.shared.is_rebuilt() {
            let next = if harness.is_cancelled() { Task::Probe { is_minimal } } else { Task::Reduce };
            return (stored.progress == Progress::Unfinished)
                .then(|| save(&case, Some(next), None))
                .transpose()
                .map(|_| true);
        }
        if stored.progress == Progress::Finished {
            // Another build made it small, and its files stay that build's.
            let learn = |record: &mut Record| (record.evidence, record.next) = (Some(evidence), None);
            return self.ledger().amend(&stored.case, learn).map(|()| true);
        }
        save(&case, None, Some(evidence))?;
        self.announce(harness, &stored.case, stored.origin);
        Ok(true)
    }

    /// If the case is the first of its finding to be finished.
    fn announce(&self, harness: &Harness, case: &str, origin: Origin) {
        let ledger = self.ledger();
        let is_finished =
            |case: &str| ledger.get(Section::Cases, case).is_some_and(|it| it.progress == Progress::Finished);
        let finding = ledger.findings().into_iter().find(|finding| finding.goes_by(case));
        let finding =
            finding.filter(|finding| finding.cases.iter().all(|it| it.case == case || !is_finished(&it.case)));
        drop(ledger);
        if let Some(finding) = finding {
            harness.shared.state().origins.push(origin);
            (self.tell)(Event::Found(&finding));
        }
    }

    /// Makes a presumed repeat small, and stores it if its evidence then sets it apart from the case that it was counted as.
    pub(super) fn look_again(&self, harness: &mut Harness, mut case: Case, of: &str) -> Result<()> {
        let Some(presumed) = self.ledger().get(Section::Cases, of).cloned() else { return Ok(()) };
        let Some(failure) = harness.run(case.trial(), &case.variant)?.failure() else { return Ok(()) };
        case.failure = failure;
        isolate(harness, &mut case).and_then(|()| trace(harness, &mut case))?;
        let lookalikes = repeat::lookalikes(&case, &self.cases_of(harness.shared));
        // Without the known cause, another may show.
        let has_other_cause = !case.steps.is_empty() && repeat::stays_without(harness, &mut case, &lookalikes)?;
        if case.failure.symptom.is_slow() || !has_other_cause && !case.steps.is_empty() && presumed.symptom.is_located {
            return Ok(());
        }
        case.is_old = harness.is_old(&case, case.trial(), &case.variant)?;
        shrink(harness, &mut case, &mut |_, _| Ok(()))?;
        if lookalikes.iter().any(|record| repeat::is_brought_about_alike(&case, record))
            || !matches!(confirm(harness, &mut case)?, Confirmation::Confirmed)
        {
            return Ok(());
        }
        let is_minimal = reduce(harness, &mut case, &mut |_, _| Ok(()))?;
        let Some(failure) = verify(harness, &case)?.filter(|_| is_minimal) else { return Ok(()) };
        case.failure = failure;
        let evidence = probe(harness, &mut case, is_minimal)?;
        let (record, stored) = (self.record(&case, None, Some(evidence.clone())), self.cases_of(harness.shared));
        let groups = group(stored.iter().map(|it| &**it).filter(|it| it.evidence.is_some()).chain([&record]));
        let group_of = |case: &str| groups.iter().position(|group| group.iter().any(|(it, _)| it.case == case));
        let is_apart = group_of(of) != group_of(&record.case);
        if is_apart && !harness.is_cancelled() && !harness.shared.is_rebuilt() {
            let case = self.store_new(harness, &case, Some(evidence))?;
            self.announce(harness, &case, record.origin);
        }
        Ok(())
    }
}

/// Under its short limits of time and fuel, a search may come to a module that is merely slow.
fn is_sure_in_a_search(failure: &Failure) -> bool {
    !failure.symptom.is_slow() && (failure.kind() != FailureKind::WrongResult || failure.actual.is_some())
}

fn verify(harness: &mut Harness, case: &Case) -> Result<Option<Failure>> {
    let words = case.smallest();
    let run = |trial: Trial| {
        harness.alone(|harness| harness.fails_alike(case, Trial { time: case.timeouts.confirming, ..trial }, words))
    };
    on_its_own(case, words, run)
}
