//! Steps with any numbers in them, replayed part of the way through a variant.

use std::sync::OnceLock;

use ir::{Module, TargetEnv};
use rand::RngExt;
use rand_pcg::Pcg64Mcg;
use transform::{Context, OnHazard, Step, wire};

use crate::subjects::{SHADERS, fuzz};
use crate::{Property, StepMutator, case, damage_content, split};

const STAGES_OF_A_SHADER: usize = 40;
const STEPS_OF_A_STAGE: usize = 8;
/// Of a large folder, so that the stages fit in memory.
const MOST_SHADERS: usize = 64;

pub const STEPS: Property = Property { name: "steps", check, seeds, damage };

/// A point in the making of a variant, and the steps that came next.
struct Stage {
    before: Context,
    next: Vec<Step>,
}

fn shader_count() -> usize {
    SHADERS.len().min(MOST_SHADERS)
}

fn stage(choice: usize) -> &'static Stage {
    static STAGES: [OnceLock<Vec<Stage>>; MOST_SHADERS] = [const { OnceLock::new() }; MOST_SHADERS];
    let shader = choice / STAGES_OF_A_SHADER % shader_count();
    let stages = STAGES[shader].get_or_init(|| stages_of(shader * SHADERS.len() / shader_count()));
    &stages[choice % STAGES_OF_A_SHADER % stages.len()]
}

fn stages_of(shader: usize) -> Vec<Stage> {
    let mut cx = SHADERS[shader].context.clone();
    // The newest environment lets steps raise the version.
    if shader.is_multiple_of(3) && cx.env.is_vulkan() {
        cx.env = TargetEnv::Vulkan1_3;
    }
    let steps = fuzz(&cx, shader as u64, STAGES_OF_A_SHADER * STEPS_OF_A_STAGE).steps;
    let advance = |next: &[Step]| {
        let before = cx.clone();
        transform::replay(&mut cx, next, OnHazard::Skip);
        Stage { before, next: next.to_vec() }
    };
    steps.chunks(STEPS_OF_A_STAGE).map(advance).collect()
}

fn read(case: &[u8]) -> Option<(&'static Context, Vec<Step>)> {
    let (choice, file) = split(case);
    wire::decode_list(file).ok().map(|steps| (&stage(choice).before, steps))
}

fn seeds() -> Vec<Vec<u8>> {
    (0..shader_count() * STAGES_OF_A_SHADER)
        .map(|choice| case(choice, &wire::encode_list(&stage(choice).next)))
        .collect()
}

fn damage(whole: &[u8], rng: &mut Pcg64Mcg) -> Vec<u8> {
    let Some((before, mut steps)) = read(whole).filter(|(_, steps)| !steps.is_empty()) else {
        return damage_content(whole, rng);
    };
    let (at, mut cx) = (rng.random_range(0..steps.len()), before.clone());
    transform::replay(&mut cx, &steps[..at], OnHazard::Apply);
    steps[at] = StepMutator::new(&cx, rng).mutant(&steps[at..=at]);
    case(split(whole).0, &wire::encode_list(&steps))
}

/// A hazard excuses breaking Vulkan's rules, but not the verifier's, which hold everywhere.
fn check(case: &[u8]) -> bool {
    let Some((before, steps)) = read(case) else { return false };
    let (mut cx, mut applied_only) = (before.clone(), before.clone());
    let outcomes = transform::replay(&mut cx, &steps, OnHazard::Apply);
    assert_valid(&cx);
    applied_only.reserve_ids_of(&steps);
    for step in transform::applied_steps(&steps, &outcomes) {
        step.attempt(&mut applied_only, |_| true);
    }
    assert!(applied_only.to_words() == cx.to_words(), "a step that was refused has changed the module");
    true
}

/// What a case of [`STEPS`] starts from, and what `replay --strict` makes of that, for a slower judge.
pub fn replayed_without_hazards(case: &[u8]) -> Option<(&'static Context, Context)> {
    let (before, steps) = read(case)?;
    let mut cx = before.clone();
    transform::replay(&mut cx, &steps, OnHazard::Skip);
    Some((before, cx))
}

/// It is read again, so that no stale analysis can vouch for it.
pub(crate) fn assert_valid(cx: &Context) {
    let module = Module::from_words(&cx.words()).unwrap_or_else(|error| panic!("the variant is malformed: {error}"));
    ir::verify::module(&module).unwrap_or_else(|error| panic!("the variant is invalid: {error}"));
}
