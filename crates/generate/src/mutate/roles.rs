//! What each operand may become. An instruction or an operand that is not named here is taken to have a duty.

use ir::grammar::{Class as OpClass, ExtSet};
use ir::{Contains, Inst, Module, Type, Use};

use crate::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// Any value of its type.
    Value,
    /// An index or a shift.
    Below(u32),
    Divisor,
    /// It stays, but what it is computed from may change: the interpreter sees if that goes wrong.
    Kept,
    /// It must keep its value.
    Duty,
}

/// Whether it is or holds a pointer, an image or the like.
pub(super) fn is_handle(module: &Module, id: Id) -> bool {
    module.value_type(id).is_some_and(|ty| module.type_contains(ty, Contains::POINTER | Contains::OPAQUE))
}

pub(super) fn class_of(module: &Module, pointer: Id) -> Option<StorageClass> {
    module.pointer_class(module.type_of(pointer)?)
}

pub(super) fn is_chain(op: Op) -> bool {
    matches!(op, Op::AccessChain | Op::InBoundsAccessChain)
}

/// The pointer that a series of access chains and copies starts from.
pub(super) fn root(module: &Module, pointer: Id) -> Id {
    let base = |&id: &Id| {
        let def = module.def(id).filter(|&def| is_chain(module.op(def)) || module.op(def) == Op::CopyObject)?;
        module.ids(def).first().copied()
    };
    // Unreachable code may have a cycle.
    std::iter::successors(Some(pointer), base).take(module.age()).last().unwrap_or(pointer)
}

/// Whether it only computes data from data, in one invocation.
pub(super) fn is_pure(module: &Module, inst: Inst) -> bool {
    use OpClass::*;
    let computes = match module.ext_inst(inst) {
        Some((set, _)) => set == ExtSet::GlslStd450,
        None => matches!(module.op(inst).class(), Arithmetic | Bit | RelationalAndLogical | Conversion | Composite),
    };
    computes && !touches_handle(module, inst)
}

fn touches_handle(module: &Module, inst: Inst) -> bool {
    module.id_operands(inst).map(|(_, id)| id).chain(module.result(inst)).any(|id| is_handle(module, id))
}

/// Whether it may run more often or less often than it did, with operands as their roles allow.
pub(super) fn is_understood(module: &Module, inst: Inst) -> bool {
    let (op, ids) = (module.op(inst), module.ids(inst));
    let is_pointer = |id| module.type_of(id).is_some_and(|ty| module.type_contains(ty, Contains::POINTER));
    match op {
        Op::Variable | Op::Undef | Op::Nop | Op::ArrayLength | Op::CopyMemory | Op::ImageTexelPointer => true,
        Op::Branch | Op::BranchConditional | Op::Switch | Op::SelectionMerge | Op::LoopMerge | Op::Return => true,
        Op::Kill | Op::TerminateInvocation | Op::DemoteToHelperInvocation | Op::Unreachable => true,
        Op::AccessChain | Op::InBoundsAccessChain => true,
        Op::Phi | Op::ReturnValue => !touches_handle(module, inst),
        Op::Load => !module.result(inst).is_some_and(is_pointer),
        Op::Store => {
            matches!(*ids, [pointer, value, ..] if !is_handle(module, value) && !is_stage_control(module, pointer))
        }
        Op::FunctionCall => module.called_function(inst).and_then(|callee| module.entry_block(callee)).is_some(),
        _ => match op.class() {
            OpClass::Derivative | OpClass::Atomic => true,
            OpClass::Image => op <= Op::ImageSparseRead,
            OpClass::NonUniform => op <= Op::GroupNonUniformQuadSwap,
            _ => is_pure(module, inst) || module.is_non_semantic(inst),
        },
    }
}

/// Every built-in output but the position has rules for its value.
fn is_stage_control(module: &Module, pointer: Id) -> bool {
    let Type::Pointer { class: StorageClass::Output, pointee } = module.ty_of(pointer) else {
        return class_of(module, pointer) == Some(StorageClass::Output);
    };
    let root = root(module, pointer);
    let contents = module.def(root).and_then(|def| module.variable_contents(def));
    let is_built_in = module.has_decoration(root, Decoration::BuiltIn)
        || contents.is_none_or(|(_, ty)| module.type_contains(ty, Contains::BUILT_IN));
    is_built_in && module.lanes(pointee).1 != 4
}

/// For an instruction that [is understood](is_understood). If the module `keeps_addresses`, each index is a duty.
pub(super) fn role(module: &Module, Use { inst, index }: Use, keeps_addresses: bool) -> Role {
    let (op, ids) = (module.op(inst), module.ids(inst));
    let (Some(&first), Some(&operand)) = (ids.first(), ids.get(index)) else { return Role::Duty };
    if module.value_type(operand).is_none() || is_handle(module, operand) || module.is_non_semantic(inst) {
        return Role::Kept;
    }
    let lane = |id| module.lane_ty(module.type_of(id).unwrap_or_default());
    let value_if = |is_value| if is_value { Role::Value } else { Role::Duty };
    match (op, index) {
        _ if is_chain(op) && keeps_addresses => Role::Duty,
        _ if is_chain(op) => index_role(module, inst, index).unwrap_or(Role::Duty),
        (Op::UDiv | Op::SDiv | Op::UMod | Op::SMod | Op::SRem, 1) => Role::Divisor,
        (Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic, 1) => {
            lane(first).width().map_or(Role::Kept, Role::Below)
        }
        (Op::VectorExtractDynamic, 1) | (Op::VectorInsertDynamic, 2) => {
            module.type_of(first).and_then(|ty| module.part_count(ty)).map_or(Role::Kept, Role::Below)
        }
        (Op::BitFieldInsert, 2..) | (Op::BitFieldSExtract | Op::BitFieldUExtract, 1..) | (Op::Variable, _) => {
            Role::Kept
        }
        (Op::Store, 1) | (Op::ImageWrite, 2) | (Op::Phi | Op::FunctionCall | Op::ReturnValue, _) => Role::Value,
        (Op::BranchConditional | Op::Switch, 0) => Role::Value,
        (Op::AtomicCompareExchange, _) => value_if(index > 3),
        (Op::GroupNonUniformInverseBallot, _) => Role::Duty,
        (_, 2) if (Op::GroupNonUniformShuffle..=Op::GroupNonUniformShuffleDown).contains(&op) => Role::Kept,
        _ => match op.class() {
            OpClass::Derivative => Role::Value,
            OpClass::Atomic => value_if(index > 2),
            // The value is the first id after the scope.
            OpClass::NonUniform => value_if(module.id_operands(inst).nth(1).is_some_and(|(at, _)| at == index)),
            // These are a coordinate and a depth. An integer coordinate is an address.
            OpClass::Image if index <= 2 && matches!(lane(operand), Type::Float { .. }) => Role::Value,
            OpClass::Image if index == 1 && !keeps_addresses => Role::Kept,
            _ => value_if(is_pure(module, inst)),
        },
    }
}

/// The type that an index of an access chain selects in.
pub(super) fn container(module: &Module, chain: Inst, index: usize) -> Option<Id> {
    let (&base, earlier) = module.ids(chain).get(..index)?.split_first()?;
    let Type::Pointer { pointee, .. } = module.ty_of(base) else { return None };
    earlier.iter().try_fold(pointee, |ty, &index| module.indexed_type(ty, index))
}

/// `None` for descriptors, push constants and the stage's interface, whose indices must be uniform or have other rules.
fn index_role(module: &Module, chain: Inst, index: usize) -> Option<Role> {
    use StorageClass::*;
    let &base = module.ids(chain).first()?;
    let (class, ty) = (class_of(module, base)?, container(module, chain, index)?);
    let is_memory = matches!(class, Function | Private | Workgroup | Uniform | StorageBuffer);
    match module.ty(ty) {
        Type::Struct { .. } => Some(Role::Kept),
        _ if !is_memory || module.type_contains(ty, Contains::BLOCK | Contains::OPAQUE) => None,
        _ => Some(module.part_count(ty).map_or(Role::Kept, Role::Below)),
    }
}
