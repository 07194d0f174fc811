//! Runs the stages after the first, each on the last file that was written.

use std::collections::VecDeque;
use std::fs;
use std::time::Duration;

use process::Outcome;

use super::chain::as_module;
use super::judge::Ruling;
use super::unsupported::is_beyond;
use super::{Executor, Trial};
use crate::Result;
use crate::error::At;
use crate::evidence::Log;
use crate::target::{Checker, Stage};
use crate::verdict::Unjudged;

const REMEMBERED: usize = 16;
/// A built-in checker may hang too. Outside of confirming, that is not worth waiting for.
const HASTY: Duration = Duration::from_secs(2);

/// What a stage has written.
#[derive(Clone, PartialEq)]
pub(super) struct File {
    /// In the scratch folder.
    pub name: String,
    pub bytes: Vec<u8>,
}

impl File {
    pub fn is_text(&self) -> bool {
        !self.name.ends_with(".spv") || as_module(&self.bytes).is_none()
    }
}

#[derive(Clone)]
pub(super) enum Check {
    /// With its output, if it has one.
    Accepted(Option<File>),
    /// With what it printed.
    Refused(String),
    /// It has refused the text for a reason that accuses no one. The text may then mean anything to a later stage.
    Excused,
    /// It crashed, hung or wrote nothing.
    GaveUp,
}

/// The last few files that were checked, and whether by the plain command. Many of the cuts that reduce a module leave
/// its text as it was.
#[derive(Default)]
pub(super) struct Checked(VecDeque<(Stage, bool, File, Check)>);

/// One stage of a chain, and what has come before it.
pub(super) struct StageRun<'a> {
    pub trial: Trial<'a>,
    pub given: &'a [u32],
    pub stage: &'a Stage,
    pub position: usize,
    pub input: &'a File,
    /// The place of the stage that wrote the input.
    pub writer: usize,
    /// The last file before it that is, or is named as, a text.
    pub text: Option<&'a File>,
    /// A checker with authority that has accepted the input.
    pub vouched_by: Option<&'static Checker>,
}

impl Executor<'_> {
    /// `judged` is what came of the first stage's own output.
    pub(super) fn further(
        &mut self,
        trial: Trial,
        given: &[u32],
        stages: &[Stage],
        (first, mut judged): (File, Result<(), Unjudged>),
    ) -> Result<Ruling> {
        let (mut input, mut writer, mut vouched_by) = (first, 0, None);
        let mut earlier_text = None;
        for (position, stage) in stages.iter().enumerate().skip(1) {
            let text = input.is_text().then_some(&input).or(earlier_text.as_ref());
            let run = StageRun { trial, given, stage, position, input: &input, writer, text, vouched_by };
            match self.check(&run)? {
                Check::Refused(printed) => return self.refusal(&run, &printed),
                Check::GaveUp if stage.extension().is_some() => return Ok(Ok(judged.or(Err(Unjudged::CheckerGaveUp)))),
                Check::Excused => return Ok(Ok(judged.or(Err(Unjudged::CheckerGaveUp)))),
                Check::GaveUp => judged = judged.or(Err(Unjudged::CheckerGaveUp)),
                Check::Accepted(None) => {
                    vouched_by = stage.built_in().filter(|checker| checker.authority.is_some());
                    judged = judged.or(Err(Unjudged::OnlyChecked));
                }
                Check::Accepted(Some(output)) => {
                    judged = match as_module(&output.bytes) {
                        Some(compiled) => match self.result(&run, compiled)? {
                            Ok(judged) => judged,
                            failed => return Ok(failed),
                        },
                        None => Err(Unjudged::OnlyChecked),
                    };
                    earlier_text = text.cloned();
                    (input, writer, vouched_by) = (output, position, None);
                }
            }
        }
        Ok(Ok(judged))
    }

    fn check(&mut self, run: &StageRun) -> Result<Check> {
        let (stage, input, is_plain) = (run.stage, run.input, !self.is_hasty);
        let is_known = |known: &(Stage, bool, File, Check)| (&known.0, known.1, &known.2) == (stage, is_plain, input);
        let check = match self.checked.0.iter().position(is_known).and_then(|at| self.checked.0.remove(at)) {
            Some((.., check)) => check,
            None => self.run_checker(run)?,
        };
        // A stage that is under test may be rebuilt, or fail only now and then.
        if !matches!(check, Check::GaveUp) && stage.independent_checker().is_some() {
            self.checked.0.truncate(REMEMBERED - 1);
            self.checked.0.push_front((stage.clone(), is_plain, input.clone(), check.clone()));
        }
        Ok(check)
    }

    fn run_checker(&mut self, &StageRun { trial, stage, position, input, .. }: &StageRun) -> Result<Check> {
        let (path, name) = (self.path(&input.name), stage.output_file(position));
        fs::write(&path, &input.bytes).at(&path)?;
        let output = self.path(name.as_deref().unwrap_or("unused"));
        // The trial's limit is cut to what the first stage takes, and this one may take far longer.
        let is_hasty = self.is_hasty && stage.built_in().is_some();
        let time = trial.time.max(if is_hasty { HASTY } else { trial.target.time_limit() });
        let seen = self.observe(Trial { is_traced: false, time, ..trial }, stage, &path, &output)?;
        let statuses = stage.built_in().map_or(&[][..], |checker| &checker.rejects_with);
        Ok(match (&seen.end, name) {
            (Outcome::Exited(0), None) => Check::Accepted(None),
            (Outcome::Exited(0), Some(name)) => match fs::read(&output) {
                Ok(bytes) if !bytes.is_empty() => Check::Accepted(Some(File { name, bytes })),
                _ => Check::GaveUp,
            },
            (Outcome::Exited(status @ (1..=125 | 160..)), _)
                if (statuses.is_empty() || statuses.contains(status)) && !Log::new(&seen.printed).is_crash_report() =>
            {
                if is_beyond(trial.target, stage, &seen.printed) {
                    Check::Excused
                } else {
                    Check::Refused(seen.printed)
                }
            }
            _ => Check::GaveUp,
        })
    }

    /// What another checker makes of the same text. One that is not installed gives up.
    pub(super) fn second_opinion(&mut self, run: &StageRun, witness: &Checker) -> Result<Check> {
        match run.trial.target.stage_of(witness, run.trial.env, run.given) {
            Some(stage) => self.check(&StageRun { stage: &stage, ..*run }),
            None => Ok(Check::GaveUp),
        }
    }
}
