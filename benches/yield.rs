//! Counts the findings of full hunts, beside hunts with spirv-fuzz's kinds alone, no learned facts and no steering.
//!
//! `cargo bench --bench yield -- TIME [ARGUMENTS OF HUNT...]`
//!
//! For each of three seeds, it runs the two hunts side by side, for TIME and on one thread each. Run again, it adds to
//! their folders. `SPIRV_MORPH` names another build to measure.

use std::path::Path;
use std::process::Command;
use std::thread;

use hunt::Folder;
use transform::Kind;

const SEEDS: [&str; 3] = ["1", "2", "3"];

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let (time, for_hunt) = arguments.split_first().expect("the time of each hunt, such as 10m");
    let program = std::env::var_os("SPIRV_MORPH").unwrap_or(env!("CARGO_BIN_EXE_spirv-morph").into());
    let old_kinds: Vec<_> = Kind::all().filter(|kind| kind.is_from_spirv_fuzz()).map(Kind::name).collect();
    let limited = ["--no-learning", "--no-steering", "--only", &old_kinds.join(",")];

    let folders = Path::new(env!("CARGO_TARGET_TMPDIR")).join("yield");
    println!("arm      seed  seconds  variants  findings  of those, with steps");
    for seed in SEEDS {
        let hunts = [("full", &[][..]), ("limited", &limited)].map(|(arm, flags)| {
            let folder = Folder(folders.join(format!("{arm}-{seed}")));
            let mut hunt = Command::new(&program);
            hunt.args(["hunt", "-j1", "--time", time, "--seed", seed, "--out"])
                .arg(&folder.0)
                .args(flags)
                .args(for_hunt);
            (arm, folder, thread::spawn(move || hunt.output().unwrap()))
        });
        for (arm, folder, hunt) in hunts {
            let ended = hunt.join().unwrap();
            assert!(matches!(ended.status.code(), Some(0 | 1)), "{}", String::from_utf8_lossy(&ended.stderr));

            let (summary, findings) = (folder.summary().unwrap(), folder.findings().unwrap());
            let with_steps = findings.iter().filter(|finding| !finding.steps.is_empty()).count();
            let (seconds, variants) = (summary.totals.seconds, summary.totals.variants);
            println!("{arm:8} {seed:>4} {seconds:8.0} {variants:9} {:9} {with_steps:21}", findings.len());
        }
    }
    println!("\nA bug may give several findings. To count root causes, read them: {}", folders.display());
}
