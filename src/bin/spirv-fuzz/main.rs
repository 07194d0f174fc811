//! The `spirv-fuzz` binary, with that tool's flags, files, streams and statuses.
//!
//! A run takes a few milliseconds, so what is still in memory at its end is left for the system to free.

mod options;
mod shrink;

use std::fmt::{self, Write as _};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write as _};
use std::mem::{self, ManuallyDrop};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context as _, Result, bail};
use files::{Donors, Given, Output, Shader, Validator, VariantFiles, Verdict};
use ir::TargetEnv;
use transform::{Context, Kind, OnHazard, Outcome, Settings, applied_hazards, replay_range};

use options::{Mode, Options, Request};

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
    let shader = Shader::load_relaxed(&options.input, None, files::relaxations_of(&options.layout_flags))?;
    match mode {
        Mode::ForceRenderRed => force_render_red(shader.context, &options),
        Mode::Fuzz { donor_list } => fuzz(shader, &donor_list, &options),
        Mode::Shrink { sequence } => shrink::shrink(shader, &sequence, &options),
        Mode::Replay { sequence } => replay(shader, &sequence, &options),
    }
}

fn force_render_red(mut cx: Context, options: &Options) -> Result<()> {
    if let Err(reason) = transform::force_render_red(&mut cx) {
        bail!("{}: {reason}", options.input.display());
    }
    let words = cx.words();
    Ok(files::write_together(&given(options).protect_from([Output::module(&options.output, &words)?])?)?)
}

fn fuzz(shader: Shader, donor_list: &Path, options: &Options) -> Result<()> {
    warn(options, &shader.warnings);
    let donors = ManuallyDrop::new(Donors::from_list(donor_list)?);
    let variant_files = variant_files(options)?;
    let given = given(options).files("the list of donors", [donor_list]).donors(&donors);
    given.protect_from(variant_files.planned(&options.input))?;
    let seed = options.seed.unwrap_or_else(|| RandomState::new().hash_one(()) as u32);
    let settings = Settings {
        seed: seed.into(),
        strategy: options.strategy,
        all_passes: options.all_passes,
        skip: Kind::all().filter(|kind| !kind.is_from_spirv_fuzz()).collect(),
        wgsl: options.wgsl,
        donors: Some(&*donors),
        ..Settings::default()
    };
    let validation = Validation::start(options.pass_validation, &shader.context, options)?;
    let variant = transform::fuzz_checked(shader.context, &settings, &mut |pass, cx| {
        validation.check(cx).with_context(|| format!("with seed {seed}, the module is invalid after the pass {pass}"))
    })?;
    donors.check()?;
    variant_files.write(&variant.context.words(), &variant.steps)?;
    mem::forget(variant);
    Ok(())
}

fn replay(shader: Shader, path: &Path, options: &Options) -> Result<()> {
    warn(options, &shader.warnings);
    let variant_files = variant_files(options)?;
    let recording = ManuallyDrop::new(files::Recording::read(path)?);
    let sequence = &recording.steps;
    let mut cx = ManuallyDrop::new(shader.context);
    let validation = Validation::start(options.replay_validation, &cx, options)?;
    let outcomes = replay_range(&mut cx, sequence, options.replay_range.into(), OnHazard::Apply, |step, cx| {
        validation.check(cx).with_context(|| format!("{}: the module is invalid after {step}", path.display()))
    })?;
    let outcomes = ManuallyDrop::new(outcomes);
    let words = cx.words();
    let outputs = if outcomes.len() == sequence.len() && outcomes.iter().all(Outcome::is_applied) {
        variant_files.holding_all(&words, &recording)?
    } else {
        variant_files.holding(&words, &ManuallyDrop::new(transform::applied_steps(sequence, &outcomes)))?
    };
    let outputs = given(options).sequence(path).protect_from(outputs)?;
    warn(options, applied_hazards(sequence, &outcomes));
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

/// What a validation flag asks for.
enum Validation {
    Off,
    /// Our verifier, and `spirv-val` if there is one.
    On(Option<Validator>),
}

impl Validation {
    /// Checks the input too, so that its faults are not blamed on a step.
    fn start(is_asked: bool, input: &Context, options: &Options) -> Result<Validation> {
        if !is_asked {
            return Ok(Validation::Off);
        }
        let with_flags = |found| Validator { layout_flags: options.layout_flags.clone(), ..found };
        let validation = Validation::On(Validator::on_path().map(with_flags));
        validation.check(input).with_context(|| format!("{}: the module is invalid", options.input.display()))?;
        Ok(validation)
    }

    #[inline(always)]
    fn check(&self, cx: &Context) -> Result<()> {
        let Validation::On(validator) = self else { return Ok(()) };
        Validation::judge(validator.as_ref(), cx)
    }

    fn judge(validator: Option<&Validator>, cx: &Context) -> Result<()> {
        ir::verify::module(cx)?;
        if let Some(validator) = validator
            && let Verdict::Invalid(message) = validator.judge(&cx.words(), TargetEnv::Universal(cx.version()))?
        {
            bail!("spirv-val: {message}");
        }
        Ok(())
    }
}
