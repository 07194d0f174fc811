//! `spirv-morph run`

use std::path::PathBuf;

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use files::{GivenInputs, Output};
use interp::{Outcome, Program, Run};
use pipeline::interface::ColourTarget;
use pipeline::{Outputs, Place, Stage, StageError, TestCase};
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

    /// Also write all the inputs, given or made up, to this file, so that a variant can be run on them
    #[arg(long, value_name = "FILE")]
    save_inputs: Option<PathBuf>,

    #[command(flatten)]
    running: Running,
}

pub(super) fn main(Arguments { input, png, save_inputs, running }: &Arguments) -> Result<std::process::ExitCode> {
    let picture = || png.iter().map(|png| Output::file(png, "the picture"));
    let protected = running.given().shader(input);
    protected.protect_from(picture())?;
    let (shader, _) = running.load(input, running.on)?;
    let stage = Stage::new(&shader.context.to_words()).with_context(|| input.display().to_string())?;
    let no_picture = || anyhow!("{}: --png needs a fragment shader with a float output at location 0", input.display());
    let given = running.given_inputs(&shader, stage.interface())?;
    if png.is_some() {
        let is_fragment = given.completed(stage.interface(), running.seed)?.framebuffer.is_some();
        ensure!(is_fragment && stage.interface().colour_targets().iter().any(ColourTarget::is_pixels), no_picture());
    }
    let (case, run) = choose_inputs(&stage, &given, running)?;
    let inputs = save_inputs.as_ref().map(|path| (path, case.inputs().to_json()));
    let saved = || inputs.iter().map(|(path, json)| Output::file(path, "the complete inputs").holding(json.as_bytes()));
    files::check_writable(&protected.protect_from(saved().chain(picture()))?)?;
    files::write_together(&protected.protect_from(saved())?)?;

    let (outputs, json) = match running.on {
        On::Interpreter => interpreted(run, running).with_context(|| input.display().to_string())?,
        On::Vulkan => match running.on_driver(input, &case)? {
            vulkan::Outcome::Finished(outputs) => (outputs.clone(), outputs.to_json()),
            failure => bail!("{}: {}", input.display(), driver_failure(&failure)),
        },
    };
    if let Some(png) = png {
        let (size, pixels) = case.inputs().framebuffer.zip(outputs.words.get(&Place::Pixels)).ok_or_else(no_picture)?;
        files::write_png(png, size, pixels)?;
    }
    match png.iter().chain(save_inputs).find(|path| files::is_stream(path)) {
        Some(stream) => console::result_beside(stream, json),
        None => console::result(json),
    }?;
    Ok(std::process::ExitCode::SUCCESS)
}

/// Where it can, the interpreter chooses what is made up, so that a driver runs on the same inputs. Also gives the
/// interpreter's run, or why there is none.
fn choose_inputs(stage: &Stage, given: &GivenInputs, running: &Running) -> Result<(TestCase, Result<Run>)> {
    let program = match running.on {
        On::Vulkan if given.are_complete(stage.interface()) => Err(anyhow!("it is not needed")),
        _ => Program::of(stage).map_err(|refusal| StageError::from(refusal).into()),
    };
    Ok(match program {
        Ok(program) => given.best(&program, running.seed, running.fuel).map(|(case, run)| (case, Ok(run)))?,
        Err(why) => (TestCase::new(stage.clone(), given.completed(stage.interface(), running.seed)?)?, Err(why)),
    })
}

fn interpreted(run: Result<Run>, running: &Running) -> Result<(Outputs, Value)> {
    match run?.outcome {
        Outcome::Finished(results) => Ok((results.outputs.clone(), results.to_json())),
        Outcome::OutOfFuel => bail!("out of fuel after {} instructions; --fuel raises the limit", running.fuel),
        outcome => bail!("{outcome}"),
    }
}
