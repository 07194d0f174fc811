use crate::recipe::*;
use crate::steps::prelude::*;

message! {
    pub struct SplitAndRejoinBits {
        1 => operand: IdUseDescriptor,
        /// The high bits are shifted down by these two counts, and up again by their sum.
        2 => first_shift: u32,
        3 => second_shift: u32,
        4 => is_arithmetic: bool,
        /// The low bits are cut out by two masks. The first also keeps these bits, and the second all others.
        /// With none, they are cut out by shifting up and down.
        5 => spare_bits: u32,
        /// `OpBitwiseOr`, `OpBitwiseXor` or `OpIAdd`.
        6 => join: Opcode,
        7 => fresh_ids: Vec<Fresh>,
    }
}

const JOINS: [Op; 3] = [Op::BitwiseOr, Op::BitwiseXor, Op::IAdd];

recipe!(
    SplitAndRejoinBits,
    draft,
    1038,
    "split_and_rejoin_bits",
    "Cuts an integer operand into its high and low bits with runs of shifts and masks, and joins them again."
);

fn draft(step: &SplitAndRejoinBits, d: &mut Draft) -> Check<Goal> {
    let x = d.int_data_operand(step.operand)?;
    let cut = step.first_shift.saturating_add(step.second_shift);
    require((1..32).contains(&cut), "the shifts must come to between 1 and 31")?;
    require(JOINS.contains(&step.join.op()), "the opcode does not join bits")?;
    let down = if step.is_arithmetic { Op::ShiftRightArithmetic } else { Op::ShiftRightLogical };
    let high = [(down, step.first_shift), (down, step.second_shift), (Op::ShiftLeftLogical, cut)];
    let mask = (1 << cut) - 1;
    let low = match step.spare_bits {
        0 => [(Op::ShiftLeftLogical, 32 - cut), (Op::ShiftRightLogical, 32 - cut)],
        spare => [(Op::BitwiseAnd, mask | spare), (Op::BitwiseAnd, mask | !spare)],
    };
    let mut run =
        |links: &[(Op, u32)]| links.iter().fold(x.value, |value, &(op, word)| d.value_with_own(op, x.ty, value, word));
    let halves = [run(&high), run(&low)];
    Ok(Goal::Feeds(x, d.value(step.join.op(), x.ty, halves)))
}

fn add_split(fz: &mut Fuzzer, operand: IdUseDescriptor, _: Id) -> Option<()> {
    // Compilers have special patterns for bytes and halves.
    let cut = if fz.coin() { 8 * fz.between(1..=3) } else { fz.between(1..=31) };
    let (first_shift, is_arithmetic, join) = (fz.between(0..=cut), fz.coin(), fz.pick(&JOINS)?.into());
    let (second_shift, spare_bits) = (cut - first_shift, if fz.coin() { fz.random_word() } else { 0 });
    complete(
        fz,
        SplitAndRejoinBits {
            operand,
            first_shift,
            second_shift,
            is_arithmetic,
            spare_bits,
            join,
            fresh_ids: Vec::new(),
        },
    )
}

pub(super) const PASS: Pass = Pass {
    name: "split-and-rejoin-bits",
    makes: &[&SplitAndRejoinBits::KIND],
    rate: 2..=12,
    follow_ups: &["apply-synonyms", "spec-constants"],
    run: |fz, chance| for_each_data_operand(fz, chance, |cx, _, ty| has_word_lanes(cx, ty), add_split),
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::recipes::{SUM, use_in_sum};
    use crate::testing::*;

    fn split(value: u32, first_shift: u32, second_shift: u32) -> SplitAndRejoinBits {
        SplitAndRejoinBits {
            operand: use_in_sum(value),
            first_shift,
            second_shift,
            is_arithmetic: true,
            spare_bits: 0,
            join: Op::BitwiseOr.into(),
            fresh_ids: fresh_list(50..66),
        }
    }

    example!(SplitAndRejoinBits, Case::new(SUM).example(split(23, 3, 5)));

    #[test]
    fn by_shifts_or_masks() {
        let diff = "
            + %56 = OpConstant %5 30
              ...
            - %26 = OpIAdd %5 %23 %25
            + %51 = OpShiftRightArithmetic %5 %23 %11
            + %53 = OpShiftRightArithmetic %5 %51 %11
            + %55 = OpShiftLeftLogical %5 %53 %12
            + %57 = OpShiftLeftLogical %5 %23 %56
            + %59 = OpShiftRightLogical %5 %57 %56
            + %60 = OpBitwiseOr %5 %55 %59
            + %26 = OpIAdd %5 %60 %25";
        let case = Case::new(SUM);
        case.applies(split(23, 1, 1), diff);
        case.then(SplitAndRejoinBits { spare_bits: 0xF0F0_F0F0, join: Op::IAdd.into(), ..split(24, 0, 13) });
    }

    #[test]
    fn refusals() {
        let case = Case::new(SUM);
        for (first, second) in [(0, 0), (16, 16), (u32::MAX, 2)] {
            case.refuses(split(23, first, second), "between 1 and 31");
        }
        case.refuses(SplitAndRejoinBits { join: Op::ISub.into(), ..split(23, 1, 1) }, "does not join");
    }

    #[test]
    fn pass() {
        Case::new(SUM).is_fuzzed_by(&PASS);
    }
}
