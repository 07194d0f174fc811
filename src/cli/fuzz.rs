//! `spirv-morph fuzz`

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};
use clap::value_parser;
use files::{Donors, Shader};
use rayon::prelude::*;
use transform::{Features, Settings};

use super::console::{self, counted};
use super::options::{Judge, Validity};
use super::stepping::Stepping;

/// That of a main thread, so that a module which can be fuzzed alone can be fuzzed among others.
const STACK_BYTES: usize = 8 << 20;

/// Make variants of shaders
///
/// Writes OUT, and beside it the steps that were applied, as .transformations and .transformations_json. With a
/// folder, several inputs or --count, OUT is a folder of STEM.SEED.spv, and `--seed SEED` makes any one of them again.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    spirv-morph fuzz shader.spv -o variant.spv\n  \
    spirv-morph fuzz shaders/ -o variants/ --count 100 --seed 1")]
pub(super) struct Arguments {
    /// Modules, or folders of .spv and .spvasm files
    #[arg(value_name = "IN", required = true)]
    inputs: Vec<PathBuf>,

    /// The variant, as assembly if it ends in .spvasm; or the folder of variants
    #[arg(short, long, alias = "out", value_name = "OUT")]
    output: PathBuf,

    /// The seed of each input's first variant; the others count up from it [default: random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    /// How many variants to make of each input
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    count: Option<u32>,

    /// How many threads to use; the variants do not depend on it [default: one a core]
    #[arg(short, long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,

    #[command(flatten)]
    stepping: Stepping,

    /// Capabilities, extensions and a SPIR-V version that steps may add, such as Int64,Float16,spv1.3. The version
    /// stays within the target environment [default: none]
    #[arg(long, value_name = "LIST")]
    features: Option<Features>,

    #[command(flatten)]
    validity: Validity,
}

pub(super) fn main(arguments: &Arguments) -> Result<()> {
    let donors = arguments.stepping.donors()?;
    let seed = arguments.seed.unwrap_or_else(|| super::random_seed().into());
    let settings = arguments.stepping.settings(&donors)?;
    let fuzzing = Fuzzing { arguments, donors: &donors, settings, seed };
    let made = match (&arguments.inputs[..], arguments.count) {
        ([input], None) if !input.is_dir() => fuzzing.one(input)?,
        (_, count) => {
            let threads = rayon::ThreadPoolBuilder::new().num_threads(arguments.jobs.unwrap_or(0).into());
            threads.stack_size(STACK_BYTES).build()?.install(|| fuzzing.many(count.unwrap_or(1).into()))?
        }
    };
    if made.steps == 0 && arguments.stepping.steps != Some(0) {
        console::warning("no step applies, so nothing is changed; a kind in --only may need others to go before it");
    }
    let (output, variants) = (arguments.output.display(), counted(made.variants, "variant"));
    let (steps, kinds) = (counted(made.steps, "step"), counted(made.kinds.len(), "kind"));
    console::result_beside(&arguments.output, format_args!("{output}: {variants}, {steps} of {kinds}, seed {seed}"))
}

struct Fuzzing<'a> {
    arguments: &'a Arguments,
    donors: &'a Donors,
    settings: Settings<'a>,
    seed: u64,
}

impl Fuzzing<'_> {
    fn one(&self, input: &Path) -> Result<Made> {
        let Arguments { output, validity, .. } = self.arguments;
        ensure!(!output.is_dir(), "{}: this is a folder; name a file, or add --count 1", output.display());
        let validator = validity.named_validator()?;
        let (shader, judge) = validity.load(input, validator.as_ref())?;
        self.show_seed();
        self.variant(&shader, &judge, self.seed, output)
    }

    fn many(&self, count: u64) -> Result<Made> {
        let Arguments { inputs, output, validity, .. } = self.arguments;
        let paths = files::modules_in(inputs)?;
        refuse_shared_stems(&paths)?;
        let validator = validity.named_validator()?;
        // All are read before anything is written, and the error is the first in order.
        let shaders: Vec<_> = paths.par_iter().map(|path| validity.read(path, validator.as_ref())).collect();
        let shaders = shaders.into_iter().collect::<Result<Vec<_>>>()?;
        shaders.iter().flat_map(|(shader, _)| &shader.warnings).for_each(console::warning);
        fs::create_dir_all(output).with_context(|| format!("{}: cannot make the folder", output.display()))?;
        self.show_seed();

        let total = shaders.len() as u64 * count;
        let progress = console::progress(total, "variants");
        let make = |index: u64| {
            let (shader, judge) = &shaders[(index / count) as usize];
            let seed = self.seed.wrapping_add(index % count);
            let mut name = shader.path.file_stem().unwrap_or_default().to_owned();
            name.push(format!(".{seed}.spv"));
            self.variant(shader, judge, seed, &output.join(name)).inspect(|_| progress.inc(1))
        };
        (0..total).into_par_iter().map(make).try_reduce(Made::default, |a, b| Ok(a.and(b)))
    }

    /// Before the work, so that a run which is killed can be repeated too.
    fn show_seed(&self) {
        console::note(format_args!("fuzzing with seed {}", self.seed));
    }

    fn variant(&self, shader: &Shader, judge: &Judge, seed: u64, output: &Path) -> Result<Made> {
        let features = self.arguments.features.clone().unwrap_or_default().within(judge.env);
        let settings = Settings { seed, features, ..self.settings.clone() };
        let variant = transform::fuzz(shader.context.clone(), &settings);
        self.donors.check()?;
        let words = variant.context.words();
        files::write_variant(output, &words, &variant.steps)?;
        judge.check(output, &words)?;
        let mut kinds = BTreeSet::new();
        kinds.extend(variant.steps.iter().map(|step| step.kind().number()));
        Ok(Made { variants: 1, steps: variant.steps.len(), kinds })
    }
}

fn refuse_shared_stems(paths: &[PathBuf]) -> Result<()> {
    let mut seen = HashMap::new();
    for path in paths {
        if let Some(other) = seen.insert(path.file_stem(), path) {
            bail!("{} and {} would give variants of the same names", other.display(), path.display());
        }
    }
    Ok(())
}

#[derive(Default)]
struct Made {
    variants: usize,
    steps: usize,
    /// By number.
    kinds: BTreeSet<u32>,
}

impl Made {
    fn and(mut self, other: Made) -> Made {
        self.kinds.extend(other.kinds);
        Made { variants: self.variants + other.variants, steps: self.steps + other.steps, kinds: self.kinds }
    }
}
