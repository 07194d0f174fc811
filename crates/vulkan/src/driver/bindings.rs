//! The descriptor bindings that the stages of a pipeline use.

use ash::vk::{DescriptorType as Type, ShaderStageFlags};
use pipeline::interface::{Descriptor, DescriptorKind as Kind, ImageType, Resource, Slot};
use pipeline::{Interface, Stage};

use super::pipelines::stage_flag;
use super::{Result, unsupported};

/// Drivers keep a table that is as long as the highest binding number.
pub(super) const MAX_BINDING: u32 = 65_535;

/// All the used variables at one set and binding.
#[derive(Clone, Debug)]
pub(super) struct Binding {
    pub(super) set: u32,
    pub(super) binding: u32,
    pub(super) count: u32,
    /// More than one only where its variables differ, which takes a mutable descriptor.
    pub(super) types: Vec<Type>,
    pub(super) stages: ShaderStageFlags,
    /// Whether a shader uses it. A program's layout may have others, which are left unwritten.
    pub(super) is_used: bool,
    pub(super) image: Option<ImageType>,
    /// Whether its variables take that image in different ways.
    pub(super) has_other_images: bool,
    pub(super) compares_depth: bool,
}

impl Binding {
    pub(super) fn slot(&self, element: u32) -> Slot {
        Slot { set: self.set, binding: self.binding, element }
    }

    pub(super) fn ty(&self) -> Type {
        if let [only] = self.types[..] { only } else { Type::MUTABLE_EXT }
    }

    /// Whether it takes a mutable descriptor. A shader with one can be built, but not run.
    pub(super) fn is_mixed(&self) -> bool {
        self.ty() == Type::MUTABLE_EXT
    }

    /// For a refusal, where no one descriptor serves all its variables.
    pub(super) fn mismatch(&self) -> String {
        format!("variables of different types at {}", self.slot(0))
    }

    fn of(descriptor: &Descriptor, stage: ShaderStageFlags) -> Result<Binding> {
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
        // In a module of several entry points, another stage may seem to use it.
        let stages = if ty == Type::INPUT_ATTACHMENT { ShaderStageFlags::FRAGMENT } else { stage };
        let (types, is_used, has_other_images) = (vec![ty], true, false);
        Ok(Binding { set, binding, count, types, stages, is_used, image, has_other_images, compares_depth })
    }

    fn merge(&mut self, other: Binding) {
        self.types.extend(other.types);
        self.types.sort();
        self.types.dedup();
        self.stages |= other.stages;
        self.has_other_images |= self.image.zip(other.image).is_some_and(|(own, other)| own != other);
        (self.count, self.image) = (self.count.max(other.count), self.image.or(other.image));
        self.compares_depth |= other.compares_depth;
    }
}

/// In order of set and binding.
pub(super) fn of_stages<'a>(stages: &'a [Stage]) -> Result<Vec<Binding>> {
    let of_stage = |interface: &'a Interface| {
        let used = interface.descriptors.iter().filter(|descriptor| descriptor.used);
        used.map(|descriptor| Binding::of(descriptor, stage_flag(interface.stage)))
    };
    let mut all = stages.iter().map(Stage::interface).flat_map(of_stage).collect::<Result<Vec<_>>>()?;
    all.sort_by_key(|binding| binding.slot(0));
    let mut bindings = Vec::<Binding>::new();
    for binding in all {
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
