//! A new call, even a dead one, brings the callee's whole tree into each entry point that reaches it.

use ir::EntryPoint;
use ir::grammar::Class;
use spirv::{ExecutionMode, ExecutionModel, FPFastMathMode};

use crate::rules::effects::is_convergent;
use crate::steps::prelude::*;

/// The rules for any new call of `callee` in `caller`. Gives the callee's call tree.
pub(super) fn check_may_call(
    cx: &Context,
    caller: Function,
    callee: Function,
    hazards: &mut Hazards,
) -> Check<Vec<Function>> {
    let tree = cx.call_tree(callee);
    require(!tree.contains(&caller), "the call would be recursive")?;
    for entry in cx.entry_points_reaching(caller) {
        for &function in tree.iter().filter(|&&function| !cx.is_reached_from(function, entry.inst)) {
            let summary = cx.summary(function);
            for &op in &summary.ops {
                let suits = entry.model.and_then(|model| ir::verify::suits_stage(op, model));
                require(suits != Some(false), "the callee holds an instruction of another stage")?;
                hazards.when(
                    !surely_suits(op, entry, suits.is_some()),
                    "the callee holds an instruction for which the stage may lack a mode, scope or feature",
                );
            }
            require(
                !cx.reconverges_maximally() || cx.blocks(function).all(|block| has_declared_joins(cx, block)),
                "the callee's control flow does not suit maximal reconvergence",
            )?;
            hazards.when(
                cx.reconverges_maximally() && cx.blocks(function).any(|block| has_equal_targets(cx, block)),
                "the callee has a branch with equal targets, which maximal reconvergence forbids",
            );
            hazards.when(
                has_fast_math_default(cx, entry)
                    && cx.function_body(function).any(|inst| clashes_with_default(cx, inst)),
                "the callee has a decoration that the entry point's FPFastMathDefault forbids",
            );
            summary.variables.iter().try_for_each(|&variable| cx.check_static_use_by(variable, entry, hazards))?;
        }
    }
    Ok(tree)
}

/// Whether the stage can execute the opcode whatever its operands, the execution modes and the device.
fn surely_suits(op: Op, entry: EntryPoint, is_stage_bound: bool) -> bool {
    let has_scope = matches!(op.class(), Class::Barrier | Class::Atomic | Class::NonUniform | Class::Group);
    match entry.model {
        _ if matches!(op, Op::BeginInvocationInterlockEXT | Op::EndInvocationInterlockEXT) => false,
        Some(ExecutionModel::GLCompute | ExecutionModel::Kernel) if has_scope => true,
        Some(ExecutionModel::Fragment) if is_stage_bound => true,
        _ => !has_scope && !is_convergent(op) && op != Op::ImageWrite,
    }
}

fn has_fast_math_default(cx: &Context, entry: EntryPoint) -> bool {
    cx.users(entry.function)
        .any(|user| cx.op(user) == Op::ExecutionModeId && cx.declares_mode(user, ExecutionMode::FPFastMathDefault))
}

fn clashes_with_default(cx: &Context, inst: Inst) -> bool {
    cx.result(inst).into_iter().flat_map(|id| cx.decorations(id)).any(|found| {
        let is_fast = |mode: &u32| mode & FPFastMathMode::FAST.bits() != 0;
        found.is(Decoration::NoContraction)
            || found.is(Decoration::FPFastMathMode) && found.arguments.iter().any(is_fast)
    })
}

fn has_equal_targets(cx: &Context, block: Block) -> bool {
    let branch = cx.terminator(block);
    let [if_true, if_false] = cx.choices(branch);
    cx.op(branch) == Op::BranchConditional && if_true == if_false
}

/// Under maximal reconvergence, paths may join only where a header says so.
fn has_declared_joins(cx: &Context, block: Block) -> bool {
    cx.predecessors(block).len() < 2
        || cx.is_loop_header(block)
        || cx.is_merge_or_continue(block)
        || cx.incoming(block).any(|source| cx.op(cx.terminator(source)) == Op::Switch)
}
