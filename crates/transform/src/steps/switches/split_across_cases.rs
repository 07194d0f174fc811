use super::selectors::{constant_selector, random_constant, random_value};
use super::switch::end_with_switch;
use crate::rules::cuts::{cut, random_cut};
use crate::rules::phis::require_phi_can_carry;
use crate::rules::stretch::{Stretch, random_stretch};
use crate::steps::prelude::*;

message! {
    pub struct SplitAcrossCases {
        1 => from: InstructionDescriptor,
        /// Where the second case starts.
        2 => middle: InstructionDescriptor,
        /// The first instruction after the switch.
        3 => until: InstructionDescriptor,
        /// A constant.
        4 => selector: Id,
        /// Labels the first case if it is the selector's value, else the second. The other is the default.
        5 => literal: u32,
        6 => first_label: Fresh,
        7 => second_label: Fresh,
        8 => merge_label: Fresh,
        9 => carried: Vec<CarriedValue>,
    }

    /// A result of the first case that is used after it.
    #[derive(Copy)]
    pub struct CarriedValue {
        1 => value: Id,
        /// A constant or undef for the edge from the header, which is never taken.
        2 => filler: Id,
        3 => phi: Fresh,
    }
}

pub struct Plan {
    cuts: [Inst; 3],
    enters_by_default: bool,
    carried: Vec<(CarriedValue, Vec<Use>)>,
}

/// The results of the first case that later code uses, with those uses.
fn live_outs(cx: &Context, first: &Stretch) -> Check<Vec<(Id, Vec<Use>)>> {
    require(!first.escapes(), "the first case leaves a loop")?;
    let mut found = Vec::new();
    for value in first.body(cx).filter_map(|inst| cx.result(inst)) {
        let is_later = |&at: &Use| match cx.using_block(at) {
            Some(parent) if cx.op(at.inst) == Op::Phi => !first.holds(cx, cx.terminator(parent)),
            _ => !first.holds(cx, at.inst),
        };
        let uses: Vec<Use> = cx.uses(value).filter(is_later).collect();
        if !uses.is_empty() {
            require_phi_can_carry(cx, value)?;
            let is_reachable = |&at: &Use| cx.using_block(at).is_some_and(|block| cx.is_reachable(block));
            require(uses.iter().all(is_reachable), "a value is used in an unreachable block")?;
            found.push((value, uses));
        }
    }
    Ok(found)
}

impl Transformation for SplitAcrossCases {
    const KIND: Kind = Kind::new::<Self>(
        1003,
        "split_across_cases",
        "Spreads a stretch of code over two cases, the first of which falls through.",
    );

    type Plan = Plan;

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Plan> {
        let labels = [self.first_label, self.second_label, self.merge_label];
        cx.fresh_ids().claim_all(self.carried.iter().map(|carried| carried.phi).chain(labels))?;
        let enters_by_default = constant_selector(cx, self.selector)? != self.literal;
        let cuts @ [from, middle, until] = [cx.locate(self.from)?, cx.locate(self.middle)?, cx.locate(self.until)?];
        Stretch::find(cx, middle, until)?;
        let carry = |(value, uses)| {
            let carried = self.carried.iter().find(|carried| carried.value == value);
            let &carried = carried.or_refuse("a value has no phi to carry it")?;
            let is_plain = cx.is_global(carried.filler) && !cx.is_decorated(carried.filler);
            let fills = is_plain && cx.value_type(carried.filler) == cx.type_of(value);
            require(fills, "a filler is not a constant of the value's type").map(|()| (carried, uses))
        };
        let carried = live_outs(cx, &Stretch::find(cx, from, middle)?)?.into_iter().map(carry);
        Ok(Plan { cuts, enters_by_default, carried: carried.collect::<Check<_>>()? })
    }

    fn apply(&self, Plan { cuts: [from, middle, until], enters_by_default, carried }: Plan, cx: &mut Context) {
        let [first, second, merge] = [self.first_label.0, self.second_label.0, self.merge_label.0];
        let (header, falling) = (cut(cx, from, first), cut(cx, middle, second));
        cut(cx, until, merge);
        let (default, case) = if enters_by_default { (first, second) } else { (second, first) };
        end_with_switch(cx, header, merge, (self.selector, default, self.literal, case));
        let front = Place::BlockFront(cx.block(second).expect("it has just been cut off"));
        for (CarriedValue { value, filler, phi: Fresh(phi) }, uses) in carried {
            let (ty, pairs) =
                (cx.type_of(value).unwrap_or_default(), [value, cx.label(falling), filler, cx.label(header)]);
            cx.module.insert(front, Instruction::value(Op::Phi, ty, phi, pairs));
            uses.into_iter().for_each(|at| cx.module.set_use(at, phi));
            if cx.is_irrelevant(value) {
                cx.mark_irrelevant(phi);
            }
        }
    }
}

fn split_from(fz: &mut Fuzzer, block: Block) -> Option<()> {
    let from = random_cut(fz, block)?;
    let first = random_stretch(fz, from)?;
    let values = live_outs(fz, &first).ok().filter(|values| values.len() <= 8)?;
    let until = random_stretch(fz, first.until)?.until;
    let carry = |(value, _)| {
        let ty = fz.type_of(value)?;
        let filler = if fz.coin() { fz.need_undef(ty) } else { fz.need_placeholder(ty) }?;
        Some(CarriedValue { value, filler, phi: fz.fresh_id() })
    };
    let carried = values.into_iter().map(carry).collect::<Option<_>>()?;
    let selector = random_constant(fz)?;
    let step = SplitAcrossCases {
        from: fz.describe(from),
        middle: fz.describe(first.until),
        until: fz.describe(until),
        selector,
        literal: if fz.coin() { constant_selector(fz, selector).ok()? } else { random_value(fz) },
        first_label: fz.fresh_id(),
        second_label: fz.fresh_id(),
        merge_label: fz.fresh_id(),
        carried,
    };
    fz.apply(step)
}

pub(super) const PASS: Pass = Pass {
    name: "split-across-cases",
    makes: &[&SplitAcrossCases::KIND],
    rate: 10..=50,
    follow_ups: &["dead-cases", "case-labels", "obfuscate-constants", "replace-irrelevant-ids"],
    run: |fz, chance| fz.for_each_block(chance, split_from),
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::flow::*;
    use crate::testing::*;

    fn split(literal: u32) -> SplitAcrossCases {
        SplitAcrossCases {
            from: at(31, Op::Load),
            middle: at(32, Op::IAdd),
            until: at(22, Op::Return),
            selector: Id(11),
            literal,
            first_label: fresh(50),
            second_label: fresh(51),
            merge_label: fresh(52),
            carried: vec![CarriedValue { value: Id(31), filler: Id(12), phi: fresh(53) }],
        }
    }

    example!(SplitAcrossCases, Case::new(CHAIN).example(split(1)));

    #[test]
    fn a_phi_carries_a_value_into_the_second_case() {
        let diff = |switch| {
            format!(
                "+ OpSelectionMerge %52 None
                 + {switch}
                 + %50 = OpLabel
                   %31 = OpLoad %5 %30
                 ...
                 - %32 = OpIAdd %5 %31 %11
                 + OpBranch %51
                 + %51 = OpLabel
                 + %53 = OpPhi %5 %31 %21 %12 %20
                 + %32 = OpIAdd %5 %53 %11
                 ...
                 - %33 = OpPhi %5 %32 %21
                 + %33 = OpPhi %5 %32 %51
                   OpStore %30 %33
                 + OpBranch %52
                 + %52 = OpLabel"
            )
        };
        let case = Case::new(CHAIN);
        case.applies(split(1), &diff("OpSwitch %11 %51 1 %50"));
        case.applies(split(7), &diff("OpSwitch %11 %50 7 %51"));
        case.is_fuzzed_by(&PASS);
    }

    #[test]
    fn refusals() {
        let case = Case::new(CHAIN);
        case.refuses(SplitAcrossCases { carried: vec![], ..split(1) }, "no phi to carry");
        case.refuses(SplitAcrossCases { from: at(30, Op::AccessChain), ..split(1) }, "no phi can carry");
        case.refuses(SplitAcrossCases { selector: Id(31), ..split(1) }, "integer constant");
        let carried = vec![CarriedValue { filler: Id(8), ..split(1).carried[0] }];
        case.refuses(SplitAcrossCases { carried, ..split(1) }, "filler");
    }
}
