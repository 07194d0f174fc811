//! Validates generated shaders, runs them on the interpreter, and measures how live they are.
//!
//! `scripts/tools cargo run --release -p spirv-morph-generate --example census -- --count 100000`
//!
//! The exit status is 1 if a shader is invalid, or has undefined behaviour.

#[path = "../tests/generate/checks.rs"]
mod checks;

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use files::Validator;
use interp::Stop;
use ir::Features;
use spirv_morph_generate::{Parts, Settings, Shader, generate};

const MOST_LISTED: usize = 12;

#[derive(Parser)]
struct Options {
    #[arg(long, default_value_t = 200)]
    count: u64,
    /// That of the first shader.
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[arg(long, default_value = "all")]
    features: Features,
    /// The instructions in each.
    #[arg(long, default_value_t = Settings::USUAL_SIZE)]
    size: usize,
    /// Passes over shaders that lack one of these constructs.
    #[arg(long, value_delimiter = ',')]
    with: Vec<String>,
    /// Avoids these constructs.
    #[arg(long, value_delimiter = ',')]
    without: Vec<String>,
    /// Writes each shader and its inputs here. For one at fault, it also writes the first part that is so alone.
    #[arg(long)]
    out: Option<PathBuf>,
}

fn main() -> ExitCode {
    if std::env::args().nth(1).is_some_and(|first| first == resident::COMMAND) {
        return resident::main(std::env::args_os().skip(2).collect());
    }
    resident::enable();
    let options = Options::parse();
    let validator = Validator::on_path().expect("spirv-val is on PATH");
    let avoided = Vec::from_iter(options.without.iter().map(|name| &*name.clone().leak()));
    let save = |name: String, shader: &Shader| {
        let Some(folder) = &options.out else { return };
        fs::create_dir_all(folder).unwrap();
        fs::write(folder.join(format!("{name}.spv")), ir::binary::bytes(&shader.words)).unwrap();
        fs::write(folder.join(format!("{name}.inputs.json")), shader.inputs.to_json()).unwrap();
    };
    let check = |shader: &Shader| {
        checks::validate(&shader.words, &validator).map_err(|why| format!("invalid: {why}"))?;
        match checks::run(shader) {
            Err(stop @ (Stop::UndefinedBehaviour(_) | Stop::OutOfFuel)) => Err(stop.to_string()),
            other => Ok(other),
        }
    };

    let (mut counts, mut unsupported) = (BTreeMap::<&str, u64>::new(), BTreeMap::<String, u64>::new());
    let mut count = |name, more: u64| *counts.entry(name).or_default() += more;
    let settings = |seed| Settings {
        avoided: avoided.clone(),
        parts: Parts::Filling(options.size),
        ..Settings::new(seed, options.features.clone())
    };
    let all = (options.seed..).take(500 * options.count as usize).map(|seed| (seed, generate(&settings(seed))));
    let wanted = |(_, shader): &(u64, Shader)| options.with.iter().all(|name| shader.constructs.contains(&&**name));
    let mut faults = 0;
    for (seed, shader) in all.filter(wanted).take(options.count as usize) {
        save(seed.to_string(), &shader);
        count("shaders", 1);
        count("parts", shader.parts.len() as u64);
        count("instructions", ir::binary::instructions(&shader.words).count() as u64);
        match check(&shader) {
            Err(why) => {
                faults += 1;
                if faults <= MOST_LISTED {
                    let alone = |&part: &u32| generate(&Settings { parts: Parts::Only(vec![part]), ..settings(seed) });
                    let found = shader.parts.iter().map(alone).find_map(|part| Some((check(&part).err()?, part)));
                    let (why, part) = found.unwrap_or((why, shader));
                    println!("{seed}: {why:.400}\n    {:.400}", part.constructs.join(", "));
                    save(format!("{seed}-fault"), &part);
                }
            }
            Ok(Err(stop)) => *unsupported.entry(stop.to_string()).or_default() += 1,
            Ok(Ok(oracle)) => {
                let (results, tally) = (oracle.results(), oracle.results().tally());
                count("finish", 1);
                count("finish, with a known output", (results.known_written() > 0).into());
                count("finish, with every word known", (tally.unknown == 0).into());
                count("finish, with a branch or an address in doubt", oracle.run().doubtful.into());
                count("words written and known", results.known_written() as u64);
                count("words unknown", tally.unknown);
                if let Some(shows) = (0..4).find_map(|again| checks::change_shows(&shader, &oracle, 4 * seed + again)) {
                    count("changed in one integer operation", 1);
                    count("changed in one integer operation, with another result", shows.into());
                }
            }
        }
    }
    count("unsupported", unsupported.values().sum());
    count("invalid, undefined or endless", faults as u64);
    unsupported.iter().take(3 * MOST_LISTED).for_each(|(why, count)| println!("{count:9} {why:.100}"));
    counts.iter().for_each(|(name, count)| println!("{count:9} {name}"));
    ExitCode::from(u8::from(faults > 0))
}
