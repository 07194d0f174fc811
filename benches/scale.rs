//! Times the two binaries on modules and sequences of two sizes, one ten times the other, and on a large capture. Exits
//! with 1 if a goal is missed.
//!
//! `cargo bench --bench scale -- [SEEDS [SHAPE|capture...]]`

mod game;
mod shapes;

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};
use std::time::Instant;

use shapes::{SHAPES, Shape};
use wait4::Wait4;

const MORPH: &str = env!("CARGO_BIN_EXE_spirv-morph");
const FUZZ: &str = env!("CARGO_BIN_EXE_spirv-fuzz");
const DONORS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/shaders");

const BLOCKS: [usize; 2] = [2_100, 21_000];
const STEPS: [usize; 2] = [500, 5_000];

const MAX_TIME_RATIO: f64 = 20.0;
const MAX_MEMORY_RATIO: f64 = 12.0;
const MAX_SECONDS: f64 = 2.0;
const MAX_MEGABYTES: f64 = 300.0;
/// No run on a large module may end before this many steps, unless one on the small module does.
const MIN_STEPS: usize = 200;
/// A seed picks other passes for each module, so the two totals differ a little by chance.
const MIN_STEP_RATIO: f64 = 0.9;

const PIPELINES: u64 = 50_000;
const MAX_CAPTURE_MEGABYTES: f64 = 200.0;

/// What one process took.
#[derive(Clone, Copy)]
struct Cost {
    seconds: f64,
    megabytes: f64,
    steps: usize,
}

fn main() -> ExitCode {
    let mut arguments = std::env::args().skip(1).filter(|argument| argument != "--bench");
    let seeds: u64 = arguments.next().map_or(10, |seeds| seeds.parse().expect("a number of seeds"));
    let names: Vec<String> = arguments.collect();
    let folder = tempfile::tempdir().unwrap();
    std::env::set_current_dir(&folder).unwrap();
    list_donors();
    let (mut misses, mut steps) = (0, [0; 2]);
    for shape in SHAPES.iter().filter(|shape| names.is_empty() || names.iter().any(|name| name == shape.name)) {
        println!("{:28}{:^30}{:^30}{:^20}slowest", shape.name, "small", "ten times as large", "ratios");
        misses += measure_shape(shape, seeds, &mut steps);
    }
    let has_fewer_steps = (steps[1] as f64) < MIN_STEP_RATIO * steps[0] as f64;
    let verdict = if has_fewer_steps { "  MISSED: the number of steps" } else { "" };
    println!("Steps in all: {} on the small modules, {} on the large{verdict}", steps[0], steps[1]);
    misses += usize::from(has_fewer_steps);
    if names.is_empty() || names.iter().any(|name| name == "capture") {
        misses += measure_capture(seeds);
    }
    println!("Goals missed: {misses}");
    ExitCode::from(u8::from(misses > 0))
}

fn list_donors() {
    let paths = fs::read_dir(DONORS).unwrap().map(|entry| entry.unwrap().path().display().to_string());
    let mut modules: Vec<String> = paths.filter(|path| path.ends_with(".spv")).collect();
    modules.sort();
    fs::write("donors.txt", modules.join("\n")).unwrap();
    fs::write("no-donors.txt", "").unwrap();
}

/// Gives the number of goals missed, and adds to the steps that fuzzing applied at each size.
fn measure_shape(shape: &Shape, seeds: u64, steps: &mut [usize; 2]) -> usize {
    let modules = BLOCKS.map(|blocks| generate(shape, blocks));
    let fuzz = |module: &str, seed: u64, options: &[&str]| {
        measure(MORPH, &[&["fuzz", module, "-o", "out.spv", "--seed", &seed.to_string()], options].concat())
    };
    let replay = |module: &str| {
        fs::rename("out.transformations", "in.transformations").unwrap();
        measure(MORPH, &["replay", module, "in.transformations", "-o", "out.spv"])
    };
    let mut misses = 0;

    let runs = modules.each_ref().map(|module| (0..3).map(|_| measure(MORPH, &["run", module])).collect::<Vec<Cost>>());
    misses += report("run", &runs, false);

    // Odd seeds have donors.
    let donors = |seed: u64| -> &[&str] { if seed % 2 == 1 { &[] } else { &["--skip", "add_function"] } };
    let fuzz_and_replay = |module: &str, options: &[&str], seeds: u64| -> (Vec<Cost>, Vec<Cost>) {
        (0..seeds).map(|seed| (fuzz(module, seed, &[options, donors(seed)].concat()), replay(module))).unzip()
    };
    let [small, large] = modules.each_ref().map(|module| fuzz_and_replay(module, &[], seeds));
    let mut report_fuzzing = |job: &str, sizes: [Vec<Cost>; 2]| {
        for (total, costs) in steps.iter_mut().zip(&sizes) {
            *total += costs.iter().map(|cost| cost.steps).sum::<usize>();
        }
        report(job, &sizes, true)
    };
    misses += report_fuzzing("fuzz", [small.0, large.0]) + report("replay", &[small.1, large.1], false);

    let runs = modules.each_ref().map(|module| {
        let run = |seed: u64| {
            let donors = if seed % 2 == 1 { "--donors=donors.txt" } else { "--donors=no-donors.txt" };
            measure(FUZZ, &[module, "-o", "out.spv", donors, &format!("--seed={seed}")])
        };
        (0..seeds).map(run).collect::<Vec<Cost>>()
    });
    misses += report_fuzzing("spirv-fuzz", runs);

    let [short, long] =
        STEPS.map(|steps| fuzz_and_replay(&modules[0], &["--steps", &steps.to_string()], seeds.div_ceil(2)));
    misses + report("fuzz, by steps", &[short.0, long.0], false) + report("replay, by steps", &[short.1, long.1], false)
}

/// From the start of the process to the end of its first variant, by the clock, since a hunt also waits.
fn measure_capture(seeds: u64) -> usize {
    let mut file = BufWriter::new(File::create("game.foz").unwrap());
    game::write(&mut file, PIPELINES).and_then(|()| file.flush()).unwrap();
    println!("A capture of {PIPELINES} pipelines, {} MB", fs::metadata("game.foz").unwrap().len() / 1_000_000);
    let hunt = ["hunt", "game.foz", "--variants", "1", "--target", "cp {in} {out}", "--out"];
    let is_missed = |job: &[&str]| {
        let run = |seed: u64| {
            let (start, out) = (Instant::now(), format!("{}-{seed}.spv", job[0]));
            let cost = measure(MORPH, &[job, &[&out, "--seed", &seed.to_string()]].concat());
            (start.elapsed().as_secs_f64(), cost.megabytes)
        };
        let (seconds, megabytes) = (0..seeds).map(run).fold((0.0, 0.0), |a, b| (b.0.max(a.0), b.1.max(a.1)));
        let is_missed = seconds >= MAX_SECONDS || megabytes >= MAX_CAPTURE_MEGABYTES;
        println!(
            "  {:26}{seconds:7.3} s {megabytes:4.0} MB at most{}",
            job[0],
            if is_missed { "  MISSED" } else { "" }
        );
        is_missed
    };
    [&["fuzz", "game.foz", "--out"][..], &hunt].into_iter().filter(|job| is_missed(job)).count()
}

/// Gives the name of the binary module.
fn generate(shape: &Shape, blocks: usize) -> String {
    let mut text = BufWriter::new(File::create("shape.spvasm").unwrap());
    shape.write(&mut text, blocks).and_then(|()| text.flush()).unwrap();
    let name = format!("{}-{blocks}.spv", shape.name);
    measure(MORPH, &["fuzz", "shape.spvasm", "-o", &name, "--steps", "0"]);
    name
}

fn measure(program: &str, arguments: &[&str]) -> Cost {
    let errors = File::create("errors.txt").unwrap();
    let mut child = Command::new(program).args(arguments).stdout(Stdio::null()).stderr(errors).spawn().unwrap();
    let wait4::ResUse { status, rusage } = child.wait4().unwrap();
    assert!(status.success(), "{program} {arguments:?}: {status}: {}", fs::read_to_string("errors.txt").unwrap());
    let recorded = || files::read_sequence(Path::new("out.transformations")).unwrap().len();
    let steps = if arguments.contains(&"out.spv") { recorded() } else { 0 };
    Cost { seconds: (rusage.utime + rusage.stime).as_secs_f64(), megabytes: rusage.maxrss as f64 / 1e6, steps }
}

/// Prints the mean time, the most memory and the mean steps at each size, and gives the number of goals missed.
fn report(job: &str, sizes: &[Vec<Cost>; 2], has_fuzzing_goals: bool) -> usize {
    let [small, large] = sizes.each_ref().map(|costs| Cost {
        seconds: costs.iter().map(|cost| cost.seconds).sum::<f64>() / costs.len() as f64,
        megabytes: costs.iter().map(|cost| cost.megabytes).fold(0.0, f64::max),
        steps: costs.iter().map(|cost| cost.steps).sum::<usize>() / costs.len(),
    });
    let (seed, slowest) = sizes[1].iter().enumerate().max_by(|a, b| a.1.seconds.total_cmp(&b.1.seconds)).unwrap();
    let (time, memory) = (large.seconds / small.seconds, large.megabytes / small.megabytes);
    let fewest = sizes.each_ref().map(|costs| costs.iter().map(|cost| cost.steps).min().unwrap());
    let goals = [
        (time > MAX_TIME_RATIO, "the ratio of time"),
        (memory > MAX_MEMORY_RATIO, "the ratio of memory"),
        (has_fuzzing_goals && slowest.seconds >= MAX_SECONDS, "the limit of time"),
        (has_fuzzing_goals && large.megabytes >= MAX_MEGABYTES, "the limit of memory"),
        (has_fuzzing_goals && fewest[1] < fewest[0].min(MIN_STEPS), "the number of steps"),
    ];
    let missed: Vec<String> = goals.iter().filter(|goal| goal.0).map(|goal| format!("  MISSED: {}", goal.1)).collect();
    let [small, large] =
        [small, large].map(|it| format!("{:7.3} s {:4.0} MB {:5} steps", it.seconds, it.megabytes, it.steps));
    let slowest = format!("{:.2} s (seed {seed})", slowest.seconds);
    println!("  {job:26}{small} {large} {time:7.1}x {memory:5.1}x    {slowest}{}", missed.concat());
    missed.len()
}
