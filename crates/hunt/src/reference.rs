//! What a module must do, by the interpreter.

use interp::{Difference, Inputs, Mode, Outcome, Outputs, Program, Run, Verdict};

/// A shader that needs more is compiled but its result is not judged, which keeps a hunt moving.
pub(crate) const FUEL: u64 = 5_000_000;

/// The tracked run of a module that finishes cleanly.
pub(crate) struct Reference {
    pub inputs: Inputs,
    pub run: Run,
}

pub(crate) enum Comparison {
    Allowed,
    /// With the reason, and the outputs if the run finished.
    Differs(String, Option<Outputs>),
    Inconclusive,
}

impl Reference {
    pub fn new(inputs: Inputs, run: Run) -> Option<Reference> {
        run.results().is_some().then_some(Reference { inputs, run })
    }

    pub fn of(words: &[u32], inputs: &Inputs) -> Option<Reference> {
        let run = Program::new(words).ok()?.run(inputs, Mode::Tracked, FUEL).ok()?;
        Reference::new(inputs.clone(), run)
    }

    /// A variant that needs more than this is not used to accuse anyone.
    fn variant_fuel(&self) -> u64 {
        4 * self.run.fuel_used + 1_000_000
    }

    /// About how much memory it holds.
    pub fn bytes(&self) -> usize {
        let outputs = self.run.results().into_iter().flat_map(|results| results.outputs.words.values());
        let buffers = self.inputs.buffers.iter().map(|buffer| buffer.words.len());
        let inputs = buffers.chain(self.inputs.images.iter().map(|image| image.words.len()));
        32 * outputs.map(Vec::len).sum::<usize>() + 4 * inputs.sum::<usize>()
    }

    /// Judges one of our own variants, which must finish cleanly if it is to accuse a target.
    pub fn judge_variant(&self, words: &[u32]) -> Comparison {
        let Some(run) = self.run_of(words, Mode::Tracked, self.variant_fuel()) else { return Comparison::Inconclusive };
        match self.run.judge(&run) {
            Verdict::Differs(difference) => Comparison::Differs(difference.to_string(), outputs(&run)),
            _ if run.results().is_some() => Comparison::Allowed,
            _ => Comparison::Inconclusive,
        }
    }

    /// Judges a compiler's output. A detour through a language without volatile accesses cannot keep them.
    pub fn judge_compiled(&self, words: &[u32], keeps_volatile: bool) -> Comparison {
        let fuel = 10 * self.variant_fuel();
        // A strict run is several times quicker, and settles nearly all.
        let Some(strict) = self.run_of(words, Mode::Strict, fuel) else { return Comparison::Inconclusive };
        match (&strict.outcome, self.run.judge(&strict)) {
            (Outcome::OutOfFuel, _) if !self.run.doubtful => {
                let difference = Difference::OutOfFuel { original: self.run.fuel_used, variant: strict.fuel_used };
                return Comparison::Differs(difference.to_string(), None);
            }
            (_, Verdict::Allowed { .. }) => return Comparison::Allowed,
            (_, Verdict::NothingComparable(_)) => return Comparison::Inconclusive,
            (_, Verdict::Differs(_)) => {}
        }
        let Some(tracked) = self.run_of(words, Mode::Tracked, fuel) else { return Comparison::Inconclusive };
        match self.run.judge(&tracked) {
            Verdict::Differs(Difference::Volatile { .. }) if !keeps_volatile => Comparison::Allowed,
            verdict => Comparison::of(verdict, outputs(&tracked)),
        }
    }

    pub fn judge_outputs(&self, outputs: Outputs) -> Comparison {
        Comparison::of(self.run.judge_outputs(&outputs), Some(outputs))
    }

    /// Of a variant, on the same inputs.
    pub fn strict_run(&self, words: &[u32]) -> Option<Run> {
        self.run_of(words, Mode::Strict, self.variant_fuel())
    }

    fn run_of(&self, words: &[u32], mode: Mode, fuel: u64) -> Option<Run> {
        Program::new(words).ok()?.run(&self.inputs, mode, fuel).ok()
    }
}

impl Comparison {
    fn of(verdict: Verdict, outputs: Option<Outputs>) -> Comparison {
        match verdict {
            Verdict::Allowed { .. } => Comparison::Allowed,
            Verdict::Differs(difference) => Comparison::Differs(difference.to_string(), outputs),
            Verdict::NothingComparable(_) => Comparison::Inconclusive,
        }
    }
}

fn outputs(run: &Run) -> Option<Outputs> {
    run.results().map(|results| results.outputs.clone())
}
