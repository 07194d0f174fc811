//! Whether live code may really call a function. With any defined arguments, and any defined contents
//! of irrelevant variables, a call must have no outside effect, no undefined behaviour, no convergent
//! operation and bounded work.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::GlslStd450Op;

use super::limiters::MAX_LOOP_LIMIT;
use crate::rules::effects::is_pure;
use crate::steps::prelude::*;

/// The most instructions that one call may execute.
pub(super) const MAX_WORK: u64 = 100_000;
const MAX_CALL_DEPTH: usize = 32;

/// Judges a valid function whose limiters are in place, and in which no instruction runs more than `repeats` times.
pub(super) fn audit(cx: &Context, function: Function, defined_variables: &[Id], repeats: u64, hazards: &mut Hazards) {
    let mut undefined: Vec<Use> = Vec::new();
    let (mut work, mut known_work) = (0u64, FxHashMap::default());
    for parameter in cx.parameters(function) {
        hazards.when(!is_harmless_type(cx, parameter), OTHER_MEMORY);
    }
    for inst in cx.blocks(function).filter(|&block| cx.is_reachable(block)).flat_map(|block| cx.body(block)) {
        hazards.when(!has_no_outside_effect(cx, inst), "an instruction may have an outside effect or be convergent");
        hazards.when(!is_harmless_type(cx, inst), OTHER_MEMORY);
        hazards.when(may_trap(cx, inst), "an unguarded operand may cause undefined behaviour");
        for (index, id) in cx.id_operands(inst) {
            let is_defined = match cx.op_of(id) {
                Op::Variable | Op::UntypedVariableKHR if cx.is_global(id) => {
                    let is_private = cx.pointer(id).is_some_and(Pointer::is_invocation_private);
                    hazards.when(!is_private || !cx.facts.is_pointee_irrelevant(id), OTHER_MEMORY);
                    defined_variables.binary_search(&id).is_ok()
                }
                Op::Constant => true,
                op if op.is_constant() || op == Op::Undef => {
                    hazards
                        .when(cx.type_of(id).is_some_and(|ty| cx.type_contains(ty, Contains::POINTER)), OTHER_MEMORY);
                    cx.is_surely_defined(id)
                }
                _ => true,
            };
            if !is_defined {
                undefined.push(Use { inst, index });
            }
        }
        if let Some(result) = cx.result(inst).filter(|_| may_yield_undefined(cx, inst)) {
            undefined.extend(cx.uses(result));
        }
        work = work.saturating_add(1);
        if let Some(callee) = cx.callee(inst) {
            hazards.when(passes_aliases(cx, inst, callee), "a call reaches one variable by two names");
            work = work.saturating_add(work_of(cx, callee, MAX_CALL_DEPTH, &mut known_work));
        }
    }
    hazards.when(escapes(cx, undefined), "an undefined value may reach a branch, an address, memory or the caller");
    hazards.when(work.saturating_mul(repeats) > MAX_WORK, "a call may take too long");
}

const OTHER_MEMORY: &str = "the livesafe function may reach memory that is relevant or shared";

fn has_no_outside_effect(cx: &Context, inst: Inst) -> bool {
    use GlslStd450Op::{InterpolateAtCentroid, InterpolateAtOffset, InterpolateAtSample};
    match cx.op(inst) {
        Op::Nop | Op::Variable | Op::Load | Op::Store | Op::CopyMemory | Op::FunctionCall => true,
        Op::Phi | Op::LoopMerge | Op::SelectionMerge | Op::Branch | Op::BranchConditional | Op::Switch => true,
        Op::Return | Op::ReturnValue => true,
        Op::ExtInst => {
            !matches!(cx.glsl_op(inst), None | Some(InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset))
        }
        op => is_pure(op),
    }
}

/// Whether the result holds no pointer, or evidently leads into a variable of this invocation.
fn is_harmless_type(cx: &Context, inst: Inst) -> bool {
    use Op as O;
    cx.result_type(inst).is_none_or(|ty| {
        !cx.type_contains(ty, Contains::POINTER)
            || matches!(cx.ty(ty), Type::Pointer { class: StorageClass::Function | StorageClass::Private, .. })
                && matches!(
                    cx.op(inst),
                    O::Variable | O::FunctionParameter | O::AccessChain | O::InBoundsAccessChain | O::CopyObject
                )
    })
}

/// [`Context::may_trap`], knowing the clamps and the guards that donation writes.
fn may_trap(cx: &Context, inst: Inst) -> bool {
    let is_guarded = match (cx.op(inst), cx.ids(inst)) {
        (Op::AccessChain | Op::InBoundsAccessChain, _) => true,
        (Op::UDiv | Op::UMod, &[_, divisor]) => is_non_zero(cx, divisor),
        (Op::SDiv | Op::SRem | Op::SMod, &[_, divisor]) => is_non_zero(cx, divisor) && cx.is_non_negative(divisor),
        (Op::VectorExtractDynamic, &[vector, lane]) | (Op::VectorInsertDynamic, &[vector, _, lane]) => {
            let lanes = cx.type_of(vector).map_or(0, |ty| cx.lanes(ty).1);
            has_constant_operand(cx, lane, Op::BitwiseAnd, |mask| mask < lanes.into())
        }
        // It stores an exponent that is undefined for an infinity.
        (Op::ExtInst, _) => return cx.glsl_op(inst) == Some(GlslStd450Op::Frexp),
        (op, _) => !is_pure(op),
    };
    !is_guarded && cx.may_trap(inst)
}

fn may_yield_undefined(cx: &Context, inst: Inst) -> bool {
    match cx.op(inst) {
        Op::Variable => cx.initializer(inst).is_none(),
        Op::ExtInst => match (cx.glsl_op(inst), cx.ext_operands(inst)) {
            (Some(GlslStd450Op::Sqrt), &[x]) => cx.def(x).and_then(|def| cx.glsl_op(def)) != Some(GlslStd450Op::FAbs),
            (op, _) => !op.is_some_and(is_total),
        },
        _ => cx.may_yield_undefined(inst),
    }
}

/// Whether an extended instruction takes no pointer and has a defined result for all operands.
pub(super) fn is_total(op: GlslStd450Op) -> bool {
    use GlslStd450Op::*;
    let within = |first: GlslStd450Op, last: GlslStd450Op| (first as u32..=last as u32).contains(&(op as u32));
    within(Round, Tan)
        || within(Atan, Asinh)
        || within(FMin, SMax)
        || within(UnpackSnorm2x16, UnpackUnorm4x8)
        || within(Length, Reflect)
        || within(FindILsb, FindUMsb)
        || matches!(op, Exp | Exp2 | Determinant | FMix | Step | Fma | PackHalf2x16 | NMin | NMax)
}

fn has_constant_operand(cx: &Context, id: Id, op: Op, test: impl Fn(u64) -> bool) -> bool {
    cx.def_if(id, op).is_some_and(|def| cx.ids(def).iter().any(|&operand| cx.all_lanes(operand, &test)))
}

fn is_non_zero(cx: &Context, id: Id) -> bool {
    cx.all_lanes(id, |bits| bits != 0) || has_constant_operand(cx, id, Op::BitwiseOr, |bits| bits != 0)
}

/// Whether a possibly undefined operand, or pointee, does more than flow into results that go nowhere.
fn escapes(cx: &Context, mut pending: Vec<Use>) -> bool {
    let mut seen = FxHashSet::default();
    while let Some(at) = pending.pop() {
        match (cx.op(at.inst), at.index) {
            _ if !cx.using_block(at).is_some_and(|block| cx.is_reachable(block)) => continue,
            (Op::Store | Op::CopyMemory, 0) => continue,
            (Op::AccessChain | Op::InBoundsAccessChain, 1..)
            | (Op::UDiv | Op::UMod | Op::SDiv | Op::SRem | Op::SMod | Op::VectorExtractDynamic, 1)
            | (Op::VectorInsertDynamic, 2)
            | (Op::FunctionCall, _) => return true,
            _ => {}
        }
        match cx.result(at.inst).filter(|_| cx.glsl_op(at.inst) != Some(GlslStd450Op::Modf)) {
            Some(result) if seen.insert(result) => pending.extend(cx.uses(result)),
            Some(_) => {}
            None => return true,
        }
    }
    false
}

/// A callee may assume that its pointer parameters and the global variables do not overlap.
fn passes_aliases(cx: &Context, call: Inst, callee: Function) -> bool {
    let arguments = cx.arguments(call);
    let is_mentioned = |id: &Id| cx.call_tree(callee).into_iter().any(|f| cx.summary(f).variables.contains(id));
    let mut pointers = arguments.iter().enumerate().filter(|&(_, &id)| cx.pointer(id).is_some());
    pointers.any(|(index, id)| arguments[..index].contains(id) || cx.is_global(*id) && is_mentioned(id))
}

/// The most instructions that a call of a livesafe function executes.
fn work_of(cx: &Context, function: Function, depth: usize, known: &mut FxHashMap<Function, u64>) -> u64 {
    if let Some(&work) = known.get(&function) {
        return work;
    }
    let Some(depth) = depth.checked_sub(1) else { return u64::MAX };
    let summary = cx.summary(function);
    let calls = summary.calls.iter().map(|&callee| work_of(cx, callee, depth, known));
    let repeats = if summary.ops.contains(&Op::LoopMerge) { MAX_LOOP_LIMIT + 1 } else { 1 };
    let work = calls.fold(summary.size as u64, u64::saturating_add).saturating_mul(repeats.into());
    known.insert(function, work);
    work
}
