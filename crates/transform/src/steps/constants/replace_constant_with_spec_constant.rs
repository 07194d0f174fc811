use crate::recipe::*;
use crate::steps::prelude::*;

message! {
    pub struct ReplaceConstantWithSpecConstant {
        1 => operand: IdUseDescriptor,
        2 => fresh_id: Fresh,
    }
}

fn specialisable_form(op: Op) -> Option<Op> {
    match op {
        Op::Constant => Some(Op::SpecConstant),
        Op::ConstantTrue => Some(Op::SpecConstantTrue),
        Op::ConstantFalse => Some(Op::SpecConstantFalse),
        Op::ConstantComposite => Some(Op::SpecConstantComposite),
        _ => None,
    }
}

impl Transformation for ReplaceConstantWithSpecConstant {
    const KIND: Kind = Kind::new::<Self>(
        1032,
        "replace_constant_with_spec_constant",
        "Replaces a constant operand by an equal specialisation constant, which has no SpecId and so keeps its value.",
    );

    type Plan = Edit;

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Edit> {
        Edit::new(cx, &[self.fresh_id], hazards, |d| {
            let x = d.data_operand(self.operand)?;
            let (op, def) = specialisable_form(cx.op_of(x.value.id))
                .zip(cx.def(x.value.id))
                .or_refuse("the operand is no constant")?;
            Ok(Goal::Feeds(x, d.declare(op, x.ty, cx.operands(def))))
        })
    }

    fn apply(&self, edit: Edit, cx: &mut Context) {
        edit.apply(cx);
    }
}

pub(super) const PASS: Pass = Pass {
    name: "spec-constants",
    makes: &[&ReplaceConstantWithSpecConstant::KIND],
    rate: 3..=30,
    follow_ups: &["apply-synonyms"],
    run: |fz, chance| {
        for_each_data_operand(
            fz,
            chance,
            |cx, id, _| specialisable_form(cx.op_of(id)).is_some(),
            |fz, operand, _| {
                let fresh_id = fz.fresh_id();
                fz.apply(ReplaceConstantWithSpecConstant { operand, fresh_id })
            },
        );
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::recipes::{SUM, use_in_sum};
    use crate::testing::*;

    fn replace(operand: IdUseDescriptor) -> ReplaceConstantWithSpecConstant {
        ReplaceConstantWithSpecConstant { operand, fresh_id: fresh(50) }
    }

    example!(ReplaceConstantWithSpecConstant, Case::new(SUM).example(replace(use_in_sum(12))));

    #[test]
    fn the_twin_is_a_synonym_without_a_spec_id() {
        let diff = "+ %50 = OpSpecConstant %5 2\n...\n- %23 = OpISub %5 %22 %12\n+ %23 = OpISub %5 %22 %50";
        let case = Case::new(SUM);
        assert!(case.applies(replace(use_in_sum(12)), diff).cx.facts.are_sound_synonyms(Id(50), Id(12)));
        assert_eq!(case.then(replace(use_in_sum(43))).cx.op_of(Id(50)), Op::SpecConstantComposite);
    }

    #[test]
    fn refusals() {
        let case = Case::new(SUM);
        case.refuses(replace(use_in_sum(23)), "no constant");
        case.refuses(replace(use_of(10, at(21, Op::AccessChain), 1)), "may not be replaced");
        case.irrelevant(&[12]).refuses(replace(use_in_sum(12)), "cannot have a synonym");
        let barrier = Case::new("%20 = OpLabel\nOpControlBarrier %12 %12 %10\nOpReturn");
        barrier.refuses(replace(use_of(12, at(20, Op::ControlBarrier), 0)), "must be a constant");
    }

    #[test]
    fn pass() {
        Case::new(SUM).is_fuzzed_by(&PASS);
    }
}
