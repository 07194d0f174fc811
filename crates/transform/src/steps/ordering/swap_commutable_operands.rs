use crate::steps::prelude::*;

message! {
    pub struct SwapCommutableOperands {
        1 => instruction_descriptor: InstructionDescriptor,
    }
}

/// Floats commute too, since neither the payload of a NaN nor which product is fused is specified.
fn is_commutative(op: Op) -> bool {
    matches!(op, Op::IAdd | Op::IAddCarry | Op::IMul | Op::SMulExtended | Op::UMulExtended)
        || matches!(op, Op::IEqual | Op::INotEqual | Op::BitwiseAnd | Op::BitwiseOr | Op::BitwiseXor)
        || matches!(op, Op::FAdd | Op::FMul | Op::Dot | Op::Ordered | Op::Unordered)
        || matches!(op, Op::FOrdEqual | Op::FOrdNotEqual | Op::FUnordEqual | Op::FUnordNotEqual)
        || matches!(op, Op::LogicalAnd | Op::LogicalOr | Op::LogicalEqual | Op::LogicalNotEqual)
        || matches!(op, Op::PtrEqual | Op::PtrNotEqual)
}

impl Transformation for SwapCommutableOperands {
    const KIND: Kind =
        Kind::new::<Self>(40, "swap_commutable_operands", "Exchanges the operands of a commutative operation.");

    type Plan = Inst;

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Inst> {
        let inst = cx.locate(self.instruction_descriptor)?;
        require(is_commutative(cx.op(inst)), "the operation is not commutative")?;
        Ok(inst)
    }

    fn apply(&self, inst: Inst, cx: &mut Context) {
        cx.module.edit(inst, |operation| operation.operands.swap(0, 1));
    }
}

pub(super) const PASS: Pass = Pass {
    name: "swap-commutable-operands",
    makes: &[&SwapCommutableOperands::KIND],
    rate: 50..=50,
    follow_ups: &[],
    run: |fz, chance| {
        fz.for_each_instruction(chance, is_commutative, |fz, inst| {
            fz.apply(SwapCommutableOperands { instruction_descriptor: fz.describe(inst) })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    const SHADER: &str = "%20 = OpLabel\n%21 = OpIMul %5 %11 %12\n%22 = OpISub %5 %21 %11\nKeep %21 %22\nOpReturn";

    fn swap(op: Op) -> SwapCommutableOperands {
        SwapCommutableOperands { instruction_descriptor: at(20, op) }
    }

    example!(SwapCommutableOperands, Case::new(SHADER).example(swap(Op::IMul)));

    #[test]
    fn only_commutative_operations_are_swapped() {
        let case = Case::new(SHADER);
        case.applies(swap(Op::IMul), "- %21 = OpIMul %5 %11 %12\n+ %21 = OpIMul %5 %12 %11");
        case.refuses(swap(Op::ISub), "not commutative");
        case.refuses(swap(Op::IAdd), "no instruction");
    }

    #[test]
    fn pass() {
        Case::new(SHADER).is_fuzzed_by(&PASS);
    }
}
