//! Puts results to the oracle, and turns what it says into failures.

use interp::{Difference, JudgeError, Judgement, Language, Latitude, Oracle, Stop, Verdict};
use pipeline::Outputs;

use super::{Trial, rebound};
use crate::evidence::{Message, Symptom};
use crate::verdict::{Failure, FailureKind, Unjudged};

/// A failure, or else whether a result was judged.
pub(super) type Ruling = Result<Result<(), Unjudged>, Box<Failure>>;

/// What a target's result is held to: the oracle of the very module that it is given.
pub(crate) enum Reference<'a> {
    Original(&'a Oracle),
    Variant(Box<Oracle>),
    /// The module cannot accuse anyone.
    None(Unjudged),
}

impl<'a> Reference<'a> {
    /// The error is how the module is unlike its original, which is our own fault.
    pub fn new(original: Result<&'a Oracle, Unjudged>, words: &[u32]) -> Result<Reference<'a>, Box<Failure>> {
        let original = match original {
            Ok(original) if words == original.case().stage().words() => return Ok(Reference::Original(original)),
            Ok(original) => original,
            Err(why) => return Ok(Reference::None(why)),
        };
        // A variant that needs more is compiled, but not judged.
        match original.for_module(words, original.fuel_for_like_run()) {
            Ok(own) => {
                let outputs = Some(own.results().outputs.clone());
                let _ = rule(original, Judgement { verdict: original.run().judge(own.run()), outputs })?;
                Ok(Reference::Variant(own.into()))
            }
            Err(Stop::OutOfFuel) => Ok(Reference::None(Unjudged::LongVariant)),
            Err(stop) => module(original, original.judge(words, Language::SpirV)).map(|_| Reference::None(stop.into())),
        }
    }

    pub fn oracle(&self) -> Result<&Oracle, Unjudged> {
        match self {
            Reference::Original(oracle) => Ok(oracle),
            Reference::Variant(oracle) => Ok(oracle),
            Reference::None(why) => Err(*why),
        }
    }
}

/// Judges what a compiler made of `given`, which is the original or a variant of it. If that is unlike its original,
/// triage finds out whose fault the failure is.
pub(super) fn compiled(trial: Trial, given: &[u32], compiled: &[u32]) -> Ruling {
    if !trial.seeks(FailureKind::WrongResult) {
        return Ok(Err(Unjudged::NotSought));
    }
    let (reference, through) = (Reference::new(trial.oracle, given)?, trial.target.language(trial.options));
    let judge = if trial.has_less_fuel { Oracle::judge_hastily } else { Oracle::judge };
    match reference.oracle().map(|oracle| (oracle, module(oracle, judge(oracle, compiled, through)))) {
        Ok((oracle, Err(_))) if rebound::is_specialised(oracle.case(), compiled, through) => {
            Ok(Err(Unjudged::Specialised))
        }
        Ok((_, ruling)) => ruling.map_err(|failure| {
            Failure { output: failure.output.replacen(": the module ", ": the compiled module ", 1), ..*failure }.into()
        }),
        Err(why) => Ok(Err(why)),
    }
}

pub(super) fn outputs(oracle: &Oracle, outputs: &Outputs) -> Ruling {
    rule(oracle, Judgement { verdict: oracle.judge_outputs(outputs), outputs: Some(outputs.clone()) })
}

fn module(oracle: &Oracle, judgement: Result<Judgement, JudgeError>) -> Ruling {
    judgement.map_or(Ok(Err(Unjudged::OutputBeyondInterpreter)), |it| rule(oracle, it))
}

fn rule(oracle: &Oracle, Judgement { verdict, outputs }: Judgement) -> Ruling {
    let difference = match verdict {
        Verdict::Differs(difference) => difference,
        Verdict::Allowed { .. } => return Ok(Ok(())),
        Verdict::NothingComparable(_) if oracle.results().known_written() == 0 => {
            return Ok(Err(Unjudged::NothingKnown));
        }
        Verdict::NothingComparable(_) => return Ok(Err(Unjudged::OutputBeyondInterpreter)),
    };
    // Wrong words, undefined behaviour and an endless loop can all come of one wrong value, so they are one symptom.
    let text = match &difference {
        Difference::Opened { by: Latitude::NoContraction, .. } => "NoContraction is lost",
        Difference::Opened { by: Latitude::RelaxedPrecision, .. } => "RelaxedPrecision is gained",
        Difference::Opened { by: Latitude::Subgroups(_), .. } => "a size of subgroup is assumed",
        Difference::Opened { by: Latitude::Reconvergence, .. } => "a mode of reconvergence is lost",
        Difference::Volatile { .. } => "a volatile access is not kept",
        _ => "",
    };
    let symptom = Symptom::saying(FailureKind::WrongResult, Message { text: text.into(), line: None });
    Err(Failure { actual: outputs, ..Failure::new(symptom, format!("The result is wrong: {difference}")) }.into())
}
