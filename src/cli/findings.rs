//! What `hunt`, `recheck` and `report` share: their flags, and findings in a line of text.

use std::path::{Path, PathBuf};

use anyhow::Result;
use files::{Given, Validator};
use hunt::target::Choice;
use hunt::{Finding, Folder, Known, Shelf, Tally, Target};

use super::console::{self, counted};
use super::options::Validity;

pub(super) const KNOWN_LIST: &str = "the list of known findings";

#[derive(clap::Args)]
#[command(next_help_heading = "Targets")]
pub(super) struct Targeting {
    /// The compiler to test: naga, spirv-opt, spirv-cross, vulkan, the path of a spirv-opt or spirv-cross, a .toml
    /// file of targets, or a command with {in} and {out}, which is run without a shell. May be repeated
    #[arg(long, value_name = "T")]
    target: Vec<String>,

    /// The Vulkan device: its index, or part of its or its driver's name
    #[arg(long)]
    pub device: Option<String>,

    /// Findings that do not count for the exit status: an id or a signature on each line
    #[arg(long, value_name = "FILE")]
    known: Option<PathBuf>,

    #[command(flatten)]
    pub validity: Validity,
}

impl Targeting {
    pub fn targets(&self) -> hunt::Result<Vec<Target>> {
        Choice { targets: &self.target, device: self.device.as_deref() }.resolve()
    }

    /// The files that these flags name, and those that the targets' commands do.
    pub fn given(&self, targets: &[Target]) -> Given {
        let given = self.validity.given().files(KNOWN_LIST, &self.known).files("the target's file", &self.target);
        targets.iter().fold(given, |given, target| given.command("the target's file", target.words()))
    }

    pub fn known(&self) -> Result<Known> {
        read_known(self.known.as_deref())
    }

    pub fn validity(&self) -> Result<hunt::Validity> {
        Ok(hunt::Validity(self.validity.named_validator()?.or_else(Validator::on_path)))
    }
}

pub(super) fn read_known(path: Option<&Path>) -> Result<Known> {
    Ok(path.map(Known::read).transpose()?.unwrap_or_default())
}

/// Starts with the id, so that the lines can be saved as a file for `--known`.
pub(super) fn line(finding: &Finding) -> String {
    let (steps, size) = (counted(finding.steps.len(), "step"), counted(finding.size(), "instruction"));
    format!("{}  {} ({steps}, {size})", finding.id, finding.signature)
}

pub(super) fn tally_line(name: &str, tally: &Tally) -> String {
    let Tally { passed, unsupported, failed, unconfirmed, shaders_left_out } = *tally;
    let left_out = if shaders_left_out == 1 { "shader left out" } else { "shaders left out" };
    let others = [(unsupported, "not supported"), (unconfirmed, "not confirmed"), (shaders_left_out, left_out)];
    let others = others.into_iter().filter(|&(count, _)| count > 0);
    others.fold(format!("{name}: {passed} passed, {failed} failed"), |text, (count, what)| {
        format!("{text}, {count} {what}")
    })
}

/// Writes the report, and prints what the folder holds.
pub(super) fn conclude(folder: &Folder, known: &Known) -> Result<()> {
    let report = hunt::write_report(folder, known)?;
    let (summary, findings) = (folder.summary()?, folder.list(Shelf::Findings)?);
    for finding in findings.iter().map(|stored| &stored.finding) {
        let mark = if known.lists(finding) { ", known" } else { "" };
        console::result(format_args!("{}, seen {}{mark}", line(finding), counted(finding.count as usize, "time")))?;
    }
    for (name, tally) in &summary.targets {
        console::note(tally_line(name, tally));
        if tally.variants() == 0 && tally.shaders_left_out > 0 {
            console::warning(format_args!(
                "{name} got no variant: it did not take the unchanged shaders. If its command is wrong, its findings \
                 are no bugs; their output.txt has what it printed"
            ));
        }
    }
    if summary.faults > 0 {
        let (faults, shelf) = (counted(summary.faults, "bug"), folder.0.join("faults"));
        console::warning(format_args!("{faults} OF SPIRV-MORPH ITSELF; please report {}", shelf.display()));
    }
    let (findings, variants) = (counted(findings.len(), "finding"), counted(summary.variants as usize, "variant"));
    console::result(format_args!("{findings} in {variants}: {}", report.display()))
}
