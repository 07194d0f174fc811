use super::budget::route_operands;
use super::nest::*;
use super::opaque::{Opaque, random_witness};
use crate::recipe::*;
use crate::steps::prelude::*;

message! {
    pub struct PassThroughTwin {
        1 => operand: IdUseDescriptor,
        2 => layers: Vec<Layer>,
        3 => is_private: bool,
        4 => load_depth: u32,
        5 => witness: Id,
        6 => fresh_ids: Vec<Fresh>,
    }
}

recipe!(
    PassThroughTwin,
    draft,
    1127,
    "pass_through_twin",
    "Copies a composite that holds an operand, part by part, to a variable of a second type that is declared alike."
);

fn draft(step: &PassThroughTwin, d: &mut Draft) -> Check<Goal> {
    let x = d.simple_operand(step.operand)?;
    let mut nest = Nest::new(d, &step.layers, x.ty)?;
    let shape = d.shape_of(nest.whole_type()).into_owned();
    let (op, operands) = d.spell(&shape);
    require(matches!(op, Op::TypeStruct | Op::TypeArray), "only a struct or an array can have a twin")?;
    let twin = Ty(d.declare(op, Ty::NONE, &operands[..]).id);
    let whole = nest.carry(d, x.value, nest.bottom(), 0);
    let (copy, variable) = (nest.rebuild(d, whole, twin), d.variable(x.site, step.is_private, twin, None)?);
    d.store(variable, copy);
    nest.types[0] = twin;
    let opaque = Opaque::new(d, step.witness, x.site)?;
    Ok(Goal::Feeds(x, nest.read(d, variable, nest.depth(step.load_depth)?, opaque)))
}

fn make(fz: &mut Fuzzer, operand: IdUseDescriptor, ty: Id) -> Option<PassThroughTwin> {
    let (layers, witness) = (random_layers(fz, ty), random_witness(fz, operand));
    let (is_private, load_depth) = (fz.below(3) == 0, random_depth(fz, &layers));
    Some(PassThroughTwin { operand, layers, is_private, load_depth, witness, fresh_ids: Vec::new() })
}

pub(super) const PASS: Pass = Pass {
    name: "twin-routes",
    makes: &[&PassThroughTwin::KIND],
    rate: 1..=4,
    follow_ups: AFTER_VARIABLES,
    run: |fz, chance| route_operands(fz, chance, |_, _, _| true, make),
};

#[cfg(test)]
mod tests {
    use super::super::samples::*;
    use super::*;
    use crate::testing::*;

    example!(
        PassThroughTwin,
        shader().completed_example(PassThroughTwin {
            operand: word(),
            layers: pair(LayerForm::STRUCT),
            ..Default::default()
        })
    );

    #[test]
    fn the_outermost_type_is_declared_twice() {
        let (case, step) = (shader(), PassThroughTwin { operand: word(), layers: layers(), ..Default::default() });
        let after = case.keeps_result(step.clone(), &["OpVariable"]).cx;
        let is_twin = |&inst: &Inst| after.op(inst) == Op::TypeStruct && after.operands(inst).len() == 4;
        assert_eq!(after.globals().filter(is_twin).count(), 2);
        case.refuses(PassThroughTwin { layers: vec![layers()[2]], ..step }, "struct or an array");
        case.is_fuzzed_by(&PASS);
    }
}
