//! Compares a run, or a driver's outputs, with a run of the original.

use crate::{Difference, Mismatch, Outcome, Results, Run, Verdict};
use pipeline::{Allowed, Outputs};

impl Run {
    /// The fuel to give a variant of about the original's size. One that uses this up has far outrun the original.
    pub fn fuel_for_variant(&self) -> u64 {
        self.fuel_for_grown_variant(1, 1)
    }

    /// The same for modules of these sizes. All that a variant has gained may lie in the original's hottest loop.
    pub fn fuel_for_grown_variant(&self, original_words: usize, variant_words: usize) -> u64 {
        let growth = (variant_words / original_words.max(1)).max(4) as u64;
        self.fuel_used.saturating_mul(50).saturating_mul(growth).saturating_add(10_000_000)
    }

    /// Whether a variant's run, on the same inputs and in the same mode, is one that this original allows.
    ///
    /// Of two tracked runs, the variant's strict values must be inside the original's bounds; its own bounds may be
    /// wider. Two strict runs must agree bit for bit wherever the original is defined.
    pub fn judge(&self, variant: &Run) -> Verdict {
        self.judge_minding(variant, true, self.fuel_for_variant())
    }

    /// A variant that has not finished on the fuel `endless` is taken never to.
    pub(crate) fn judge_minding(&self, variant: &Run, minds_volatile: bool, endless: u64) -> Verdict {
        let Some(original) = self.results() else { return self.unfinished() };
        // Volatile accesses, undefined behaviour and endless loops count only on a path that every driver takes.
        let sure = !self.doubtful && !variant.doubtful;
        match &variant.outcome {
            Outcome::Finished(results) => match original.judge_words(&results.outputs, Some(&results.allowed)) {
                Verdict::Differs(difference) => Verdict::Differs(difference),
                _ if minds_volatile && sure && !original.keeps_volatile(results) => {
                    let count = |results: &Results| results.volatile.iter().map(|trace| trace.len()).sum();
                    Verdict::Differs(Difference::Volatile { original: count(original), variant: count(results) })
                }
                verdict => verdict,
            },
            Outcome::UndefinedBehaviour(fault) if sure => {
                Verdict::Differs(Difference::UndefinedBehaviour(fault.clone()))
            }
            Outcome::OutOfFuel if sure && variant.fuel_used >= endless => {
                Verdict::Differs(Difference::OutOfFuel { original: self.fuel_used, variant: variant.fuel_used })
            }
            outcome @ Outcome::UndefinedBehaviour(_) => {
                Verdict::NothingComparable(format!("on a path that not every driver takes, the module has {outcome}"))
            }
            outcome => Verdict::NothingComparable(format!("the module does not finish: {outcome}")),
        }
    }

    /// Whether a driver's outputs are ones that this tracked run allows.
    pub fn judge_outputs(&self, outputs: &Outputs) -> Verdict {
        self.results().map_or_else(|| self.unfinished(), |results| results.judge_words(outputs, None))
    }

    fn unfinished(&self) -> Verdict {
        Verdict::NothingComparable(format!("the original does not finish: {}", self.outcome))
    }
}

impl Results {
    fn keeps_volatile(&self, variant: &Results) -> bool {
        self.volatile.iter().zip(&variant.volatile).all(|(ours, theirs)| ours.is_kept_by(theirs))
    }

    /// `bounds` says what else the words might have been, if they come from the interpreter. Every known word must be
    /// right, but the result is allowed only if one was compared that the original wrote.
    pub(crate) fn judge_words(&self, actual: &Outputs, bounds: Option<&Outputs<Allowed>>) -> Verdict {
        let (mut wrong, mut compared, mut skipped) = (Vec::new(), 0, 0);
        let is_driver = bounds.is_none();
        for ((&place, expected), written) in self.allowed.words.iter().zip(self.written.words.values()) {
            let (words, bounds) = (actual.words.get(&place), bounds.and_then(|bounds| bounds.words.get(&place)));
            // No driver can show these.
            if is_driver && words.is_none() && place.is_mesh_output() {
                continue;
            }
            for (index, (&expected, &written)) in expected.iter().zip(written).enumerate() {
                let actual = match words.and_then(|words| words.get(index)) {
                    Some(&word) => match bounds.map_or(Allowed::Exact(word), |bounds| bounds[index]) {
                        // However open the word is, a driver may give just this value.
                        open if !open.is_fixed() && expected.agrees_with(open) && !expected.admits(word) => {
                            Allowed::Exact(word)
                        }
                        actual => actual,
                    },
                    // A compiler may drop a variable that nothing is written to.
                    None if words.is_none() && self.changed.contains(&place) => Allowed::Undefined,
                    None => Allowed::Unknown,
                };
                if matches!((expected, actual), (Allowed::Exact(one), Allowed::Exact(other)) if one == other) {
                    compared += u64::from(written);
                    continue;
                }
                if !expected.agrees_with(actual) {
                    compared += 1;
                    wrong.push(Mismatch { place, index, expected, actual, name: None });
                } else if expected.is_known() && actual.is_known() {
                    // A word that is left alone must stay as it is, but its doing so shows nothing.
                    compared += u64::from(written);
                } else {
                    skipped += u64::from(written || !expected.is_known());
                }
            }
        }
        match (Difference::of_words(self, wrong, compared, skipped), compared, skipped) {
            (Some(difference), ..) => Verdict::Differs(difference),
            (None, 0, 0) => Verdict::NothingComparable("the shader writes no output".into()),
            (None, 0, _) => {
                Verdict::NothingComparable(format!("none of the {skipped} words that it may write is known"))
            }
            (None, ..) => Verdict::Allowed { compared, skipped },
        }
    }
}
