use crate::recipe::*;
use crate::steps::prelude::*;

message! {
    pub struct ReplaceWithBitField {
        1 => result_id: Id,
        2 => fresh_ids: Vec<Fresh>,
    }
}

recipe!(
    ReplaceWithBitField,
    draft,
    1057,
    "replace_with_bit_field",
    "Replaces a shift by a constant, a mask, or a division by a power of two with a bit-field instruction."
);

const REPLACED: [Op; 7] = [
    Op::ShiftRightLogical,
    Op::ShiftRightArithmetic,
    Op::ShiftLeftLogical,
    Op::BitwiseAnd,
    Op::UDiv,
    Op::UMod,
    Op::IMul,
];

/// The instruction, offset and count that do what `op` does with this second operand.
fn field(op: Op, constant: u32) -> Option<(Op, u32, u32)> {
    let (is_shift, is_power, log) = (constant < 32, constant.is_power_of_two(), constant.trailing_zeros());
    Some(match op {
        Op::ShiftRightLogical if is_shift => (Op::BitFieldUExtract, constant, 32 - constant),
        Op::ShiftRightArithmetic if is_shift => (Op::BitFieldSExtract, constant, 32 - constant),
        Op::ShiftLeftLogical if is_shift => (Op::BitFieldInsert, constant, 32 - constant),
        Op::BitwiseAnd if constant & constant.wrapping_add(1) == 0 => (Op::BitFieldUExtract, 0, constant.count_ones()),
        Op::UDiv if is_power => (Op::BitFieldUExtract, log, 32 - log),
        Op::UMod if is_power => (Op::BitFieldUExtract, 0, log),
        Op::IMul if is_power => (Op::BitFieldInsert, log, 32 - log),
        _ => return None,
    })
}

fn draft(step: &ReplaceWithBitField, d: &mut Draft) -> Check<Goal> {
    let (cx, inst) = (d.cx, d.rewritable(step.result_id)?);
    let (true, &[base, constant, ..]) = (REPLACED.contains(&cx.op(inst)), cx.ids(inst)) else {
        return Err(Refusal("no bit field does the same"));
    };
    let (ty, base) = (d.typed(step.result_id).ty, d.typed(base));
    d.require_words(ty)?;
    cx.require_bit_instructions()?;
    require(base.ty == ty, "the operand differs from the result in signedness")?;
    let found = cx.reliable_bits(constant).and_then(|bits| field(cx.op(inst), bits.try_into().ok()?));
    let (op, offset, count) = found.or_refuse("no bit field does the same")?;
    let zero = if op == Op::BitFieldInsert { Some(d.constant(ty, 0)?) } else { None };
    let (offset, count) = (d.constant(ty, offset)?, d.constant(ty, count)?);
    Ok(Goal::Replaces(inst, Instruction::value(op, ty.0, step.result_id, (zero, base, offset, count))))
}

pub(super) const PASS: Pass = Pass {
    name: "bit-field-replacements",
    makes: &[&ReplaceWithBitField::KIND],
    rate: 30..=80,
    follow_ups: &["flip-signedness", "retype-counts", "obfuscate-constants"],
    run: |fz, chance| {
        let is_wanted = |op| REPLACED.contains(&op);
        fz.for_each_instruction(chance, is_wanted, |fz, inst| {
            complete(fz, ReplaceWithBitField { result_id: fz.result(inst)?, fresh_ids: Vec::new() })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::flow::kernel;
    use crate::testing::recipes::*;
    use crate::testing::*;

    fn with(op: Op, constant: u32) -> Case {
        computing(&format!("%26 = OpCopyObject %31 %36\n%27 = {op} %5 %34 %{constant}"))
    }

    example!(
        ReplaceWithBitField,
        updating("%23 = OpShiftRightLogical %5 %22 %12")
            .completed_example(ReplaceWithBitField { result_id: Id(23), fresh_ids: Vec::new() })
    );

    #[test]
    fn shifts_masks_and_powers_are_fields() {
        let step = ReplaceWithBitField { result_id: Id(27), fresh_ids: Vec::new() };
        with(Op::ShiftRightLogical, 37).keeps_result(step.clone(), &["OpBitFieldUExtract"]);
        with(Op::ShiftRightArithmetic, 10).keeps_result(step.clone(), &["OpBitFieldSExtract"]);
        with(Op::ShiftLeftLogical, 37).keeps_result(step.clone(), &["OpBitFieldInsert"]);
        with(Op::BitwiseAnd, 35).keeps_result(step.clone(), &["OpBitFieldUExtract"]);
        with(Op::IMul, 38).keeps_result(step.clone(), &["OpBitFieldInsert"]);
        with(Op::BitwiseAnd, 38).refuses(step.clone(), "no bit field");
        with(Op::ShiftLeftLogical, 32).refuses(step, "no bit field");
        assert_eq!(field(Op::UDiv, 8), Some((Op::BitFieldUExtract, 3, 29)));
        assert_eq!(field(Op::UMod, 8), Some((Op::BitFieldUExtract, 0, 3)));
    }

    #[test]
    fn a_kernel_has_no_bit_fields() {
        kernel().refuses(ReplaceWithBitField { result_id: Id(30), fresh_ids: Vec::new() }, "may not use");
    }

    #[test]
    fn pass() {
        with(Op::ShiftRightLogical, 37).is_fuzzed_by(&PASS);
    }
}
