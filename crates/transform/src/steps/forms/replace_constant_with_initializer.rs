use super::nest::*;
use super::opaque::{Opaque, random_witness};
use super::route::*;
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

routed!(
    ReplaceConstantWithInitializer,
    1128,
    "replace_constant_with_initializer",
    "Replaces a constant operand by a load from a table: a nested variable that has it in its initializer."
);

fn lay(step: &ReplaceConstantWithInitializer, r: &mut Route) -> Check<End> {
    let x = r.constant_operand(step.operand)?;
    let nest = Nest::new(r, &step.layers, x.ty)?;
    let is_specialized = step.is_specialized || r.cx.op_of(x.value).is_spec_constant();
    let table = nest.wrap_with(r, x.value, [nest.bottom(), 0], |r, ty, parts| match is_specialized {
        true => r.declare(Op::SpecConstantComposite, ty, parts),
        false => r.constant(Op::ConstantComposite, ty, parts),
    });
    let mut variable = r.variable(x.site, step.is_private, nest.types[0], Some(table))?;
    if step.is_copied {
        let whole = r.add(Op::Load, nest.types[0], variable.id);
        variable = r.variable(x.site, false, nest.types[0], None)?;
        r.perform(Op::Store, [variable.id, whole]);
    }
    let opaque = Opaque::new(r, step.witness, x.site)?;
    Ok(End::Feeds(x, nest.read(r, variable, nest.depth(step.load_depth)?, opaque)))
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
        shader().routed_example(ReplaceConstantWithInitializer {
            layers: pair(LayerForm::ARRAY),
            ..table(constant_vector(), false)
        })
    );

    #[test]
    fn only_a_constant_can_be_in_a_table() {
        let case = shader();
        case.routes(table(constant_vector(), false), &["OpVariable", "OpConstantComposite"]);
        case.routes(table(constant_vector(), true), &["Private", "OpSpecConstantComposite", "OpStore"]);
        case.refuses(table(word(), false), "not a constant");
        case.is_fuzzed_by(&PASS);
    }
}
