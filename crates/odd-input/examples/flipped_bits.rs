//! Gives a built `spirv-morph` modules and sequences with a few bits flipped.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::time::Duration;

use clap::Parser;
use odd_input::subjects::{SHADERS, fuzz};
use process::{Limits, Outcome, Streams};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use transform::wire;

/// Each command must end within 3 s and 1 GiB, in a result or in an error that says so.
#[derive(Parser)]
struct Arguments {
    binary: PathBuf,
    #[arg(long, default_value_t = 5000)]
    count: usize,
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

const COPIES_OF_A_VARIANT: usize = 20;
const NAMES: [&str; 4] = ["in.spv", "in.spvasm", "steps", "steps.json"];

/// The commands for each of [`NAMES`]. A flip can make a loop endless, which only fuel ends.
const COMMANDS: [&[&str]; 4] = [
    &["fuzz in.spv -o out.spv --seed 1", "replay in.spv steps -o out.spv", "run in.spv --fuel 3000000"],
    &["fuzz in.spvasm -o out.spv --seed 1", "replay in.spvasm steps -o out.spv", "run in.spvasm --fuel 3000000"],
    &["replay in.spv steps -o out.spv"],
    &["replay in.spv steps.json -o out.spv"],
];

fn main() -> ExitCode {
    let Arguments { binary, count, seed } = Arguments::parse();
    let (binary, mut rng) = (binary.canonicalize().unwrap(), rand_pcg::Pcg64Mcg::seed_from_u64(seed));
    let limits = Limits { time: Some(Duration::from_secs(3)), memory: Some(1 << 30), ..Limits::default() };
    let (mut endings, mut slowest, mut files) = (BTreeMap::<_, usize>::new(), Duration::ZERO, Vec::new());
    for index in 0..count {
        if index.is_multiple_of(COPIES_OF_A_VARIANT) {
            let original = &SHADERS.choose(&mut rng).unwrap().context;
            let (words, steps) = (original.words(), fuzz(original, rng.random(), 200).steps);
            let (text, json) = (ir::text::disassemble(&words).unwrap(), files::sequence_json(&steps));
            files = vec![ir::binary::bytes(&words), text.into(), wire::encode_list(&steps), json];
        }
        let (form, mut folder) = (index % NAMES.len(), tempfile::tempdir().unwrap());
        NAMES.iter().zip(&files).for_each(|(name, file)| fs::write(folder.path().join(name), file).unwrap());
        fs::write(folder.path().join(NAMES[form]), odd_input::damage::flipped_bits(&files[form], &mut rng)).unwrap();
        for line in COMMANDS[form] {
            let mut command = Command::new(&binary);
            let ran = process::run(command.args(line.split(' ')).current_dir(&folder), &limits, Streams::Capture(4096));
            let ran = ran.unwrap();
            let ending = match ran.outcome {
                Outcome::Exited(0) => "result",
                Outcome::Exited(2) if ran.stderr.text().contains("error: ") => "error",
                outcome => {
                    folder.disable_cleanup(true);
                    println!("in {}, `{line}` {outcome}: {}", folder.path().display(), ran.stderr.text());
                    "failure"
                }
            };
            *endings.entry(ending).or_default() += 1;
            slowest = slowest.max(ran.wall);
        }
    }
    println!("{count} files; the commands ended in {endings:?}; the slowest took {slowest:.2?}");
    ExitCode::from(u8::from(endings.contains_key("failure")))
}
