use super::shape::require_room_for_loop;
use crate::rules::cuts::{check_cut, cut, random_cut};
use crate::steps::prelude::*;
use crate::steps::substitution::ReplaceIdWithSynonym;

message! {
    pub struct AddExchangeLoop {
        1 => before: InstructionDescriptor,
        2 => first: ExchangedValue,
        3 => second: ExchangedValue,
        /// The phi that the back edge tests. It is true in the first turn only.
        4 => again_phi: Fresh,
        5 => header_label: Fresh,
        /// 0 for a loop of one block.
        6 => continue_label: Fresh,
        7 => merge_label: Fresh,
    }

    #[derive(Copy)]
    pub struct ExchangedValue {
        1 => value: Id,
        /// Holds the value in the first turn, and the other one in the second.
        2 => phi: Fresh,
        /// Equals the value after the loop.
        3 => synonym: Fresh,
    }
}

fn is_exchangeable(cx: &Context, id: Id) -> bool {
    cx.can_have_synonym(id) && cx.type_of(id).is_some_and(|ty| cx.is_handy_type(ty))
}

impl AddExchangeLoop {
    fn second_block(&self) -> Option<Fresh> {
        Some(self.continue_label).filter(|&label| label != Fresh::default())
    }
}

impl Transformation for AddExchangeLoop {
    const KIND: Kind = Kind::new::<Self>(
        1019,
        "add_exchange_loop",
        "Passes two values through phis that exchange them, in a loop whose back edge tests an old phi value.",
    );

    /// The site, the type of the values, and `true` and `false`.
    type Plan = (Inst, Id, [Id; 2]);

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Self::Plan> {
        let Self { first, second, again_phi, header_label, merge_label, .. } = *self;
        let always = [first.phi, first.synonym, second.phi, second.synonym, again_phi, header_label, merge_label];
        cx.fresh_ids().claim_all(always.into_iter().chain(self.second_block()))?;
        let site = cx.locate(self.before)?;
        require_room_for_loop(cx, check_cut(cx, site)?)?;
        let ty = cx.operand_type(first.value, site)?;
        require(cx.operand_type(second.value, site)? == ty, "the values differ in type")?;
        require(is_exchangeable(cx, first.value) && is_exchangeable(cx, second.value), "a value can have no synonym")?;
        let [yes, no] =
            [true, false].map(|value| cx.find_bool(value, Relevant).or_refuse("the module lacks a boolean"));
        Ok((site, ty, [yes?, no?]))
    }

    fn apply(&self, (site, ty, [yes, no]): Self::Plan, cx: &mut Context) {
        let (label, merge, again) = (self.header_label.0, self.merge_label.0, self.again_phi.0);
        let entry = cut(cx, site, label);
        let header = cx.block_of(site).expect("the header starts with it");
        if let Some(Fresh(target)) = self.second_block() {
            cut(cx, site, target);
        }
        let latch = cut(cx, site, merge);
        let (entry_label, latch_label) = (cx.label(entry), cx.label(latch));
        let phi = |ty, id, first, next| Instruction::value(Op::Phi, ty, id, [first, entry_label, next, latch_label]);
        let end = cx.terminator(header);
        cx.module.insert_before(end, phi(cx.type_of(yes).unwrap_or_default(), again, yes, no));
        for (own, other) in [(self.first, self.second), (self.second, self.first)] {
            cx.module.insert_before(end, phi(ty, own.phi.0, own.value, other.phi.0));
            // A copy could later be recorded as a synonym of the phi, which has the value only in the last turn.
            cx.module.insert_before(site, Instruction::value(Op::Phi, ty, own.synonym.0, [other.phi.0, latch_label]));
        }
        cx.module.replace(cx.terminator(latch), Instruction::new(Op::BranchConditional, [again, label, merge]));
        cx.declare_merge(header, Instruction::new(Op::LoopMerge, (merge, latch_label, 0)));
        for exchanged in [self.first, self.second] {
            cx.record_synonym(exchanged.synonym.0, exchanged.value);
        }
    }
}

/// Exchanges an operand with some other value, and has the instruction use what comes out of the loop.
fn exchange_operand(fz: &mut Fuzzer, block: Block) -> Option<()> {
    require_room_for_loop(fz, block).ok()?;
    let site = random_cut(fz, block).filter(|&site| check_cut(fz, site).is_ok())?;
    let operands: Vec<(usize, Id)> = fz.id_operands(site).filter(|&(_, id)| is_exchangeable(fz, id)).collect();
    let (index, value) = fz.pick(&operands)?;
    let other = fz.sample_of_type(site, fz.type_of(value)?, |cx, id| id != value && is_exchangeable(cx, id))?;
    fz.need_bool(true, Relevant)?;
    fz.need_bool(false, Relevant)?;
    let [first, second] =
        [value, other].map(|value| ExchangedValue { value, phi: fz.fresh_id(), synonym: fz.fresh_id() });
    let step = AddExchangeLoop {
        before: fz.describe(site),
        first,
        second,
        again_phi: fz.fresh_id(),
        header_label: fz.fresh_id(),
        merge_label: fz.fresh_id(),
        continue_label: if fz.coin() { fz.fresh_id() } else { Fresh::default() },
    };
    fz.apply(step)?;
    let id_use_descriptor = fz.describe_use(Use { inst: site, index });
    fz.apply(ReplaceIdWithSynonym { id_use_descriptor, synonymous_id: first.synonym.0 })
}

pub(super) const PASS: Pass = Pass {
    name: "exchange-loops",
    makes: &[&AddExchangeLoop::KIND],
    rate: 5..=25,
    follow_ups: &["apply-synonyms", "obfuscate-constants", "peel-loops", "unroll-loops"],
    run: |fz, chance| fz.for_each_block(chance, exchange_operand),
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::flow::*;
    use crate::testing::*;

    fn exchange(other: u32) -> AddExchangeLoop {
        AddExchangeLoop {
            before: at(22, Op::Store),
            first: ExchangedValue { value: Id(33), phi: fresh(50), synonym: fresh(51) },
            second: ExchangedValue { value: Id(other), phi: fresh(52), synonym: fresh(53) },
            again_phi: fresh(54),
            header_label: fresh(55),
            continue_label: fresh(0),
            merge_label: fresh(56),
        }
    }

    example!(AddExchangeLoop, Case::new(CHAIN).example(exchange(31)));

    #[test]
    fn each_value_comes_out_of_the_other_phi() {
        let diff = "
            + OpBranch %55
            + %55 = OpLabel
            + %54 = OpPhi %4 %8 %22 %9 %55
            + %50 = OpPhi %5 %33 %22 %52 %55
            + %52 = OpPhi %5 %31 %22 %50 %55
            + OpLoopMerge %56 %55 None
            + OpBranchConditional %54 %55 %56
            + %56 = OpLabel
            + %51 = OpPhi %5 %52 %55
            + %53 = OpPhi %5 %50 %55
              OpStore %30 %33";
        let case = Case::new(CHAIN);
        let after = case.applies(exchange(31), diff);
        assert!(after.cx.facts.are_sound_synonyms(Id(53), Id(31)));
        after.then(ReplaceIdWithSynonym { id_use_descriptor: use_of(33, at(51, Op::Store), 1), synonymous_id: Id(51) });
        case.then(AddExchangeLoop { continue_label: fresh(57), ..exchange(12) });
        case.refuses(exchange(8), "differ in type");
        case.is_fuzzed_by(&PASS);
        case.irrelevant(&[12]).refuses(exchange(12), "no synonym");
    }
}
