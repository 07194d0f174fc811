//! The first stage of triage, which counts a repeat and stores what is new and real.

use std::sync::Arc;
use std::time::Duration;

use super::confirm::{Confirmation, confirm};
use super::isolate::{isolate, trace};
use super::{Triage, repeat};
use crate::case::Case;
use crate::evidence::Evidence;
use crate::executor::Trial;
use crate::harness::Harness;
use crate::id::id_of;
use crate::record::Task;
use crate::store::Section;
use crate::verdict::{Pass, Verdict};
use crate::{Event, Record, Result};

/// So many failures that only show beside other copies of the target prove that the copies disturb each other.
const COLLISIONS: u32 = 3;
/// How often a failure may turn into another while it is confirmed.
const CHANGES: usize = 3;
/// Without a message to go by, so many repeats all get a second look. After that, ever fewer do.
const DOUBTED: u64 = 4;
/// While so many wait for one, no more do.
const MOST_DOUBTS: usize = 300;

/// What has become of a failure.
pub(crate) enum Disposition {
    New,
    /// Of a case that is put down to these kinds of step.
    Repeat(Vec<String>),
    /// Triage will come to it.
    Waiting,
    /// It was only slow.
    Passed(Pass),
    Unconfirmed,
}

impl Triage<'_> {
    /// Takes a failure of a variant, which the summary has counted as failed. One of a new sort is stored at once.
    pub fn take_variant(&self, harness: &mut Harness, case: Case) -> Result<Disposition> {
        Ok(self.timed(harness, |harness| self.count_or_queue(harness, case))?.0)
    }

    fn count_or_queue(&self, harness: &mut Harness, mut case: Case) -> Result<Disposition> {
        case.is_old = harness.is_old(&case, case.trial(), &case.variant)?;
        if let Some(record) = self.plain_repeat(harness, &case).filter(|record| case.is_old || !record.is_old) {
            return self.count_repeat(&case, &record);
        }
        let record = self.record(&case, Some(Task::Sift { is_variant: true }), None);
        let is_first = harness.shared.note_symptom(&case.failure.symptom);
        // The first failure that the baseline lacks decides the exit status.
        let is_past = |record: &Arc<Record>| record.is_old || record.is_fixed;
        let is_decisive =
            harness.shared.baseline.is_some() && !case.is_old && self.cases_of(harness.shared).iter().all(is_past);
        // It is queued even so, in case the hunt ends while it is confirmed. One that is slow waits for its share.
        let is_mine = (is_decisive || is_first && !case.failure.symptom.is_slow())
            && self.queue.lock().unwrap().claim(&record.case);
        self.store(Section::Queue, &case, record.clone())?;
        if !is_mine {
            return Ok(Disposition::Waiting);
        }
        let disposition = self.sift(harness, case, true)?;
        if !harness.is_cancelled() {
            self.ledger().dequeue(&record.case)?;
            self.queue.lock().unwrap().charge(&record, Duration::ZERO, true);
        }
        Ok(disposition)
    }

    /// Takes a failure of an unchanged shader, which cannot wait: whether it gets variants depends on it.
    pub fn take_original(&self, harness: &mut Harness, case: Case) -> Result<Disposition> {
        harness.shared.note_symptom(&case.failure.symptom);
        Ok(self.timed(harness, |harness| self.sift(harness, case, false))?.0)
    }

    fn plain_repeat(&self, harness: &Harness, case: &Case) -> Option<Arc<Record>> {
        let is_telling = case.failure.symptom.is_telling();
        repeat::by_symptom(case, &repeat::lookalikes(case, &is_telling.then(|| self.cases_of(harness.shared))?))
    }

    pub(super) fn sift(&self, harness: &mut Harness, case: Case, is_variant: bool) -> Result<Disposition> {
        let disposition = self.decide(harness, case)?;
        if is_variant
            && !harness.is_cancelled()
            && matches!(disposition, Disposition::Passed(_) | Disposition::Unconfirmed)
        {
            let mut ledger = self.ledger();
            let tally = ledger.tally(&harness.shared.name);
            tally.failed = tally.failed.saturating_sub(1);
            if let Disposition::Passed(pass) = disposition { tally.count_pass(pass) } else { tally.unconfirmed += 1 }
        }
        Ok(disposition)
    }

    fn decide(&self, harness: &mut Harness, mut case: Case) -> Result<Disposition> {
        let first = case.clone();
        for _ in 0..CHANGES {
            // What half a program did says nothing.
            if self.follow_rebuild(harness)? || case.target.build() != harness.shared.target().build() {
                case = Case { target: harness.shared.target(), ..first.clone() };
                match harness.run(case.trial(), &case.variant)? {
                    Verdict::Failed(failure) => case.failure = *failure,
                    Verdict::Passed(pass) => return Ok(Disposition::Passed(pass)),
                    _ => return Ok(Disposition::Unconfirmed),
                }
            }
            let known = self.explain(harness, &mut case)?;
            let confirmation = match known {
                _ if harness.is_cancelled() => break,
                Some(record) => return self.count_repeat(&case, &record),
                None => confirm(harness, &mut case)?,
            };
            match confirmation {
                _ if harness.is_cancelled() => break,
                Confirmation::Changed => continue,
                Confirmation::Confirmed => {
                    let trial = Trial { time: case.timeouts.confirming, ..case.trial() };
                    case.is_old = harness.is_old(&case, trial, &case.variant)?;
                    if !harness.is_cancelled() {
                        return self.store_new(harness, &case, None).map(|_| Disposition::New);
                    }
                }
                Confirmation::OnlySlow(pass) => return Ok(Disposition::Passed(pass)),
                Confirmation::Unrepeated => self.note_unrepeated(harness, &first)?,
                Confirmation::OurFault(failure) => self.note_fault(Case { failure: *failure, ..case })?,
                Confirmation::Unfit => {}
            }
            break;
        }
        Ok(Disposition::Unconfirmed)
    }

    /// The stored case that it is a repeat of.
    fn explain(&self, harness: &mut Harness, case: &mut Case) -> Result<Option<Arc<Record>>> {
        trace(harness, case)?;
        let mut known = self.plain_repeat(harness, case);
        if known.is_none() {
            isolate(harness, case)?;
            trace(harness, case)?;
            let lookalikes = repeat::lookalikes(case, &self.cases_of(harness.shared));
            known = match repeat::by_symptom(case, &lookalikes) {
                None if !lookalikes.is_empty() => repeat::by_experiment(harness, case, &lookalikes)?,
                known => known,
            };
        }
        // What is new in this build is no repeat of what the baseline has.
        match known {
            Some(record) if record.is_old && !harness.is_old(case, case.trial(), &case.variant)? => {
                let newer = Vec::from_iter(self.cases_of(harness.shared).into_iter().filter(|record| !record.is_old));
                isolate(harness, case).and_then(|()| trace(harness, case))?;
                Ok(repeat::by_symptom(case, &repeat::lookalikes(case, &newer)))
            }
            known => Ok(known),
        }
    }

    /// One kind of step, or one message, can come of several bugs. So some repeats are made small to find out.
    fn count_repeat(&self, case: &Case, record: &Record) -> Result<Disposition> {
        let count = self.ledger().count(Section::Cases, &record.case).unwrap_or_default();
        let is_doubted = count.is_power_of_two() || count <= DOUBTED && !record.symptom.is_telling();
        let is_other_shader = case.steps.is_empty() && case.original.name() != record.shader;
        let is_its_own = case.steps.is_empty() && !is_other_shader;
        // New shaders never end, so where a message or a stack has matched they are doubted only as variants are.
        let is_unlike = is_other_shader && (case.is_of_a_given_shader() || !record.symptom.is_telling());
        if (is_doubted || is_unlike)
            && !is_its_own
            && record.rate.is_none()
            && !record.symptom.is_slow()
            && self.has_room_for_doubts()
        {
            let second = Task::SecondLook { of: record.case.clone() };
            self.store(Section::Queue, case, self.record(case, Some(second), None))?;
        }
        let is_cured = record.evidence.as_ref().is_some_and(|evidence| !evidence.cures.is_empty());
        Ok(Disposition::Repeat(if record.evidence.is_none() || is_cured {
            Vec::new()
        } else {
            record.key_kinds.clone()
        }))
    }

    fn has_room_for_doubts(&self) -> bool {
        self.ledger().on(Section::Queue).filter(|it| matches!(it.next, Some(Task::SecondLook { .. }))).count()
            < MOST_DOUBTS
    }

    /// Gives the id of the case.
    pub(super) fn store_new(&self, harness: &Harness, case: &Case, evidence: Option<Evidence>) -> Result<String> {
        harness.shared.state().seen.push(case.failure.symptom.clone());
        let mut record = self.record(case, evidence.is_none().then_some(Task::Shrink), evidence);
        // The same module may have shown a bug that is fixed since.
        while self.ledger().get(Section::Cases, &record.case).is_some() {
            record.case = id_of(&record.target, record.kind, &record.case);
        }
        record.id.clone_from(&record.case);
        let id = record.case.clone();
        self.store(Section::Cases, case, record).map(|()| id)
    }

    fn note_unrepeated(&self, harness: &Harness, case: &Case) -> Result<()> {
        let mut state = harness.shared.state();
        state.unrepeated += 1;
        let turns_serial = self.threads > 1 && state.unrepeated == COLLISIONS;
        state.is_serial |= turns_serial;
        drop(state);
        if turns_serial {
            (self.tell)(Event::Warning(format!(
                "{} fails only while other copies of it run, so from now on one runs at a time; do they share a file?",
                harness.shared.name
            )));
        }
        self.keep_first(Section::Unconfirmed, case, &case.failure.symptom.to_string()).map(drop)
    }

    fn note_fault(&self, case: Case) -> Result<()> {
        let symptom = case.failure.symptom.to_string();
        if let Some(record) = self.keep_first(Section::Faults, &case, &symptom)? {
            let folder = self.ledger().store.path(Section::Faults, &record.id);
            (self.tell)(Event::OurFault(&record, folder));
        }
        Ok(())
    }

    /// Stores the first of a sort, and counts the others.
    fn keep_first(&self, section: Section, case: &Case, sort: &str) -> Result<Option<Record>> {
        let id = id_of(&case.target.name, case.failure.kind(), sort);
        if self.ledger().count(section, &id).is_some() {
            return Ok(None);
        }
        let record = Record { id, ..self.record(case, None, None) };
        self.store(section, case, record.clone()).map(|()| Some(record))
    }
}
