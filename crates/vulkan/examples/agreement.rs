//! Checks that a driver's results are inside what the interpreter allows, on several sets of made-up inputs.
//!
//! `scripts/tools cargo run --release -p spirv-morph-vulkan --example agreement FIRST..END MODULE...`
//!
//! The range is of seeds, and `DEVICE` in the environment picks a device. A module with a `NAME.inputs.json` beside it
//! starts from those. The modules must be valid for Vulkan. The exit status is 1 if there is an exception.

use std::collections::BTreeMap;
use std::error::Error;
use std::ops::Range;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::Duration;
use std::{env, fs};

use interp::{Oracle, Program, Run, Verdict};
use pipeline::{Inputs, StageError, TestCase};
use process::Limits;
use spirv::ExecutionModel::{Fragment, GLCompute, MeshEXT, TaskEXT, Vertex};
use spirv_morph_vulkan::{Outcome, Runner};

const USAGE: &str = "usage: agreement FIRST..END MODULE...";
const FUEL: u64 = 5_000_000;

/// A module counts under the last of these that any of its runs reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Class {
    OtherStage,
    InterpreterUnsupported,
    InterpreterDoesNotFinish,
    DriverUnsupported,
    NothingToCompare,
    Agrees,
    Exception,
}

struct Check {
    runner: Runner,
    seeds: Range<u64>,
    runs: u64,
    words: u64,
}

impl Check {
    fn module(&mut self, path: &str) -> Result<(Class, String), Box<dyn Error>> {
        let bytes = fs::read(path)?;
        let words = match path.ends_with(".spvasm") {
            true => ir::text::assemble(str::from_utf8(&bytes)?, ir::Version::V1_3)?,
            false => ir::binary::words(&bytes)?,
        };
        let stage = pipeline::Stage::new(&words).map(|stage| stage.interface().stage);
        if stage.is_ok_and(|stage| !matches!(stage, GLCompute | Vertex | Fragment | TaskEXT | MeshEXT)) {
            return Ok((Class::OtherStage, String::new()));
        }
        let given = fs::read(Path::new(path).with_extension("inputs.json")).ok();
        let given = given.map(|json| Inputs::from_json(&json)).transpose()?.unwrap_or_default();
        let program = match Program::new(&words) {
            Err(StageError::Unsupported(feature)) => return Ok((Class::InterpreterUnsupported, feature)),
            other => other?,
        };
        let (mut tried, mut worst) = (Vec::new(), (Class::OtherStage, String::new()));
        for seed in self.seeds.clone() {
            let (inputs, run) = program.best_inputs(&given, seed, &[], FUEL)?;
            if !tried.contains(&inputs) {
                let (class, details) = self.run(&program, &inputs, run)?;
                worst = worst.max((class, format!("seed {seed}: {details}")));
                tried.push(inputs);
            }
        }
        Ok(worst)
    }

    fn run(&mut self, program: &Program, inputs: &Inputs, run: Run) -> Result<(Class, String), Box<dyn Error>> {
        let oracle = match Oracle::of_run(program, TestCase::new(program.stage().clone(), inputs.clone())?, run) {
            Ok(oracle) => oracle,
            Err(interp::Stop::Unsupported(feature)) => return Ok((Class::InterpreterUnsupported, feature)),
            Err(other) => return Ok((Class::InterpreterDoesNotFinish, other.to_string())),
        };
        let limits = Limits { time: Some(Duration::from_secs(30)), ..Limits::default() };
        let verdict = match self.runner.run(oracle.case(), &limits)? {
            Outcome::Finished(outputs) => oracle.judge_outputs(&outputs),
            Outcome::Unsupported(feature) => return Ok((Class::DriverUnsupported, feature)),
            other => return Ok((Class::Exception, format!("{other} {}", other.stderr()))),
        };
        let class = match verdict {
            Verdict::Allowed { compared, .. } => {
                (self.runs, self.words) = (self.runs + 1, self.words + compared);
                Class::Agrees
            }
            Verdict::Differs(_) => Class::Exception,
            Verdict::NothingComparable(_) => Class::NothingToCompare,
        };
        Ok((class, verdict.to_string()))
    }
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let mut arguments = env::args().skip(1);
    let first = arguments.next().ok_or(USAGE)?;
    if first == "serve" {
        return Ok(spirv_morph_vulkan::serve().map(|()| ExitCode::SUCCESS)?);
    }
    let (start, end) = first.split_once("..").ok_or(USAGE)?;
    let mut worker = Command::new(env::current_exe()?);
    worker.arg("serve");
    let runner = Runner::new(worker, env::var("DEVICE").ok().as_deref());
    let mut check = Check { runner, seeds: start.parse()?..end.parse()?, runs: 0, words: 0 };
    eprintln!("device {}", check.runner.device()?);
    let mut counts = BTreeMap::<Class, u32>::new();
    for path in arguments {
        let (class, details) = check.module(&path).map_err(|error| format!("{path}: {error}"))?;
        println!("{path}\t{class:?}\t{details}");
        *counts.entry(class).or_default() += 1;
    }
    counts.iter().for_each(|(class, count)| eprintln!("{count:5} {class:?}"));
    eprintln!("{} runs agree, on {} words", check.runs, check.words);
    Ok(ExitCode::from(u8::from(counts.contains_key(&Class::Exception))))
}
