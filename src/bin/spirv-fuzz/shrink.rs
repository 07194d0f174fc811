//! `spirv-fuzz --shrink`

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use files::{Output, Shader};
use reduce::{Ending, ShrinkOptions, Shrinker, Variant, Verdict};
use transform::{Context, OnHazard, applied_hazards, replay_range};

use super::{Options, Validation, given, say, variant_files, warn};

const DEFAULT_STEP_LIMIT: u32 = 250;
const DEFAULT_PREFIX: &str = "temp_";

pub(super) fn shrink(shader: Shader, path: &Path, options: &Options) -> Result<()> {
    let limit = options.shrinker_step_limit.unwrap_or(DEFAULT_STEP_LIMIT);
    let variant_files = variant_files(options)?;
    let outputs = variant_files.planned(&options.input).into_iter().chain(candidates_at_stake(options, limit));
    let given =
        given(options).sequence(path).command("the test's file", options.test.iter().chain([&test_line(options)]));
    files::check_writable(&given.protect_from(outputs)?)?;
    warn(options, &shader.warnings);
    let (original, sequence) = (shader.context, files::read_sequence(path)?);
    let validation = Validation::start(options.replay_validation, &original, options)?;
    if options.replay_validation {
        replay_range(&mut original.clone(), &sequence, 0, OnHazard::Apply, |step, cx| {
            validation.check(cx).with_context(|| format!("{}: the module is invalid after {step}", path.display()))
        })?;
    }
    let settings = ShrinkOptions { on_hazard: OnHazard::Apply, change_parameters: false, original_is_boring: false };
    let shrinker = Shrinker::new(&original, &sequence, settings);
    let start = shrinker.best();
    if !is_interesting(options, 0, &start.words)? {
        say(options, "info", ["the initial binary is not interesting"]);
        bail!("{}: the test does not exit with 0 on the variant, so there is nothing to shrink", path.display());
    }

    let save_early = |best: &Variant| {
        if files::is_stream(&options.output) { Ok(()) } else { variant_files.write(&best.words, &best.steps) }
    };
    save_early(&start)?;
    let (mut steps_taken, mut failure) = (0.., None);
    let mut test = |words: &[u32]| {
        let verdict = validate(&validation, words, &original, options)
            .and_then(|()| is_interesting(options, steps_taken.next().unwrap_or_default(), words));
        verdict.map_err(|error| failure = Some(error)).map_or(Verdict::Stop, Verdict::from)
    };
    // If saving fails now, it is tried again below.
    let report = shrinker.run(&mut test, Some(limit as usize), |best| drop(save_early(best)));
    variant_files.write(&report.best.words, &report.best.steps)?;

    if report.ending == Ending::OutOfTests {
        warn(options, [format_args!("shrinking did not complete: the step limit of {limit} was reached")]);
    }
    if report.best.steps.is_empty() {
        warn(options, ["the unchanged original is interesting, so no step is to blame"]);
    }
    let outcomes = transform::replay(&mut original.clone(), &report.best.steps, OnHazard::Apply);
    warn(options, applied_hazards(&report.best.steps, &outcomes));
    failure.map_or(Ok(()), Err)
}

fn validate(validation: &Validation, words: &[u32], original: &Context, options: &Options) -> Result<()> {
    if !options.replay_validation {
        return Ok(());
    }
    validation.check(&Context::new(ir::Module::from_words(words)?, original.env)).context("a candidate is invalid")
}

fn candidate_path(options: &Options, number: u32) -> String {
    format!("{}{number:04}.spv", options.shrinker_prefix.as_deref().unwrap_or(DEFAULT_PREFIX))
}

/// The limit may be in the billions. Only a number that ends the name of the output, or of an existing file, matters.
fn candidates_at_stake(options: &Options, limit: u32) -> impl Iterator<Item = Output<'static>> {
    let first = PathBuf::from(candidate_path(options, 0));
    let digits_at = first.file_stem().map_or(0, |stem| stem.len() - "0000".len());
    let number_in = |path: PathBuf| path.file_stem()?.to_str()?.get(digits_at..)?.parse::<u32>().ok();
    let names = files::names_in(&first.with_file_name(".")).chain([options.output.clone()]);
    let numbers = BTreeSet::from_iter(names.filter_map(number_in).filter(|&number| number < limit.max(1)));
    numbers.into_iter().map(|number| Output::file(candidate_path(options, number), "a candidate"))
}

fn test_line(options: &Options) -> OsString {
    options.test.join(OsStr::new(" "))
}

/// The shell splits and expands the test's own words once more, as scripts expect, but not the candidate's path.
fn is_interesting(options: &Options, number: u32, words: &[u32]) -> Result<bool> {
    let path = candidate_path(options, number);
    files::write_module(path.as_ref(), words)?;
    let mut line = test_line(options);
    line.push(format!(" {}", process::quote(&path)));
    Ok(process::shell(line).status().context("cannot start a shell for the test")?.success())
}
