//! The rewrites that make a function livesafe: loops are counted, kills return and indices are clamped.
//! They run before the verifier has seen the function, so they take no operand's type on trust.

use rustc_hash::FxHashMap;
use spirv::LoopControl;

use super::{AccessChainClampingInfo, AddFunction, LoopLimiterInfo};
use crate::steps::prelude::*;

/// The highest loop limit. Nothing records a callee's own, so the work of a call is judged by this.
pub(super) const MAX_LOOP_LIMIT: u32 = 19;

const IRRELEVANT_CONSTANT: &str = "a loop limiter or a clamp relies on an irrelevant id";
const UNLIMITED_LOOP: &str = "a loop of the livesafe function is not limited";

/// Gives the most times that one instruction can run in one call.
pub(super) fn add(message: &AddFunction, function: Function, cx: &mut Context, hazards: &mut Hazards) -> Check<u64> {
    let repeats = limit_loops(message, function, cx, hazards)?;
    let is_rewritten = |op| matches!(op, Op::Kill | Op::Unreachable | Op::AccessChain | Op::InBoundsAccessChain);
    let mut sites = Vec::new();
    for inst in cx.function_body(function) {
        if is_rewritten(cx.op(inst)) {
            sites.push(inst);
        } else if cx.op(inst) == Op::FunctionCall {
            require(cx.facts.is_livesafe(cx.callee_id(inst)), "a callee is not livesafe")?;
            hazards.when(cx.facts.is_doubtfully_livesafe(cx.callee_id(inst)), "a callee may not be safe by itself");
        }
    }
    // Collected backwards, so that the first record for a chain wins.
    let records: FxHashMap<Id, &AccessChainClampingInfo> =
        message.access_chain_clamping_info.iter().rev().map(|info| (info.access_chain_id, info)).collect();
    for inst in sites {
        if let Some(chain) = cx.result(inst) {
            clamp(inst, records.get(&chain).or_refuse("an access chain has no record")?, cx, hazards)?;
        } else if cx.ty(cx.return_type(function)) == Type::Void {
            cx.module.replace(inst, Instruction::new(Op::Return, ()));
        } else {
            let value = message.kill_unreachable_return_value_id;
            require(cx.value_type(value) == Some(cx.return_type(function)), "the value to return has the wrong type")?;
            cx.module.replace(inst, Instruction::new(Op::ReturnValue, value));
        }
    }
    Ok(repeats)
}

fn given(Fresh(id): Fresh) -> Check<Id> {
    id.given().or_refuse("a fresh id is 0 or past the limit")
}

/// The variable that counts back edges, and what it is counted with.
struct Counter {
    variable: Id,
    uint: Id,
    boolean: Id,
    one: Id,
    limit: Id,
}

fn limit_loops(message: &AddFunction, function: Function, cx: &mut Context, hazards: &mut Hazards) -> Check<u64> {
    // Dominance is that of the function as given, so all loops are found before any gains an edge.
    let (mut loops, mut has_loop) = (Vec::new(), false);
    for header in cx.blocks(function).filter(|&block| cx.is_loop_header(block)) {
        has_loop = true;
        if let Some(latch) = cx.back_edge_block(header) {
            let merge = cx.merge_block(cx.block_exit(header)).filter(|&merge| cx.dominates(header, merge));
            loops.push((header, latch, merge.or_refuse("a loop's header does not dominate its merge block")?));
        }
    }
    if !cx.has_capability(Capability::Shader) {
        // Only a shader has to declare its loops.
        let goes_back = |from, to| cx.block_rank(to) <= cx.block_rank(from) && !cx.is_loop_header(to);
        let mut blocks = cx.blocks(function);
        hazards.when(blocks.any(|from| cx.successors(from).any(|to| goes_back(from, to))), UNLIMITED_LOOP);
    }
    if !has_loop {
        return Ok(1);
    }
    let counter = add_counter(message, function, cx, hazards)?;
    let records: FxHashMap<Id, &LoopLimiterInfo> =
        message.loop_limiter_info.iter().rev().map(|info| (info.loop_header_id, info)).collect();
    for (header, latch, merge) in loops {
        let record = records.get(&cx.label(header)).or_refuse("a loop has no record")?;
        let promises = LoopControl::DEPENDENCY_INFINITE
            | LoopControl::DEPENDENCY_LENGTH
            | LoopControl::MIN_ITERATIONS
            | LoopControl::MAX_ITERATIONS
            | LoopControl::ITERATION_MULTIPLE;
        let control = cx.loop_control(cx.block_exit(header));
        hazards.when(control.intersects(promises), "a loop control promises what may no longer be true");
        counter.limit_loop(record, (header, latch, merge), cx, hazards)?;
    }
    let limit = cx.constant_bits(counter.limit).unwrap_or_default();
    hazards.when(limit > MAX_LOOP_LIMIT.into(), "the loop limit is too high");
    Ok(limit + 1)
}

fn add_counter(message: &AddFunction, function: Function, cx: &mut Context, hazards: &mut Hazards) -> Check<Counter> {
    const MISSING: &str = "a type or constant for the loop limiter is not declared";
    let limit = message.loop_limit_constant_id;
    let is_limit = cx.op_of(limit) == Op::Constant && matches!(cx.ty_of(limit), Type::Int { width: 32, .. });
    require(is_limit, "the loop limit is not a 32-bit integer constant")?;
    let (uint, boolean) = cx.int_type(32, false).zip(cx.bool_type()).or_refuse(MISSING)?;
    let (zero, one) = cx.find_by_value(uint, &[0]).zip(cx.find_by_value(uint, &[1])).or_refuse(MISSING)?;
    let pointer_type = cx
        .find_globals(Op::TypePointer, Id::NONE, (StorageClass::Function, uint))
        .rfind(|&ty| !cx.is_decorated(ty))
        .or_refuse(MISSING)?;
    hazards.when([zero, one, limit].into_iter().any(|id| cx.is_irrelevant(id)), IRRELEVANT_CONSTANT);
    let variable = given(message.loop_limiter_variable_id)?;
    cx.add_local_variable(function, variable, pointer_type, Some(zero));
    Ok(Counter { variable, uint, boolean, one, limit })
}

impl Counter {
    fn limit_loop(
        &self,
        record: &LoopLimiterInfo,
        (header, latch, merge): (Block, Block, Block),
        cx: &mut Context,
        hazards: &mut Hazards,
    ) -> Check {
        let (count, next, compared) = (given(record.load_id)?, given(record.increment_id)?, given(record.compare_id)?);
        let (site, branch, exit) = (cx.block_exit(latch), cx.terminator(latch), cx.label(merge));
        let is_conditional = cx.op(branch) == Op::BranchConditional;
        require(is_conditional || cx.op(branch) == Op::Branch, "a back edge is a case of a switch")?;
        let [if_true, if_false] = cx.choices(branch);
        let exits_if_false = is_conditional && if_true != exit;
        let (compare, combine) =
            if exits_if_false { (Op::ULessThan, Op::LogicalAnd) } else { (Op::UGreaterThanEqual, Op::LogicalOr) };
        for new in [
            Instruction::value(Op::Load, self.uint, count, self.variable),
            Instruction::value(Op::IAdd, self.uint, next, [count, self.one]),
            Instruction::new(Op::Store, [self.variable, next]),
            Instruction::value(compare, self.boolean, compared, [count, self.limit]),
        ] {
            cx.module.insert_before(site, new);
        }
        cx.module.raise_bound(record.logical_op_id.0);
        if is_conditional {
            hazards.when(if_true != exit && if_false != exit, UNLIMITED_LOOP);
            let (combined, condition) = (given(record.logical_op_id)?, cx.condition(branch));
            cx.module.insert_before(site, Instruction::value(combine, self.boolean, combined, [condition, compared]));
            cx.module.set_use(Use { inst: branch, index: 0 }, combined);
            return Ok(());
        }
        let (again, parent) = (cx.label(header), cx.label(latch));
        for (index, phi) in cx.phis(merge).collect::<Vec<_>>().into_iter().enumerate() {
            let value = record.phi_id.get(index).filter(|&&value| cx.value_type(value) == cx.result_type(phi));
            let value = *value.or_refuse("a phi has no value of its type for the new edge")?;
            require(cx.operands(phi).len() + 2 <= Instruction::MAX_OPERANDS, "an instruction is too long")?;
            cx.module.append_operands(phi, [value, parent]);
        }
        cx.module.replace(branch, Instruction::new(Op::BranchConditional, [compared, exit, again]));
        Ok(())
    }
}

fn clamp(chain: Inst, record: &AccessChainClampingInfo, cx: &mut Context, hazards: &mut Hazards) -> Check {
    let pairs = &record.compare_and_select_ids;
    require(
        pairs.len() == cx.chain_indices(chain).len(),
        "an access chain's record does not have one pair for each index",
    )?;
    let Type::Pointer { pointee: mut ty, .. } = cx.ty_of(cx.chain_base(chain)) else {
        return Err(Refusal("the base of an access chain is not a pointer"));
    };
    for (pair, place) in pairs.iter().zip(1..) {
        let at = Use { inst: chain, index: place };
        let index = cx.id_at(at);
        let count = cx.part_count(ty).filter(|&count| count > 0).or_refuse("an index selects from an unknown size")?;
        ty = cx.indexed_type(ty, index).or_refuse("the function is not valid")?;
        // Each use of an irrelevant index may be given another value, so comparing one use says nothing of the next.
        hazards.when(cx.is_irrelevant(index), IRRELEVANT_CONSTANT);
        if let Some(&[low, ref high @ ..]) = cx.constant_words(index)
            && low < count
        {
            let is_out_of_range = high.iter().any(|&word| word != 0) || low.cast_signed() < 0;
            hazards.when(is_out_of_range, "a constant index is out of range");
            continue;
        }
        let max = highest_index(cx, index, count).or_refuse("the constant for a clamp is not declared")?;
        let (index_type, boolean) = cx.type_of(index).zip(cx.bool_type()).or_refuse("the bool type is not declared")?;
        hazards.when(cx.is_irrelevant(max), IRRELEVANT_CONSTANT);
        let (fits, clamped) = (given(pair.first)?, given(pair.second)?);
        cx.module.insert_before(chain, Instruction::value(Op::ULessThanEqual, boolean, fits, [index, max]));
        cx.module.insert_before(chain, Instruction::value(Op::Select, index_type, clamped, [fits, index, max]));
        cx.module.set_use(at, clamped);
    }
    Ok(())
}

/// The constant `count - 1` in the type of `index`.
fn highest_index(cx: &Context, index: Id, count: u32) -> Option<Id> {
    let Type::Int { width, .. } = cx.ty_of(index) else { return None };
    cx.find_by_value(cx.type_of(index)?, [count - 1, 0].get(..width.div_ceil(32) as usize)?)
}
