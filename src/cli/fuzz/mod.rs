//! `spirv-morph fuzz`

mod bundles;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use clap::value_parser;
use files::{Donors, Given, Output, OwnOutput, Search, Source, VariantFiles};
use rayon::prelude::*;
use spirv_morph::{Fuzzer, Kind, Shader, Variant};

use super::console::{self, counted};
use super::options::{Judge, Validity, check_features, describe};
use super::stepping::Stepping;

/// That of a main thread, so that a module which can be fuzzed alone can be fuzzed among others.
const STACK_BYTES: usize = 8 << 20;

/// Make variants of shaders
///
/// Writes OUT, and beside it the steps that were applied, as .transformations and .transformations_json. With a
/// folder, several inputs or --count, OUT is a folder of STEM.SEED.spv, and `--seed SEED` makes any one of them again.
/// The subfolders of an input are searched, and its variants go to the same subfolders of OUT.
///
/// Each shader of an Amber script or a Fossilize capture gives STEM.NAME.SEED.spv, with its pipeline in the .inputs.json
/// beside it; a script's also gives the script with that variant in it. If OUT is one file, the seed picks the shader.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    spirv-morph fuzz shader.spv -o variant.spv\n  \
    spirv-morph fuzz shaders/ -o variants/ --count 100 --seed 1")]
pub(super) struct Arguments {
    /// Modules, .amber scripts, .foz captures, or folders of them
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
    #[arg(long, value_name = "LIST", value_parser = check_features)]
    features: Option<String>,

    #[command(flatten)]
    validity: Validity,
}

pub(super) fn main(arguments: &Arguments) -> Result<()> {
    let (donors, given) = arguments.stepping.donors(OwnOutput::Variants(&arguments.output))?;
    let given = arguments.validity.given().and(given);
    let seed = arguments.seed.unwrap_or_else(|| super::random_seed().into());
    let mut fuzzer = arguments.stepping.fuzzer(&donors)?;
    if let Some(list) = &arguments.features {
        fuzzer = fuzzer.features(list)?;
    }
    let fuzzing = Fuzzing { arguments, donors: &donors, fuzzer, seed };
    let made = match (&arguments.inputs[..], arguments.count) {
        ([input], None)
            if files::holds_several(input) && !input.is_dir() && bundles::is_one_file(&arguments.output) =>
        {
            fuzzing.one_member(input, given)?
        }
        ([input], None) if !files::holds_several(input) && !input.is_dir() => fuzzing.one(input, given)?,
        (_, count) => {
            let threads = rayon::ThreadPoolBuilder::new().num_threads(arguments.jobs.unwrap_or(0).into());
            threads.stack_size(STACK_BYTES).build()?.install(|| fuzzing.many(count.unwrap_or(1).into(), given))?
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
    fuzzer: Fuzzer,
    seed: u64,
}

impl Fuzzing<'_> {
    fn one(&self, input: &Path, given: Given) -> Result<Made> {
        let Arguments { output, validity, .. } = self.arguments;
        ensure!(!output.is_dir(), "{}: this is a folder; name a file, or add --count 1", output.display());
        files::check_writable(&given.shader(input).protect_from(VariantFiles::at(output)?.planned(input))?)?;
        let validator = validity.named_validator()?;
        let (shader, judge) = validity.load(input, validator.as_ref())?;
        self.show_seed();
        self.variant(&shader, &judge, self.seed, output)
    }

    fn many(&self, count: u64, given: Given) -> Result<Made> {
        let Arguments { inputs, output, validity, .. } = self.arguments;
        let search = Search { env: validity.target_env, takes_glsl: false, own_output: OwnOutput::Variants(output) };
        let validator = validity.named_validator()?;
        let read = |path: &Path| validity.read(path, validator.as_ref());
        // What the search reads is kept, so that the validator sees each shader once.
        let mut kept = HashMap::new();
        let mut keep = |paths: &[&Path]| {
            let all: Vec<_> = paths.par_iter().map(|&path| Ok((path.to_owned(), read(path)?))).collect();
            all.into_iter().map(|one| one.map(|entry| kept.extend([entry]))).collect()
        };
        let found = search.collect_checked(inputs, &mut keep).inspect(describe)?;
        let (given, all_files) = (found.given().and(given), [&found.sources[..], found.containers()].concat());
        given.protect_from(self.outputs_at_stake(&all_files, count)?)?;
        // All are read before anything is written, and the error is the first in order.
        let shaders = Vec::from_iter(found.paths().map(|path| (path, kept.remove(path))));
        let shaders: Vec<_> = shaders.into_par_iter().map(|(path, kept)| kept.map_or_else(|| read(path), Ok)).collect();
        let shaders = shaders.into_iter().collect::<Result<Vec<_>, _>>()?;
        shaders.iter().flat_map(|(shader, _)| shader.warnings()).for_each(console::warning);
        for folder in BTreeSet::from_iter(all_files.iter().map(|source| self.folder_for(source))) {
            fs::create_dir_all(&folder).with_context(|| format!("{}: cannot make the folder", folder.display()))?;
        }
        self.show_seed();

        let total = shaders.len() as u64 * count;
        let progress = console::progress(total, "variants");
        let make = |index: u64| {
            let (position, seed) = ((index / count) as usize, self.seed.wrapping_add(index % count));
            let (shader, judge) = &shaders[position];
            let path = output.join(found.sources[position].variant_name(seed));
            self.variant(shader, judge, seed, &path).inspect(|_| progress.inc(1))
        };
        let made = (0..total).into_par_iter().map(make).try_reduce(Made::default, |a, b| Ok(a.and(b)))?;
        drop(progress);
        let (more, passed_over) = self.members(&found.bundles, count, &given)?;
        match (made.and(more), passed_over) {
            (Made { variants: 0, .. }, Some(error)) => Err(error),
            (made, _) => Ok(made),
        }
    }

    fn folder_for(&self, source: &Source) -> PathBuf {
        self.arguments.output.components().chain(source.name.parent().into_iter().flat_map(Path::components)).collect()
    }

    /// There may be billions of variants. Two shaders that share a name share that of the first, and only a seed that
    /// is in the name of an existing file can replace one.
    fn outputs_at_stake(&self, sources: &[Source], count: u64) -> Result<Vec<Output<'static>>> {
        let seeds_in = |folder: &Path| {
            let taken = files::names_in(folder).filter_map(|name| files::seed_in_name(&name));
            BTreeSet::from_iter(taken.filter(|seed| seed.wrapping_sub(self.seed) < count).chain([self.seed]))
        };
        let (mut seeds, mut outputs) = (HashMap::new(), Vec::new());
        for source in sources {
            for &seed in &*seeds.entry(self.folder_for(source)).or_insert_with_key(|folder| seeds_in(folder)) {
                let path = self.arguments.output.join(source.variant_name(seed));
                outputs.extend(VariantFiles::at(&path)?.planned(&source.path));
            }
        }
        Ok(outputs)
    }

    /// Before the work, so that a run which is killed can be repeated too.
    fn show_seed(&self) {
        console::note(format_args!("fuzzing with seed {}", self.seed));
    }

    fn variant(&self, shader: &Shader, judge: &Judge, seed: u64, output: &Path) -> Result<Made> {
        let variant = self.fuzz(shader, judge, seed)?;
        variant.save(output)?;
        judge.check(output, variant.words()).map(|()| Made::of(&variant))
    }

    fn fuzz(&self, shader: &Shader, judge: &Judge, seed: u64) -> Result<Variant> {
        let variant = self.fuzzer.clone().within(judge.env).fuzz(shader, seed);
        self.donors.check()?;
        Ok(variant)
    }
}

#[derive(Default)]
struct Made {
    variants: usize,
    steps: usize,
    kinds: HashSet<Kind>,
}

impl Made {
    fn of(variant: &Variant) -> Made {
        let steps = variant.sequence().steps();
        Made { variants: 1, steps: steps.len(), kinds: steps.map(|step| step.kind()).collect() }
    }

    fn and(mut self, other: Made) -> Made {
        self.kinds.extend(other.kinds);
        Made { variants: self.variants + other.variants, steps: self.steps + other.steps, kinds: self.kinds }
    }
}
