//! The pass that takes functions from other modules.
//!
//! What donated code computes does not matter, only that it is valid, varied and, if livesafe, harmless. So it is
//! adapted freely: memory becomes private, arrays shrink, and what the recipient cannot have gives way to a stand-in.

mod body;
mod globals;
mod guards;
mod memory;
#[cfg(test)]
mod tests;

use ir::Module;

use rustc_hash::FxHashMap;
use spirv::ExecutionModel;

use super::AddFunction;
use crate::off_limits::OffLimits;
use crate::steps::prelude::*;
use body::Body;

/// A run may donate this many instructions, and so many more for each step that it has made.
const FREE_INSTRUCTIONS: usize = 400;
const INSTRUCTIONS_PER_STEP: usize = 1;

/// Donation turns thrifty once a run has this many declarations and one for every so many steps. At twice as many
/// it pauses, unless it has yet to give anything.
const FREE_DECLARATIONS: usize = 12;
const STEPS_PER_DECLARATION: usize = 14;

/// The most instructions that are taken from a donor at once.
const MAX_DONATION_SIZE: usize = 1200;
const MAX_CALL_DEPTH: usize = 8;

pub(super) const PASS: Pass = Pass {
    name: "donate-modules",
    makes: &[&AddFunction::KIND],
    rate: 5..=50,
    follow_ups: &["function-calls", "replace-irrelevant-ids", "merge-returns", "dead-block-exits"],
    run: |fz, chance| {
        let Some(donors) = fz.settings.donors.filter(|donors| donors.count() > 0) else { return };
        while let Some(spare) = spare_declarations(fz).filter(|_| !fz.is_spent()) {
            if let Some(donor) = donors.module(fz.below(donors.count())) {
                Donation::new(fz, donor, spare).some_call_tree();
            }
            if !fz.roll(chance) {
                break;
            }
        }
    },
};

/// How many declarations the next donation may make freely, or `None` if the run has had enough for now.
fn spare_declarations(fz: &Fuzzer) -> Option<usize> {
    let steps = fz.steps();
    let declared = steps.iter().filter(|step| step.kind().is_declaration()).count();
    let allowed = FREE_DECLARATIONS + steps.len() / STEPS_PER_DECLARATION;
    let donated: usize = steps.iter().filter_map(|step| Some(step.as_kind::<AddFunction>()?.instruction.len())).sum();
    let has_room =
        donated == 0 || declared < 2 * allowed && donated < FREE_INSTRUCTIONS + INSTRUCTIONS_PER_STEP * steps.len();
    // Kinds that were asked for by name need leave no room for others.
    (has_room || !fz.settings.only.is_empty()).then(|| allowed.saturating_sub(declared))
}

/// A function that the recipient has gained.
#[derive(Clone, Copy)]
struct Donated {
    id: Id,
    /// Its instructions, with all calls inlined.
    size: usize,
    /// The most instructions that a call executes, if it is livesafe.
    work: u64,
}

/// One donor on its way into the recipient. The maps go from the donor's ids, to `None` for what is left out.
struct Donation<'f, 's> {
    fz: &'f mut Fuzzer<'s>,
    donor: &'s Module,
    off_limits: Option<OffLimits>,
    /// Cleared for good by the first function that cannot be made livesafe, since later ones may call it.
    is_livesafe: bool,
    /// Whether global variables may become `Private` ones, or all become local.
    keeps_globals: bool,
    /// Whether the recipient has only fragment shaders, which may kill and take derivatives.
    is_fragment: bool,
    glsl: Option<Id>,
    /// The length of the run from which on only indispensable declarations are made.
    thrifty_from: usize,
    types: FxHashMap<Id, Option<Id>>,
    private_variables: FxHashMap<Id, Id>,
    functions: FxHashMap<Id, Option<Donated>>,
}

impl<'f, 's> Donation<'f, 's> {
    fn new(fz: &'f mut Fuzzer<'s>, donor: &'s Module, spare_declarations: usize) -> Self {
        let livesafe = fz.chance("livesafe", 50..=80);
        let is_fragment = fz.is_shader_of(ExecutionModel::Fragment);

        Donation {
            is_livesafe: fz.roll(livesafe),
            keeps_globals: fz.coin(),
            is_fragment,
            glsl: fz.glsl_import(),
            thrifty_from: fz.steps().len() + spare_declarations,
            types: FxHashMap::default(),
            private_variables: FxHashMap::default(),
            functions: FxHashMap::default(),
            off_limits: OffLimits::of(donor),
            fz,
            donor,
        }
    }

    fn is_thrifty(&self) -> bool {
        self.fz.steps().len() >= self.thrifty_from
    }

    fn some_call_tree(&mut self) {
        let entry = self.donor.entry_points().next().and_then(|entry| self.donor.function(entry.function));
        if let Some(root) = entry.filter(|_| self.fz.coin()).or_else(|| self.fz.pick(self.donor.functions())) {
            self.call_tree(root, MAX_CALL_DEPTH, &mut { MAX_DONATION_SIZE });
        }
    }

    /// Donates callees first, for as long as there is `room` for their instructions.
    fn call_tree(&mut self, function: Function, depth: usize, room: &mut usize) {
        let (donor, id) = (self.donor, self.donor.function_id(function));
        let summary = donor.summary(function);
        let is_closed = self.off_limits.as_ref().is_some_and(|limits| limits.is_closed(function));
        if is_closed || !(1..=*room).contains(&summary.size) || depth == 0 || self.functions.contains_key(&id) {
            return;
        }
        *room -= summary.size;
        // Until it is whole it counts as left out, which cuts any recursion.
        self.functions.insert(id, None);
        for &callee in &summary.calls {
            self.call_tree(callee, depth - 1, room);
        }
        let mut donated = Body::donate(self, function);
        if donated.is_none() && std::mem::take(&mut self.is_livesafe) {
            donated = Body::donate(self, function);
        }
        self.functions.insert(id, donated);
    }
}
