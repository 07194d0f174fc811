//! Shrinks fresh variants of the built-in shaders against stand-in bugs, beside the blind removal of chunks.
//!
//! `cargo bench --bench shrink -- [CASES [FIRST_SEED]]`

mod bugs;

use std::time::Instant;

use bugs::{Bug, FAMILIES, geometric_mean};
use files::{Donors, Shader};
use reduce::{Answer, ShrinkOptions, Shrinker, Variant};
use similar::{ChangeTag, TextDiff};
use transform::{Context, OnHazard, Settings, Step};

const STEPS: usize = 1000;
const METHODS: [Method; 3] = [Method::Chunks, Method::SpirvFuzzBinary, Method::SpirvMorphShrink];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Method {
    Chunks,
    SpirvFuzzBinary,
    SpirvMorphShrink,
}

#[derive(Clone, Copy)]
struct Figures {
    tests: usize,
    steps: usize,
    changed_lines: usize,
    milliseconds: usize,
}

fn main() {
    let numbers: Vec<u64> = bugs::arguments().iter().map(|number| number.parse().expect("a number")).collect();
    let (cases, first_seed) = (*numbers.first().unwrap_or(&96), *numbers.get(1).unwrap_or(&0));
    let (shaders, donors) = (Shader::built_in(None).unwrap(), Donors::built_in());
    let mut rows = Vec::new();
    for seed in first_seed..first_seed + cases {
        let family = seed as usize % FAMILIES.len();
        let shader = &shaders[(seed + seed / shaders.len() as u64) as usize % shaders.len()];
        let original = &shader.context;
        let settings = Settings { seed, steps: Some(STEPS), donors: Some(&donors), ..Settings::default() };
        let variant = transform::fuzz(original.clone(), &settings);
        let new_shapes = &bugs::shapes(&variant.context.words()) - &bugs::shapes(&original.words());
        let Some(bug) = Bug::choose(&new_shapes, family, seed) else { continue };
        let row = METHODS.map(|method| measure(original, &variant.steps, &bug, method));
        let cells = row.map(|it| format!("{:4} tests {:3} steps {:4} lines", it.tests, it.steps, it.changed_lines));
        println!("{seed:4} {:24} {}  {bug:?}", shader.path.display().to_string(), cells.join(" |"));
        rows.push((family, row));
    }
    println!(
        "\nGeometric means of tests and steps, and medians of changed lines and time, for: {}",
        METHODS.map(|method| format!("{method:?}")).join(" | ")
    );
    for (family, name) in FAMILIES.into_iter().enumerate() {
        summarise(name, rows.iter().filter(|row| row.0 == family).map(|row| row.1).collect());
    }
    summarise("all", rows.iter().map(|row| row.1).collect());
}

fn summarise(name: &str, rows: Vec<[Figures; 3]>) {
    let cells = [0, 1, 2].map(|method| {
        let mean = |figure: fn(&Figures) -> usize| geometric_mean(rows.iter().map(|row| figure(&row[method])));
        let median = |figure: fn(&Figures) -> usize| {
            let mut values: Vec<usize> = rows.iter().map(|row| figure(&row[method])).collect();
            values.sort();
            values.get(values.len() / 2).copied().unwrap_or_default()
        };
        let (lines, time) = (median(|it| it.changed_lines), median(|it| it.milliseconds));
        format!("{:6.1} tests {:5.2} steps {lines:3} lines {time:4} ms", mean(|it| it.tests), mean(|it| it.steps))
    });
    println!("{name:10} {:3} cases {}", rows.len(), cells.join(" |"));
}

/// Counts the tests of the start too, and that which `spirv-morph shrink` makes of its result.
fn measure(original: &Context, steps: &[Step], bug: &Bug, method: Method) -> Figures {
    let is_full = method == Method::SpirvMorphShrink;
    let (started, mut tests) = (Instant::now(), usize::from(method != Method::SpirvFuzzBinary));
    let mut test = |words: &[u32]| {
        tests += 1;
        Answer::from(bug.is_in(words))
    };
    let options = ShrinkOptions { on_hazard: OnHazard::Skip, change_parameters: is_full, tests_original: is_full };
    let best = match method {
        Method::Chunks => remove_chunks(original, steps, &mut test),
        _ => Shrinker::new(original, steps, options).run(&mut test, None).unwrap().best,
    };
    let milliseconds = started.elapsed().as_millis() as usize;
    assert!(bug.is_in(&best.words));
    let [old, new] = [&original.words(), &best.words].map(|words| ir::text::disassemble(words).unwrap());
    let diff = TextDiff::from_lines(&old, &new);
    let changed =
        diff.iter_all_changes().filter(|line| line.tag() != ChangeTag::Equal && !line.value().starts_with(';'));
    Figures { tests, steps: best.steps.len(), changed_lines: changed.count(), milliseconds }
}

/// The first phase of spirv-fuzz's shrinker: chunks from last to first, halved after a round that removes none.
fn remove_chunks(original: &Context, steps: &[Step], test: &mut dyn FnMut(&[u32]) -> Answer) -> Variant {
    let replay = |steps: &[Step]| {
        let mut cx = original.clone();
        let outcomes = transform::replay(&mut cx, steps, OnHazard::Skip);
        Variant { steps: transform::applied_steps(steps, &outcomes), words: cx.words() }
    };
    let mut best = replay(steps);
    let mut size = (best.steps.len() / 2).max(1);
    while size > 0 && !best.steps.is_empty() {
        let before = best.steps.len();
        for start in (0..before).step_by(size).rev() {
            let kept = best.steps.iter().enumerate().filter(|(at, _)| !(start..start + size).contains(at));
            let candidate = replay(&kept.map(|(_, step)| step.clone()).collect::<Vec<_>>());
            if test(&candidate.words) == Answer::Interesting {
                best = candidate;
            }
        }
        if best.steps.len() == before {
            size /= 2;
        }
        while size > best.steps.len() {
            size /= 2;
        }
    }
    best
}
