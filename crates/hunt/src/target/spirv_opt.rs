//! The passes of `spirv-opt`.

use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

use super::Options;

/// The mode without options stands for random passes.
pub(super) const MODES: [&str; 3] = ["-O", "-Os", ""];

pub(super) const FEATURES: &str = "Int8,Int16,Int64,Float16,Float64,GroupNonUniformArithmetic,GroupNonUniformBallot,\
    GroupNonUniformClustered,SPV_KHR_non_semantic_info,spv1.6";

pub(super) const UNSUPPORTED: [&str; 10] = [
    // A pass that asks for another to go first.
    "Run dead branch elimination before merge return",
    // A build from before the feature.
    "Invalid value passed to --target-env",
    "Invalid opcode",
    "Invalid capability operand",
    "Invalid extended instruction import",
    "Invalid extended instruction number",
    "Invalid source language operand",
    "Invalid execution mode operand",
    "Invalid decoration operand",
    "Invalid built-in operand",
];

/// Those that promise to keep a shader's behaviour and its bindings, on any valid module. Each has one name here.
const SAFE_PASSES: [&str; 40] = [
    "--ccp",
    "--cfg-cleanup",
    "--combine-access-chains",
    "--compact-ids",
    "--convert-local-access-chains",
    "--copy-propagate-arrays",
    "--eliminate-dead-branches",
    "--eliminate-dead-code-aggressive",
    "--eliminate-dead-const",
    "--eliminate-dead-functions",
    "--eliminate-dead-inserts",
    "--eliminate-dead-variables",
    "--eliminate-local-single-block",
    "--eliminate-local-single-store",
    "--flatten-decorations",
    "--fold-spec-const-op-composite",
    "--if-conversion",
    "--inline-entry-points-exhaustive",
    "--local-redundancy-elimination",
    "--loop-fission=20",
    "--loop-fusion=40",
    "--loop-invariant-code-motion",
    "--loop-peeling",
    "--loop-unroll",
    "--loop-unroll-partial=2",
    "--loop-unswitch",
    "--merge-blocks",
    "--merge-return",
    "--private-to-local",
    "--reduce-load-size",
    "--redundancy-elimination",
    "--remove-duplicates",
    "--scalar-replacement=100",
    "--simplify-instructions",
    "--ssa-rewrite",
    "--strength-reduction",
    "--strip-debug",
    "--unify-const",
    "--vector-dce",
    "--wrap-opkill",
];

/// Most passes see little until calls and variables are gone.
const PRELUDE: [&str; 5] = [
    "--eliminate-dead-branches",
    "--merge-return",
    "--inline-entry-points-exhaustive",
    "--scalar-replacement=100",
    "--ssa-rewrite",
];

/// What one build offers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Passes {
    #[serde(skip)]
    safe: Options,
    #[serde(skip)]
    for_speed: Options,
    #[serde(skip)]
    for_size: Options,
}

impl Passes {
    pub(super) fn from_help(help: &str) -> Passes {
        let is_offered = |pass: &&str| pass.split('=').next().is_some_and(|flag| help.contains(flag));
        // The help lists the passes of each recipe under its flag, indented with tabs.
        let recipe = |flag: &str| {
            let lines = help.lines().skip_while(|line| line.trim() != flag).skip_while(|line| !line.starts_with('\t'));
            lines.take_while(|line| line.starts_with('\t')).map(|name| format!("--{}", name.trim())).collect()
        };
        let safe = SAFE_PASSES.into_iter().filter(is_offered).map(String::from).collect();
        Passes { safe, for_speed: recipe("-O"), for_size: recipe("-Os") }
    }

    pub(crate) fn random(&self, rng: &mut impl Rng) -> Options {
        let count = if rng.random_ratio(1, 3) { 1 } else { rng.random_range(2..=12u32) };
        let prelude = if rng.random() { &PRELUDE[..] } else { &[] };
        let drawn = (0..count).filter_map(|_| self.safe.choose(rng).cloned());
        prelude.iter().map(|&pass| pass.into()).chain(drawn).collect()
    }

    /// The single passes that the options stand for.
    pub(crate) fn spelled_out<'a>(&'a self, options: &'a [String]) -> &'a [String] {
        match options {
            [recipe] if recipe == "-O" && !self.for_speed.is_empty() => &self.for_speed,
            [recipe] if recipe == "-Os" && !self.for_size.is_empty() => &self.for_size,
            _ => options,
        }
    }
}

/// Whether a list has one of the passes that share the rules for folding instructions.
pub(crate) fn folds(options: &[String]) -> bool {
    options
        .iter()
        .any(|pass| ["--ccp", "--simplify-instructions", "--fold-spec-const-op-composite"].contains(&&pass[..]))
}

/// The pass that a list ends with, without its dashes and argument.
pub(crate) fn last_pass(options: &[String]) -> Option<&str> {
    let name = options.last()?.trim_start_matches("--").split('=').next()?;
    // The recipes use an older name.
    Some(if name == "eliminate-local-multi-store" { "ssa-rewrite" } else { name })
}
