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
use crate::record::{Progress, Task};
use crate::rig::Rig;
use crate::store::Shelf;
use crate::verdict::Failure;
use crate::{Event, FailureKind, Origin, Record, Result};

/// Saving may take this share of a search's time.
const SAVING: u32 = 20;
const LEAST_BETWEEN_SAVES: Duration = Duration::from_millis(500);

impl Triage<'_> {
    /// Takes a stored case as far as it will go, and says whether that was to the end.
    pub(super) fn finish(&self, rig: &mut Rig, mut case: Case, stored: &Record) -> Result<bool> {
        let Some(symptom) = stored.symptom_in(&case.target.build()) else { return Ok(false) };
        case.failure.symptom = symptom.clone();
        let save = |case: &Case, next, evidence| {
            self.store(Shelf::Cases, case, Record { case: stored.case.clone(), ..self.record(case, next, evidence) })
        };
        let mut due = Instant::now() + LEAST_BETWEEN_SAVES;
        let mut progress = |rig: &Rig, case: &Case, next: Task| {
            let start = Instant::now();
            if is_sure_in_a_search(&case.failure)
                && (start >= due || rig.is_cancelled())
                && (case.reduced.is_some() || vouch_for(rig, case)?.is_none())
            {
                save(case, Some(next), None)?;
                due = Instant::now() + LEAST_BETWEEN_SAVES.max(SAVING * start.elapsed());
            }
            Ok(())
        };

        let mut forms = vec![case.clone()];
        if stored.next == Some(Task::Shrink) {
            shrink(rig, &mut case, &mut |rig, case| progress(rig, case, Task::Shrink))?;
            forms.push(case.clone());
        }
        let next = if rig.is_cancelled() { stored.next.clone().unwrap_or(Task::Reduce) } else { Task::Reduce };
        let mut is_minimal = match stored.next {
            Some(Task::Probe { is_minimal }) => is_minimal,
            _ => reduce(rig, &mut case, &mut |rig, case| progress(rig, case, Task::Reduce))?,
        };
        if rig.is_cancelled() {
            let is_smaller = case.smallest() != forms[0].smallest();
            return is_smaller.then(|| progress(rig, &case, next)).transpose().map(|_| false);
        }
        // The smallest form that fails when it runs alone, under the full limit.
        let failure = loop {
            if let Some(failure) = verify(rig, &case)? {
                break failure;
            }
            let Some(earlier) = forms.pop().filter(|_| !rig.is_cancelled()) else { return Ok(false) };
            (case, is_minimal) = (earlier, false);
        };
        case.failure = failure;
        let evidence = probe(rig, &mut case, is_minimal)?;
        if rig.is_cancelled() || rig.quarry.is_rebuilt() {
            let next = if rig.is_cancelled() { Task::Probe { is_minimal } } else { Task::Reduce };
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
        self.announce(rig, &stored.case, stored.origin);
        Ok(true)
    }

    /// If the case is the first of its finding to be finished.
    fn announce(&self, rig: &Rig, case: &str, origin: Origin) {
        let ledger = self.ledger();
        let is_finished =
            |case: &str| ledger.get(Shelf::Cases, case).is_some_and(|it| it.progress == Progress::Finished);
        let finding = ledger.findings().into_iter().find(|finding| finding.goes_by(case));
        let finding =
            finding.filter(|finding| finding.cases.iter().all(|it| it.case == case || !is_finished(&it.case)));
        drop(ledger);
        if let Some(finding) = finding {
            rig.quarry.learnt().origins.push(origin);
            (self.tell)(Event::Found(&finding));
        }
    }

    /// Makes a presumed repeat small, and stores it if its evidence then sets it apart from the case that it was counted as.
    pub(super) fn look_again(&self, rig: &mut Rig, mut case: Case, of: &str) -> Result<()> {
        let Some(presumed) = self.ledger().get(Shelf::Cases, of).cloned() else { return Ok(()) };
        let Some(failure) = rig.run(case.trial(), &case.variant)?.failure() else { return Ok(()) };
        case.failure = failure;
        isolate(rig, &mut case).and_then(|()| trace(rig, &mut case))?;
        let lookalikes = repeat::lookalikes(&case, &self.cases_of(rig.quarry));
        // Without the known cause, another may show.
        let has_other_cause = !case.steps.is_empty() && repeat::stays_without(rig, &mut case, &lookalikes)?;
        if case.failure.symptom.is_slow() || !has_other_cause && !case.steps.is_empty() && presumed.symptom.is_located {
            return Ok(());
        }
        case.is_old = rig.is_old(&case, case.trial(), &case.variant)?;
        shrink(rig, &mut case, &mut |_, _| Ok(()))?;
        if lookalikes.iter().any(|record| repeat::is_brought_about_alike(&case, record))
            || !matches!(confirm(rig, &mut case)?, Confirmation::Confirmed)
        {
            return Ok(());
        }
        let is_minimal = reduce(rig, &mut case, &mut |_, _| Ok(()))?;
        let Some(failure) = verify(rig, &case)?.filter(|_| is_minimal) else { return Ok(()) };
        case.failure = failure;
        let evidence = probe(rig, &mut case, is_minimal)?;
        let (record, stored) = (self.record(&case, None, Some(evidence.clone())), self.cases_of(rig.quarry));
        let groups = group(stored.iter().map(|it| &**it).filter(|it| it.evidence.is_some()).chain([&record]));
        let group_of = |case: &str| groups.iter().position(|group| group.iter().any(|(it, _)| it.case == case));
        let is_apart = group_of(of) != group_of(&record.case);
        if is_apart && !rig.is_cancelled() && !rig.quarry.is_rebuilt() {
            let case = self.store_new(rig, &case, Some(evidence))?;
            self.announce(rig, &case, record.origin);
        }
        Ok(())
    }
}

/// Under its short limits of time and fuel, a search may come to a module that is merely slow.
fn is_sure_in_a_search(failure: &Failure) -> bool {
    !failure.symptom.is_slow() && (failure.kind() != FailureKind::WrongResult || failure.actual.is_some())
}

fn verify(rig: &mut Rig, case: &Case) -> Result<Option<Failure>> {
    let words = case.smallest();
    let run =
        |trial: Trial| rig.alone(|rig| rig.fails_alike(case, Trial { time: case.patience.confirming, ..trial }, words));
    on_its_own(case, words, run)
}
