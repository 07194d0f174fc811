//! The command line. Each command is a file with its `Arguments` and its `main`.

mod compare;
mod console;
mod findings;
mod fuzz;
mod generate;
mod hunt;
mod interestingness;
mod list;
mod manual;
mod options;
mod recheck;
mod reduce;
mod replay;
mod report;
mod run;
mod running;
mod shrink;
mod stepping;
mod targets;

use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

/// The exit status of any command that fails, and clap's for a bad flag.
const ERROR: u8 = 2;

/// Finds bugs in SPIR-V compilers, by rewriting shaders into variants that must behave like the originals
#[derive(Parser)]
#[command(
    name = "spirv-morph",
    version,
    after_help = "To start, run `spirv-morph hunt --time 1m`, and open hunt/report/index.html.\n\n\
                  A module is a SPIR-V binary or assembly text. NAME.facts and NAME.inputs.json beside it are picked up. \
                  One shader of an Amber script or a Fossilize capture is FILE#NAME.\n\n\
                  Exit status is 0 for success and 2 for an error; a command's --help gives any others."
)]
enum Command {
    Hunt(hunt::Arguments),
    Targets(targets::Arguments),
    Report(report::Arguments),
    Recheck(recheck::Arguments),
    Generate(generate::Arguments),
    Fuzz(fuzz::Arguments),
    Replay(replay::Arguments),
    Shrink(shrink::Arguments),
    Reduce(reduce::Arguments),
    Run(run::Arguments),
    Compare(compare::Arguments),
    /// List the kinds of step
    List,
    Completions(manual::Completions),
    Man(manual::Man),
}

/// The commands with which the program starts itself. Apart from [`Command`], they stay out of completions and hints.
#[derive(Parser)]
enum Child {
    /// Holds a Vulkan driver
    #[command(name = ::hunt::target::DRIVER_COMMAND)]
    Driver,
    /// Runs the built-in naga
    #[command(name = ::hunt::target::naga::COMMAND)]
    Naga { language: String, input: PathBuf, output: PathBuf },
}

pub fn main() -> ExitCode {
    if std::env::args_os().nth(1).is_some_and(|word| word == resident::COMMAND) {
        return resident::main(std::env::args_os().skip(2).collect());
    }
    resident::enable();
    let is_child = std::env::args_os().nth(1).is_some_and(|word| word.to_str().is_some_and(Child::has_subcommand));
    let ended = if is_child { serve(Child::parse()).map(|()| ExitCode::SUCCESS) } else { dispatch(Command::parse()) };
    ended.unwrap_or_else(|error| {
        console::error(format_args!("{error:#}"));
        ERROR.into()
    })
}

fn dispatch(command: Command) -> Result<ExitCode> {
    match command {
        Command::Hunt(arguments) => return hunt::main(&arguments),
        Command::Targets(arguments) => targets::main(&arguments)?,
        Command::Report(arguments) => report::main(&arguments)?,
        Command::Recheck(arguments) => return recheck::main(&arguments),
        Command::Generate(arguments) => generate::main(&arguments)?,
        Command::Fuzz(arguments) => fuzz::main(&arguments)?,
        Command::Replay(arguments) => replay::main(&arguments)?,
        Command::Shrink(arguments) => shrink::main(&arguments)?,
        Command::Reduce(arguments) => reduce::main(&arguments)?,
        Command::Run(arguments) => return run::main(&arguments),
        Command::Compare(arguments) => return compare::main(&arguments),
        Command::List => list::main()?,
        Command::Completions(arguments) => manual::completions(&arguments)?,
        Command::Man(arguments) => manual::man(&arguments)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn serve(child: Child) -> Result<()> {
    match child {
        Child::Driver => Ok(vulkan::serve()?),
        Child::Naga { language, input, output } => {
            ::hunt::target::naga::compile(&language, &input, &output).map_err(anyhow::Error::msg)
        }
    }
}

fn random_seed() -> u32 {
    RandomState::new().hash_one(()) as u32
}
