use super::nest::*;
use super::opaque::{Opaque, random_witness};
use super::route::*;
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

routed!(
    PassThroughTwin,
    1127,
    "pass_through_twin",
    "Copies a composite that holds an operand, part by part, to a variable of a second type that is declared alike."
);

fn lay(step: &PassThroughTwin, r: &mut Route) -> Check<End> {
    let x = r.operand(step.operand)?;
    let mut nest = Nest::new(r, &step.layers, x.ty)?;
    let Instruction { op, operands, .. } = r.declaration(nest.types[0]);
    require(matches!(op, Op::TypeStruct | Op::TypeArray), "only a struct or an array can have a twin")?;
    let twin = r.declare(op, Id::NONE, &operands[..]);
    let whole = nest.carry(r, x.value, nest.bottom(), 0);
    let (copy, variable) = (nest.rebuild(r, whole, twin), r.variable(x.site, step.is_private, twin, None)?);
    r.perform(Op::Store, [variable.id, copy]);
    nest.types[0] = twin;
    let opaque = Opaque::new(r, step.witness, x.site)?;
    Ok(End::Feeds(x, nest.read(r, variable, nest.depth(step.load_depth)?, opaque)))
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
        shader().routed_example(PassThroughTwin {
            operand: word(),
            layers: pair(LayerForm::STRUCT),
            ..Default::default()
        })
    );

    #[test]
    fn the_outermost_type_is_declared_twice() {
        let (case, step) = (shader(), PassThroughTwin { operand: word(), layers: layers(), ..Default::default() });
        let after = case.routes(step.clone(), &["OpVariable"]).cx;
        let is_twin = |&inst: &Inst| after.op(inst) == Op::TypeStruct && after.operands(inst).len() == 4;
        assert_eq!(after.globals().filter(is_twin).count(), 2);
        case.refuses(PassThroughTwin { layers: vec![layers()[2]], ..step }, "struct or an array");
        case.is_fuzzed_by(&PASS);
    }
}
