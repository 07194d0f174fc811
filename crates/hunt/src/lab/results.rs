//! Puts results to the oracle, and turns what it says into failures.

use interp::{Judgement, Language, Oracle, Stop, Verdict};
use pipeline::Outputs;

use crate::verdict::{Failure, FailureKind};

/// What a target's result is held to: the oracle of the very module that it is given.
pub(crate) enum Standard<'a> {
    Original(&'a Oracle),
    Variant(Box<Oracle>),
}

impl<'a> Standard<'a> {
    /// `None` if the module cannot accuse anyone. The error is how it is unlike its original, which is our own fault.
    pub fn new(original: &'a Oracle, words: &[u32]) -> Result<Option<Standard<'a>>, Box<Failure>> {
        if words == original.case().stage().words() {
            return Ok(Some(Standard::Original(original)));
        }
        // A variant that needs more than this is compiled, but not judged.
        let budget = 4 * original.run().fuel_used + 1_000_000;
        let own = original.for_module(words, budget);
        let unlike = match &own {
            Err(Stop::OutOfFuel) => None,
            Ok(own) => wrong_result(Judgement {
                verdict: original.run().judge(own.run()),
                outputs: Some(own.results().outputs.clone()),
            }),
            Err(_) => judge_module(original, words, Language::SpirV),
        };
        unlike.map_or(Ok(own.ok().map(Box::new).map(Standard::Variant)), |failure| Err(failure.into()))
    }

    pub fn oracle(&self) -> &Oracle {
        match self {
            Standard::Original(oracle) => oracle,
            Standard::Variant(oracle) => oracle,
        }
    }
}

/// Judges what a compiler made of `given`, which is the original or a variant of it.
pub(super) fn judge_compiled(original: &Oracle, given: &[u32], compiled: &[u32], through: Language) -> Option<Failure> {
    match Standard::new(original, given) {
        Ok(standard) => judge_module(standard?.oracle(), compiled, through),
        // Triage finds out whose fault it is.
        Err(failure) => Some(*failure),
    }
}

pub(super) fn judge_outputs(oracle: &Oracle, outputs: &Outputs) -> Option<Failure> {
    wrong_result(Judgement { verdict: oracle.judge_outputs(outputs), outputs: Some(outputs.clone()) })
}

fn judge_module(oracle: &Oracle, words: &[u32], through: Language) -> Option<Failure> {
    wrong_result(oracle.judge(words, through).ok()?)
}

fn wrong_result(Judgement { verdict, outputs }: Judgement) -> Option<Failure> {
    let Verdict::Differs(difference) = verdict else { return None };
    let output = format!("The result is wrong: {difference}");
    Some(Failure { actual: outputs, ..Failure::new(FailureKind::WrongResult, String::new(), output) })
}
