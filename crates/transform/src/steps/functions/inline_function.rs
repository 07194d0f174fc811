use ir::grammar::ExtSet;
use rustc_hash::FxHashSet;

use super::early_terminators::returns;
use super::renaming::{Renaming, require_known_instructions, require_room_to_nest};
use crate::rules::signature::is_debug_declare;
use crate::steps::prelude::*;

message! {
    pub struct InlineFunction {
        1 => function_call_id: Id,
        /// The id of the copy of each label and result in the callee.
        2 => result_id_map: Vec<Pair<Id, Fresh>>,
    }
}

pub struct Plan {
    call: Call,
    successor: Block,
    renaming: Renaming,
    /// The ids that the copy needs new ones for.
    defined: Vec<Id>,
}

/// A call whose callee is fit to be copied in its place.
#[derive(Clone, Copy)]
struct Call {
    inst: Inst,
    block: Block,
    callee: Function,
    first_block: Block,
}

impl Transformation for InlineFunction {
    const KIND: Kind = Kind::new::<Self>(69, "inline_function", "Replaces a call by a copy of the callee's body.");

    type Plan = Plan;

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Plan> {
        let inst = cx.def_if(self.function_call_id, Op::FunctionCall).or_refuse("the id is not a call")?;
        let branch = cx.next(inst).filter(|&next| cx.op(next) == Op::Branch);
        let successor = branch.and_then(|branch| cx.branch_target(cx.block_of(branch)?));
        let successor = successor.or_refuse("the call is not directly followed by OpBranch")?;
        let renaming = Renaming::claim(&self.result_id_map, &mut cx.fresh_ids())?;
        let call = check_call(cx, inst, hazards)?;
        let defined = defined_ids(cx, call);
        renaming.require_covers(cx, self, &defined)?;
        let is_in_callee = |inst| cx.function_of(inst) == Some(call.callee);
        for &Pair { first: key, .. } in &self.result_id_map {
            let is_harmless = match cx.def(key) {
                Some(def) if cx.op(def) != Op::Function && is_in_callee(def) => cx.op(def) != Op::FunctionParameter,
                _ => !cx.users(key).any(|user| cx.block_of(user).is_some() && is_in_callee(user)),
            };
            require(is_harmless, "the map renames a parameter or a global")?;
        }
        Ok(Plan { call, successor, renaming, defined })
    }

    fn apply(&self, Plan { call, successor, mut renaming, defined }: Plan, cx: &mut Context) {
        renaming.complete(cx, &defined);
        renaming.insert(cx.label(call.first_block), cx.label(call.block));
        bindings(cx, call).for_each(|(parameter, argument)| renaming.insert(parameter, argument));
        let (result, caller) = (self.function_call_id, cx.block_function(call.block));
        let (ty, caller_entry) = (cx.return_type(call.callee), cx.entry_block(caller).expect("it holds the call"));
        let mut place = place_for_blocks(cx, call, successor);
        let (branch, onward) = (cx.terminator(call.block), Instruction::new(Op::Branch, cx.label(successor)));
        let phi_parents: Vec<Use> = cx.uses(cx.label(call.block)).filter(|at| cx.op(at.inst) == Op::Phi).collect();
        cx.module.remove_annotations(result);
        cx.module.remove(call.inst);
        let mut first_copy = None;

        for original in cx.blocks(call.callee).collect::<Vec<_>>() {
            let label = renaming.of(cx.label(original));
            let block = if original == call.first_block { call.block } else { cx.module.add_block(place, label) };
            if matches!(place, BlockPlace::After(_)) {
                place = BlockPlace::After(block);
            }
            let mut copies: Vec<Instruction> = Vec::new();
            for inst in cx.body(original).filter(|&inst| !is_left_out(cx, inst)) {
                let copy = cx.renamed(inst, |id| renaming.of(id));
                if let (Op::ReturnValue, &[returned, ..]) = (copy.op, &copy.operands[..]) {
                    copies.push(Instruction::value(Op::CopyObject, ty, result, returned));
                }
                copies.push(if matches!(copy.op, Op::Return | Op::ReturnValue) { onward.clone() } else { copy });
            }
            for copy in copies {
                if matches!(copy.op, Op::Variable | Op::UntypedVariableKHR) {
                    cx.module.insert(Place::BlockFront(caller_entry), copy);
                } else if block != call.block {
                    cx.module.append(block, copy);
                } else if copy.op.is_terminator() {
                    cx.module.replace(branch, copy);
                } else {
                    first_copy.get_or_insert(cx.module.insert_before(branch, copy));
                }
            }
            if returns(cx, original) {
                phi_parents.iter().for_each(|&at| cx.module.set_use(at, label));
            }
        }
        // The copy takes over the line and scope of the call.
        first_copy.into_iter().for_each(|first| cx.module.pass_markers(branch, first));
    }
}

/// The rules that do not depend on the message's map or on what follows the call.
fn check_call(cx: &Context, inst: Inst, hazards: &mut Hazards) -> Check<Call> {
    let block = cx.block_around(inst)?;
    let callee = cx.defined_function(cx.callee_id(inst))?;
    let first_block = cx.entry_block(callee).or_refuse("the id is not a function with a body")?;
    let (call, result) = (Call { inst, block, callee, first_block }, cx.result(inst).unwrap_or_default());
    require(callee != cx.block_function(block), "the call is recursive")?;
    require(cx.value_type(result).is_some() || !cx.is_mentioned(result), "the id of the void call is mentioned")?;
    check_single_exit(cx, call)?;
    require_known_instructions(cx, callee)?;
    require_room_to_nest(cx, callee, cx.nesting(block).depth)?;

    let is_live = cx.may_run(block);
    let mut loses_decorations = cx.needs_decorations(result, true);
    for (parameter, argument) in bindings(cx, call) {
        loses_decorations |= cx.needs_decorations(parameter, false);
        check_argument(cx, call, (parameter, argument), hazards)?;
    }
    let mut has_stale_variable = false;
    for inst in cx.function_body(callee) {
        let Some(id) = cx.result(inst) else { continue };
        require(!is_left_out(cx, inst) || cx.uses(id).next().is_none(), "the callee uses its debug information")?;
        loses_decorations |= cx.needs_decorations(id, true) && cx.inst_may_run(inst);
        has_stale_variable |= depends_on_initializer(cx, inst, id);
        // Without `AliasedPointer`, two variables promise different addresses, which two calls need not have had.
        let holds_address = cx.variable_contents(inst).is_some_and(|(_, ty)| {
            cx.type_contains(ty, Contains::POINTER) && !cx.type_contains(ty, Contains::LOGICAL_POINTER)
        });
        hazards.when(is_live && holds_address, "a variable that holds an address would come to alias another");
    }
    hazards.when(is_live && loses_decorations, "the copy lacks a decoration that limits what the code may do");
    hazards.when(
        is_live && has_stale_variable && may_run_again(cx, block),
        "the call is in a loop, and a variable of the callee would no longer be initialised on each call",
    );
    Ok(call)
}

fn check_single_exit(cx: &Context, call: Call) -> Check {
    let mut has_return = false;
    for exit in cx.blocks(call.callee).filter(|&block| cx.successors(block).next().is_none()) {
        if returns(cx, exit) {
            let is_only_block = exit == call.first_block;
            require(is_only_block || cx.post_dominates(exit, call.first_block), "the callee returns early")?;
            require(cx.nesting(exit).construct.is_none(), "the callee returns from within a construct")?;
            has_return = true;
        } else {
            require(
                !matches!(cx.op(cx.terminator(exit)), Op::Kill | Op::Unreachable)
                    && !cx.is_in_any_continue_construct(call.block),
                "the callee may end without returning",
            )?;
        }
    }
    require(has_return, "the callee may end without returning")
}

fn check_argument(cx: &Context, call: Call, (parameter, argument): (Id, Id), hazards: &mut Hazards) -> Check {
    let mut users = cx.users(parameter).filter(|&user| !cx.is_non_semantic(user));
    match cx.op_of(cx.type_of(argument).unwrap_or_default()) {
        Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage => {
            if users.any(|user| cx.block_of(user) != Some(call.first_block)) {
                require(cx.op_of(argument) != Op::SampledImage, "it would part an OpSampledImage from its use")?;
                hazards.when(cx.op_of(argument) == Op::Load, "it parts a loaded image or sampler from its use");
            }
        }
        Op::TypePointer => require(cx.op_of(argument) != Op::Undef, "an argument is an undefined pointer")?,
        _ => hazards.when(
            cx.is_irrelevant(argument)
                && !cx.is_irrelevant(parameter)
                && cx.may_run(call.block)
                && users.filter(|&user| cx.inst_may_run(user)).nth(1).is_some(),
            "the uses of an irrelevant argument could later be given different values",
        ),
    }
    Ok(())
}

/// Each parameter with its argument.
fn bindings(cx: &Context, call: Call) -> impl Iterator<Item = (Id, Id)> {
    cx.parameters(call.callee).filter_map(|inst| cx.result(inst)).zip(cx.arguments(call.inst).iter().copied())
}

/// The labels but the first, and the results in the blocks, in layout order.
fn defined_ids(cx: &Context, call: Call) -> Vec<Id> {
    let mut ids = Vec::new();
    for block in cx.blocks(call.callee) {
        ids.extend((block != call.first_block).then(|| cx.label(block)));
        ids.extend(cx.body(block).filter_map(|inst| cx.result(inst)));
    }
    ids
}

/// Debug information that describes the callee would be wrong in the caller, and partly invalid.
fn is_left_out(cx: &Context, inst: Inst) -> bool {
    cx.op(inst) == Op::ExtInst
        && (cx.ext_inst(inst).is_some_and(|(set, _)| set == ExtSet::ShaderDebugInfo)
            || is_debug_declare(cx, inst)
                && matches!(cx.ext_operands(inst), &[_, declared, ..] if cx.op_of(declared) == Op::FunctionParameter))
}

/// Whether this is a variable that matters, has an initializer and may be written. One without an initializer is
/// undefined on each call, so it may keep stale contents.
fn depends_on_initializer(cx: &Context, inst: Inst, id: Id) -> bool {
    let initializer_at = match cx.op(inst) {
        Op::Variable => 1,
        Op::UntypedVariableKHR => 2,
        _ => return false,
    };
    let may_write = |user| cx.op(user) != Op::Load && !cx.is_non_semantic(user) && cx.inst_may_run(user);
    cx.operands(inst).len() > initializer_at && !cx.facts.is_pointee_irrelevant(id) && cx.users(id).any(may_write)
}

/// Whether the block can run twice in one call of its function.
fn may_run_again(cx: &Context, block: Block) -> bool {
    let (mut pending, mut seen) = (vec![block], FxHashSet::default());
    while let Some(source) = pending.pop() {
        pending.extend(cx.successors(source).filter(|&target| !cx.is_dead(target) && seen.insert(target)));
    }
    seen.contains(&block)
}

/// Directly before the successor, unless that puts a definition after a use or a block before its dominator.
fn place_for_blocks(cx: &Context, call: Call, successor: Block) -> BlockPlace {
    let comes_first = |block| cx.block_rank(block) < cx.block_rank(successor);
    let users = cx.users(cx.result(call.inst).unwrap_or_default()).filter(|&user| cx.op(user) != Op::Phi);
    if comes_first(call.block) && !users.filter_map(|user| cx.block_of(user)).any(comes_first) {
        BlockPlace::Before(successor)
    } else {
        BlockPlace::After(call.block)
    }
}

/// Inlining into inlined code doubles a function again and again, so a pass copies no more than this.
const MAX_COPIED: usize = 2_000;

pub(super) const PASS: Pass = Pass {
    name: "inline-functions",
    makes: &[&InlineFunction::KIND],
    rate: 10..=90,
    follow_ups: &["outline-functions"],
    run: |fz, chance| {
        let mut room = MAX_COPIED;
        fz.for_each_instruction(
            chance,
            |op| op == Op::FunctionCall,
            |fz, inst| {
                let size = fz.summary(fz.callee(inst)?).size;
                let room_left = room.checked_sub(size)?;
                let call = without_hazards(|hazards| check_call(fz, inst, hazards)).ok()?;
                let next = fz.next(inst)?;
                if fz.op(next) != Op::Branch {
                    fz.split_before(next)?;
                }
                room = room_left;
                let result_id_map = fz.fresh_id_map(defined_ids(fz, call));
                fz.apply(InlineFunction { function_call_id: fz.result(inst)?, result_id_map })
            },
        );
    },
};

#[cfg(test)]
mod tests;
