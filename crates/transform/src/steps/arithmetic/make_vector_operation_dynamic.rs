use crate::rules::sources::earlier_operand;
use crate::steps::prelude::*;

message! {
    pub struct MakeVectorOperationDynamic {
        1 => instruction_result_id: Id,
        2 => constant_index_id: Id,
    }
}

/// An extraction from a vector or an insertion into one, by a literal index.
pub struct LaneAccess {
    inst: Inst,
    vector: Id,
    inserted: Option<Id>,
    lane: u32,
}

impl LaneAccess {
    fn of(cx: &Context, inst: Inst) -> Option<LaneAccess> {
        let (inserted, vector, Id(lane)) = match (cx.op(inst), cx.ids(inst)) {
            (Op::CompositeExtract, &[vector, lane]) => (None, vector, lane),
            (Op::CompositeInsert, &[object, vector, lane]) => (Some(object), vector, lane),
            _ => return None,
        };
        matches!(cx.ty_of(vector), Type::Vector { .. }).then_some(LaneAccess { inst, vector, inserted, lane })
    }
}

impl Transformation for MakeVectorOperationDynamic {
    const KIND: Kind = Kind::new::<Self>(65, "make_vector_operation_dynamic", "Turns a literal lane index into an id.");

    type Plan = LaneAccess;

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<LaneAccess> {
        let access = cx
            .def(self.instruction_result_id)
            .and_then(|inst| LaneAccess::of(cx, inst))
            .or_refuse("the instruction does not extract from or insert into a vector")?;
        let index_type = earlier_operand(cx, self.constant_index_id, access.inst, hazards)?;
        require(cx.op_of(index_type) == Op::TypeInt, "the index is not an integer")?;
        cx.require_full_support(index_type)?;
        hazards.when(
            cx.reliable_bits(self.constant_index_id) != Some(access.lane.into()) && cx.inst_may_run(access.inst),
            "the index may select another lane, or none",
        );
        Ok(access)
    }

    fn apply(&self, LaneAccess { inst, vector, inserted, .. }: LaneAccess, cx: &mut Context) {
        let op = if inserted.is_some() { Op::VectorInsertDynamic } else { Op::VectorExtractDynamic };
        let Instruction { ty, result, .. } = cx.instruction(inst);
        cx.module.replace(inst, Instruction::value(op, ty, result, (vector, inserted, self.constant_index_id)));
    }
}

pub(super) const PASS: Pass = Pass {
    name: "dynamic-vector-operations",
    makes: &[&MakeVectorOperationDynamic::KIND],
    rate: 20..=90,
    follow_ups: &[],
    run: |fz, chance| {
        fz.for_each_instruction(
            chance,
            |op| matches!(op, Op::CompositeExtract | Op::CompositeInsert),
            |fz, inst| {
                let (lane, is_signed) = (LaneAccess::of(fz, inst)?.lane, fz.coin());
                let constant_index_id = fz.need_int(lane, is_signed)?;
                fz.apply(MakeVectorOperationDynamic { instruction_result_id: fz.result(inst)?, constant_index_id })
            },
        );
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    const SHADER: &str = "
        %30 = OpTypeVector %5 2
        %31 = OpConstantComposite %30 %12 %10
        %32 = OpTypeStruct %5
        %33 = OpConstantComposite %32 %10
        %20 = OpLabel
        %21 = OpCompositeInsert %30 %11 %31 1
        %22 = OpCompositeExtract %5 %21 0
        %23 = OpCompositeExtract %5 %33 0
        %24 = OpAccessChain %18 %17 %10 %10
              OpStore %24 %22
              OpReturn";

    fn dynamic(id: u32, index: u32) -> MakeVectorOperationDynamic {
        MakeVectorOperationDynamic { instruction_result_id: Id(id), constant_index_id: Id(index) }
    }

    example!(MakeVectorOperationDynamic, Case::new(SHADER).example(dynamic(22, 10)));

    #[test]
    fn the_instruction_changes_in_place() {
        let case = Case::new(SHADER);
        case.applies(
            dynamic(21, 11),
            "- %21 = OpCompositeInsert %30 %11 %31 1\n+ %21 = OpVectorInsertDynamic %30 %31 %11 %11",
        );
        case.applies(dynamic(22, 10), "- %22 = OpCompositeExtract %5 %21 0\n+ %22 = OpVectorExtractDynamic %5 %21 %10");
    }

    #[test]
    fn refusals() {
        let case = Case::new(SHADER);
        case.refuses(dynamic(23, 10), "does not extract");
        case.refuses(dynamic(22, 8), "not an integer");
        case.refuses(dynamic(22, 23), "not an available value");
    }

    #[test]
    fn the_index_must_surely_be_the_literal() {
        Case::new(SHADER).warns_of_other_result(dynamic(22, 11), "another lane");
        Case::new(SHADER).irrelevant(&[11]).warns(dynamic(21, 11), "another lane");
    }

    #[test]
    fn pass() {
        Case::new(SHADER).is_fuzzed_by(&PASS);
    }
}
