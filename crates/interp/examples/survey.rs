//! Runs each module of a folder on its own or made-up inputs, and counts the outcomes.
//!
//! `cargo run --release -p spirv-morph-interp --example survey FOLDER`

use pipeline::{Inputs, StageError};
use spirv_morph_interp::{Outcome, Program};
use std::collections::BTreeMap;
use std::error::Error;
use std::path::Path;

const FUEL: u64 = 20_000_000;

/// The class of a module's outcome, and the details.
fn survey(path: &Path) -> Result<(String, String), Box<dyn Error>> {
    let program = match Program::new(&ir::binary::words(&std::fs::read(path)?)?) {
        Err(StageError::Unsupported(feature)) => return Ok((format!("unsupported: {feature}"), String::new())),
        other => other?,
    };
    let given = std::fs::read(path.with_extension("inputs.json"))
        .map_or(Ok(Inputs::default()), |json| Inputs::from_json(&json))?;
    let (_, run) = program.best_inputs(&given, 0, &[], FUEL)?;
    Ok(match &run.outcome {
        Outcome::Finished(results) => {
            let tally = results.tally();
            let known = match (results.known_written(), tally.unknown) {
                (0, 0) => "no outputs",
                (0, _) => "no word known",
                (_, 0) => "every word known",
                _ => "some words known",
            };
            (format!("finished, {known}"), format!("{tally:?}"))
        }
        Outcome::UndefinedBehaviour(fault) => (format!("undefined behaviour: {}", fault.cause), fault.to_string()),
        outcome => (outcome.to_string(), String::new()),
    })
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = std::env::args_os().nth(1).ok_or("usage: survey FOLDER")?;
    let mut paths = std::fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "spv"));
    paths.sort();
    let mut counts = BTreeMap::<String, u32>::new();
    for path in paths {
        let (class, details) = survey(&path).unwrap_or_else(|error| ("error".into(), error.to_string()));
        println!("{}\t{class}\t{details}", path.file_name().unwrap_or_default().display());
        *counts.entry(class).or_default() += 1;
    }
    counts.iter().for_each(|(class, count)| eprintln!("{count:5} {class}"));
    Ok(())
}
