//! Which passes run, in what order, and when the run ends.

use std::collections::VecDeque;
use std::convert::Infallible;

use super::{Chance, Fuzzer, Pass, Settings, Strategy};
use crate::steps::FAMILIES;
use crate::{Context, Kind, Step};

/// The repeated passes end at the first of these limits.
const STEP_LIMIT: usize = 2000;
const ADDED_ID_LIMIT: u32 = 50_000;
const PASS_LIMIT: usize = 2000;

/// What most kinds add is a site for the same kind again. So for each kind that it may use, a run makes no more than
/// this many instructions, and so many for each one of the original. That binds only a run of a few kinds.
const INSTRUCTIONS_PER_KIND: usize = 1500;
const GROWTH_PER_KIND: usize = 2;

/// One sweep of one pass stops after this many steps, so that a large module gets a mix of kinds too.
const STEPS_PER_SWEEP: usize = 120;

/// Each sweep lists its sites, which takes longer as the module grows. So a long run has longer sweeps, not more.
const SWEEPS_PER_LONG_RUN: usize = 40;

/// The run is not ended by chance before it has this many steps.
const STEPS_BEFORE_STOPPING: usize = 200;

/// After this many sweeps in a row without a step, other passes are enabled, and then the run ends.
const BARREN_SWEEPS: usize = 24;
const REDRAWS: usize = 6;

/// These put other passes' facts to use, or make the phis that many need, so they are nearly always enabled.
const FAVOURED: [&str; 4] = ["promote-variables", "obfuscate-constants", "apply-synonyms", "replace-irrelevant-ids"];

/// A fuzzed module, and the steps that lead to it.
pub struct Variant {
    pub context: Context,
    pub steps: Vec<Step>,
}

/// Fuzzes a module. The same context and settings give the same variant.
pub fn fuzz(cx: Context, settings: &Settings) -> Variant {
    let Ok(variant) = fuzz_checked(cx, settings, &mut |_, _| Ok::<(), Infallible>(()));
    variant
}

/// The same, calling `after_pass` with the name of each pass that changed something. Its error ends the run.
pub fn fuzz_checked<E>(
    cx: Context,
    settings: &Settings,
    after_pass: &mut dyn FnMut(&'static str, &Context) -> Result<(), E>,
) -> Result<Variant, E> {
    let mut fz = Fuzzer::new(cx, settings);
    let mut failure = None;
    let mut after_pass = |name, cx: &Context| after_pass(name, cx).map_err(|error| failure = Some(error)).ok();
    Run { fz: &mut fz, after_pass: &mut after_pass }.all();
    failure.map_or(Ok(Variant { context: fz.cx, steps: fz.steps }), Err)
}

struct Run<'r, 'a> {
    fz: &'r mut Fuzzer<'a>,
    after_pass: &'r mut dyn FnMut(&'static str, &Context) -> Option<()>,
}

impl Run<'_, '_> {
    fn all(&mut self) -> Option<()> {
        let Some(quota) = self.fz.settings.steps else {
            let (size, kinds) = (self.fz.age(), Kind::all().filter(|kind| self.fz.settings.asks_for(kind)).count());
            self.fz.age_limit =
                size.saturating_add(kinds.saturating_mul(INSTRUCTIONS_PER_KIND + GROWTH_PER_KIND * size));
            self.repeated_passes(STEP_LIMIT)?;
            self.fz.age_limit = usize::MAX;
            return self.final_passes(STEPS_PER_SWEEP);
        };
        self.fz.hard_limit = quota;
        // A tenth is kept for the final passes; what they leave goes back to the others.
        self.repeated_passes(quota - quota / 10)?;
        self.final_passes((quota / 40).max(1))?;
        self.repeated_passes(quota)?;
        if self.fz.steps.len() < quota {
            self.final_passes(quota)?;
        }
        Some(())
    }

    fn repeated_passes(&mut self, step_limit: usize) -> Option<()> {
        let has_quota = self.fz.settings.steps.is_some();
        let share = STEPS_PER_SWEEP.min(step_limit / 8 + 1).max(step_limit / SWEEPS_PER_LONG_RUN);
        let id_limit = self.fz.next_id.0 + ADDED_ID_LIMIT;
        let mut chooser = Chooser::new(self.fz, false);
        let (mut barren, mut redraws) = (0, 0);
        for _ in 0..PASS_LIMIT.max(step_limit) {
            let steps = self.fz.steps.len();
            let Some(pass) = chooser.next(self.fz).filter(|_| steps < step_limit) else { break };
            if self.sweep(pass, share.min(step_limit - steps))? {
                chooser.follow(self.fz, pass);
                barren = 0;
            } else if barren < BARREN_SWEEPS.min(2 * chooser.variety()) {
                barren += 1;
            } else if redraws < REDRAWS {
                (barren, redraws) = (0, redraws + 1);
                chooser = Chooser::new(self.fz, redraws > REDRAWS / 2);
            } else {
                break;
            }
            let steps = self.fz.steps.len();
            let stops = steps >= STEPS_BEFORE_STOPPING && self.fz.roll(Chance(1 + steps as u32 / 40));
            if !has_quota && (stops || self.fz.next_id.0 >= id_limit || self.fz.age() >= self.fz.age_limit) {
                break;
            }
        }
        Some(())
    }

    fn final_passes(&mut self, share: usize) -> Option<()> {
        let settings = self.fz.settings;
        for pass in FAMILIES.iter().flat_map(|family| family.final_passes).filter(|pass| is_allowed(pass, settings)) {
            if enables_all(settings) || self.fz.coin() {
                self.sweep(pass, share)?;
            }
        }
        Some(())
    }

    /// Whether the pass applied anything.
    fn sweep(&mut self, pass: &'static Pass, share: usize) -> Option<bool> {
        let before = self.fz.steps.len();
        self.fz.run_pass(pass, share);
        let has_applied = self.fz.steps.len() > before;
        if has_applied {
            (self.after_pass)(pass.name, &self.fz.cx)?;
        }
        Some(has_applied)
    }
}

impl Fuzzer<'_> {
    pub(crate) fn run_pass(&mut self, pass: &Pass, share: usize) {
        self.pass_limit = self.steps.len().saturating_add(share).min(self.hard_limit);
        if !self.is_spent() {
            let chance = self.chance(pass.name, pass.rate.clone());
            (pass.run)(self, chance);
        }
    }

    #[cfg(test)]
    pub(crate) fn finish(self) -> Variant {
        Variant { context: self.cx, steps: self.steps }
    }
}

fn enables_all(settings: &Settings) -> bool {
    settings.all_passes || !settings.only.is_empty()
}

fn is_allowed(pass: &Pass, settings: &Settings) -> bool {
    pass.makes.iter().any(|kind| settings.asks_for(kind))
}

/// The enabled repeated passes, and the state of the strategy.
struct Chooser {
    enabled: Vec<&'static Pass>,
    strategy: Strategy,
    /// The cycle of the looped strategy, or the pending follow-ups of the random one.
    queue: VecDeque<&'static Pass>,
}

impl Chooser {
    /// Swarm selection: a run that lacks half of the passes goes deeper with the others.
    fn new(fz: &mut Fuzzer, is_last_resort: bool) -> Chooser {
        let settings = fz.settings;
        let allowed: Vec<_> = FAMILIES
            .iter()
            .flat_map(|family| family.passes)
            .filter(|pass| is_allowed(pass, settings))
            .copied()
            .collect();
        let mut enabled = if is_last_resort || enables_all(settings) { allowed.clone() } else { Vec::new() };
        while enabled.is_empty() && !allowed.is_empty() {
            enabled.extend(
                allowed.iter().filter(|pass| fz.roll(Chance(if FAVOURED.contains(&pass.name) { 90 } else { 50 }))),
            );
        }
        // A short cycle could miss a kind that was asked for by name.
        let is_looped = settings.strategy == Strategy::Looped;
        let strategy = if is_looped && (is_last_resort || !settings.only.is_empty()) {
            Strategy::Random
        } else {
            settings.strategy
        };
        let mut chooser = Chooser { enabled, strategy, queue: VecDeque::new() };
        let again = fz.chance("longer cycle", 50..=90);
        while let Some(pass) = fz.pick(&chooser.enabled).filter(|_| strategy == Strategy::Looped) {
            chooser.queue.push_back(pass);
            chooser.queue_follow_ups(fz, pass);
            if chooser.queue.len() >= 4 && !fz.roll(again) {
                break;
            }
        }
        chooser
    }

    fn variety(&self) -> usize {
        if self.strategy == Strategy::Looped { self.queue.len() } else { 4 * self.enabled.len() }
    }

    fn next(&mut self, fz: &mut Fuzzer) -> Option<&'static Pass> {
        match self.strategy {
            Strategy::Looped => self.queue.pop_front().inspect(|&pass| self.queue.push_back(pass)),
            Strategy::Random if !self.queue.is_empty() && fz.coin() => self.queue.pop_front(),
            Strategy::Random | Strategy::Simple => fz.pick(&self.enabled),
        }
    }

    /// Told of a pass that applied something.
    fn follow(&mut self, fz: &mut Fuzzer, pass: &Pass) {
        if self.strategy == Strategy::Random {
            self.queue_follow_ups(fz, pass);
        }
    }

    fn queue_follow_ups(&mut self, fz: &mut Fuzzer, pass: &Pass) {
        let mut follow_ups: Vec<_> =
            self.enabled.iter().copied().filter(|other| pass.follow_ups.contains(&other.name)).collect();
        fz.shuffle(&mut follow_ups);
        let keep = fz.chance("follow-up", 50..=80);
        self.queue.extend(follow_ups.into_iter().filter(|_| fz.roll(keep)));
    }
}
