//! The descriptor bindings that a shader uses.

use ash::vk::{self, DescriptorType as Type};
use pipeline::Interface;
use pipeline::interface::{Descriptor, ImageType, Resource, Slot};
use spirv::{Dim, ExecutionModel};

use super::{Result, unsupported, within};

/// Drivers keep a table that is as long as the highest binding number.
const MAX_BINDING: u32 = 65_535;

/// All the used variables at one set and binding.
#[derive(Clone, Copy, Debug)]
pub(super) struct Binding {
    pub(super) set: u32,
    pub(super) binding: u32,
    pub(super) count: u32,
    pub(super) ty: Type,
    pub(super) image: Option<ImageType>,
    pub(super) compares_depth: bool,
}

impl Binding {
    pub(super) fn slot(&self, element: u32) -> Slot {
        Slot { set: self.set, binding: self.binding, element }
    }

    fn of(descriptor: &Descriptor) -> Result<Binding> {
        let ty = match &descriptor.resource {
            _ if descriptor.binding > MAX_BINDING => {
                return unsupported(format!("{}, which has no binding up to {MAX_BINDING}", descriptor.variable));
            }
            Resource::Unsupported(feature) => return unsupported(feature),
            Resource::UniformBuffer(_) => Type::UNIFORM_BUFFER,
            Resource::StorageBuffer(_) => Type::STORAGE_BUFFER,
            Resource::Sampler => Type::SAMPLER,
            Resource::Image(image) | Resource::SampledImage(image) => match (image.dim, image.storage) {
                (Dim::DimSubpassData, _) => return unsupported("input attachments"),
                _ if image.multisampled => return unsupported("multisampled images"),
                (Dim::DimBuffer, true) => Type::STORAGE_TEXEL_BUFFER,
                (Dim::DimBuffer, false) => Type::UNIFORM_TEXEL_BUFFER,
                (_, true) => Type::STORAGE_IMAGE,
                (_, false) if descriptor.has_sampler() => Type::COMBINED_IMAGE_SAMPLER,
                (_, false) => Type::SAMPLED_IMAGE,
            },
        };
        let Descriptor { set, binding, array_length, compares_depth, .. } = *descriptor;
        let (count, image) = (array_length.unwrap_or(1), descriptor.image().copied());
        Ok(Binding { set, binding, count, ty, image, compares_depth })
    }

    /// HLSL puts an image and a sampler at one binding, which a combined image sampler serves.
    fn merge(self, other: Binding) -> Result<Binding> {
        let combines = |ty| matches!(ty, Type::SAMPLER | Type::SAMPLED_IMAGE | Type::COMBINED_IMAGE_SAMPLER);
        let one_image = self.image.zip(other.image).is_none_or(|(a, b)| a == b);
        let ty = match (self.ty, other.ty) {
            (a, b) if one_image && a == b => a,
            (a, b) if one_image && combines(a) && combines(b) => Type::COMBINED_IMAGE_SAMPLER,
            _ => return unsupported(format!("variables of different types at {}", self.slot(0))),
        };
        let (count, compares_depth) = (self.count.max(other.count), self.compares_depth || other.compares_depth);
        Ok(Binding { ty, count, image: self.image.or(other.image), compares_depth, ..self })
    }
}

/// In order of set and binding.
pub(super) fn bindings(interface: &Interface, limits: &vk::PhysicalDeviceLimits) -> Result<Vec<Binding>> {
    let mut bindings = Vec::<Binding>::new();
    for descriptor in interface.descriptors.iter().filter(|descriptor| descriptor.used) {
        let binding = Binding::of(descriptor)?;
        match bindings.last_mut().filter(|last| last.slot(0) == binding.slot(0)) {
            Some(last) => *last = last.merge(binding)?,
            None => bindings.push(binding),
        }
    }
    let count = |types: &[Type]| -> u32 {
        bindings.iter().filter(|binding| types.contains(&binding.ty)).map(|binding| binding.count).sum()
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
    let targets = interface.colour_targets().len() as u32;
    if interface.stage == ExecutionModel::Fragment {
        let outputs = buffers + stored + targets;
        within("maxFragmentCombinedOutputResources", outputs, limits.max_fragment_combined_output_resources)?;
    }
    let resources = uniforms + buffers + sampled + stored + targets;
    within("maxPerStageResources", resources, limits.max_per_stage_resources)?;
    Ok(bindings)
}
