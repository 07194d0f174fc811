use super::detour::{Builder, Detour, has_word_lanes, ids_per_constant};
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

impl Transformation for SplitAndRejoinBits {
    const KIND: Kind = Kind::new::<Self>(
        1038,
        "split_and_rejoin_bits",
        "Cuts an integer operand into its high and low bits with runs of shifts and masks, and joins them again.",
    );

    type Plan = Detour;

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Detour> {
        let (mut code, value, ty) = Builder::new(cx, self.operand, &self.fresh_ids)?;
        require(has_word_lanes(cx, ty), "the operand is not of 32-bit integers")?;
        let cut = self.first_shift.saturating_add(self.second_shift);
        require((1..32).contains(&cut), "the shifts must come to between 1 and 31")?;
        require(JOINS.contains(&self.join.op()), "the opcode does not join bits")?;

        let down = if self.is_arithmetic { Op::ShiftRightArithmetic } else { Op::ShiftRightLogical };
        let high = [(down, self.first_shift), (down, self.second_shift), (Op::ShiftLeftLogical, cut)];
        let mask = (1 << cut) - 1;
        let low = match self.spare_bits {
            0 => [(Op::ShiftLeftLogical, 32 - cut), (Op::ShiftRightLogical, 32 - cut)],
            spare => [(Op::BitwiseAnd, mask | spare), (Op::BitwiseAnd, mask | !spare)],
        };
        let mut run = |links: &[(Op, u32)]| {
            links.iter().try_fold(value, |value, &(op, word)| code.add_with_constant(op, ty, value, word))
        };
        let halves = [run(&high)?, run(&low)?];
        let joined = code.add(self.join.op(), ty, halves)?;
        Ok(code.finish(joined))
    }

    fn apply(&self, detour: Detour, cx: &mut Context) {
        detour.apply(cx);
    }
}

fn add_split(fz: &mut Fuzzer, operand: IdUseDescriptor, ty: Id) -> Option<()> {
    // Compilers have special patterns for bytes and halves.
    let cut = if fz.coin() { 8 * fz.between(1..=3) } else { fz.between(1..=31) };
    let (first_shift, is_arithmetic, join) = (fz.between(0..=cut), fz.coin(), fz.pick(&JOINS)?.into());
    let (second_shift, spare_bits) = (cut - first_shift, if fz.coin() { fz.random_word() } else { 0 });
    let fresh_ids = fz.fresh_id_list(6 + 5 * ids_per_constant(fz, ty, 1));
    fz.apply(SplitAndRejoinBits { operand, first_shift, second_shift, is_arithmetic, spare_bits, join, fresh_ids })
}

pub(super) const PASS: Pass = Pass {
    name: "split-and-rejoin-bits",
    makes: &[&SplitAndRejoinBits::KIND],
    rate: 2..=12,
    follow_ups: &["apply-synonyms", "spec-constants"],
    run: |fz, chance| fz.for_each_detour(chance, |cx, _, ty| has_word_lanes(cx, ty), add_split),
};

#[cfg(test)]
mod tests {
    use super::super::detour::{SUM, use_in_sum};
    use super::*;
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
