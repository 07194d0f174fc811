//! `spirv-fuzz --shrink`

use std::ffi::OsStr;
use std::path::Path;

use anyhow::{Context as _, Result, bail};
use files::Shader;
use reduce::{Ending, ShrinkOptions, Shrinker, Variant, Verdict};
use transform::{Context, OnHazard, applied_hazards, replay_range};

use super::{Options, Validation, say, warn, write};

const DEFAULT_STEP_LIMIT: u32 = 250;
const DEFAULT_PREFIX: &str = "temp_";

pub(super) fn shrink(shader: Shader, path: &Path, options: &Options) -> Result<()> {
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
        if files::is_stream(&options.output) { Ok(()) } else { write(options, &best.words, &best.steps) }
    };
    save_early(&start)?;
    let (mut steps_taken, mut failure) = (0.., None);
    let mut test = |words: &[u32]| {
        let verdict = validate(&validation, words, &original, options)
            .and_then(|()| is_interesting(options, steps_taken.next().unwrap_or_default(), words));
        verdict.map_err(|error| failure = Some(error)).map_or(Verdict::Stop, Verdict::from)
    };
    let limit = options.shrinker_step_limit.unwrap_or(DEFAULT_STEP_LIMIT);
    // If saving fails now, it is tried again below.
    let report = shrinker.run(&mut test, Some(limit as usize), |best| drop(save_early(best)));
    write(options, &report.best.words, &report.best.steps)?;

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

/// The shell splits and expands the test's own words once more, as scripts expect, but not the candidate's path.
fn is_interesting(options: &Options, number: u32, words: &[u32]) -> Result<bool> {
    let path = format!("{}{number:04}.spv", options.shrinker_prefix.as_deref().unwrap_or(DEFAULT_PREFIX));
    files::write_module(path.as_ref(), words)?;
    let mut line = options.test.join(OsStr::new(" "));
    line.push(format!(" {}", process::quote(&path)));
    Ok(process::shell(line).status().context("cannot start a shell for the test")?.success())
}
