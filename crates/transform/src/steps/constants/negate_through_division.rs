use super::detour::{Builder, Detour, awkward_word, has_word_lanes, ids_per_constant, is_unsigned};
use crate::steps::prelude::*;

message! {
    pub struct NegateThroughDivision {
        1 => operand: IdUseDescriptor,
        2 => divisor: u32,
        3 => fresh_ids: Vec<Fresh>,
    }
}

/// A signed division is also done by the divisor's negation, which must exist and must not be -1.
fn is_safe_divisor(cx: &Context, ty: Id, divisor: u32) -> bool {
    if is_unsigned(cx, ty) { divisor != 0 } else { (divisor as i32).checked_abs().is_some_and(|size| size > 1) }
}

impl Transformation for NegateThroughDivision {
    const KIND: Kind = Kind::new::<Self>(
        1039,
        "negate_through_division",
        "Rebuilds an integer operand from the negation of its quotient by a constant.",
    );

    type Plan = Detour;

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Detour> {
        let (mut code, x, ty) = Builder::new(cx, self.operand, &self.fresh_ids)?;
        require(has_word_lanes(cx, ty), "the operand is not of 32-bit integers")?;
        require(is_safe_divisor(cx, ty, self.divisor), "the division may be by zero or overflow")?;
        let c = code.lanes(ty, &[self.divisor])?;
        let quotient = code.add(if is_unsigned(cx, ty) { Op::UDiv } else { Op::SDiv }, ty, [x, c])?;
        let negated = code.add(Op::SNegate, ty, quotient)?;
        let terms = if is_unsigned(cx, ty) {
            // x % c - -(x / c) * c
            [code.add(Op::UMod, ty, [x, c])?, code.add(Op::IMul, ty, [negated, c])?]
        } else {
            // x - (-(x / c) - x / -c), as Vulkan leaves the remainder of a negative number undefined.
            let by_negation = code.add_with_constant(Op::SDiv, ty, x, self.divisor.wrapping_neg())?;
            [x, code.add(Op::ISub, ty, [negated, by_negation])?]
        };
        let rebuilt = code.add(Op::ISub, ty, terms)?;
        Ok(code.finish(rebuilt))
    }

    fn apply(&self, detour: Detour, cx: &mut Context) {
        detour.apply(cx);
    }
}

fn add_division(fz: &mut Fuzzer, operand: IdUseDescriptor, ty: Id) -> Option<()> {
    let (divisor, fresh_ids) = (awkward_word(fz), fz.fresh_id_list(5 + 2 * ids_per_constant(fz, ty, 1)));
    fz.apply(NegateThroughDivision { operand, divisor, fresh_ids })
}

pub(super) const PASS: Pass = Pass {
    name: "negate-through-divisions",
    makes: &[&NegateThroughDivision::KIND],
    rate: 2..=12,
    follow_ups: &["apply-synonyms", "cancelling-arithmetic"],
    run: |fz, chance| fz.for_each_detour(chance, |cx, _, ty| has_word_lanes(cx, ty), add_division),
};

#[cfg(test)]
mod tests {
    use super::super::detour::{SUM, use_in_sum};
    use super::*;
    use crate::testing::*;

    fn divide(value: u32, divisor: i32) -> NegateThroughDivision {
        NegateThroughDivision { operand: use_in_sum(value), divisor: divisor as u32, fresh_ids: fresh_list(50..59) }
    }

    #[test]
    fn signed_and_unsigned() {
        let diff = "
            + %53 = OpConstant %5 -2
              ...
            - %26 = OpIAdd %5 %23 %25
            + %51 = OpSDiv %5 %23 %12
            + %52 = OpSNegate %5 %51
            + %54 = OpSDiv %5 %23 %53
            + %55 = OpISub %5 %52 %54
            + %56 = OpISub %5 %23 %55
            + %26 = OpIAdd %5 %56 %25";
        let case = Case::new(SUM);
        case.applies(divide(23, 2), diff);
        assert_eq!(case.then(divide(24, 7)).cx.op_of(Id(52)), Op::UDiv);
    }

    #[test]
    fn the_divisor_must_be_safe() {
        let case = Case::new(SUM);
        for (value, divisor) in [(24, 0), (23, 0), (23, 1), (23, -1), (23, i32::MIN)] {
            case.refuses(divide(value, divisor), "by zero or overflow");
        }
    }

    #[test]
    fn pass() {
        Case::new(SUM).is_fuzzed_by(&PASS);
    }
}
