//! Runs `spirv-morph reduce` and `spirv-reduce` side by side, on the same modules with the same stand-in bugs.
//!
//! `scripts/tools cargo bench --bench reduce -- [MODULE.spv...]`
//!
//! Without arguments it takes every second module of `shaders/`. This program is also the test that both tools call.

mod bugs;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use bugs::{Bug, FAMILIES, geometric_mean};

/// Given in the environment, because `spirv-reduce` passes the test's arguments through a shell.
const BUG: &str = "STAND_IN_BUG";
/// The test appends a line for each call, with the most memory that the reducer has had so far.
const LOG: &str = "calls";

struct Figures {
    instructions: usize,
    tests: usize,
    kilobytes: usize,
}

fn main() -> ExitCode {
    if let Ok(bug) = std::env::var(BUG) {
        return be_the_test(&serde_json::from_str(&bug).unwrap());
    }
    let mut modules: Vec<PathBuf> = bugs::arguments().iter().map(PathBuf::from).collect();
    if modules.is_empty() {
        let shaders = Path::new(env!("CARGO_MANIFEST_DIR")).join("shaders");
        modules = files::modules_in(&[shaders]).unwrap().into_iter().step_by(2).collect();
    }
    let mut rows = Vec::new();
    for (seed, path) in modules.iter().enumerate() {
        let words = files::read_module(path, None).unwrap().to_words();
        let Some(bug) = Bug::choose(&bugs::shapes(&words), seed % FAMILIES.len(), seed as u64) else { continue };
        let ours = measure(&words, &bug, Command::new(env!("CARGO_BIN_EXE_spirv-morph")).arg("reduce"));
        let theirs = measure(&words, &bug, Command::new("spirv-reduce").arg("--step-limit=100000"));
        let name = path.file_stem().unwrap().display().to_string();
        let (Some(ours), Some(theirs)) = (&ours, &theirs) else {
            println!(
                "{name:28} left out, because {} failed",
                if ours.is_none() { "spirv-morph" } else { "spirv-reduce" }
            );
            continue;
        };
        let cell = |it: &Figures| format!("{:4} instructions {:5} tests", it.instructions, it.tests);
        println!(
            "{name:28} {:5} instructions | {} | {}  {bug:?}",
            bugs::instruction_count(&words),
            cell(ours),
            cell(theirs)
        );
        rows.push([ours, theirs].map(|it| (it.instructions, it.tests, it.kilobytes)));
    }
    for (side, name) in ["spirv-morph", "spirv-reduce"].into_iter().enumerate() {
        let instructions = geometric_mean(rows.iter().map(|row| row[side].0));
        let tests = geometric_mean(rows.iter().map(|row| row[side].1));
        println!("{name:12} on {} modules: {instructions:.1} instructions, {tests:.1} tests", rows.len());
    }
    println!(
        "spirv-morph's peak memory: {} MB",
        rows.iter().map(|row| row[0].2).max().unwrap_or_default().div_ceil(1000)
    );
    ExitCode::SUCCESS
}

fn measure(words: &[u32], bug: &Bug, command: &mut Command) -> Option<Figures> {
    let folder = tempfile::tempdir().unwrap();
    files::write_module(&folder.path().join("in.spv"), words).unwrap();
    command.args(["in.spv", "-o", "out.spv", "--"]).arg(std::env::current_exe().unwrap());
    command.current_dir(&folder).env(BUG, serde_json::to_string(bug).unwrap());
    command.output().expect("spirv-reduce is on PATH").status.success().then_some(())?;
    let result = files::read_module(&folder.path().join("out.spv"), None).ok()?.to_words();
    assert!(bug.is_in(&result));
    let log = fs::read_to_string(folder.path().join(LOG)).unwrap();
    let kilobytes = log.lines().filter_map(|line| line.parse().ok()).max().unwrap_or_default();
    Some(Figures { instructions: bugs::instruction_count(&result), tests: log.lines().count(), kilobytes })
}

fn be_the_test(bug: &Bug) -> ExitCode {
    let mut log = fs::File::options().create(true).append(true).open(LOG).unwrap();
    writeln!(log, "{}", parent_peak_kilobytes().unwrap_or_default()).unwrap();
    let candidate = fs::read(std::env::args().next_back().unwrap()).unwrap();
    if bug.is_in(&ir::binary::words(&candidate).unwrap()) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Only Linux says.
fn parent_peak_kilobytes() -> Option<String> {
    let field = |process: &str, name: &str| {
        let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
        Some(status.lines().find_map(|line| line.strip_prefix(name))?.split_whitespace().next()?.to_owned())
    };
    field(&field("self", "PPid:")?, "VmHWM:")
}
