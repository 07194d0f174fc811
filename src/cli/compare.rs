//! `spirv-morph compare`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context as _, Result, bail};
use files::Shader;
use interp::{Difference, Inputs, InterfaceError, Mode, Place, Program, Run, Verdict};

use super::console;
use super::running::{On, Running, driver_failure};

const NOT_ALLOWED: u8 = 1;
const NOT_COMPARABLE: u8 = 3;

/// Say whether what B does is allowed for A
///
/// A always runs on the interpreter, which knows how far correct drivers may differ; --on says what runs B. Both get
/// A's inputs. Words that Vulkan leaves open are skipped and counted.
#[derive(clap::Args)]
#[command(after_help = "Exit status:\n  \
    0  B's result is allowed\n  \
    1  it is not, or B has a race, undefined behaviour or an undefined output that A has not\n  \
    2  an error\n  \
    3  A does not finish cleanly, a feature is not supported, or no word can be compared")]
pub(super) struct Arguments {
    /// The original
    #[arg(value_name = "A")]
    original: PathBuf,

    /// A variant of it, or what a compiler made of it
    #[arg(value_name = "B")]
    variant: PathBuf,

    #[command(flatten)]
    running: Running,
}

enum Answer {
    Judged(Verdict),
    /// The driver crashed, hung or rejected B.
    DriverFailed(String),
}

pub(super) fn main(Arguments { original, variant, running }: &Arguments) -> Result<ExitCode> {
    let (original, variant) = (running.load(original, On::Interpreter)?, running.load(variant, running.on)?);
    let program = match decode(&original)? {
        Ok(program) => program,
        Err(unsupported) => return report(Answer::Judged(unsupported), None),
    };
    let given = running.given_inputs(&original, program.interface())?;
    let (inputs, run) = given.best(&program, running.seed, running.fuel)?;
    let answer = match running.on {
        _ if run.results().is_none() => {
            Answer::Judged(Verdict::NothingComparable(format!("{}: {}", original.path.display(), run.outcome)))
        }
        On::Interpreter => Answer::Judged(interpret(&run, &variant, &inputs, running)?),
        On::Vulkan => match running.on_driver(&variant, &inputs)? {
            vulkan::Outcome::Finished(outputs) => Answer::Judged(run.judge_outputs(&outputs)),
            vulkan::Outcome::Unsupported(feature) => Answer::Judged(unsupported(&variant, &feature)),
            failure => Answer::DriverFailed(driver_failure(&failure)),
        },
    };
    report(answer, inputs.framebuffer.map(|[width, _]| width as usize))
}

/// The program, or the verdict that it needs a feature which the interpreter lacks.
fn decode(shader: &Shader) -> Result<Result<Program, Verdict>> {
    match Program::new(&shader.context.to_words()) {
        Ok(program) => Ok(Ok(program)),
        Err(InterfaceError::Unsupported(feature)) => Ok(Err(unsupported(shader, &feature))),
        Err(error) => bail!("{}: {error}", shader.path.display()),
    }
}

fn unsupported(shader: &Shader, feature: &str) -> Verdict {
    Verdict::NothingComparable(format!("{}: not supported: {feature}", shader.path.display()))
}

fn interpret(original: &Run, variant: &Shader, inputs: &Inputs, running: &Running) -> Result<Verdict> {
    let program = match decode(variant)? {
        Ok(program) => program,
        Err(unsupported) => return Ok(unsupported),
    };
    // B may still declare a binding that a compiler has removed from A.
    let inputs = inputs.clone().completed(program.interface(), running.seed, &[]);
    let run = inputs.and_then(|inputs| program.run(&inputs, Mode::Tracked, original.fuel_for_variant()));
    Ok(original.judge(&run.with_context(|| format!("{}: the inputs of A do not fit it", variant.path.display()))?))
}

fn report(answer: Answer, framebuffer_width: Option<usize>) -> Result<ExitCode> {
    let (text, status) = match answer {
        Answer::Judged(verdict @ Verdict::Allowed { .. }) => (verdict.to_string(), 0),
        Answer::Judged(verdict @ Verdict::NothingComparable(_)) => (verdict.to_string(), NOT_COMPARABLE),
        Answer::Judged(Verdict::Differs(difference)) => (describe(difference, framebuffer_width), NOT_ALLOWED),
        Answer::DriverFailed(failure) => (format!("differs: {failure}"), NOT_ALLOWED),
    };
    console::result(text)?;
    Ok(status.into())
}

/// Gives pixels by their coordinates.
fn describe(mut difference: Difference, framebuffer_width: Option<usize>) -> String {
    let mismatches = match &mut difference {
        Difference::Words { first, .. } => std::mem::take(first),
        _ => Vec::new(),
    };
    let lines = mismatches.iter().map(|mismatch| match (mismatch.place, framebuffer_width) {
        (Place::Pixels, Some(width)) => {
            let (x, y) = (mismatch.index % width, mismatch.index / width);
            format!("\n  pixel ({x}, {y}): expected {}, got {}", mismatch.expected, mismatch.actual)
        }
        _ => format!("\n  {mismatch}"),
    });
    format!("differs: {difference}{}", lines.collect::<String>())
}
