//! Takes a value straight to the output.
//!
//! A wrong value often reaches the output through branches, loops and memory, none of which can go by itself.

use ir::{Id, Inst, Instruction, Module, Op, Place, Type};
use rustc_hash::FxHashSet;
use spirv::{Capability, StorageClass};

use super::values::{distinct_constant, negative_constant};
use super::{Editor, Pass, Scope, Site};

/// The value goes where the result went.
const IN_PLACE: u32 = 0;
/// It is added atomically to the first element, so that invocations need not work out an index each.
const AT_START: u32 = 1;
/// Added to either, it makes the stand-ins negative.
const NEGATIVE: u32 = 2;

/// A function does nothing but compute one value, from constants and inputs, and store it where it stored a result.
pub(super) const SHORTCUT: Pass = Pass {
    list: |module, scope| {
        let is_computed = |&inst: &Inst| {
            let ty = module.result_type(inst).map(|ty| module.lane_ty(ty));
            ty.is_some_and(Type::is_scalar) && !matches!(module.op(inst), Op::Load | Op::Phi)
        };
        let values = scope.code_backwards(module).filter(|_| scope == Scope::DefinedModule).filter(is_computed);
        let choices = [AT_START, IN_PLACE, AT_START | NEGATIVE, IN_PLACE | NEGATIVE];
        values.flat_map(|inst| choices.map(|choice| Site { inst, choice })).collect()
    },
    cut: |editor, site| {
        let function = editor.function_of(site.inst).filter(|&function| !editor.is_rewired(function))?;
        let store = editor.function_body(function).filter(|&inst| writes_output(editor, inst)).last()?;
        let (pointer, ty) = pointer_and_value(editor, store).and_then(|(to, old)| Some((to, editor.type_of(old)?)))?;
        let entry = editor.entry_block(function).filter(|_| editor.ty(editor.return_type(function)) == Type::Void)?;
        let value = editor.result(site.inst).filter(|_| editor.lane_ty(ty).is_scalar() && site.inst != store)?;

        if site.choice & AT_START != 0 {
            add_to_first_element(editor, store)?;
        }
        let stored = stored_operand(editor, store);
        let mut kept = FxHashSet::default();
        keep_sources(editor, pointer, &mut kept, |editor, id| editor.type_of(id).and_then(|ty| editor.plain_value(ty)));
        let stand_in = if site.choice & NEGATIVE != 0 { negative_constant } else { distinct_constant };
        keep_sources(editor, value, &mut kept, stand_in);
        kept.remove(&store);
        let moved: Vec<Inst> =
            editor.function_body(function).filter(|inst| kept.contains(inst)).chain([store]).collect();
        let exit = editor.terminator(entry);
        let dropped: Vec<Inst> = editor.body(entry).filter(|&inst| inst != exit && !moved.contains(&inst)).collect();
        editor.replace(exit, Instruction::new(Op::Return, ()));
        editor.note_rewired(function);
        moved.into_iter().for_each(|inst| editor.move_to(inst, Place::Before(exit)));
        if let Some(converted) = convert(editor, value, ty, store) {
            editor.set_use(ir::Use { inst: store, index: stored }, converted);
        }
        dropped.into_iter().rev().for_each(|inst| editor.erase_with_users(inst));
        Some(())
    },
    mostly_succeeds: false,
};

fn stored_operand(module: &Module, store: Inst) -> usize {
    if module.op(store) == Op::Store { 1 } else { 3 }
}

fn pointer_and_value(module: &Module, store: Inst) -> Option<(Id, Id)> {
    let operands = module.ids(store);
    Some((*operands.first()?, *operands.get(stored_operand(module, store))?))
}

fn add_to_first_element(editor: &mut Editor, store: Inst) -> Option<()> {
    let (pointer, value) = pointer_and_value(editor, store)?;
    let (chain, ty) = (editor.def_if(pointer, Op::AccessChain)?, editor.type_of(value)?);
    let indices = editor.id_operands(chain).skip(1).filter(|&(_, id)| !editor.is_global(id));
    let varying: Vec<ir::Use> = indices.map(|(index, _)| ir::Use { inst: chain, index }).collect();
    let is_in_buffer = matches!(
        editor.ty_of(pointer),
        Type::Pointer { class: StorageClass::StorageBuffer | StorageClass::Uniform, .. }
    );
    // Under Vulkan's memory model the device scope takes a further capability.
    let fits = is_in_buffer
        && matches!(editor.ty(ty), Type::Int { width: 32, .. })
        && !editor.has_capability(Capability::VulkanMemoryModel);
    (fits && !varying.is_empty()).then_some(())?;
    let (zero, device) = (editor.scalar(ty, 0)?, editor.scalar(ty, spirv::Scope::Device as u64)?);
    let result = editor.result(store).or_else(|| editor.fresh_id())?;
    varying.into_iter().for_each(|at| editor.set_use(at, zero));
    editor.replace(store, Instruction::value(Op::AtomicIAdd, ty, result, (pointer, device, zero, value)));
    Some(())
}

/// Whether the instruction stores to a buffer or a stage output, atomically or not.
fn writes_output(module: &Module, inst: Inst) -> bool {
    let op = module.op(inst);
    let writes = op == Op::Store || op.class() == ir::grammar::Class::Atomic && op != Op::AtomicLoad;
    writes && !accesses_scratch(module, inst)
}

fn accesses_scratch(module: &Module, access: Inst) -> bool {
    use StorageClass::{Function, Private, Workgroup};
    let &[pointer, ..] = module.ids(access) else { return false };
    matches!(module.ty_of(pointer), Type::Pointer { class: Function | Private | Workgroup, .. })
}

/// Adds the instructions that compute `id` to `kept`. What came through a phi or a variable gets a stand-in.
fn keep_sources(editor: &mut Editor, id: Id, kept: &mut FxHashSet<Inst>, stand_in: fn(&mut Editor, Id) -> Option<Id>) {
    let mut pending = vec![id];
    while let Some(id) = pending.pop() {
        let Some(inst) = editor.def(id).filter(|&inst| editor.block_of(inst).is_some()) else { continue };
        let op = editor.op(inst);
        if op == Op::Phi || op == Op::Load && accesses_scratch(editor, inst) {
            if let Some(other) = stand_in(editor, id) {
                editor.replace_uses(id, other);
            }
        } else if kept.insert(inst) {
            pending.extend(editor.id_operands(inst).map(|(_, operand)| operand));
        }
    }
}

/// A value of the scalar or vector type `ty` that depends on `value`, computed before `site`.
fn convert(editor: &mut Editor, value: Id, ty: Id, site: Inst) -> Option<Id> {
    let emit = |editor: &mut Editor, op, ty, operands: &[u32]| {
        let id = editor.fresh_id()?;
        editor.insert_before(site, Instruction::value(op, ty, id, operands));
        Some(id)
    };
    let from_type = editor.type_of(value)?;
    if from_type == ty {
        return Some(value);
    }
    let ((from, from_count), (to, to_count)) = (editor.lanes(from_type), editor.lanes(ty));
    let lane = if from_count == 1 { value } else { emit(editor, Op::CompositeExtract, from, &[value.0, 0])? };
    let converted = match (editor.ty(from), editor.ty(to)) {
        _ if from == to => lane,
        (Type::Bool, to_type) => {
            let one = if matches!(to_type, Type::Float { .. }) { 1_f32.to_bits() } else { 1 };
            let (one, zero) = (editor.scalar(to, one.into())?, editor.scalar(to, 0)?);
            emit(editor, Op::Select, to, &[lane.0, one.0, zero.0])?
        }
        // A conversion of the other signedness could bring a bug of its own into the case.
        (Type::Int { signed, .. }, Type::Float { .. }) => {
            emit(editor, if signed { Op::ConvertSToF } else { Op::ConvertUToF }, to, &[lane.0])?
        }
        _ => emit(editor, Op::Bitcast, to, &[lane.0])?,
    };
    if to_count == 1 {
        Some(converted)
    } else {
        emit(editor, Op::CompositeConstruct, ty, &vec![converted.0; to_count as usize])
    }
}
