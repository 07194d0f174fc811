use super::budget::route_operands;
use super::nest::*;
use super::opaque::{Opaque, random_witness};
use crate::recipe::*;
use crate::steps::prelude::*;

message! {
    pub struct ReplaceConstantWithInitializer {
        1 => operand: IdUseDescriptor,
        2 => layers: Vec<Layer>,
        3 => is_private: bool,
        /// Whether the initializer is an `OpSpecConstantComposite`.
        4 => is_specialized: bool,
        /// Whether the variable is copied whole to a local one, which is then read.
        5 => is_copied: bool,
        6 => load_depth: u32,
        7 => witness: Id,
        8 => fresh_ids: Vec<Fresh>,
    }
}

recipe!(
    ReplaceConstantWithInitializer,
    draft,
    1128,
    "replace_constant_with_initializer",
    "Replaces a constant operand by a load from a table: a nested variable that has it in its initializer."
);

fn draft(step: &ReplaceConstantWithInitializer, d: &mut Draft) -> Check<Goal> {
    let x = d.constant_operand(step.operand)?;
    let nest = Nest::new(d, &step.layers, x.ty)?;
    let is_specialized = step.is_specialized || d.cx.op_of(x.value.id).is_spec_constant();
    let table = nest.wrap_with(d, x.value, [nest.bottom(), 0], |d, ty, parts| match is_specialized {
        true => d.declare(Op::SpecConstantComposite, ty, parts),
        false => d.composite(ty, parts),
    });
    let mut variable = d.variable(x.site, step.is_private, nest.whole_type(), Some(table))?;
    if step.is_copied {
        let whole = d.load(variable);
        variable = d.variable(x.site, false, nest.whole_type(), None)?;
        d.store(variable, whole);
    }
    let opaque = Opaque::new(d, step.witness, x.site)?;
    Ok(Goal::Feeds(x, nest.read(d, variable, nest.depth(step.load_depth)?, opaque)))
}

fn make(fz: &mut Fuzzer, operand: IdUseDescriptor, ty: Id) -> Option<ReplaceConstantWithInitializer> {
    let layers = random_layers(fz, ty);
    Some(ReplaceConstantWithInitializer {
        operand,
        is_private: fz.coin(),
        is_specialized: fz.below(4) == 0,
        is_copied: fz.coin(),
        load_depth: random_depth(fz, &layers),
        witness: if fz.coin() { random_witness(fz, operand) } else { Id::NONE },
        layers,
        fresh_ids: Vec::new(),
    })
}

pub(super) const PASS: Pass = Pass {
    name: "initializer-routes",
    makes: &[&ReplaceConstantWithInitializer::KIND],
    rate: 2..=10,
    follow_ups: AFTER_VARIABLES,
    run: |fz, chance| route_operands(fz, chance, |cx, value, _| cx.op_of(value).is_constant(), make),
};

#[cfg(test)]
mod tests {
    use super::super::samples::*;
    use super::*;
    use crate::testing::*;

    fn table(operand: IdUseDescriptor, is_unusual: bool) -> ReplaceConstantWithInitializer {
        let (layers, is_private, is_specialized, is_copied) = (layers(), is_unusual, is_unusual, is_unusual);
        ReplaceConstantWithInitializer { operand, layers, is_private, is_specialized, is_copied, ..Default::default() }
    }

    example!(
        ReplaceConstantWithInitializer,
        shader().completed_example(ReplaceConstantWithInitializer {
            layers: pair(LayerForm::ARRAY),
            ..table(constant_vector(), false)
        })
    );

    #[test]
    fn only_a_constant_can_be_in_a_table() {
        let case = shader();
        case.keeps_result(table(constant_vector(), false), &["OpVariable", "OpConstantComposite"]);
        case.keeps_result(table(constant_vector(), true), &["Private", "OpSpecConstantComposite", "OpStore"]);
        case.refuses(table(word(), false), "not a constant");
        case.is_fuzzed_by(&PASS);
    }
}
