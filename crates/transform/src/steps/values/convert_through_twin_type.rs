use crate::recipe::*;
use crate::steps::prelude::*;

message! {
    pub struct ConvertThroughTwinType {
        1 => operand: IdUseDescriptor,
        /// For the twin type and the two copies.
        2 => fresh_ids: Vec<Fresh>,
    }
}

fn is_aggregate(cx: &Context, ty: Id) -> bool {
    matches!(cx.op_of(ty), Op::TypeStruct | Op::TypeArray)
}

recipe!(
    ConvertThroughTwinType,
    draft,
    1031,
    "convert_through_twin_type",
    "Takes a struct or array operand to a new type of the same shape and back, with OpCopyLogical."
);

fn draft(step: &ConvertThroughTwinType, d: &mut Draft) -> Check<Goal> {
    require(d.cx.version() >= Version::V1_4, "OpCopyLogical needs SPIR-V 1.4")?;
    let (cx, x) = (d.cx, d.data_operand(step.operand)?);
    let declaration =
        cx.def(x.ty.0).filter(|_| is_aggregate(cx, x.ty.0)).or_refuse("the operand is no struct or array")?;
    let twin = Ty(d.declare(cx.op(declaration), Ty::NONE, cx.operands(declaration)).id);
    let there = d.value(Op::CopyLogical, twin, x.value);
    Ok(Goal::Feeds(x, d.value(Op::CopyLogical, x.ty, there)))
}

pub(super) const PASS: Pass = Pass {
    name: "twin-types",
    makes: &[&ConvertThroughTwinType::KIND],
    rate: 20..=70,
    follow_ups: &["apply-synonyms", "composite-extracts"],
    run: |fz, chance| {
        if fz.version() < Version::V1_4 {
            return;
        }
        for_each_data_operand(
            fz,
            chance,
            |cx, _, ty| is_aggregate(cx, ty),
            |fz, operand, _| complete(fz, ConvertThroughTwinType { operand, fresh_ids: Vec::new() }),
        );
    },
};

#[cfg(test)]
mod tests {
    use super::super::samples::*;
    use super::*;
    use crate::testing::*;

    fn convert(operand: IdUseDescriptor) -> ConvertThroughTwinType {
        ConvertThroughTwinType { operand, fresh_ids: fresh_list(50..53) }
    }

    example!(
        ConvertThroughTwinType,
        Case::with(Stage::Compute, Version::V1_4, STRUCT).example(convert(use_of(25, at(26, Op::CompositeExtract), 0)))
    );

    #[test]
    fn an_aggregate_goes_there_and_back_from_spirv_1_4() {
        let diff = "
            + %50 = OpTypeStruct %5 %40
              ...
            - %26 = OpCompositeExtract %5 %25 0
            + %51 = OpCopyLogical %50 %25
            + %52 = OpCopyLogical %41 %51
            + %26 = OpCompositeExtract %5 %52 0";
        let (case, whole) =
            (Case::with(Stage::Compute, Version::V1_4, STRUCT), use_of(25, at(26, Op::CompositeExtract), 0));
        case.applies(convert(whole), diff);
        case.refuses(convert(use_of(26, at(27, Op::Store), 1)), "no struct or array");
        Case::new(STRUCT).refuses(convert(whole), "1.4");
    }

    #[test]
    fn pass() {
        Case::with(Stage::Compute, Version::V1_4, STRUCT).is_fuzzed_by(&PASS);
    }
}
