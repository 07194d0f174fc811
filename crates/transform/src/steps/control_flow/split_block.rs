use crate::steps::prelude::*;

message! {
    pub struct SplitBlock {
        1 => instruction_to_split_before: InstructionDescriptor,
        2 => fresh_id: Fresh,
    }
}

impl Transformation for SplitBlock {
    const KIND: Kind = Kind::new::<Self>(2, "split_block", "Cuts a block in two before an instruction.");

    type Plan = (Inst, Block, Id);

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Self::Plan> {
        let label = cx.fresh(self.fresh_id)?;
        let site = cx.locate(self.instruction_to_split_before)?;
        let block = cx.block_around(site)?;
        require(!cx.is_loop_header(block), "the block is a loop header")?;
        if cx.op(site) == Op::Phi {
            require(cx.phi_pairs(site).len() == 1, "the phi has more than one parent")?;
        } else {
            require(cx.can_insert_before(site), "the instruction must stay next to the one before it")?;
        }
        cx.require_debug_info_stays(block, site)?;
        cx.check_handles_stay_with_uses(site, hazards)?;
        Ok((site, block, label))
    }

    fn apply(&self, (site, block, label): Self::Plan, cx: &mut Context) {
        let second = cx.module.split_block(site, label);
        for phi in cx.phis(second).collect::<Vec<_>>() {
            cx.module.set_use(Use { inst: phi, index: 1 }, cx.label(block));
        }
        if cx.is_dead(block) {
            cx.mark_dead(label);
        }
    }
}

impl Fuzzer<'_> {
    /// Splits a block for a pass that needs a boundary there, and gives the second half.
    pub(crate) fn split_before(&mut self, site: Inst) -> Option<Block> {
        let (instruction_to_split_before, fresh_id) = (self.describe(site), self.fresh_id());
        self.apply(SplitBlock { instruction_to_split_before, fresh_id })?;
        self.block(fresh_id.0)
    }
}

pub(super) const PASS: Pass = Pass {
    name: "split-blocks",
    makes: &[&SplitBlock::KIND],
    rate: 40..=95,
    follow_ups: &["dead-breaks", "dead-continues", "dead-blocks"],
    run: |fz, chance| {
        fz.for_each_block(chance, |fz, block| {
            let position = fz.below(fz.body(block).count());
            let site = fz.body(block).nth(position)?;
            fz.split_before(site).map(drop)
        });
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    const SELECTION: &str = "
        %20 = OpLabel
        %21 = OpVariable %13 Function
              OpStore %21 %10
              OpStore %21 %11
              OpSelectionMerge %23 None
              OpBranchConditional %8 %22 %23
        %22 = OpLabel
        %24 = OpPhi %5 %12 %20
              OpBranch %23
        %23 = OpLabel
        %25 = OpPhi %5 %10 %20 %24 %22
        %26 = OpLoad %5 %21
              Keep %25 %26
              OpReturn";

    fn split(instruction_to_split_before: InstructionDescriptor) -> SplitBlock {
        SplitBlock { instruction_to_split_before, fresh_id: fresh(50) }
    }

    example!(SplitBlock, Case::new(crate::testing::flow::CHAIN).example(split(at(31, Op::Load))));

    #[test]
    fn the_second_half_becomes_the_parent_of_later_phis() {
        let diff = "
              OpStore %21 %10
            + OpBranch %50
            + %50 = OpLabel
            ...
            - %24 = OpPhi %5 %12 %20
            + %24 = OpPhi %5 %12 %50
            ...
            - %25 = OpPhi %5 %10 %20 %24 %22
            + %25 = OpPhi %5 %10 %50 %24 %22";
        Case::new(SELECTION).applies(split(at_nth(20, Op::Store, 1)), diff);
        Case::new(SELECTION).applies(split(at_nth(21, Op::Store, 1)), diff);
    }

    #[test]
    fn a_moved_phi_takes_the_first_half_as_its_parent() {
        let diff = "
            - %24 = OpPhi %5 %12 %20
            + OpBranch %50
            + %50 = OpLabel
            + %24 = OpPhi %5 %12 %22
            ...
            - %25 = OpPhi %5 %10 %20 %24 %22
            + %25 = OpPhi %5 %10 %20 %24 %50";
        Case::new(SELECTION).applies(split(at(24, Op::Phi)), diff);
    }

    #[test]
    fn both_halves_of_a_dead_block_are_dead() {
        let case = Case::new(&SELECTION.replace("Conditional %8", "Conditional %9")).dead(&[22]);
        assert!(case.then(split(at(22, Op::Branch))).cx.facts.is_dead(Id(50)));
        assert!(!case.then(split(at(23, Op::Return))).cx.facts.is_dead(Id(50)));
    }

    #[test]
    fn refusals() {
        let case = Case::new(SELECTION);
        case.refuses(SplitBlock { fresh_id: fresh(25), ..split(at(20, Op::Store)) }, "already in use");
        case.refuses(SplitBlock { fresh_id: fresh(0), ..split(at(20, Op::Store)) }, "0 or past the limit");
        case.refuses(split(at_nth(20, Op::Store, 2)), "no instruction fits");
        case.refuses(split(at(22, Op::Return)), "no instruction fits");
        case.refuses(split(at(10, Op::Constant)), "no instruction fits");
        case.refuses(split(at(21, Op::Variable)), "must stay next to");
        case.refuses(split(at(20, Op::BranchConditional)), "must stay next to");
        case.refuses(split(at(25, Op::Phi)), "more than one parent");

        let looping = "
            %20 = OpLabel
                  OpBranch %21
            %21 = OpLabel
                  OpLoopMerge %22 %21 None
                  OpBranchConditional %9 %21 %22
            %22 = OpLabel
                  OpReturn";
        Case::new(looping).refuses(split(at(21, Op::LoopMerge)), "loop header");
    }

    #[test]
    fn handles_stay_with_their_uses() {
        let sampling = "
                  OpDecorate %34 DescriptorSet 0
                  OpDecorate %34 Binding 1
                  OpDecorate %36 DescriptorSet 0
                  OpDecorate %36 Binding 2
            %30 = OpTypeImage %7 1D 0 0 0 1 Unknown
                  OpCapability Sampled1D
            %31 = OpTypeSampler
            %32 = OpTypeSampledImage %30
            %33 = OpTypePointer UniformConstant %30
            %34 = OpVariable %33 UniformConstant
            %35 = OpTypePointer UniformConstant %31
            %36 = OpVariable %35 UniformConstant
            %37 = OpTypeVector %7 4
            %38 = OpConstant %7 0
            %20 = OpLabel
            %21 = OpLoad %30 %34
            %22 = OpLoad %31 %36
            %23 = OpSampledImage %32 %21 %22
            %24 = OpImageSampleExplicitLod %37 %23 %38 Lod %38
                  Keep %24.0
                  OpReturn";
        let case = Case::new(sampling);
        case.refuses(split(at(24, Op::ImageSampleExplicitLod)), "OpSampledImage");
        case.warns(split(at(23, Op::SampledImage)), "loaded image or sampler");
        case.then(split(at(24, Op::Return)));
    }

    #[test]
    fn a_function_definition_stays_in_the_first_block() {
        let shader = "
                  OpExtension \"SPV_KHR_non_semantic_info\"
            %30 = OpExtInstImport \"NonSemantic.Shader.DebugInfo.100\"
            %31 = OpString \"main\"
            %32 = OpConstant %6 1
            %33 = OpExtInst %2 %30 DebugSource %31
            %34 = OpExtInst %2 %30 DebugCompilationUnit %32 %32 %33 %32
            %35 = OpExtInst %2 %30 DebugTypeFunction %32 %2
            %36 = OpExtInst %2 %30 DebugFunction %31 %35 %33 %32 %32 %34 %31 %32 %32
            %20 = OpLabel
            %21 = OpCopyObject %5 %10
            %22 = OpExtInst %2 %30 DebugFunctionDefinition %36 %1
                  Keep %21
                  OpReturn";
        let case = Case::new(shader);
        case.refuses(split(at(21, Op::CopyObject)), "must stay in the first block");
        case.then(split(at(21, Op::Return)));
    }

    #[test]
    fn pass() {
        Case::new(SELECTION).is_fuzzed_by(&PASS);
    }
}
