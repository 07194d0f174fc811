//! Applying a recorded sequence.

use crate::{Sequence, Shader, Variant};

/// What to do with a *hazard*: a step that spirv-fuzz applies although it may change what the shader does.
///
/// A [`Fuzzer`](crate::Fuzzer) makes none, but a step can become one when others are dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OnHazard {
    /// Leaves it out, so that the variant behaves like the original whatever the sequence holds.
    Skip,
    /// Applies it, so that a recording of spirv-fuzz gives the module that it always gave.
    Apply,
}

/// What became of one step in a replay. Each text is a reason, for people.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// It is sound, and was applied.
    Applied,
    /// It is a hazard, and was applied. The variant may differ from the original through no compiler's fault.
    HazardApplied(String),
    /// It is a hazard, and was left out.
    HazardSkipped(String),
    /// It does not fit the module, and was left out.
    Refused(String),
}

/// The result of [`Shader::replay`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Replay {
    /// The module, and the steps that were applied.
    pub variant: Variant,
    /// One for each step that was given.
    pub outcomes: Vec<Outcome>,
}

impl Shader {
    /// Tries each step in order, and leaves out those that do not fit.
    ///
    /// ```
    /// use spirv_morph::{Fuzzer, OnHazard, Outcome, Shader};
    ///
    /// let shader = &Shader::built_in()[0];
    /// let variant = Fuzzer::new().steps(50).fuzz(shader, 1);
    /// let replay = shader.replay(variant.sequence(), OnHazard::Skip);
    /// assert_eq!(replay.variant.words(), variant.words());
    /// assert!(replay.outcomes.iter().all(|outcome| *outcome == Outcome::Applied));
    /// ```
    pub fn replay(&self, sequence: &Sequence, on_hazard: OnHazard) -> Replay {
        let on_hazard = match on_hazard {
            OnHazard::Skip => transform::OnHazard::Skip,
            OnHazard::Apply => transform::OnHazard::Apply,
        };
        let mut context = self.loaded.context.clone();
        let outcomes = transform::replay(&mut context, &sequence.0, on_hazard);
        let variant = Variant::new(self, context.words(), transform::applied_steps(&sequence.0, &outcomes));
        Replay { variant, outcomes: outcomes.iter().map(public_outcome).collect() }
    }
}

fn public_outcome(outcome: &transform::Outcome) -> Outcome {
    match outcome {
        transform::Outcome::Applied(hazards) if hazards.is_empty() => Outcome::Applied,
        transform::Outcome::Applied(hazards) => Outcome::HazardApplied(hazards.to_string()),
        transform::Outcome::Withheld(hazards) => Outcome::HazardSkipped(hazards.to_string()),
        transform::Outcome::Refused(refusal) => Outcome::Refused(refusal.to_string()),
    }
}
