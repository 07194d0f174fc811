//! Appends a whole function: as dead code, or made *livesafe* so that live code may call it.

use ir::grammar::OperandKind;
use ir::{Module, Parent};
use smallvec::SmallVec;
use spirv::{MemorySemantics, Scope};

use super::instructions::{check_form, decode, operand_words};
use super::{limiters, livesafety};
use crate::steps::prelude::*;
use crate::wire;

message! {
    pub struct AddFunction {
        1 => instruction: Vec<wire::Instruction>,
        /// If not set, all further fields are ignored.
        2 => is_livesafe: bool,
        3 => loop_limiter_variable_id: Fresh,
        /// How many back edges one call may take, over all loops.
        4 => loop_limit_constant_id: Id,
        5 => loop_limiter_info: Vec<LoopLimiterInfo>,
        /// What the function returns in place of `OpKill` and `OpUnreachable`.
        6 => kill_unreachable_return_value_id: Id,
        7 => access_chain_clamping_info: Vec<AccessChainClampingInfo>,
    }

    /// The ids with which one loop counts its back edges.
    pub struct LoopLimiterInfo {
        1 => loop_header_id: Id,
        2 => load_id: Fresh,
        3 => increment_id: Fresh,
        4 => compare_id: Fresh,
        5 => logical_op_id: Fresh,
        /// For each phi of the merge block, its value on a new edge from the back-edge block.
        6 => phi_id: Vec<Id>,
    }

    /// The ids with which each index of one access chain is kept in range.
    pub struct AccessChainClampingInfo {
        1 => access_chain_id: Id,
        2 => compare_and_select_ids: Vec<Pair<Fresh, Fresh>>,
    }
}

pub struct Plan {
    bound: u32,
    /// The global variables that the function mentions and that so far hold only defined values.
    defined_variables: SmallVec<[Id; 8]>,
    staged: Option<Function>,
}

impl Transformation for AddFunction {
    const KIND: Kind = Kind::new::<Self>(32, "add_function", "Adds a function that was taken from another module.");
    type Plan = Plan;

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Plan> {
        let mut fresh = cx.fresh_ids();
        fresh.claim_all(self.instruction.iter().map(|given| given.result_id).filter(|id| id.0 != Id::NONE))?;
        let mut defined_variables = SmallVec::new();
        if self.is_livesafe {
            // spirv-fuzz takes an unset field for the id 0, which may be given once like any other.
            require(self.limiter_ids().filter(|id| id.0 == Id::NONE).count() <= 1, "a fresh id is given twice")?;
            fresh.claim_all(self.limiter_ids().filter(|id| id.0 != Id::NONE))?;
            let words = self.instruction.iter().flat_map(|given| operand_words(&given.input_operand));
            defined_variables.extend(words.map(Id).filter(|&id| cx.is_global_variable(id)));
            defined_variables.sort_unstable();
            defined_variables.dedup();
            defined_variables.retain(|&mut id| cx.has_initializer(id) && cx.is_surely_defined(id));
        }
        Ok(Plan { bound: cx.bound(), defined_variables, staged: None })
    }

    fn stage(&self, plan: &mut Plan, cx: &mut Context, hazards: &mut Hazards) -> Check {
        let [head, inner @ .., end] = &self.instruction[..] else { return Err(Refusal(NOT_A_FUNCTION)) };
        let head = decode(head);
        require(head.op == Op::Function && decode(end) == Instruction::new(Op::FunctionEnd, ()), NOT_A_FUNCTION)?;
        check_form(cx, &head, drop)?;
        let function = cx.module.add_function(head);
        plan.staged = Some(function);
        fill(&mut cx.module, function, inner)
            .and_then(|()| self.complete(function, plan, cx, hazards))
            .inspect_err(|_| plan.undo(&mut cx.module))
    }

    fn unstage(&self, plan: Plan, module: &mut Module) {
        plan.undo(module);
    }

    fn apply(&self, _: Plan, cx: &mut Context) {
        for given in &self.instruction {
            let id = given.result_id.0;
            match given.opcode.op() {
                Op::Function if self.is_livesafe => cx.facts.mark_livesafe(&cx.module, id),
                Op::Label if !self.is_livesafe => cx.mark_dead(id),
                Op::Variable | Op::FunctionParameter if cx.pointer(id).is_some() => cx.mark_pointee_irrelevant(id),
                _ => {}
            }
        }
    }
}

const NOT_A_FUNCTION: &str = "the instructions are not a function with parameters and then whole blocks";

impl Plan {
    fn undo(&self, module: &mut Module) {
        if let Some(function) = self.staged {
            module.remove_function(function);
        }
        module.restore_bound(self.bound);
    }
}

impl AddFunction {
    fn limiter_ids(&self) -> impl Iterator<Item = Fresh> {
        let loops = self.loop_limiter_info.iter();
        let pairs = self.access_chain_clamping_info.iter().flat_map(|info| &info.compare_and_select_ids);
        (loops.flat_map(|info| [info.load_id, info.increment_id, info.compare_id, info.logical_op_id]))
            .chain(pairs.flat_map(|pair| [pair.first, pair.second]))
            .chain([self.loop_limiter_variable_id])
    }

    /// The limiters mend nothing that was invalid, so the function is verified only once, with them in place.
    fn complete(&self, function: Function, plan: &Plan, cx: &mut Context, hazards: &mut Hazards) -> Check {
        let repeats = if self.is_livesafe { Some(limiters::add(self, function, cx, hazards)?) } else { None };
        ir::verify::function(cx, function).map_err(|_| Refusal("the function is not valid"))?;
        check_environment(cx, function, hazards)?;
        if let Some(repeats) = repeats {
            livesafety::audit(cx, function, &plan.defined_variables, repeats, hazards);
        }
        Ok(())
    }
}

/// Adds the parameters and blocks. Afterwards each block is whole and each id that they mention is
/// the function's own or global, which is what the analyses rely on.
fn fill(module: &mut Module, function: Function, instructions: &[wire::Instruction]) -> Check {
    let (mut open_block, mut forward) = (None, Vec::new());
    for given in instructions {
        let new = decode(given);
        let mut is_foreign = false;
        check_form(module, &new, |id| match module.def(id) {
            None => forward.push(id),
            Some(def) if module.op(def) == Op::Function || matches!(module.parent(def), Parent::Section(_)) => {}
            Some(def) => is_foreign |= module.function_of(def) != Some(function),
        })?;
        require(!is_foreign, "an id is local to another function")?;
        let calls_itself = new.op == Op::FunctionCall && new.operands.starts_with(&[module.function_id(function).0]);
        require(!calls_itself, "the function calls itself")?;
        match (new.op, open_block) {
            (Op::Line | Op::NoLine, _) => {}
            (Op::Label, None) => open_block = Some(module.add_block(BlockPlace::FunctionEnd(function), new.result)),
            (Op::FunctionParameter, _) if module.entry_block(function).is_none() => {
                module.insert(Place::ParametersEnd(function), new);
            }
            (Op::Label | Op::Function | Op::FunctionParameter | Op::FunctionEnd, _) | (_, None) => {
                return Err(Refusal(NOT_A_FUNCTION));
            }
            (op, Some(block)) => {
                require(!op.is_type() && !op.is_constant(), NOT_A_FUNCTION)?;
                module.append(block, new);
                open_block = open_block.filter(|_| !op.is_terminator());
            }
        }
    }
    require(open_block.is_none() && module.entry_block(function).is_some(), NOT_A_FUNCTION)?;
    require(forward.iter().all(|&id| module.def(id).is_some()), "an id is not defined")
}

/// What Vulkan forbids even in a function that nothing calls. A stage's limits and an entry point's interface bind
/// only what is called, so `function_call` checks those.
fn check_environment(cx: &Context, function: Function, hazards: &mut Hazards) -> Check {
    for inst in cx.function_body(function) {
        match cx.op(inst) {
            Op::Variable => {
                let variable = cx.result(inst).and_then(|id| cx.pointer(id)).or_refuse("the function is not valid")?;
                cx.check_variable_contents(variable.pointee, hazards)?;
            }
            _ if !cx.env.is_vulkan() => {}
            op if (Op::BitFieldInsert..=Op::BitCount).contains(&op) => {
                let base_type = cx.ids(inst).first().and_then(|&base| cx.type_of(base));
                hazards.when(
                    base_type.is_some_and(|ty| cx.lane_ty(ty).width() != Some(32)),
                    "Vulkan allows the bit instruction on 32 bits only",
                );
            }
            op if op >= Op::ControlBarrier && !(Op::Phi..=Op::Unreachable).contains(&op) => {
                hazards.when(!synchronises_as_vulkan_allows(cx, inst), "Vulkan does not allow a scope or semantics");
            }
            _ => {}
        }
    }
    Ok(())
}

fn synchronises_as_vulkan_allows(cx: &Context, inst: Inst) -> bool {
    use MemorySemantics as S;
    let op = cx.op(inst);
    let has_execution_scope = op == Op::ControlBarrier || op.class() == ir::grammar::Class::NonUniform;
    let kinds = op.entry().map_or(&[][..], |entry| entry.operands());
    kinds.iter().zip(cx.ids(inst)).enumerate().all(|(index, (operand, &id))| {
        let Some(value) = cx.constant_bits(id).map(|bits| bits as u32) else { return true };
        match operand.0 {
            OperandKind::IdScope if index == 0 && has_execution_scope => {
                value == Scope::Subgroup as u32 || value == Scope::Workgroup as u32 && op == Op::ControlBarrier
            }
            OperandKind::IdScope => value != Scope::CrossDevice as u32,
            OperandKind::IdMemorySemantics => {
                let semantics = S::from_bits_retain(value);
                let is_ordered = semantics.intersects(S::ACQUIRE | S::RELEASE | S::ACQUIRE_RELEASE);
                let memory = S::UNIFORM_MEMORY | S::WORKGROUP_MEMORY | S::IMAGE_MEMORY | S::OUTPUT_MEMORY;
                !semantics.contains(S::SEQUENTIALLY_CONSISTENT)
                    && is_ordered == semantics.intersects(memory)
                    && (is_ordered || op != Op::MemoryBarrier)
            }
            _ => true,
        }
    })
}
