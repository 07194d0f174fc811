use super::budget::route_operands;
use super::nest::*;
use super::opaque::{Opaque, random_witness};
use crate::recipe::*;
use crate::steps::prelude::*;

message! {
    pub struct PassThroughSelect {
        1 => operand: IdUseDescriptor,
        2 => layers: Vec<Layer>,
        3 => witness: Id,
        4 => condition: bool,
        5 => fresh_ids: Vec<Fresh>,
    }
}

recipe!(
    PassThroughSelect,
    draft,
    1121,
    "pass_through_select",
    "Puts an operand in a nested composite, which an OpSelect with a scalar condition prefers to another."
);

fn draft(step: &PassThroughSelect, d: &mut Draft) -> Check<Goal> {
    require(d.cx.version() >= Version::V1_4, "selecting a composite needs SPIR-V 1.4")?;
    let x = d.simple_operand(step.operand)?;
    let nest = Nest::new(d, &step.layers, x.ty)?;
    let condition = Opaque::new(d, step.witness, x.site)?.bool(d, step.condition);
    let (whole, decoy) = (nest.carry(d, x.value, nest.bottom(), 0), d.decoy(nest.whole_type()));
    let choices = if step.condition { [whole, decoy] } else { [decoy, whole] };
    let chosen = d.value(Op::Select, nest.whole_type(), (condition, choices));
    Ok(Goal::Feeds(x, nest.carry(d, chosen, 0, nest.bottom())))
}

fn make(fz: &mut Fuzzer, operand: IdUseDescriptor, ty: Id) -> Option<PassThroughSelect> {
    let (layers, witness) = (random_layers(fz, ty), random_witness(fz, operand));
    Some(PassThroughSelect { operand, layers, witness, condition: fz.coin(), fresh_ids: Vec::new() })
}

pub(super) const PASS: Pass = Pass {
    name: "select-routes",
    makes: &[&PassThroughSelect::KIND],
    rate: 1..=5,
    follow_ups: AFTER_VALUES,
    run: |fz, chance| {
        if fz.version() >= Version::V1_4 {
            route_operands(fz, chance, |_, _, _| true, make);
        }
    },
};

#[cfg(test)]
mod tests {
    use super::super::samples::*;
    use super::*;
    use crate::testing::*;

    fn select(witness: Id, condition: bool) -> PassThroughSelect {
        PassThroughSelect { operand: word(), layers: layers(), witness, condition, fresh_ids: Vec::new() }
    }

    example!(
        PassThroughSelect,
        Case::with(Stage::Compute, Version::V1_4, SHADER)
            .completed_example(PassThroughSelect { layers: pair(LayerForm::STRUCT), ..select(WITNESS, true) })
    );

    #[test]
    fn the_condition_is_a_constant_or_comes_from_a_defined_witness() {
        let case = Case::with(Stage::Compute, Version::V1_4, SHADER);
        case.keeps_result(select(Id::NONE, true), &["OpSelect"]);
        case.keeps_result(select(WITNESS, false), &["OpSelect", "OpBitCount"]);
        case.refuses(select(UNDEFINED, true), "witness");
        case.is_fuzzed_by(&PASS);
        case.irrelevant(&[WITNESS.0]).refuses(select(WITNESS, true), "witness");
        shader().refuses(select(Id::NONE, true), "1.4");
    }
}
