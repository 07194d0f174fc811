//! From a failure to a case with its evidence: is it new, is it real, and what does it come down to?

mod confirm;
mod finish;
mod isolate;
mod minimise;
mod probe;
mod queue;
mod repeat;
mod resume;
mod sift;
mod strip;

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use crate::case::Case;
use crate::evidence::Evidence;
use crate::harness::Harness;
use crate::record::Task;
use crate::shared_target::SharedTarget;
use crate::source::Original;
use crate::store::{Ledger, Section, read_case, write_case};
use crate::summary::Totals;
use crate::{Event, Record, Result, Stored, Validity};
use queue::{Allowance, Job, Queue};
pub(crate) use sift::Disposition;

#[derive(Clone, Copy)]
pub(crate) enum Budget {
    Unlimited,
    /// Of a hunt that lasts this long, if that is known.
    ShareOf(Option<Duration>),
}

pub(crate) struct Triage<'a> {
    ledger: Mutex<Ledger>,
    queue: Mutex<Queue>,
    validity: &'a Validity,
    pub tell: &'a (dyn Fn(Event) + Sync),
    pub start: Instant,
    /// The totals of earlier runs in the folder.
    pub earlier: Totals,
    threads: usize,
}

impl<'a> Triage<'a> {
    pub fn new(mut ledger: Ledger, validity: &'a Validity, tell: &'a (dyn Fn(Event) + Sync), threads: usize) -> Self {
        let (earlier, start) = (ledger.own().clone(), Instant::now());
        Triage { ledger: ledger.into(), queue: Mutex::default(), validity, tell, start, earlier, threads }
    }

    pub fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap()
    }

    pub fn into_ledger(self) -> Ledger {
        self.ledger.into_inner().unwrap()
    }

    /// Over all the runs in this folder.
    pub fn seconds(&self) -> f64 {
        (1000.0 * (self.earlier.seconds + self.start.elapsed().as_secs_f64())).round() / 1000.0
    }

    /// Does the next task that waits, if there is one, and says for which of the targets and how long it took.
    pub fn work<'q>(
        &self,
        harness: &mut Harness<'q>,
        targets: &'q [SharedTarget],
        budget: Budget,
    ) -> Result<Option<(usize, Duration)>> {
        let spent = self.ledger().own().triage_seconds - self.earlier.triage_seconds;
        let allowance = match budget {
            Budget::ShareOf(time) if !queue::is_overfull(&self.ledger()) => {
                Allowance::after(spent, self.threads, self.start.elapsed(), time)
            }
            _ => Some(Allowance::UNLIMITED),
        };
        let place_of = |name: &str| targets.iter().position(|shared| shared.name == name);
        let take = |allowed| self.queue.lock().unwrap().take(&self.ledger(), |name| place_of(name).is_some(), allowed);
        let Some((place, job)) = allowance.and_then(take).and_then(|job| Some((place_of(&job.record.target)?, job)))
        else {
            return Ok(None);
        };
        harness.shared = &targets[place];
        let (is_done, time) = self.timed(harness, |harness| self.do_job(harness, &job))?;
        self.queue.lock().unwrap().charge(&job.record, time, is_done);
        Ok(Some((place, time)))
    }

    /// Whether it got anywhere.
    fn do_job(&self, harness: &mut Harness, Job { section, record, original }: &Job) -> Result<bool> {
        self.follow_rebuild(harness)?;
        let Some(mut case) = self.read(*section, record, original.clone()) else { return Ok(false) };
        let target = harness.shared.target();
        if target.profile != case.target.profile {
            return Ok(false);
        }
        // Sifting first tries again what another build has failed on.
        if target.build() == case.target.build() || !matches!(record.next, Some(Task::Sift { .. })) {
            case.target = target;
        }
        match &record.next {
            Some(Task::Sift { is_variant }) => drop(self.sift(harness, case, *is_variant)?),
            Some(Task::SecondLook { of }) => self.look_again(harness, case, of)?,
            _ => return self.finish(harness, case, record),
        }
        if !harness.is_cancelled() {
            self.ledger().dequeue(&record.case)?;
        }
        Ok(true)
    }

    /// Counts the time as triage, and queues what its experiments have met on the way.
    fn timed<T>(&self, harness: &mut Harness, work: impl FnOnce(&mut Harness) -> Result<T>) -> Result<(T, Duration)> {
        let start = Instant::now();
        let done = work(harness);
        for stray in std::mem::take(&mut harness.strays) {
            self.store(Section::Queue, &stray, self.record(&stray, Some(Task::Sift { is_variant: false }), None))?;
        }
        let time = start.elapsed();
        self.ledger().own().triage_seconds += time.as_secs_f64();
        Ok((done?, time))
    }

    fn read(&self, section: Section, record: &Record, original: Option<Arc<Original>>) -> Option<Case> {
        let stored = Stored { folder: self.ledger().store.path(section, &record.case), record: record.clone() };
        let warn = |error| (self.tell)(Event::Warning(format!("{error}; the case is left as it is")));
        read_case(&stored, original).map_err(warn).ok()
    }

    fn cases_of(&self, shared: &SharedTarget) -> Vec<Arc<Record>> {
        self.ledger().on(Section::Cases).filter(|record| record.target == shared.name).cloned().collect()
    }

    fn record(&self, case: &Case, next: Option<Task>, evidence: Option<Evidence>) -> Record {
        Record { found_after_seconds: self.seconds(), ..Record::new(case, next, evidence, self.validity) }
    }

    fn store(&self, section: Section, case: &Case, mut record: Record) -> Result<()> {
        match section {
            // A thousand may wait, each with thousands of steps.
            Section::Queue => (record.steps, record.key_kinds) = Default::default(),
            _ => record.rests_on_facts = case.rests_on_facts(),
        }
        let staged = self.ledger().store.stage()?;
        write_case(staged.path(), section, case, &record)?;
        if record.next.is_some() {
            self.queue.lock().unwrap().remember(&record.case, &case.original);
        }
        self.ledger().put(section, record, staged.path())
    }
}
