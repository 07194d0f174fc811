//! The flags with which `fuzz` and `hunt` choose their steps.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail};
use clap::value_parser;
use files::{Donors, Given, OwnOutput, Search};
use spirv_morph::{Fuzzer, Kind};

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
    only: Vec<Kind>,

    /// Never make these kinds of step
    #[arg(long, value_name = "KINDS", value_delimiter = ',', value_parser = parse_kind)]
    skip: Vec<Kind>,
}

impl Stepping {
    /// The donors, and their files.
    pub fn donors(&self, own_output: OwnOutput) -> Result<(Arc<Donors>, Given)> {
        if self.donors.is_empty() {
            return Ok((Donors::built_in().into(), Given::default()));
        }
        let found = collect(Search { own_output, ..Search::default() }, &self.donors)?;
        Ok((Donors::from_files(found.paths().map(PathBuf::from))?.and_bundles(&found.bundles).into(), found.given()))
    }

    pub fn fuzzer(&self, donors: &Arc<Donors>) -> Result<Fuzzer> {
        if let Some(kind) = self.only.iter().find(|kind| self.skip.contains(kind)) {
            bail!("{} is in both --only and --skip", kind.name());
        }
        let fuzzer = Fuzzer::new().only(self.only.clone()).skip(self.skip.clone()).donor_files(donors.clone());
        Ok(match self.steps {
            Some(count) => fuzzer.steps(count as usize),
            None => fuzzer,
        })
    }
}
