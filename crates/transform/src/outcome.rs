//! The three outcomes of checking a step: it applies, it is refused, or it is hazardous.

use std::fmt;

/// Why a step does not fit, or would make the module invalid in every environment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Refusal(pub &'static str);

pub type Check<T = ()> = Result<T, Refusal>;

/// Refuses for `reason` unless `condition` holds.
#[inline]
pub(crate) fn require(condition: bool, reason: &'static str) -> Check {
    if condition { Ok(()) } else { Err(Refusal(reason)) }
}

/// Runs a check that may note hazards, and refuses for the first of them.
pub(crate) fn without_hazards<T>(check: impl FnOnce(&mut Hazards) -> Check<T>) -> Check<T> {
    let mut hazards = Hazards::default();
    let found = check(&mut hazards)?;
    hazards.0.first().map_or(Ok(found), |&reason| Err(Refusal(reason)))
}

/// Whether a check passes without hazards. Passes ask this before they declare what a step needs.
pub(crate) fn is_sound<T>(check: impl FnOnce(&mut Hazards) -> Check<T>) -> bool {
    without_hazards(check).is_ok()
}

pub(crate) trait OrRefuse<T> {
    fn or_refuse(self, reason: &'static str) -> Check<T>;
}

impl<T> OrRefuse<T> for Option<T> {
    #[inline]
    fn or_refuse(self, reason: &'static str) -> Check<T> {
        self.ok_or(Refusal(reason))
    }
}

/// The reasons why a step that spirv-fuzz would apply is not sound. Empty for a sound step.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Hazards(Vec<&'static str>);

impl Hazards {
    /// Notes `reason` if `condition` holds.
    #[inline]
    pub(crate) fn when(&mut self, condition: bool, reason: &'static str) {
        if condition {
            self.note(reason);
        }
    }

    pub(crate) fn note(&mut self, reason: &'static str) {
        if !self.0.contains(&reason) {
            self.0.push(reason);
        }
    }

    pub(crate) fn add(&mut self, others: Hazards) {
        others.0.into_iter().for_each(|reason| self.note(reason));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn reasons(&self) -> &[&'static str] {
        &self.0
    }

    pub fn is_subset_of(&self, other: &Hazards) -> bool {
        self.0.iter().all(|reason| other.0.contains(reason))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// With the hazards that were tolerated, if any.
    Applied(Hazards),
    /// It fits, but was left out for its hazards.
    Withheld(Hazards),
    Refused(Refusal),
}

impl Outcome {
    pub fn is_applied(&self) -> bool {
        matches!(self, Outcome::Applied(_))
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.0)
    }
}

impl fmt::Display for Hazards {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.join("; "))
    }
}
