use crate::steps::prelude::*;
use crate::steps::synonyms::CompositeConstruct;

message! {
    pub struct AddImageSampleUnusedComponents {
        1 => coordinate_with_unused_components_id: Id,
        2 => instruction_descriptor: InstructionDescriptor,
    }
}

fn samples(op: Op) -> bool {
    (Op::ImageSampleImplicitLod..=Op::ImageSampleProjDrefExplicitLod).contains(&op)
        || (Op::ImageSparseSampleImplicitLod..=Op::ImageSparseSampleDrefExplicitLod).contains(&op)
        || op == Op::ImageSampleFootprintNV
}

impl Transformation for AddImageSampleUnusedComponents {
    const KIND: Kind = Kind::new::<Self>(
        54,
        "add_image_sample_unused_components",
        "Gives a sampling instruction a longer coordinate than it needs.",
    );

    type Plan = Use;

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Use> {
        let sample = cx.locate(self.instruction_descriptor)?;
        require(samples(cx.op(sample)), "the instruction does not sample an image")?;
        let (old, new) = (cx.image_coordinate(sample), self.coordinate_with_unused_components_id);
        require(cx.type_of(old).is_some_and(|ty| cx.lanes(ty).1 < 4), "the coordinate has four components already")?;
        let extends_it =
            cx.def_if(new, Op::CompositeConstruct).is_some_and(|construct| cx.ids(construct).first() == Some(&old));
        require(
            extends_it && matches!(cx.ty_of(new), Type::Vector { .. }),
            "the id is not a vector built from the coordinate",
        )?;
        cx.operand_type(new, sample)?;
        let loses_precision = cx.has_decoration(new, Decoration::RelaxedPrecision)
            && !cx.has_decoration(old, Decoration::RelaxedPrecision);
        hazards.when(loses_precision && cx.inst_may_run(sample), "the longer coordinate has less precision");
        Ok(Use { inst: sample, index: 1 })
    }

    fn apply(&self, at: Use, cx: &mut Context) {
        cx.module.set_use(at, self.coordinate_with_unused_components_id);
    }
}

pub(super) const PASS: Pass = Pass {
    name: "image-sample-unused-components",
    makes: &[&AddImageSampleUnusedComponents::KIND],
    rate: 20..=90,
    follow_ups: &["replace-irrelevant-ids"],
    run: |fz, chance| {
        fz.for_each_instruction(chance, samples, |fz, sample| {
            let coordinate = fz.image_coordinate(sample);
            let (lane_type, used) = Some(fz.lanes(fz.type_of(coordinate)?)).filter(|&(_, used)| used < 4)?;
            let unused = fz.between(1..=4 - used);
            let padding_type = fz.need_vector_type(lane_type, unused)?;
            let component = vec![coordinate, fz.need_zero(padding_type, Irrelevant)?];
            let (composite_type_id, fresh_id) = (fz.need_vector_type(lane_type, used + unused)?, fz.fresh_id());
            let instruction_descriptor = fz.describe(sample);
            fz.apply(CompositeConstruct {
                composite_type_id,
                component,
                instruction_to_insert_before: instruction_descriptor,
                fresh_id,
            })?;
            fz.apply(AddImageSampleUnusedComponents {
                coordinate_with_unused_components_id: fresh_id.0,
                instruction_descriptor,
            })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    const SHADER: &str = "
              OpDecorate %34 DescriptorSet 0
              OpDecorate %34 Binding 1
              OpDecorate %27 RelaxedPrecision
        %30 = OpTypeImage %7 2D 0 0 0 1 Unknown
        %32 = OpTypeSampledImage %30
        %33 = OpTypePointer UniformConstant %32
        %34 = OpVariable %33 UniformConstant
        %35 = OpTypeVector %7 2
        %36 = OpTypeVector %7 4
        %37 = OpConstant %7 0
        %38 = OpConstantComposite %35 %37 %37
        %20 = OpLabel
        %21 = OpLoad %32 %34
        %23 = OpCompositeConstruct %36 %37 %37 %38
        %27 = OpCompositeConstruct %36 %38 %38
        %22 = OpCompositeConstruct %36 %38 %38
        %24 = OpImageSampleExplicitLod %36 %21 %38 Lod %37
        %25 = OpImageSampleExplicitLod %36 %21 %22 Lod %37
        %26 = OpCompositeConstruct %36 %38 %38
              Keep %24.0 %24.1 %25.0
              OpReturn";

    fn lengthen(coordinate: u32, instruction_descriptor: InstructionDescriptor) -> AddImageSampleUnusedComponents {
        AddImageSampleUnusedComponents { coordinate_with_unused_components_id: Id(coordinate), instruction_descriptor }
    }

    example!(
        AddImageSampleUnusedComponents,
        Case::new(SHADER).example(lengthen(22, at(24, Op::ImageSampleExplicitLod)))
    );

    #[test]
    fn the_longer_coordinate_starts_with_the_old_one() {
        let (case, sample) = (Case::new(SHADER), at(24, Op::ImageSampleExplicitLod));
        let diff = "
            - %24 = OpImageSampleExplicitLod %36 %21 %38 Lod %37
            + %24 = OpImageSampleExplicitLod %36 %21 %22 Lod %37";
        case.applies(lengthen(22, sample), diff);
        case.refuses(lengthen(22, at(21, Op::Load)), "does not sample");
        case.refuses(lengthen(22, at(25, Op::ImageSampleExplicitLod)), "four components");
        case.refuses(lengthen(23, sample), "not a vector built from");
        case.refuses(lengthen(26, sample), "not an available value");
        case.warns(lengthen(27, sample), "less precision");
    }

    #[test]
    fn pass() {
        Case::new(SHADER).is_fuzzed_by(&PASS);
    }
}
