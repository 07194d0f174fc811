//! The totals of a hunt folder, over all the runs and merges that have added to it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::record::FORMAT_VERSION;
use crate::verdict::Pass;

/// The content of `summary.json`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    pub version: u32,
    #[serde(flatten)]
    pub totals: Totals,
    pub findings: usize,
    pub cases: usize,
    /// Variants that were invalid or unlike their originals: bugs of spirv-morph.
    pub faults: usize,
    /// The seed of the last run.
    pub seed: Option<u64>,
    /// For each `SEED I/N`, the position at which the next run goes on.
    pub positions: BTreeMap<String, u64>,
    /// The id of the hunt that runs in this folder. One that is only merged into has none.
    pub hunt: Option<String>,
    /// The totals of each hunt, by its id, if there are several.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) hunts: BTreeMap<String, Totals>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Totals {
    pub variants: u64,
    /// Of merged hunts, that of the longest.
    pub seconds: f64,
    /// The time of all threads, and what of it went into triage.
    pub thread_seconds: f64,
    pub triage_seconds: f64,
    pub targets: BTreeMap<String, Tally>,
}

/// What became of the variants that one target was given.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Tally {
    pub passed: u64,
    /// Those of them whose result was held to the oracle.
    pub judged: u64,
    /// The others, by the reason.
    pub not_judged: BTreeMap<String, u64>,
    pub unsupported: u64,
    pub failed: u64,
    /// Failures that triage has not come to yet.
    pub waiting: u64,
    /// Failures that did not repeat, or whose variant the interpreter could not vouch for.
    pub unconfirmed: u64,
    /// How many of the variants, and of those that were judged, came before the last run.
    pub earlier_variants: u64,
    pub earlier_judged: u64,
    pub shaders_left_out: u64,
    /// By the shader's name, why it gets no variants in some mode.
    pub left_out: BTreeMap<String, String>,
}

impl Summary {
    pub(crate) fn new() -> Summary {
        Summary { version: FORMAT_VERSION, ..Summary::default() }
    }

    /// The totals of each hunt.
    pub(crate) fn by_hunt(&self) -> BTreeMap<String, Totals> {
        match &self.hunt {
            Some(own) if self.hunts.is_empty() => [(own.clone(), self.totals.clone())].into(),
            _ => self.hunts.clone(),
        }
    }

    pub(crate) fn set_totals(&mut self, mut hunts: BTreeMap<String, Totals>) {
        self.totals = Totals::default();
        hunts.values().for_each(|each| self.totals.add(each));
        if hunts.keys().eq(&self.hunt) {
            hunts.clear();
        }
        self.hunts = hunts;
    }
}

impl Totals {
    fn add(&mut self, other: &Totals) {
        self.variants = self.variants.saturating_add(other.variants);
        self.seconds = self.seconds.max(other.seconds);
        self.thread_seconds += other.thread_seconds;
        self.triage_seconds += other.triage_seconds;
        for (name, theirs) in &other.targets {
            self.targets.entry(name.clone()).or_default().add(theirs);
        }
    }
}

impl Tally {
    pub fn variants(&self) -> u64 {
        [self.unsupported, self.failed, self.unconfirmed].into_iter().fold(self.passed, u64::saturating_add)
    }

    pub(crate) fn count_pass(&mut self, pass: Pass) {
        let count = match pass.judged {
            Ok(()) => &mut self.judged,
            Err(why) => self.not_judged.entry(why.to_string()).or_default(),
        };
        [count, &mut self.passed].into_iter().for_each(|count| *count = count.saturating_add(1));
    }

    pub(crate) fn leave_out(&mut self, shader: String, why: Option<String>) {
        match why {
            Some(why) => self.left_out.insert(shader, why),
            None => self.left_out.remove(&shader),
        };
        self.shaders_left_out = self.left_out.len() as u64;
    }

    fn add(&mut self, other: &Tally) {
        let add = |ours: &mut u64, theirs: u64| *ours = ours.saturating_add(theirs);
        add(&mut self.passed, other.passed);
        add(&mut self.judged, other.judged);
        add(&mut self.unsupported, other.unsupported);
        add(&mut self.failed, other.failed);
        add(&mut self.waiting, other.waiting);
        add(&mut self.unconfirmed, other.unconfirmed);
        add(&mut self.earlier_variants, other.earlier_variants);
        add(&mut self.earlier_judged, other.earlier_judged);
        other.not_judged.iter().for_each(|(why, &count)| add(self.not_judged.entry(why.clone()).or_default(), count));
        self.left_out.extend(other.left_out.clone());
        self.shaders_left_out = self.shaders_left_out.max(other.shaders_left_out).max(self.left_out.len() as u64);
    }
}
