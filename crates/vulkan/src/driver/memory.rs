//! Buffers and images, and the way of their words to the device and back.

use ash::vk::{self, ImageLayout, MemoryPropertyFlags};
use pipeline::interface::Format;

use super::device::Job;
use super::{Gpu, Result, unsupported};

pub(super) fn vulkan_format(format: Format) -> vk::Format {
    let (name, mut core) = (format.to_string(), (0..=vk::Format::D32_SFLOAT.as_raw()).map(vk::Format::from_raw));
    core.find(|each| format!("{each:?}") == name).expect("each of our formats is one of Vulkan 1.0")
}

fn allocate(
    job: &Job,
    needs: vk::MemoryRequirements,
    flags: MemoryPropertyFlags,
    has_address: bool,
) -> Result<vk::DeviceMemory> {
    // SAFETY: see `Job`.
    unsafe {
        let memory = job.gpu.instance.vk.get_physical_device_memory_properties(job.gpu.handle);
        let fits = |(index, ty): &(u32, &vk::MemoryType)| {
            needs.memory_type_bits >> index & 1 != 0 && ty.property_flags.contains(flags)
        };
        let Some((index, _)) = (0..).zip(memory.memory_types_as_slice()).find(fits) else {
            return unsupported(format!("memory that is {flags:?}"));
        };
        let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(index);
        let mut address = vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        let info = if has_address { info.push_next(&mut address) } else { info };
        Ok(job.own(job.allocate_memory(&info, None)?, ash::Device::free_memory))
    }
}

/// A buffer that the host has mapped, and sees as words of which it stores only the low `word_bytes`.
#[derive(Clone, Copy)]
pub(super) struct Buffer<'a> {
    pub(super) handle: vk::Buffer,
    mapped: *mut u8,
    bytes: usize,
    word_bytes: usize,
    _job: &'a Job<'a>,
}

impl<'a> Buffer<'a> {
    pub(super) fn new(job: &'a Job, words: &[u32], word_bits: u32, usage: vk::BufferUsageFlags) -> Result<Buffer<'a>> {
        let word_bytes = word_bits as usize / 8;
        let content: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes().into_iter().take(word_bytes)).collect();
        // SAFETY: see `Job`. The mapping is at least as long as the buffer.
        unsafe {
            let info = vk::BufferCreateInfo::default().size(content.len() as u64).usage(usage);
            let handle = job.own(job.create_buffer(&info, None)?, ash::Device::destroy_buffer);
            let flags = MemoryPropertyFlags::HOST_VISIBLE | MemoryPropertyFlags::HOST_COHERENT;
            let has_address = usage.contains(vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS);
            let memory = allocate(job, job.get_buffer_memory_requirements(handle), flags, has_address)?;
            job.bind_buffer_memory(handle, memory, 0)?;
            let mapped = job.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default())?.cast::<u8>();
            mapped.copy_from_nonoverlapping(content.as_ptr(), content.len());
            Ok(Buffer { handle, mapped, bytes: content.len(), word_bytes, _job: job })
        }
    }

    /// Changes some bytes, before the device has it.
    pub(super) fn write(&self, offset: usize, bytes: &[u8]) {
        // SAFETY: the memory stays mapped until the job ends, and nothing else refers to it now.
        let all = unsafe { std::slice::from_raw_parts_mut(self.mapped, self.bytes) };
        all[offset..][..bytes.len()].copy_from_slice(bytes);
    }

    /// What it holds, once the device is done.
    pub(super) fn words(&self) -> Vec<u32> {
        // SAFETY: the memory stays mapped until the job ends.
        let bytes = unsafe { std::slice::from_raw_parts(self.mapped, self.bytes) };
        let word = |bytes: &[u8]| bytes.iter().rev().fold(0, |word, byte| word << 8 | u32::from(*byte));
        bytes.chunks_exact(self.word_bytes).map(word).collect()
    }
}

pub(super) struct ImageSpec {
    pub(super) format: Format,
    pub(super) view_type: vk::ImageViewType,
    /// Width, height, and the depth or the number of layers.
    pub(super) size: [u32; 3],
    pub(super) usage: vk::ImageUsageFlags,
    pub(super) samples: vk::SampleCountFlags,
}

/// An image that stays in the general layout, with a buffer that its texels pass through.
#[derive(Clone, Copy)]
pub(super) struct Image<'a> {
    pub(super) view: vk::ImageView,
    pub(super) staging: Buffer<'a>,
    handle: vk::Image,
    whole: vk::BufferImageCopy,
}

impl<'a> Image<'a> {
    /// Records the commands that fill it with `words`, each of `word_bits`.
    pub(super) fn new(
        job: &'a Job,
        commands: vk::CommandBuffer,
        spec: &ImageSpec,
        (words, word_bits): (&[u32], u32),
    ) -> Result<Image<'a>> {
        let (info, (handle, view)) = (spec.create_info(job.gpu)?, blank_image(job, commands, spec)?);
        let layers = vk::ImageSubresourceLayers::default().aspect_mask(spec.aspect()).layer_count(info.array_layers);
        let whole = vk::BufferImageCopy::default().image_subresource(layers).image_extent(info.extent);
        let transfer = vk::BufferUsageFlags::TRANSFER_SRC | vk::BufferUsageFlags::TRANSFER_DST;
        let staging = Buffer::new(job, words, word_bits, transfer)?;
        // SAFETY: see `Job`. `Inputs::check` has made sure that `words` covers the image.
        unsafe { job.cmd_copy_buffer_to_image(commands, staging.handle, handle, ImageLayout::GENERAL, &[whole]) };
        Ok(Image { view, staging, handle, whole })
    }

    /// Records the copy back into `staging`.
    pub(super) fn download(&self, job: &Job, commands: vk::CommandBuffer) {
        let buffer = self.staging.handle;
        // SAFETY: see `Job`.
        unsafe { job.cmd_copy_image_to_buffer(commands, self.handle, ImageLayout::GENERAL, buffer, &[self.whole]) };
    }
}

/// An image of undefined texels, and its view. Records the command that takes it to the general layout.
pub(super) fn blank_image(
    job: &Job,
    commands: vk::CommandBuffer,
    spec: &ImageSpec,
) -> Result<(vk::Image, vk::ImageView)> {
    let info = spec.create_info(job.gpu)?;
    let range =
        vk::ImageSubresourceRange::default().aspect_mask(spec.aspect()).level_count(1).layer_count(info.array_layers);
    // SAFETY: see `Job`.
    unsafe {
        let handle = job.own(job.create_image(&info, None)?, ash::Device::destroy_image);
        let memory = allocate(job, job.get_image_memory_requirements(handle), MemoryPropertyFlags::empty(), false)?;
        job.bind_image_memory(handle, memory, 0)?;
        let view = vk::ImageViewCreateInfo::default().image(handle).view_type(spec.view_type).format(info.format);
        let view = job.create_image_view(&view.subresource_range(range), None)?;
        let to_general = vk::ImageMemoryBarrier::default()
            .image(handle)
            .subresource_range(range)
            .new_layout(ImageLayout::GENERAL)
            .dst_access_mask(vk::AccessFlags::TRANSFER_WRITE);
        let (before, after) = (vk::PipelineStageFlags::TOP_OF_PIPE, vk::PipelineStageFlags::TRANSFER);
        job.cmd_pipeline_barrier(commands, before, after, Default::default(), &[], &[], &[to_general]);
        Ok((handle, job.own(view, ash::Device::destroy_image_view)))
    }
}

impl ImageSpec {
    fn aspect(&self) -> vk::ImageAspectFlags {
        if self.format == Format::DEPTH { vk::ImageAspectFlags::DEPTH } else { vk::ImageAspectFlags::COLOR }
    }

    /// Fails if the device has no such image.
    pub(super) fn create_info(&self, gpu: &Gpu) -> Result<vk::ImageCreateInfo<'static>> {
        use vk::{ImageCreateFlags as Flags, ImageType as Type, ImageViewType as View};
        let [width, height, third] = self.size;
        let (ty, flags) = match self.view_type {
            View::TYPE_1D | View::TYPE_1D_ARRAY => (Type::TYPE_1D, Flags::empty()),
            View::TYPE_3D => (Type::TYPE_3D, Flags::empty()),
            View::CUBE | View::CUBE_ARRAY => (Type::TYPE_2D, Flags::CUBE_COMPATIBLE),
            _ => (Type::TYPE_2D, Flags::empty()),
        };
        let (depth, layers) = if ty == Type::TYPE_3D { (third, 1) } else { (1, third) };
        let usage = self.usage | vk::ImageUsageFlags::TRANSFER_SRC | vk::ImageUsageFlags::TRANSFER_DST;
        let (format, tiling) = (vulkan_format(self.format), vk::ImageTiling::OPTIMAL);
        // SAFETY: the handle came from this instance.
        let most = unsafe {
            gpu.instance.vk.get_physical_device_image_format_properties(gpu.handle, format, ty, tiling, usage, flags)
        };
        let fits = |vk::ImageFormatProperties { max_extent: most, max_array_layers, sample_counts, .. }| {
            width <= most.width
                && height <= most.height
                && depth <= most.depth
                && layers <= max_array_layers
                && sample_counts.contains(self.samples)
        };
        if !most.is_ok_and(fits) {
            return unsupported(format!("a {:?} image of {format:?} and size {:?}", self.usage, self.size));
        }
        Ok(vk::ImageCreateInfo::default()
            .flags(flags)
            .image_type(ty)
            .format(format)
            .extent(vk::Extent3D { width, height, depth })
            .mip_levels(1)
            .array_layers(layers)
            .samples(self.samples)
            .tiling(tiling)
            .usage(usage))
    }
}
