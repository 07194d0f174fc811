//! What `fuzz/run` does before and after fuzzing.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use files::{Validator, Verdict};
use transform::Context;

#[derive(Parser)]
enum Command {
    /// Write the seeds of a fuzz target into a folder
    Seed { target: String, folder: PathBuf },
    /// Have spirv-val judge what each case of the target `steps` makes without a hazard
    Validate { folder: PathBuf },
}

fn main() -> ExitCode {
    match Command::parse() {
        Command::Seed { target, folder } => seed(&target, &folder),
        Command::Validate { folder } => return validate(&folder),
    }
    ExitCode::SUCCESS
}

fn seed(target: &str, folder: &Path) {
    let property = odd_input::PROPERTIES.into_iter().find(|each| each.name == target).expect("no such target");
    fs::create_dir_all(folder).unwrap();
    for (index, seed) in (property.seeds)().iter().enumerate() {
        fs::write(folder.join(format!("seed-{index}")), seed).unwrap();
    }
}

fn validate(folder: &Path) -> ExitCode {
    let validator = Validator::on_path().filter(Validator::is_current).expect("no current spirv-val is on PATH");
    let (mut seen, mut invalid) = (std::collections::HashSet::new(), 0);
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let Some((before, after)) = odd_input::replayed_without_hazards(&fs::read(&path).unwrap()) else { continue };
        let judge = |cx: &Context| validator.judge(&cx.words(), cx.env).unwrap();
        if seen.insert(after.words())
            && let Verdict::Invalid(why) = judge(&after)
            && judge(before) == Verdict::Valid
        {
            println!("{}: {why}", path.display());
            invalid += 1;
        }
    }
    println!("spirv-val rejects {invalid} of {} different modules", seen.len());
    ExitCode::from(u8::from(invalid > 0 || seen.is_empty()))
}
