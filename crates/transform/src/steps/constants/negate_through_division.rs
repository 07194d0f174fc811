use crate::recipe::*;
use crate::steps::prelude::*;

message! {
    pub struct NegateThroughDivision {
        1 => operand: IdUseDescriptor,
        2 => divisor: u32,
        3 => fresh_ids: Vec<Fresh>,
    }
}

/// A signed division is also done by the divisor's negation, which must exist and must not be -1.
fn is_safe_divisor(divisor: u32, is_signed: bool) -> bool {
    if is_signed { (divisor as i32).checked_abs().is_some_and(|size| size > 1) } else { divisor != 0 }
}

recipe!(
    NegateThroughDivision,
    draft,
    1039,
    "negate_through_division",
    "Rebuilds an integer operand from the negation of its quotient by a constant."
);

fn draft(step: &NegateThroughDivision, d: &mut Draft) -> Check<Goal> {
    let x = d.int_data_operand(step.operand)?;
    let (ty, is_signed) = (x.ty, is_signed(d.cx, x.ty));
    require(is_safe_divisor(step.divisor, is_signed), "the division may be by zero or overflow")?;
    let c = d.own_lanes(ty, &[step.divisor]);
    let quotient = d.value(if is_signed { Op::SDiv } else { Op::UDiv }, ty, [x.value, c]);
    let negated = d.value(Op::SNegate, ty, quotient);
    let terms = if is_signed {
        // x - (-(x / c) - x / -c), as Vulkan leaves the remainder of a negative number undefined.
        let by_negation = d.value_with_own(Op::SDiv, ty, x.value, step.divisor.wrapping_neg());
        [x.value, d.value(Op::ISub, ty, [negated, by_negation])]
    } else {
        // x % c - -(x / c) * c
        [d.value(Op::UMod, ty, [x.value, c]), d.value(Op::IMul, ty, [negated, c])]
    };
    Ok(Goal::Feeds(x, d.value(Op::ISub, ty, terms)))
}

fn add_division(fz: &mut Fuzzer, operand: IdUseDescriptor, _: Id) -> Option<()> {
    let divisor = awkward_word(fz);
    complete(fz, NegateThroughDivision { operand, divisor, fresh_ids: Vec::new() })
}

pub(super) const PASS: Pass = Pass {
    name: "negate-through-divisions",
    makes: &[&NegateThroughDivision::KIND],
    rate: 2..=12,
    follow_ups: &["apply-synonyms", "cancelling-arithmetic"],
    run: |fz, chance| for_each_data_operand(fz, chance, |cx, _, ty| has_word_lanes(cx, ty), add_division),
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::recipes::{SUM, use_in_sum};
    use crate::testing::*;

    fn divide(value: u32, divisor: i32) -> NegateThroughDivision {
        NegateThroughDivision { operand: use_in_sum(value), divisor: divisor as u32, fresh_ids: fresh_list(50..59) }
    }

    example!(NegateThroughDivision, Case::new(SUM).example(divide(23, 2)));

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
