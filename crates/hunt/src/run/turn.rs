//! One turn: pick a shader, make a variant, and give it to the targets that are due.

use std::sync::Arc;
use std::time::{Duration, Instant};

use ir::TargetEnv;
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use transform::{Settings, Step, Strategy};

use super::scheduler::{Standing, Usable};
use super::{Event, Hunt, calibrate, new_turn};
use crate::Result;
use crate::case::{Case, Timeouts};
use crate::executor::Trial;
use crate::harness::Harness;
use crate::source::Original;
use crate::target::{Options, Target};
use crate::triage::Disposition;
use crate::verdict::{Failure, Verdict};

/// A mode whose text nothing reads shows few bugs, so its time counts this many times.
const UNREAD_COST: u32 = 8;

/// One compilation that is about to be tried.
pub(super) struct Attempt<'a> {
    pub target: Arc<Target>,
    pub original: &'a Arc<Original>,
    pub options: Options,
    pub env: TargetEnv,
    pub timeouts: Timeouts,
}

pub(super) struct Variant {
    pub steps: Vec<Step>,
    pub words: Vec<u32>,
}

impl Variant {
    pub fn unchanged(original: &Original) -> Variant {
        Variant { steps: Vec::new(), words: original.words.clone() }
    }
}

/// The variants of one turn count as one.
pub(super) fn take<'q>(hunt: &'q Hunt, harness: &mut Harness<'q>) -> Result<()> {
    let (source, turn, seed) = hunt.scheduler.next_turn();
    let warn = |warning| (hunt.triage.tell)(Event::Warning(warning));
    let shader = hunt.plan.originals.pick(source, turn, &hunt.plan.validity, &warn);
    let (mut rng, mut is_counted) = (Pcg64Mcg::seed_from_u64(!seed), false);
    for lane in hunt.scheduler.due() {
        harness.shared = &hunt.targets[lane];
        let begun = Instant::now();
        // A given shader's first turn is its own.
        let may_be_new = hunt.scheduler.lane(lane).standings.contains_key(&(shader.source, shader.member));
        match (calibrate::standing(hunt, harness, lane, &shader)?, &shader.sets) {
            (Some(Standing::Usable(env, modes)), Ok(sets)) if is_counted || hunt.scheduler.begin_variant() => {
                hunt.triage.ledger().own().variants += u64::from(!std::mem::replace(&mut is_counted, true));
                let (target, start) = (harness.shared.target(), Instant::now());
                let Some(Usable { mode, usual, sets: passed }) = choose_mode(hunt, lane, &modes, &mut rng) else {
                    continue;
                };
                // Seeds pick the strategy by their remainder, so the set goes by something else.
                let set = passed[(seed.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as usize % passed.len()];
                // A file that is read again may have changed.
                let original = sets.get(set).unwrap_or(&sets[0]);
                let options =
                    if target.has_passes() && mode.is_empty() { target.passes.random(&mut rng) } else { mode.clone() };
                let attempt = Attempt { timeouts: Timeouts::new(&target, *usual), target, original, options, env };
                let is_new = may_be_new && is_new_due(hunt, harness, lane, &mut rng);
                try_one(hunt, harness, lane, &attempt, is_new, seed, &mut rng)?;
                let cost = start.elapsed() * if attempt.target.leaves_text_unread(mode) { UNREAD_COST } else { 1 };
                *hunt.scheduler.lane(lane).spent_on.entry(mode.clone()).or_default() += cost;
            }
            // Another thread may be finding out about the only shader that is left.
            (Some(Standing::Pending), _) => std::thread::sleep(Duration::from_millis(1)),
            _ => {}
        }
        hunt.scheduler.lane(lane).spent += begun.elapsed();
    }
    Ok(())
}

/// The one that has had least time, since one checker may take a hundred times as long as another. With a number of
/// variants to make, no clock decides.
fn choose_mode<'m>(hunt: &Hunt, lane: usize, modes: &'m [Usable], rng: &mut impl Rng) -> Option<&'m Usable> {
    let lane = hunt.scheduler.lane(lane);
    match hunt.plan.variants {
        Some(_) => modes.choose(rng),
        None => modes.iter().min_by_key(|usable| lane.spent_on.get(&usable.mode)),
    }
}

/// A variant of the given shader, or a new original in its place.
fn try_one(
    hunt: &Hunt,
    harness: &mut Harness,
    lane: usize,
    attempt: &Attempt,
    is_new: bool,
    seed: u64,
    rng: &mut impl Rng,
) -> Result<()> {
    let start = Instant::now();
    if !(is_new && new_turn::try_new(hunt, harness, lane, attempt, seed, rng)?) {
        let variant = fuzz(hunt, lane, attempt, seed, rng);
        let verdict = harness.run(attempt.trial(), &variant.words)?;
        settle(hunt, harness, lane, attempt, variant, verdict)?;
    }
    hunt.scheduler.lane(lane).shares.charge(is_new, start.elapsed());
    Ok(())
}

/// With a number of variants to make, no clock decides.
fn is_new_due(hunt: &Hunt, harness: &Harness, lane: usize, rng: &mut impl Rng) -> bool {
    hunt.plan.originals.new_origin.is_some()
        && match hunt.plan.variants {
            Some(_) => rng.random_bool(0.5),
            None => hunt.scheduler.lane(lane).shares.is_new_due(&harness.shared.state().origins),
        }
}

/// Counts the verdict, and hands a failure to triage.
pub(super) fn settle(
    hunt: &Hunt,
    harness: &mut Harness,
    lane: usize,
    attempt: &Attempt,
    Variant { steps, words }: Variant,
    verdict: Verdict,
) -> Result<()> {
    let mut ledger = hunt.triage.ledger();
    let tally = ledger.tally(&harness.shared.name);
    match &verdict {
        Verdict::Cancelled => return Ok(()),
        Verdict::Passed(pass) => tally.count_pass(*pass),
        Verdict::Unsupported(_) => tally.unsupported += 1,
        Verdict::Failed(_) => tally.failed += 1,
    }
    drop(ledger);
    let (is_wasted, blamed) = match verdict {
        Verdict::Failed(failure) => {
            match hunt.triage.take_variant(harness, attempt.case(steps.clone(), words, *failure))? {
                Disposition::Repeat(kinds) => (true, kinds),
                // Nearly all that waits is a repeat.
                disposition => (matches!(disposition, Disposition::Waiting), Vec::new()),
            }
        }
        verdict => (matches!(verdict, Verdict::Unsupported(_)), Vec::new()),
    };
    if !steps.is_empty() {
        hunt.scheduler.lane(lane).steering.observe(&steps, is_wasted, &blamed);
    }
    Ok(())
}

pub(super) fn fuzz(hunt: &Hunt, lane: usize, attempt: &Attempt, seed: u64, rng: &mut impl Rng) -> Variant {
    let steered =
        hunt.plan.steers.then(|| hunt.scheduler.lane(lane).steering.restrictions(attempt.target.most_steps(), rng));
    let restrictions = steered.unwrap_or_default();
    let (given, original) = (&hunt.plan.settings, attempt.original);
    let settings = Settings {
        seed,
        strategy: if seed.is_multiple_of(3) { Strategy::Random } else { Strategy::Looped },
        steps: given.steps.or(restrictions.steps),
        skip: [&given.skip[..], &restrictions.skipped].concat(),
        features: attempt.target.features.clone().within(attempt.env),
        ..given.clone()
    };
    let fuzz = || transform::fuzz(original.shader.context.clone(), &settings);
    match hunt.unless_it_panics(format_args!("fuzzing {} with seed {seed}", original.shader.path.display()), fuzz) {
        Some(transform::Variant { context, steps }) => Variant { steps, words: context.words() },
        None => Variant::unchanged(original),
    }
}

impl Attempt<'_> {
    pub fn trial(&self) -> Trial<'_> {
        Trial::new(&self.target, &self.options, self.env, self.original, self.timeouts.first)
    }

    pub fn case(&self, steps: Vec<Step>, variant: Vec<u32>, failure: Failure) -> Case {
        Case {
            original: self.original.clone(),
            target: self.target.clone(),
            options: self.options.clone(),
            recipe: None,
            env: self.env,
            steps,
            variant,
            reduced: None,
            stripped: None,
            failure,
            timeouts: self.timeouts,
            rate: None,
            is_old: false,
        }
    }
}
