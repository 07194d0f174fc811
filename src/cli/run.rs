//! `spirv-morph run`

use std::path::PathBuf;

use anyhow::{Context as _, Result, bail};
use files::{GivenInputs, Output, Shader};
use interp::{Inputs, Interface, Outcome, Outputs, Place, Program};
use serde_json::Value;

use super::console;
use super::running::{On, Running, driver_failure};

/// Run a shader, and print its outputs as JSON
///
/// The interpreter runs compute, fragment and vertex shaders, and says under "knowledge" how far correct drivers may
/// differ from its words. A shader that has undefined behaviour or does not finish is an error.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    spirv-morph run shader.spv --inputs inputs.json\n  \
    spirv-morph run shader.spv --on vulkan --device llvmpipe --png image.png")]
pub(super) struct Arguments {
    /// The module
    #[arg(value_name = "IN")]
    input: PathBuf,

    /// Also draw a fragment shader's pixels to this file
    #[arg(long, value_name = "FILE")]
    png: Option<PathBuf>,

    #[command(flatten)]
    running: Running,
}

struct Finished {
    inputs: Inputs,
    outputs: Outputs,
    json: Value,
}

pub(super) fn main(Arguments { input, png, running }: &Arguments) -> Result<()> {
    running.given().shader(input).protect_from(png.iter().map(|png| Output::file(png, "the picture")))?;
    let shader = running.load(input, running.on)?;
    let interface = Interface::new(&shader.context.to_words()).with_context(|| input.display().to_string())?;
    let given = running.given_inputs(&shader, &interface)?;
    let finished = match running.on {
        On::Interpreter => interpret(&shader, &given, running)?,
        On::Vulkan => drive(&shader, &interface, &given, running)?,
    };
    let Some(png) = png else { return console::result(finished.json) };
    let Some((size, pixels)) = finished.inputs.framebuffer.zip(finished.outputs.words.get(&Place::Pixels)) else {
        bail!("{}: --png needs a fragment shader with a float output at location 0", input.display());
    };
    files::write_png(png, size, pixels)?;
    console::result_beside(png, finished.json)
}

fn interpret(shader: &Shader, given: &GivenInputs, running: &Running) -> Result<Finished> {
    let path = shader.path.display();
    let program = Program::new(&shader.context.to_words()).with_context(|| path.to_string())?;
    let (inputs, run) = given.best(&program, running.seed, running.fuel)?;
    match run.outcome {
        Outcome::Finished(results) => Ok(Finished { inputs, json: results.to_json(), outputs: results.outputs }),
        Outcome::OutOfFuel => bail!("{path}: out of fuel after {} instructions; --fuel raises the limit", running.fuel),
        outcome => bail!("{path}: {outcome}"),
    }
}

fn drive(shader: &Shader, interface: &Interface, given: &GivenInputs, running: &Running) -> Result<Finished> {
    // Where it can, the interpreter chooses what is made up, so that both run on the same inputs.
    let chooser = (!given.are_complete(interface)).then(|| Program::new(&shader.context.to_words()).ok()).flatten();
    let inputs = match chooser {
        Some(program) => given.best(&program, running.seed, running.fuel)?.0,
        None => given.completed(interface, running.seed)?,
    };
    match running.on_driver(shader, &inputs)? {
        vulkan::Outcome::Finished(outputs) => Ok(Finished { inputs, json: outputs.to_json(), outputs }),
        failure => bail!("{}: {}", shader.path.display(), driver_failure(&failure)),
    }
}
