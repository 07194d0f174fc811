use crate::recipe::*;
use crate::steps::prelude::*;

message! {
    pub struct DetourThroughBitFields {
        1 => operand: IdUseDescriptor,
        2 => offset: u32,
        3 => count: u32,
        4 => extends_sign: bool,
        5 => fresh_ids: Vec<Fresh>,
    }
}

recipe!(
    DetourThroughBitFields,
    draft,
    1050,
    "detour_through_bit_fields",
    "Extracts a bit field of an integer, clears it, and inserts it again."
);

fn draft(step: &DetourThroughBitFields, d: &mut Draft) -> Check<Goal> {
    let x = d.int_operand(step.operand)?;
    d.cx.require_bit_instructions()?;
    require(step.offset.saturating_add(step.count) <= 32, "the field is outside the word")?;
    let (offset, count) = (d.lane_constant(x.ty, step.offset)?, d.lane_constant(x.ty, step.count)?);
    let extraction = if step.extends_sign { Op::BitFieldSExtract } else { Op::BitFieldUExtract };
    let field = d.value(extraction, x.ty, (x.value, offset, count));
    let mask = ((1u64 << step.count) - 1) << step.offset;
    let cleared = d.value_with(Op::BitwiseAnd, x.ty, x.value, !(mask as u32))?;
    Ok(Goal::Feeds(x, d.value(Op::BitFieldInsert, x.ty, (cleared, field, offset, count))))
}

/// Empty and whole fields are where shifts by 32 creep into a compiler's lowering.
const FIELDS: [(u32, u32); 8] = [(0, 32), (0, 0), (32, 0), (31, 1), (1, 31), (0, 1), (8, 8), (16, 16)];

pub(super) const PASS: Pass = Pass {
    name: "bit-field-detours",
    makes: &[&DetourThroughBitFields::KIND],
    rate: 3..=15,
    follow_ups: AFTER_DETOURS,
    run: |fz, chance| {
        detour_int_operands(fz, chance, |fz, operand| {
            let ((offset, count), extends_sign) = (fz.pick(&FIELDS)?, fz.coin());
            Some(DetourThroughBitFields { operand, offset, count, extends_sign, fresh_ids: Vec::new() })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::flow::kernel;
    use crate::testing::recipes::*;
    use crate::testing::*;

    fn through((offset, count): (u32, u32)) -> DetourThroughBitFields {
        DetourThroughBitFields { operand: vector(), offset, count, extends_sign: offset > 0, fresh_ids: Vec::new() }
    }

    example!(
        DetourThroughBitFields,
        increment().completed_example(DetourThroughBitFields { operand: loaded(), ..through((8, 8)) })
    );

    #[test]
    fn any_field_within_the_word_comes_back() {
        let case = operands();
        for field in FIELDS {
            case.keeps_result(through(field), &["Extract", "OpBitFieldInsert"]);
        }
        case.refuses(through((1, 32)), "outside");
        case.refuses(through((u32::MAX, 2)), "outside");
    }

    #[test]
    fn a_kernel_has_no_bit_fields() {
        kernel().refuses(
            DetourThroughBitFields { operand: use_of(12, at(30, Op::IMul), 0), ..through((0, 2)) },
            "may not use",
        );
    }

    #[test]
    fn pass() {
        operands().is_fuzzed_by(&PASS);
    }
}
