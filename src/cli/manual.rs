//! `spirv-morph completions` and `spirv-morph man`

use std::fs;
use std::path::PathBuf;

use anyhow::{Context as _, Result};
use clap::CommandFactory;
use clap_complete::Shell;

use super::{Command, console};

/// Print a script of completions for a shell
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    spirv-morph completions bash > ~/.local/share/bash-completion/completions/spirv-morph\n  \
    spirv-morph completions fish > ~/.config/fish/completions/spirv-morph.fish")]
pub(super) struct Completions {
    /// The shell
    shell: Shell,
}

/// Write the man pages
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    spirv-morph man --out ~/.local/share/man/man1\n  \
    spirv-morph man | man -l -")]
pub(super) struct Man {
    /// The folder for a page on each command [default: print the main page]
    #[arg(short, long, alias = "output", value_name = "DIR")]
    out: Option<PathBuf>,
}

pub(super) fn completions(Completions { shell }: &Completions) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(*shell, &mut Command::command(), env!("CARGO_BIN_NAME"), &mut script);
    // clap_complete 4.6 spells a hyphen of the program's name in two ways for bash, and so completes no flag.
    console::bytes(String::from_utf8(script)?.replace("spirv__subcmd__morph", "spirv__morph").as_bytes())
}

pub(super) fn man(Man { out }: &Man) -> Result<()> {
    let command = Command::command().disable_help_subcommand(true);
    let Some(folder) = out else {
        let mut page = Vec::new();
        clap_mangen::Man::new(command).render(&mut page)?;
        return console::bytes(&page);
    };
    let written = fs::create_dir_all(folder).and_then(|()| clap_mangen::generate_to(command, folder));
    written.with_context(|| format!("{}: cannot write the pages", folder.display()))
}
