//! Judges a compiler's build of each module of a folder against that module, on six sets of made-up inputs.
//!
//! `cargo run --release -p spirv-morph-interp --example judge_builds ORIGINALS BUILDS`
//!
//! A build has the name of its original. Each that differs shows a bug, in the compiler or in the interpreter.

use pipeline::{Inputs, StageError, TestCase};
use spirv_morph_interp::{Language, Oracle, Program, Verdict};
use std::collections::BTreeMap;
use std::error::Error;
use std::path::{Path, PathBuf};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const FUEL: u64 = 5_000_000;

/// A module counts under the last of these that any of its runs reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Class {
    Unsupported,
    NothingToCompare,
    Allowed,
    Error,
    Differs,
}

fn judge(original: &Path, build: &Path) -> Result<(Class, String)> {
    let words = |path| -> Result<_> { Ok(ir::binary::words(&std::fs::read(path)?)?) };
    let original = match Program::new(&words(original)?) {
        Err(StageError::Unsupported(feature)) => return Ok((Class::Unsupported, feature)),
        other => other?,
    };
    let build = words(build)?;
    let mut worst = (Class::Unsupported, String::new());
    for seed in 0..Inputs::STYLES {
        let (inputs, run) = original.best_inputs(&Inputs::default(), seed, &[], FUEL)?;
        let verdict = match Oracle::of_run(&original, TestCase::new(original.stage().clone(), inputs)?, run) {
            Ok(oracle) => oracle.judge(&build, Language::SpirV)?.verdict,
            Err(outcome) => Verdict::NothingComparable(format!("the original does not finish: {outcome}")),
        };
        let class = match verdict {
            Verdict::Allowed { .. } => Class::Allowed,
            Verdict::Differs(_) => Class::Differs,
            Verdict::NothingComparable(_) => Class::NothingToCompare,
        };
        worst = worst.max((class, format!("seed {seed}: {verdict}")));
    }
    Ok(worst)
}

fn main() -> Result<()> {
    let folders: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [originals, builds] = &folders[..] else { return Err("usage: judge_builds ORIGINALS BUILDS".into()) };
    let mut names = std::fs::read_dir(builds)?.map(|entry| Ok(entry?.file_name())).collect::<Result<Vec<_>>>()?;
    names.sort();
    let mut counts = BTreeMap::<Class, u32>::new();
    for name in names {
        let judged = judge(&originals.join(&name), &builds.join(&name));
        let (class, details) = judged.unwrap_or_else(|error| (Class::Error, error.to_string()));
        println!("{}\t{class:?}\t{details}", name.display());
        *counts.entry(class).or_default() += 1;
    }
    counts.iter().for_each(|(class, count)| eprintln!("{count:5} {class:?}"));
    Ok(())
}
