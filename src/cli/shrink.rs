//! `spirv-morph shrink`

use std::fmt::Write as _;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use files::VariantFiles;
use similar::TextDiff;
use spirv_morph::{Ending, OnHazard, Sequence, Shader, Variant};

use super::console::{self, counted};
use super::interestingness::{Goal, Session, Testing, instructions_in};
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
    let outputs = VariantFiles::at(output)?.planned(input);
    let given = validity.given().shader(input).sequence(&arguments.sequence).and(testing.given());
    files::check_writable(&given.protect_from(outputs)?)?;
    let validator = validity.named_validator()?;
    let (shader, judge) = validity.load(input, validator.as_ref())?;
    let sequence = Sequence::load(&arguments.sequence)?;
    let on_hazard = if arguments.strict { OnHazard::Skip } else { OnHazard::Apply };
    let applied = shader.replay(&sequence, on_hazard).variant.sequence().len();
    if applied < sequence.len() {
        let given = counted(sequence.len(), "step");
        console::note(format_args!("{applied} of {given} apply; `replay --explain` says why"));
    }

    let goal = Goal {
        start: format!("the variant that {} makes", arguments.sequence.display()),
        output,
        size: |best: &Variant| format!("{}, {}", counted(best.sequence().len(), "step"), instructions_in(best.words())),
        save: &|best| Ok(best.save(output)?),
    };
    let mut session = Session::new(testing, &judge, None, goal)?;
    let report = testing.search().on_hazard(on_hazard).shrink(&shader, &sequence, &mut session)?;
    ensure!(
        !matches!(report.ending, Ok(Ending::OriginalIsInteresting)),
        "{}: the unchanged original is interesting too, so no step is to blame; `spirv-morph reduce` cuts it down",
        input.display()
    );
    let best = session.finish(report)?;

    shader.replay(best.sequence(), on_hazard).warnings.iter().for_each(console::warning);
    let summary = format!("{}: {}, from {}", output.display(), session.status(), counted(applied, "step"));
    let (steps, diff) = (steps_in_words(&best), diff(input, &shader, output, &best)?);
    console::result_beside(output, format!("{summary}\n\n{steps}\n{diff}").trim_end())
}

fn steps_in_words(variant: &Variant) -> String {
    let mut text = String::new();
    for (step, position) in variant.sequence().steps().zip(1..) {
        let _ = writeln!(text, "{position:>3}. {}\n     {step}", step.kind().summary());
    }
    text
}

fn diff(input: &Path, original: &Shader, output: &Path, variant: &Variant) -> Result<String> {
    let without_header = |words: &[u32]| -> Result<String> {
        Ok(spirv_morph::disassemble(words)?.split_inclusive('\n').skip_while(|line| line.starts_with(';')).collect())
    };
    let (old, new) = (without_header(&original.to_words())?, without_header(variant.words())?);
    let names = [input, output].map(|path| path.display().to_string());
    Ok(TextDiff::from_lines(&old, &new).unified_diff().header(&names[0], &names[1]).to_string())
}
