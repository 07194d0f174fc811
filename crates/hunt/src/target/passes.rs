//! The passes of one build of an optimiser.

use std::collections::BTreeMap;

use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};

use super::Options;
use super::profile::{PassList, Profile};

#[derive(Clone, Debug, Default)]
pub(crate) struct Passes {
    /// Those of the profile that this build offers.
    pub single: Options,
    prelude: Options,
    /// The passes of each mode, such as `-O`, that stands for a list of them.
    pub recipes: BTreeMap<String, Options>,
}

impl Passes {
    pub(super) fn from_help(profile: &Profile, list: &PassList, help: &str) -> Passes {
        let offered = |passes: &[String]| {
            let is_offered = |pass: &&String| pass.split('=').next().is_some_and(|flag| help.contains(flag));
            passes.iter().filter(is_offered).cloned().collect()
        };
        // The help lists the passes of each recipe under its flag, indented with tabs.
        let recipe = |flag: &str| {
            let lines = help.lines().skip_while(|line| line.trim() != flag).skip_while(|line| !line.starts_with('\t'));
            lines.take_while(|line| line.starts_with('\t')).map(|name| format!("--{}", name.trim())).collect()
        };
        let flags = profile.modes.iter().map(|mode| &mode.options).filter(|flag| !flag.is_empty());
        let recipes = flags.map(|flag| (flag.clone(), recipe(flag))).collect();
        Passes { single: offered(&list.safe), prelude: offered(&list.prelude), recipes }
    }

    pub fn random(&self, rng: &mut impl Rng) -> Options {
        let count = if rng.random_ratio(1, 3) { 1 } else { rng.random_range(2..=12u32) };
        let prelude = if rng.random() { &self.prelude[..] } else { &[] };
        prelude.iter().chain((0..count).filter_map(|_| self.single.choose(rng))).cloned().collect()
    }

    /// The single passes that the options stand for.
    pub fn spelled_out<'a>(&'a self, options: &'a [String]) -> &'a [String] {
        match options {
            [flag] => self.recipes.get(flag).filter(|passes| !passes.is_empty()).map_or(options, |passes| passes),
            _ => options,
        }
    }
}

impl PassList {
    /// Without its dashes and argument.
    pub fn name_of<'a>(&'a self, flag: &'a str) -> &'a str {
        let name = flag.trim_start_matches("--").split('=').next().unwrap_or(flag);
        self.other_names.get(name).map_or(name, |usual| usual)
    }
}
