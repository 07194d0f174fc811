//! The two command lines. Each command of `spirv-morph` is a file with its `Arguments` and its `main`.

mod compare;
pub mod compat;
mod console;
mod findings;
mod fuzz;
mod hunt;
mod interestingness;
mod list;
mod options;
mod recheck;
mod reduce;
mod replay;
mod replaying;
mod report;
mod run;
mod running;
mod shrink;
mod stepping;

use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

/// The exit status of any command that fails, and clap's for a bad flag.
const ERROR: u8 = 2;

/// Finds bugs in SPIR-V compilers, by rewriting shaders into variants that must behave like the originals.
#[derive(Parser)]
#[command(
    name = "spirv-morph",
    version,
    after_help = "A module is a SPIR-V binary or assembly text. NAME.facts and NAME.inputs.json beside it are picked up.\n\
                  Exit status is 0 for success and 2 for an error; a command's --help gives any others."
)]
enum Command {
    Hunt(hunt::Arguments),
    Report(report::Arguments),
    Recheck(recheck::Arguments),
    Fuzz(fuzz::Arguments),
    Replay(replay::Arguments),
    Shrink(shrink::Arguments),
    Reduce(reduce::Arguments),
    Run(run::Arguments),
    Compare(compare::Arguments),
    /// List the kinds of step
    List,
    /// The child process that holds a Vulkan driver
    #[command(name = ::hunt::target::DRIVER_COMMAND, hide = true)]
    Driver,
    /// The child process that runs the built-in naga
    #[command(name = ::hunt::target::naga::COMMAND, hide = true)]
    Naga {
        language: String,
        input: PathBuf,
        output: PathBuf,
    },
}

pub fn main() -> ExitCode {
    dispatch(Command::parse()).unwrap_or_else(|error| {
        console::error(format_args!("{error:#}"));
        ERROR.into()
    })
}

fn dispatch(command: Command) -> Result<ExitCode> {
    match command {
        Command::Hunt(arguments) => return hunt::main(&arguments),
        Command::Report(arguments) => report::main(&arguments)?,
        Command::Recheck(arguments) => return recheck::main(&arguments),
        Command::Fuzz(arguments) => fuzz::main(&arguments)?,
        Command::Replay(arguments) => replay::main(&arguments)?,
        Command::Shrink(arguments) => shrink::main(&arguments)?,
        Command::Reduce(arguments) => reduce::main(&arguments)?,
        Command::Run(arguments) => run::main(&arguments)?,
        Command::Compare(arguments) => return compare::main(&arguments),
        Command::List => list::main()?,
        Command::Driver => vulkan::serve()?,
        Command::Naga { language, input, output } => {
            ::hunt::target::naga::compile(&language, &input, &output).map_err(anyhow::Error::msg)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn random_seed() -> u32 {
    RandomState::new().hash_one(()) as u32
}
