//! Guards the instructions that the verifier cannot judge, because they are newer than its tables. A cut may remove
//! one. Otherwise it must leave it as it is, with all that it may refer to.

use ir::{Id, Inst, Module, Section};
use rustc_hash::{FxHashMap, FxHashSet};

/// `after` is a clone of `before` that was cut, so the two share their handles.
pub(super) fn is_undisturbed(before: &Module, after: &Module) -> bool {
    // Only renumbering lowers the bound, and it sees to this itself.
    if !before.may_hold_unknown() || after.bound() < before.bound() {
        return true;
    }
    let is_same = |inst: Inst| {
        inst.index() < before.age() && after.exists(inst) && before.instruction(inst) == after.instruction(inst)
    };
    let mut unjudged = ir::verify::excused(after);
    after.for_each_inst(|inst| {
        if named_by(after, inst).any(|id| after.def(id).is_none()) {
            unjudged.push(inst);
        }
    });
    let were_unjudged: FxHashSet<Inst> = ir::verify::excused(before).into_iter().collect();
    let was_unjudged =
        |inst| were_unjudged.contains(&inst) || named_by(before, inst).any(|id| before.def(id).is_none());
    if !unjudged.iter().all(|&inst| is_same(inst) && was_unjudged(inst)) {
        return false;
    }

    let hidden = hidden_definitions(before);
    let (mut pending, mut seen) = (unjudged.clone(), FxHashSet::default());
    while let Some(user) = pending.pop() {
        for id in named_by(before, user).chain(before.possible_ids(user)) {
            let Some(def) = before.def(id).or_else(|| hidden.get(&id).copied()) else { continue };
            let is_kept = match before.block_of(def).map(|block| before.block_function(block)) {
                // A word that seems to name a value of another function is a literal.
                Some(home) if before.function_of(user).is_some_and(|using| using != home) => true,
                Some(_) => {
                    after.exists(def)
                        && before.result_type(def) == after.result_type(def)
                        && (comes_first(after, def, user) || !comes_first(before, def, user))
                }
                None => {
                    pending.extend(seen.insert(def).then_some(def));
                    is_same(def)
                }
            };
            if !is_kept {
                return false;
            }
        }
    }
    // Any of these may be what enables it.
    let mut enablers = before.section(Section::Capabilities).chain(before.section(Section::Extensions));
    unjudged.is_empty() || enablers.all(is_same)
}

fn named_by(module: &Module, inst: Inst) -> impl Iterator<Item = Id> {
    module.result_type(inst).into_iter().chain(module.id_operands(inst).map(|(_, id)| id))
}

/// For each id without a definition, the first unknown instruction that has it where a result would be.
fn hidden_definitions(module: &Module) -> FxHashMap<Id, Inst> {
    let mut found = FxHashMap::default();
    module.for_each_inst(|inst| {
        if !module.op(inst).is_known() {
            module.ids(inst).iter().take(2).for_each(|&id| _ = found.entry(id).or_insert(inst));
        }
    });
    found
}

fn comes_first(module: &Module, def: Inst, user: Inst) -> bool {
    match (module.block_of(def), module.block_of(user)) {
        (Some(home), Some(using)) if home == using => module.precedes(def, user),
        (Some(home), Some(using)) => module.dominates(home, using),
        _ => false,
    }
}
