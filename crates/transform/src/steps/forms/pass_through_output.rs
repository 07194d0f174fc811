use ir::build::Pointer;
use spirv::ExecutionModel;

use super::budget::route_operands;
use super::nest::{Layer, LayerForm, Nest};
use super::opaque::Opaque;
use crate::recipe::*;
use crate::steps::prelude::*;

message! {
    pub struct PassThroughOutput {
        1 => operand: IdUseDescriptor,
        2 => variable_id: Id,
        3 => lane: u32,
        4 => fresh_ids: Vec<Fresh>,
    }
}

recipe!(
    PassThroughOutput,
    draft,
    1137,
    "pass_through_output",
    "Makes a constant operand a lane of the initializer of a fragment's output, and loads it as the shader starts."
);

/// The vector type of an output that has a location, and no other decoration, mention among the globals or initializer.
fn plain_output(cx: &Context, id: Id) -> Option<Id> {
    let pointer = cx.pointer(id).filter(|pointer| pointer.class == StorageClass::Output)?;
    let is_plain = cx.initializer(cx.def_if(id, Op::Variable)?).is_none()
        && cx.decorations(id).all(|decoration| decoration.is(Decoration::Location))
        && cx.users(id).all(|user| cx.op(user) == Op::EntryPoint || cx.block_of(user).is_some());
    Some(pointer.pointee).filter(|&ty| is_plain && cx.op_of(ty) == Op::TypeVector)
}

fn draft(step: &PassThroughOutput, d: &mut Draft) -> Check<Goal> {
    let (cx, id, x) = (d.cx, step.variable_id, d.simple_operand(step.operand)?);
    let (scalar, count) = cx.lanes(plain_output(cx, id).or_refuse("the id is not a plain vector output")?);
    require(cx.op_of(x.value.id) == Op::Constant && x.ty.0 == scalar, "the operand is not a constant for a lane")?;
    let first_block = cx.function_of(x.site).and_then(|function| cx.entry_block(function));
    let first_block = first_block.or_refuse("the operand is not in a function")?;
    let main = cx.function_id(cx.block_function(first_block));
    let is_owner = |entry: ir::EntryPoint| {
        entry.function == main && entry.model == Some(ExecutionModel::Fragment) && entry.interface.contains(&id)
    };
    require(cx.is_entry_point(main) && cx.entry_points().all(is_owner), "the function is not the one fragment shader")?;

    let nest = Nest::new(d, &[Layer { form: LayerForm::LANES, count, index: step.lane }], x.ty)?;
    let initializer = nest.wrap_with(d, x.value, [1, 0], |d, ty, parts| d.composite(ty, parts));
    d.initialize(id, initializer);
    let output = Pointer { id, class: StorageClass::Output, pointee: initializer.ty };
    let loaded = nest.read(d, output, 0, Opaque::PLAIN);
    let site = cx.block_start(first_block);
    require(!cx.onwards(site).any(|inst| cx.op(inst) == Op::Variable), "something stands among the variables")?;
    Ok(Goal::Feeds(Operand { site, ..x }, loaded))
}

pub(super) const PASS: Pass = Pass {
    name: "output-routes",
    makes: &[&PassThroughOutput::KIND],
    rate: 20..=60,
    follow_ups: &["apply-synonyms"],
    run: |fz, chance| {
        let first_entry = fz.entry_points().next();
        let mut interface = first_entry.iter().flat_map(|entry| entry.interface);
        let Some((variable_id, ty)) = interface.find_map(|&id| Some((id, plain_output(fz, id)?))) else { return };
        let (scalar, count) = fz.lanes(ty);
        route_operands(
            fz,
            chance,
            |cx, value, ty| ty == scalar && cx.op_of(value) == Op::Constant,
            |fz, operand, _| {
                Some(PassThroughOutput { operand, variable_id, lane: fz.between(0..=count - 1), fresh_ids: Vec::new() })
            },
        );
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    const COLOUR: &str = "
              OpDecorate %32 Location 0
        %30 = OpTypeVector %7 4
        %31 = OpTypePointer Output %30
        %32 = OpVariable %31 Output
        %33 = OpConstant %7 0.5
        %20 = OpLabel
        %21 = OpCompositeConstruct %30 %33 %33 %33 %33
              OpStore %32 %21
              OpReturn";

    fn through(index: u32, first_id: u32) -> PassThroughOutput {
        let operand = use_of(33, at(21, Op::CompositeConstruct), index);
        PassThroughOutput { operand, variable_id: Id(32), lane: 2, fresh_ids: fresh_list(first_id..first_id + 5) }
    }

    example!(PassThroughOutput, Case::with(Stage::Fragment, Version::V1_3, COLOUR).example(through(0, 50)));

    #[test]
    fn an_output_gets_one_initializer() {
        let case = Case::with(Stage::Fragment, Version::V1_3, COLOUR);
        let after = case.then(through(0, 50));
        assert_eq!(after.cx.op_of(after.cx.ids(after.cx.def(Id(32)).unwrap())[1]), Op::ConstantComposite);
        after.refuses(through(1, 60), "not a plain");
        case.refuses(PassThroughOutput { lane: 4, ..through(0, 50) }, "out of range");
        case.is_fuzzed_by(&PASS);
    }
}
