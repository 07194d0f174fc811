//! Whether what a further stage shows is a failure, and whose. A checker has bugs and limits too.

use super::chain::as_module;
use super::further::{Check, Turn};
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
    pub(super) fn refusal(&mut self, turn: &Turn, printed: &str) -> Result<Ruling> {
        let (name, checker) = (turn.stage.name(), turn.stage.built_in());
        let line = line_at_fault(printed, &turn.input.name);
        let (suspect, evidence) = match (checker, turn.vouched_by) {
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
                    if let Check::Refused(said) = self.second_opinion(turn, witness)?
                        && line.is_some_and(|line| Some(line) == line_at_fault(&said, &turn.input.name)) =>
                {
                    (Suspect::Writer, format!("{name} and {} share no code, and reject the same line", witness.title))
                }
                _ => return Ok(Ok(Err(Unjudged::CheckerInDoubt))),
            },
        };
        let said = match checker {
            Some(Checker { own_mode: Some(_), .. }) => turn.trial.target.with_cause_first(printed, &[]),
            _ => checker.map_or(printed.into(), |checker| checker.reworded(printed)),
        };
        let message = Log::new(&said).message(turn.given);
        let symptom = Symptom::saying(FailureKind::InvalidOutput, message);
        let failure = Failure::new(symptom, format!("The output is rejected by {name}:\n{}", printed.trim_end()));
        Ok(turn.shows(failure, Blame { is_refusal: true, ..turn.blame(suspect, &evidence) }, line))
    }

    /// Of the module that the stage has written.
    pub(super) fn result(&mut self, turn: &Turn, compiled: Vec<u32>) -> Result<Ruling> {
        if let Some(checker) = turn.stage.independent_checker() {
            return self.checkers_result(turn, checker, compiled);
        }
        // This stage is under test too.
        Ok(self.judge_module(turn.trial, turn.given, compiled)?.or_else(|failure| {
            let misreads = turn.stage.built_in().map_or(&[][..], |checker| &checker.misreads);
            let blame = match (failure.kind(), as_module(&turn.input.bytes)) {
                (FailureKind::WrongResult, _) if has_any(turn.given, misreads) => {
                    return Ok(Err(Unjudged::CheckerInDoubt));
                }
                (FailureKind::InvalidOutput, _) => turn.blame(Suspect::Reader, "it wrote an invalid module"),
                (_, Some(_)) => turn.blame(Suspect::Reader, "nothing was found wrong with the module that it took"),
                _ => turn.blame(Suspect::Either, "the text shows which"),
            };
            turn.shows(*failure, blame, None)
        }))
    }

    fn checkers_result(&mut self, turn: &Turn, checker: &Checker, compiled: Vec<u32>) -> Result<Ruling> {
        let wrong = match self.wrong_result(turn, checker, &compiled)? {
            Err(wrong) => *wrong,
            passed => return Ok(passed),
        };
        let witness = checker.witness_of_results.as_deref().and_then(Checker::named);
        let (suspect, mut evidence) = match (&checker.authority, witness) {
            _ if has_any(turn.given, &checker.misreads) => return Ok(Ok(Err(Unjudged::CheckerInDoubt))),
            (Some(authority), _) => (Suspect::Writer, format!("{} compiled the text, and {authority}", checker.title)),
            // What HLSL defines and SPIR-V does not is easily lost, so only wrong words count.
            (_, Some(witness))
                if wrong.actual.is_some()
                    && let Check::Accepted(Some(other)) = self.second_opinion(turn, witness)?
                    && let Some(other) = as_module(&other.bytes)
                    && self.wrong_result(turn, checker, &other)?.is_err_and(|its| its.actual == wrong.actual) =>
            {
                (Suspect::Either, format!("{} agrees, but no other compiler has read the text", witness.title))
            }
            _ => return Ok(Ok(Err(Unjudged::CheckerInDoubt))),
        };
        // Triage sees to that.
        if checker.misfolds.is_some() {
            evidence += ". The result stays wrong when there are no constants to fold";
        }
        Ok(turn.shows(Failure { compiled: Some(compiled), ..wrong }, turn.blame(suspect, &evidence), None))
    }

    /// A module of a checker's that is invalid, or takes its inputs from other places, accuses no one.
    fn wrong_result(&self, turn: &Turn, checker: &Checker, compiled: &[u32]) -> Result<Ruling> {
        Ok(match judge::compiled(turn.trial, turn.given, compiled) {
            Err(_) if checker.assigns_bindings && rebound::is_rebound(turn.given, compiled) => {
                Ok(Err(Unjudged::Rebound))
            }
            Err(_) if self.validity.objection(compiled, env_for(compiled, turn.trial.env))?.is_some() => {
                Ok(Err(Unjudged::CheckerGaveUp))
            }
            ruling => ruling,
        })
    }
}

impl Turn<'_> {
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
