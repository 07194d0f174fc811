use super::selectors::{constant_selector, random_constant};
use super::switch::end_with_switch;
use crate::rules::cuts::{cut, random_cut};
use crate::rules::stretch::{Stretch, random_stretch};
use crate::steps::prelude::*;

message! {
    pub struct WrapInSwitch {
        1 => from: InstructionDescriptor,
        /// The first instruction after the switch.
        2 => until: InstructionDescriptor,
        3 => selector: Id,
        4 => default_label: Fresh,
        5 => merge_label: Fresh,
    }
}

fn is_relevant_word(cx: &Context, id: Id) -> bool {
    matches!(cx.ty_of(id), Type::Int { width: 32, .. }) && !cx.is_irrelevant(id)
}

impl Transformation for WrapInSwitch {
    const KIND: Kind =
        Kind::new::<Self>(1002, "wrap_in_switch", "Encloses a stretch of code in a switch that has only a default.");

    type Plan = Stretch;

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Stretch> {
        cx.all_fresh([self.default_label, self.merge_label])?;
        let stretch = Stretch::find(cx, cx.locate(self.from)?, cx.locate(self.until)?)?;
        if constant_selector(cx, self.selector).is_err() {
            cx.operand_type(self.selector, stretch.from)?;
            let refusal = "the selector is not a defined 32-bit integer";
            require(is_relevant_word(cx, self.selector), refusal)?;
            cx.definedness(self.selector).check(refusal, hazards)?;
            // Invocations with different selectors may run even a shared case apart.
            require(stretch.allows_divergence(cx), "invocations could diverge where that matters")?;
            cx.check_may_run_apart(stretch.body(cx), hazards);
            cx.check_may_part(stretch.from, hazards);
        }
        Ok(stretch)
    }

    fn apply(&self, stretch: Stretch, cx: &mut Context) {
        let header = cut(cx, stretch.from, self.default_label.0);
        cut(cx, stretch.until, self.merge_label.0);
        end_with_switch(cx, header, self.merge_label.0, [self.selector, self.default_label.0]);
    }
}

pub(super) const PASS: Pass = Pass {
    name: "wrap-in-switches",
    makes: &[&WrapInSwitch::KIND],
    rate: 5..=30,
    follow_ups: &["direct-breaks", "dead-cases", "case-labels", "dead-breaks", "obfuscate-constants"],
    run: |fz, chance| {
        fz.for_each_block(chance, |fz, block| {
            let from = random_cut(fz, block)?;
            let stretch = random_stretch(fz, from)?;
            let varies = fz.coin() && stretch.allows_divergence(fz);
            let computed = varies
                .then(|| fz.sample_value(from, |cx, id, _| is_relevant_word(cx, id) && cx.is_surely_defined(id)))
                .flatten();
            let step = WrapInSwitch {
                from: fz.describe(from),
                until: fz.describe(stretch.until),
                selector: computed.or_else(|| random_constant(fz))?,
                default_label: fz.fresh_id(),
                merge_label: fz.fresh_id(),
            };
            fz.apply(step)
        });
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::flow::*;
    use crate::testing::*;

    fn wrap(from: InstructionDescriptor, until: InstructionDescriptor, selector: u32) -> WrapInSwitch {
        WrapInSwitch { from, until, selector: Id(selector), default_label: fresh(50), merge_label: fresh(51) }
    }

    example!(WrapInSwitch, Case::new(CHAIN).example(wrap(at(22, Op::Store), at(22, Op::Return), 31)));

    #[test]
    fn a_whole_selection_goes_inside() {
        let diff = "
              %31 = OpLoad %5 %30
            + OpSelectionMerge %51 None
            + OpSwitch %31 %50
            + %50 = OpLabel
            ...
            + OpBranch %51
            + %51 = OpLabel
              OpStore %30 %35";
        let (case, from) = (Case::new(DIAMOND), at(32, Op::IEqual));
        case.applies(wrap(from, at(23, Op::Store), 31), diff);
        case.refuses(wrap(from, at(33, Op::IAdd), 31), "in one construct");
        case.refuses(wrap(from, at(31, Op::Load), 10), "in one construct");
        case.refuses(wrap(from, at(35, Op::Phi), 10), "cannot be cut");
        case.refuses(wrap(from, at(23, Op::Store), 35), "not an available");
        case.is_fuzzed_by(&PASS);
        case.irrelevant(&[10]).refuses(wrap(from, at(23, Op::Store), 10), "not a defined");
    }

    #[test]
    fn a_remainder_selects_only_if_its_operands_cannot_be_negative() {
        let with = |code: &str| Case::new(&with_after(DIAMOND, "%31 =", &format!("{code}\n%41 = OpSMod %5 %40 %12")));
        let step = || wrap(at(32, Op::IEqual), at(23, Op::Store), 41);
        with("%40 = OpCopyObject %5 %31").warns(step(), "signed remainder");
        with("%40 = OpShiftRightLogical %5 %31 %11").then(step());
    }

    #[test]
    fn only_a_constant_selects_a_convergent_operation() {
        let case = Case::new(&format!("{SUBGROUPS}{}", with_after(DIAMOND, "%32 =", VOTE)));
        case.refuses(wrap(at(32, Op::IEqual), at(23, Op::Store), 31), "diverge");
        case.then(wrap(at(32, Op::IEqual), at(23, Op::Store), 10));
    }
}
