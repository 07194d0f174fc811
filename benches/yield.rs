//! Counts the findings of full hunts, beside hunts without steering, and hunts that have only what spirv-fuzz has: its
//! kinds of step, and no learned facts.
//!
//! `cargo bench --bench yield -- TIME [ARGUMENTS OF HUNT...]`
//!
//! It runs the three hunts for each of three seeds, two at a time, for TIME, on one thread each and without generated
//! shaders. Run again, it adds to their folders. `SPIRV_MORPH` names another build to measure.

use std::path::Path;
use std::process::Command;
use std::thread;

use hunt::{FailureKind, Folder};
use transform::Kind;

const SEEDS: [&str; 3] = ["1", "2", "3"];

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let (time, for_hunt) = arguments.split_first().expect("the time of each hunt, such as 10m");
    let program = std::env::var_os("SPIRV_MORPH").unwrap_or(env!("CARGO_BIN_EXE_spirv-morph").into());
    let old_kinds: Vec<_> = Kind::all().filter(|kind| kind.is_from_spirv_fuzz()).map(Kind::name).collect();
    let limited = ["--no-learning", "--no-steering", "--only", &old_kinds.join(",")];

    // The two that differ least run side by side.
    let closest = SEEDS.into_iter().flat_map(|seed| [("full", seed, &[][..]), ("unsteered", seed, &["--no-steering"])]);
    let hunts = Vec::from_iter(closest.chain(SEEDS.map(|seed| ("limited", seed, &limited[..]))));

    let folders = Path::new(env!("CARGO_TARGET_TMPDIR")).join("yield");
    println!("arm        seed  seconds  variants  judged  findings  of those, wrong results");
    for pair in hunts.chunks(2) {
        let running = pair.iter().map(|&(arm, seed, flags)| {
            let folder = Folder(folders.join(format!("{arm}-{seed}")));
            let mut hunt = Command::new(&program);
            hunt.args(["hunt", "-j1", "--no-generate", "--time", time, "--seed", seed, "--out"])
                .arg(&folder.0)
                .args(flags)
                .args(for_hunt);
            (arm, seed, folder, thread::spawn(move || hunt.output().unwrap()))
        });
        for (arm, seed, folder, hunt) in Vec::from_iter(running) {
            let ended = hunt.join().unwrap();
            assert!(matches!(ended.status.code(), Some(0 | 1)), "{}", String::from_utf8_lossy(&ended.stderr));

            let (totals, findings) = (folder.summary().unwrap().totals, folder.findings().unwrap());
            let wrong = findings.iter().filter(|finding| finding.kind == FailureKind::WrongResult).count();
            let judged: u64 = totals.targets.values().map(|tally| tally.judged).sum();
            let (seconds, variants) = (totals.seconds, totals.variants);
            println!("{arm:10} {seed:>4} {seconds:8.0} {variants:9} {judged:7} {:9} {wrong:24}", findings.len());
        }
    }
    println!("\nA bug may give several findings. To count root causes, read them: {}", folders.display());
}
