use super::switch::{Label, Switch, for_each_switch};
use crate::rules::branches::declared_by;
use crate::steps::prelude::*;

message! {
    pub struct AddDeadCase {
        1 => header: Id,
        /// The low word first.
        2 => literal: Vec<u32>,
        3 => case_label: Fresh,
        /// The merge block of the switch, or the merge block or continue target of the loop around it.
        4 => target: Id,
        /// One for each phi of the target.
        5 => phi_values: Vec<Id>,
    }
}

fn never_equals(cx: &Context, selector: Id, literal: u64) -> bool {
    let differs = |&id: &Id| cx.reliable_bits(id).is_some_and(|value| value != literal);
    let masks_it = |&id: &Id| cx.reliable_bits(id).is_some_and(|mask| literal & !mask != 0);
    let operands = cx.def(selector).map_or(&[][..], |def| cx.ids(def));
    !cx.is_decorated(selector)
        && match (cx.op_of(selector), operands) {
            (Op::Select, [_, choices @ ..]) => choices.iter().all(differs),
            (Op::BitwiseAnd, _) => operands.iter().any(masks_it),
            _ => differs(&selector),
        }
}

/// Where a new case may go.
fn exits(cx: &Context, switch: &Switch) -> Vec<Block> {
    let nesting = cx.nesting(switch.header);
    let [breaking, continuing] = declared_by(cx, nesting.innermost_loop.filter(|_| !nesting.in_continue));
    let exits = [Some(switch.merge), breaking, continuing.filter(|&target| cx.merged_by(target).is_none())];
    exits.into_iter().flatten().filter(|&exit| cx.is_reachable(exit)).collect()
}

impl Transformation for AddDeadCase {
    const KIND: Kind = Kind::new::<Self>(
        1006,
        "add_dead_case",
        "Adds a case that is never selected, and that breaks the switch or leaves the loop around it.",
    );

    type Plan = (Switch, Block);

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Self::Plan> {
        let mut switch = Switch::ending(cx, self.header)?;
        let literal = switch.unused_literal(&self.literal)?;
        require(never_equals(cx, switch.selector, literal), "the selector may have that value")?;
        let target = cx.labelled(self.target)?;
        require(exits(cx, &switch).contains(&target), "the target is not a reachable exit of the switch")?;
        cx.check_phi_values(switch.header, target, &self.phi_values)?;
        require(!cx.new_edge_breaks_dominance(switch.header, target), "a definition would no longer dominate its use")?;
        switch.labels.push(Label { literal, target: cx.fresh(self.case_label)? });
        Ok((switch, target))
    }

    fn apply(&self, (switch, target): Self::Plan, cx: &mut Context) {
        let label = self.case_label.0;
        let case = cx.module.add_block(BlockPlace::After(switch.header), label);
        cx.append_branch(case, self.target);
        cx.add_phi_parent(target, label, &self.phi_values);
        switch.write(cx);
        cx.mark_dead(label);
    }
}

pub(super) const PASS: Pass = Pass {
    name: "dead-cases",
    makes: &[&AddDeadCase::KIND],
    rate: 20..=80,
    follow_ups: &["obfuscate-constants", "stores", "function-calls", "dead-block-exits", "nest-switches"],
    run: |fz, chance| {
        for_each_switch(fz, chance, |fz, switch| {
            let literal = switch.random_literal(fz);
            never_equals(fz, switch.selector, switch.unused_literal(&literal).ok()?).then_some(())?;
            let target = fz.pick(&exits(fz, &switch)).filter(|&to| !fz.new_edge_breaks_dominance(switch.header, to))?;
            let phi_values = fz.need_phi_placeholders(target)?;
            let (header, target, case_label) = (fz.label(switch.header), fz.label(target), fz.fresh_id());
            fz.apply(AddDeadCase { header, literal, case_label, target, phi_values })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::super::samples::*;
    use super::*;
    use crate::testing::flow::*;
    use crate::testing::*;

    fn add(header: u32, literal: u32, target: u32) -> AddDeadCase {
        let (header, target) = (Id(header), Id(target));
        AddDeadCase { header, literal: vec![literal], case_label: fresh(50), target, phi_values: ids(&[12]) }
    }

    example!(AddDeadCase, Case::new(SWITCH).example(add(20, 4, 25)));

    #[test]
    fn a_mask_rules_values_out() {
        let diff = "
            - OpSwitch %32 %23 0 %21 1 %22 2 %24 -1 %25
            + OpSwitch %32 %23 0 %21 1 %22 2 %24 -1 %25 4 %50
            + %50 = OpLabel
            + OpBranch %25
            ...
            - %35 = OpPhi %5 %33 %21 %34 %24 %10 %20
            + %35 = OpPhi %5 %33 %21 %34 %24 %10 %20 %12 %50";
        let case = Case::new(SWITCH);
        assert!(case.applies(add(20, 4, 25), diff).cx.facts.is_dead(Id(50)));
        case.refuses(add(20, 4, 24), "not a reachable exit");
        case.is_fuzzed_by(&PASS);
        case.irrelevant(&[11]).refuses(add(20, 4, 25), "may have that value");
    }

    #[test]
    fn the_case_may_break_or_continue_a_loop() {
        let shader = IF_IN_LOOP.replace("OpBranchConditional %32 %27 %23", "OpSwitch %11 %27");
        let case = Case::new(&shader);
        case.then(add(22, 0, 24));
        case.then(add(22, 0, 25));
        case.refuses(add(22, 1, 25), "may have that value");
        let late = shader
            .replace("OpStore %35 %30", "%36 = OpIAdd %5 %30 %10")
            .replace("%33 = OpIAdd %5 %30", "%33 = OpIAdd %5 %36");
        Case::new(&late).refuses(add(22, 0, 24), "no longer dominate");
    }
}
