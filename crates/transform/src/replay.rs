//! Applies a recorded sequence.

use crate::{Context, Outcome, Step};

/// What to do with a step that spirv-fuzz would apply but that is not sound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnHazard {
    Apply,
    Skip,
}

/// The steps that a range selects: the first `range` of them, or all but the last `-range`.
pub fn steps_in_range(sequence: &[Step], range: i64) -> &[Step] {
    let count = usize::try_from(range.unsigned_abs()).unwrap_or(usize::MAX).min(sequence.len());
    &sequence[..if range > 0 { count } else { sequence.len() - count }]
}

/// Tries every step in order, and says what became of each.
pub fn replay(cx: &mut Context, sequence: &[Step], on_hazard: OnHazard) -> Vec<Outcome> {
    cx.reserve_ids_of(sequence);
    sequence.iter().map(|step| step.attempt(cx, |_| on_hazard == OnHazard::Apply)).collect()
}

/// The steps that the outcomes of a replay say were applied.
pub fn applied_steps(sequence: &[Step], outcomes: &[Outcome]) -> Vec<Step> {
    sequence.iter().zip(outcomes).filter(|(_, outcome)| outcome.is_applied()).map(|(step, _)| step.clone()).collect()
}
