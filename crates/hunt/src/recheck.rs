//! Whether a target still has a stored finding.

use std::mem::discriminant;
use std::time::Duration;

use process::Cancel;

use crate::lab::{Experiment, Lab};
use crate::reference::Reference;
use crate::store::StoredCase;
use crate::verdict::Verdict;
use crate::{FailureKind, Result, Stored, Target, Validity};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Recheck {
    Reproduces,
    Gone,
    /// The target now fails in another way, with this symptom.
    Changed(FailureKind, String),
}

/// Tries the reduced module, and then the variant. A target of another sort than the finding's is run in each of
/// its modes.
pub fn recheck(stored: &Stored, target: &Target, validity: &Validity) -> Result<Recheck> {
    let (finding, case, cancel) = (&stored.finding, StoredCase::read(stored)?, Cancel::default());
    let mut lab = Lab::new(validity, &cancel)?;
    let is_same_sort = discriminant(&target.tool) == discriminant(&finding.definition.tool);
    let modes = if is_same_sort { vec![finding.options.clone()] } else { target.modes() };
    let time = match Duration::try_from_secs_f64(finding.time_limit_seconds) {
        Ok(time) if finding.kind == FailureKind::Hang => time,
        _ => target.time_limit(),
    };
    let original = case.original.reference.as_ref();
    let own =
        case.reduced.as_ref().zip(original).and_then(|(reduced, original)| Reference::of(reduced, &original.inputs));
    let modules = case.reduced.iter().map(|reduced| (reduced, own.as_ref())).chain([(&case.variant, original)]);

    let mut outcome = Recheck::Gone;
    for (words, reference) in modules {
        for options in &modes {
            match lab.judge(Experiment { target, options, env: case.original.env, reference, time }, words)? {
                Verdict::Failed(failure) if failure.kind == finding.kind => return Ok(Recheck::Reproduces),
                Verdict::Failed(failure) => outcome = Recheck::Changed(failure.kind, failure.symptom),
                _ => {}
            }
        }
    }
    Ok(outcome)
}
