//! `spirv-morph compare`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context as _, Result};
use files::Shader;
use interp::{Difference, Interface, InterfaceError, Mode, Place, Program, Verdict};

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

enum Failure {
    NotAllowed(String),
    NotComparable(String),
    Error(anyhow::Error),
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Failure {
        Failure::Error(error)
    }
}

pub(super) fn main(Arguments { original, variant, running }: &Arguments) -> Result<ExitCode> {
    let (original, variant) = (running.load(original, On::Interpreter)?, running.load(variant, running.on)?);
    let (text, status) = match compare(&original, &variant, running) {
        Ok(verdict) => (verdict, 0),
        Err(Failure::NotAllowed(why)) => (format!("differs: {why}"), NOT_ALLOWED),
        Err(Failure::NotComparable(why)) => (format!("nothing to compare: {why}"), NOT_COMPARABLE),
        Err(Failure::Error(error)) => return Err(error),
    };
    console::result(text)?;
    Ok(status.into())
}

/// Says how many words were compared, if B is allowed.
fn compare(original: &Shader, variant: &Shader, running: &Running) -> Result<String, Failure> {
    let program = reflect(original, Program::new)?;
    let given = running.given_inputs(original, program.interface())?;
    let (inputs, run) = given.best(&program, running.seed, running.fuel).map_err(anyhow::Error::from)?;
    if run.results().is_none() {
        return Err(Failure::NotComparable(format!("{}: {}", original.path.display(), run.outcome)));
    }
    // B may still declare a binding that a compiler has removed from A.
    let misfit = || format!("{}: the inputs of {} do not fit it", variant.path.display(), original.path.display());
    let inputs = inputs.completed(&reflect(variant, Interface::new)?, running.seed, &[]).with_context(misfit)?;
    let verdict = match running.on {
        On::Interpreter => {
            let program = reflect(variant, Program::new)?;
            let fuel = run.fuel_for_grown_variant(original.context.words().len(), variant.context.words().len());
            run.judge(&program.run(&inputs, Mode::Tracked, fuel).with_context(misfit)?)
        }
        On::Vulkan => match running.on_driver(variant, &inputs)? {
            vulkan::Outcome::Finished(outputs) => run.judge_outputs(&outputs),
            lack @ vulkan::Outcome::Unsupported(_) => return Err(Failure::NotComparable(lack.to_string())),
            failure => return Err(Failure::NotAllowed(driver_failure(&failure))),
        },
    };
    match verdict {
        Verdict::Allowed { .. } => Ok(verdict.to_string()),
        Verdict::Differs(difference) => Err(Failure::NotAllowed(describe(difference, inputs.framebuffer))),
        Verdict::NothingComparable(why) => Err(Failure::NotComparable(why)),
    }
}

fn reflect<T>(shader: &Shader, read: fn(&[u32]) -> Result<T, InterfaceError>) -> Result<T, Failure> {
    read(&shader.context.to_words()).map_err(|error| {
        let message = format!("{}: {error}", shader.path.display());
        match error {
            InterfaceError::Unsupported(_) => Failure::NotComparable(message),
            _ => Failure::Error(anyhow::Error::msg(message)),
        }
    })
}

/// Gives pixels by their coordinates.
fn describe(mut difference: Difference, framebuffer: Option<[u32; 2]>) -> String {
    let mismatches = match &mut difference {
        Difference::Words { first, .. } => std::mem::take(first),
        _ => Vec::new(),
    };
    let lines = mismatches.iter().map(|mismatch| match (mismatch.place, framebuffer) {
        (Place::Pixels, Some([width, _])) => {
            let (x, y) = (mismatch.index % width as usize, mismatch.index / width as usize);
            format!("\n  pixel ({x}, {y}): expected {}, got {}", mismatch.expected, mismatch.actual)
        }
        _ => format!("\n  {mismatch}"),
    });
    format!("{difference}{}", lines.collect::<String>())
}
