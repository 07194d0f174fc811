//! The oracles of one shader on several sets of made-up inputs.

use crate::choose::SORTS;
use crate::{Difference, Oracle, Program, Stop, Verdict};
use pipeline::{Inputs, InputsError, KnownUniform, TestCase};

/// No one set of inputs shows every bug: small values are often equal, and wide ones have high bits to lose. So where
/// inputs are made up, a compiler is judged on a set of each sort. With complete inputs there is just the one.
pub struct OracleSet(Vec<(u64, Oracle)>);

impl OracleSet {
    /// The inner error is how the run ends, if it finishes on no inputs that `seed` leads to.
    pub fn new(
        program: &Program,
        given: &Inputs,
        seed: u64,
        known: &[KnownUniform],
        fuel: u64,
    ) -> Result<Result<OracleSet, Stop>, InputsError> {
        let mut oracles: Vec<(u64, Oracle)> = Vec::new();
        let selected = program.for_inputs(given).ok();
        let program = selected.as_ref().unwrap_or(program);
        let sorts = if given.check(program.interface()).is_ok() { 1 } else { SORTS };
        for seed in (0..sorts).map(|step| seed.wrapping_add(step)) {
            let (inputs, run) = program.best_inputs(given, seed, known, fuel)?;
            if oracles.iter().any(|(_, oracle)| **oracle.case().inputs() == inputs) {
                continue;
            }
            match Oracle::of_run(program, TestCase::new(program.stage().clone(), inputs)?, run) {
                Ok(oracle) => oracles.push((seed, oracle)),
                Err(stop) if oracles.is_empty() => return Ok(Err(stop)),
                Err(_) => {}
            }
        }
        Ok(Ok(OracleSet(oracles)))
    }

    /// The oracle of the seed that was asked for.
    pub fn first(&self) -> &Oracle {
        &self.0[0].1
    }

    pub fn into_oracles(self) -> impl Iterator<Item = Oracle> {
        self.0.into_iter().map(|(_, oracle)| oracle)
    }

    /// The oracles of a variant on the same sets. The error is how it ends on the first, if it does not finish.
    pub fn for_variant(&self, words: &[u32]) -> Result<OracleSet, Stop> {
        let mut oracles =
            self.0.iter().map(|(seed, oracle)| Ok((*seed, oracle.for_module(words, oracle.fuel_for(words))?)));
        let first = oracles.next().transpose()?;
        Ok(OracleSet(first.into_iter().chain(oracles.flatten()).collect()))
    }

    /// The first verdict that differs, else the first that allows, else the first.
    pub fn judge<E>(&self, mut ask: impl FnMut(&Oracle) -> Result<Verdict, E>) -> Result<Verdict, E> {
        let mut best = ask(self.first())?;
        for &(seed, ref oracle) in &self.0[1..] {
            if best.differs() {
                break;
            }
            best = match (best, ask(oracle)?) {
                (_, Verdict::Differs(shown)) => Verdict::Differs(Difference::WithSeed { seed, shown: Box::new(shown) }),
                (Verdict::NothingComparable(_), allowed @ Verdict::Allowed { .. }) => allowed,
                (best, _) => best,
            };
        }
        Ok(best)
    }
}
