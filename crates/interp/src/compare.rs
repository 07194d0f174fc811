//! Judges a variant, or a driver, against a run of the original.

use crate::{Allowed, Fault, Outcome, Outputs, Place, Results, Run};
use std::fmt;

/// The most differing words that a verdict lists.
const MAX_LISTED: usize = 8;

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// `skipped` counts the words that either side knows nothing about.
    Allowed {
        compared: u64,
        skipped: u64,
    },
    Differs(Difference),
    /// Says why.
    NothingComparable(String),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Difference {
    /// Words that are wrong, or undefined where the original's are known.
    Words {
        first: Vec<Mismatch>,
        differing: u64,
        compared: u64,
        skipped: u64,
    },
    /// Races included.
    UndefinedBehaviour(Fault),
    OutOfFuel {
        original: u64,
        variant: u64,
    },
    /// The numbers of scalars accessed. If they are equal, the order has changed.
    Volatile {
        original: usize,
        variant: usize,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mismatch {
    pub place: Place,
    pub index: usize,
    pub expected: Allowed,
    pub actual: Allowed,
}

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
    /// Of two tracked runs, a word differs only if no value suits both, so a variant may round differently or be
    /// known less precisely. Two strict runs must agree bit for bit wherever the original is defined.
    pub fn judge(&self, variant: &Run) -> Verdict {
        let Some(original) = self.results() else { return self.unfinished() };
        let sure = !self.doubtful && !variant.doubtful;
        match &variant.outcome {
            Outcome::Finished(results) => match original.judge_words(&results.allowed, |word| word) {
                Verdict::Differs(difference) => Verdict::Differs(difference),
                _ if sure && !original.volatile.is_kept_by(&results.volatile) => {
                    Verdict::Differs(Difference::Volatile {
                        original: original.volatile.len(),
                        variant: results.volatile.len(),
                    })
                }
                verdict => verdict,
            },
            Outcome::UndefinedBehaviour(fault) if sure => Verdict::Differs(Difference::UndefinedBehaviour(*fault)),
            Outcome::OutOfFuel if sure && variant.fuel_used >= self.fuel_for_variant() => {
                Verdict::Differs(Difference::OutOfFuel { original: self.fuel_used, variant: variant.fuel_used })
            }
            outcome @ Outcome::UndefinedBehaviour(_) => {
                Verdict::NothingComparable(format!("on a path that not every driver takes, the variant has {outcome}"))
            }
            outcome => Verdict::NothingComparable(format!("the variant does not finish: {outcome}")),
        }
    }

    /// Whether a driver's outputs are ones that this tracked run allows.
    pub fn judge_outputs(&self, outputs: &Outputs) -> Verdict {
        self.results().map_or_else(|| self.unfinished(), |results| results.judge_words(outputs, Allowed::Exact))
    }

    fn unfinished(&self) -> Verdict {
        Verdict::NothingComparable(format!("the original does not finish: {}", self.outcome))
    }
}

impl Results {
    fn judge_words<W: Copy>(&self, actual: &Outputs<W>, allowed: impl Fn(W) -> Allowed) -> Verdict {
        let (mut first, mut differing, mut compared, mut skipped) = (Vec::new(), 0, 0, 0);
        for (&place, expected) in &self.allowed.words {
            let words = actual.words.get(&place);
            for (index, &expected) in expected.iter().enumerate() {
                let actual = match words.and_then(|words| words.get(index)) {
                    Some(&word) => allowed(word),
                    // A compiler may drop a variable that nothing is written to.
                    None if words.is_none() && self.changed.contains(&place) => Allowed::Undefined,
                    None => Allowed::Unknown,
                };
                let agrees = expected.agrees_with(actual);
                if agrees && !(expected.is_known() && actual.is_known()) {
                    skipped += 1;
                    continue;
                }
                compared += 1;
                differing += u64::from(!agrees);
                if !agrees && first.len() < MAX_LISTED {
                    first.push(Mismatch { place, index, expected, actual });
                }
            }
        }
        match (differing, compared) {
            (0, 0) if skipped == 0 => Verdict::NothingComparable("the shader has no outputs".into()),
            (0, 0) => Verdict::NothingComparable(format!("none of the {skipped} output words is known")),
            (0, _) => Verdict::Allowed { compared, skipped },
            _ => Verdict::Differs(Difference::Words { first, differing, compared, skipped }),
        }
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Mismatch { place, index, expected, actual } = self;
        match place {
            Place::Pixels => write!(f, "pixel {index}: expected {expected}, got {actual}"),
            _ => write!(f, "word {index} of {place}: expected {expected}, got {actual}"),
        }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Difference::Words { first, differing, compared, skipped } => {
                write!(f, "{differing} of {compared} words differ ({skipped} skipped as unknown)")?;
                first.iter().try_for_each(|mismatch| write!(f, "\n  {mismatch}"))
            }
            Difference::UndefinedBehaviour(fault) => write!(f, "the variant has undefined behaviour: {fault}"),
            Difference::OutOfFuel { original, variant } => {
                write!(
                    f,
                    "the variant is still running after {variant} instructions, and the original takes {original}"
                )
            }
            Difference::Volatile { original, variant } if original == variant => {
                write!(f, "the volatile accesses differ in order or place")
            }
            Difference::Volatile { original, variant } => {
                write!(f, "the original makes {original} volatile accesses, and the variant {variant}")
            }
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Verdict::Allowed { compared, skipped } => {
                write!(f, "allowed: {compared} words compared, {skipped} skipped as unknown")
            }
            Verdict::Differs(difference) => write!(f, "differs: {difference}"),
            Verdict::NothingComparable(why) => write!(f, "nothing to compare: {why}"),
        }
    }
}
