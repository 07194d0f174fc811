use crate::recipe::*;
use crate::steps::prelude::*;

message! {
    pub struct PassThroughSpecSizedArray {
        1 => operand: IdUseDescriptor,
        /// The array has one element more than this.
        2 => last_index: u32,
        3 => fresh_ids: Vec<Fresh>,
    }
}

const MAX_LAST_INDEX: u32 = 7;

fn is_small(cx: &Context, ty: Id) -> bool {
    cx.is_variable_type(ty) && cx.type_summary(ty).scalars <= 16
}

recipe!(
    PassThroughSpecSizedArray,
    draft,
    1034,
    "pass_through_spec_sized_array",
    "Passes an operand through the last element of a new array whose length is a specialisation expression."
);

fn draft(step: &PassThroughSpecSizedArray, d: &mut Draft) -> Check<Goal> {
    let (cx, x) = (d.cx, d.data_operand(step.operand)?);
    require(step.last_index <= MAX_LAST_INDEX && is_small(cx, x.ty.0), "the array would not be small")?;
    let types = cx.int_type(32, false).map(Ty).zip(cx.pointer_type(StorageClass::Function, x.ty.0).map(Ty));
    let (index_type, element_pointer_type) = types.or_refuse("the index or pointer type is not declared")?;
    let last = d.declare(Op::SpecConstant, index_type, step.last_index);
    let one = d.declare_once(Op::Constant, index_type, 1);
    let length = d.declare(Op::SpecConstantOp, index_type, (u32::from(Op::IAdd.0), last, one));
    let array_type = Ty(d.declare(Op::TypeArray, Ty::NONE, (x.ty, length)).id);
    let array = d.local(array_type);
    let element = d.value(Op::AccessChain, element_pointer_type, (array, last));
    d.effect(Op::Store, [element, x.value]);
    Ok(Goal::Feeds(x, d.value(Op::Load, x.ty, element)))
}

pub(super) const PASS: Pass = Pass {
    name: "spec-sized-arrays",
    makes: &[&PassThroughSpecSizedArray::KIND],
    rate: 1..=5,
    follow_ups: &["apply-synonyms", "loads"],
    run: |fz, chance| {
        for_each_data_operand(
            fz,
            chance,
            |cx, _, ty| is_small(cx, ty),
            |fz, operand, ty| {
                fz.need_int_type(32, false)?;
                fz.need_pointer_type(StorageClass::Function, ty)?;
                let last_index = fz.between(0..=MAX_LAST_INDEX);
                complete(fz, PassThroughSpecSizedArray { operand, last_index, fresh_ids: Vec::new() })
            },
        );
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::recipes::{SUM, use_in_sum};
    use crate::testing::*;

    fn through(value: u32, last_index: u32) -> PassThroughSpecSizedArray {
        PassThroughSpecSizedArray { operand: use_in_sum(value), last_index, fresh_ids: fresh_list(50..58) }
    }

    example!(PassThroughSpecSizedArray, Case::new(SUM).example(through(23, 3)));

    #[test]
    fn the_length_follows_from_the_index() {
        let diff = "
            + %50 = OpSpecConstant %6 3
            + %51 = OpConstant %6 1
            + %52 = OpSpecConstantOp %6 IAdd %50 %51
            + %53 = OpTypeArray %5 %52
            + %54 = OpTypePointer Function %53
              ...
              %20 = OpLabel
            + %55 = OpVariable %54 Function
              ...
            - %26 = OpIAdd %5 %23 %25
            + %56 = OpAccessChain %13 %55 %50
            + OpStore %56 %23
            + %57 = OpLoad %5 %56
            + %26 = OpIAdd %5 %57 %25";
        Case::new(SUM).applies(through(23, 3), diff);
    }

    #[test]
    fn refusals() {
        let case = Case::new(SUM);
        case.refuses(through(23, u32::MAX), "not be small");
        case.refuses(through(24, 0), "not declared");
        case.refuses(PassThroughSpecSizedArray { fresh_ids: fresh_list(50..57), ..through(23, 0) }, "too few");
    }

    #[test]
    fn pass() {
        Case::new(SUM).is_fuzzed_by(&PASS);
    }
}
