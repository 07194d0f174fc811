use std::cell::LazyCell;

use rustc_hash::FxHashMap;

use super::early_terminators::{returns, wrapper_of};
use super::renaming::{require_known_instructions, require_room_to_nest};
use super::return_routes::{Rerouted, Routes};
use super::{AddEarlyTerminatorWrapper, WrapEarlyTerminatorInFunction};
use crate::rules::cooperative::PARTS_MATRIX;
use crate::steps::prelude::*;

message! {
    pub struct MergeFunctionReturns {
        1 => function_id: Id,
        2 => outer_header_id: Fresh,
        3 => outer_return_id: Fresh,
        4 => return_val_id: Fresh,
        /// What stands for the returned value on the paths that do not return.
        5 => any_returnable_val_id: Id,
        6 => return_merging_info: Vec<ReturnMergingInfo>,
        7 => unreachable_continue_id: Fresh,
    }

    /// For the merge block of a loop that a return has to break out of.
    pub struct ReturnMergingInfo {
        1 => merge_block_id: Id,
        2 => is_returning_id: Fresh,
        3 => maybe_return_val_id: Fresh,
        /// What each phi of the block yields on the paths that return.
        4 => opphi_to_suitable_id: Vec<Pair<Id, Id>>,
    }
}

pub struct Plan {
    first_block: Block,
    routes: Routes,
    relays: Vec<Relay>,
    /// `true` and `false`.
    flags: [Id; 2],
    /// `None` for a void function.
    return_type: Option<Id>,
    any_returnable: Id,
}

struct Relay {
    block: Block,
    /// The ids of its two new phis, if the message has them.
    carried: Option<Carried>,
    /// Its distinct old predecessors, in the order of their labels.
    predecessors: Vec<Block>,
    /// Each old phi, with its value on the new edges.
    placeholders: Vec<(Inst, Id)>,
}

/// What a source hands on: whether the function is returning, and which value.
#[derive(Clone, Copy)]
struct Carried {
    flag: Id,
    value: Id,
}

impl Transformation for MergeFunctionReturns {
    const KIND: Kind = Kind::new::<Self>(
        84,
        "merge_function_returns",
        "Wraps a function's body in a loop that runs once, and turns each return into a break.",
    );

    type Plan = Plan;

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Plan> {
        let function = cx.defined_function(self.function_id)?;
        let first_block = cx.entry_block(function).filter(|&block| cx.branch_target(block).is_some());
        let first_block = first_block.or_refuse("the first block does not end in OpBranch")?;
        let flags = cx.find_bool(true, Relevant).zip(cx.find_bool(false, Relevant));
        let flags = flags.or_refuse("relevant constants for true and false are not declared")?.into();
        let mut fresh_ids = cx.fresh_ids();
        fresh_ids.claim_all([self.outer_header_id, self.unreachable_continue_id, self.outer_return_id])?;
        let return_type = Some(cx.return_type(function)).filter(|&ty| cx.ty(ty) != Type::Void);
        if let Some(ty) = return_type {
            fresh_ids.claim(self.return_val_id)?;
            require(!cx.is_handle_type(ty), "a phi cannot have the return type")?;
        }
        require_known_instructions(cx, function)?;
        require_room_to_nest(cx, function, 1)?;

        let routes = Routes::of(cx, function);
        let (mut relays, mut any_returnable) = (Vec::new(), Id::NONE);
        if !routes.relays.is_empty() {
            if let Some(ty) = return_type {
                hazards.when(cx.type_contains(ty, Contains::COOPERATIVE_MATRIX), PARTS_MATRIX);
                let site = cx.terminator(first_block);
                any_returnable = placeholder(cx, Some(self.any_returnable_val_id), ty, site, hazards)?;
            }
            let rerouted = Rerouted::new(cx, first_block, &routes);
            let has_overflow_ids = LazyCell::new(|| cx.has_overflow_ids(self));
            for &block in &routes.relays {
                let record = self.return_merging_info.iter().find(|info| info.merge_block_id == cx.label(block));
                require(record.is_some() || *has_overflow_ids, "a merge block on the way has no record")?;
                let mut relay = check_relay(cx, block, record, (&routes, &rerouted), hazards)?;
                if let Some(record) = record {
                    let value = return_type.map_or(Ok(Id::NONE), |_| fresh_ids.claim(record.maybe_return_val_id))?;
                    relay.carried = Some(Carried { flag: fresh_ids.claim(record.is_returning_id)?, value });
                }
                relays.push(relay);
            }
        }
        Ok(Plan { first_block, routes, relays, flags, return_type, any_returnable })
    }

    fn apply(&self, plan: Plan, cx: &mut Context) {
        let Plan { first_block, ref routes, ref relays, flags: [yes, _], return_type, .. } = plan;
        let mut carried: FxHashMap<Block, Carried> = FxHashMap::default();
        for relay in relays {
            let ids = relay.carried.unwrap_or_else(|| Carried {
                flag: cx.draw_overflow_id(),
                value: return_type.map_or(Id::NONE, |_| cx.draw_overflow_id()),
            });
            carried.insert(relay.block, ids);
        }
        for &(source, target) in &routes.hops {
            let (terminator, label) = (cx.terminator(source), target.map_or(self.outer_return_id.0, |to| cx.label(to)));
            let operand = cx.ids(terminator).first().copied().unwrap_or_default();
            if returns(cx, source) {
                carried.insert(source, Carried { flag: yes, value: operand });
                cx.module.replace(terminator, Instruction::new(Op::Branch, label));
            } else if operand != label {
                let branch = Instruction::new(Op::BranchConditional, (carried[&source].flag, label, operand));
                cx.module.replace(terminator, branch);
            }
        }
        relays.iter().for_each(|relay| add_phis(cx, relay, &plan, &carried));

        let (Fresh(header), Fresh(end), Fresh(latch)) =
            (self.outer_header_id, self.outer_return_id, self.unreachable_continue_id);
        let function = cx.block_function(first_block);
        let header_block = cx.module.split_block(cx.terminator(first_block), header);
        cx.module.insert(Place::BlockFront(header_block), Instruction::new(Op::LoopMerge, (end, latch, 0)));
        let end_block = cx.module.add_block(BlockPlace::FunctionEnd(function), end);
        if let Some(ty) = return_type {
            let pairs: Vec<_> = routes.sources(None).map(|source| (carried[&source].value, cx.label(source))).collect();
            cx.module.append(end_block, Instruction::value(Op::Phi, ty, self.return_val_id.0, &pairs));
            cx.module.append(end_block, Instruction::new(Op::ReturnValue, self.return_val_id.0));
        } else {
            cx.module.append(end_block, Instruction::new(Op::Return, ()));
        }
        let latch_block = cx.module.add_block(BlockPlace::FunctionEnd(function), latch);
        cx.module.append(latch_block, Instruction::new(Op::Branch, header));
    }
}

fn check_relay(
    cx: &Context,
    block: Block,
    record: Option<&ReturnMergingInfo>,
    (routes, rerouted): (&Routes, &Rerouted),
    hazards: &mut Hazards,
) -> Check<Relay> {
    require(is_in_shape(cx, block), "a merge block on the way holds more than phis and an OpBranch")?;
    require(cx.is_reachable(block), "a merge block on the way is unreachable")?;
    require(!cx.is_in_any_continue_construct(block), "a merge block on the way is in a continue construct")?;
    rerouted.check_uses(cx, block, routes)?;
    let mut predecessors = cx.predecessors(block).to_vec();
    predecessors.sort_unstable_by_key(|&source| cx.label(source));
    let new_sources = routes.sources(Some(block)).filter(|source| !predecessors.contains(source));
    let is_taken = routes.sources(Some(block)).any(|source| cx.may_run(source));
    hazards.when(is_taken && cx.is_dead(block), "a return would pass through a block that is recorded as dead");

    let mut placeholders = Vec::new();
    for phi in cx.phis(block) {
        let (id, ty) = (cx.result(phi).unwrap_or_default(), cx.result_type(phi).unwrap_or_default());
        let mapped = record.and_then(|record| lookup(&record.opphi_to_suitable_id, id));
        let value = placeholder(cx, mapped, ty, phi, hazards)?;
        let reaches = |source| cx.defining_block(value).is_none_or(|home| rerouted.dominates(home, source));
        require(new_sources.clone().all(reaches), "a placeholder is not available where the function returns")?;
        let is_falsified = cx.facts.has_registered_part(id) && !cx.facts.are_sound_synonyms(id, value)
            || cx.facts.is_pointee_irrelevant(id);
        hazards.when(is_taken && is_falsified, "a fact about a phi would be false on the paths that return");
        placeholders.push((phi, value));
    }
    Ok(Relay { block, carried: None, predecessors, placeholders })
}

fn is_in_shape(cx: &Context, relay: Block) -> bool {
    cx.body(relay).all(|inst| matches!(cx.op(inst), Op::Phi | Op::Branch))
}

/// The given id if it exists, and otherwise the first of that type that the whole function can see.
fn placeholder(cx: &Context, given: Option<Id>, ty: Id, site: Inst, hazards: &mut Hazards) -> Check<Id> {
    let function = cx.function_around(site)?;
    let value = match given.filter(|&id| cx.def(id).is_some()) {
        Some(id) => {
            require(cx.operand_type(id, site)? == ty, "a placeholder has the wrong type")?;
            id
        }
        None => {
            let first_block = cx.entry_block(function).into_iter().flat_map(|block| cx.body(block));
            let mut visible = cx.globals().chain(cx.parameters(function)).chain(first_block);
            let first = visible.find(|&inst| cx.result_type(inst) == Some(ty)).and_then(|inst| cx.result(inst));
            first.or_refuse("no value can serve as a placeholder")?
        }
    };
    cx.check_static_use(value, function, hazards)?;
    Ok(value)
}

fn add_phis(cx: &mut Context, relay: &Relay, plan: &Plan, carried: &FxHashMap<Block, Carried>) {
    let sources: Vec<Block> = plan.routes.sources(Some(relay.block)).collect();
    let new_sources = sources.iter().filter(|source| !relay.predecessors.contains(source));
    for &(phi, placeholder) in &relay.placeholders {
        let pairs: Vec<_> = new_sources.clone().map(|&source| (placeholder, cx.label(source))).collect();
        cx.module.append_operands(phi, &pairs);
    }
    let [yes, no] = plan.flags;
    let not_returning = Carried { flag: no, value: plan.any_returnable };
    let others =
        relay.predecessors.iter().filter(|other| !sources.contains(other)).map(|&other| (not_returning, other));
    let edges: Vec<(Carried, Block)> = sources.iter().map(|&source| (carried[&source], source)).chain(others).collect();
    let boolean = cx.type_of(yes);
    let mut prepend_phi = |ty: Option<Id>, part: fn(Carried) -> Id| {
        let pairs: Vec<_> = edges.iter().map(|&(given, source)| (part(given), cx.label(source))).collect();
        if let Some(ty) = ty {
            let phi = Instruction::value(Op::Phi, ty, part(carried[&relay.block]), &pairs);
            cx.module.insert(Place::BlockFront(relay.block), phi);
        }
    };
    prepend_phi(plan.return_type, |carried| carried.value);
    prepend_phi(boolean, |carried| carried.flag);
}

pub(super) const PASS: Pass = Pass {
    name: "merge-returns",
    makes: &[&MergeFunctionReturns::KIND, &WrapEarlyTerminatorInFunction::KIND, &AddEarlyTerminatorWrapper::KIND],
    rate: 10..=80,
    follow_ups: &["inline-functions"],
    run: |fz, chance| fz.for_each_function(chance, merge_returns),
};

fn merge_returns(fz: &mut Fuzzer, function: Function) -> Option<()> {
    let exits: Vec<Block> = fz.blocks(function).filter(|&block| fz.successors(block).next().is_none()).collect();
    let first_block = fz.entry_block(function).filter(|_| exits.len() > 1)?;
    if wrapper_of(fz, fz.op(fz.terminator(first_block))) == Some(function) {
        return None;
    }
    for &block in &exits {
        fz.wrap_terminator(block);
    }
    exits.iter().filter(|&&block| returns(fz, block) && fz.is_reachable(block)).nth(1)?;
    let relays =
        Some(Routes::of(fz, function).relays).filter(|relays| relays.iter().all(|&block| fz.is_reachable(block)))?;
    fz.need_bool(true, Relevant)?;
    fz.need_bool(false, Relevant)?;
    if fz.branch_target(first_block).is_none() {
        fz.split_before(fz.block_exit(first_block))?;
    }
    let site = fz.terminator(first_block);
    let mut return_merging_info = Vec::new();
    for &relay in &relays {
        let relay = if fz.is_loop_header(relay) { fz.add_preheader(relay)? } else { relay };
        if !is_in_shape(fz, relay) {
            fz.split_before(fz.block_start(relay))?;
        }
        let mut opphi_to_suitable_id = Vec::new();
        for phi in fz.phis(relay).collect::<Vec<_>>() {
            let second = draw_placeholder(fz, fz.result_type(phi)?, site)?;
            opphi_to_suitable_id.push(Pair { first: fz.result(phi)?, second });
        }
        let (merge_block_id, is_returning_id, maybe_return_val_id) = (fz.label(relay), fz.fresh_id(), fz.fresh_id());
        let info = ReturnMergingInfo { merge_block_id, is_returning_id, maybe_return_val_id, opphi_to_suitable_id };
        return_merging_info.push(info);
    }
    let ty = fz.return_type(function);
    let needs_value = !relays.is_empty() && fz.ty(ty) != Type::Void;
    let step = MergeFunctionReturns {
        function_id: fz.function_id(function),
        any_returnable_val_id: if needs_value { draw_placeholder(fz, ty, site)? } else { Id::NONE },
        outer_header_id: fz.fresh_id(),
        unreachable_continue_id: fz.fresh_id(),
        outer_return_id: fz.fresh_id(),
        return_val_id: fz.fresh_id(),
        return_merging_info,
    };
    fz.apply(step)
}

fn draw_placeholder(fz: &mut Fuzzer, ty: Id, site: Inst) -> Option<Id> {
    fz.sample_of_type(site, ty, |_, _| true).or_else(|| fz.need_undef(ty))
}

#[cfg(test)]
mod tests;
