use super::budget::route_operands;
use super::nest::*;
use crate::recipe::*;
use crate::steps::prelude::*;

message! {
    pub struct ReplaceConstantWithSpecComposite {
        1 => operand: IdUseDescriptor,
        2 => layers: Vec<Layer>,
        /// The depth of the composite that is inserted in a whole of decoys. At 0 nothing is.
        3 => insert_depth: u32,
        /// The depth to which a specialisation expression extracts. An ordinary instruction does the rest.
        4 => extract_depth: u32,
        /// Whether what is extracted, if it is a vector, is also the second operand of a shuffle.
        5 => is_shuffled: bool,
        6 => fresh_ids: Vec<Fresh>,
    }
}

recipe!(
    ReplaceConstantWithSpecComposite,
    draft,
    1129,
    "replace_constant_with_spec_composite",
    "Replaces a constant operand by specialisation expressions that insert, extract and shuffle it in composites."
);

fn draft(step: &ReplaceConstantWithSpecComposite, d: &mut Draft) -> Check<Goal> {
    let x = d.constant_operand(step.operand)?;
    let nest = Nest::new(d, &step.layers, x.ty)?;
    let (inserted, extracted) = (nest.depth(step.insert_depth)?, nest.depth(step.extract_depth)?);
    let number = |op: Op| u32::from(op.0);
    let compose = |d: &mut Draft, ty, parts: &[Value]| d.declare(Op::SpecConstantComposite, ty, parts);
    let mut held = nest.wrap_with(d, x.value, [nest.bottom(), inserted], compose);
    if inserted > 0 {
        let operands = (number(Op::CompositeInsert), held, d.decoy(nest.whole_type()), &nest.path[..inserted]);
        held = d.declare(Op::SpecConstantOp, nest.whole_type(), operands);
    }
    let ty = nest.types[extracted];
    if extracted > 0 {
        held = d.declare(Op::SpecConstantOp, ty, (number(Op::CompositeExtract), held, &nest.path[..extracted]));
    }
    if step.is_shuffled
        && let Shape::Vector(_, count) = d.shape_of(ty).into_owned()
    {
        let (decoy, lanes) = (d.decoy(ty), Vec::from_iter(count..2 * count));
        held = d.declare(Op::SpecConstantOp, ty, (number(Op::VectorShuffle), decoy, held, &lanes));
    }
    Ok(Goal::Feeds(x, nest.carry(d, held, extracted, nest.bottom())))
}

fn make(fz: &mut Fuzzer, operand: IdUseDescriptor, ty: Id) -> Option<ReplaceConstantWithSpecComposite> {
    let layers = random_layers(fz, ty);
    let (insert_depth, extract_depth, is_shuffled) = (random_depth(fz, &layers), random_depth(fz, &layers), fz.coin());
    let fresh_ids = Vec::new();
    Some(ReplaceConstantWithSpecComposite { operand, layers, insert_depth, extract_depth, is_shuffled, fresh_ids })
}

pub(super) const PASS: Pass = Pass {
    name: "spec-composite-routes",
    makes: &[&ReplaceConstantWithSpecComposite::KIND],
    rate: 2..=10,
    follow_ups: AFTER_VALUES,
    run: |fz, chance| route_operands(fz, chance, |cx, value, _| cx.op_of(value).is_constant(), make),
};

#[cfg(test)]
mod tests {
    use super::super::samples::*;
    use super::*;
    use crate::testing::*;

    fn spec(operand: IdUseDescriptor, depth: u32) -> ReplaceConstantWithSpecComposite {
        let step = ReplaceConstantWithSpecComposite { operand, layers: layers(), ..Default::default() };
        ReplaceConstantWithSpecComposite { insert_depth: depth, extract_depth: depth, is_shuffled: true, ..step }
    }

    example!(
        ReplaceConstantWithSpecComposite,
        shader().completed_example(ReplaceConstantWithSpecComposite {
            layers: pair(LayerForm::ARRAY),
            ..spec(constant_vector(), 1)
        })
    );

    #[test]
    fn the_expressions_give_the_constant_back() {
        let case = shader();
        case.keeps_result(spec(constant_vector(), 0), &["OpSpecConstantComposite"]);
        case.keeps_result(spec(constant_vector(), 3), &[" CompositeInsert", " CompositeExtract", " VectorShuffle"]);
        case.refuses(spec(word(), 0), "not a constant");
        case.is_fuzzed_by(&PASS);
    }
}
