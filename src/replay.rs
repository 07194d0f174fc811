//! Applying a recorded sequence.

use std::convert::Infallible;

use transform::{Context, Numbered};

use crate::{Kind, Sequence, Shader, Variant};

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

impl OnHazard {
    pub(crate) fn inner(self) -> transform::OnHazard {
        match self {
            OnHazard::Skip => transform::OnHazard::Skip,
            OnHazard::Apply => transform::OnHazard::Apply,
        }
    }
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
    /// One for each step that was tried: all of them, unless there is a [range](Replayer::range).
    pub outcomes: Vec<Outcome>,
    /// One for each hazard that was applied. It is for people, and names the step.
    pub warnings: Vec<String>,
}

/// [`Shader::replay`] for a part of a sequence, or with a check after each step.
///
/// It uses the shader up, since a copy would be much of the cost of a short replay. Clone one that is still needed.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Replayer {
    on_hazard: OnHazard,
    range: i64,
}

impl Replayer {
    /// One that tries every step.
    pub fn new(on_hazard: OnHazard) -> Replayer {
        Replayer { on_hazard, range: 0 }
    }

    /// Tries only the first `range` steps or, if it is negative, all but that many at the end. With 0 it tries all.
    ///
    /// Unlike with a sequence that is cut, each id is the same as in a replay of the whole.
    pub fn range(self, range: i64) -> Replayer {
        Replayer { range, ..self }
    }

    /// Tries each step in order, and leaves out those that do not fit.
    pub fn replay(self, original: Shader, sequence: &Sequence) -> Replay {
        let Ok(replay) = self.run::<Infallible>(original, sequence, &mut |_, _| Ok(()));
        replay
    }

    /// The same, showing `check` each step that applies: its place from 1, its kind, and the words after it. Its error
    /// ends the replay.
    pub fn replay_checked<E>(
        self,
        original: Shader,
        sequence: &Sequence,
        mut check: impl FnMut(usize, Kind, &[u32]) -> Result<(), E>,
    ) -> Result<Replay, E> {
        self.run(original, sequence, &mut |Numbered(place, step), cx| check(place, Kind(step.kind()), &cx.words()))
    }

    fn run<E>(
        self,
        mut shader: Shader,
        Sequence(steps): &Sequence,
        after_step: &mut dyn FnMut(Numbered, &Context) -> Result<(), E>,
    ) -> Result<Replay, E> {
        let outcomes =
            transform::replay_range(&mut shader.loaded.context, steps, self.range, self.on_hazard.inner(), after_step)?;
        Ok(Replay {
            variant: Variant::new(&shader, shader.to_words(), transform::applied_steps(steps, &outcomes)),
            warnings: transform::applied_hazards(steps, &outcomes).map(|hazard| hazard.to_string()).collect(),
            outcomes: outcomes.iter().map(public_outcome).collect(),
        })
    }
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
        Replayer::new(on_hazard).replay(self.clone(), sequence)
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
