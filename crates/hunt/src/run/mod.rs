//! A running hunt: its threads and its clock. Each thread does a task of triage if one is due, and else takes a turn.

mod calibrate;
mod new_turn;
mod plan;
mod scheduler;
mod shares;
mod steering;
mod turn;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, MutexGuard};
use std::thread;
use std::time::Duration;

use crate::error::At;
use crate::executor::Executor;
use crate::harness::Harness;
use crate::id::hash;
use crate::shared_target::SharedTarget;
use crate::store::{Ledger, Section};
use crate::triage::{Budget, Triage};
use crate::{Error, Record, Result};
pub use plan::{Event, Plan, Shard};
use scheduler::Scheduler;

const TICK: Duration = Duration::from_millis(100);
const TICKS_PER_FLUSH: u32 = 10;
/// That of a main thread, on which the same module can be fuzzed by hand.
const STACK_BYTES: usize = 8 << 20;

struct Hunt<'a> {
    plan: &'a Plan<'a>,
    /// In the order of the plan's.
    targets: Vec<SharedTarget>,
    scheduler: Scheduler,
    triage: Triage<'a>,
    /// How many targets a thread has begun to recheck the stored cases of.
    rechecked: AtomicUsize,
    /// How many of those are done.
    ready: AtomicUsize,
}

/// Runs until the plan's time or variants are used up, or it is cancelled. The folder is whole however it ends.
pub fn hunt(plan: &Plan, tell: &(dyn Fn(Event) + Sync)) -> Result<()> {
    let hunt = Hunt::open(plan, tell)?;
    let ended = thread::scope(|scope| {
        let work = || hunt.work().inspect_err(|_| plan.cancel.cancel());
        let spawn = |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        let workers = (0..plan.jobs).map(spawn).collect::<Result<Vec<_>, _>>().at(&plan.out);
        let workers = workers.inspect_err(|_| plan.cancel.cancel())?;
        let watched =
            hunt.watch(|| workers.iter().all(|worker| worker.is_finished())).inspect_err(|_| plan.cancel.cancel());
        let ends =
            workers.into_iter().map(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        ends.fold(watched, Result::and)
    });
    drop(hunt.up_to_date());
    let had_nothing = hunt.scheduler.has_had_nothing() && !hunt.shows_a_case();
    let closed = hunt.triage.into_ledger().close();
    ended.and(closed).and(if had_nothing { Err(Error::NothingToHunt) } else { Ok(()) })
}

impl<'a> Hunt<'a> {
    fn open(plan: &'a Plan<'a>, tell: &'a (dyn Fn(Event) + Sync)) -> Result<Hunt<'a>> {
        let mut ledger = Ledger::open(&plan.out)?;
        let seed = plan.seed.or(ledger.summary.seed).unwrap_or(plan.fresh_seed);
        ledger.summary.seed = Some(seed);
        let unique = (std::time::SystemTime::now(), plan.fresh_seed, &plan.out);
        ledger.summary.hunt.get_or_insert_with(|| format!("{:010x}", hash(format!("{unique:?}"))));
        ledger.begin_run();
        for (target, _) in &plan.targets {
            let tally = ledger.tally(&target.name);
            (tally.shaders_left_out, tally.left_out) = Default::default();
            plan.unread
                .iter()
                .for_each(|it| tally.leave_out(it.path.display().to_string(), Some(it.cause.to_string())));
        }
        ledger.flush()?;
        tell(Event::Started { seed, earlier_variants: ledger.summary().totals.variants });
        Ok(Hunt {
            plan,
            targets: plan
                .targets
                .iter()
                .map(|(target, baseline)| SharedTarget::new(target, baseline.as_ref()))
                .collect(),
            scheduler: Scheduler::new(plan, seed, &ledger.summary.positions),
            rechecked: 0.into(),
            ready: 0.into(),
            triage: Triage::new(ledger, &plan.validity, tell, plan.jobs),
        })
    }

    fn work(&self) -> Result<()> {
        let Some(first) = self.targets.first() else { return Ok(()) };
        let mut harness = Harness::new(Executor::new(&self.plan.validity, &self.plan.cancel)?, first);
        self.recheck_cases(&mut harness)?;
        while !self.plan.cancel.is_cancelled() {
            // With a number of variants to make, no clock decides what is tried.
            let is_over = self.scheduler.is_over();
            let budget = if is_over || self.plan.variants.is_some() {
                Budget::Unlimited
            } else {
                Budget::ShareOf(self.plan.time)
            };
            match self.triage.work(&mut harness, &self.targets, budget)? {
                Some((target, time)) => self.scheduler.lane(target).spent += time,
                None if is_over => break,
                None => turn::take(self, &mut harness)?,
            }
        }
        Ok(())
    }

    /// No thread goes on until all are done, or a fixed case might still be taken to explain a failure.
    fn recheck_cases<'q>(&'q self, harness: &mut Harness<'q>) -> Result<()> {
        let all = self.targets.len();
        while let Some(shared) = self.targets.get(self.rechecked.fetch_add(1, Ordering::Relaxed)) {
            harness.shared = shared;
            self.triage.recheck_cases(harness)?;
            self.ready.fetch_add(1, Ordering::Release);
        }
        while self.ready.load(Ordering::Acquire) < all && !self.plan.cancel.is_cancelled() {
            thread::sleep(TICK / 20);
        }
        Ok(())
    }

    /// A bug of ours in making one module must not cost the user the rest of a long hunt.
    fn unless_it_panics<T>(&self, what: std::fmt::Arguments, make: impl FnOnce() -> T) -> Option<T> {
        let warn = |_| (self.triage.tell)(Event::Warning(format!("a bug in spirv-morph: {what} failed")));
        catch_unwind(AssertUnwindSafe(make)).map_err(warn).ok()
    }

    fn watch(&self, is_over: impl Fn() -> bool) -> Result<()> {
        for tick in (0..TICKS_PER_FLUSH).cycle().take_while(|_| !is_over()) {
            thread::sleep(TICK);
            if self.plan.time.is_some_and(|time| self.triage.start.elapsed() >= time) {
                self.plan.cancel.cancel();
            }
            let mut ledger = self.up_to_date();
            if tick == 0 {
                ledger.flush()?;
            }
            let summary = ledger.summary();
            drop(ledger);
            (self.triage.tell)(Event::Tick(&summary));
        }
        Ok(())
    }

    /// Cases of earlier builds do not make up for a run that has checked nothing. Nor do old ones: a wrong command fails
    /// on every shader, and the baseline's is likely to be as wrong.
    fn shows_a_case(&self) -> bool {
        let builds = Vec::from_iter(self.targets.iter().map(|shared| (&shared.name, shared.target().build())));
        let is_shown = |case: &Arc<Record>| {
            builds.iter().any(|(name, build)| case.target == **name && case.symptom_in(build).is_some())
        };
        self.triage.ledger().on(Section::Cases).filter(|case| !case.is_old).any(is_shown)
    }

    fn up_to_date(&self) -> MutexGuard<'_, Ledger> {
        let mut ledger = self.triage.ledger();
        let own = ledger.own();
        own.seconds = self.triage.seconds();
        own.thread_seconds =
            self.triage.earlier.thread_seconds + self.plan.jobs as f64 * self.triage.start.elapsed().as_secs_f64();
        ledger.summary.positions.extend([self.scheduler.position()]);
        ledger
    }
}
