use crate::facts::Data;
use crate::steps::prelude::*;
use crate::steps::synonyms::{CompositeExtract, ComputeDataSynonymFactClosure};

message! {
    pub struct ReplaceIdWithSynonym {
        1 => id_use_descriptor: IdUseDescriptor,
        2 => synonymous_id: Id,
    }
}

impl Transformation for ReplaceIdWithSynonym {
    const KIND: Kind =
        Kind::new::<Self>(13, "replace_id_with_synonym", "Replaces an operand by an id that is known to be equal.");

    type Plan = Use;

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Use> {
        let (old, new) = (self.id_use_descriptor.id_of_interest, self.synonymous_id);
        require(cx.facts.are_synonyms(old, new), "the ids are not known to be equal")?;
        let at = cx.locate_use(self.id_use_descriptor)?;
        cx.require_replaceable(at)?;
        require(cx.value_type(new).is_some_and(|ty| fits(cx, at, ty)), "the synonym's type does not fit")?;
        cx.check_replacement(at, new, hazards)?;

        if cx.using_block(at).is_some_and(|block| cx.may_run(block)) {
            let is_trusted = cx.facts.are_sound_synonyms(old, new) && !cx.is_irrelevant(old) && !cx.is_irrelevant(new);
            hazards.when(!is_trusted, "it relies on a fact that may be false");
            let only_on =
                |with: Id, without: Id, kind| cx.has_decoration(with, kind) && !cx.has_decoration(without, kind);
            hazards.when(only_on(old, new, Decoration::NonUniform), "the synonym lacks NonUniform");
            hazards.when(only_on(new, old, Decoration::RelaxedPrecision), "the synonym has less precision");
        }
        Ok(at)
    }

    fn apply(&self, at: Use, cx: &mut Context) {
        cx.module.set_use(at, self.synonymous_id);
    }
}

fn fits(cx: &Context, at: Use, ty: Id) -> bool {
    cx.type_of(cx.id_at(at)).is_some_and(|old| old == ty || cx.ignores_sign(at) && cx.equal_up_to_sign(old, ty))
}

/// The class of a common constant can have thousands of members.
const CANDIDATES: usize = 24;

pub(super) const PASS: Pass = Pass {
    name: "apply-synonyms",
    makes: &[&ReplaceIdWithSynonym::KIND, &ComputeDataSynonymFactClosure::KIND],
    rate: 10..=90,
    follow_ups: &[],
    run: |fz, chance| {
        // A closure is costly and seldom finds anything, so most sweeps do without.
        if fz.facts.descriptor_count() > 0 && fz.roll(Chance(30)) {
            fz.attempt(ComputeDataSynonymFactClosure { maximum_equivalence_class_size: 1000 });
        }
        let ids = fz.facts.registered_ids().to_vec();
        fz.for_each_use(&ids, chance, |fz, old, at| {
            fz.require_replaceable(at).ok()?;
            let count = Some(usable_synonyms(fz, old, at).count()).filter(|&count| count > 0)?;
            let choice = fz.below(count);
            let (object, index) =
                usable_synonyms(fz, old, at).nth(choice).map(|data| (data.object, data.path.to_vec()))?;
            let synonymous_id = if index.is_empty() { object } else { extract(fz, at, object, index)? };
            fz.apply(ReplaceIdWithSynonym { id_use_descriptor: fz.describe_use(at), synonymous_id })
        });
    },
};

fn usable_synonyms(cx: &Context, old: Id, at: Use) -> impl Iterator<Item = Data<'_>> {
    cx.facts.synonyms_of(cx, old).take(CANDIDATES).filter(move |&Data { object, path }| {
        (object != old || !path.is_empty())
            && cx.is_available_at_use(object, at)
            && cx.type_of(object).and_then(|ty| cx.walk_type(ty, path)).is_some_and(|ty| fits(cx, at, ty))
    })
}

/// Gives a part of a composite an id of its own, just before the use.
fn extract(fz: &mut Fuzzer, at: Use, composite_id: Id, index: Vec<u32>) -> Option<Id> {
    let site = fz.site_for(at).ok().filter(|&site| fz.inst_may_run(site))?;
    fz.require_takes_computed_value(at).ok()?;
    let fresh_id = fz.fresh_id();
    fz.apply(CompositeExtract { instruction_to_insert_before: fz.describe(site), fresh_id, composite_id, index })?;
    Some(fresh_id.0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    const SHADER: &str = "
              OpCapability ShaderNonUniform
              OpExtension \"SPV_EXT_descriptor_indexing\"
              OpDecorate %27 RelaxedPrecision
              OpDecorate %28 NonUniform
              OpDecorate %44 DescriptorSet 0
              OpDecorate %44 Binding 1
        %40 = OpConstant %6 1
        %41 = OpConstantNull %5
        %42 = OpTypeArray %15 %12
        %43 = OpTypePointer StorageBuffer %42
        %44 = OpVariable %43 StorageBuffer
        %45 = OpTypeVector %5 2
        %20 = OpLabel
        %21 = OpVariable %13 Function %11
        %22 = OpCopyObject %5 %11
        %23 = OpCopyObject %5 %10
        %24 = OpIAdd %5 %11 %12
        %25 = OpAccessChain %18 %17 %10 %11
        %26 = OpCopyObject %5 %11
        %27 = OpCopyObject %5 %11
        %28 = OpCopyObject %5 %11
        %29 = OpCompositeConstruct %45 %11 %28
        %30 = OpAccessChain %18 %44 %11 %10 %10
              OpControlBarrier %12 %11 %10
              OpStore %25 %24
              OpReturn";

    fn case() -> Case {
        [22, 26, 27, 28, 40]
            .into_iter()
            .fold(Case::new(SHADER).synonyms(10, 23).synonyms(10, 41), |case, one| case.synonyms(11, one))
    }

    fn replace(old: u32, user: InstructionDescriptor, index: u32, new: u32) -> ReplaceIdWithSynonym {
        ReplaceIdWithSynonym { id_use_descriptor: use_of(old, user, index), synonymous_id: Id(new) }
    }

    example!(ReplaceIdWithSynonym, Case::new(SHADER).synonyms(11, 22).example(replace(11, at(24, Op::IAdd), 0, 22)));

    #[test]
    fn the_coordinate_of_a_subpass_input_stays_a_constant() {
        let shader = "
                  OpCapability InputAttachment
                  OpDecorate %32 DescriptorSet 0
                  OpDecorate %32 Binding 1
                  OpDecorate %32 InputAttachmentIndex 0
            %30 = OpTypeImage %7 SubpassData 0 0 0 2 Unknown
            %31 = OpTypePointer UniformConstant %30
            %32 = OpVariable %31 UniformConstant
            %33 = OpTypeVector %5 2
            %34 = OpTypeVector %7 4
            %35 = OpConstantComposite %33 %10 %10
            %36 = OpSpecConstantComposite %33 %10 %10
            %20 = OpLabel
            %21 = OpCopyObject %33 %35
            %22 = OpLoad %30 %32
            %23 = OpImageRead %34 %22 %35
                  OpReturn";
        let id_use_descriptor = use_of(35, at(23, Op::ImageRead), 1);
        let case = Case::with(Stage::Fragment, Version::V1_3, shader).synonyms(21, 35);
        case.refuses(ReplaceIdWithSynonym { id_use_descriptor, synonymous_id: Id(21) }, "must be a constant");
        let specialised = ReplaceIdWithSynonym { id_use_descriptor, synonymous_id: Id(36) };
        case.synonyms(36, 35).refuses(specialised, "cannot be specialised");
    }

    #[test]
    fn only_that_operand_changes() {
        case().applies(replace(11, at(24, Op::IAdd), 0, 22), "- %24 = OpIAdd %5 %11 %12\n+ %24 = OpIAdd %5 %22 %12");
        case().then(replace(11, at(25, Op::AccessChain), 2, 22));
    }

    #[test]
    fn the_sign_may_differ_where_it_plays_no_part() {
        case().then(replace(11, at(24, Op::IAdd), 0, 40));
        case().refuses(replace(11, at(26, Op::CopyObject), 0, 40), "type does not fit");
    }

    #[test]
    fn refusals() {
        case().refuses(replace(12, at(24, Op::IAdd), 1, 22), "not known to be equal");
        case().refuses(replace(11, at(24, Op::IAdd), 1, 22), "not that id");
        case().refuses(replace(11, at(24, Op::IAdd), 0, 26), "not available");
        case().refuses(replace(10, at(25, Op::AccessChain), 1, 23), "may not be replaced");
        case().refuses(replace(11, at(30, Op::ControlBarrier), 1, 22), "must be a constant");
    }

    #[test]
    fn hazards() {
        case().warns(replace(11, at(29, Op::CompositeConstruct), 0, 27), "less precision");
        case().warns(replace(28, at(29, Op::CompositeConstruct), 1, 22), "NonUniform");
        case().warns(replace(11, at(30, Op::AccessChain), 1, 22), "dynamic indexing");
        case().warns(replace(10, at(30, Op::ControlBarrier), 2, 41), "OpConstant");
        let doubtful = case().knowing(|cx| cx.facts.record_doubtful_synonym(&cx.module, Id(12), Id(23)));
        doubtful.warns_of_other_result(replace(12, at(24, Op::IAdd), 1, 23), "may be false");
    }

    #[test]
    fn constant_offsets_stay_constant() {
        let sampling = "
                  OpCapability Sampled1D
                  OpDecorate %34 DescriptorSet 0
                  OpDecorate %34 Binding 1
            %30 = OpTypeImage %7 1D 0 0 0 1 Unknown
            %33 = OpTypePointer UniformConstant %30
            %34 = OpVariable %33 UniformConstant
            %37 = OpTypeVector %7 4
            %20 = OpLabel
            %21 = OpLoad %30 %34
            %22 = OpCopyObject %5 %10
            %23 = OpImageFetch %37 %21 %10 Lod|ConstOffset %10 %10
        Keep %23.0 %11
        OpReturn";
        let case = Case::new(sampling).synonyms(10, 22);
        case.then(replace(10, at(23, Op::ImageFetch), 1, 22));
        case.then(replace(10, at(23, Op::ImageFetch), 3, 22));
        case.refuses(replace(10, at(23, Op::ImageFetch), 4, 22), "must be a constant");
    }

    #[test]
    fn the_component_of_a_vendor_gather_stays_constant() {
        let gathering = "
                  OpCapability ImageGatherLinearQCOM
                  OpExtension \"SPV_QCOM_image_processing3\"
                  OpDecorate %34 DescriptorSet 0
                  OpDecorate %34 Binding 1
            %30 = OpTypeImage %7 2D 0 0 0 1 Unknown
            %32 = OpTypeSampledImage %30
            %33 = OpTypePointer UniformConstant %32
            %34 = OpVariable %33 UniformConstant
            %37 = OpTypeVector %7 4
            %38 = OpConstantNull %37
            %20 = OpLabel
            %21 = OpLoad %32 %34
            %22 = OpCopyObject %5 %10
            %23 = OpImageGatherQCOM %37 %21 %38 %10 %10
                  OpReturn";
        let case = Case::with(Stage::Compute, Version::V1_4, gathering).synonyms(10, 22);
        case.warns_of_invalid(replace(10, at(23, Op::ImageGatherQCOM), 2, 22), "needs a constant");
    }

    #[test]
    fn pass() {
        case().knowing(|cx| cx.record_synonym(Id(11), Data::part(Id(29), &[0]))).is_fuzzed_by(&PASS);
    }
}
