use crate::steps::prelude::*;

message! {
    pub struct ReplaceIrrelevantId {
        1 => id_use_descriptor: IdUseDescriptor,
        2 => replacement_id: Id,
    }
}

impl Transformation for ReplaceIrrelevantId {
    const KIND: Kind =
        Kind::new::<Self>(72, "replace_irrelevant_id", "Replaces an operand whose value does not matter by any other.");

    type Plan = Use;

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Use> {
        let (old, new) = (self.id_use_descriptor.id_of_interest, self.replacement_id);
        require(cx.is_irrelevant(old), "the id is not irrelevant")?;
        let at = cx.locate_use(self.id_use_descriptor)?;
        require(
            cx.value_type(new).is_some_and(|ty| Some(ty) == cx.type_of(old)),
            "the replacement is not a value of the same type",
        )?;
        cx.require_replaceable(at)?;
        cx.check_replacement(at, new, hazards)?;
        if cx.op(at.inst) != Op::Variable {
            // Another constant is no safer than a computed value where only some constants are legal.
            cx.check_operand_takes(at, None, hazards)?;
        }

        if cx.using_block(at).is_some_and(|block| cx.may_run(block)) {
            let is_harmless =
                only_forwards(cx.op(at.inst)) && cx.is_surely_defined(new) || !cx.may_reach_sensitive_use(at);
            hazards.when(
                !is_harmless,
                "a branch, address or divisor may come to depend on an undefined or unsuitable value",
            );
        }
        Ok(at)
    }

    fn apply(&self, at: Use, cx: &mut Context) {
        cx.module.set_use(at, self.replacement_id);
    }
}

/// Whether the instruction hands its operands on unchanged. Whatever lies beyond it was checked to
/// be safe for every defined value.
fn only_forwards(op: Op) -> bool {
    matches!(
        op,
        Op::FunctionCall
            | Op::ReturnValue
            | Op::Store
            | Op::Variable
            | Op::Phi
            | Op::CopyObject
            | Op::CompositeConstruct
            | Op::CompositeInsert
            | Op::CompositeExtract
            | Op::VectorShuffle
    )
}

pub(super) const PASS: Pass = Pass {
    name: "replace-irrelevant-ids",
    makes: &[&ReplaceIrrelevantId::KIND],
    rate: 35..=95,
    follow_ups: &[],
    run: |fz, chance| {
        let dead_code =
            fz.facts.dead_blocks().iter().filter_map(|&label| fz.block(label)).flat_map(|block| fz.body(block));
        let mut ids: Vec<Id> =
            dead_code.filter_map(|inst| fz.result(inst)).filter(|&id| fz.is_irrelevant(id)).collect();
        ids.extend(fz.facts.irrelevant_ids());
        fz.for_each_use(&ids, chance, |fz, old, at| {
            fz.require_replaceable(at).ok()?;
            let site = fz.site_for(at).unwrap_or(at.inst);
            let replacement_id = fz.sample_of_type(site, fz.type_of(old)?, |_, id| id != old)?;
            fz.apply(ReplaceIrrelevantId { id_use_descriptor: fz.describe_use(at), replacement_id })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    /// %40 and %41 are irrelevant. The function %60 branches on its parameter, to no effect.
    const SHADER: &str = "
        %40 = OpConstant %5 1
        %41 = OpConstantTrue %4
        %42 = OpUndef %5
        %43 = OpUndef %4
        %44 = OpTypeFunction %2 %4
        %20 = OpLabel
        %21 = OpVariable %13 Function %40
        %22 = OpIAdd %5 %40 %12
        %23 = OpSDiv %5 %12 %40
        %24 = OpFunctionCall %2 %60 %41
        %25 = OpAccessChain %18 %17 %10 %40
              OpSelectionMerge %27 None
              OpBranchConditional %9 %26 %27
        %26 = OpLabel
        %28 = OpCopyObject %5 %12
        %29 = OpSDiv %5 %12 %28
              OpBranch %27
        %27 = OpLabel
              Keep %11
              OpReturn
        %60 = OpFunction %2 None %44
        %61 = OpFunctionParameter %4
        %62 = OpLabel
              OpSelectionMerge %64 None
              OpBranchConditional %61 %63 %64
        %63 = OpLabel
              OpBranch %64
        %64 = OpLabel
              OpReturn";

    const UNUSED_SUM: &str = "
        %40 = OpConstant %5 0
        %20 = OpLabel
        %21 = OpIMul %5 %12 %12
        %22 = OpIAdd %5 %40 %12
        Keep %21
        OpReturn";

    fn case() -> Case {
        Case::new(SHADER).irrelevant(&[40, 41]).dead(&[26])
    }

    fn replace(old: u32, user: InstructionDescriptor, index: u32, new: u32) -> ReplaceIrrelevantId {
        ReplaceIrrelevantId { id_use_descriptor: use_of(old, user, index), replacement_id: Id(new) }
    }

    example!(
        ReplaceIrrelevantId,
        Case::new(UNUSED_SUM).irrelevant(&[40]).example(replace(40, at(22, Op::IAdd), 0, 21))
    );

    #[test]
    fn a_harmless_use_takes_even_an_undefined_value() {
        case().applies(replace(40, at(22, Op::IAdd), 0, 42), "- %22 = OpIAdd %5 %40 %12\n+ %22 = OpIAdd %5 %42 %12");
        case().then(replace(40, at(21, Op::Variable), 1, 12));
    }

    #[test]
    fn dead_code_takes_anything() {
        case().then(replace(28, at(29, Op::SDiv), 1, 10));
    }

    #[test]
    fn refusals() {
        case().refuses(replace(12, at(22, Op::IAdd), 1, 10), "not irrelevant");
        case().refuses(replace(40, at(22, Op::IAdd), 0, 8), "same type");
        case().refuses(replace(40, at(22, Op::IAdd), 0, 23), "not available");
        case().refuses(replace(40, at(25, Op::AccessChain), 2, 10), "may not be replaced");
        case().refuses(replace(40, at(21, Op::Variable), 1, 42), "must be a constant");
    }

    #[test]
    fn a_live_divisor_is_left_alone() {
        case().warns_of_other_result(replace(40, at(23, Op::SDiv), 1, 10), "divisor");
    }

    #[test]
    fn what_a_callee_branches_on_stays_defined() {
        case().then(replace(41, at(24, Op::FunctionCall), 1, 9));
        case().warns_of_other_result(replace(41, at(24, Op::FunctionCall), 1, 43), "undefined");
    }

    #[test]
    fn pass() {
        case().is_fuzzed_by(&PASS);
    }
}
