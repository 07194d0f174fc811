//! The command line of the soundness sweep.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Mutex;

use clap::Parser;
use files::{Donors, OwnOutput, Search, Validator};
use rayon::prelude::*;
use sweep::{Failure, Originals, Treatment, Trial};
use transform::{Features, Kind, OnHazard, Settings, Strategy};

/// Fuzzes shaders, and validates, replays and runs each variant, checking its facts as it runs.
/// For each failure it names the first bad step, and leaves a small case. Exits 1 if there is any.
#[derive(Parser)]
struct Arguments {
    /// Modules, Amber scripts, Fossilize captures, or folders of them
    #[arg(required = true)]
    shaders: Vec<PathBuf>,
    /// How many variants to make in all, going round the shaders
    #[arg(long, default_value_t = 500)]
    variants: u64,
    /// The seed of the first variant; it also picks the shader and the strategy
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Also check a random subsequence of every N-th variant
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = clap::value_parser!(u64).range(1..))]
    thin_every: u64,
    /// Modules, or folders of them, to take functions from
    #[arg(long)]
    donors: Vec<PathBuf>,
    /// Make only these kinds of step
    #[arg(long, value_delimiter = ',', value_parser = kind_named)]
    only: Vec<&'static Kind>,
    /// Never make these kinds of step
    #[arg(long, value_delimiter = ',', value_parser = kind_named)]
    skip: Vec<&'static Kind>,
    /// Capabilities, extensions and a SPIR-V version that steps may add
    #[arg(long, value_name = "LIST")]
    features: Option<Features>,
    /// The rules that modules must meet, instead of those that each implies
    #[arg(long, value_name = "ENV")]
    target_env: Option<ir::TargetEnv>,
    /// Also use the facts that running each shader teaches, as a hunt does
    #[arg(long)]
    learn: bool,
    /// Also fail a variant for which the interpreter knows fewer words than for its original
    #[arg(long)]
    keep_known: bool,
    /// Stop after this many failures
    #[arg(long, default_value_t = 20)]
    max_failures: u64,
    /// Where the cases go
    #[arg(long, default_value = "target/sweep")]
    out: PathBuf,
    /// Threads; 0 means one for each core
    #[arg(long, default_value_t = 0)]
    jobs: usize,
    /// Print how often each kind of step occurred, and the originals whose variants cannot be judged
    #[arg(long)]
    counts: bool,
}

fn kind_named(name: &str) -> Result<&'static Kind, &'static str> {
    Kind::named(name).ok_or("no kind of step has this name")
}

#[derive(Default)]
struct Totals {
    variants: u64,
    interpreted: u64,
    /// Those of which the oracle compared a word.
    judged: u64,
    subsequences: u64,
    steps: BTreeMap<&'static str, u64>,
    /// By the kind of the first bad step, and the class of fault.
    failures: BTreeMap<(&'static str, &'static str), u64>,
}

impl Totals {
    fn failure_count(&self) -> u64 {
        self.failures.values().sum()
    }
}

fn main() -> ExitCode {
    match sweep(&Arguments::parse()) {
        Ok(is_clean) => ExitCode::from(u8::from(!is_clean)),
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}

fn sweep(arguments: &Arguments) -> Result<bool, Box<dyn Error>> {
    rayon::ThreadPoolBuilder::new().num_threads(arguments.jobs).build_global()?;
    let validator =
        Validator::on_path().filter(Validator::is_current).ok_or("a spirv-val from 2025 or later must be on PATH")?;
    let search = |paths: &[PathBuf], env| {
        let found = Search { env, takes_glsl: false, own_output: OwnOutput::Folder(&arguments.out) }.collect(paths)?;
        found.warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
        found.notes.iter().for_each(|note| eprintln!("note: {note}"));
        Ok::<_, files::Error>(found)
    };
    let treatment =
        Treatment { env: arguments.target_env, learns_facts: arguments.learn, keeps_known: arguments.keep_known };
    let originals = Originals::new(&search(&arguments.shaders, arguments.target_env)?, treatment, &validator);
    let donors = Donors::from_files(search(&arguments.donors, None)?.paths().map(PathBuf::from))?;
    let settings = Settings {
        only: arguments.only.clone(),
        skip: arguments.skip.clone(),
        features: arguments.features.clone().unwrap_or_default(),
        donors: Some(&donors),
        ..Settings::default()
    };

    let totals = Mutex::new(Totals::default());
    (arguments.seed..arguments.seed + arguments.variants).into_par_iter().try_for_each(|seed| {
        if totals.lock().unwrap().failure_count() >= arguments.max_failures {
            return Ok(());
        }
        let nothing = || files::Error::new(&arguments.shaders[0], "it gives no shader");
        let subject = originals.pick(seed)?.ok_or_else(nothing)?;
        let trial = Trial { subject, seed, on_hazard: OnHazard::Skip };
        let round = seed / originals.round() + seed;
        let strategy = [Strategy::Looped, Strategy::Random, Strategy::Looped, Strategy::Random, Strategy::Simple]
            [(round % 5) as usize];
        let is_thinned = round.is_multiple_of(arguments.thin_every);
        let outcome = trial.variant(&Settings { strategy, ..settings.clone() }).and_then(|(steps, compared)| {
            let mut totals = totals.lock().unwrap();
            steps.iter().for_each(|step| *totals.steps.entry(step.kind().name()).or_default() += 1);
            totals.judged += u64::from(compared > 0);
            totals.subsequences += u64::from(is_thinned);
            drop(totals);
            if is_thinned { trial.subsequence(&steps) } else { Ok(()) }
        });
        let mut counted = totals.lock().unwrap();
        counted.variants += 1;
        counted.interpreted += u64::from(subject.baseline.is_ok());
        drop(counted);
        outcome.or_else(|failure| report(&trial, failure, arguments, &totals))
    })?;

    let totals = totals.into_inner()?;
    for subject in originals.picked().filter(|_| arguments.counts) {
        match &subject.baseline {
            Err(why) => println!("not interpreted: {}: {why}", subject.shader.path.display()),
            Ok(_) if subject.known_words() == 0 => println!("no word is known: {}", subject.shader.path.display()),
            Ok(_) => {}
        }
    }
    print_totals(&totals, arguments.counts);
    Ok(totals.failures.is_empty())
}

fn report(trial: &Trial, failure: Failure, arguments: &Arguments, totals: &Mutex<Totals>) -> Result<(), files::Error> {
    let failure = trial.cut_at_first_bad_step(failure);
    let kind = failure.steps.last().map_or("fuzzing", |step| step.kind().name());
    let repeats = {
        let mut totals = totals.lock().unwrap();
        let count = totals.failures.entry((kind, failure.fault.class)).or_default();
        std::mem::replace(count, *count + 1)
    };
    if repeats < 2 {
        let (failure, folder) = (trial.minimise(failure), arguments.out.join(format!("{kind}.{}", trial.seed)));
        trial.write(&failure, &folder)?;
        let kinds: Vec<&str> = failure.steps.iter().map(|step| step.kind().name()).collect();
        let shader = trial.subject.shader.path.display();
        println!(
            "{kind} on {shader}, seed {}\n  {}\n  steps: {}\n  case: {}",
            trial.seed,
            failure.fault,
            kinds.join(", "),
            folder.display()
        );
    }
    Ok(())
}

fn print_totals(totals: &Totals, with_counts: bool) {
    let count_of = |kind: &Kind| totals.steps.get(kind.name()).copied().unwrap_or(0);
    for kind in Kind::all().filter(|_| with_counts) {
        println!("{:>10} {}", count_of(kind), kind.name());
    }
    for ((kind, class), count) in &totals.failures {
        println!("{count:>10} failed at {kind}: {class}");
    }
    println!(
        "{} variants ({} interpreted, {} judged) and {} subsequences, {} steps of {} kinds: {} failures",
        totals.variants,
        totals.interpreted,
        totals.judged,
        totals.subsequences,
        totals.steps.values().sum::<u64>(),
        totals.steps.len(),
        totals.failure_count(),
    );
}
