//! `spirv-fuzz --shrink`

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Error, Result, bail};
use files::{Output, VariantFiles};
use spirv_morph::{Answer, Ending, OnHazard, Replayer, Report, Search, Sequence, Shader, Test, Variant};

use super::{Options, Validation, given, say, variant_files, warn};

const DEFAULT_STEP_LIMIT: u32 = 250;
const DEFAULT_PREFIX: &str = "temp_";

pub(super) fn shrink(shader: &Shader, path: &Path, options: &Options) -> Result<()> {
    let limit = options.shrinker_step_limit.unwrap_or(DEFAULT_STEP_LIMIT);
    let variant_files = variant_files(options)?;
    let outputs = variant_files.planned(&options.input).into_iter().chain(candidates_at_stake(options, limit));
    let given =
        given(options).sequence(path).command("the test's file", options.test.iter().chain([&test_line(options)]));
    files::check_writable(&given.protect_from(outputs)?)?;
    warn(options, shader.warnings());
    let sequence = Sequence::load(path)?;
    let validation = Validation::start(options.replay_validation, shader, options)?;
    if let Some(validation) = &validation {
        validation.replay(Replayer::new(OnHazard::Apply), shader.clone(), &sequence, path)?;
    }

    let mut test = ShellTest { options, validation, variant_files, candidates: 0 };
    let search = Search::new().like_spirv_fuzz().max_tests(limit as usize);
    let Report { best, ending, .. } = search.shrink(shader, &sequence, &mut test)?;
    if let Ok(Ending::NotInteresting) = ending {
        say(options, "info", ["the initial binary is not interesting"]);
        bail!("{}: the test does not exit with 0 on the variant, so there is nothing to shrink", path.display());
    }
    test.save(&best)?;
    if let Ok(Ending::OutOfTests) = ending {
        warn(options, [format_args!("shrinking did not complete: the step limit of {limit} was reached")]);
    }
    if best.sequence().is_empty() {
        warn(options, ["the unchanged original is interesting, so no step is to blame"]);
    }
    warn(options, shader.replay(best.sequence(), OnHazard::Apply).warnings);
    ending.map(drop)
}

/// The user's test, on candidates that are numbered as spirv-fuzz numbers them.
struct ShellTest<'a> {
    options: &'a Options,
    validation: Option<Validation>,
    variant_files: VariantFiles<'a>,
    candidates: u32,
}

impl ShellTest<'_> {
    /// The shell splits and expands the test's own words once more, as scripts expect, but not the candidate's path.
    fn run(&self, words: &[u32]) -> Result<Answer> {
        let path = candidate_path(self.options, self.candidates);
        files::write_module(path.as_ref(), words)?;
        let mut line = test_line(self.options);
        line.push(format!(" {}", process::quote(&path)));
        Ok(process::shell(line).status().context("cannot start a shell for the test")?.success().into())
    }

    fn save(&self, best: &Variant) -> Result<()> {
        Ok(self.variant_files.write(best.words(), best.sequence().as_inner())?)
    }
}

impl Test<Variant> for ShellTest<'_> {
    type Error = Error;

    fn judge(&mut self, words: &[u32]) -> Result<Answer> {
        if let Some(validation) = &self.validation {
            validation.check(words).context("a candidate is invalid")?;
        }
        self.run(words).inspect(|_| self.candidates += 1)
    }

    /// It has the number of the first candidate.
    fn judge_start(&mut self, start: &Variant) -> Result<Answer> {
        self.run(start.words())
    }

    /// A stream takes only the last result.
    fn keep(&mut self, best: &Variant) -> Result<()> {
        if files::is_stream(&self.options.output) { Ok(()) } else { self.save(best) }
    }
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
