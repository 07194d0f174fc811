//! Mutation that changes what a shader means.
//!
//! The validator and the interpreter judge a mutant, but some of a shader's duties are beyond both: that an index into
//! descriptors is uniform, say, or that invocations pass values only through coherent memory. The original is trusted
//! to meet them. So all that they rest on is [pinned](pinned), and a mutation changes only the rest.

mod edits;
mod families;
mod pinned;
mod roles;
mod splice;
mod values;

use ir::{Inst, Module, Use};

use crate::choice::stream;
use crate::prelude::*;
use crate::{Construct, Settings};
use pinned::Pinned;
use roles::Role;

/// How many mutations a mutant may have.
const COUNTS: [usize; 8] = [1, 1, 1, 2, 2, 2, 3, 4];
const ATTEMPTS: usize = 24;
/// The share of mutants that keep all paths and addresses, and so are almost sure to finish.
const PERCENT_CAUTIOUS: u32 = 50;

/// One that gives `None` may have left the module in any state.
type Mutation = fn(&mut Mutator) -> Option<()>;

const MUTATIONS: [(Construct, u32, Mutation); 11] = [
    ("a changed operation", 6, |m| m.change_operation()),
    ("a changed operand", 4, |m| m.change_operand()),
    ("swapped operands", 1, |m| m.swap_operands()),
    ("a changed constant", 4, |m| m.change_constant()),
    ("a changed variable", 1, |m| m.change_variable()),
    ("a changed component", 2, |m| m.change_component()),
    ("a changed branch", 1, |m| m.change_branch()),
    ("a changed type", 2, |m| m.change_type()),
    ("a changed decoration", 1, |m| m.change_decoration()),
    ("a spliced expression", 4, |m| m.splice_expression()),
    ("a spliced function", 3, |m| m.splice_function()),
];

#[derive(Clone, Debug)]
pub struct Mutant {
    pub words: Vec<u32>,
    /// What was done, in order of name.
    pub constructs: Vec<Construct>,
}

/// A module that differs from `words` in a few places and takes the same inputs, or `None` if no place was found. It
/// passes the built-in verifier. The caller must still see that it is valid, and that it finishes cleanly.
///
/// Code is spliced in from `other`, or without one from the module itself. What the shader writes is taken to be free
/// of duties, so it must not steer another shader.
pub fn mutate(words: &[u32], other: Option<&[u32]>, settings: &Settings) -> Option<Mutant> {
    let original = understood(words)?;
    let other = other.and_then(understood);
    let mut rng = stream(settings.seed, 0);
    let is_cautious = rng.random_range(0..100) < PERCENT_CAUTIOUS;
    let mutant = |is_cautious| {
        let pinned = Pinned::of(&original, is_cautious);
        let (sites, donor) = (pinned.free_instructions(&original), other.as_ref().unwrap_or(&original));
        Mutator { module: original.clone(), donor, settings, rng: rng.clone(), pinned, sites, constructs: vec![] }.run()
    };
    is_cautious.then(|| mutant(true)).flatten().or_else(|| mutant(false)).filter(|mutant| mutant.words != words)
}

/// Nothing is known of the duties of a kernel, or of what is newer than the tables.
fn understood(words: &[u32]) -> Option<Module> {
    let module = Module::from_words(words).ok()?;
    let is_known = module.has_capability(Capability::Shader) && !module.may_hold_unknown();
    (is_known && ir::verify::module(&module).is_ok()).then_some(module)
}

struct Mutator<'a> {
    module: Module,
    donor: &'a Module,
    settings: &'a Settings,
    rng: Rng,
    /// It stays true, since new code has no duties and feeds nothing that is pinned.
    pinned: Pinned,
    /// The instructions of the original that may be changed.
    sites: Vec<Inst>,
    constructs: Vec<Construct>,
}

impl Mutator<'_> {
    fn run(mut self) -> Option<Mutant> {
        let allowed = MUTATIONS.iter().filter(|(name, ..)| !self.settings.avoided.contains(name));
        let lots = Vec::from_iter(allowed.flat_map(|entry| std::iter::repeat_n(entry, entry.1 as usize)));
        let mut left = self.any(COUNTS)?;
        for _ in 0..ATTEMPTS {
            if left == 0 || self.sites.is_empty() {
                break;
            }
            let &(name, _, mutation) = self.any(&lots)?;
            let (before, taken) = (self.module.clone(), self.constructs.len());
            if mutation(&mut self).is_some() && ir::verify::module(&self.module).is_ok() {
                self.constructs.push(name);
                left -= 1;
            } else {
                self.module = before;
                self.constructs.truncate(taken);
            }
        }
        self.constructs.sort_unstable();
        self.constructs.dedup();
        (!self.constructs.is_empty()).then(|| Mutant { words: self.module.to_words(), constructs: self.constructs })
    }

    /// Records a construct. `None` if it is avoided.
    fn take(&mut self, name: Construct) -> Option<()> {
        (!self.settings.avoided.contains(&name)).then(|| self.constructs.push(name))
    }

    fn chance(&mut self, percent: u32) -> bool {
        self.rng.random_range(0..100) < percent
    }

    fn any<T>(&mut self, options: impl IntoIterator<Item = T>) -> Option<T> {
        let mut options = Vec::from_iter(options);
        (!options.is_empty()).then(|| options.swap_remove(self.rng.random_range(0..options.len() as u32) as usize))
    }

    /// What `find` gives for one of the sites.
    fn site<T>(&mut self, find: impl Fn(&Self, Inst) -> Option<T>) -> Option<T> {
        let found = Vec::from_iter(self.sites.iter().filter_map(|&inst| find(self, inst)));
        self.any(found)
    }

    /// One of the operands of the sites that pass the test.
    fn operand(&mut self, test: impl Fn(&Module, Id, Role) -> bool) -> Option<(Use, Id)> {
        let all = self
            .sites
            .iter()
            .flat_map(|&inst| self.module.id_operands(inst).map(move |(index, id)| (Use { inst, index }, id)));
        let found = Vec::from_iter(all.filter(|&(at, id)| test(&self.module, id, self.role(at))));
        self.any(found)
    }

    fn role(&self, at: Use) -> Role {
        self.pinned.role(&self.module, at)
    }
}
