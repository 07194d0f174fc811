use crate::steps::constants::detour::{Builder, Detour};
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

impl Transformation for ConvertThroughTwinType {
    const KIND: Kind = Kind::new::<Self>(
        1031,
        "convert_through_twin_type",
        "Takes a struct or array operand to a new type of the same shape and back, with OpCopyLogical.",
    );

    type Plan = Detour;

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Detour> {
        require(cx.version() >= Version::V1_4, "OpCopyLogical needs SPIR-V 1.4")?;
        let (mut code, value, ty) = Builder::new(cx, self.operand, &self.fresh_ids)?;
        let declaration = cx.def(ty).filter(|_| is_aggregate(cx, ty)).or_refuse("the operand is no struct or array")?;
        let twin = code.declare(cx.op(declaration), Id::NONE, cx.operands(declaration))?;
        let there = code.add(Op::CopyLogical, twin, value)?;
        let back = code.add(Op::CopyLogical, ty, there)?;
        Ok(code.finish(back))
    }

    fn apply(&self, detour: Detour, cx: &mut Context) {
        detour.apply(cx);
    }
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
        fz.for_each_detour(
            chance,
            |cx, _, ty| is_aggregate(cx, ty),
            |fz, operand, _| {
                let fresh_ids = fz.fresh_id_list(3);
                fz.apply(ConvertThroughTwinType { operand, fresh_ids })
            },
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
