//! `spirv-morph run SCRIPT.amber`

use std::process::ExitCode;

use anyhow::{Result, ensure};
use files::Output;
use files::amber::{Script, Verdict};
use pipeline::Outputs;
use vulkan::Outcome;

use super::Arguments;
use super::picture::Target;
use crate::cli::console::{self, counted};
use crate::cli::running::{On, Running, driver_failure};

const NOT_MET: u8 = 1;
const CANNOT_TELL: u8 = 3;

pub(super) fn main(Arguments { input, png, save_inputs, running }: &Arguments) -> Result<ExitCode> {
    for (flag, value) in [("--inputs", &running.inputs), ("--save-inputs", save_inputs)] {
        ensure!(value.is_none(), "{}: {flag} is not for a script, which has its own inputs", input.display());
    }
    let script = running.load_script(input)?;
    let given = running.given().files("the script", [input]).files("the script's data", &script.data_files);
    files::check_writable(&given.protect_from(png.iter().map(|png| Output::file(png, "the picture")))?)?;
    let target =
        png.as_ref().filter(|_| script.beyond.is_none()).map(|_| Target::of(input, &script.scene)).transpose()?;

    let (verdict, outputs) = match running.on {
        On::Interpreter => script.interpret_for_outputs(running.fuel),
        On::Vulkan => on_driver(&script, running)?,
    };
    match (png, target.zip(outputs)) {
        (Some(png), Some((target, outputs))) => target.draw(png, &outputs)?,
        (Some(png), None) => console::warning(format_args!("{}: there is nothing to draw", png.display())),
        (None, _) => {}
    }
    if verdict == Verdict::Met && !script.expectations.iter().any(|expectation| expectation.sees_shader) {
        console::warning(format_args!("{}: no expectation depends on what a shader does", input.display()));
    }
    let (status, line) = match verdict {
        Verdict::Met => (0, format!("met: {}", counted(script.expectations.len(), "expectation"))),
        Verdict::NotMet(_) => (NOT_MET, verdict.to_string()),
        Verdict::CannotTell(_) => (CANNOT_TELL, verdict.to_string()),
    };
    console::result_beside(png.as_ref().unwrap_or(input), format_args!("{}: {line}", input.display()))?;
    Ok(status.into())
}

fn on_driver(script: &Script, running: &Running) -> Result<(Verdict, Option<Outputs>)> {
    let case = match script.case() {
        Ok(case) => case,
        Err(why) => return Ok((Verdict::CannotTell(why), None)),
    };
    if let Some(name) = running.lacks(script)? {
        return Ok((Verdict::CannotTell(format!("the script requires {name}, which the device lacks")), None));
    }
    Ok(match running.on_driver(&script.path, &case)? {
        Outcome::Finished(outputs) => (script.judge_driver(Ok(&outputs), running.fuel), Some(outputs)),
        failure @ (Outcome::Rejected { .. } | Outcome::Crashed { .. } | Outcome::DeviceLost { .. }) => {
            (script.judge_driver(Err(&driver_failure(&failure)), running.fuel), None)
        }
        // The limits of time and memory are ours, and not the script's.
        other => (Verdict::CannotTell(driver_failure(&other)), None),
    })
}
