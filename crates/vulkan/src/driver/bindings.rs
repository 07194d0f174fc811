//! The descriptor bindings that a shader uses.

use ash::vk::{self, DescriptorType as Type};
use pipeline::Interface;
use pipeline::interface::{Descriptor, DescriptorKind as Kind, ImageType, Resource, Slot};
use spirv::ExecutionModel;

use super::{Gpu, Result, unsupported, within};

/// Drivers keep a table that is as long as the highest binding number.
const MAX_BINDING: u32 = 65_535;

/// All the used variables at one set and binding.
#[derive(Clone, Debug)]
pub(super) struct Binding {
    pub(super) set: u32,
    pub(super) binding: u32,
    pub(super) count: u32,
    /// More than one only where its variables differ, which takes a mutable descriptor.
    pub(super) types: Vec<Type>,
    pub(super) image: Option<ImageType>,
    pub(super) compares_depth: bool,
}

impl Binding {
    pub(super) fn slot(&self, element: u32) -> Slot {
        Slot { set: self.set, binding: self.binding, element }
    }

    pub(super) fn ty(&self) -> Type {
        if let [only] = self.types[..] { only } else { Type::MUTABLE_EXT }
    }

    fn of(descriptor: &Descriptor) -> Result<Binding> {
        let ty = match (descriptor.kind, &descriptor.resource) {
            _ if descriptor.binding > MAX_BINDING => {
                return unsupported(format!("{}, which has no binding up to {MAX_BINDING}", descriptor.variable));
            }
            _ if descriptor.array_length == Some(0) => return unsupported("an empty array of descriptors"),
            (None, Resource::Unsupported(feature)) => return unsupported(feature),
            (None, _) => return unsupported(format!("the type of {}", descriptor.variable)),
            (Some(Kind::UniformBuffer), _) => Type::UNIFORM_BUFFER,
            (Some(Kind::StorageBuffer), _) => Type::STORAGE_BUFFER,
            (Some(Kind::Sampler), _) => Type::SAMPLER,
            (Some(Kind::SampledImage), _) => Type::SAMPLED_IMAGE,
            (Some(Kind::CombinedImageSampler), _) => Type::COMBINED_IMAGE_SAMPLER,
            (Some(Kind::StorageImage), _) => Type::STORAGE_IMAGE,
            (Some(Kind::UniformTexelBuffer), _) => Type::UNIFORM_TEXEL_BUFFER,
            (Some(Kind::StorageTexelBuffer), _) => Type::STORAGE_TEXEL_BUFFER,
            (Some(Kind::InputAttachment(_)), _) => Type::INPUT_ATTACHMENT,
            (Some(Kind::AccelerationStructure), _) => Type::ACCELERATION_STRUCTURE_KHR,
        };
        let Descriptor { set, binding, array_length, compares_depth, .. } = *descriptor;
        let (count, image) = (array_length.unwrap_or(1), descriptor.image().copied());
        Ok(Binding { set, binding, count, types: vec![ty], image, compares_depth })
    }

    fn merge(&mut self, other: Binding) {
        self.types.extend(other.types);
        self.types.sort();
        self.types.dedup();
        (self.count, self.image) = (self.count.max(other.count), self.image.or(other.image));
        self.compares_depth |= other.compares_depth;
    }
}

/// In order of set and binding.
pub(super) fn bindings(interface: &Interface) -> Result<Vec<Binding>> {
    let mut bindings = Vec::<Binding>::new();
    for descriptor in interface.descriptors.iter().filter(|descriptor| descriptor.used) {
        let binding = Binding::of(descriptor)?;
        match bindings.last_mut().filter(|last| last.slot(0) == binding.slot(0)) {
            Some(last) => last.merge(binding),
            None => bindings.push(binding),
        }
    }
    // HLSL puts an image and a sampler at one binding, which a combined image sampler serves.
    let combines = |ty: &Type| matches!(*ty, Type::SAMPLER | Type::SAMPLED_IMAGE | Type::COMBINED_IMAGE_SAMPLER);
    for binding in bindings.iter_mut().filter(|each| each.types.len() > 1 && each.types.iter().all(combines)) {
        binding.types = vec![Type::COMBINED_IMAGE_SAMPLER];
    }
    Ok(bindings)
}

/// The first binding that no one descriptor can serve, so that the shader can be built but not run.
pub(super) fn first_mixed(bindings: &[Binding]) -> Option<String> {
    let mixed = bindings.iter().find(|binding| binding.ty() == Type::MUTABLE_EXT)?;
    Some(format!("variables of different types at {}", mixed.slot(0)))
}

/// The device meets the shader's needs.
pub(super) fn check_limits(gpu: &Gpu, interface: &Interface, bindings: &[Binding]) -> Result<()> {
    let limits = &gpu.limits;
    let count = |types: &[Type]| -> u32 {
        bindings
            .iter()
            .filter(|binding| binding.types.iter().any(|ty| types.contains(ty)))
            .map(|binding| binding.count)
            .sum()
    };
    let sets = bindings.last().map_or(0, |last| u64::from(last.set) + 1);
    within("maxBoundDescriptorSets", sets, limits.max_bound_descriptor_sets)?;
    let samplers = count(&[Type::SAMPLER, Type::COMBINED_IMAGE_SAMPLER]);
    within("maxPerStageDescriptorSamplers", samplers, limits.max_per_stage_descriptor_samplers)?;
    let uniforms = count(&[Type::UNIFORM_BUFFER]);
    within("maxPerStageDescriptorUniformBuffers", uniforms, limits.max_per_stage_descriptor_uniform_buffers)?;
    let buffers = count(&[Type::STORAGE_BUFFER]);
    within("maxPerStageDescriptorStorageBuffers", buffers, limits.max_per_stage_descriptor_storage_buffers)?;
    let sampled = count(&[Type::SAMPLED_IMAGE, Type::COMBINED_IMAGE_SAMPLER, Type::UNIFORM_TEXEL_BUFFER]);
    within("maxPerStageDescriptorSampledImages", sampled, limits.max_per_stage_descriptor_sampled_images)?;
    let stored = count(&[Type::STORAGE_IMAGE, Type::STORAGE_TEXEL_BUFFER]);
    within("maxPerStageDescriptorStorageImages", stored, limits.max_per_stage_descriptor_storage_images)?;
    let attachments = count(&[Type::INPUT_ATTACHMENT]);
    within("maxPerStageDescriptorInputAttachments", attachments, limits.max_per_stage_descriptor_input_attachments)?;
    if let scenes @ 1.. = count(&[Type::ACCELERATION_STRUCTURE_KHR]) {
        let has: vk::PhysicalDeviceAccelerationStructurePropertiesKHR = gpu.properties();
        within(
            "maxPerStageDescriptorAccelerationStructures",
            scenes,
            has.max_per_stage_descriptor_acceleration_structures,
        )?;
    }
    let mut resources = uniforms + buffers + sampled + stored + attachments;
    if interface.stage == ExecutionModel::Fragment {
        let targets = interface.colour_targets().len() as u32;
        let outputs = buffers + stored + targets;
        within("maxFragmentCombinedOutputResources", outputs, limits.max_fragment_combined_output_resources)?;
        resources += targets;
    }
    within("maxPerStageResources", resources, limits.max_per_stage_resources)
}
