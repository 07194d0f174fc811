//! The `spirv-fuzz` binary, with that tool's flags, files, streams and statuses.

mod options;
mod shrink;
mod validation;

use std::fmt::{self, Write as _};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write as _};
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context as _, Result, bail};
use files::{Donors, Given, Output, VariantFiles};
use spirv_morph::{Fuzzer, OnHazard, Replay, Replayer, Sequence, Shader};

use options::{Mode, Options, Request};
use validation::Validation;

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            let _ = writeln!(io::stderr(), "error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<()> {
    let (mode, options) = match options::parse(std::env::args_os().skip(1))? {
        Request::Help => return Ok(files::write(files::STANDARD_STREAM.as_ref(), include_bytes!("usage.txt"))?),
        Request::Version => return Ok(writeln!(io::stderr(), "spirv-morph {}", env!("CARGO_PKG_VERSION"))?),
        Request::Work(mode, options) => (mode, options),
    };
    let loaded = files::Shader::load_relaxed(&options.input, None, files::relaxations_of(&options.layout_flags))?;
    match mode {
        Mode::ForceRenderRed => force_render_red(loaded.context, &options),
        Mode::Fuzz { donor_list } => fuzz(&Shader::from_loaded(loaded), &donor_list, &options),
        Mode::Shrink { sequence } => shrink::shrink(&Shader::from_loaded(loaded), &sequence, &options),
        Mode::Replay { sequence } => replay(Shader::from_loaded(loaded), &sequence, &options),
    }
}

fn force_render_red(mut cx: transform::Context, options: &Options) -> Result<()> {
    if let Err(reason) = transform::force_render_red(&mut cx) {
        bail!("{}: {reason}", options.input.display());
    }
    let words = cx.words();
    Ok(files::write_together(&given(options).protect_from([Output::module(&options.output, &words)?])?)?)
}

fn fuzz(shader: &Shader, donor_list: &Path, options: &Options) -> Result<()> {
    warn(options, shader.warnings());
    let donors = Arc::new(Donors::from_list(donor_list)?);
    let variant_files = variant_files(options)?;
    let given = given(options).files("the list of donors", [donor_list]).donors(&donors);
    given.protect_from(variant_files.planned(&options.input))?;
    let seed = options.seed.unwrap_or_else(|| RandomState::new().hash_one(()) as u32);
    let fuzzer =
        Fuzzer::new().like_spirv_fuzz(options.strategy, options.all_passes, options.wgsl).donor_files(donors.clone());
    let variant = match Validation::start(options.pass_validation, shader, options)? {
        None => fuzzer.fuzz(shader, seed.into()),
        Some(validation) => fuzzer.fuzz_checked(shader, seed.into(), |pass, words| {
            let failure = || format!("with seed {seed}, the module is invalid after the pass {pass}");
            validation.check(words).with_context(failure)
        })?,
    };
    donors.check()?;
    Ok(variant_files.write(variant.words(), variant.sequence().as_inner())?)
}

fn replay(shader: Shader, path: &Path, options: &Options) -> Result<()> {
    warn(options, shader.warnings());
    let variant_files = variant_files(options)?;
    let (sequence, replayer) =
        (Sequence::load(path)?, Replayer::new(OnHazard::Apply).range(options.replay_range.into()));
    let Replay { variant, warnings, .. } = match Validation::start(options.replay_validation, &shader, options)? {
        None => replayer.replay(shader, &sequence),
        Some(validation) => validation.replay(replayer, shader, &sequence, path)?,
    };
    let outputs = variant_files.holding(variant.words(), variant.sequence().as_inner())?;
    let outputs = given(options).sequence(path).protect_from(outputs)?;
    warn(options, warnings);
    Ok(files::write_together(&outputs)?)
}

/// What every mode is given.
fn given(options: &Options) -> Given {
    let given = Given::default().shader(&options.input);
    if options.pass_validation || options.replay_validation { given.validator(None) } else { given }
}

fn variant_files(options: &Options) -> Result<VariantFiles<'_>> {
    Ok(VariantFiles::at(&options.output)?.with_steps_beside_a_dash())
}

fn warn(options: &Options, warnings: impl IntoIterator<Item: fmt::Display>) {
    say(options, "warning", warnings);
}

/// Prints remarks in one write: to standard output, as spirv-fuzz does, unless the module goes there.
fn say(options: &Options, label: &str, remarks: impl IntoIterator<Item: fmt::Display>) {
    let mut text = String::new();
    for remark in remarks {
        let _ = writeln!(text, "{label}: {remark}");
    }
    if !text.is_empty() {
        let stream: &mut dyn io::Write =
            if files::is_stream(&options.output) { &mut io::stderr() } else { &mut io::stdout() };
        let _ = stream.write_all(text.as_bytes());
    }
}
