//! The values that a synonym may be made from, and how far the resulting fact can be trusted.
//!
//! A value that merely may be undefined needs no care here: its copy is undefined in just the same cases.

use ir::{Contains, Id, Inst, Op};
use spirv::{Capability, Decoration};

use super::is_composite_constant;
use super::limits::MAX_INDICES;
use crate::facts::Data;
use crate::fuzzer::Fuzzer;
use crate::outcome::{OrRefuse, require};
use crate::{Check, Context, Hazards};

/// The type of a value that a new instruction before `site` takes as an operand.
#[inline]
pub(crate) fn operand(cx: &Context, value: Id, site: Inst, hazards: &mut Hazards) -> Check<Id> {
    let ty = cx.operand_type(value, site)?;
    let op = cx.op_of(value);
    if matches!(op, Op::Variable | Op::UntypedVariableKHR) || is_composite_constant(op) {
        let function = cx.function_around(site)?;
        cx.check_static_use(value, function, hazards)?;
        let is_used_here = || cx.users(value).any(|user| cx.function_of(user) == Some(function));
        hazards.when(cx.has_decoration(value, Decoration::BuiltIn) && !is_used_here(), "it adds a use of a built-in");
    }
    let is_whole_block = cx.pointer(value).is_some_and(|it| cx.type_contains(it.pointee, Contains::BUILT_IN));
    hazards.when(is_whole_block, "it may count as a use of every built-in of a block");
    Ok(ty)
}

/// The same, for the kinds that also accept an earlier value of an unreachable block.
pub(crate) fn earlier_operand(cx: &Context, value: Id, site: Inst, hazards: &mut Hazards) -> Check<Id> {
    match cx.def(value) {
        Some(def) if cx.block_of(def) == cx.block_of(site) && cx.precedes(def, site) => {
            cx.require_unrounded(value)?;
            cx.value_type(value).or_refuse("an operand is not an available value")
        }
        _ => operand(cx, value, site, hazards),
    }
}

/// The rules for a composite type that is built, taken apart or passed through a phi.
#[inline]
pub(crate) fn check_composite_type(cx: &Context, ty: Id, hazards: &mut Hazards) -> Check {
    require(cx.ty(ty).is_composite(), "the type is not a composite")?;
    cx.require_full_support(ty)?;
    hazards.when(cx.type_contains(ty, Contains::OPAQUE), "images and samplers may not be moved about");
    hazards.when(
        cx.type_contains(ty, Contains::LOGICAL_POINTER) && !cx.has_capability(Capability::Addresses),
        "a composite may not hold a logical pointer",
    );
    Ok(())
}

/// The type of the part of `ty` that the indices of an extraction or insertion select.
pub(crate) fn selected_type(cx: &Context, ty: Id, path: &[u32]) -> Check<Id> {
    require((1..=MAX_INDICES).contains(&path.len()), "there must be from 1 to 255 indices")?;
    cx.walk_type(ty, path).or_refuse("the indices lead to no part")
}

/// Notes that a fact about a copy of `source`, made before `site`, would be false.
#[inline]
pub(crate) fn check_copy_of(cx: &Context, source: Id, site: Inst, hazards: &mut Hazards) {
    hazards.when(
        cx.op_of(source) == Op::Undef && cx.can_have_synonym(source) && cx.inst_may_run(site),
        "it equates a value with OpUndef, which may differ at each use",
    );
}

/// Whether two uses of the id may see different values, now or after a later step.
pub(crate) fn is_unsteady(cx: &Context, id: Id) -> bool {
    cx.op_of(id) == Op::Undef || cx.is_irrelevant(id)
}

/// Records a synonym as spirv-fuzz does, remembering whether it can be relied on.
#[inline]
pub(crate) fn record<'a>(cx: &mut Context, a: impl Into<Data<'a>>, b: impl Into<Data<'a>>, is_sound: bool) {
    if is_sound { cx.record_synonym(a, b) } else { cx.facts.record_doubtful_synonym(&cx.module, a, b) }
}

/// Whether `source` keeps its bits when it is moved into or out of a composite of type `ty`.
#[inline]
pub(crate) fn is_copied_exactly(cx: &Context, source: Id, ty: Id) -> bool {
    cx.op_of(source) != Op::Undef && !cx.type_contains(ty, Contains::RELAXED_PRECISION)
}

/// Whether a pass should pick the id as a source: it yields a sound fact, or is free to be replaced.
#[inline]
pub(crate) fn is_good_source(cx: &Context, id: Id) -> bool {
    cx.op_of(id) != Op::Undef && (cx.can_have_synonym(id) || cx.is_irrelevant(id))
}

/// Whether a pass should build or take apart values of this type.
#[inline]
pub(crate) fn is_handy_composite(cx: &Context, ty: Id) -> bool {
    cx.ty(ty).is_composite() && cx.is_handy_type(ty)
}

/// A path of at least one index into a handy composite type, and the type at its end.
pub(crate) fn random_path(fz: &mut Fuzzer, mut ty: Id) -> Option<(Vec<u32>, Id)> {
    let deeper = fz.chance("deeper path", 30..=70);
    let mut path = Vec::new();
    while let Some(count) = fz.part_count(ty).filter(|&count| count > 0 && (path.is_empty() || fz.roll(deeper))) {
        let index = fz.below(count as usize) as u32;
        ty = fz.part_type(ty, index)?;
        path.push(index);
    }
    Some((path, ty))
}
