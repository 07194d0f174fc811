use super::switch::{Label, Switch, for_each_switch};
use crate::steps::prelude::*;

message! {
    pub struct AddCaseLabel {
        1 => header: Id,
        /// The low word first.
        2 => literal: Vec<u32>,
    }
}

/// The case that falls into `case`.
fn falling_into(cx: &Context, switch: &Switch, case: Id) -> Check<Option<Id>> {
    let block = cx.labelled(case)?;
    let is_fall = |&source: &Block| block != switch.merge && source != switch.header && !cx.dominates(block, source);
    let Some(source) = cx.incoming(block).find(is_fall) else { return Ok(None) };
    let holds_source = |&other: &Id| cx.block(other).is_some_and(|other| cx.dominates(other, source));
    switch.targets().find(holds_source).map(Some).or_refuse("an unreachable block falls through")
}

/// Where a label of the default can be listed: a case comes directly before the one that it falls into.
fn position(cx: &Context, switch: &Switch) -> Check<usize> {
    let after = |case| switch.labels.iter().rposition(|label| label.target == case).map(|at| at + 1);
    if let Some(at) = after(switch.default).or(falling_into(cx, switch, switch.default)?.and_then(after)) {
        return Ok(at);
    }
    for (at, label) in switch.labels.iter().enumerate() {
        if falling_into(cx, switch, label.target)? == Some(switch.default) {
            return Ok(at);
        }
    }
    Ok(switch.labels.len())
}

impl Transformation for AddCaseLabel {
    const KIND: Kind =
        Kind::new::<Self>(1005, "add_case_label", "Lists a value of the selector that shares the default's block.");

    type Plan = Switch;

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Switch> {
        let mut switch = Switch::ending(cx, self.header)?;
        let label = Label { literal: switch.unused_literal(&self.literal)?, target: switch.default };
        switch.labels.insert(position(cx, &switch)?, label);
        Ok(switch)
    }

    fn apply(&self, switch: Switch, cx: &mut Context) {
        switch.write(cx);
    }
}

pub(super) const PASS: Pass = Pass {
    name: "case-labels",
    makes: &[&AddCaseLabel::KIND],
    rate: 20..=70,
    follow_ups: &["offset-selectors", "nest-switches"],
    run: |fz, chance| {
        for_each_switch(fz, chance, |fz, switch| {
            // A value that the selector is known to take makes a label that is used.
            let choices = fz.def_if(switch.selector, Op::Select).map(|select| fz.choices(select));
            let values = choices.into_iter().flatten().chain([switch.selector]).filter_map(|id| fz.constant_bits(id));
            let taken = values
                .map(|value| switch.words_of(value).collect::<Vec<_>>())
                .find(|words| switch.unused_literal(words).is_ok());
            let literal = taken.filter(|_| fz.coin()).unwrap_or_else(|| switch.random_literal(fz));
            fz.apply(AddCaseLabel { header: fz.label(switch.header), literal })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::super::samples::*;
    use super::*;
    use crate::testing::*;

    fn add(literal: &[u32]) -> AddCaseLabel {
        AddCaseLabel { header: Id(20), literal: literal.into() }
    }

    example!(AddCaseLabel, Case::new(SWITCH).example(add(&[7])));

    #[test]
    fn the_label_keeps_the_order_of_fall_through() {
        let diff = "
            - OpSwitch %32 %23 0 %21 1 %22 2 %24 -1 %25
            + OpSwitch %32 %23 0 %21 1 %22 7 %23 2 %24 -1 %25";
        let case = Case::new(SWITCH);
        case.applies(add(&[7]), diff).then(add(&[8]));
        Case::new(&SWITCH.replace("OpBranch %23", "OpReturn")).applies(add(&[7]), diff);
        case.refuses(add(&[u32::MAX]), "has that literal");
        case.refuses(add(&[7, 0]), "not as wide");
        case.is_fuzzed_by(&PASS);
    }
}
