//! Cuts to the instructions inside blocks.

use ir::{Id, Inst, Module, Op, Type};

use super::{Editor, Pass, Scope, Site};
use crate::module::editor::{constants_of, ends_block};

/// An instruction goes, and its uses get a zero.
pub(super) const ERASE: Pass = Pass {
    list: |module, scope| {
        let is_flow = |inst| ends_block(module, inst) || matches!(module.op(inst), Op::SelectionMerge | Op::LoopMerge);
        Site::all(scope.code_backwards(module).filter(|&inst| !is_flow(inst)))
    },
    cut: |editor, site| editor.erase(site.inst),
    mostly_succeeds: false,
};

/// Choices of [`FORWARD`] that are no ids.
const DISTINCT: u32 = 0;
const NEGATIVE: u32 = u32::MAX;

/// An instruction goes, and its uses get an earlier value, whose id is the choice, or else a constant other than zero.
pub(super) const FORWARD: Pass = Pass {
    list: |module, scope| {
        let mut sites = Vec::new();
        for inst in scope.code_backwards(module) {
            let Some(id) = module.result(inst).filter(|&id| module.users(id).next().is_some()) else { continue };
            // A zero often hides a wrong result, as in `x + 0` against `x - 0`.
            let constants = if scope == Scope::DefinedModule { &[DISTINCT, NEGATIVE][..] } else { &[] };
            let values = substitutes(module, inst, id).into_iter().map(|id| id.0);
            sites.extend(constants.iter().copied().chain(values).map(|choice| Site { inst, choice }));
        }
        sites
    },
    cut: |editor, site| {
        let id = editor.result(site.inst)?;
        let substitute = match site.choice {
            DISTINCT => distinct_constant(editor, id)?,
            NEGATIVE => negative_constant(editor, id)?,
            other => editor.def(Id(other)).map(|_| Id(other))?,
        };
        editor.replace_uses(id, substitute);
        editor.delete(site.inst);
        Some(())
    },
    mostly_succeeds: false,
};

/// A variable loses its initialiser, a branch its weights, a task its payload, or a load or store of a variable its
/// memory operands.
pub(super) const DROP_OPTIONAL_OPERANDS: Pass = Pass {
    list: |module, scope| {
        let required = |inst| match (module.op(inst), module.ids(inst)) {
            (Op::Variable, _) => Some(1),
            (Op::BranchConditional | Op::EmitMeshTasksEXT, _) => Some(3),
            (op @ (Op::Load | Op::Store), &[pointer, ..]) if module.op_of(pointer) == Op::Variable => {
                (scope == Scope::Module).then_some(if op == Op::Load { 1 } else { 2 })
            }
            _ => None,
        };
        let sites = scope.code_backwards(module).chain(module.globals());
        let sites = sites.filter_map(|inst| Some(Site { inst, choice: required(inst)? }));
        sites.filter(|site| module.operands(site.inst).len() > site.choice as usize).collect()
    },
    cut: |editor, site| {
        editor.edit(site.inst, |copy| copy.operands.truncate(site.choice as usize));
        Some(())
    },
    mostly_succeeds: true,
};

/// How far back a substitute is looked for, in instructions.
const REACH: usize = 200;

/// The value last stored where a load reads, the operands, and the nearest earlier value, if they have the same type.
fn substitutes(module: &Module, inst: Inst, id: Id) -> Vec<Id> {
    let earlier = || earlier_instructions(module, inst).take(REACH);
    let fits = |&other: &Id| {
        other != id
            && module.value_type(other) == module.type_of(id)
            && module.uses(id).all(|at| module.is_available_at_use(other, at))
    };
    let source = module.ids(inst).first().filter(|_| module.op(inst) == Op::Load);
    let stored_there = |store| match (module.op(store), module.ids(store)) {
        (Op::Store, [pointer, value, ..]) if Some(pointer) == source => Some(*value),
        _ => None,
    };
    let stored = earlier().find_map(stored_there).filter(fits);
    let operands = module.id_operands(inst).map(|(_, operand)| operand).filter(fits).take(3);
    let nearest = earlier().filter_map(|other| module.result(other)).find(fits);
    let mut found = Vec::new();
    for other in stored.into_iter().chain(operands).chain(nearest) {
        if !found.contains(&other) {
            found.push(other);
        }
    }
    found
}

/// The instructions that dominate `inst`, nearest first.
fn earlier_instructions(module: &Module, inst: Inst) -> impl Iterator<Item = Inst> {
    let before = move |&inst: &Inst| {
        module.previous(inst).or_else(|| module.last_inst(module.immediate_dominator(module.block_of(inst)?)?))
    };
    std::iter::successors(Some(inst), before).skip(1)
}

/// A constant of the type of `id` that is not zero, and that no user of `id` has as another operand.
pub(super) fn distinct_constant(editor: &mut Editor, id: Id) -> Option<Id> {
    let ty = editor.type_of(id)?;
    let beside: Vec<Id> = editor.users(id).flat_map(|user| editor.id_operands(user)).map(|(_, other)| other).collect();
    let is_zero = |constant| editor.op_of(constant) == Op::ConstantNull || editor.constant_bits(constant) == Some(0);
    let existing = constants_of(editor, ty).filter(|&constant| !is_zero(constant) && !beside.contains(&constant));
    let existing = existing.filter(|&constant| editor.constant_bits(constant) != Some(1)).last();
    let (lane, count) = editor.lanes(ty);
    let bits = match editor.ty(lane) {
        Type::Bool if count == 1 => return editor.global(Op::ConstantTrue, ty, ()),
        _ if existing.is_some() => return existing,
        Type::Int { .. } => [3, 5],
        Type::Float { width: 32, .. } => [0.75_f32, 0.125].map(|value| value.to_bits().into()),
        _ => return None,
    };
    let is_first_taken = constants_of(editor, ty).any(|constant| !is_zero(constant) && beside.contains(&constant));
    splat(editor, ty, bits[usize::from(is_first_taken)])
}

/// The same with the top bit set, which a fault of signedness needs to show.
pub(super) fn negative_constant(editor: &mut Editor, id: Id) -> Option<Id> {
    let ty = editor.type_of(id)?;
    match editor.lane_ty(ty) {
        Type::Int { width: 32 | 64, .. } => splat(editor, ty, (-3_i64).cast_unsigned()),
        Type::Float { width: 32, .. } => splat(editor, ty, (-3_f32).to_bits().into()),
        _ => distinct_constant(editor, id),
    }
}

fn splat(editor: &mut Editor, ty: Id, bits: u64) -> Option<Id> {
    let (lane, count) = editor.lanes(ty);
    let scalar = editor.scalar(lane, bits)?;
    if count == 1 { Some(scalar) } else { editor.global(Op::ConstantComposite, ty, &vec![scalar; count as usize]) }
}
