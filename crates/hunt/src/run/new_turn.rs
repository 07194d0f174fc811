//! A turn with a new original: a generated shader, or a mutant of a given one.

use std::sync::Arc;

use generate::{Construct, Parts, Settings};
use ir::TargetEnv;
use rand::{Rng, RngExt};

use super::Hunt;
use super::turn::{Attempt, Variant, fuzz, settle};
use crate::case::Timeouts;
use crate::executor::Trial;
use crate::harness::Harness;
use crate::source::{New, Origin, Original};
use crate::verdict::Verdict;
use crate::{FailureKind, Result};

/// The share of new originals that get steps. The others are tried as they are, which is quicker.
const WITH_STEPS: f64 = 0.15;

/// A shader that a target did not pass.
struct Wasted {
    original: Arc<Original>,
    constructs: Vec<Construct>,
    parts: Vec<u32>,
    verdict: Verdict,
}

struct Turn<'a> {
    hunt: &'a Hunt<'a>,
    lane: usize,
    /// That of the given shader whose turn this is. The target has passed it in this mode.
    given: &'a Attempt<'a>,
    settings: Settings,
    /// The environment that the user has named.
    env: Option<TargetEnv>,
    timeouts: Timeouts,
}

/// Says whether there was a new original to try.
pub(super) fn try_new(
    hunt: &Hunt,
    harness: &mut Harness,
    lane: usize,
    given: &Attempt,
    seed: u64,
    rng: &mut impl Rng,
) -> Result<bool> {
    let turn = Turn::new(hunt, lane, given, seed, rng);
    let Some(New { mut original, constructs, parts }) = turn.make()? else { return Ok(false) };
    let has_steps = rng.random_bool(WITH_STEPS);
    if has_steps && hunt.plan.originals.learns_facts {
        original.learn_facts();
    }
    let original = Arc::new(original);
    let attempt = turn.attempt(&original);
    let variant = if has_steps { fuzz(hunt, lane, &attempt, seed, rng) } else { Variant::unchanged(&original) };
    let verdict = harness.run(attempt.trial(), &variant.words)?;
    // What goes wrong is put down to steps only if their original passes.
    let (variant, verdict) = match has_steps && verdict.is_wasted() {
        true => match harness.run(attempt.trial(), &original.words)? {
            Verdict::Passed(_) => (variant, verdict),
            unchanged => (Variant::unchanged(&original), unchanged),
        },
        false => (variant, verdict),
    };
    let is_wasted = variant.steps.is_empty() && verdict.is_wasted();
    hunt.scheduler.lane(lane).steering.observe_new(is_wasted);
    if is_wasted {
        let whole = Wasted { original: original.clone(), constructs, parts, verdict };
        let Wasted { original, constructs, verdict, .. } = turn.narrow(harness, whole)?;
        hunt.scheduler.lane(lane).steering.constructs.accuse(&constructs, &verdict);
        settle(hunt, harness, lane, &turn.attempt(&original), Variant::unchanged(&original), verdict)?;
    } else {
        hunt.scheduler.lane(lane).steering.constructs.acquit(&constructs);
        if let (Verdict::Passed(pass), false) = (&verdict, has_steps) {
            hunt.scheduler.lane(lane).steering.time_new(pass.time);
        }
        settle(hunt, harness, lane, &attempt, variant, verdict)?;
    }
    Ok(true)
}

impl<'a> Turn<'a> {
    fn new(hunt: &'a Hunt, lane: usize, given: &'a Attempt, seed: u64, rng: &mut impl Rng) -> Turn<'a> {
        let (target, mut state) = (&given.target, hunt.scheduler.lane(lane));
        let env = target.named_env().or(hunt.plan.originals.env);
        let mut settings = Settings::new(seed, target.features.clone());
        settings.newest = env.map_or(settings.newest, |env| env.version().min(settings.newest));
        if hunt.plan.steers {
            state.steering.steer_new(&mut settings, rng);
        }
        let timeouts = Timeouts::new(target, given.timeouts.usual.max(state.steering.usual_for_new()));
        Turn { hunt, lane, given, settings, env, timeouts }
    }

    fn make(&self) -> Result<Option<New>> {
        let Turn { hunt, given, settings, .. } = self;
        if hunt.plan.originals.new_origin != Some(Origin::Mutant) {
            return Ok(self.generate(settings));
        }
        let other = hunt.scheduler.lane(self.lane).last_parent.replace(given.original.clone());
        let settings = Settings { features: settings.features.clone().within(given.env), ..settings.clone() };
        let mutate = || New::mutant(given.original, other.as_deref(), &settings, given.env, &hunt.plan.validity);
        self.unless_it_panics(mutate).unwrap_or(Ok(None))
    }

    fn generate(&self, settings: &Settings) -> Option<New> {
        self.unless_it_panics(|| New::generated(settings, self.env))?
    }

    fn unless_it_panics<T>(&self, make: impl FnOnce() -> T) -> Option<T> {
        self.hunt.unless_it_panics(format_args!("making a new shader with seed {}", self.settings.seed), make)
    }

    fn attempt<'o>(&self, original: &'o Arc<Original>) -> Attempt<'o> {
        let env = if original.origin == Origin::Mutant { self.given.env } else { original.env };
        let (target, options) = (self.given.target.clone(), self.given.options.clone());
        Attempt { target, original, options, env, timeouts: self.timeouts }
    }

    /// Halves a generated shader while a half is wasted too. What is left is quick to triage, and shows what to avoid.
    fn narrow(&self, harness: &mut Harness, mut wasted: Wasted) -> Result<Wasted> {
        while !wasted.parts.is_empty() {
            let (first, second) = wasted.parts.split_at(wasted.parts.len() / 2);
            let less = match self.try_parts(harness, first, &wasted.verdict)? {
                None if !first.is_empty() => self.try_parts(harness, second, &wasted.verdict)?,
                less => less,
            };
            let Some(less) = less else { break };
            wasted = less;
        }
        Ok(wasted)
    }

    /// Any failure stands for a failure, since it is new or known all the same.
    fn try_parts(&self, harness: &mut Harness, parts: &[u32], whole: &Verdict) -> Result<Option<Wasted>> {
        let settings = Settings { parts: Parts::Only(parts.into()), ..self.settings.clone() };
        let Some(New { original, constructs, parts }) = self.generate(&settings) else { return Ok(None) };
        let original = Arc::new(original);
        let attempt = self.attempt(&original);
        let is_hang = matches!(whole, Verdict::Failed(failure) if failure.kind() == FailureKind::Hang);
        let time = if is_hang { self.timeouts.shrinking } else { self.timeouts.first };
        let verdict = harness.run(Trial { time, ..attempt.trial() }, &original.words)?;
        if let Verdict::Passed(_) = verdict {
            self.hunt.scheduler.lane(self.lane).steering.constructs.acquit(&constructs);
        }
        let is_wasted =
            matches!((whole, &verdict), (_, Verdict::Failed(_)) | (Verdict::Unsupported(_), Verdict::Unsupported(_)));
        Ok(is_wasted.then(|| Wasted { original: original.clone(), constructs, parts, verdict }))
    }
}
