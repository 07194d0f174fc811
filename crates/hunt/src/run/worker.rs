//! One thread's loop: pick a shader, make a variant, and give it to the targets.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use ir::TargetEnv;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use transform::{Features, Kind, Settings, Step, Strategy};

use super::quarry::{Patience, Quarry, Standing};
use super::triage::Triaged;
use super::{Event, Hunt};
use crate::finding::Case;
use crate::lab::{Experiment, Lab};
use crate::originals::Original;
use crate::target::{Options, Tool};
use crate::verdict::Verdict;
use crate::{FailureKind, Result};

/// A slow target sits turns out while it is this far ahead of the quickest, so that all get a like share of time.
const MOST_AHEAD: Duration = Duration::from_secs(2);

/// How many slow shaders are put off in the hope that a quicker one gives a time to judge them against.
const MOST_PUT_OFF: usize = 3;

pub(super) struct Worker<'a> {
    pub hunt: &'a Hunt<'a>,
    pub lab: Lab<'a>,
}

/// One compilation that is about to be tried.
struct Trial<'a> {
    quarry: &'a Quarry,
    original: &'a Arc<Original>,
    options: Options,
    env: TargetEnv,
    patience: Patience,
}

struct Variant {
    skipped: Vec<&'static Kind>,
    features: Features,
    steps: Vec<Step>,
    words: Vec<u32>,
}

impl<'a> Worker<'a> {
    pub fn new(hunt: &'a Hunt<'a>) -> Result<Worker<'a>> {
        Ok(Worker { hunt, lab: Lab::new(&hunt.plan.validity, &hunt.plan.cancel)? })
    }

    pub fn work(mut self) -> Result<()> {
        let hunt = self.hunt;
        while let Some(stored) = { hunt.unfinished.lock().unwrap().pop() } {
            self.resume(&stored)?;
        }
        while !hunt.is_over() {
            let (shader, seed) = hunt.next_turn();
            let warn = |warning| (hunt.tell)(Event::Warning(warning));
            match hunt.plan.originals.get(shader, &hunt.plan.validity, &warn) {
                Some(original) => self.turn(shader, &original, seed)?,
                None => hunt.quarries.iter().for_each(|quarry| {
                    (0..quarry.modes.len()).for_each(|mode| quarry.settle(shader, mode, Some(Standing::LeftOut)));
                }),
            }
        }
        Ok(())
    }

    fn turn(&mut self, shader: usize, original: &Arc<Original>, seed: u64) -> Result<()> {
        let (hunt, mut rng) = (self.hunt, Pcg64Mcg::seed_from_u64(!seed));
        let mut variant: Option<Variant> = None;
        for quarry in hunt.quarries.iter().filter(|quarry| self.hunt.is_due(quarry)).collect::<Vec<_>>() {
            let start = Instant::now();
            let mode = rng.random_range(0..quarry.modes.len() as u32) as usize;
            if let Some(Standing::Usable { env, time }) = self.standing(quarry, shader, original, mode)? {
                if variant.is_none() {
                    if !hunt.begin_variant() {
                        return Ok(());
                    }
                    hunt.ledger().summary.variants += 1;
                }
                let skipped =
                    if hunt.plan.steers { quarry.learnt().steering.draw_skipped(&mut rng) } else { Vec::new() };
                let features = quarry.target.features.clone().within(env);
                variant.take_if(|variant| variant.skipped != skipped || variant.features != features);
                let variant = variant.get_or_insert_with(|| self.fuzz(original, seed, skipped, features));
                let options = match &quarry.target.tool {
                    Tool::SpirvOpt { passes, .. } if quarry.modes[mode].is_empty() => passes.random(&mut rng),
                    _ => quarry.modes[mode].clone(),
                };
                self.try_variant(Trial { quarry, original, options, env, patience: quarry.patience(time) }, variant)?;
            }
            quarry.learnt().spent += start.elapsed();
        }
        if variant.is_none() {
            // Another thread may be finding out about the only shader that is left.
            std::thread::sleep(Duration::from_millis(1));
        }
        Ok(())
    }

    fn fuzz(&self, original: &Original, seed: u64, skipped: Vec<&'static Kind>, features: Features) -> Variant {
        let given = &self.hunt.plan.settings;
        let strategy = if seed.is_multiple_of(3) { Strategy::Random } else { Strategy::Looped };
        let settings = Settings {
            seed,
            strategy,
            skip: [&given.skip[..], &skipped].concat(),
            features: features.clone(),
            ..given.clone()
        };
        // A bug of ours in one pass must not cost the user the rest of a long hunt.
        match catch_unwind(AssertUnwindSafe(|| transform::fuzz(original.shader.context.clone(), &settings))) {
            Ok(variant) => Variant { skipped, features, words: variant.context.words(), steps: variant.steps },
            Err(_) => {
                let shader = original.shader.path.display();
                (self.hunt.tell)(Event::Warning(format!(
                    "a bug in spirv-morph: fuzzing {shader} with seed {seed} failed"
                )));
                Variant { skipped, features, words: original.words.clone(), steps: Vec::new() }
            }
        }
    }

    fn try_variant(&mut self, trial: Trial, variant: &Variant) -> Result<()> {
        let (quarry, verdict) = (trial.quarry, self.lab.judge(trial.experiment(), &variant.words)?);
        let triaged = match verdict {
            Verdict::Cancelled => return Ok(()),
            Verdict::Passed(time) => Triaged::Passed(time),
            Verdict::Unsupported => Triaged::Unsupported,
            Verdict::Failed(failure) => {
                self.triage(quarry, trial.case(&variant.steps, &variant.words, *failure), trial.patience)?
            }
        };
        quarry.learnt().steering.observe(&variant.steps, matches!(triaged, Triaged::Repeat | Triaged::Unsupported));
        let mut ledger = self.hunt.ledger();
        let tally = ledger.summary.targets.entry(quarry.target.name.clone()).or_default();
        *match triaged {
            Triaged::Passed(_) => &mut tally.passed,
            Triaged::Unsupported => &mut tally.unsupported,
            Triaged::New | Triaged::Repeat => &mut tally.failed,
            Triaged::Unconfirmed => &mut tally.unconfirmed,
        } += 1;
        Ok(())
    }

    /// Tries the unchanged shader, the first time that it meets this mode of the target.
    fn standing(
        &mut self,
        quarry: &Quarry,
        shader: usize,
        original: &Arc<Original>,
        mode: usize,
    ) -> Result<Option<Standing>> {
        if let Some(known) = quarry.standing(shader, mode) {
            return Ok(Some(known));
        }
        let standing = match original.env_on(&quarry.target, self.lab.validity)? {
            Some(env) => self.try_original(quarry, original, mode, env)?,
            None => Some(Standing::LeftOut),
        };
        quarry.settle(shader, mode, standing);
        if let Some(Standing::LeftOut) = standing {
            let left_out = quarry.shaders_left_out();
            self.hunt.ledger().summary.targets.entry(quarry.target.name.clone()).or_default().shaders_left_out =
                left_out;
        }
        Ok(standing)
    }

    fn try_original(
        &mut self,
        quarry: &Quarry,
        original: &Arc<Original>,
        mode: usize,
        env: TargetEnv,
    ) -> Result<Option<Standing>> {
        let slowest = quarry.learnt().slowest;
        let mut patience = quarry.patience(slowest.unwrap_or_default());
        if slowest.is_none() {
            patience.confirming = quarry.target.time_limit();
        }
        let trial = Trial { quarry, original, options: quarry.modes[mode].clone(), env, patience };
        let triaged = match self.lab.judge(trial.experiment(), &original.words)? {
            Verdict::Cancelled => return Ok(None),
            Verdict::Passed(time) => Triaged::Passed(time),
            Verdict::Unsupported => Triaged::Unsupported,
            Verdict::Failed(failure) => {
                let may_wait = failure.kind == FailureKind::Hang && slowest.is_none() && self.hunt.order.len() > 1;
                if may_wait && quarry.learnt().put_off < MOST_PUT_OFF {
                    quarry.learnt().put_off += 1;
                    return Ok(None);
                }
                self.triage(quarry, trial.case(&[], &original.words, *failure), patience)?
            }
        };
        Ok(Some(if let Triaged::Passed(time) = triaged { Standing::Usable { env, time } } else { Standing::LeftOut }))
    }
}

impl Hunt<'_> {
    /// With a number of variants to make, every target gets every one.
    fn is_due(&self, quarry: &Quarry) -> bool {
        let active = self.quarries.iter().filter(|other| !other.is_exhausted(self.order.len()));
        let least = active.map(|other| other.learnt().spent).min().unwrap_or_default();
        self.plan.variants.is_some() || quarry.learnt().spent <= least + MOST_AHEAD
    }
}

impl Trial<'_> {
    fn experiment(&self) -> Experiment<'_> {
        let (target, reference) = (&*self.quarry.target, self.original.reference.as_ref());
        Experiment { target, options: &self.options, env: self.env, reference, time: self.patience.first, sought: None }
    }

    fn case(&self, steps: &[Step], words: &[u32], failure: crate::verdict::Failure) -> Case {
        Case {
            original: self.original.clone(),
            target: self.quarry.target.clone(),
            options: self.options.clone(),
            env: self.env,
            steps: steps.into(),
            variant: words.into(),
            reduced: None,
            failure,
            time: self.patience.first,
        }
    }
}
