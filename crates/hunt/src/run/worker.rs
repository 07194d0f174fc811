//! One thread's loop: pick a shader, make a variant, and give it to the targets.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use ir::TargetEnv;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;
use transform::{Features, Settings, Step, Strategy};

use super::quarry::{Pairing, Patience, Quarry, Standing};
use super::steering::{Course, Lesson, Pair, pairs_in};
use super::triage::Triaged;
use super::{Event, Hunt};
use crate::finding::Case;
use crate::lab::{Experiment, Lab};
use crate::originals::Original;
use crate::target::Options;
use crate::verdict::Verdict;
use crate::{FailureKind, Result};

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
    steps: Vec<Step>,
    words: Vec<u32>,
    /// Only a variant that is steered is looked at for these.
    pairs: Vec<Pair>,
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
            self.turn(shader, seed)?;
        }
        Ok(())
    }

    /// Makes a variant of the shader for each target that is due. They count as one.
    fn turn(&mut self, shader: usize, seed: u64) -> Result<()> {
        let (hunt, mut rng) = (self.hunt, Pcg64Mcg::seed_from_u64(!seed));
        let due = hunt.due_for(shader, &mut rng);
        if due.is_empty() {
            return Ok(());
        }
        let warn = |warning| (hunt.tell)(Event::Warning(warning));
        let Some(sets) = hunt.plan.originals.get(shader, &hunt.plan.validity, &warn) else {
            for quarry in &hunt.quarries {
                (0..quarry.modes.len()).for_each(|mode| quarry.settle((shader, mode), Some(Standing::LeftOut)));
            }
            return Ok(());
        };
        // Seeds pick the strategy by their remainder, so the set goes by something else.
        let original = &sets[(seed.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as usize % sets.len()];
        let mut is_counted = false;
        for (quarry, pairing) in due {
            match self.standing(quarry, pairing, &sets)? {
                Some(Standing::Usable { env, time }) if is_counted || hunt.begin_variant() => {
                    is_counted = true;
                    let options = quarry.draw_options(pairing, &mut rng);
                    let trial = Trial { quarry, original, options, env, patience: quarry.patience(time) };
                    self.try_variant(trial, pairing, seed, &mut rng)?;
                }
                // Another thread may be finding out about the only shader that is left.
                Some(Standing::Pending) => std::thread::sleep(Duration::from_millis(1)),
                _ => {}
            }
        }
        Ok(())
    }

    fn try_variant(&mut self, trial: Trial, pairing: Pairing, seed: u64, rng: &mut impl Rng) -> Result<()> {
        let (hunt, quarry, start) = (self.hunt, trial.quarry, Instant::now());
        let course = match hunt.plan.steers {
            true => quarry.learnt().steering.course(&hunt.kinds, rng),
            false => Course::default(),
        };
        let variant = self.fuzz(trial.original, seed, &course, quarry.target.features.clone().within(trial.env));
        let verdict = self.lab.judge(trial.experiment(), &variant.words)?;
        let until_verdict = start.elapsed();
        let Some(triaged) = self.conclude(trial, &variant, verdict)? else { return Ok(()) };
        // Making a new finding small is no part of a target's share, or all the others would be owed as much.
        let is_new = matches!(triaged, Triaged::New);
        let cost = if is_new { until_verdict } else { start.elapsed() };
        let Variant { steps, pairs, .. } = &variant;
        quarry.learnt().steering.observe(Lesson { pairing, course: &course, steps, pairs, triaged: &triaged, cost });
        quarry.learnt().time.charge(cost.as_secs_f64(), is_new && hunt.plan.steers);
        Ok(())
    }

    fn fuzz(&self, original: &Original, seed: u64, course: &Course, features: Features) -> Variant {
        let given = &self.hunt.plan.settings;
        let settings = Settings {
            seed,
            strategy: if seed.is_multiple_of(3) { Strategy::Random } else { Strategy::Looped },
            steps: given.steps.or(course.steps),
            only: if course.focus.is_empty() { given.only.clone() } else { course.focus.clone() },
            skip: [&given.skip[..], &course.skipped].concat(),
            features,
            ..given.clone()
        };
        let fuzz = || transform::fuzz(original.shader.context.clone(), &settings);
        // A bug of ours in one pass must not cost the user the rest of a long hunt.
        match catch_unwind(AssertUnwindSafe(fuzz)) {
            Ok(transform::Variant { context, steps }) => Variant {
                steps,
                words: context.words(),
                pairs: if course.steps.is_some() { pairs_in(&context) } else { Vec::new() },
            },
            Err(_) => {
                let shader = original.shader.path.display();
                (self.hunt.tell)(Event::Warning(format!(
                    "a bug in spirv-morph: fuzzing {shader} with seed {seed} failed"
                )));
                Variant { steps: Vec::new(), words: original.words.clone(), pairs: Vec::new() }
            }
        }
    }

    /// Triages a failure, and counts the variant. `None` if the hunt was cancelled first.
    fn conclude(&mut self, trial: Trial, variant: &Variant, verdict: Verdict) -> Result<Option<Triaged>> {
        let quarry = trial.quarry;
        let triaged = match verdict {
            Verdict::Cancelled => return Ok(None),
            Verdict::Passed(time) => Triaged::Passed(time),
            Verdict::Unsupported => Triaged::Unsupported,
            Verdict::Failed(failure) => {
                self.triage(quarry, trial.case(&variant.steps, &variant.words, *failure), trial.patience)?
            }
        };
        // A confirmation that is cut short says nothing.
        if matches!(triaged, Triaged::Unconfirmed) && self.lab.cancel.is_cancelled() {
            return Ok(None);
        }
        let mut ledger = self.hunt.ledger();
        let tally = ledger.summary.targets.entry(quarry.target.name.clone()).or_default();
        *match triaged {
            Triaged::Passed(_) => &mut tally.passed,
            Triaged::Unsupported => &mut tally.unsupported,
            Triaged::New | Triaged::Repeat => &mut tally.failed,
            Triaged::Unconfirmed => &mut tally.unconfirmed,
        } += 1;
        Ok(Some(triaged))
    }

    /// Tries the unchanged shader on each set of inputs, the first time that it meets this mode of the target.
    fn standing(&mut self, quarry: &Quarry, pairing: Pairing, sets: &[Arc<Original>]) -> Result<Option<Standing>> {
        if let Some(known) = quarry.standing(pairing) {
            return Ok(Some(known));
        }
        let mut standing = Some(Standing::LeftOut);
        if let Some(env) = sets[0].env_on(&quarry.target, self.lab.validity)? {
            for original in sets {
                standing = self.try_original(quarry, original, pairing.1, env)?;
                if !matches!(standing, Some(Standing::Usable { .. })) {
                    break;
                }
            }
        }
        quarry.settle(pairing, standing);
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
        let start = Instant::now();
        let verdict = self.lab.judge(trial.experiment(), &original.words)?;
        quarry.learnt().time.charge(start.elapsed().as_secs_f64(), false);
        let triaged = match verdict {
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

impl Trial<'_> {
    fn experiment(&self) -> Experiment<'_> {
        let (target, oracle) = (&*self.quarry.target, self.original.oracle.as_ref());
        Experiment { target, options: &self.options, env: self.env, oracle, time: self.patience.first, sought: None }
    }

    fn case(&self, steps: &[Step], words: &[u32], failure: crate::verdict::Failure) -> Case {
        Case {
            original: self.original.clone(),
            target: self.quarry.target.clone(),
            options: self.options.clone(),
            env: self.env,
            steps: steps.into(),
            variant: words.into(),
            is_shrunk: false,
            reduced: None,
            needs_nulls: false,
            failure,
            time: self.patience.first,
        }
    }
}
