//! Applies a recorded sequence.

use std::convert::Infallible;
use std::fmt;

use crate::{Context, Hazards, Outcome, Step};

/// What to do with a step that spirv-fuzz would apply but that is not sound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnHazard {
    Apply,
    Skip,
}

/// The steps that a range selects: the first `range` of them, or all but the last `-range`. So 0 selects all.
fn steps_in_range(sequence: &[Step], range: i64) -> &[Step] {
    let count = usize::try_from(range.unsigned_abs()).unwrap_or(usize::MAX).min(sequence.len());
    &sequence[..if range > 0 { count } else { sequence.len() - count }]
}

/// Tries every step in order, and says what became of each.
pub fn replay(cx: &mut Context, sequence: &[Step], on_hazard: OnHazard) -> Vec<Outcome> {
    let Ok(outcomes) = replay_range(cx, sequence, 0, on_hazard, |_, _| Ok::<(), Infallible>(()));
    outcomes
}

/// The steps that the outcomes of a replay say were applied.
pub fn applied_steps(sequence: &[Step], outcomes: &[Outcome]) -> Vec<Step> {
    sequence.iter().zip(outcomes).filter(|(_, outcome)| outcome.is_applied()).map(|(step, _)| step.clone()).collect()
}

/// A step and its place in a sequence, counted from 1.
#[derive(Clone, Copy)]
pub struct Numbered<'a>(pub usize, pub &'a Step);

impl fmt::Display for Numbered<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "step {} ({})", self.0, self.1.kind().name())
    }
}

/// Tries the steps in `range`, and calls `after_step` for each one that applies.
pub fn replay_range<E>(
    cx: &mut Context,
    sequence: &[Step],
    range: i64,
    on_hazard: OnHazard,
    mut after_step: impl FnMut(Numbered, &Context) -> Result<(), E>,
) -> Result<Vec<Outcome>, E> {
    // The whole sequence counts here, so that every range gives an id the same number.
    cx.reserve_ids_of(sequence);
    let steps = steps_in_range(sequence, range);
    let mut outcomes = Vec::with_capacity(steps.len());
    for (step, position) in steps.iter().zip(1..) {
        let outcome = step.attempt(cx, |_| on_hazard == OnHazard::Apply);
        if outcome.is_applied() {
            after_step(Numbered(position, step), cx)?;
        }
        outcomes.push(outcome);
    }
    Ok(outcomes)
}

/// A step that was applied although it is not sound.
pub struct AppliedHazard<'a>(Numbered<'a>, &'a Hazards);

impl fmt::Display for AppliedHazard<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} is a hazard: {}", self.0, self.1)
    }
}

pub fn applied_hazards<'a>(sequence: &'a [Step], outcomes: &'a [Outcome]) -> impl Iterator<Item = AppliedHazard<'a>> {
    sequence.iter().zip(outcomes).zip(1..).filter_map(|((step, outcome), position)| match outcome {
        Outcome::Applied(hazards) if !hazards.is_empty() => Some(AppliedHazard(Numbered(position, step), hazards)),
        _ => None,
    })
}
