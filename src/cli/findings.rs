//! What `hunt`, `recheck` and `report` share: their flags, and findings in a line of text.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use files::{Given, Validator};
use hunt::target::Choice;
use hunt::{Finding, Folder, Known, Summary, Tally, Target};

use super::console::{self, counted};
use super::options::Validity;

pub(super) const KNOWN_LIST: &str = "the list of known findings";

/// The console names so many reasons why shaders are left out, and so many shaders for each. The report has them all.
const MOST_REASONS: usize = 10;
const MOST_SHADERS: usize = 3;

#[derive(clap::Args)]
#[command(next_help_heading = "Targets")]
pub(super) struct Targeting {
    /// The compiler to test: naga, spirv-opt, spirv-cross or the path of a build of one; vulkan, or a driver by the name
    /// that `targets` gives it; a .toml file of targets; or a command with {in} and {out}, which is run without a shell.
    /// May be repeated
    #[arg(long, value_name = "T")]
    target: Vec<String>,

    /// The Vulkan device: its index, or part of its or its driver's name
    #[arg(long)]
    device: Option<String>,

    /// Have drivers build pipelines, and run no shader
    #[arg(long)]
    compile_only: bool,

    /// Findings that do not count for the exit status: an id or a signature on each line
    #[arg(long, value_name = "FILE")]
    known: Option<PathBuf>,

    #[command(flatten)]
    pub validity: Validity,
}

impl Targeting {
    pub fn targets(&self) -> hunt::Result<Vec<Target>> {
        self.resolve(&self.target)
    }

    pub fn resolve(&self, targets: &[String]) -> hunt::Result<Vec<Target>> {
        self.choice(targets).resolve()
    }

    pub fn choice<'a>(&'a self, targets: &'a [String]) -> Choice<'a> {
        Choice { targets, device: self.device.as_deref(), compile_only: self.compile_only }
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
    let rate = finding.rate.map_or(String::new(), |rate| format!(", in {} of {} runs", rate.failures, rate.runs));
    let marks = [(finding.is_old, ", old"), (finding.is_fixed, ", fixed")].map(|(is, mark)| if is { mark } else { "" });
    format!("{}  {} ({steps}, {size}){rate}{}", finding.id, finding.title, marks.concat())
}

pub(super) fn tally_line(name: &str, tally: &Tally) -> String {
    let Tally { passed, judged, unsupported, failed, waiting, unconfirmed, shaders_left_out, .. } = *tally;
    let left_out = if shaders_left_out == 1 { "shader left out" } else { "shaders left out" };
    let others = [
        (waiting, "waiting for triage"),
        (unsupported, "not supported"),
        (unconfirmed, "not confirmed"),
        (shaders_left_out, left_out),
    ];
    let start = format!("{name}: {passed} passed ({judged} judged), {failed} failed");
    others
        .into_iter()
        .filter(|&(count, _)| count > 0)
        .fold(start, |text, (count, what)| format!("{text}, {count} {what}"))
}

/// Without this, a wrong flag for the output would look like a compiler that has no wrong result.
pub(super) fn say_what_was_checked(summary: &Summary) {
    for (name, tally) in &summary.totals.targets {
        console::note(tally_line(name, tally));
        for (why, count) in &tally.not_judged {
            console::note(format_args!("  {count} not judged: {why}"));
        }
        let mut reasons = BTreeMap::<&str, Vec<&str>>::new();
        tally.left_out.iter().for_each(|(shader, why)| reasons.entry(why).or_default().push(shader));
        for (why, shaders) in reasons.iter().take(MOST_REASONS) {
            let (named, rest) = shaders.split_at(shaders.len().min(MOST_SHADERS));
            let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
            console::note(format_args!("  left out {}{more}: {why}", named.join(", ")));
        }
        if let Some(more @ 1..) = reasons.len().checked_sub(MOST_REASONS) {
            console::note(format_args!("  and for {}, which summary.json has", counted(more, "other reason")));
        }
    }
}

/// Writes the report, and prints what the folder holds. Gives its findings.
pub(super) fn conclude(folder: &Folder, known: &Known) -> Result<Vec<Finding>> {
    let report = hunt::write_report(folder, known)?;
    let (summary, findings) = (folder.summary()?, folder.findings()?);
    for finding in &findings {
        let mark = if known.lists(finding) { ", known" } else { "" };
        console::result(format_args!("{}, seen {}{mark}", line(finding), counted(finding.count as usize, "time")))?;
    }
    say_what_was_checked(&summary);
    for (name, _) in summary.totals.targets.iter().filter(|(_, it)| it.variants() == 0 && it.shaders_left_out > 0) {
        console::warning(format_args!(
            "{name} got no variant: it did not take the unchanged shaders. If its command is wrong, its findings are no \
             bugs; their output.txt has what it printed"
        ));
    }
    if summary.faults > 0 {
        let (faults, shelf) = (counted(summary.faults, "bug"), folder.0.join("faults"));
        console::warning(format_args!("{faults} OF SPIRV-MORPH ITSELF; please report {}", shelf.display()));
    }
    let variants = counted(summary.totals.variants as usize, "variant");
    console::result(format_args!("{} in {variants}: {}", counted(findings.len(), "finding"), report.display()))?;
    Ok(findings)
}
