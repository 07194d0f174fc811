//! `spirv-morph targets`

use anyhow::Result;
use files::Validator;
use hunt::target::{self, Choice};

use super::console;

/// List the compilers and drivers on this machine, what is judged of each, and how to get the rest
///
/// A hunt without --target takes all that are found.
#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Describe this target instead, named as for `hunt`. May be repeated
    #[arg(long, value_name = "T")]
    target: Vec<String>,
}

pub(super) fn main(Arguments { target: named }: &Arguments) -> Result<()> {
    let choice = Choice { targets: named, ..Choice::default() };
    let found = if named.is_empty() { choice.on_this_machine(console::warning)? } else { choice.resolve()? };
    for target in &found {
        console::result(format!("{}  {}", target.name, target.version).trim_end())?;
        target.what_is_judged().iter().try_for_each(|line| console::result(format_args!("    {line}")))?;
    }
    match Validator::on_path() {
        Some(validator) => console::result(format_args!("\nSPIR-V is validated by spirv-val: {}", validator.version))?,
        None => {
            console::result("\nThere is no spirv-val, so only our own verifier validates. It is part of SPIRV-Tools.")?
        }
    }
    let missing = if named.is_empty() { target::missing(&found) } else { Vec::new() };
    if !missing.is_empty() {
        console::result("\nNot found:")?;
        missing.iter().try_for_each(|it| console::result(format_args!("    {:12} {}", it.name, it.how_to_get)))?;
        console::result(
            "In a checkout of spirv-morph, `scripts/targets COMMAND` installs most of these, and runs the command.",
        )?;
    }
    Ok(())
}
