//! `spirv-morph shrink`

use std::fmt::Write as _;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use files::VariantFiles;
use reduce::{ShrinkOptions, Shrinker, Variant};
use similar::TextDiff;
use transform::{Context, OnHazard, applied_hazards};

use super::console::{self, counted};
use super::interestingness::{Session, Testing, instructions_in};
use super::options::Validity;

/// Find the few steps of a sequence that a bug needs
///
/// Steps are dropped and simplified for as long as TEST finds the variant interesting. Every candidate is a replay on
/// IN, so it must still behave like IN. The best variant so far, and its steps, are always in OUT and beside it.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  \
    spirv-morph shrink shader.spv variant.transformations -o small.spv -- sh -c '! spirv-opt -O \"$0\" -o /dev/null'")]
pub(super) struct Arguments {
    /// The original module
    #[arg(value_name = "IN")]
    input: PathBuf,

    /// A .transformations or .transformations_json file
    sequence: PathBuf,

    /// The shrunk variant, as assembly if it ends in .spvasm
    #[arg(short, long, alias = "out", value_name = "OUT")]
    output: PathBuf,

    /// Skip hazardous steps, even those that the sequence has
    #[arg(long)]
    strict: bool,

    #[command(flatten)]
    testing: Testing,

    #[command(flatten)]
    validity: Validity,
}

pub(super) fn main(arguments: &Arguments) -> Result<()> {
    let Arguments { input, output, testing, validity, .. } = arguments;
    let variant_files = VariantFiles::at(output)?;
    let given = validity.given().shader(input).sequence(&arguments.sequence).and(testing.given());
    files::check_writable(&given.protect_from(variant_files.planned(input))?)?;
    let validator = validity.named_validator()?;
    let (shader, judge) = validity.load(input, validator.as_ref())?;
    let sequence = files::read_sequence(&arguments.sequence)?;

    let on_hazard = if arguments.strict { OnHazard::Skip } else { OnHazard::Apply };
    let shrinker = Shrinker::new(&shader.context, &sequence, ShrinkOptions { on_hazard, ..ShrinkOptions::default() });
    let (original, start) = (shader.context.words(), shrinker.best());
    if start.steps.len() < sequence.len() {
        let given = counted(sequence.len(), "step");
        console::note(format_args!("{} of {given} apply; `replay --explain` says why", start.steps.len()));
    }
    let variant = format!("the variant that {} makes", arguments.sequence.display());
    ensure!(judge.accepts(&start.words)?, "the validator rejects {variant}");
    let mut session = Session::new(testing, &judge, None)?;
    session.check_start(&start.words, &variant)?;
    ensure!(
        !session.is_interesting(&original)?,
        "{}: the unchanged original is interesting too, so no step is to blame; `spirv-morph reduce` cuts it down",
        input.display()
    );

    let save = |best: &Variant| variant_files.write(&best.words, &best.steps);
    let save_early = |best: &Variant| if files::is_stream(output) { Ok(()) } else { save(best) };
    let size = |best: &Variant| format!("{}, {}", counted(best.steps.len(), "step"), instructions_in(&best.words));
    save_early(&start)?;
    session.improved(size(&start), Ok(()));
    let report = shrinker.run(&mut &session, testing.max_tests, |best| session.improved(size(best), save_early(best)));
    save(&report.best)?;
    session.finish(report.ending, &report.best.words, output)?;

    let outcomes = transform::replay(&mut shader.context.clone(), &report.best.steps, on_hazard);
    applied_hazards(&report.best.steps, &outcomes).for_each(console::warning);
    let summary = format!("{}: {}, from {}", output.display(), session.status(), counted(start.steps.len(), "step"));
    let (steps, diff) = (steps_in_words(&report.best), diff(input, &shader.context, output, &report.best)?);
    console::result_beside(output, format!("{summary}\n\n{steps}\n{diff}").trim_end())
}

fn steps_in_words(variant: &Variant) -> String {
    let mut text = String::new();
    for (step, position) in variant.steps.iter().zip(1..) {
        let _ = writeln!(text, "{position:>3}. {}\n     {step}", step.kind().summary());
    }
    text
}

fn diff(input: &Path, original: &Context, output: &Path, variant: &Variant) -> Result<String> {
    let without_header = |words: &[u32]| -> Result<String> {
        Ok(ir::text::disassemble(words)?.split_inclusive('\n').skip_while(|line| line.starts_with(';')).collect())
    };
    let (old, new) = (without_header(&original.words())?, without_header(&variant.words)?);
    let names = [input, output].map(|path| path.display().to_string());
    Ok(TextDiff::from_lines(&old, &new).unified_diff().header(&names[0], &names[1]).to_string())
}
