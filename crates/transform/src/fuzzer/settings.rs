//! What the caller decides about a run.

use ir::Module;

use crate::{Features, Kind};

/// How the next repeated pass is chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Strategy {
    /// Cycles through a list of passes, each followed by some that build on it.
    #[default]
    Looped,
    /// At random, or from a queue of passes that build on recent ones.
    Random,
    /// At random.
    Simple,
}

/// Valid modules from which functions may be taken.
///
/// It is a trait so that the caller, who knows about files, can read a donor only when one is picked. An index must
/// always give the same module, or a seed would no longer fix the variant.
pub trait Donors: Sync {
    fn count(&self) -> usize;

    /// Asked only for a donor that is picked. `None` passes it over.
    fn module(&self, index: usize) -> Option<&Module>;
}

#[derive(Clone, Default)]
pub struct Settings<'a> {
    pub seed: u64,
    pub strategy: Strategy,
    /// Enables every pass instead of a random subset.
    pub all_passes: bool,
    /// Goes on until this many steps are applied, or no pass finds more to do.
    pub steps: Option<usize>,
    /// If not empty, only these kinds are made, and the declarations that they need.
    pub only: Vec<&'static Kind>,
    /// These kinds are never made.
    pub skip: Vec<&'static Kind>,
    /// What steps may add that the module does not declare.
    pub features: Features,
    /// Leaves out what WGSL cannot express.
    pub wgsl: bool,
    pub donors: Option<&'a dyn Donors>,
}

impl Settings<'_> {
    /// Whether `only` and `skip` leave this kind in.
    pub fn asks_for(&self, kind: &'static Kind) -> bool {
        self.allows(kind, false)
    }

    #[inline]
    pub(super) fn allows(&self, kind: &'static Kind, on_demand: bool) -> bool {
        (self.only.is_empty() || on_demand || self.only.contains(&kind)) && !self.skip.contains(&kind)
    }
}
