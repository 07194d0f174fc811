//! Times `spirv-morph generate`, with no features and with all. Exits with 1 if a goal is missed.
//!
//! `cargo bench --bench generate -- [COUNT]`

use std::fs;
use std::process::{Command, ExitCode, Stdio};

use wait4::Wait4;

const LEAST_RATE: f64 = 1000.0;
const LEAST_INSTRUCTIONS: usize = 300;
const MOST_MEGABYTES: f64 = 64.0;

fn main() -> ExitCode {
    let count = std::env::args().skip(1).find(|argument| argument != "--bench").unwrap_or("10000".into());
    println!("features  shaders  a CPU second  fewest instructions  median  peak MB");
    let mut misses = 0;
    for features in ["Shader", "all"] {
        let folder = tempfile::tempdir().unwrap();
        let mut generate = Command::new(env!("CARGO_BIN_EXE_spirv-morph"));
        generate.args(["generate", "--seed", "1", "--count", &count, "--features", features, "-o"]).arg(folder.path());
        let mut child = generate.stdout(Stdio::null()).spawn().unwrap();
        let ended = child.wait4().unwrap();
        assert!(ended.status.success());

        let paths = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
        let modules = paths.filter(|path| path.extension().is_some_and(|extension| extension == "spv"));
        let size = |path: std::path::PathBuf| {
            ir::binary::instructions(&files::read_module(&path, None).unwrap().to_words()).count()
        };
        let mut sizes = Vec::from_iter(modules.map(size));
        sizes.sort_unstable();
        let rate = sizes.len() as f64 / (ended.rusage.utime + ended.rusage.stime).as_secs_f64();
        let (fewest, median, megabytes) = (sizes[0], sizes[sizes.len() / 2], ended.rusage.maxrss as f64 / 1e6);
        let is_missed = rate < LEAST_RATE || fewest < LEAST_INSTRUCTIONS || megabytes > MOST_MEGABYTES;
        let verdict = if is_missed { "  MISSED" } else { "" };
        println!("{features:8} {:8} {rate:13.0} {fewest:20} {median:7} {megabytes:8.1}{verdict}", sizes.len());
        misses += u8::from(is_missed);
    }
    ExitCode::from(misses.min(1))
}
