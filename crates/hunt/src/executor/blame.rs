//! Whether what a further stage shows is a failure, and whose. A checker has bugs and limits too.

use super::chain::as_module;
use super::further::{Check, StageRun};
use super::judge::{self, Ruling};
use super::{Executor, rebound};
use crate::Result;
use crate::evidence::{Log, Symptom, line_at_fault};
use crate::target::{Checker, has_any};
use crate::validity::env_for;
use crate::verdict::{Blame, Failure, FailureKind, Text, Unjudged};

#[derive(Clone, Copy)]
enum Suspect {
    /// The stage that wrote what this one was given.
    Writer,
    Reader,
    Either,
}

impl Executor<'_> {
    pub(super) fn refusal(&mut self, run: &StageRun, printed: &str) -> Result<Ruling> {
        let (name, checker) = (run.stage.name(), run.stage.built_in());
        let line = line_at_fault(printed, &run.input.name);
        let (suspect, evidence) = match (checker, run.vouched_by) {
            (None, _) => (Suspect::Writer, format!("{name} was named as a stage that must take its output")),
            (Some(Checker { authority: Some(authority), .. }), _) => {
                (Suspect::Writer, format!("{name} rejects the text, and {authority}"))
            }
            (Some(Checker { own_mode: Some(_), .. }), Some(other)) => {
                (Suspect::Reader, format!("{} accepts the same text", other.title))
            }
            (Some(Checker { own_mode: Some(_), .. }), None) => (Suspect::Either, "both are of the same tool".into()),
            (Some(checker), _) => match checker.witness.as_deref().and_then(Checker::named) {
                Some(witness)
                    if let Check::Refused(said) = self.second_opinion(run, witness)?
                        && line.is_some_and(|line| Some(line) == line_at_fault(&said, &run.input.name)) =>
                {
                    (Suspect::Writer, format!("{name} and {} share no code, and reject the same line", witness.title))
                }
                _ => return Ok(Ok(Err(Unjudged::CheckerInDoubt))),
            },
        };
        let said = match checker {
            Some(Checker { own_mode: Some(_), .. }) => run.trial.target.with_cause_first(printed, &[]),
            _ => checker.map_or(printed.into(), |checker| checker.reworded(printed)),
        };
        let message = Log::new(&said).message(run.given);
        let symptom = Symptom::saying(FailureKind::InvalidOutput, message);
        let failure = Failure::new(symptom, format!("The output is rejected by {name}:\n{}", printed.trim_end()));
        Ok(run.shows(failure, Blame { is_refusal: true, ..run.blame(suspect, &evidence) }, line))
    }

    /// Of the module that the stage has written.
    pub(super) fn result(&mut self, run: &StageRun, compiled: Vec<u32>) -> Result<Ruling> {
        if let Some(checker) = run.stage.independent_checker() {
            return self.checkers_result(run, checker, compiled);
        }
        // This stage is under test too.
        Ok(self.judge_module(run.trial, run.given, compiled)?.or_else(|failure| {
            let misreads = run.stage.built_in().map_or(&[][..], |checker| &checker.misreads);
            let blame = match (failure.kind(), as_module(&run.input.bytes)) {
                (FailureKind::WrongResult, _) if has_any(run.given, misreads) => {
                    return Ok(Err(Unjudged::CheckerInDoubt));
                }
                (FailureKind::InvalidOutput, _) => run.blame(Suspect::Reader, "it wrote an invalid module"),
                (_, Some(_)) => run.blame(Suspect::Reader, "nothing was found wrong with the module that it took"),
                _ => run.blame(Suspect::Either, "the text shows which"),
            };
            run.shows(*failure, blame, None)
        }))
    }

    fn checkers_result(&mut self, run: &StageRun, checker: &Checker, compiled: Vec<u32>) -> Result<Ruling> {
        let wrong = match self.wrong_result(run, checker, &compiled)? {
            Err(wrong) => *wrong,
            passed => return Ok(passed),
        };
        let witness = checker.witness_of_results.as_deref().and_then(Checker::named);
        let (suspect, mut evidence) = match (&checker.authority, witness) {
            _ if has_any(run.given, &checker.misreads) => return Ok(Ok(Err(Unjudged::CheckerInDoubt))),
            (Some(authority), _) => (Suspect::Writer, format!("{} compiled the text, and {authority}", checker.title)),
            // What HLSL defines and SPIR-V does not is easily lost, so only wrong words count.
            (_, Some(witness))
                if wrong.actual.is_some()
                    && let Check::Accepted(Some(other)) = self.second_opinion(run, witness)?
                    && let Some(other) = as_module(&other.bytes)
                    && self.wrong_result(run, checker, &other)?.is_err_and(|its| its.actual == wrong.actual) =>
            {
                (Suspect::Either, format!("{} agrees, but no other compiler has read the text", witness.title))
            }
            _ => return Ok(Ok(Err(Unjudged::CheckerInDoubt))),
        };
        // Triage sees to that.
        if checker.misfolds.is_some() {
            evidence += ". The result stays wrong when there are no constants to fold";
        }
        Ok(run.shows(Failure { compiled: Some(compiled), ..wrong }, run.blame(suspect, &evidence), None))
    }

    /// A module of a checker's that is invalid, or takes its inputs from other places, accuses no one.
    fn wrong_result(&self, run: &StageRun, checker: &Checker, compiled: &[u32]) -> Result<Ruling> {
        Ok(match judge::compiled(run.trial, run.given, compiled) {
            Err(_) if checker.assigns_bindings && rebound::is_rebound(run.given, compiled) => {
                Ok(Err(Unjudged::Rebound))
            }
            Err(_) if self.validity.objection(compiled, env_for(compiled, run.trial.env))?.is_some() => {
                Ok(Err(Unjudged::CheckerGaveUp))
            }
            ruling => ruling,
        })
    }
}

impl StageRun<'_> {
    fn blame(&self, suspect: Suspect, evidence: &str) -> Blame {
        let writer = if self.writer == 0 { "the target".into() } else { format!("stage {}", self.writer + 1) };
        let reader = self.stage.name();
        let (stage, why) = match suspect {
            Suspect::Writer => (Some(self.writer), format!("The fault is put down to {writer}: {evidence}.")),
            Suspect::Reader => (Some(self.position), format!("The fault is put down to {reader}: {evidence}.")),
            Suspect::Either => (None, format!("The fault is in the text of {writer} or in {reader}: {evidence}.")),
        };
        Blame { stage, why, is_refusal: false }
    }

    fn shows(&self, failure: Failure, blame: Blame, line: Option<usize>) -> Ruling {
        let text = self.text.map(|text| Text::new(&text.name, text.bytes.clone(), line.filter(|_| text == self.input)));
        let compiled = failure.compiled.or_else(|| as_module(&self.input.bytes));
        Err(Failure { stage: self.position, blame: Some(blame), text, compiled, ..failure }.into())
    }
}
