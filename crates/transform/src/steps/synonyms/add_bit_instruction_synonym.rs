use smallvec::SmallVec;

use crate::rules::sequence::Sequence;
use crate::rules::sources::*;
use crate::steps::prelude::*;

message! {
    pub struct AddBitInstructionSynonym {
        1 => instruction_result_id: Id,
        2 => fresh_ids: Vec<Fresh>,
    }
}

pub struct Plan {
    original: Inst,
    /// The constants from 0 to one below the width.
    positions: Vec<Id>,
    is_exact: bool,
}

fn is_bitwise(op: Op) -> bool {
    matches!(op, Op::BitwiseOr | Op::BitwiseXor | Op::BitwiseAnd | Op::Not)
}

/// The width of a scalar bitwise instruction whose operands all have its type.
fn width_of(cx: &Context, inst: Inst) -> Check<u32> {
    let ty = cx.result_type(inst).filter(|_| is_bitwise(cx.op(inst))).or_refuse("the instruction is not bitwise")?;
    let Type::Int { width: width @ 2.., .. } = cx.ty(ty) else { return Err(Refusal("the result is not a scalar")) };
    require(cx.ids(inst).iter().all(|&id| cx.type_of(id) == Some(ty)), "an operand has another signedness")?;
    cx.require_bit_instructions()?;
    Ok(width)
}

fn ids_needed(cx: &Context, inst: Inst, width: u32) -> usize {
    (cx.ids(inst).len() + 2) * width as usize - 1
}

/// Whether reading the operands once for each bit gives the very same result.
fn is_exact(cx: &Context, inst: Inst) -> bool {
    !cx.ids(inst).iter().any(|&id| is_unsteady(cx, id))
        && cx.result(inst).is_some_and(|id| !cx.has_decoration(id, Decoration::RelaxedPrecision))
}

impl Transformation for AddBitInstructionSynonym {
    const KIND: Kind =
        Kind::new::<Self>(77, "add_bit_instruction_synonym", "Recomputes a bitwise operation one bit at a time.");

    type Plan = Plan;

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Plan> {
        let original = cx.def(self.instruction_result_id).or_refuse("the instruction is not bitwise")?;
        let width = width_of(cx, original)?;
        cx.exactly_fresh(&self.fresh_ids, ids_needed(cx, original, width))?;
        let positions = cx
            .int_type(32, false)
            .and_then(|uint| (0..width).map(|position| cx.find_scalar(uint, &[position], Relevant)).collect())
            .or_refuse("the module lacks a constant for a bit position")?;
        hazards.when(width != 32 && cx.env.is_vulkan(), "Vulkan has bit-field instructions for 32 bits only");
        let is_exact = is_exact(cx, original);
        hazards.when(
            !is_exact && cx.inst_may_run(original) && !cx.is_irrelevant(self.instruction_result_id),
            "an irrelevant or undefined operand, or relaxed precision, may give other bits",
        );
        Ok(Plan { original, positions, is_exact })
    }

    fn apply(&self, Plan { original, positions, is_exact }: Plan, cx: &mut Context) {
        let Instruction { op, ty, result, operands } = cx.instruction(original);
        let mut code = Sequence::before(original, &mut cx.module, &self.fresh_ids);
        let one = positions[1];
        let mut bits = Vec::with_capacity(positions.len());
        for &position in &positions {
            let inputs: SmallVec<[Id; 2]> =
                operands.iter().map(|&operand| code.add(Op::BitFieldUExtract, ty, (operand, position, one))).collect();
            bits.push(code.add(op, ty, &inputs[..]));
        }
        let later_bits = bits.iter().zip(&positions).skip(1);
        let synonym = later_bits
            .fold(bits[0], |low, (&bit, &position)| code.add(Op::BitFieldInsert, ty, [low, bit, position, one]));
        record(cx, synonym, result, is_exact);
    }
}

/// Each step makes over a hundred instructions.
const STEPS_PER_SWEEP: usize = 8;

/// Whether a step of this kind made the instruction, or has recomputed it. Each makes 32 that would suit it again.
fn is_done(fz: &Fuzzer, id: Id) -> bool {
    let mut earlier = fz.steps().iter().filter_map(|step| step.as_kind::<AddBitInstructionSynonym>());
    earlier.any(|step| step.instruction_result_id == id || step.fresh_ids.contains(&Fresh(id)))
}

pub(super) const PASS: Pass = Pass {
    name: "bit-instruction-synonyms",
    makes: &[&AddBitInstructionSynonym::KIND],
    rate: 5..=20,
    follow_ups: &["apply-synonyms"],
    run: |fz, chance| {
        let mut steps = 0;
        fz.for_each_instruction(chance, is_bitwise, |fz, inst| {
            let width = width_of(fz, inst).ok().filter(|&width| width == 32 && steps < STEPS_PER_SWEEP)?;
            let instruction_result_id = fz.result(inst).filter(|&id| is_exact(fz, inst) && !is_done(fz, id))?;
            (0..width).try_for_each(|position| fz.need_int(position, false).map(drop))?;
            let fresh_ids = fz.fresh_id_list(ids_needed(fz, inst, width));
            steps += 1;
            fz.apply(AddBitInstructionSynonym { instruction_result_id, fresh_ids })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::synonyms::*;
    use crate::testing::*;

    const SHADER: &str = "
              OpCapability Int8
              OpDecorate %26 RelaxedPrecision
        %30 = OpTypeInt 8 0
        %31 = OpConstant %30 5
        %32 = OpTypeVector %5 2
        %33 = OpConstantNull %32
        %34 = OpConstant %5 -1234567
        %35 = OpConstant %6 99
        %36 = OpUndef %5
        %20 = OpLabel
        %21 = OpBitwiseXor %5 %34 %12
        %22 = OpNot %30 %31
        %23 = OpNot %32 %33
        %24 = OpNot %5 %35
        %25 = OpNot %5 %36
        %26 = OpNot %5 %34
        %27 = OpAccessChain %18 %17 %10 %10
              OpStore %27 %21
              OpReturn";

    /// Bit position `n` is the constant `%(100 + n)`.
    fn case() -> Case {
        Case::new(&((0..32).map(|n| format!("%{} = OpConstant %6 {n}\n", 100 + n)).collect::<String>() + SHADER))
    }

    fn recompute(id: u32, count: u32) -> AddBitInstructionSynonym {
        AddBitInstructionSynonym { instruction_result_id: Id(id), fresh_ids: fresh_list(200..200 + count) }
    }

    example!(AddBitInstructionSynonym, case().example(recompute(21, 127)));

    #[test]
    fn bits_are_computed_apart_and_then_joined() {
        let mut diff = String::new();
        for bit in 0..32 {
            let (id, position) = (200 + 3 * bit, 100 + bit);
            diff += &format!("+ %{id} = OpBitFieldUExtract %5 %34 %{position} %101\n");
            diff += &format!("+ %{} = OpBitFieldUExtract %5 %12 %{position} %101\n", id + 1);
            diff += &format!("+ %{} = OpBitwiseXor %5 %{id} %{}\n", id + 2, id + 1);
        }
        for bit in 1..32 {
            let (id, low) = (295 + bit, if bit == 1 { 202 } else { 294 + bit });
            diff += &format!("+ %{id} = OpBitFieldInsert %5 %{low} %{} %{} %101\n", 202 + 3 * bit, 100 + bit);
        }
        let after = case().applies(recompute(21, 127), &(diff + "%21 = OpBitwiseXor %5 %34 %12"));
        stores_the_same(&after, 21, 326, at(27, Op::Store));
    }

    #[test]
    fn refusals() {
        let case = case();
        case.refuses(recompute(27, 95), "not bitwise");
        case.refuses(recompute(23, 95), "not a scalar");
        case.refuses(recompute(24, 95), "signedness");
        case.refuses(recompute(21, 95), "number of fresh ids");
        case.refuses(AddBitInstructionSynonym { fresh_ids: vec![fresh(200); 127], ..recompute(21, 0) }, "twice");
        case.irrelevant(&[131]).refuses(recompute(21, 127), "lacks a constant");
    }

    #[test]
    fn hazards() {
        let case = case();
        case.warns_of_invalid(recompute(22, 23), "32 bits only");
        assert_eq!(equal(&case.warns(recompute(25, 95), "undefined"), &[25], &[294]), Known::Doubtfully);
        case.warns(recompute(26, 95), "relaxed");
        case.irrelevant(&[34]).warns(recompute(21, 127), "irrelevant");
    }

    #[test]
    fn the_pass_leaves_its_own_output_alone() {
        let case = recipes::updating("%23 = OpBitwiseXor %5 %22 %12");
        let settings =
            crate::Settings { only: vec![&AddBitInstructionSynonym::KIND], steps: Some(500), ..Default::default() };
        let steps = crate::fuzz(case.cx, &settings).steps;
        assert_eq!(steps.iter().filter(|step| !step.kind().is_declaration()).count(), 1);
    }

    #[test]
    fn pass() {
        Case::new(SHADER).is_fuzzed_by(&PASS);
    }
}
