//! The limits on the numbers of descriptors, in one stage and in a whole layout.

use ash::vk::{self, DescriptorType as Type, ShaderStageFlags};

use crate::driver::bindings::Binding;
use crate::driver::pipelines::stage_flag;
use crate::driver::{Gpu, Result, within};

const SAMPLERS: &[Type] = &[Type::SAMPLER, Type::COMBINED_IMAGE_SAMPLER];
const UNIFORMS: &[Type] = &[Type::UNIFORM_BUFFER, Type::UNIFORM_BUFFER_DYNAMIC];
const BUFFERS: &[Type] = &[Type::STORAGE_BUFFER, Type::STORAGE_BUFFER_DYNAMIC];
const SAMPLED: &[Type] = &[Type::SAMPLED_IMAGE, Type::COMBINED_IMAGE_SAMPLER, Type::UNIFORM_TEXEL_BUFFER];
const STORED: &[Type] = &[Type::STORAGE_IMAGE, Type::STORAGE_TEXEL_BUFFER];
const ATTACHMENTS: &[Type] = &[Type::INPUT_ATTACHMENT];
const SCENES: &[Type] = &[Type::ACCELERATION_STRUCTURE_KHR];

/// The device meets the stages' needs. The fragment stage has so many colour `targets` too.
pub(in crate::driver) fn check_descriptors(gpu: &Gpu, bindings: &[Binding], targets: u64) -> Result<()> {
    let has = &gpu.limits;
    let count = |types: &[Type], stages: ShaderStageFlags| -> u64 {
        let counts = |each: &&Binding| each.stages.intersects(stages) && each.types.iter().any(|ty| types.contains(ty));
        bindings.iter().filter(counts).map(|binding| u64::from(binding.count)).sum()
    };
    let sets = bindings.last().map_or(0, |last| u64::from(last.set) + 1);
    within("maxBoundDescriptorSets", sets, has.max_bound_descriptor_sets)?;
    let all = bindings.iter().fold(ShaderStageFlags::empty(), |all, binding| all | binding.stages);
    let scenes: vk::PhysicalDeviceAccelerationStructurePropertiesKHR =
        if count(SCENES, all) > 0 { gpu.properties() } else { Default::default() };
    // Each with its limit for a stage, and for the layout.
    let kinds = [
        ("Samplers", SAMPLERS, has.max_per_stage_descriptor_samplers, has.max_descriptor_set_samplers),
        (
            "UniformBuffers",
            UNIFORMS,
            has.max_per_stage_descriptor_uniform_buffers,
            has.max_descriptor_set_uniform_buffers,
        ),
        (
            "StorageBuffers",
            BUFFERS,
            has.max_per_stage_descriptor_storage_buffers,
            has.max_descriptor_set_storage_buffers,
        ),
        ("SampledImages", SAMPLED, has.max_per_stage_descriptor_sampled_images, has.max_descriptor_set_sampled_images),
        ("StorageImages", STORED, has.max_per_stage_descriptor_storage_images, has.max_descriptor_set_storage_images),
        (
            "InputAttachments",
            ATTACHMENTS,
            has.max_per_stage_descriptor_input_attachments,
            has.max_descriptor_set_input_attachments,
        ),
        (
            "AccelerationStructures",
            SCENES,
            scenes.max_per_stage_descriptor_acceleration_structures,
            scenes.max_descriptor_set_acceleration_structures,
        ),
        (
            "UniformBuffersDynamic",
            &[Type::UNIFORM_BUFFER_DYNAMIC],
            u32::MAX,
            has.max_descriptor_set_uniform_buffers_dynamic,
        ),
        (
            "StorageBuffersDynamic",
            &[Type::STORAGE_BUFFER_DYNAMIC],
            u32::MAX,
            has.max_descriptor_set_storage_buffers_dynamic,
        ),
    ];
    let stages = pipeline::STAGES.into_iter().map(|(model, ..)| stage_flag(model)).filter(|stage| all.contains(*stage));
    for stage in stages {
        for (name, types, limit, _) in kinds {
            within(format_args!("maxPerStageDescriptor{name}"), count(types, stage), limit)?;
        }
        let mut resources: u64 =
            [UNIFORMS, BUFFERS, SAMPLED, STORED, ATTACHMENTS].map(|it| count(it, stage)).iter().sum();
        if stage == ShaderStageFlags::FRAGMENT {
            let outputs = count(BUFFERS, stage) + count(STORED, stage) + targets;
            within("maxFragmentCombinedOutputResources", outputs, has.max_fragment_combined_output_resources)?;
            resources += targets;
        }
        within("maxPerStageResources", resources, has.max_per_stage_resources)?;
    }
    let within_layout =
        |(name, types, _, limit)| within(format_args!("maxDescriptorSet{name}"), count(types, all), limit);
    kinds.into_iter().try_for_each(within_layout)
}
