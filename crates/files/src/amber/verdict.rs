//! Whether a run meets a script's expectations.
//!
//! A script that checks nothing or runs no shader is never met, and one is not failed
//! for a value that a correct driver may give, or that rests on undefined behaviour.

use std::fmt;

use interp::{Mode, Outcome, Program, Run};
use pipeline::{Allowed, Inputs, Outputs, Scene, Stage, StageError, TestCase};

use super::Script;
use super::expect::{FinalState, Status};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// On the interpreter, each value is exact or bounded, and the strict one meets its expectation.
    Met,
    /// Says which line, where, and what was expected and found.
    NotMet(String),
    /// Says why.
    CannotTell(String),
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Verdict::Met => write!(f, "every expectation is met"),
            Verdict::NotMet(what) => write!(f, "not met: {what}"),
            Verdict::CannotTell(why) => write!(f, "cannot tell: {why}"),
        }
    }
}

/// The scene as a case, with its first shader under test.
fn case_of(scene: Scene) -> Result<TestCase, String> {
    let first =
        scene.pipelines.iter().flat_map(|pipeline| &pipeline.stages).next().ok_or("it has no pipeline")?.clone();
    let (words, scene) = scene.with_subject(first.shader);
    let stage = Stage::with(&words, first.selection).map_err(|error| error.to_string())?;
    TestCase::new(stage, Inputs::of_scene(scene)).map_err(|error| error.to_string())
}

fn tracked(case: &TestCase, fuel: u64) -> Result<Run, String> {
    let program = Program::of(case.stage()).map_err(|refusal| StageError::from(refusal).to_string())?;
    program.run(case.inputs(), Mode::Tracked, fuel).map_err(|error| error.to_string())
}

impl Script {
    /// Why no run could say anything.
    fn obstacle(&self) -> Option<String> {
        match &self.beyond {
            Some(beyond) => Some(format!("the script is beyond what can be run: {beyond}")),
            None if self.scene.commands.is_empty() => Some("the script runs no shader".into()),
            None => None,
        }
    }

    /// What a driver is to run, or why there is nothing.
    pub fn case(&self) -> Result<TestCase, String> {
        let beyond = self.beyond_drivers.as_ref().map(|what| format!("the script is beyond the runner: {what}"));
        self.obstacle().or(beyond).map_or_else(|| case_of(self.scene.clone()), Err)
    }

    /// Runs it on the interpreter, which is asked for no size of subgroup and takes no notice of required features.
    pub fn interpret(&self, fuel: u64) -> Verdict {
        self.interpret_for_outputs(fuel).0
    }

    /// The same, with the strict words if the run finishes.
    pub fn interpret_for_outputs(&self, fuel: u64) -> (Verdict, Option<Outputs>) {
        let mut scene = self.scene.clone();
        let stages = scene.pipelines.iter_mut().flat_map(|pipeline| &mut pipeline.stages);
        stages.for_each(|stage| stage.selection.subgroups.size = None);
        match self.obstacle().map_or_else(|| case_of(scene), Err).and_then(|case| tracked(&case, fuel)) {
            Ok(Run { outcome: Outcome::Finished(results), doubtful, .. }) => {
                let verdict = match self.judge(&results.outputs, Some(&results.allowed)) {
                    Verdict::NotMet(what) if doubtful => {
                        Verdict::CannotTell(format!("{what}, but a correct driver may take another path"))
                    }
                    verdict => verdict,
                };
                (verdict, Some(results.outputs))
            }
            Ok(Run { outcome: Outcome::OutOfFuel, .. }) => {
                (Verdict::CannotTell(format!("out of fuel after {fuel} instructions")), None)
            }
            Ok(run) => (Verdict::CannotTell(run.outcome.to_string()), None),
            Err(why) => (Verdict::CannotTell(why), None),
        }
    }

    /// Judges what a driver gave for [`Script::case`], or what it did `instead`. It is not blamed where the
    /// interpreter finds undefined behaviour, or an undefined value under the expectation.
    pub fn judge_driver(&self, given: Result<&Outputs, &str>, fuel: u64) -> Verdict {
        let failure = match given.map(|outputs| self.judge(outputs, None)) {
            Ok(Verdict::NotMet(what)) => what,
            Ok(verdict) => return verdict,
            Err(instead) => instead.to_owned(),
        };
        match (self.case().and_then(|case| tracked(&case, fuel)).map(|run| run.outcome), given) {
            (Ok(fault @ Outcome::UndefinedBehaviour(_)), _) => {
                Verdict::CannotTell(format!("the script has {fault}; on the driver, {failure}"))
            }
            (Ok(Outcome::Finished(results)), Ok(outputs)) => {
                let excused = |(&place, words): (_, &Vec<u32>)| {
                    let allowed = results.allowed.words.get(&place);
                    let each =
                        |(index, &word)| excusing(word, allowed.and_then(|all| all.get(index as usize).copied()));
                    (place, (0u32..).zip(words).map(each).collect())
                };
                self.judge(outputs, Some(&outputs.words.iter().map(excused).collect()))
            }
            _ => Verdict::NotMet(failure),
        }
    }

    fn judge(&self, outputs: &Outputs, allowed: Option<&Outputs<Allowed>>) -> Verdict {
        let (state, mut open) = (FinalState::new(&self.scene, outputs, allowed), None);
        for expectation in &self.expectations {
            match expectation.judge(&state) {
                Status::Met => {}
                Status::Open(why) => _ = open.get_or_insert_with(|| format!("line {}: {why}", expectation.line)),
                Status::Failed(what) => return Verdict::NotMet(format!("line {}: {what}", expectation.line)),
            }
        }
        let unchecked = self.expectations.is_empty().then(|| "the script has no expectation".to_owned());
        open.or(unchecked).map_or(Verdict::Met, Verdict::CannotTell)
    }
}

/// A driver's word as exact, but for what the interpreter finds undefined.
fn excusing(word: u32, allowed: Option<Allowed>) -> Allowed {
    match allowed {
        Some(Allowed::Undefined) => Allowed::Undefined,
        Some(Allowed::Bytes { undefined, .. }) => {
            Allowed::Bytes { low: word.to_le_bytes(), high: word.to_le_bytes(), undefined }
        }
        _ => Allowed::Exact(word),
    }
}
