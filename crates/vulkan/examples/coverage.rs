//! Counts the modules that a driver builds a pipeline for, and the causes of the rest.
//!
//! `scripts/tools cargo run -p spirv-morph-vulkan --example coverage compile|rehearse MODULE...`
//!
//! The modules must be valid for Vulkan. The exit status is 1 if the driver or the runner fails on one.

use std::collections::BTreeMap;
use std::error::Error;
use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};
use std::{env, fs};

use pipeline::Stage;
use process::Limits;
use spirv_morph_vulkan::{Outcome, Runner, serve};

const USAGE: &str = "usage: coverage compile|rehearse MODULE...";

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let (rehearses, paths) = match arguments.split_first() {
        Some((first, _)) if first == "serve" => return Ok(serve().map(|()| ExitCode::SUCCESS)?),
        Some((first, paths)) if first == "compile" => (false, paths),
        Some((first, paths)) if first == "rehearse" => (true, paths),
        _ => return Err(USAGE.into()),
    };
    let mut command = Command::new(env::current_exe()?);
    command.arg("serve");
    let mut runner = Runner::new(command, None);
    println!("{}", runner.device()?);

    let limits = Limits { time: Some(Duration::from_secs(60)), ..Limits::default() };
    let (mut causes, mut failures, start) = (BTreeMap::<String, Vec<&str>>::new(), 0, Instant::now());
    for path in paths {
        let outcome = match Stage::new(&ir::binary::words(&fs::read(path)?)?) {
            Ok(stage) if rehearses => runner.rehearse(&stage, &limits),
            Ok(stage) => runner.compile(&stage, &limits),
            Err(cause) => Ok(Outcome::Unsupported(cause.to_string())),
        };
        let cause = match outcome {
            Ok(Outcome::Finished(())) => continue,
            Ok(Outcome::Unsupported(feature)) => feature,
            other => {
                let (what, printed) = other.map_or_else(
                    |error| (error.to_string(), String::new()),
                    |outcome| (outcome.to_string(), outcome.stderr().into()),
                );
                println!("{path}: {what}\n{printed}");
                failures += 1;
                what
            }
        };
        causes.entry(cause).or_default().push(path);
    }
    let built = paths.len() - causes.values().map(Vec::len).sum::<usize>();
    let share = 100.0 * built as f64 / paths.len().max(1) as f64;
    println!("built {built} of {} ({share:.1}%) in {:.1?}", paths.len(), start.elapsed());
    for (cause, paths) in causes {
        println!("{:5}  {cause}, as in {}", paths.len(), paths[0]);
    }
    Ok(if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
