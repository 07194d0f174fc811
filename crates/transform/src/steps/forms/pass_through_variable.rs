use super::budget::route_operands;
use super::nest::*;
use super::opaque::{Opaque, random_witness};
use crate::recipe::*;
use crate::steps::prelude::*;

message! {
    pub struct PassThroughVariable {
        1 => operand: IdUseDescriptor,
        2 => layers: Vec<Layer>,
        3 => is_private: bool,
        /// Otherwise the parts that are not stored to stay undefined.
        4 => is_initialized: bool,
        5 => store_depth: u32,
        6 => load_depth: u32,
        7 => witness: Id,
        /// Which access has the computed indices. The other has constants.
        8 => is_store_dynamic: bool,
        9 => fresh_ids: Vec<Fresh>,
    }
}

recipe!(
    PassThroughVariable,
    draft,
    1125,
    "pass_through_variable",
    "Stores an operand in a nested variable at one depth and loads it at another, once with computed indices."
);

fn draft(step: &PassThroughVariable, d: &mut Draft) -> Check<Goal> {
    let x = d.simple_operand(step.operand)?;
    let nest = Nest::new(d, &step.layers, x.ty)?;
    let (stored, loaded) = (nest.depth(step.store_depth)?, nest.depth(step.load_depth)?);
    let initializer = step.is_initialized.then(|| d.decoy(nest.whole_type()));
    let variable = d.variable(x.site, step.is_private, nest.whole_type(), initializer)?;
    let opaque = Opaque::new(d, step.witness, x.site)?;
    let [storing, loading] = if step.is_store_dynamic { [opaque, Opaque::PLAIN] } else { [Opaque::PLAIN, opaque] };
    let (pointer, part) = (nest.point(d, variable, stored, storing), nest.carry(d, x.value, nest.bottom(), stored));
    d.store(pointer, part);
    Ok(Goal::Feeds(x, nest.read(d, variable, loaded, loading)))
}

fn make(fz: &mut Fuzzer, operand: IdUseDescriptor, ty: Id) -> Option<PassThroughVariable> {
    let layers = random_layers(fz, ty);
    Some(PassThroughVariable {
        operand,
        is_private: fz.below(3) == 0,
        is_initialized: fz.coin(),
        store_depth: random_depth(fz, &layers),
        load_depth: random_depth(fz, &layers),
        witness: if fz.coin() { random_witness(fz, operand) } else { Id::NONE },
        is_store_dynamic: fz.coin(),
        layers,
        fresh_ids: Vec::new(),
    })
}

pub(super) const PASS: Pass = Pass {
    name: "variable-routes",
    makes: &[&PassThroughVariable::KIND],
    rate: 1..=5,
    follow_ups: AFTER_VARIABLES,
    run: |fz, chance| route_operands(fz, chance, |_, _, _| true, make),
};

#[cfg(test)]
mod tests {
    use super::super::samples::*;
    use super::*;
    use crate::testing::*;

    example!(
        PassThroughVariable,
        shader().completed_example(PassThroughVariable {
            operand: word(),
            layers: pair(LayerForm::ARRAY),
            load_depth: 1,
            witness: WITNESS,
            ..Default::default()
        })
    );

    #[test]
    fn the_store_may_be_deeper_or_shallower_than_the_load() {
        let case = shader();
        let step = PassThroughVariable { operand: word(), layers: layers(), witness: WITNESS, ..Default::default() };
        case.keeps_result(PassThroughVariable { store_depth: 3, is_store_dynamic: true, ..step.clone() }, &["OpIAdd"]);
        case.keeps_result(
            PassThroughVariable { load_depth: 2, is_private: true, is_initialized: true, ..step },
            &["Private"],
        );
        case.is_fuzzed_by(&PASS);
    }
}
