//! The first stage of triage, which counts a repeat and stores what is new and real.

use std::sync::Arc;
use std::time::Duration;

use super::confirm::{Confirmation, confirm};
use super::isolate::{isolate, trace};
use super::{Triage, repeat};
use crate::case::Case;
use crate::evidence::Evidence;
use crate::executor::Trial;
use crate::id::id_of;
use crate::record::Task;
use crate::rig::Rig;
use crate::store::Shelf;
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

pub(crate) enum Fate {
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
    pub fn take_variant(&self, rig: &mut Rig, case: Case) -> Result<Fate> {
        Ok(self.timed(rig, |rig| self.count_or_queue(rig, case))?.0)
    }

    fn count_or_queue(&self, rig: &mut Rig, mut case: Case) -> Result<Fate> {
        case.is_old = rig.is_old(&case, case.trial(), &case.variant)?;
        if let Some(record) = self.plain_repeat(rig, &case).filter(|record| case.is_old || !record.is_old) {
            return self.count_repeat(&case, &record);
        }
        let record = self.record(&case, Some(Task::Sift { is_variant: true }), None);
        let is_first = rig.quarry.note_symptom(&case.failure.symptom);
        // The first failure that the baseline lacks decides the exit status.
        let is_past = |record: &Arc<Record>| record.is_old || record.is_fixed;
        let is_decisive =
            rig.quarry.baseline.is_some() && !case.is_old && self.cases_of(rig.quarry).iter().all(is_past);
        // It is queued even so, in case the hunt ends while it is confirmed. One that is slow waits for its share.
        let is_mine = (is_decisive || is_first && !case.failure.symptom.is_slow())
            && self.queue.lock().unwrap().claim(&record.case);
        self.store(Shelf::Queue, &case, record.clone())?;
        if !is_mine {
            return Ok(Fate::Waiting);
        }
        let fate = self.sift(rig, case, true)?;
        if !rig.is_cancelled() {
            self.ledger().dequeue(&record.case)?;
            self.queue.lock().unwrap().charge(&record, Duration::ZERO, true);
        }
        Ok(fate)
    }

    /// Takes a failure of an unchanged shader, which cannot wait: whether it gets variants depends on it.
    pub fn take_original(&self, rig: &mut Rig, case: Case) -> Result<Fate> {
        rig.quarry.note_symptom(&case.failure.symptom);
        Ok(self.timed(rig, |rig| self.sift(rig, case, false))?.0)
    }

    fn plain_repeat(&self, rig: &Rig, case: &Case) -> Option<Arc<Record>> {
        let is_telling = case.failure.symptom.is_telling();
        repeat::by_symptom(case, &repeat::lookalikes(case, &is_telling.then(|| self.cases_of(rig.quarry))?))
    }

    pub(super) fn sift(&self, rig: &mut Rig, case: Case, is_variant: bool) -> Result<Fate> {
        let fate = self.decide(rig, case)?;
        if is_variant && !rig.is_cancelled() && matches!(fate, Fate::Passed(_) | Fate::Unconfirmed) {
            let mut ledger = self.ledger();
            let tally = ledger.tally(&rig.quarry.name);
            tally.failed = tally.failed.saturating_sub(1);
            if let Fate::Passed(pass) = fate { tally.count_pass(pass) } else { tally.unconfirmed += 1 }
        }
        Ok(fate)
    }

    fn decide(&self, rig: &mut Rig, mut case: Case) -> Result<Fate> {
        let first = case.clone();
        for _ in 0..CHANGES {
            // What half a program did says nothing.
            if self.follow_rebuild(rig)? || case.target.build() != rig.quarry.target().build() {
                case = Case { target: rig.quarry.target(), ..first.clone() };
                match rig.run(case.trial(), &case.variant)? {
                    Verdict::Failed(failure) => case.failure = *failure,
                    Verdict::Passed(pass) => return Ok(Fate::Passed(pass)),
                    _ => return Ok(Fate::Unconfirmed),
                }
            }
            let known = self.explain(rig, &mut case)?;
            let confirmation = match known {
                _ if rig.is_cancelled() => break,
                Some(record) => return self.count_repeat(&case, &record),
                None => confirm(rig, &mut case)?,
            };
            match confirmation {
                _ if rig.is_cancelled() => break,
                Confirmation::Changed => continue,
                Confirmation::Confirmed => {
                    let trial = Trial { time: case.patience.confirming, ..case.trial() };
                    case.is_old = rig.is_old(&case, trial, &case.variant)?;
                    if !rig.is_cancelled() {
                        return self.store_new(rig, &case, None).map(|_| Fate::New);
                    }
                }
                Confirmation::OnlySlow(pass) => return Ok(Fate::Passed(pass)),
                Confirmation::Unrepeated => self.note_unrepeated(rig, &first)?,
                Confirmation::OurFault(failure) => self.note_fault(Case { failure: *failure, ..case })?,
                Confirmation::Unfit => {}
            }
            break;
        }
        Ok(Fate::Unconfirmed)
    }

    /// The stored case that it is a repeat of.
    fn explain(&self, rig: &mut Rig, case: &mut Case) -> Result<Option<Arc<Record>>> {
        trace(rig, case)?;
        let mut known = self.plain_repeat(rig, case);
        if known.is_none() {
            isolate(rig, case)?;
            trace(rig, case)?;
            let lookalikes = repeat::lookalikes(case, &self.cases_of(rig.quarry));
            known = match repeat::by_symptom(case, &lookalikes) {
                None if !lookalikes.is_empty() => repeat::by_experiment(rig, case, &lookalikes)?,
                known => known,
            };
        }
        // What is new in this build is no repeat of what the baseline has.
        match known {
            Some(record) if record.is_old && !rig.is_old(case, case.trial(), &case.variant)? => {
                let newer = Vec::from_iter(self.cases_of(rig.quarry).into_iter().filter(|record| !record.is_old));
                isolate(rig, case).and_then(|()| trace(rig, case))?;
                Ok(repeat::by_symptom(case, &repeat::lookalikes(case, &newer)))
            }
            known => Ok(known),
        }
    }

    /// One kind of step, or one message, can come of several bugs. So some repeats are made small to find out.
    fn count_repeat(&self, case: &Case, record: &Record) -> Result<Fate> {
        let count = self.ledger().count(Shelf::Cases, &record.case).unwrap_or_default();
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
            self.store(Shelf::Queue, case, self.record(case, Some(second), None))?;
        }
        let is_cured = record.evidence.as_ref().is_some_and(|evidence| !evidence.cures.is_empty());
        Ok(Fate::Repeat(if record.evidence.is_none() || is_cured { Vec::new() } else { record.key_kinds.clone() }))
    }

    fn has_room_for_doubts(&self) -> bool {
        self.ledger().on(Shelf::Queue).filter(|it| matches!(it.next, Some(Task::SecondLook { .. }))).count()
            < MOST_DOUBTS
    }

    /// Gives the id of the case.
    pub(super) fn store_new(&self, rig: &Rig, case: &Case, evidence: Option<Evidence>) -> Result<String> {
        rig.quarry.learnt().seen.push(case.failure.symptom.clone());
        let mut record = self.record(case, evidence.is_none().then_some(Task::Shrink), evidence);
        // The same module may have shown a bug that is fixed since.
        while self.ledger().get(Shelf::Cases, &record.case).is_some() {
            record.case = id_of(&record.target, record.kind, &record.case);
        }
        record.id.clone_from(&record.case);
        let id = record.case.clone();
        self.store(Shelf::Cases, case, record).map(|()| id)
    }

    fn note_unrepeated(&self, rig: &Rig, case: &Case) -> Result<()> {
        let mut learnt = rig.quarry.learnt();
        learnt.unrepeated += 1;
        let turns_serial = self.threads > 1 && learnt.unrepeated == COLLISIONS;
        learnt.is_serial |= turns_serial;
        drop(learnt);
        if turns_serial {
            (self.tell)(Event::Warning(format!(
                "{} fails only while other copies of it run, so from now on one runs at a time; do they share a file?",
                rig.quarry.name
            )));
        }
        self.keep_first(Shelf::Unconfirmed, case, &case.failure.symptom.to_string()).map(drop)
    }

    fn note_fault(&self, case: Case) -> Result<()> {
        let symptom = case.failure.symptom.to_string();
        if let Some(record) = self.keep_first(Shelf::Faults, &case, &symptom)? {
            let folder = self.ledger().store.path(Shelf::Faults, &record.id);
            (self.tell)(Event::OurFault(&record, folder));
        }
        Ok(())
    }

    /// Stores the first of a sort, and counts the others.
    fn keep_first(&self, shelf: Shelf, case: &Case, sort: &str) -> Result<Option<Record>> {
        let id = id_of(&case.target.name, case.failure.kind(), sort);
        if self.ledger().count(shelf, &id).is_some() {
            return Ok(None);
        }
        let record = Record { id, ..self.record(case, None, None) };
        self.store(shelf, case, record.clone()).map(|()| Some(record))
    }
}
