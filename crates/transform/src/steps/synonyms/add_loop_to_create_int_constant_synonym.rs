use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::rules::sources::operand;
use crate::steps::prelude::*;

message! {
    pub struct AddLoopToCreateIntConstantSynonym {
        1 => constant_id: Id,
        2 => initial_val_id: Id,
        3 => step_val_id: Id,
        4 => num_iterations_id: Id,
        5 => block_after_loop_id: Id,
        6 => syn_id: Fresh,
        7 => loop_id: Fresh,
        8 => ctr_id: Fresh,
        9 => temp_id: Fresh,
        10 => eventual_syn_id: Fresh,
        11 => incremented_ctr_id: Fresh,
        12 => cond_id: Fresh,
        /// 0 for a loop of one block.
        13 => additional_block_id: Fresh,
    }
}

pub struct Plan {
    before: Block,
    after: Block,
    value_type: Id,
    counter: Counter,
}

/// What counting the iterations needs.
struct Counter {
    bool_type: Id,
    int_type: Id,
    zero: Id,
    one: Id,
}

impl Counter {
    fn find(cx: &Context) -> Option<Counter> {
        let (bool_type, int_type) = (cx.bool_type()?, cx.int_type(32, true)?);
        let (zero, one) = (cx.find_scalar(int_type, &[0], Relevant)?, cx.find_scalar(int_type, &[1], Relevant)?);
        Some(Counter { bool_type, int_type, zero, one })
    }
}

/// A relevant integer scalar or vector constant of known value.
struct Integers {
    ty: Id,
    width: u32,
    is_signed: bool,
    /// Zero-extended.
    lanes: SmallVec<[u64; 4]>,
}

impl Integers {
    fn of(cx: &Context, id: Id) -> Option<Integers> {
        let (def, ty) = (cx.def(id)?, cx.type_of(id).filter(|_| !cx.facts.is_declared_irrelevant(id))?);
        let Type::Int { width: width @ 1..=64, signed: is_signed } = cx.lane_ty(ty) else { return None };
        let lanes = match cx.op(def) {
            Op::ConstantComposite | Op::SpecConstantComposite => {
                cx.ids(def).iter().map(|&lane| cx.constant_bits(lane)).collect::<Option<_>>()?
            }
            Op::ConstantNull => smallvec![0; Instruction::MAX_OPERANDS.min(cx.lanes(ty).1 as usize)],
            _ => smallvec![cx.constant_bits(id)?],
        };
        Some(Integers { ty, width, is_signed, lanes })
    }

    /// The constant that a loop may arrive at. As in spirv-fuzz, that is never a short negative one.
    fn goal(cx: &Context, id: Id) -> Option<Integers> {
        let goal = Integers::of(cx, id).filter(|_| cx.op_of(id) != Op::ConstantNull)?;
        let is_sign_extended = |lane: &u64| goal.is_signed && goal.width < 32 && lane >> (goal.width - 1) != 0;
        (!goal.lanes.iter().any(is_sign_extended)).then_some(goal)
    }

    /// Where a loop has to start to arrive here.
    fn start(&self, step: &Integers, iterations: u64) -> SmallVec<[u64; 4]> {
        let mask = u64::MAX >> (64 - self.width);
        let lanes = self.lanes.iter().zip(&step.lanes);
        lanes.map(|(goal, step)| goal.wrapping_add(step.wrapping_mul(iterations)) & mask).collect()
    }
}

impl Transformation for AddLoopToCreateIntConstantSynonym {
    const KIND: Kind = Kind::new::<Self>(
        78,
        "add_loop_to_create_int_constant_synonym",
        "Arrives at an integer constant by repeated subtraction in a new loop.",
    );

    type Plan = Plan;

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Plan> {
        const UNKNOWN: &str = "a value is not a relevant integer constant that suits";
        let goal = Integers::goal(cx, self.constant_id).or_refuse(UNKNOWN)?;
        let initial = Integers::of(cx, self.initial_val_id).or_refuse(UNKNOWN)?;
        let step = Integers::of(cx, self.step_val_id).or_refuse(UNKNOWN)?;
        require(
            cx.equal_up_to_sign(goal.ty, initial.ty) && cx.equal_up_to_sign(goal.ty, step.ty),
            "the constants differ in width or length",
        )?;
        let iterations = cx
            .reliable_bits(self.num_iterations_id)
            .filter(|count| (1..=32).contains(count))
            .filter(|_| matches!(cx.ty_of(self.num_iterations_id), Type::Int { width: 32, .. }))
            .or_refuse("the number of iterations is not a 32-bit constant from 1 to 32")?;
        require(goal.start(&step, iterations) == initial.lanes, "the loop does not arrive at the constant")?;
        let counter = Counter::find(cx).or_refuse("the module lacks bool, or the signed constants 0 and 1")?;

        let after = cx.labelled(self.block_after_loop_id)?;
        require(!cx.is_dead(after), "the block is dead")?;
        let before = plain_predecessor(cx, after).or_refuse("the block is not a plain one with one incoming edge")?;
        for constant in [self.initial_val_id, self.step_val_id] {
            operand(cx, constant, cx.terminator(after), hazards)?;
        }
        let mut fresh = cx.fresh_ids();
        fresh.claim_all([self.syn_id, self.loop_id, self.ctr_id, self.temp_id])?;
        fresh.claim_all([self.eventual_syn_id, self.incremented_ctr_id, self.cond_id])?;
        fresh.claim_all(self.second_block().map(Fresh))?;
        Ok(Plan { before, after, value_type: initial.ty, counter })
    }

    fn apply(&self, Plan { before, after, value_type, counter }: Plan, cx: &mut Context) {
        let Counter { bool_type, int_type, zero, one } = counter;
        let [header, count, value, next_value, next_count, again] =
            [self.loop_id, self.ctr_id, self.temp_id, self.eventual_syn_id, self.incremented_ctr_id, self.cond_id]
                .map(|Fresh(id)| id);
        let (entry, exit, last) = (cx.label(before), self.block_after_loop_id, self.second_block().unwrap_or(header));
        let module = &mut cx.module;
        let branch = module.terminator(before);
        let edge = module.uses(exit).find(|at| at.inst == branch).expect("the check found this edge");

        let mut block = module.add_block(BlockPlace::Before(after), header);
        module.append(block, Instruction::value(Op::Phi, int_type, count, [zero, entry, next_count, last]));
        module.append(
            block,
            Instruction::value(Op::Phi, value_type, value, [self.initial_val_id, entry, next_value, last]),
        );
        let merge = Instruction::new(Op::LoopMerge, (exit, last, 0));
        if last != header {
            let second = module.add_block(BlockPlace::Before(after), last);
            module.append(block, merge.clone());
            module.append(block, Instruction::new(Op::Branch, last));
            block = second;
        }
        module.append(block, Instruction::value(Op::ISub, value_type, next_value, [value, self.step_val_id]));
        module.append(block, Instruction::value(Op::IAdd, int_type, next_count, [count, one]));
        module.append(block, Instruction::value(Op::SLessThan, bool_type, again, [next_count, self.num_iterations_id]));
        if last == header {
            module.append(block, merge);
        }
        module.append(block, Instruction::new(Op::BranchConditional, [again, header, exit]));

        module.set_use(edge, header);
        for phi in module.phis(after).collect::<Vec<_>>() {
            module.set_use(Use { inst: phi, index: 1 }, last);
        }
        module.insert(
            Place::BlockFront(after),
            Instruction::value(Op::Phi, value_type, self.syn_id.0, [next_value, last]),
        );
        cx.record_synonym(self.syn_id.0, self.constant_id);
    }
}

impl AddLoopToCreateIntConstantSynonym {
    fn second_block(&self) -> Option<Id> {
        Some(self.additional_block_id.0).filter(|&label| label != Id::NONE)
    }
}

/// The source of the one edge into a block that can become the merge block of a new loop.
fn plain_predecessor(cx: &Context, block: Block) -> Option<Block> {
    cx.only_incoming(block)
        .filter(|&source| source != block && !cx.is_merge_or_continue(block) && !cx.is_loop_header(block))
}

pub(super) const PASS: Pass = Pass {
    name: "integer-synonym-loops",
    makes: &[&AddLoopToCreateIntConstantSynonym::KIND],
    rate: 5..=10,
    follow_ups: &["apply-synonyms"],
    run: |fz, chance| {
        let mut depths = FxHashMap::default();
        fz.for_each_block(chance, |fz, block| {
            fz.may_run(block).then_some(())?;
            let (constant_id, goal) = pick_goal(fz, block)?;
            let step_val_id = fz
                .sample_constant(|cx, id| cx.type_of(id) == Some(goal.ty) && is_plain_goal(cx, id))
                .unwrap_or(constant_id);
            let depth = depth_with_calls(fz, block, &mut depths);
            let iterations = fz.between(1..=16 >> depth.min(4));
            let after = block_for_loop(fz, block)?;

            fz.need_bool_type()?;
            fz.need_int(0, true)?;
            fz.need_int(1, true)?;
            let num_iterations_id = fz.need_int(iterations, true)?;
            let lanes = goal.start(&Integers::of(fz, step_val_id)?, iterations.into());
            let initial_val_id = need_integers(fz, Integers { lanes, ..goal })?;
            let has_two_blocks = fz.chance("two-block loop", 50..=80);
            let step = AddLoopToCreateIntConstantSynonym {
                constant_id,
                initial_val_id,
                step_val_id,
                num_iterations_id,
                block_after_loop_id: fz.label(after),
                syn_id: fz.fresh_id(),
                loop_id: fz.fresh_id(),
                ctr_id: fz.fresh_id(),
                temp_id: fz.fresh_id(),
                eventual_syn_id: fz.fresh_id(),
                incremented_ctr_id: fz.fresh_id(),
                cond_id: fz.fresh_id(),
                additional_block_id: if fz.roll(has_two_blocks) { fz.fresh_id() } else { Fresh::default() },
            };
            fz.apply(step)
        });
    },
};

fn is_plain_goal(cx: &Context, id: Id) -> bool {
    cx.op_of(id).is_constant() && Integers::goal(cx, id).is_some() && !cx.is_decorated(id)
}

/// Prefers a constant that the block uses, for then the synonym can replace it.
fn pick_goal(fz: &mut Fuzzer, block: Block) -> Option<(Id, Integers)> {
    let operands = fz.body(block).take(32).flat_map(|inst| fz.id_operands(inst));
    let used: Vec<Id> = operands.map(|(_, id)| id).filter(|&id| is_plain_goal(fz, id)).collect();
    let constant = fz.pick(&used).or_else(|| fz.sample_constant(is_plain_goal))?;
    Some((constant, Integers::goal(fz, constant)?))
}

/// The block, or one made from it, that a loop can be put ahead of.
fn block_for_loop(fz: &mut Fuzzer, block: Block) -> Option<Block> {
    let block = if fz.is_loop_header(block) { fz.preheader_of(block)? } else { block };
    if plain_predecessor(fz, block).is_some() {
        return Some(block);
    }
    let site = match fz.body(block).filter(|&inst| fz.must_stay_in_entry_block(inst)).last() {
        Some(anchored) => fz.next(anchored)?,
        None => fz.block_start(block),
    };
    fz.split_before(site)
}

/// The number of loops around a block, counting the deepest nest around any chain of calls.
fn depth_with_calls(cx: &Context, block: Block, around_calls: &mut FxHashMap<Function, usize>) -> usize {
    /// Past this many functions, a block is taken to be deep.
    const MAX_FUNCTIONS: usize = 256;
    let function = cx.block_function(block);
    if !around_calls.contains_key(&function) {
        if around_calls.len() == MAX_FUNCTIONS {
            return MAX_FUNCTIONS;
        }
        around_calls.insert(function, 0);
        let call_sites = cx.callers(function).filter_map(|call| cx.block_of(call));
        let deepest = call_sites.map(|site| depth_with_calls(cx, site, around_calls)).max();
        around_calls.insert(function, deepest.unwrap_or(0));
    }
    around_calls[&function] + cx.loop_depth(block)
}

fn need_integers(fz: &mut Fuzzer, Integers { ty, width, is_signed, lanes }: Integers) -> Option<Id> {
    let lane_type = fz.lanes(ty).0;
    let need_lane = |bits: u64| {
        let bits = if is_signed { ((bits << (64 - width)) as i64 >> (64 - width)) as u64 } else { bits };
        fz.need_scalar(lane_type, &[bits as u32, (bits >> 32) as u32][..width.div_ceil(32) as usize], Relevant)
    };
    let scalars: Vec<Id> = lanes.into_iter().map(need_lane).collect::<Option<_>>()?;
    if lane_type == ty { scalars.first().copied() } else { fz.need_composite(ty, &scalars, Relevant) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::synonyms::*;
    use crate::testing::*;

    const SHADER: &str = "
              OpCapability Int16
              OpCapability Int64
        %30 = OpConstant %5 5
        %31 = OpConstant %5 33
        %32 = OpSpecConstant %5 1
        %33 = OpTypeVector %5 2
        %34 = OpConstantComposite %33 %11 %12
        %35 = OpConstantNull %33
        %36 = OpTypeInt 16 1
        %37 = OpConstant %36 -1
        %38 = OpConstant %36 1
        %39 = OpTypeInt 64 1
        %40 = OpConstant %39 -5000000000
        %20 = OpLabel
              OpBranch %21
        %21 = OpLabel
        %22 = OpPhi %5 %12 %20
        %23 = OpAccessChain %18 %17 %10 %10
              OpStore %23 %11
              OpSelectionMerge %25 None
              OpBranchConditional %9 %24 %25
        %24 = OpLabel
              OpBranch %25
        %25 = OpLabel
              OpReturn";

    fn add_loop([goal, initial, step, iterations]: [u32; 4], block: u32) -> AddLoopToCreateIntConstantSynonym {
        AddLoopToCreateIntConstantSynonym {
            constant_id: Id(goal),
            initial_val_id: Id(initial),
            step_val_id: Id(step),
            num_iterations_id: Id(iterations),
            block_after_loop_id: Id(block),
            syn_id: fresh(50),
            loop_id: fresh(51),
            ctr_id: fresh(52),
            temp_id: fresh(53),
            eventual_syn_id: fresh(54),
            incremented_ctr_id: fresh(55),
            cond_id: fresh(56),
            additional_block_id: fresh(0),
        }
    }

    /// 1 = 5 - 2 * 2
    const ONE: [u32; 4] = [11, 30, 12, 12];

    example!(AddLoopToCreateIntConstantSynonym, Case::new(SHADER).example(add_loop(ONE, 21)));

    #[test]
    fn a_loop_of_one_block() {
        let diff = "
            + OpBranch %51
            + %51 = OpLabel
            + %52 = OpPhi %5 %10 %20 %55 %51
            + %53 = OpPhi %5 %30 %20 %54 %51
            + %54 = OpISub %5 %53 %12
            + %55 = OpIAdd %5 %52 %11
            + %56 = OpSLessThan %4 %55 %12
            + OpLoopMerge %21 %51 None
            + OpBranchConditional %56 %51 %21
            - OpBranch %21
              %21 = OpLabel
            + %50 = OpPhi %5 %54 %51
            + %22 = OpPhi %5 %12 %51
            - %22 = OpPhi %5 %12 %20";
        stores_the_same(&Case::new(SHADER).applies(add_loop(ONE, 21), diff), 11, 50, at(23, Op::Store));
    }

    #[test]
    fn a_loop_of_two_blocks() {
        let diff = "
            - OpBranchConditional %9 %24 %25
            + OpBranchConditional %9 %51 %25
            + %51 = OpLabel
            + %52 = OpPhi %5 %10 %21 %55 %57
            + %53 = OpPhi %5 %30 %21 %54 %57
            + OpLoopMerge %24 %57 None
            + OpBranch %57
            + %57 = OpLabel
            + %54 = OpISub %5 %53 %12
            + %55 = OpIAdd %5 %52 %11
            + %56 = OpSLessThan %4 %55 %12
            + OpBranchConditional %56 %51 %24
              %24 = OpLabel
            + %50 = OpPhi %5 %54 %57";
        let step = AddLoopToCreateIntConstantSynonym { additional_block_id: fresh(57), ..add_loop(ONE, 24) };
        Case::new(SHADER).applies(step, diff);
    }

    #[test]
    fn null_is_zero_and_short_integers_wrap() {
        Case::new(SHADER).then(add_loop([34, 34, 35, 12], 21));
        Case::new(SHADER).then(add_loop([38, 37, 37, 12], 21));
    }

    #[test]
    fn refusals() {
        let case = Case::new(SHADER);
        case.refuses(add_loop([32, 30, 12, 12], 21), "not a relevant integer constant");
        case.refuses(add_loop([37, 38, 38, 12], 21), "not a relevant integer constant");
        case.refuses(add_loop([11, 34, 12, 12], 21), "width or length");
        case.refuses(add_loop([11, 11, 10, 31], 21), "from 1 to 32");
        case.refuses(add_loop([11, 30, 12, 11], 21), "does not arrive");
        case.refuses(add_loop(ONE, 20), "one incoming edge");
        case.refuses(add_loop(ONE, 25), "one incoming edge");
        case.refuses(
            AddLoopToCreateIntConstantSynonym { additional_block_id: fresh(50), ..add_loop(ONE, 21) },
            "twice",
        );
        case.clone().dead(&[24]).refuses(add_loop(ONE, 24), "dead");
        case.irrelevant(&[10]).refuses(add_loop(ONE, 21), "lacks");
    }

    #[test]
    fn pass() {
        Case::new(SHADER).is_fuzzed_by(&PASS);
    }
}
