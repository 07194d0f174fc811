//! A failure with all that leads to it, as triage holds it.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use ir::TargetEnv;
use serde::{Deserialize, Serialize};
use transform::{Context, OnHazard, Step};

use crate::executor::Trial;
use crate::source::{Origin, Original};
use crate::target::{Options, Target};
use crate::verdict::Failure;

/// These mostly make a place or an operand for another step.
const STAGE_SETTERS: [&str; 11] = [
    "add_dead_block",
    "add_function",
    "composite_extract",
    "compute_data_synonym_fact_closure",
    "raise_version",
    "record_synonymous_constants",
    "replace_boolean_constant_with_constant_binary",
    "replace_constant_with_uniform",
    "replace_id_with_synonym",
    "replace_irrelevant_id",
    "split_block",
];

#[derive(Clone)]
pub(crate) struct Case {
    pub original: Arc<Original>,
    pub target: Arc<Target>,
    pub options: Options,
    /// A recipe such as `-O` under which it fails too, where the options are single passes.
    pub recipe: Option<String>,
    pub env: TargetEnv,
    pub steps: Vec<Step>,
    pub variant: Vec<u32>,
    pub reduced: Option<Vec<u32>>,
    /// The reduced module on inputs of its own, if the original's scene could be cut down too.
    pub stripped: Option<Arc<Original>>,
    /// Of the smallest module.
    pub failure: Failure,
    pub timeouts: Timeouts,
    /// `None` unless it is intermittent.
    pub rate: Option<Rate>,
    /// Whether the baseline has it too.
    pub is_old: bool,
}

/// How long to wait for a target.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Timeouts {
    /// What it takes on the unchanged shader.
    pub usual: Duration,
    /// Outlasting this costs only a second try, so it is short.
    pub first: Duration,
    /// Only a target that outlasts this too is said to hang.
    pub confirming: Duration,
    /// While a hang is made small, where every second test runs into the limit.
    pub shrinking: Duration,
}

impl Timeouts {
    pub fn new(target: &Target, usual: Duration) -> Timeouts {
        let confirming = target.given_time_limit().unwrap_or(target.least_time_limit().max(100 * usual));
        let [first, shrinking] = [Duration::from_secs(1) + 20 * usual, Duration::from_millis(200) + 4 * usual];
        Timeouts { usual, first: first.min(confirming), confirming, shrinking: shrinking.min(confirming) }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Rate {
    pub failures: u32,
    pub runs: u32,
}

impl Rate {
    /// How many runs miss it about once in twenty times.
    pub(crate) fn tries(self) -> u32 {
        self.runs.saturating_mul(3).div_ceil(self.failures.max(1)).clamp(1, 100)
    }
}

impl Case {
    pub fn smallest(&self) -> &[u32] {
        self.reduced.as_deref().unwrap_or(&self.variant)
    }

    /// Whether it is the failure of one as it was given, with no step.
    pub fn is_of_a_given_shader(&self) -> bool {
        self.steps.is_empty() && self.original.origin == Origin::Given
    }

    /// What gives the smallest module its inputs.
    pub fn around_smallest(&self) -> &Original {
        self.stripped.as_ref().filter(|_| self.reduced.is_some()).unwrap_or(&self.original)
    }

    /// For the variant, or any other of the same original.
    pub fn trial(&self) -> Trial<'_> {
        Trial::new(&self.target, &self.options, self.env, &self.original, self.timeouts.first)
    }

    pub fn words_after(&self, steps: &[Step]) -> Vec<u32> {
        let mut context = self.original.shader.context.clone();
        transform::replay(&mut context, steps, OnHazard::Skip);
        context.words()
    }

    pub fn rests_on_facts(&self) -> bool {
        let original = &self.original.shader.context;
        let mut without_facts = Context::new(original.module.clone(), original.env);
        transform::replay(&mut without_facts, &self.steps, OnHazard::Skip);
        !self.steps.is_empty() && without_facts.words() != self.variant
    }

    /// The kinds of step that the failure is put down to, in order of name.
    pub fn key_kinds(&self) -> Vec<String> {
        let rank = |step: &Step| match step.kind() {
            kind if kind.is_declaration() => 0,
            kind if STAGE_SETTERS.contains(&kind.name()) => 1,
            _ => 2,
        };
        let highest = self.steps.iter().map(rank).max();
        let names = self.steps.iter().filter(|step| Some(rank(step)) == highest).map(|step| step.kind().name());
        BTreeSet::from_iter(names).into_iter().map(String::from).collect()
    }
}
