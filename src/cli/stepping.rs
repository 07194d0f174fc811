//! The flags with which `fuzz` and `hunt` choose their steps.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::value_parser;
use files::{Donors, Given, OwnOutput, Search};
use transform::{Kind, Settings};

use super::options::{collect, parse_kind};

#[derive(clap::Args)]
#[command(next_help_heading = "Steps")]
pub(super) struct Stepping {
    /// Give each variant this many steps, or as many as fit [default: stop by chance]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(..=1_000_000))]
    pub steps: Option<u32>,

    /// A module or folder to take functions from; may be repeated [default: the built-in shaders]
    #[arg(long, value_name = "PATH")]
    donors: Vec<PathBuf>,

    /// Make only these kinds of step, and the declarations that they need; separate them with commas
    #[arg(long, value_name = "KINDS", value_delimiter = ',', value_parser = parse_kind)]
    only: Vec<&'static Kind>,

    /// Never make these kinds of step
    #[arg(long, value_name = "KINDS", value_delimiter = ',', value_parser = parse_kind)]
    skip: Vec<&'static Kind>,
}

impl Stepping {
    /// The donors, and their files.
    pub fn donors(&self, own_output: OwnOutput) -> Result<(Donors, Given)> {
        if self.donors.is_empty() {
            return Ok((Donors::built_in(), Given::default()));
        }
        let found = collect(Search { own_output, ..Search::default() }, &self.donors)?;
        Ok((Donors::from_files(found.paths().map(PathBuf::from))?.and_bundles(&found.bundles), found.given()))
    }

    pub fn settings<'a>(&self, donors: &'a Donors) -> Result<Settings<'a>> {
        if let Some(kind) = self.only.iter().find(|kind| self.skip.contains(kind)) {
            bail!("{} is in both --only and --skip", kind.name());
        }
        let (steps, only, skip) = (self.steps.map(|steps| steps as usize), self.only.clone(), self.skip.clone());
        Ok(Settings { steps, only, skip, donors: Some(donors), ..Settings::default() })
    }
}
