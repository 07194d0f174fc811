use crate::steps::prelude::*;

message! {
    pub struct ReplaceAddSubMulWithCarryingExtended {
        1 => struct_fresh_id: Fresh,
        2 => result_id: Id,
    }
}

pub struct Plan {
    original: Inst,
    op: Op,
    pair_type: Id,
}

/// The opcode that gives both halves of the instruction's result, and the type of each half.
fn two_part_form(cx: &Context, inst: Inst) -> Check<(Op, Id)> {
    let ty = cx.result_type(inst).unwrap_or_default();
    let op = match (cx.op(inst), cx.lane_ty(ty)) {
        (Op::IAdd, Type::Int { signed: false, .. }) => Op::IAddCarry,
        (Op::ISub, Type::Int { signed: false, .. }) => Op::ISubBorrow,
        (Op::IMul, Type::Int { signed: false, .. }) => Op::UMulExtended,
        (Op::IMul, Type::Int { signed: true, .. }) => Op::SMulExtended,
        _ => return Err(Refusal("the instruction has no two-part form")),
    };
    require(cx.ids(inst).iter().all(|&id| cx.type_of(id) == Some(ty)), "an operand has another signedness")?;
    Ok((op, ty))
}

impl Transformation for ReplaceAddSubMulWithCarryingExtended {
    const KIND: Kind = Kind::new::<Self>(
        66,
        "replace_add_sub_mul_with_carrying_extended",
        "Takes a sum, difference or product from the two-part form of the operation.",
    );

    type Plan = Plan;

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Plan> {
        cx.fresh(self.struct_fresh_id)?;
        let original = cx.def(self.result_id).or_refuse("the instruction has no two-part form")?;
        let (op, ty) = two_part_form(cx, original)?;
        let pair_type =
            cx.find_type(Op::TypeStruct, [ty, ty]).or_refuse("the module lacks the struct of two halves")?;
        hazards.when(
            cx.type_contains(pair_type, Contains::BLOCK | Contains::BUILT_IN | Contains::RELAXED_PRECISION),
            "the struct is an interface type, or has less precision",
        );
        hazards.when(
            cx.has_decoration(self.result_id, Decoration::NonUniform) && cx.inst_may_run(original),
            "the result loses NonUniform",
        );
        Ok(Plan { original, op, pair_type })
    }

    fn apply(&self, Plan { original, op, pair_type }: Plan, cx: &mut Context) {
        let (Instruction { ty, result, operands, .. }, Fresh(pair)) = (cx.instruction(original), self.struct_fresh_id);
        cx.module.remove_annotations(result);
        cx.module.replace(original, Instruction { op, ty: pair_type, result: pair, operands });
        cx.module.insert(Place::After(original), Instruction::value(Op::CompositeExtract, ty, result, (pair, 0)));
    }
}

pub(super) const PASS: Pass = Pass {
    name: "carry-arithmetic",
    makes: &[&ReplaceAddSubMulWithCarryingExtended::KIND],
    rate: 20..=70,
    follow_ups: &[],
    run: |fz, chance| {
        fz.for_each_instruction(
            chance,
            |op| matches!(op, Op::IAdd | Op::ISub | Op::IMul),
            |fz, inst| {
                let (_, ty) = two_part_form(fz, inst).ok()?;
                fz.need_struct_type(&[ty, ty])?;
                let struct_fresh_id = fz.fresh_id();
                fz.apply(ReplaceAddSubMulWithCarryingExtended { struct_fresh_id, result_id: fz.result(inst)? })
            },
        );
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    const SHADER: &str = "
              OpCapability ShaderNonUniform
              OpExtension \"SPV_EXT_descriptor_indexing\"
              OpName %24 \"product\"
              OpDecorate %24 RelaxedPrecision
              OpDecorate %27 NonUniform
        %30 = OpConstant %6 4000000000
        %31 = OpTypeStruct %6 %6
        %32 = OpTypeStruct %5 %5
        %20 = OpLabel
        %21 = OpIAdd %6 %30 %30
        %22 = OpISub %6 %21 %30
        %23 = OpIMul %6 %22 %30
        %24 = OpIMul %5 %12 %12
        %25 = OpIAdd %5 %23 %24
        %26 = OpIMul %6 %30 %12
        %27 = OpIAdd %6 %30 %30
        %28 = OpAccessChain %18 %17 %10 %10
              OpStore %28 %25
              OpReturn";

    fn extend(id: u32) -> ReplaceAddSubMulWithCarryingExtended {
        ReplaceAddSubMulWithCarryingExtended { struct_fresh_id: fresh(50), result_id: Id(id) }
    }

    example!(ReplaceAddSubMulWithCarryingExtended, Case::new(SHADER).example(extend(21)));

    #[test]
    fn the_low_half_is_the_result() {
        let case = Case::new(SHADER);
        for (id, old, new, operands) in [
            (21, "OpIAdd", "OpIAddCarry", "%30 %30"),
            (22, "OpISub", "OpISubBorrow", "%21 %30"),
            (23, "OpIMul", "OpUMulExtended", "%22 %30"),
        ] {
            let diff = format!(
                "- %{id} = {old} %6 {operands}\n+ %50 = {new} %31 {operands}\n+ %{id} = OpCompositeExtract %6 %50 0"
            );
            case.applies(extend(id), &diff);
        }
    }

    #[test]
    fn names_and_decorations_go() {
        let diff = "
            - OpName %24 \"product\"
            ...
            - OpDecorate %24 RelaxedPrecision
            ...
            - %24 = OpIMul %5 %12 %12
            + %50 = OpSMulExtended %32 %12 %12
            + %24 = OpCompositeExtract %5 %50 0";
        Case::new(SHADER).applies(extend(24), diff);
    }

    #[test]
    fn the_operands_of_an_equation_stay_sensitive_to_undefined_values() {
        let case = Case::new(SHADER.replace("%27 NonUniform", "%26 NonUniform").as_str())
            .knowing(|cx| cx.facts.record_equation(&cx.module, Id(27), Op::IAdd, &ids(&[30, 30])));
        let cx = case.then(extend(27)).cx;
        assert!(cx.may_reach_sensitive_use(Use { inst: cx.def(Id(50)).unwrap(), index: 0 }));
    }

    #[test]
    fn refusals() {
        Case::new(SHADER).refuses(extend(25), "no two-part form");
        Case::new(SHADER).refuses(extend(26), "signedness");
        Case::new(&SHADER.replace("Struct %6 %6", "Struct %6")).refuses(extend(21), "lacks the struct");
    }

    #[test]
    fn hazards() {
        assert!(!Case::new(SHADER).warns(extend(27), "NonUniform").cx.is_decorated(Id(27)));
        Case::new(&format!("OpDecorate %31 Block\n{SHADER}")).warns(extend(21), "interface");
    }

    #[test]
    fn pass() {
        Case::new(SHADER).is_fuzzed_by(&PASS);
    }
}
