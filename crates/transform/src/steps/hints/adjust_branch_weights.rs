use crate::steps::prelude::*;

message! {
    pub struct AdjustBranchWeights {
        1 => instruction_descriptor: InstructionDescriptor,
        2 => branch_weights: Pair<u32, u32>,
    }
}

impl Transformation for AdjustBranchWeights {
    const KIND: Kind = Kind::new::<Self>(45, "adjust_branch_weights", "Sets the likelihood hints of a two-way branch.");

    type Plan = Inst;

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Inst> {
        let Pair { first, second } = self.branch_weights;
        require(first.checked_add(second).is_some_and(|sum| sum > 0), "the weights add up to 0 or past 32 bits")?;
        cx.locate_op(self.instruction_descriptor, &[Op::BranchConditional])
    }

    fn apply(&self, branch: Inst, cx: &mut Context) {
        let Pair { first, second } = self.branch_weights;
        let weighted =
            Instruction::new(Op::BranchConditional, (cx.condition(branch), cx.choices(branch), first, second));
        cx.module.replace(branch, weighted);
    }
}

/// Zero, a small weight or a large one: compilers treat "never", "seldom" and "as often" differently.
fn random_weight(fz: &mut Fuzzer) -> u32 {
    let shift = fz.pick(&[1, 1, 24, 31]).unwrap_or(1);
    fz.random_word() >> shift
}

pub(super) const PASS: Pass = Pass {
    name: "branch-weights",
    makes: &[&AdjustBranchWeights::KIND],
    rate: 20..=90,
    follow_ups: &[],
    run: |fz, chance| {
        fz.for_each_instruction(
            chance,
            |op| op == Op::BranchConditional,
            |fz, branch| {
                let branch_weights = Pair { first: random_weight(fz), second: random_weight(fz) };
                fz.apply(AdjustBranchWeights { instruction_descriptor: fz.describe(branch), branch_weights })
            },
        );
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    const SHADER: &str = "
        %20 = OpLabel
              OpSelectionMerge %22 None
              OpBranchConditional %8 %21 %22
        %21 = OpLabel
              OpBranch %22
        %22 = OpLabel
        %23 = OpPhi %5 %11 %20 %12 %21
              Keep %23
              OpReturn";

    fn weigh(first: u32, second: u32) -> AdjustBranchWeights {
        let instruction_descriptor = at(20, Op::BranchConditional);
        AdjustBranchWeights { instruction_descriptor, branch_weights: Pair { first, second } }
    }

    example!(AdjustBranchWeights, Case::new(SHADER).example(weigh(1, 7)));

    #[test]
    fn weights_are_added_or_replaced() {
        Case::new(SHADER)
            .applies(weigh(0, 7), "- OpBranchConditional %8 %21 %22\n+ OpBranchConditional %8 %21 %22 0 7")
            .applies(weigh(3, 1), "- OpBranchConditional %8 %21 %22 0 7\n+ OpBranchConditional %8 %21 %22 3 1");
    }

    #[test]
    fn refusals() {
        let case = Case::new(SHADER);
        case.refuses(weigh(0, 0), "add up");
        case.refuses(weigh(u32::MAX, 1), "add up");
        case.refuses(AdjustBranchWeights { instruction_descriptor: at(21, Op::Branch), ..weigh(1, 1) }, "wrong opcode");
    }

    #[test]
    fn pass() {
        Case::new(SHADER).is_fuzzed_by(&PASS);
    }
}
