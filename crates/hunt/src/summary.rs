//! The totals of a hunt folder, over all the runs that have added to it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::finding::FORMAT_VERSION;

/// The content of `summary.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    pub version: u32,
    pub variants: u64,
    pub findings: usize,
    /// Variants that were invalid or unlike their originals: bugs of spirv-morph.
    pub faults: usize,
    /// Of merged hunts, that of the longest.
    pub seconds: f64,
    pub targets: BTreeMap<String, Tally>,
    /// The seed of the last run.
    pub seed: Option<u64>,
    /// For each `SEED I/N`, the position at which the next run goes on.
    pub positions: BTreeMap<String, u64>,
}

/// What became of the variants that one target was given.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Tally {
    pub passed: u64,
    pub unsupported: u64,
    pub failed: u64,
    /// Failures that did not repeat, or whose variant the interpreter could not vouch for.
    pub unconfirmed: u64,
    /// Unchanged shaders that it failed on or did not support, in some mode.
    pub shaders_left_out: u64,
}

impl Default for Summary {
    fn default() -> Summary {
        let (targets, positions) = Default::default();
        Summary {
            version: FORMAT_VERSION,
            variants: 0,
            findings: 0,
            faults: 0,
            seconds: 0.0,
            targets,
            seed: None,
            positions,
        }
    }
}

impl Summary {
    pub(crate) fn add(&mut self, other: Summary) {
        self.variants = self.variants.saturating_add(other.variants);
        self.seconds = self.seconds.max(other.seconds);
        for (name, theirs) in other.targets {
            let ours = self.targets.entry(name).or_default();
            ours.passed = ours.passed.saturating_add(theirs.passed);
            ours.unsupported = ours.unsupported.saturating_add(theirs.unsupported);
            ours.failed = ours.failed.saturating_add(theirs.failed);
            ours.unconfirmed = ours.unconfirmed.saturating_add(theirs.unconfirmed);
            ours.shaders_left_out = ours.shaders_left_out.saturating_add(theirs.shaders_left_out);
        }
        for (run, position) in other.positions {
            let ours = self.positions.entry(run).or_default();
            *ours = position.max(*ours);
        }
    }
}

impl Tally {
    pub fn variants(&self) -> u64 {
        [self.unsupported, self.failed, self.unconfirmed].into_iter().fold(self.passed, u64::saturating_add)
    }
}
