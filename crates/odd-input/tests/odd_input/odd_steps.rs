//! Before the steps of a replay, tries changed copies of them.

use std::collections::BTreeMap;

use files::Validator;
use ir::TargetEnv;
use odd_input::StepMutator;
use odd_input::subjects::fuzz;
use rand::RngExt;
use sweep::{Fault, Subject, without_panic};
use transform::{Context, Kind, Outcome, Step, wire};

use crate::{Faults, scale, seeded, shaders};

const SHADERS: usize = 16;
const VARIANTS_OF_A_SHADER: usize = 6;
const STEPS: usize = 200;
/// How many steps of each kind are changed, and in how many ways each.
const STEPS_OF_A_KIND: usize = 3;
const MUTANTS: usize = 40;
/// Of the mutants of a kind that apply without a hazard, one in so many is also given to `spirv-val` and run.
const JUDGE_EVERY: usize = 16;
/// How many later steps are replayed after a mutant, to meet the code and the facts that it left.
const SEQUEL: usize = 12;

#[test]
fn a_step_with_odd_numbers_is_refused_or_leaves_a_valid_module() {
    let mut rng = seeded();
    let validator = Validator::on_path().expect("spirv-val is not on PATH: run the tests with scripts/test");
    // The newest environment lets steps raise the version.
    let environments = [None, None, Some(TargetEnv::Vulkan1_3)].into_iter().cycle();
    let load = |(path, env): (std::path::PathBuf, _)| Subject::load_for(&path, env, &validator).unwrap();
    let subjects: Vec<_> = shaders(&mut rng).zip(environments).take(SHADERS * scale()).map(load).collect();

    let mut variants = Vec::new();
    let mut tallies = BTreeMap::<&str, Tally>::new();
    for subject in subjects.iter().flat_map(|subject| [subject; VARIANTS_OF_A_SHADER]) {
        let mut original = subject.shader.context.clone();
        original.env = subject.env;
        let steps = fuzz(&original, rng.random(), STEPS).steps;
        steps.iter().for_each(|step| tallies.entry(step.kind().name()).or_default().steps += 1);
        variants.push((subject, original, steps));
    }

    let mut faults = Faults::default();
    for (subject, mut cx, steps) in variants {
        cx.reserve_ids_of(&steps);
        for (position, step) in steps.iter().enumerate() {
            let tally = tallies.get_mut(step.kind().name()).unwrap();
            let count = tally.mutants_of_next_step();
            if count > 0 {
                let site = Site { subject, before: &cx, words: cx.to_words(), later: &steps[position + 1..] };
                site.explore(step, count, StepMutator::new(&cx, &mut rng), tally, &mut faults);
            }
            assert!(step.attempt(&mut cx, |_| false).is_applied(), "{step} does not replay");
        }
    }

    let untried: Vec<_> = Kind::all().filter(|kind| !tallies.contains_key(kind.name())).collect();
    let tried: usize = tallies.values().map(|tally| tally.tried).sum();
    let sound: usize = tallies.values().map(|tally| tally.sound).sum();
    println!("{tried} mutants of {} kinds, {sound} applied without a hazard; none of {untried:?}", tallies.len());
    faults.assert_none();
    assert!(untried.len() * 5 < tallies.len() && sound * 20 > tried, "the test no longer reaches much");
}

/// The counts for one kind.
#[derive(Default)]
struct Tally {
    steps: usize,
    replayed: usize,
    tried: usize,
    sound: usize,
}

impl Tally {
    /// Spreads the kind's share evenly over its steps. A rare kind gets more mutants of each.
    fn mutants_of_next_step(&mut self) -> usize {
        let share = STEPS_OF_A_KIND * scale();
        let due = |replayed: usize| replayed * share / self.steps;
        let turns = due(self.replayed + 1) - due(self.replayed);
        self.replayed += 1;
        turns * MUTANTS
    }
}

/// A point in a replay.
struct Site<'a> {
    subject: &'a Subject<'a>,
    before: &'a Context,
    words: Vec<u32>,
    later: &'a [Step],
}

impl Site<'_> {
    /// A mutant with a new outcome is changed further, which leads past one check after another.
    fn explore(&self, step: &Step, count: usize, mut mutator: StepMutator, tally: &mut Tally, faults: &mut Faults) {
        let encoded = |step: &Step| wire::encode_list(std::slice::from_ref(step));
        let (mut parents, mut outcomes) = (vec![step.clone(); 4], Vec::new());
        let mut seen = vec![encoded(step)];
        let mut cx = self.before.clone();
        for _ in 0..count {
            let mutant = mutator.mutant(&parents);
            if seen.contains(&encoded(&mutant)) {
                continue;
            }
            seen.push(encoded(&mutant));
            tally.tried += 1;
            let mut steps = vec![mutant.clone()];
            match without_panic(|| self.attempt(&mut cx, &mut steps, tally)) {
                Ok(outcome) if !outcome.is_applied() && outcomes.contains(&outcome) => {}
                Ok(outcome) => {
                    outcomes.push(outcome);
                    parents.push(mutant);
                }
                Err(fault) => {
                    cx = self.before.clone();
                    faults.note(mutant.kind().name(), &fault, |folder| {
                        files::write_variant(&folder.join("before.spvasm"), &self.words, &steps).unwrap();
                        let story = format!("{}\n{step}\n{steps:#?}\n", self.subject.shader.path.display());
                        files::write(&folder.join("steps.txt"), story.as_bytes()).unwrap();
                    });
                }
            }
        }
    }

    /// Tries the mutant in `steps`, and adds the later steps that it tries. It leaves `cx` as it was.
    fn attempt(&self, cx: &mut Context, steps: &mut Vec<Step>, tally: &mut Tally) -> Result<Outcome, Fault> {
        let outcome = steps[0].attempt(cx, |_| false);
        if !outcome.is_applied() && cx.to_words() != self.words {
            return Err(Fault::new("changed by a step that was not applied", format!("{outcome:?}")));
        }
        match outcome {
            Outcome::Refused(_) => return Ok(outcome),
            Outcome::Withheld(_) => {
                // A hazard excuses breaking Vulkan's rules, but not those that hold everywhere.
                steps[0].attempt(cx, |_| true);
                verify(cx, "invalid, with a hazard")?;
            }
            Outcome::Applied(_) => {
                verify(cx, "invalid")?;
                tally.sound += 1;
                if tally.sound % JUDGE_EVERY == 1 {
                    self.subject.judge(cx, 0)?;
                }
            }
        }
        for step in self.later.iter().take(SEQUEL) {
            steps.push(step.clone());
            step.attempt(cx, |_| true);
        }
        verify(cx, "invalid after later steps")?;
        *cx = self.before.clone();
        Ok(outcome)
    }
}

fn verify(cx: &Context, class: &'static str) -> Result<(), Fault> {
    ir::verify::module(cx).map_err(|error| Fault::new(class, error))
}
