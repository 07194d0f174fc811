use crate::steps::prelude::*;

message! {
    pub struct SwapConditionalBranchOperands {
        1 => instruction_descriptor: InstructionDescriptor,
        2 => fresh_id: Fresh,
    }
}

impl Transformation for SwapConditionalBranchOperands {
    const KIND: Kind = Kind::new::<Self>(
        49,
        "swap_conditional_branch_operands",
        "Negates the condition of a branch and exchanges its targets.",
    );

    type Plan = (Block, Id, Id);

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Self::Plan> {
        let negated = cx.fresh(self.fresh_id)?;
        let branch = cx.locate_op(self.instruction_descriptor, &[Op::BranchConditional])?;
        let block = cx.block_around(branch)?;
        Ok((block, cx.type_of(cx.condition(branch)).or_refuse("the condition is not a value")?, negated))
    }

    fn apply(&self, (block, ty, negated): Self::Plan, cx: &mut Context) {
        let branch = cx.terminator(block);
        cx.module
            .insert_before(cx.block_exit(block), Instruction::value(Op::LogicalNot, ty, negated, cx.condition(branch)));
        cx.module.edit(branch, |branch| {
            if let [condition, labels_and_weights @ ..] = &mut branch.operands[..] {
                *condition = negated.0;
                labels_and_weights.chunks_mut(2).for_each(<[u32]>::reverse);
            }
        });
    }
}

pub(super) const PASS: Pass = Pass {
    name: "swap-branch-operands",
    makes: &[&SwapConditionalBranchOperands::KIND],
    rate: 10..=70,
    follow_ups: &[],
    run: |fz, chance| {
        fz.for_each_instruction(
            chance,
            |op| op == Op::BranchConditional,
            |fz, branch| {
                let (instruction_descriptor, fresh_id) = (fz.describe(branch), fz.fresh_id());
                fz.apply(SwapConditionalBranchOperands { instruction_descriptor, fresh_id })
            },
        );
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::flow::*;
    use crate::testing::*;

    fn swap(base: u32, op: Op, fresh_id: u32) -> SwapConditionalBranchOperands {
        SwapConditionalBranchOperands { instruction_descriptor: at(base, op), fresh_id: fresh(fresh_id) }
    }

    example!(SwapConditionalBranchOperands, Case::new(DIAMOND).example(swap(20, Op::BranchConditional, 50)));

    #[test]
    fn weights_follow_their_targets() {
        let diff = "
            + %50 = OpLogicalNot %4 %32
              OpSelectionMerge %23 None
            - OpBranchConditional %32 %21 %22 1 3
            + OpBranchConditional %50 %22 %21 3 1";
        let case = Case::new(&DIAMOND.replace("%32 %21 %22", "%32 %21 %22 1 3"));
        case.applies(swap(20, Op::BranchConditional, 50), diff);
        case.refuses(swap(20, Op::BranchConditional, 32), "already in use");
        case.refuses(swap(21, Op::Branch, 50), "wrong opcode");
    }

    #[test]
    fn pass() {
        Case::new(LOOP).is_fuzzed_by(&PASS);
    }
}
