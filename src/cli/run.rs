//! `spirv-morph run`

mod picture;
mod script;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use files::Output;
use pipeline::interface::ColourTarget;
use pipeline::{Outputs, Place, TestCase};
use spirv_morph::{ErrorKind, Shader};

use super::console;
use super::running::{On, Running, driver_failure};
use picture::Target;

/// Run a shader and print its outputs as JSON, or check an Amber script
///
/// The interpreter runs compute, vertex, task, mesh and fragment shaders, and says under "knowledge" how far correct
/// drivers may differ from its words. A shader that has undefined behaviour or does not finish is an error.
///
/// A script (.amber, in AmberScript or VkScript) is run as it says, and its expectations are checked.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    spirv-morph run shader.spv --inputs inputs.json\n  \
    spirv-morph run shader.spv --on vulkan --device llvmpipe --png image.png\n  \
    spirv-morph run test.amber --on vulkan\n\n\
    Exit status for a script:\n  \
    0  every expectation is met\n  \
    1  one is not, or the driver crashes\n  \
    2  an error\n  \
    3  cannot tell: a value is left open, a feature is not supported, or nothing is expected")]
pub(super) struct Arguments {
    /// The module or the script
    #[arg(value_name = "IN")]
    input: PathBuf,

    /// Also draw a fragment shader's pixels, or a pipeline's first colour target, to this file
    #[arg(long, value_name = "FILE")]
    png: Option<PathBuf>,

    /// Also write all the inputs, given or made up, to this file, so that a variant can be run on them
    #[arg(long, value_name = "FILE")]
    save_inputs: Option<PathBuf>,

    #[command(flatten)]
    running: Running,
}

pub(super) fn main(arguments: &Arguments) -> Result<ExitCode> {
    if files::amber::is_script(&arguments.input) {
        return script::main(arguments);
    }
    run_module(arguments).map(|()| ExitCode::SUCCESS)
}

fn run_module(Arguments { input, png, save_inputs, running }: &Arguments) -> Result<()> {
    let picture = || png.iter().map(|png| Output::file(png, "the picture"));
    let protected = running.given().shader(input);
    protected.protect_from(picture())?;
    let (shader, _) = running.load(input, running.on)?;
    let (shader, stage) = running.with_inputs(shader)?.with_context(|| input.display().to_string())?;
    // A driver gets the inputs that the interpreter would.
    let inputs = running.interpreter().inputs_for(&shader)?;
    let no_picture = || anyhow!("{}: --png needs a fragment shader with a float output at location 0", input.display());
    let scene = png.as_ref().and(inputs.as_inner().scene.as_ref());
    let target = scene.map(|scene| Target::of(input, scene)).transpose()?;
    if png.is_some() && target.is_none() {
        let has_pixels = stage.interface().colour_targets().iter().any(ColourTarget::is_pixels);
        ensure!(inputs.framebuffer().is_some() && has_pixels, no_picture());
    }
    let to_save = save_inputs.as_ref().map(|path| (path, inputs.to_json()));
    let saved =
        || to_save.iter().map(|(path, json)| Output::file(path, "the complete inputs").holding(json.as_bytes()));
    files::check_writable(&protected.protect_from(saved().chain(picture()))?)?;
    files::write_together(&protected.protect_from(saved())?)?;

    let (outputs, json) = match running.on {
        On::Interpreter => interpreted(&shader.without_facts().with_inputs(inputs.clone()), running)?,
        On::Vulkan => match running.on_driver(input, &TestCase::new(stage, inputs.as_inner().clone())?)? {
            vulkan::Outcome::Finished(outputs) => (outputs.clone(), outputs.to_json().to_string()),
            failure => bail!("{}: {}", input.display(), driver_failure(&failure)),
        },
    };
    if let Some((png, target)) = png.as_ref().zip(target) {
        target.draw(png, &outputs)?;
    } else if let Some(png) = png {
        let (size, pixels) = inputs.framebuffer().zip(outputs.words.get(&Place::Pixels)).ok_or_else(no_picture)?;
        files::write_png(png, size, pixels)?;
    }
    match png.iter().chain(save_inputs).find(|path| files::is_stream(path)) {
        Some(stream) => console::result_beside(stream, json),
        None => console::result(json),
    }
}

/// The outputs, and what is printed of them.
fn interpreted(shader: &Shader, running: &Running) -> Result<(Outputs, String)> {
    let (name, fuel) = (shader.path().display(), running.fuel);
    let run = running.interpreter().run(shader).map_err(|error| match error.kind() {
        ErrorKind::BadInput => error.into(),
        ErrorKind::OutOfFuel => anyhow!("{name}: out of fuel after {fuel} instructions; --fuel raises the limit"),
        _ => anyhow!("{name}: {error}"),
    })?;
    Ok((run.outputs().as_inner().clone(), run.to_json()))
}
