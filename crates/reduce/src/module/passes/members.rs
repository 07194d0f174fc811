//! Removes members of structs.

use ir::{Id, Inst, Module, Op, Type, Use};
use rustc_hash::FxHashSet;

use super::{Pass, Site};

/// A member that nothing selects goes. The others keep their offsets. The choice is its index.
pub(super) const DROP_MEMBER: Pass = Pass {
    list: |module, _| {
        let structs = module.globals().filter(|&inst| module.op(inst) == Op::TypeStruct);
        // From the last member down, so that a cut leaves the indices of the next ones as they are.
        structs
            .flat_map(|inst| (0..module.operands(inst).len() as u32).rev().map(move |choice| Site { inst, choice }))
            .collect()
    },
    cut: |editor, Site { inst, choice: member }| {
        let ty = editor.result(inst).filter(|_| editor.operands(inst).len() > 1)?;
        (!is_named_as_operand(editor, ty)).then_some(())?;
        let selections = selections(editor, ty);
        selections.iter().all(|selection| selection.member != member).then_some(())?;
        for Selection { at, member } in selections.into_iter().filter(|selection| selection.member > member) {
            match editor.id_operand(at.inst, at.index) {
                Some(index) => {
                    let index_type = editor.type_of(index)?;
                    let lower = editor.scalar(index_type, u64::from(member - 1))?;
                    editor.set_use(at, lower);
                }
                None => editor.edit(at.inst, |copy| copy.operands[at.index] -= 1),
            }
        }
        let is_of_member = |op| matches!(op, Op::MemberDecorate | Op::MemberDecorateString | Op::MemberName);
        for note in
            editor.annotations(ty).map(|at| at.inst).filter(|&note| is_of_member(editor.op(note))).collect::<Vec<_>>()
        {
            match editor.operands(note)[1] {
                index if index == member => editor.remove(note),
                index if index > member => editor.edit(note, |copy| copy.operands[1] -= 1),
                _ => {}
            }
        }
        for listing in builders(editor, ty).chain([inst]).collect::<Vec<_>>() {
            editor.edit(listing, |copy| _ = copy.operands.remove(member as usize));
        }
        Some(())
    },
    mostly_succeeds: true,
};

/// Whether an instruction such as an untyped access chain names the type, or one that holds it. It may count on the
/// members in a way that neither this pass nor the verifier follows.
fn is_named_as_operand(module: &Module, ty: Id) -> bool {
    let (mut pending, mut seen) = (vec![ty], FxHashSet::default());
    while let Some(ty) = pending.pop() {
        for user in module.users(ty).filter(|&user| !module.is_non_semantic(user)) {
            match module.op(user) {
                Op::TypeArray | Op::TypeRuntimeArray | Op::TypeStruct => {
                    pending.extend(module.result(user).filter(|&whole| seen.insert(whole)));
                }
                op if op.is_type() => {}
                _ => return true,
            }
        }
    }
    false
}

/// An operand, literal or constant, that picks a member.
struct Selection {
    at: Use,
    member: u32,
}

/// The instructions that list a value for each member.
fn builders(module: &Module, ty: Id) -> impl Iterator<Item = Inst> {
    let builds = |op| matches!(op, Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite);
    module.with_result_type(ty).filter(move |&inst| builds(module.op(inst)))
}

fn selections(module: &Module, structure: Id) -> Vec<Selection> {
    let mut found = Vec::new();
    for inst in module.functions().iter().flat_map(|&function| module.function_body(function)) {
        let Some((mut ty, first)) = path_start(module, inst) else { continue };
        for index in first..module.operands(inst).len() {
            let word = module.operands(inst)[index];
            let part = module.id_operand(inst, index).map_or(Some(word.into()), |id| module.constant_bits(id));
            let member = part.unwrap_or_default() as u32;
            if ty == structure {
                found.push(Selection { at: Use { inst, index }, member });
            }
            ty = module.element_type(ty).or_else(|| module.part_type(ty, member)).unwrap_or_default();
        }
    }
    found
}

/// The type that an instruction's indices walk into, and the place of the first among its operands.
fn path_start(module: &Module, inst: Inst) -> Option<(Id, usize)> {
    let pointee = |base| match module.ty_of(base) {
        Type::Pointer { pointee, .. } => Some(pointee),
        _ => None,
    };
    match (module.op(inst), module.ids(inst)) {
        (Op::AccessChain | Op::InBoundsAccessChain | Op::ArrayLength, &[base, ..]) => Some((pointee(base)?, 1)),
        (Op::PtrAccessChain | Op::InBoundsPtrAccessChain, &[base, _element, ..]) => Some((pointee(base)?, 2)),
        (Op::CompositeExtract, &[composite, ..]) => Some((module.type_of(composite)?, 1)),
        (Op::CompositeInsert, &[_object, composite, ..]) => Some((module.type_of(composite)?, 2)),
        _ => None,
    }
}
