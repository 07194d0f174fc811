//! `spirv-morph recheck`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use hunt::{Error, Finding, Folder, Recheck, Stored, Target};

use super::console;
use super::findings::Targeting;

/// What `git bisect run` takes for "this commit cannot be tested".
const CANNOT_TELL: u8 = 125;

/// Say which findings a compiler still has
///
/// Without --target, each finding runs on the target that it was found on. With it, the findings of the target of that
/// name run on it; failing that, those of the same tool; failing that, all.
#[derive(clap::Args)]
#[command(
    after_help = "Exit status is 0 if each finding now passes or is listed by --known, 1 if one reproduces, and 125 if \
    it cannot tell, as when the target cannot be run or now fails in another way.\n\n\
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
            Ok(CANNOT_TELL.into())
        }
        other => other,
    }
}

fn recheck(Arguments { folder, targeting }: &Arguments) -> Result<ExitCode> {
    let (known, validity, all) = (targeting.known()?, targeting.validity()?, findings_at(folder)?);
    let targets = targeting.targets()?;
    let own = all.iter().filter(|_| targets.is_empty()).map(|found| (found, None));
    let given = targets.iter().flat_map(|target| findings_of(target, &all).map(move |found| (found, Some(target))));
    let checks = Vec::from_iter(own.chain(given));
    let (mut reproduced, mut is_failing, mut is_in_doubt) = (0, false, false);
    for &((finding, cases), target) in &checks {
        // It is gone only if every case of it is.
        let mut outcome = Recheck::Gone;
        for case in cases {
            match hunt::recheck(case, target, &targeting.choice(&[]), &validity)? {
                Recheck::Gone => {}
                doubt @ Recheck::CannotTell(_) => outcome = doubt,
                reproduces => {
                    outcome = reproduces;
                    break;
                }
            }
        }
        let is_known = known.lists(finding);
        let words = match outcome {
            Recheck::Gone => "gone".into(),
            Recheck::Reproduces(_) => {
                (reproduced, is_failing) = (reproduced + 1, is_failing || !is_known);
                "reproduces".into()
            }
            Recheck::CannotTell(why) => {
                is_in_doubt |= !is_known;
                format!("cannot tell: {why}")
            }
        };
        console::result(format_args!("{}  {words}{}", finding.id, if is_known { ", known" } else { "" }))?;
    }
    console::result(format_args!("{reproduced} of {} still there", console::counted(checks.len(), "finding")))?;
    Ok(ExitCode::from(if is_failing { 1 } else { CANNOT_TELL * u8::from(is_in_doubt) }))
}

type WithCases = (Finding, Vec<Stored>);

fn findings_at(folder: &Path) -> Result<Vec<WithCases>> {
    if Stored::is_at(folder) {
        let stored = Stored::read(folder)?;
        return Ok(vec![(stored.finding(), vec![stored])]);
    }
    // A finding that goes by another id now is still found at HUNT/findings/ID.
    let shelf = folder.parent().filter(|shelf| shelf.ends_with("findings") && shelf.is_dir() && !folder.exists());
    let (hunt, id) = shelf.map_or((folder.into(), None), |shelf| (shelf.join(".."), folder.file_name()));
    let hunt = Folder::existing(&hunt)?;
    // The summary says whether the folder is of a newer format.
    let (cases, mut findings) = (hunt.summary().and_then(|_| hunt.cases())?, hunt.findings()?);
    findings.retain(|finding| id.is_none_or(|id| finding.goes_by(&id.to_string_lossy())));
    if findings.is_empty() && id.is_some() {
        return Err(files::Error::new(folder, "no finding has this id").into());
    }
    let with_cases = |finding: Finding| {
        let is_member = |stored: &&Stored| finding.cases.iter().any(|member| member.case == stored.record.case);
        let members = cases.iter().filter(is_member).cloned().collect();
        (finding, members)
    };
    Ok(findings.into_iter().map(with_cases).collect())
}

fn findings_of<'a>(target: &'a Target, all: &'a [WithCases]) -> impl Iterator<Item = &'a WithCases> {
    let closeness = |(it, _): &WithCases| (it.target == target.name, it.definition.profile == target.profile);
    let closest = all.iter().map(closeness).max();
    all.iter().filter(move |found| Some(closeness(found)) == closest)
}
