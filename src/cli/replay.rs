//! `spirv-morph replay`

use std::path::PathBuf;

use anyhow::Result;
use files::VariantFiles;
use spirv_morph::{OnHazard, Outcome, Replay, Replayer, Sequence, Step};

use super::console::{self, counted};
use super::options::Validity;

/// Apply a recorded sequence of steps to a shader
///
/// A step that does not fit is skipped. A step that spirv-fuzz applies but that may change the shader's behaviour is
/// a hazard: it is applied, with a warning. The steps that were applied are written beside OUT.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  spirv-morph replay shader.spv variant.transformations -o half.spv --range 100")]
pub(super) struct Arguments {
    /// The original module
    #[arg(value_name = "IN")]
    input: PathBuf,

    /// A .transformations or .transformations_json file
    sequence: PathBuf,

    /// The variant, as assembly if it ends in .spvasm
    #[arg(short, long, alias = "out", value_name = "OUT")]
    output: PathBuf,

    /// Only the first N steps, or all but the last -N; 0 is all
    #[arg(long, value_name = "N", default_value_t = 0, allow_negative_numbers = true)]
    range: i64,

    /// Skip hazardous steps
    #[arg(long)]
    strict: bool,

    /// Print every step, and why it is skipped if it is
    #[arg(long)]
    explain: bool,

    #[command(flatten)]
    validity: Validity,
}

pub(super) fn main(arguments: &Arguments) -> Result<()> {
    let Arguments { input, output, validity, .. } = arguments;
    let variant_files = VariantFiles::at(output)?;
    let validator = validity.named_validator()?;
    let (shader, judge) = validity.load(input, validator.as_ref())?;
    let sequence = Sequence::load(&arguments.sequence)?;
    let on_hazard = if arguments.strict { OnHazard::Skip } else { OnHazard::Apply };
    let Replay { variant, outcomes, warnings, .. } =
        Replayer::new(on_hazard).range(arguments.range).replay(shader, &sequence);
    // Only now is it known whether the steps that go beside the output are those that were given.
    let (words, applied) = (variant.words(), variant.sequence());
    let given = validity.given().shader(input).sequence(&arguments.sequence);
    let outputs = given.protect_from(variant_files.holding(words, applied.as_inner())?)?;

    warnings.iter().for_each(console::warning);
    for ((step, outcome), position) in sequence.steps().zip(&outcomes).zip(1..) {
        if arguments.explain {
            console::result_beside(output, explanation(position, &step, outcome))?;
        } else if let Outcome::HazardSkipped(hazards) = outcome {
            console::note(format_args!("step {position} ({}) is skipped as a hazard: {hazards}", step.kind()));
        }
    }
    let misfits = outcomes.iter().filter(|outcome| matches!(outcome, Outcome::Refused(_))).count();
    if !arguments.explain && misfits > 0 {
        console::note("some steps do not fit, and are skipped; --explain says why");
        if 2 * misfits > outcomes.len() {
            console::note(format_args!("is {} the original that they were made from?", input.display()));
        }
    }

    files::write_together(&outputs)?;
    judge.check(output, words)?;
    let tried = counted(outcomes.len(), "step");
    console::result_beside(output, format_args!("{}: {} of {tried} applied", output.display(), applied.len()))
}

fn explanation(position: usize, step: &Step, outcome: &Outcome) -> String {
    match outcome {
        Outcome::HazardSkipped(hazards) => format!("{position}: {step}\n    skipped as a hazard: {hazards}"),
        Outcome::Refused(refusal) => format!("{position}: {step}\n    skipped: {refusal}"),
        _ => format!("{position}: {step}"),
    }
}
