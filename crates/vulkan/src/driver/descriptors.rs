//! Writes what a pipeline binds into descriptor sets.

use ash::vk::{self, DescriptorType as Type, FormatFeatureFlags2 as Features, ImageViewType};
use pipeline::Scene;
use pipeline::inputs::{Address, Filter};
use pipeline::interface::{Format, ImageType};
use pipeline::scene::{Pipeline, ResourceId, Sampling};
use spirv::{Capability, Dim};

use super::bindings::Binding;
use super::device::Job;
use super::memory::vulkan_format;
use super::pipelines::Layout;
use super::plan::Plan;
use super::resources::Resources;
use super::{Gpu, Result, unsupported, within};
use crate::protocol::Failure;

/// What a pipeline has for one element of a binding that it uses. Every element must be written, so the first fills
/// those that no shader can reach: an array of images may share a binding with a shorter one of samplers.
pub(super) fn bound(pipeline: &Pipeline, binding: &Binding, element: u32) -> (Option<ResourceId>, Sampling) {
    let given = [element, 0].map(|element| pipeline.binding(binding.slot(element)));
    let resource = given.iter().find_map(|each| (*each)?.resource).filter(|_| binding.ty() != Type::SAMPLER);
    (resource, given.iter().find_map(|each| (*each)?.sampler).unwrap_or_default())
}

pub(super) struct Writer<'a> {
    pub job: &'a Job<'a>,
    pub scene: &'a Scene,
    pub plan: &'a Plan<'a>,
    pub resources: &'a Resources<'a>,
}

impl Writer<'_> {
    /// New sets of a layout that serves the plan.
    pub fn sets(&self, layout: &Layout) -> Result<Vec<vk::DescriptorSet>> {
        let sets = layout.allocate(self.job)?;
        let used = layout.bindings.iter().filter(|binding| binding.is_used);
        for (binding, declared) in used.zip(&self.plan.bindings) {
            let set = sets[binding.set as usize];
            let mut first = None;
            for element in 0..binding.count {
                // A program's layout may have more elements than the shaders declare.
                let content = match first.filter(|_| element >= declared.count) {
                    Some(content) => content,
                    None => self.content(declared, binding.ty(), element)?,
                };
                first.get_or_insert(content);
                self.write(set, binding, element, content);
            }
        }
        Ok(sets)
    }

    fn write(&self, set: vk::DescriptorSet, binding: &Binding, element: u32, content: Content) {
        let write = vk::WriteDescriptorSet::default()
            .dst_set(set)
            .dst_binding(binding.binding)
            .dst_array_element(element)
            .descriptor_type(binding.ty());
        let write = match &content {
            Content::Buffer(info) => write.buffer_info(info),
            Content::Texels(view) => write.texel_buffer_view(view),
            Content::Image(info) => write.image_info(info),
        };
        // SAFETY: see `Job`.
        unsafe { self.job.update_descriptor_sets(&[write], &[]) };
    }

    /// For a descriptor of the type `ty`, which serves the binding as the shaders declare it.
    fn content(&self, binding: &Binding, ty: Type, element: u32) -> Result<Content> {
        let (resource, sampling) = bound(self.plan.pipeline, binding, element);
        let mut info = vk::DescriptorImageInfo::default().image_layout(vk::ImageLayout::GENERAL);
        if matches!(ty, Type::SAMPLER | Type::COMBINED_IMAGE_SAMPLER) {
            info.sampler = self.sampler(sampling, binding.compares_depth)?;
        }
        let Some(id) = resource else {
            return match ty {
                Type::SAMPLER => Ok(Content::Image([info])),
                _ => Err(Failure::Runner(format!("nothing is bound at {}", binding.slot(element)))),
            };
        };
        let (limits, buffer) = (&self.job.gpu.limits, self.resources.buffer(id));
        let (offset, range) = (buffer.start, buffer.bytes as u64);
        let (Some(image), Some(texels)) = (binding.image, self.scene[id].texels) else {
            match binding.ty() {
                Type::STORAGE_BUFFER => within("maxStorageBufferRange", range, limits.max_storage_buffer_range)?,
                _ => within("maxUniformBufferRange", range, limits.max_uniform_buffer_range)?,
            }
            return Ok(Content::Buffer([vk::DescriptorBufferInfo { buffer: buffer.handle, offset, range }]));
        };
        self.check_format(binding, &image, texels.format, sampling)?;
        if image.dim != Dim::DimBuffer {
            info.image_view = self.resources.view(id, view_type(&image)?)?;
            return Ok(Content::Image([info]));
        }
        let view = vk::BufferViewCreateInfo::default().buffer(buffer.handle).format(vulkan_format(texels.format));
        // SAFETY: see `Job`.
        let view = unsafe { self.job.create_buffer_view(&view.offset(offset).range(range), None)? };
        Ok(Content::Texels([self.job.own(view, ash::Device::destroy_buffer_view)]))
    }

    fn check_format(&self, binding: &Binding, image: &ImageType, format: Format, own: Sampling) -> Result<()> {
        let Plan { pipeline, stages, bindings, .. } = self.plan;
        let declares = |wanted| stages.iter().any(|stage| stage.interface().capabilities.contains(&wanted));
        // A shader may pair an image with any sampler that stands alone.
        let alone = bindings.iter().filter(|each| each.ty() == Type::SAMPLER);
        let mut samplers = alone.flat_map(|each| (0..each.count).map(|element| bound(pipeline, each, element).1));
        let is_filtered = matches!(binding.ty(), Type::SAMPLED_IMAGE | Type::COMBINED_IMAGE_SAMPLER)
            && (own.filter == Filter::Linear || samplers.any(|sampling| sampling.filter == Filter::Linear));
        // Before Vulkan 1.3, a device cannot say for which formats it has these, and promises only the usual ones.
        let is_open = image.storage && !image.states_format && format != image.format;
        let needs = [
            (is_filtered, Features::SAMPLED_IMAGE_FILTER_LINEAR, "linear filtering"),
            (
                is_open && declares(Capability::StorageImageReadWithoutFormat),
                Features::STORAGE_READ_WITHOUT_FORMAT,
                "reading, with no format stated,",
            ),
            (
                is_open && declares(Capability::StorageImageWriteWithoutFormat),
                Features::STORAGE_WRITE_WITHOUT_FORMAT,
                "writing, with no format stated,",
            ),
        ];
        let lacks = |feature| !offered(self.job.gpu, format, image.dim).contains(feature);
        let lack = needs.into_iter().find(|&(is_needed, feature, _)| is_needed && lacks(feature));
        lack.map_or(Ok(()), |(.., what)| unsupported(format!("{what} of {format}")))
    }

    /// As the interpreter has it: no anisotropy, no bias, and one way to compare.
    fn sampler(&self, Sampling { filter, address }: Sampling, compares_depth: bool) -> Result<vk::Sampler> {
        if compares_depth {
            self.job.gpu.check_portable(feature!(mutableComparisonSamplers))?;
        }
        let filter = match filter {
            Filter::Nearest => vk::Filter::NEAREST,
            Filter::Linear => vk::Filter::LINEAR,
        };
        let address = match address {
            Address::ClampToEdge => vk::SamplerAddressMode::CLAMP_TO_EDGE,
            Address::Repeat => vk::SamplerAddressMode::REPEAT,
        };
        let info = vk::SamplerCreateInfo::default()
            .mag_filter(filter)
            .min_filter(filter)
            .address_mode_u(address)
            .address_mode_v(address)
            .address_mode_w(address)
            .compare_enable(compares_depth)
            .compare_op(vk::CompareOp::LESS_OR_EQUAL);
        // SAFETY: see `Job`.
        Ok(self.job.own(unsafe { self.job.create_sampler(&info, None)? }, ash::Device::destroy_sampler))
    }
}

#[derive(Clone, Copy)]
enum Content {
    Buffer([vk::DescriptorBufferInfo; 1]),
    Texels([vk::BufferView; 1]),
    Image([vk::DescriptorImageInfo; 1]),
}

fn view_type(image: &ImageType) -> Result<ImageViewType> {
    Ok(match (image.dim, image.arrayed) {
        (Dim::Dim1D, false) => ImageViewType::TYPE_1D,
        (Dim::Dim1D, true) => ImageViewType::TYPE_1D_ARRAY,
        (Dim::Dim2D | Dim::DimSubpassData, false) => ImageViewType::TYPE_2D,
        (Dim::Dim2D, true) => ImageViewType::TYPE_2D_ARRAY,
        (Dim::Dim3D, false) => ImageViewType::TYPE_3D,
        (Dim::DimCube, false) => ImageViewType::CUBE,
        (Dim::DimCube, true) => ImageViewType::CUBE_ARRAY,
        (dim, _) => return unsupported(format!("this kind of {dim:?} image")),
    })
}

/// What the device can do with a format in an image, or in a texel buffer.
fn offered(gpu: &Gpu, format: Format, dim: Dim) -> Features {
    let mut newer = vk::FormatProperties3::default();
    let all = vk::FormatProperties2::default();
    let mut all = if gpu.minor >= 3 { all.push_next(&mut newer) } else { all };
    // SAFETY: the handle came from this instance, and the device knows each structure of the chain.
    unsafe { gpu.instance.vk.get_physical_device_format_properties2(gpu.handle, vulkan_format(format), &mut all) };
    let older = all.format_properties;
    let (older, newer) = match dim {
        Dim::DimBuffer => (older.buffer_features, newer.buffer_features),
        _ => (older.optimal_tiling_features, newer.optimal_tiling_features),
    };
    Features::from_raw(older.as_raw().into()) | newer
}
