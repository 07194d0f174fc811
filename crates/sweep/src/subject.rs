//! An original shader, and the judgement of its variants.

use std::fmt;
use std::path::Path;

use files::{Error, GivenInputs, Shader, Validator};
use interp::{Difference, Language, Mode, Oracle, Outcome, Probes, Program, Run, Verdict};
use ir::TargetEnv;
use ir::grammar::Class;
use pipeline::{Inputs, Stage, miscounted_array};
use transform::Context;

use crate::{contract, probes};

/// An original that needs more is only validated, which keeps a long sweep moving.
const FUEL: u64 = 5_000_000;

/// What is wrong with a variant. It is always our fault.
#[derive(Clone, Debug)]
pub struct Fault {
    pub class: &'static str,
    pub detail: String,
}

impl Fault {
    pub fn new(class: &'static str, detail: impl fmt::Display) -> Fault {
        Fault { class, detail: detail.to_string() }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.class, self.detail.trim_end())
    }
}

pub struct Subject<'a> {
    pub shader: Shader,
    words: Vec<u32>,
    validator: &'a Validator,
    /// The universal environment, if the validator accepts the original in no other.
    pub env: TargetEnv,
    /// The inputs and the strict run, or why the original does not finish.
    pub baseline: Result<(Inputs, Run), String>,
    oracle: Option<Oracle>,
    keeps_known: bool,
}

impl<'a> Subject<'a> {
    pub fn load(path: &Path, validator: &'a Validator) -> Result<Subject<'a>, Error> {
        Subject::load_for(path, None, validator)
    }

    /// The same, in an environment other than the one that the module implies.
    pub fn load_for(path: &Path, env: Option<TargetEnv>, validator: &'a Validator) -> Result<Subject<'a>, Error> {
        Subject::new(Shader::load(path, env)?, validator)
    }

    pub fn new(shader: Shader, validator: &'a Validator) -> Result<Subject<'a>, Error> {
        let (words, mut env) = (shader.context.words(), shader.context.env);
        if validator.judge(&words, env)? != files::Verdict::Valid {
            env = TargetEnv::Universal(shader.context.version());
            if let files::Verdict::Invalid(why) = validator.judge(&words, env)? {
                return Err(Error::new(&shader.path, why));
            }
        }
        let baseline = baseline(&words, &shader.given_inputs(None)?);
        let oracle = baseline.as_ref().ok().and_then(|(inputs, _)| Oracle::of_words(&words, inputs.clone(), FUEL).ok());
        Ok(Subject { shader, words, validator, env, baseline, oracle, keeps_known: false })
    }

    /// Says whether it is a fault for a variant to leave more words open than the original.
    pub fn keeping_known(self, keeps_known: bool) -> Subject<'a> {
        Subject { keeps_known, ..self }
    }

    /// Adds the facts that hold on the baseline's inputs.
    pub fn with_learned_facts(mut self) -> Subject<'a> {
        if let Ok((inputs, _)) = &self.baseline {
            learn::add_facts(&mut self.shader, inputs, FUEL);
        }
        self
    }

    /// The shader with the other specialisation values and subgroup sizes that a hunt tries.
    pub fn other_selections(&self) -> Vec<Shader> {
        self.oracle.as_ref().map(|oracle| learn::other_selections(&self.shader, oracle)).unwrap_or_default()
    }

    /// Validates a variant, compares its result with the original's, and checks its facts. Gives the number of words
    /// that the oracle compared.
    pub fn judge(&self, variant: &Context, seed: u64) -> Result<u64, Fault> {
        let words = variant.words();
        let verified = ir::verify::module(variant);
        match self
            .validator
            .judge(&words, self.env)
            .map_err(|error| Fault::new("no verdict from the validator", error))?
        {
            files::Verdict::Invalid(why) => return Err(Fault::new("invalid", why)),
            files::Verdict::Valid => verified.map_err(|error| Fault::new("invalid by our verifier alone", error))?,
        }
        if let Some(why) = miscounted_array(&words).filter(|_| miscounted_array(&self.words).is_none()) {
            return Err(Fault::new("invalid by our verifier alone", why));
        }
        contract::check(&self.shader.context, variant).map_err(|why| Fault::new("unfit for the pipeline", why))?;
        self.run(&words, &probes::observing(variant), "other result")?;
        let compared = self.ask_oracle(&words)?;
        let scrambling = probes::scrambling(variant, seed);
        if !scrambling.scrambled_values.is_empty() || !scrambling.scrambled_pointees.is_empty() {
            self.run(&words, &scrambling, "other result with irrelevant values scrambled")?;
        }
        Ok(compared)
    }

    /// How many words the original writes and fixes.
    pub fn known_words(&self) -> u64 {
        self.oracle.as_ref().map_or(0, |oracle| oracle.results().known_written() as u64)
    }

    /// Invocations that are no longer sure to be together give the same strict words. Tracking leaves those open, and
    /// fixes them again if it takes that on trust.
    pub fn check_guarantees(&self, variant: &Context, compared: u64) -> Result<(), Fault> {
        let may_have_lost = |oracle: &&Oracle| oracle.run().used_subgroups && compared < self.known_words();
        let Some(oracle) = self.oracle.as_ref().filter(may_have_lost) else { return Ok(()) };
        let words = variant.words();
        let trusting = Program::with_probes(&words, &Probes { trusts_tangles: true, ..Probes::default() });
        let fuel = oracle.run().fuel_for_grown_variant(self.words.len(), words.len());
        let run = trusting.ok().and_then(|program| program.run(oracle.case().inputs(), Mode::Tracked, fuel).ok());
        match run.map(|run| oracle.run().judge(&run)) {
            Some(Verdict::Allowed { compared: trusted, .. }) if trusted > compared => {
                let detail = format_args!("{} words rest on invocations that may be apart", trusted - compared);
                Err(Fault::new("loses a guarantee", detail))
            }
            _ => Ok(()),
        }
    }

    /// Strict runs do not see what a variant lets a driver do, as by losing `NoContraction`.
    fn ask_oracle(&self, words: &[u32]) -> Result<u64, Fault> {
        let Some(oracle) = &self.oracle else { return Ok(0) };
        let judgement =
            oracle.judge(words, Language::SpirV).map_err(|error| Fault::new("needs other inputs", error))?;
        let known = self.known_words();
        match judgement.verdict {
            Verdict::Differs(difference) => Err(Fault::new("wrong by the oracle", difference)),
            Verdict::Allowed { compared, .. } if compared == known => Ok(compared),
            verdict if self.keeps_known && known > 0 => Err(Fault::new("leaves words open", verdict)),
            Verdict::Allowed { compared, .. } => Ok(compared),
            _ => Ok(0),
        }
    }

    fn run(&self, words: &[u32], probes: &Probes, class: &'static str) -> Result<(), Fault> {
        let Ok((inputs, expected)) = &self.baseline else { return Ok(()) };
        let program = Program::with_probes(words, probes).map_err(|error| Fault::new("cannot be run", error))?;
        let fuel = expected.fuel_for_grown_variant(self.words.len(), words.len());
        let actual =
            program.run(inputs, Mode::Strict, fuel).map_err(|error| Fault::new("needs other inputs", error))?;
        let verdict = match expected.judge(&actual) {
            Verdict::Differs(Difference::Words { .. }) if self.may_reorder_atomics(words) => {
                self.oracle.as_ref().map_or(Verdict::NothingComparable(String::new()), |it| it.run().judge(&actual))
            }
            verdict => verdict,
        };
        match (&actual.violation, &actual.outcome, verdict) {
            (Some(violation), ..) => Err(Fault::new("false fact", violation)),
            (_, _, Verdict::Differs(difference)) => Err(Fault::new(class, difference)),
            (_, Outcome::Finished(_), _) => Ok(()),
            (_, outcome, _) => Err(Fault::new("does not finish", outcome)),
        }
    }

    /// Invocations take turns where one waits for the others, so a new wait gives another of the orders that the
    /// original allows. Only a tracked run knows which words depend on the order.
    fn may_reorder_atomics(&self, variant: &[u32]) -> bool {
        let waits = [Class::Barrier, Class::NonUniform];
        count(&self.words, &[Class::Atomic]) > 0 && count(variant, &waits) > count(&self.words, &waits)
    }
}

fn count(words: &[u32], classes: &[Class]) -> usize {
    ir::binary::instructions(words).filter(|instruction| classes.contains(&instruction.op.class())).count()
}

/// The inputs and the strict run, or why the original does not finish.
fn baseline(words: &[u32], given: &GivenInputs) -> Result<(Inputs, Run), String> {
    let stage = Stage::with(words, given.inputs.selection()).map_err(|error| error.to_string())?;
    let program = Program::of(&stage).map_err(|refusal| refusal.0)?;
    let inputs = Inputs::clone(given.best(&program, 0, FUEL).map_err(|error| error.to_string())?.0.inputs());
    let run = program.run(&inputs, Mode::Strict, FUEL).map_err(|error| error.to_string())?;
    if run.results().is_some() { Ok((inputs, run)) } else { Err(run.outcome.to_string()) }
}
