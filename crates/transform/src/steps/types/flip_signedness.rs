use spirv::GlslStd450Op;

use crate::recipe::*;
use crate::steps::prelude::*;

message! {
    pub struct FlipSignedness {
        1 => result_id: Id,
        /// Bit 0 stands for the result, and the bits above it for the operands in order.
        2 => flipped: u32,
        3 => fresh_ids: Vec<Fresh>,
    }
}

recipe!(
    FlipSignedness,
    draft,
    1040,
    "flip_signedness",
    "Runs a signed operation on unsigned types, or the reverse, between bitcasts."
);

const RESULT: u32 = 1;

/// Which bits of [`FlipSignedness::flipped`] may be set.
enum Freedom {
    AnyOf(u32),
    AllOf(u32),
}

fn freedom(op: Op, glsl: Option<GlslStd450Op>) -> Option<Freedom> {
    use Freedom::*;
    use GlslStd450Op::*;
    Some(match (op, glsl) {
        (_, Some(SAbs | SSign | FindILsb | FindSMsb | FindUMsb)) | (Op::SNegate | Op::Not | Op::BitCount, _) => {
            AnyOf(0b11)
        }
        (_, Some(SMin | UMin | SMax | UMax)) => AnyOf(0b111),
        (_, Some(SClamp | UClamp)) => AnyOf(0b1111),
        (Op::IAdd | Op::ISub | Op::IMul | Op::SDiv | Op::SRem | Op::SMod, _) => AnyOf(0b111),
        _ if (Op::ShiftRightLogical..=Op::BitwiseAnd).contains(&op) => AnyOf(0b111),
        _ if (Op::IEqual..=Op::SLessThanEqual).contains(&op) => AnyOf(0b110),
        (Op::ConvertSToF | Op::ConvertUToF, _) => AnyOf(0b10),
        (Op::ConvertFToS, _) => AnyOf(RESULT),
        (Op::BitFieldSExtract | Op::BitFieldUExtract | Op::BitReverse, _) => AllOf(0b11),
        (Op::BitFieldInsert, _) => AllOf(0b111),
        _ => return None,
    })
}

fn draft(step: &FlipSignedness, d: &mut Draft) -> Check<Goal> {
    let (cx, inst) = (d.cx, d.rewritable(step.result_id)?);
    let is_allowed = match freedom(cx.op(inst), cx.glsl_op(inst)).or_refuse("the operation fixes the signedness")? {
        Freedom::AnyOf(bits) => step.flipped != 0 && step.flipped & !bits == 0,
        Freedom::AllOf(bits) => step.flipped == bits,
    };
    require(is_allowed, "those types cannot be flipped")?;
    let Instruction { op, ty, mut operands, .. } = cx.instruction(inst);
    let first = if op == Op::ExtInst { 2 } else { 0 };
    for (operand, bit) in operands[first..].iter_mut().zip(1..4) {
        if step.flipped >> bit & 1 == 1 {
            let old = d.typed(Id(*operand));
            let other = flipped(d, old.ty)?;
            *operand = d.value(Op::Bitcast, other, old).id.0;
        }
    }
    let last = if step.flipped & RESULT == 0 {
        Instruction::value(op, ty, step.result_id, &operands[..])
    } else {
        let other = flipped(d, Ty(ty))?;
        let result = d.value(op, other, &operands[..]);
        Instruction::value(Op::Bitcast, ty, step.result_id, result)
    };
    Ok(Goal::Replaces(inst, last))
}

fn flipped(d: &mut Draft, ty: Ty) -> Check<Ty> {
    let Type::Int { width, signed } = d.cx.lane_ty(ty.0) else { return Err(Refusal("the type has no signedness")) };
    d.int_type(width, !signed, d.lane_count(ty))
}

pub(super) const PASS: Pass = Pass {
    name: "flip-signedness",
    makes: &[&FlipSignedness::KIND],
    rate: 15..=60,
    follow_ups: &["obfuscate-constants", "interchange-signedness"],
    run: |fz, chance| {
        let is_wanted = |op| op == Op::ExtInst || freedom(op, None).is_some();
        fz.for_each_instruction(chance, is_wanted, |fz, inst| {
            let flipped = match freedom(fz.op(inst), fz.glsl_op(inst))? {
                Freedom::AnyOf(bits) if fz.coin() => bits & fz.random_word(),
                Freedom::AnyOf(bits) | Freedom::AllOf(bits) => bits,
            };
            complete(fz, FlipSignedness { result_id: fz.result(inst)?, flipped, fresh_ids: Vec::new() })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::recipes::*;
    use crate::testing::*;

    const CODE: &str = "
        %70 = OpExtInst %31 %30 SMax %36 %42
        %26 = OpBitFieldSExtract %31 %70 %37 %38
        %71 = OpIAdd %5 %34 %11
        %27 = OpSDiv %5 %71 %37";

    fn flip(id: u32, flipped: u32) -> FlipSignedness {
        FlipSignedness { result_id: Id(id), flipped, fresh_ids: fresh_list(90..92) }
    }

    example!(FlipSignedness, updating("%23 = OpSDiv %5 %22 %12").completed_example(flip(23, 0b11)));

    #[test]
    fn bitcasts_surround_the_operation() {
        let diff = "
            - %27 = OpSDiv %5 %71 %37
            + %90 = OpBitcast %6 %71
            + %91 = OpSDiv %6 %90 %37
            + %27 = OpBitcast %5 %91";
        let case = computing(CODE);
        case.applies(flip(27, 0b11), diff);
        case.keeps_result(flip(70, 0b101), &["OpBitcast"]).keeps_result(flip(26, 0b11), &["OpBitcast"]);
    }

    #[test]
    fn refusals() {
        let case = computing(CODE);
        case.refuses(flip(25, 1), "fixes the signedness");
        case.refuses(flip(26, 1), "cannot be flipped");
        case.refuses(flip(27, 0), "cannot be flipped");
        case.refuses(flip(27, 0b111), "number of fresh ids");
        case.refuses(flip(70, 0b11), "lacks a declaration");
        case.refuses(flip(34, 1), "not computed in live code");
        case.clone().irrelevant(&[37]).refuses(flip(27, 0b11), "irrelevant");
        case.synonyms(71, 71).refuses(flip(71, 0b11), "equation");
    }

    #[test]
    fn pass() {
        computing(CODE).is_fuzzed_by(&PASS);
    }
}
