//! A running hunt: its threads, its clock and what they share.

mod isolate;
mod minimise;
mod quarry;
mod steering;
mod triage;
mod worker;
mod wrong_results;

use std::collections::HashSet;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

use process::Cancel;
use rand::seq::SliceRandom;
use rand::{Rng, RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use transform::Kind;

use crate::error::At;
use crate::store::Ledger;
use crate::{Error, Finding, Originals, Progress, Result, Shelf, Stored, Summary, Target, Validity};
use quarry::{Pairing, Quarry};
use worker::Worker;

const TICK: Duration = Duration::from_millis(100);
const TICKS_PER_FLUSH: u32 = 10;
/// That of a main thread, on which the same module can be fuzzed by hand.
const STACK_BYTES: usize = 8 << 20;

pub struct Plan<'a> {
    pub originals: Originals,
    pub targets: Vec<Target>,
    pub out: PathBuf,
    /// Every variant is made with these, but for the seed, the target's features and the kinds steered away from.
    pub settings: transform::Settings<'a>,
    /// Whether to learn what wastes a target's variants, and avoid it.
    pub steers: bool,
    pub time: Option<Duration>,
    pub variants: Option<u64>,
    /// Without one, the hunt goes on with the folder's last seed, or else takes `fresh_seed`.
    pub seed: Option<u64>,
    pub fresh_seed: u64,
    pub shard: Shard,
    pub jobs: usize,
    pub validity: Validity,
    pub cancel: Cancel,
}

/// One of several hunts that share a seed and never make the same variant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: u64,
    count: u64,
}

impl Default for Shard {
    fn default() -> Shard {
        Shard { index: 0, count: 1 }
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    /// Shard N is shard 0, so they may be counted from 0 or from 1.
    fn from_str(text: &str) -> Result<Shard, Self::Err> {
        let numbers =
            text.split_once('/').and_then(|(index, count)| index.parse::<u32>().ok().zip(count.parse::<u32>().ok()));
        let (index, count) = numbers
            .filter(|&(index, count)| count > 0 && index <= count)
            .ok_or("expected I/N with I at most N, such as 3/8")?;
        Ok(Shard { index: (index % count).into(), count: count.into() })
    }
}

pub enum Event<'a> {
    Started {
        seed: u64,
        earlier_variants: u64,
    },
    Warning(String),
    /// A finding whose shrinking is over.
    Found(&'a Finding),
    /// A variant was invalid, or unlike its original. Its files are in this folder.
    OurFault(&'a Finding, PathBuf),
    /// Ten times a second.
    Tick(&'a Summary),
}

struct Hunt<'a> {
    plan: &'a Plan<'a>,
    tell: &'a (dyn Fn(Event) + Sync),
    quarries: Vec<Quarry>,
    /// Those that the user allows, but for declarations.
    kinds: Vec<&'static Kind>,
    ledger: Mutex<Ledger>,
    /// The ids of failures that a thread is confirming.
    claims: Mutex<HashSet<String>>,
    /// Findings that an earlier run left half shrunk.
    unfinished: Mutex<Vec<Stored>>,
    seed: u64,
    /// The order in which shaders take their turns.
    order: Vec<usize>,
    position: AtomicU64,
    /// Variants begun by this run.
    begun: AtomicU64,
    start: Instant,
    earlier_seconds: f64,
}

/// Runs until the plan's time or variants are used up, or it is cancelled. The folder is whole however it ends.
pub fn hunt(plan: &Plan, tell: &(dyn Fn(Event) + Sync)) -> Result<()> {
    let hunt = Hunt::open(plan, tell)?;
    let ended = thread::scope(|scope| {
        let work = || Worker::new(&hunt).and_then(Worker::work).inspect_err(|_| plan.cancel.cancel());
        let spawn = |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        let workers = (0..plan.jobs).map(spawn).collect::<Result<Vec<_>, _>>().at(&plan.out);
        let workers = workers.inspect_err(|_| plan.cancel.cancel())?;
        let watched =
            hunt.watch(|| workers.iter().all(|worker| worker.is_finished())).inspect_err(|_| plan.cancel.cancel());
        let ends =
            workers.into_iter().map(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        ends.fold(watched, Result::and)
    });
    let flushed = hunt.up_to_date().flush();
    let had_nothing = hunt.begun.load(Ordering::Relaxed) == 0 && hunt.is_exhausted();
    let ledger = hunt.ledger.into_inner().unwrap();
    let has_findings = !ledger.findings.is_empty();
    ledger.store.close();
    ended.and(flushed).and(if had_nothing && !has_findings { Err(Error::NothingToHunt) } else { Ok(()) })
}

impl<'a> Hunt<'a> {
    fn open(plan: &'a Plan<'a>, tell: &'a (dyn Fn(Event) + Sync)) -> Result<Hunt<'a>> {
        let mut ledger = Ledger::open(&plan.out)?;
        ledger.store.mark_hunted()?;
        let seed = plan.seed.or(ledger.summary.seed).unwrap_or(plan.fresh_seed);
        ledger.summary.seed = Some(seed);
        for target in &plan.targets {
            ledger.summary.targets.entry(target.name.clone()).or_default().shaders_left_out = 0;
        }
        ledger.flush()?;
        tell(Event::Started { seed, earlier_variants: ledger.summary.variants });

        let mut unfinished = ledger.store.folder.list(Shelf::Findings)?;
        unfinished.retain(|stored| stored.finding.progress == Progress::Unfinished);
        let mut order: Vec<usize> = (0..plan.originals.count()).collect();
        order.shuffle(&mut Pcg64Mcg::seed_from_u64(seed));
        Ok(Hunt {
            plan,
            tell,
            quarries: plan.targets.iter().map(Quarry::new).collect(),
            kinds: Kind::all().filter(|kind| !kind.is_declaration() && plan.settings.asks_for(kind)).collect(),
            claims: Mutex::default(),
            unfinished: Mutex::new(unfinished),
            seed,
            order,
            position: ledger.summary.positions.get(&position_key(seed, plan.shard)).copied().unwrap_or(0).into(),
            begun: 0.into(),
            start: Instant::now(),
            earlier_seconds: ledger.summary.seconds,
            ledger: Mutex::new(ledger),
        })
    }

    fn watch(&self, is_over: impl Fn() -> bool) -> Result<()> {
        for tick in (0..TICKS_PER_FLUSH).cycle().take_while(|_| !is_over()) {
            thread::sleep(TICK);
            if self.plan.time.is_some_and(|time| self.start.elapsed() >= time) {
                self.plan.cancel.cancel();
            }
            let mut ledger = self.up_to_date();
            if tick == 0 {
                ledger.flush()?;
            }
            let totals = ledger.totals();
            drop(ledger);
            (self.tell)(Event::Tick(&totals));
        }
        Ok(())
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap()
    }

    fn up_to_date(&self) -> MutexGuard<'_, Ledger> {
        let mut ledger = self.ledger();
        ledger.summary.seconds = self.seconds();
        ledger
            .summary
            .positions
            .insert(position_key(self.seed, self.plan.shard), self.position.load(Ordering::Relaxed));
        ledger
    }

    /// Over all the runs in this folder.
    fn seconds(&self) -> f64 {
        (1000.0 * (self.earlier_seconds + self.start.elapsed().as_secs_f64())).round() / 1000.0
    }

    /// The next shader, and the seed of its variant.
    fn next_turn(&self) -> (usize, u64) {
        let (position, Shard { index, count }) = (self.position.fetch_add(1, Ordering::Relaxed), self.plan.shard);
        let shader =
            self.order[((position + index * self.order.len() as u64 / count) % self.order.len() as u64) as usize];
        // Hunts with seeds that are close must not meet each other's variants.
        (shader, self.seed.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(position.wrapping_mul(count) + index))
    }

    /// The target that has had least of its share of time, unless this shader has had its share of that target's.
    /// With a number of variants to make, every target, so that no clock decides what is tried.
    fn due_for(&self, shader: usize, rng: &mut impl Rng) -> Vec<(&Quarry, Pairing)> {
        let active = self.quarries.iter().filter(|quarry| !quarry.is_exhausted(self.order.len()));
        let paired = active.map(|quarry| (quarry, (shader, rng.random_range(0..quarry.modes.len() as u32) as usize)));
        if self.plan.variants.is_some() {
            return paired.collect();
        }
        let charged = paired.map(|(quarry, pairing)| (quarry.learnt().time.charged(), (quarry, pairing)));
        let neediest = charged.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, due)| due);
        let is_due = |(quarry, pairing): &(&Quarry, _)| !self.plan.steers || quarry.learnt().steering.is_due(*pairing);
        neediest.filter(is_due).into_iter().collect()
    }

    /// Counts a variant against the plan, unless that is used up.
    fn begin_variant(&self) -> bool {
        let within_plan =
            |begun: u64| Some(begun + 1).filter(|&begun| self.plan.variants.is_none_or(|most| begun <= most));
        let has_begun = self.begun.fetch_update(Ordering::Relaxed, Ordering::Relaxed, within_plan).is_ok();
        self.ledger().summary.variants += u64::from(has_begun);
        has_begun
    }

    fn is_exhausted(&self) -> bool {
        self.quarries.iter().all(|quarry| quarry.is_exhausted(self.order.len()))
    }

    fn is_over(&self) -> bool {
        let is_done = self.plan.variants.is_some_and(|most| self.begun.load(Ordering::Relaxed) >= most);
        is_done || self.plan.cancel.is_cancelled() || self.is_exhausted()
    }
}

fn position_key(seed: u64, shard: Shard) -> String {
    format!("{seed} {}/{}", shard.index, shard.count)
}
