//! What steps must leave alone, in a module that is newer than the tables.
//!
//! An unknown word may be an id that no use list shows, and an unknown type may allow less than its like. No check can
//! reason about either, so a step that comes near one is a hazard, whatever its kind.

#[cfg(test)]
mod tests;

use ir::grammar::Class;
use ir::{Function, Id, Inst, Module, Op, Parent};
use rustc_hash::FxHashSet;

use crate::Hazards;
use crate::wire::{self, Message};

#[derive(Default)]
pub(crate) struct OffLimits {
    /// No step edits these functions.
    closed: FxHashSet<Function>,
    /// No step names these, nor what a closed function defines.
    ids: FxHashSet<Id>,
}

impl OffLimits {
    /// `None` for a module in which all is known, as nearly all are.
    pub fn of(module: &Module) -> Option<OffLimits> {
        let excused = ir::verify::excused(module);
        if excused.is_empty() {
            return None;
        }
        let (mut limits, mut foreign) = (OffLimits::default(), Vec::new());
        for &inst in &excused {
            match home(module, inst) {
                // It may be convergent, which its opcode does not tell those who call it.
                Some(function) if module.ext_inst(inst).is_some() => limits.closed.extend(module.caller_tree(function)),
                Some(function) => _ = limits.closed.insert(function),
                None => foreign.extend(module.result(inst)),
            }
            module.possible_ids(inst).for_each(|id| limits.note_possible_use(module, inst, id, &mut foreign));
        }
        limits.spread(module, foreign);
        // Only now, since a decorated id does not make its users foreign.
        let decorations = excused.iter().filter(|&&inst| module.op(inst).class() == Class::Annotation);
        limits.ids.extend(decorations.filter_map(|&inst| module.id_operand(inst, 0)));
        for function in limits.closed.clone() {
            // A new signature would edit the calls.
            module.summary(function).calls.iter().for_each(|&callee| limits.fix_signature(module, callee));
        }
        Some(limits)
    }

    fn note_possible_use(&mut self, module: &Module, user: Inst, id: Id, foreign: &mut Vec<Id>) {
        let Some(def) = module.def(id) else { return foreign.push(id) };
        match (module.op(def), home(module, def)) {
            (Op::Function, Some(function)) if module.is_entry_point(id) => self.fix_signature(module, function),
            // It may be called, from stages and with arguments that the call graph does not show.
            (Op::Function, Some(function)) => self.closed.extend(module.call_tree(function)),
            // From outside, only the target of a decoration could be local.
            (_, Some(function)) if home(module, user).is_none() && module.ids(user).first() == Some(&id) => {
                self.closed.insert(function);
            }
            (Op::Variable | Op::UntypedVariableKHR | Op::TypeFunction, None) => foreign.push(id),
            // No step changes any other declaration.
            _ => {}
        }
    }

    /// Adds the ids, the declarations that are built on them, and the functions that use any of those.
    fn spread(&mut self, module: &Module, mut foreign: Vec<Id>) {
        let mut seen = FxHashSet::default();
        while let Some(id) = foreign.pop() {
            if !seen.insert(id) {
                continue;
            }
            for user in module.users(id).chain(module.with_result_type(id)) {
                match home(module, user) {
                    Some(function) => _ = self.closed.insert(function),
                    None if module.is_non_semantic(user) => {}
                    None => foreign.extend(module.result(user)),
                }
            }
        }
        self.ids.extend(seen);
    }

    fn fix_signature(&mut self, module: &Module, function: Function) {
        self.ids.extend(module.onwards(module.function_def(function)).filter_map(|inst| module.result(inst)));
    }

    pub fn is_closed(&self, function: Function) -> bool {
        self.closed.contains(&function)
    }

    pub fn holds(&self, module: &Module, id: Id) -> bool {
        self.ids.contains(&id)
            || module.def(id).and_then(|def| home(module, def)).is_some_and(|function| self.is_closed(function))
    }

    #[cold]
    pub fn check(&self, module: &Module, step: &dyn Message, hazards: &mut Hazards) {
        wire::for_each_id(step, &mut |id, _| {
            hazards.when(self.holds(module, id), "it touches something that is newer than this program");
        });
    }
}

/// The function in which an instruction or a marker stands.
fn home(module: &Module, inst: Inst) -> Option<Function> {
    match module.parent(inst) {
        Parent::MarkerOf(host) => module.function_of(host),
        _ => module.function_of(inst),
    }
}
