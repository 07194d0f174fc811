//! `spirv-morph recheck`

use std::mem::discriminant;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use hunt::{Error, Folder, Recheck, Shelf, Stored, Target};

use super::console;
use super::findings::Targeting;

/// What `git bisect run` takes for "this commit cannot be tested".
const CANNOT_RUN: u8 = 125;

/// Say which findings a compiler still has
///
/// Without --target, each finding runs on the target that it was found on. With it, the findings of the target of that
/// name run on it; failing that, those of the same tool; failing that, all.
#[derive(clap::Args)]
#[command(
    after_help = "Exit status is 1 if a finding that --known does not list still reproduces, and 125 if a target \
    cannot be run.\n\n\
    Examples:\n  \
    spirv-morph recheck hunt\n  \
    git bisect run sh -c 'make || exit 125; spirv-morph recheck hunt/findings/ID --target build/spirv-opt'"
)]
pub(super) struct Arguments {
    /// A hunt folder, or the folder of one finding
    #[arg(value_name = "DIR")]
    folder: PathBuf,

    #[command(flatten)]
    targeting: Targeting,
}

pub(super) fn main(arguments: &Arguments) -> Result<ExitCode> {
    match recheck(arguments) {
        Err(error) if matches!(error.downcast_ref(), Some(Error::Target { .. })) => {
            console::error(error);
            Ok(CANNOT_RUN.into())
        }
        other => other,
    }
}

fn recheck(Arguments { folder, targeting }: &Arguments) -> Result<ExitCode> {
    let (known, validity) = (targeting.known()?, targeting.validity()?);
    let all = if Stored::is_at(folder) {
        vec![Stored::read(folder)?]
    } else {
        let hunt = Folder::existing(folder)?;
        // The summary says whether the folder is of a newer format.
        hunt.summary().and_then(|_| hunt.list(Shelf::Findings))?
    };
    let targets = targeting.targets()?;
    let mut checks: Vec<(&Stored, Target)> = Vec::new();
    if targets.is_empty() {
        checks.extend(
            all.iter().map(|stored| (stored, stored.finding.definition.clone().on_device(targeting.device.as_deref()))),
        );
    }
    for target in &targets {
        checks.extend(findings_of(target, &all).into_iter().map(|stored| (stored, target.clone())));
    }
    let (mut reproduced, mut is_failing) = (0, false);
    for (stored, target) in &checks {
        let finding = &stored.finding;
        let outcome = hunt::recheck(stored, target, &validity)?;
        let words = match &outcome {
            Recheck::Reproduces if known.lists(finding) => "reproduces, known".into(),
            Recheck::Reproduces => "reproduces".into(),
            Recheck::Gone => "gone".into(),
            Recheck::Changed(kind, symptom) => format!("gone, but it now fails as {kind} {symptom}"),
        };
        console::result(format_args!("{}  {}", finding.id, words.trim_end()))?;
        reproduced += usize::from(outcome == Recheck::Reproduces);
        is_failing |= outcome == Recheck::Reproduces && !known.lists(finding);
    }
    console::result(format_args!("{reproduced} of {} still there", console::counted(checks.len(), "finding")))?;
    Ok(ExitCode::from(u8::from(is_failing)))
}

fn findings_of<'a>(target: &Target, all: &'a [Stored]) -> Vec<&'a Stored> {
    let closeness = |Stored { finding, .. }: &Stored| {
        (finding.target == target.name, discriminant(&finding.definition.tool) == discriminant(&target.tool))
    };
    let closest = all.iter().map(closeness).max();
    all.iter().filter(|stored| Some(closeness(stored)) == closest).collect()
}
