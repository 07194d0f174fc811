//! Replay as both binaries do it.

use std::fmt;

use anyhow::Result;
use transform::{Context, Hazards, OnHazard, Outcome, Step};

/// A step and its place in a sequence, counted from 1.
#[derive(Clone, Copy)]
pub(super) struct Numbered<'a>(pub usize, pub &'a Step);

impl fmt::Display for Numbered<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "step {} ({})", self.0, self.1.kind().name())
    }
}

/// Tries the steps in `range`, and calls `after_step` for each one that applies.
pub(super) fn replay_range(
    cx: &mut Context,
    sequence: &[Step],
    range: i64,
    on_hazard: OnHazard,
    mut after_step: impl FnMut(Numbered, &Context) -> Result<()>,
) -> Result<Vec<Outcome>> {
    // The whole sequence counts here, so that every range gives an id the same number.
    cx.reserve_ids_of(sequence);
    let steps = transform::steps_in_range(sequence, range);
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
pub(super) struct AppliedHazard<'a>(Numbered<'a>, &'a Hazards);

impl fmt::Display for AppliedHazard<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} is a hazard: {}", self.0, self.1)
    }
}

pub(super) fn applied_hazards<'a>(
    sequence: &'a [Step],
    outcomes: &'a [Outcome],
) -> impl Iterator<Item = AppliedHazard<'a>> {
    sequence.iter().zip(outcomes).zip(1..).filter_map(|((step, outcome), position)| match outcome {
        Outcome::Applied(hazards) if !hazards.is_empty() => Some(AppliedHazard(Numbered(position, step), hazards)),
        _ => None,
    })
}
