use crate::recipe::*;
use crate::steps::prelude::*;

message! {
    pub struct WidenOperation {
        1 => result_id: Id,
        2 => is_signed: bool,
        3 => fresh_ids: Vec<Fresh>,
    }
}

recipe!(WidenOperation, draft, 1043, "widen_operation", "Does a 32-bit integer operation in 64 bits.");

/// The conversion that keeps the meaning of the operands, and how many of them are widened.
fn widening(op: Op, is_signed: bool) -> Option<(Op, usize)> {
    let either = if is_signed { Op::SConvert } else { Op::UConvert };
    Some(match op {
        Op::IAdd | Op::ISub | Op::IMul | Op::BitwiseAnd | Op::BitwiseOr | Op::BitwiseXor => (either, 2),
        Op::IEqual | Op::INotEqual => (either, 2),
        Op::SNegate | Op::Not | Op::ShiftLeftLogical => (either, 1),
        Op::SDiv | Op::SLessThan | Op::SLessThanEqual | Op::SGreaterThan | Op::SGreaterThanEqual => (Op::SConvert, 2),
        Op::ShiftRightArithmetic => (Op::SConvert, 1),
        Op::UDiv | Op::UMod | Op::ULessThan | Op::ULessThanEqual | Op::UGreaterThan | Op::UGreaterThanEqual => {
            (Op::UConvert, 2)
        }
        Op::ShiftRightLogical => (Op::UConvert, 1),
        _ => return None,
    })
}

fn draft(step: &WidenOperation, d: &mut Draft) -> Check<Goal> {
    let (cx, inst) = (d.cx, d.rewritable(step.result_id)?);
    let Instruction { op, ty, mut operands, .. } = cx.instruction(inst);
    let (conversion, count) = widening(op, step.is_signed).or_refuse("the operation cannot be widened")?;
    let &first = cx.ids(inst).first().or_refuse("the operation cannot be widened")?;
    d.require_words(d.typed(first).ty)?;
    let wide = d.int_type(64, step.is_signed && conversion == Op::SConvert, d.lane_count(Ty(ty)))?;
    for operand in &mut operands[..count] {
        *operand = d.value(conversion, wide, *operand).id.0;
    }
    let last = if cx.lane_ty(ty) == Type::Bool {
        Instruction::value(op, ty, step.result_id, &operands[..])
    } else {
        let result = d.value(op, wide, &operands[..]);
        Instruction::value(if is_signed(cx, Ty(ty)) { Op::SConvert } else { Op::UConvert }, ty, step.result_id, result)
    };
    Ok(Goal::Replaces(inst, last))
}

pub(super) const PASS: Pass = Pass {
    name: "widen-operations",
    makes: &[&WidenOperation::KIND],
    rate: 10..=40,
    follow_ups: &["flip-signedness", "swap-commutable-operands"],
    run: |fz, chance| {
        if fz.may_use(Capability::Int64) {
            let is_wanted = |op| widening(op, false).is_some();
            fz.for_each_instruction(chance, is_wanted, |fz, inst| {
                let step = WidenOperation { result_id: fz.result(inst)?, is_signed: fz.coin(), fresh_ids: Vec::new() };
                complete(fz, step)
            });
        }
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::recipes::*;
    use crate::testing::*;

    const CODE: &str = "
        %70 = OpShiftRightLogical %31 %36 %42
        %71 = OpULessThan %41 %70 %36
        %72 = OpSDiv %31 %36 %42
        %26 = OpSelect %31 %71 %72 %70
        %27 = OpIMul %5 %34 %35";

    fn widen(id: u32) -> WidenOperation {
        WidenOperation { result_id: Id(id), is_signed: true, fresh_ids: Vec::new() }
    }

    example!(WidenOperation, increment().completed_example(widen(23)));

    #[test]
    fn operands_are_extended_as_the_operation_reads_them() {
        let case = computing(CODE);
        for (id, conversion) in [(70, "OpUConvert"), (71, "OpUConvert"), (72, "OpSConvert"), (27, "OpSConvert")] {
            case.keeps_result(widen(id), &[conversion]);
        }
        case.refuses(widen(26), "cannot be widened");
        case.refuses(widen(27), "lacks a capability");
    }

    #[test]
    fn pass() {
        computing(CODE).is_fuzzed_with(&PASS, &with_features());
    }
}
