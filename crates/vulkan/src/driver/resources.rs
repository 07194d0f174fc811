//! Turns inputs into descriptor sets, and remembers which of them are outputs too.

use ash::vk::{self, BufferUsageFlags, DescriptorType as Type, FormatFeatureFlags, ImageUsageFlags, ImageViewType};
use pipeline::inputs::{Address, Filter};
use pipeline::interface::{ImageType, Slot};
use pipeline::{Inputs, Place};
use spirv::Dim;

use super::bindings::Binding;
use super::device::Job;
use super::memory::{Buffer, Image, ImageSpec, vulkan_format};
use super::pipelines::Attachment;
use super::{Result, unsupported, within};

pub(super) struct Resources<'a> {
    job: &'a Job<'a>,
    commands: vk::CommandBuffer,
    inputs: &'a Inputs,
    /// Where each output is, once the work is done.
    outputs: Vec<(Place, Buffer<'a>)>,
    written_images: Vec<Image<'a>>,
}

/// Where an array of images shares a binding with a shorter one of samplers, or the reverse, the first element
/// fills the places that the shader cannot reach.
fn given<T>(input: impl Fn(Slot) -> Option<T>, slot: Slot) -> T {
    input(slot).or_else(|| input(Slot { element: 0, ..slot })).expect("the inputs are checked")
}

impl<'a> Resources<'a> {
    /// Uploads are recorded in `commands`.
    pub(super) fn new(job: &'a Job, commands: vk::CommandBuffer, inputs: &'a Inputs) -> Resources<'a> {
        Resources { job, commands, inputs, outputs: Vec::new(), written_images: Vec::new() }
    }

    /// Writes every descriptor of `bindings`.
    pub(super) fn fill(&mut self, sets: &[vk::DescriptorSet], bindings: &[Binding]) -> Result<()> {
        for binding in bindings {
            (0..binding.count).try_for_each(|element| self.write(sets[binding.set as usize], binding, element))?;
        }
        Ok(())
    }

    fn write(&mut self, set: vk::DescriptorSet, binding: &Binding, element: u32) -> Result<()> {
        let slot = binding.slot(element);
        let write = vk::WriteDescriptorSet::default()
            .dst_set(set)
            .dst_binding(binding.binding)
            .dst_array_element(element)
            .descriptor_type(binding.ty());
        let (buffers, views, images);
        let write = match (binding.ty(), binding.image) {
            (Type::UNIFORM_BUFFER | Type::STORAGE_BUFFER, _) => {
                let buffer = self.buffer(slot, binding.ty() == Type::STORAGE_BUFFER)?;
                buffers = [vk::DescriptorBufferInfo::default().buffer(buffer).range(vk::WHOLE_SIZE)];
                write.buffer_info(&buffers)
            }
            (Type::UNIFORM_TEXEL_BUFFER | Type::STORAGE_TEXEL_BUFFER, Some(ty)) => {
                views = [self.texel_buffer(slot, &ty)?];
                write.texel_buffer_view(&views)
            }
            (_, image) => {
                let mut info = vk::DescriptorImageInfo::default().image_layout(vk::ImageLayout::GENERAL);
                if let Some(ty) = image {
                    info.image_view = self.image(slot, &ty)?;
                }
                if matches!(binding.ty(), Type::SAMPLER | Type::COMBINED_IMAGE_SAMPLER) {
                    info.sampler = self.sampler(slot, binding.compares_depth)?;
                }
                images = [info];
                write.image_info(&images)
            }
        };
        // SAFETY: see `Job`.
        unsafe { self.job.update_descriptor_sets(&[write], &[]) };
        Ok(())
    }

    fn buffer(&mut self, slot: Slot, storage: bool) -> Result<vk::Buffer> {
        let (words, limits) = (&given(|slot| self.inputs.buffer(slot), slot).words, &self.job.gpu.limits);
        let (usage, name, limit) = match storage {
            true => (BufferUsageFlags::STORAGE_BUFFER, "maxStorageBufferRange", limits.max_storage_buffer_range),
            false => (BufferUsageFlags::UNIFORM_BUFFER, "maxUniformBufferRange", limits.max_uniform_buffer_range),
        };
        within(name, 4 * words.len() as u64, limit)?;
        let buffer = Buffer::new(self.job, words, 32, usage)?;
        self.outputs.extend(storage.then_some((Place::Buffer(slot), buffer)));
        Ok(buffer.handle)
    }

    fn texel_buffer(&mut self, slot: Slot, ty: &ImageType) -> Result<vk::BufferView> {
        let (job, texels, format) = (self.job, given(|slot| self.inputs.image(slot), slot), vulkan_format(ty.format));
        let (usage, needed) = match ty.storage {
            true => (BufferUsageFlags::STORAGE_TEXEL_BUFFER, FormatFeatureFlags::STORAGE_TEXEL_BUFFER),
            false => (BufferUsageFlags::UNIFORM_TEXEL_BUFFER, FormatFeatureFlags::UNIFORM_TEXEL_BUFFER),
        };
        if !job.gpu.format_properties(format).buffer_features.contains(needed) {
            return unsupported(format!("a {usage:?} of {format:?}"));
        }
        let buffer = Buffer::new(job, &texels.words, ty.format.bits, usage)?;
        self.outputs.extend(ty.storage.then_some((Place::Image(slot), buffer)));
        let info = vk::BufferViewCreateInfo::default().buffer(buffer.handle).format(format).range(vk::WHOLE_SIZE);
        // SAFETY: see `Job`.
        Ok(job.own(unsafe { job.create_buffer_view(&info, None)? }, ash::Device::destroy_buffer_view))
    }

    fn image(&mut self, slot: Slot, ty: &ImageType) -> Result<vk::ImageView> {
        let view_type = match (ty.dim, ty.arrayed) {
            (Dim::Dim1D, false) => ImageViewType::TYPE_1D,
            (Dim::Dim1D, true) => ImageViewType::TYPE_1D_ARRAY,
            (Dim::Dim2D, false) => ImageViewType::TYPE_2D,
            (Dim::Dim2D, true) => ImageViewType::TYPE_2D_ARRAY,
            (Dim::Dim3D, false) => ImageViewType::TYPE_3D,
            (Dim::DimCube, false) => ImageViewType::CUBE,
            (Dim::DimCube, true) => ImageViewType::CUBE_ARRAY,
            (dim, _) => return unsupported(format!("the {dim:?} image at {slot}")),
        };
        // A shader may pair any image with any sampler.
        let filtered = !ty.storage && self.inputs.samplers.iter().any(|sampler| sampler.filter == Filter::Linear);
        let format = vulkan_format(ty.format);
        let offered = self.job.gpu.format_properties(format).optimal_tiling_features;
        if filtered && !offered.contains(FormatFeatureFlags::SAMPLED_IMAGE_FILTER_LINEAR) {
            return unsupported(format!("linear filtering of {format:?}"));
        }
        let texels = given(|slot| self.inputs.image(slot), slot);
        let usage = if ty.storage { ImageUsageFlags::STORAGE } else { ImageUsageFlags::SAMPLED };
        let spec =
            ImageSpec { format: ty.format, view_type, size: texels.size, usage, samples: vk::SampleCountFlags::TYPE_1 };
        let image = Image::new(self.job, self.commands, &spec, (&texels.words, ty.format.bits))?;
        if ty.storage {
            self.add_output(Place::Image(slot), image);
        }
        Ok(image.view)
    }

    fn sampler(&self, slot: Slot, compares_depth: bool) -> Result<vk::Sampler> {
        if compares_depth {
            self.job.gpu.check_portable(feature!(mutableComparisonSamplers))?;
        }
        let sampler = given(|slot| self.inputs.sampler(slot), slot);
        let filter = match sampler.filter {
            Filter::Nearest => vk::Filter::NEAREST,
            Filter::Linear => vk::Filter::LINEAR,
        };
        let address = match sampler.address {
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

    /// A colour or depth target, full of zeros.
    pub(super) fn target(&mut self, Attachment { place, image: spec }: &Attachment) -> Result<vk::ImageView> {
        let [width, height, _] = spec.size.map(|side| side as usize);
        let zeros = vec![0; width * height * (spec.format.channels * spec.format.bits / 32) as usize];
        let image = Image::new(self.job, self.commands, spec, (&zeros, 32))?;
        place.iter().for_each(|place| self.add_output(*place, image));
        Ok(image.view)
    }

    fn add_output(&mut self, place: Place, image: Image<'a>) {
        self.outputs.push((place, image.staging));
        self.written_images.push(image);
    }

    /// Runs the recorded commands, and gives what the shader could write.
    pub(super) fn submit(self) -> Result<Vec<(Place, Vec<u32>)>> {
        self.job.barrier(self.commands);
        self.written_images.iter().for_each(|image| image.download(self.job, self.commands));
        self.job.barrier(self.commands);
        self.job.submit(self.commands)?;
        Ok(self.outputs.iter().map(|(place, buffer)| (*place, buffer.words())).collect())
    }
}
