//! Claims about a module that a run can check.

use ir::Id;
use std::fmt;

/// What to check, and what to disturb, while a shader runs. Ids that the module lacks are ignored.
#[derive(Clone, Debug, Default)]
pub struct Probes {
    /// Groups whose members must hold equal bits. Each member is checked when it is computed, against a constant
    /// member or one whose definition dominates it, so a value left over from an earlier iteration never counts.
    pub synonyms: Vec<Vec<Part>>,
    /// The labels of blocks that must never run.
    pub dead_blocks: Vec<Id>,
    /// Ids that take a random value at each use.
    pub scrambled_values: Vec<Id>,
    /// Pointers through which each load gives a random value.
    pub scrambled_pointees: Vec<Id>,
    /// Scalars to watch, for [`Run::constants`](crate::Run::constants).
    pub watched: Vec<Id>,
    /// Takes the invocations at a subgroup operation to be together on every driver, to show what rests on that.
    pub trusts_tangles: bool,
    pub seed: u64,
}

/// A value, or the part of it that indices lead to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part {
    pub id: Id,
    pub path: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Violation {
    SynonymsDiffer(Part, Part),
    DeadBlockRan(Id),
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.id)?;
        self.path.iter().try_for_each(|index| write!(f, "[{index}]"))
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Violation::SynonymsDiffer(a, b) => write!(f, "the synonyms {a} and {b} hold different values"),
            Violation::DeadBlockRan(label) => write!(f, "the dead block {label} ran"),
        }
    }
}
