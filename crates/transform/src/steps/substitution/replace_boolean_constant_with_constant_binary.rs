use std::cmp::Ordering;

use crate::steps::prelude::*;

message! {
    pub struct ReplaceBooleanConstantWithConstantBinary {
        1 => id_use_descriptor: IdUseDescriptor,
        2 => lhs_id: Id,
        3 => rhs_id: Id,
        4 => opcode: Opcode,
        5 => fresh_id_for_binary_operation: Fresh,
    }
}

impl Transformation for ReplaceBooleanConstantWithConstantBinary {
    const KIND: Kind = Kind::new::<Self>(
        9,
        "replace_boolean_constant_with_constant_binary",
        "Replaces true or false by a comparison of two constants.",
    );

    type Plan = (Use, Inst, Instruction);

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Self::Plan> {
        let result = cx.fresh(self.fresh_id_for_binary_operation)?;
        let old = self.id_use_descriptor.id_of_interest;
        let (value, ty) = cx.constant_bool(old).zip(cx.type_of(old)).or_refuse("the id is not true or false")?;
        let at = cx.locate_use(self.id_use_descriptor)?;
        let site = cx.site_for(at)?;
        let operands = [self.lhs_id, self.rhs_id];
        let outcome = compare(cx, self.opcode.op(), operands)
            .or_refuse("the operands are not finite constants that suit the opcode")?;
        require(outcome == value, "the comparison has the other outcome")?;
        cx.check_operand_takes(at, None, hazards)?;

        if cx.inst_may_run(site) && !cx.is_irrelevant(old) {
            hazards.when(
                operands.iter().any(|&id| cx.is_irrelevant(id)),
                "an operand is irrelevant, so the outcome may later change",
            );
            let is_fragile = |&id: &Id| is_subnormal(cx, id) || cx.has_decoration(id, Decoration::RelaxedPrecision);
            hazards.when(
                operands.iter().any(is_fragile),
                "a device may flush or round an operand, and reverse the outcome",
            );
        }
        Ok((at, site, Instruction::value(self.opcode.op(), ty, result, operands)))
    }

    fn apply(&self, (at, site, comparison): Self::Plan, cx: &mut Context) {
        cx.module.insert_before(site, comparison);
        cx.module.set_use(at, self.fresh_id_for_binary_operation.0);
    }
}

/// The comparisons that suit a type, in groups of `<`, `<=`, `>` and `>=`.
pub(super) fn comparisons(ty: Type) -> &'static [Op] {
    match ty {
        Type::Int { width: 32 | 64, signed: true } => {
            &[Op::SLessThan, Op::SLessThanEqual, Op::SGreaterThan, Op::SGreaterThanEqual]
        }
        Type::Int { width: 32 | 64, signed: false } => {
            &[Op::ULessThan, Op::ULessThanEqual, Op::UGreaterThan, Op::UGreaterThanEqual]
        }
        Type::Float { width: 32 | 64, encoded: false } => &[
            Op::FOrdLessThan,
            Op::FOrdLessThanEqual,
            Op::FOrdGreaterThan,
            Op::FOrdGreaterThanEqual,
            Op::FUnordLessThan,
            Op::FUnordLessThanEqual,
            Op::FUnordGreaterThan,
            Op::FUnordGreaterThanEqual,
        ],
        _ => &[],
    }
}

/// The outcome of comparing two `OpConstant`s of one type.
pub(super) fn compare(cx: &Context, op: Op, [lhs, rhs]: [Id; 2]) -> Option<bool> {
    let ty = cx.type_of(lhs).filter(|&ty| cx.type_of(rhs) == Some(ty)).map(|ty| cx.ty(ty))?;
    let test = [Ordering::is_lt, Ordering::is_le, Ordering::is_gt, Ordering::is_ge]
        [comparisons(ty).iter().position(|&known| known == op)? % 4];
    let bits = |id| cx.constant_words(id).and(cx.constant_bits(id));
    let (a, b) = (bits(lhs)?, bits(rhs)?);
    let float = |bits: u64, width| {
        Some(if width == 32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) })
            .filter(|value| value.is_finite())
    };
    Some(test(match ty {
        Type::Int { width, signed: true } => (a << (64 - width)).cast_signed().cmp(&(b << (64 - width)).cast_signed()),
        Type::Float { width, .. } => float(a, width)?.partial_cmp(&float(b, width)?)?,
        _ => a.cmp(&b),
    }))
}

fn is_subnormal(cx: &Context, id: Id) -> bool {
    match (cx.ty_of(id), cx.constant_bits(id)) {
        (Type::Float { width: 32, .. }, Some(bits)) => f32::from_bits(bits as u32).is_subnormal(),
        (Type::Float { .. }, Some(bits)) => f64::from_bits(bits).is_subnormal(),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    const SHADER: &str = "
        %30 = OpConstant %5 -1
        %31 = OpConstant %7 0
        %32 = OpConstant %7 0x1p-140
        %33 = OpConstant %7 0x1p+128
        %34 = OpTypePointer Function %4
        %20 = OpLabel
        %25 = OpVariable %34 Function %8
              OpSelectionMerge %22 None
              OpBranchConditional %8 %21 %22
        %21 = OpLabel
              OpBranch %22
        %22 = OpLabel
        %23 = OpPhi %4 %9 %21 %8 %20
              Keep %23
              OpReturn";

    fn replace(
        id_use_descriptor: IdUseDescriptor,
        lhs: u32,
        op: Op,
        rhs: u32,
    ) -> ReplaceBooleanConstantWithConstantBinary {
        let (lhs_id, rhs_id, opcode) = (Id(lhs), Id(rhs), op.into());
        ReplaceBooleanConstantWithConstantBinary {
            id_use_descriptor,
            lhs_id,
            rhs_id,
            opcode,
            fresh_id_for_binary_operation: fresh(50),
        }
    }

    fn condition() -> IdUseDescriptor {
        use_of(8, at(20, Op::BranchConditional), 0)
    }

    example!(
        ReplaceBooleanConstantWithConstantBinary,
        Case::new(SHADER).example(replace(condition(), 30, Op::SLessThan, 11))
    );

    #[test]
    fn the_comparison_goes_ahead_of_a_merge_instruction() {
        let diff = "
            + %50 = OpSLessThan %4 %30 %11
              OpSelectionMerge %22 None
            - OpBranchConditional %8 %21 %22
            + OpBranchConditional %50 %21 %22";
        Case::new(SHADER).applies(replace(condition(), 30, Op::SLessThan, 11), diff);
    }

    #[test]
    fn for_a_phi_it_goes_in_the_parent() {
        let diff = "
            + %50 = OpFUnordGreaterThan %4 %31 %31
              OpBranch %22
              %22 = OpLabel
            - %23 = OpPhi %4 %9 %21 %8 %20
            + %23 = OpPhi %4 %50 %21 %8 %20";
        Case::new(SHADER).applies(replace(use_of(9, at(23, Op::Phi), 0), 31, Op::FUnordGreaterThan, 31), diff);
    }

    #[test]
    fn refusals() {
        let case = Case::new(SHADER);
        case.refuses(replace(use_of(22, at(21, Op::Branch), 0), 30, Op::SLessThan, 11), "not true or false");
        case.refuses(replace(use_of(8, at(25, Op::Variable), 1), 30, Op::SLessThan, 11), "initializer");
        case.refuses(replace(condition(), 30, Op::ULessThan, 11), "suit the opcode");
        case.refuses(replace(condition(), 31, Op::FOrdLessThan, 33), "finite");
        case.refuses(replace(condition(), 30, Op::SGreaterThan, 11), "other outcome");
    }

    #[test]
    fn hazards() {
        Case::new(SHADER).warns(replace(condition(), 31, Op::FOrdLessThan, 32), "flush");
        Case::new(SHADER).irrelevant(&[30]).warns(replace(condition(), 30, Op::SLessThan, 11), "irrelevant");
        Case::new(&SHADER.replace("Keep %23", "Keep %11")).irrelevant(&[8, 30]).then(replace(
            condition(),
            30,
            Op::SLessThan,
            11,
        ));
    }
}
