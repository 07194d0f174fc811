use super::arguments::{
    ALIASING, RELEVANT_POINTEE, check_argument, is_easily_supplied, require_declaration, would_alias,
};
use super::call_tree::check_may_call;
use crate::rules::CallCost;
use crate::rules::effects::is_convergent;
use crate::steps::prelude::*;

message! {
    pub struct FunctionCall {
        1 => fresh_id: Fresh,
        2 => callee_id: Id,
        3 => argument_id: Vec<Id>,
        4 => instruction_to_insert_before: InstructionDescriptor,
    }
}

impl Transformation for FunctionCall {
    const KIND: Kind = Kind::new::<Self>(
        37,
        "function_call",
        "Calls any function from a dead block, or a livesafe function from anywhere, and ignores the result.",
    );

    type Plan = (Inst, Instruction);

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Self::Plan> {
        let id = cx.fresh(self.fresh_id)?;
        let callee = cx.function(self.callee_id).or_refuse("the id is not a function")?;
        let site = cx.insertion_site(self.instruction_to_insert_before)?;
        let block = cx.block_around(site)?;
        require(cx.parameters(callee).count() == self.argument_id.len(), "the number of arguments is wrong")?;
        for (position, (parameter, &argument)) in cx.parameters(callee).zip(&self.argument_id).enumerate() {
            let ty = cx.result_type(parameter).unwrap_or_default();
            let pointer = check_argument(cx, (argument, ty), site, hazards)?;
            if pointer.is_some() {
                require_declaration(cx, argument)?;
                require(cx.is_dead(block) || cx.facts.is_pointee_irrelevant(argument), RELEVANT_POINTEE)?;
            }
            if !cx.may_run(block) {
                continue;
            }
            hazards.when(
                !is_defined_enough(cx, argument, parameter),
                "an argument that may be undefined could decide a branch or an address",
            );
            if let Some(pointer) = pointer {
                hazards.when(would_alias(cx, argument, &self.argument_id[..position], callee), ALIASING);
                hazards.when(
                    !pointer.is_invocation_private() && uses_of(cx, parameter).next().is_some(),
                    "the callee may race with other invocations",
                );
            }
        }
        check_callee(cx, block, callee, CallCost::TOLERABLE, hazards)?;
        let operands = (self.callee_id, &self.argument_id);
        Ok((site, Instruction::value(Op::FunctionCall, cx.return_type(callee), id, operands)))
    }

    fn apply(&self, (site, call): Self::Plan, cx: &mut Context) {
        cx.module.insert_before(site, call);
    }
}

/// The rules that do not depend on the arguments.
fn check_callee(cx: &Context, block: Block, callee: Function, limit: CallCost, hazards: &mut Hazards) -> Check {
    let id = cx.function_id(callee);
    require(!cx.is_entry_point(id), "the function is an entry point")?;
    require(cx.is_dead(block) || cx.facts.is_livesafe(id), "the block is not dead and the callee is not livesafe")?;
    let tree = check_may_call(cx, cx.block_function(block), callee, hazards)?;
    if cx.may_run(block) {
        hazards.when(
            cx.facts.is_doubtfully_livesafe(id),
            "the callee was cut out of a livesafe function, and may not be safe by itself",
        );
        hazards.when(
            tree.iter().any(|&function| runs_convergent_operation(cx, function)),
            "the callee holds a barrier, derivative or subgroup operation",
        );
        cx.check_may_run_apart(cx.function_body(callee), hazards);
        if cx.call_tree_has(callee, |op| matches!(op, Op::BranchConditional | Op::Switch)) {
            cx.check_may_part(cx.terminator(block), hazards);
            cx.check_may_return_apart([callee].into_iter(), hazards);
        }
        hazards.when(
            tree.iter().any(|&function| overwrites_shared_variable(cx, function, &tree)),
            "the callee overwrites a global variable that other code uses",
        );
    }
    CallCost::with_call(cx, block, callee).check(limit, hazards);
    Ok(())
}

fn uses_of(cx: &Context, parameter: Inst) -> impl Iterator<Item = Use> {
    cx.uses(cx.result(parameter).unwrap_or_default())
}

/// A livesafe function is safe for all defined arguments, but not for undefined ones.
fn is_defined_enough(cx: &Context, argument: Id, parameter: Inst) -> bool {
    let starts_defined = cx.pointer(argument).is_none() || cx.has_initializer(argument);
    starts_defined && cx.is_surely_defined(argument) || !uses_of(cx, parameter).any(|at| cx.may_reach_sensitive_use(at))
}

fn runs_convergent_operation(cx: &Context, function: Function) -> bool {
    let mut others = cx.function_body(function).filter(|&inst| cx.op(inst) != Op::FunctionCall);
    cx.summary(function).ops.iter().any(|&op| is_convergent(op) || op == Op::ExtInst)
        && others.any(|inst| cx.is_or_calls_convergent(inst) && cx.inst_may_run(inst))
}

/// A parameter that became a global variable is in use from the store to the callee's load, and a
/// new call may come between the two.
fn overwrites_shared_variable(cx: &Context, function: Function, tree: &[Function]) -> bool {
    let relevant = cx.summary(function).variables.iter().filter(|&&id| !cx.facts.is_pointee_irrelevant(id));
    relevant.map(|&id| cx.uses(id).filter(|at| cx.inst_may_run(at.inst))).any(|mut uses| {
        let writes = |at: Use| at.index == 0 && matches!(cx.op(at.inst), Op::Store | Op::CopyMemory);
        uses.clone().any(|at| writes(at) && cx.function_of(at.inst) == Some(function))
            && uses.any(|at| cx.function_of(at.inst).is_some_and(|user| !tree.contains(&user)))
    })
}

pub(super) const PASS: Pass = Pass {
    name: "function-calls",
    makes: &[&FunctionCall::KIND],
    rate: 1..=10,
    follow_ups: &["inline-functions", "replace-irrelevant-ids"],
    run: |fz, chance| {
        let is_callable = |&function: &Function| {
            let mut types = fz.parameters(function).filter_map(|parameter| fz.result_type(parameter));
            !fz.is_entry_point(fz.function_id(function)) && types.all(|ty| is_easily_supplied(fz, ty))
        };
        let is_livesafe = |&function: &Function| {
            let id = fz.function_id(function);
            fz.facts.is_livesafe(id) && !fz.facts.is_doubtfully_livesafe(id)
        };
        let callable: Vec<Function> = fz.open_functions().filter(is_callable).collect();
        let livesafe: Vec<Function> = callable.iter().copied().filter(is_livesafe).collect();
        if callable.is_empty() || livesafe.is_empty() && fz.facts.dead_blocks().is_empty() {
            return;
        }
        // Each refused call costs a walk of the call graph, and a module at its limit refuses them all.
        let mut refusals_left: u32 = 20;
        fz.for_each_site(chance, |fz, site| {
            let block = fz.block_of(site).filter(|_| refusals_left > 0)?;
            let callee = fz.pick(if fz.is_dead(block) { &callable } else { &livesafe })?;
            add_call(fz, site, block, callee).or_else(|| {
                refusals_left -= 1;
                None
            })
        });
    },
};

fn add_call(fz: &mut Fuzzer, site: Inst, block: Block, callee: Function) -> Option<()> {
    without_hazards(|hazards| check_callee(fz, block, callee, CallCost::MODEST, hazards)).ok()?;
    let (mut argument_id, is_dead) = (Vec::new(), fz.is_dead(block));
    for parameter in fz.parameters(callee).collect::<Vec<_>>() {
        let suits = |cx: &Context, id| {
            is_dead || !would_alias(cx, id, &argument_id, callee) && is_defined_enough(cx, id, parameter)
        };
        let argument = fz.need_argument(fz.result_type(parameter)?, site, suits)?;
        argument_id.push(argument);
    }
    let (fresh_id, callee_id, instruction_to_insert_before) =
        (fz.fresh_id(), fz.function_id(callee), fz.describe(site));
    fz.apply(FunctionCall { fresh_id, callee_id, argument_id, instruction_to_insert_before })
}

#[cfg(test)]
mod tests;
