//! Whether a target still has a stored finding.

use std::mem::discriminant;
use std::time::Duration;

use process::Cancel;

use crate::lab::{Experiment, Lab};
use crate::store::StoredCase;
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
    if finding.definition.writes_spirv.is_set() {
        target.writes_spirv.set();
    }
    let time = match Duration::try_from_secs_f64(finding.time_limit_seconds) {
        Ok(time) if finding.kind == FailureKind::Hang => time,
        _ => target.time_limit(),
    };
    let original = case.original.oracle.as_ref();
    let own = case.reduced.as_ref().and_then(|reduced| case.original.oracle_of(reduced));
    let modules = case.reduced.iter().map(|reduced| (reduced, own.as_ref())).chain([(&case.variant, original)]);

    let mut outcome = Recheck::Gone;
    for (position, (words, oracle)) in modules.enumerate() {
        // On the smallest module any crash will do, since an assertion of one build is a bad access in another.
        // The variant is a whole shader, and may show other bugs too.
        let is_smallest = position == 0;
        let takes_any_symptom = is_smallest && (finding.kind == FailureKind::Crash || !is_same_sort);
        for options in &modes {
            let verdict =
                lab.judge(Experiment { target, options, env: case.original.env, oracle, time, sought: None }, words)?;
            let Some(failure) = verdict.failure() else { continue };
            let is_alike = letters(&finding.signature).ends_with(&letters(&failure.symptom));
            if failure.kind == finding.kind && (is_alike || takes_any_symptom) {
                return Ok(Recheck::Reproduces);
            } else if is_smallest {
                outcome = Recheck::Changed(failure.kind, failure.symptom);
            }
        }
    }
    Ok(outcome)
}

/// Line numbers move from one build to the next.
fn letters(text: &str) -> String {
    text.replace(|letter: char| !letter.is_alphabetic(), "")
}
