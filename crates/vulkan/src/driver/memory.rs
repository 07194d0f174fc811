//! Buffers and images, and the way of their bytes to the device and back.

use std::sync::LazyLock;

use ash::vk::{self, ImageLayout, MemoryPropertyFlags};
use pipeline::inputs::Pointer;
use pipeline::interface::{Encoding, Format};
use pipeline::scene::{Shape, Texels};

use super::device::Job;
use super::{Gpu, Result, unsupported};

pub(super) fn vulkan_format(format: Format) -> vk::Format {
    static NAMES: LazyLock<Vec<String>> = LazyLock::new(|| {
        (0..=vk::Format::D32_SFLOAT.as_raw()).map(|raw| format!("{:?}", vk::Format::from_raw(raw))).collect()
    });
    let name = format.to_string();
    let raw = NAMES.iter().position(|each| *each == name).expect("each of our formats is one of Vulkan 1.0");
    vk::Format::from_raw(raw as i32)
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

/// A buffer that the host has mapped. The host touches it only while the device has no work.
#[derive(Clone, Copy)]
pub(super) struct Buffer<'a> {
    pub handle: vk::Buffer,
    /// Where its bytes start in `handle`.
    pub start: u64,
    pub bytes: usize,
    /// That of its first byte, or zero if its usage gives it none.
    pub address: u64,
    mapped: *mut u8,
    _job: &'a Job<'a>,
}

impl<'a> Buffer<'a> {
    pub fn new(job: &'a Job, content: &[u8], usage: vk::BufferUsageFlags) -> Result<Buffer<'a>> {
        let has_address = usage.contains(vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS);
        let alignment = u64::from(Pointer::ALIGNMENT);
        // SAFETY: see `Job`. The mapping is as long as the buffer, which has room for `start`.
        unsafe {
            let size = content.len() as u64 + if has_address { alignment } else { 0 };
            let info = vk::BufferCreateInfo::default().size(size).usage(usage);
            let handle = job.own(job.create_buffer(&info, None)?, ash::Device::destroy_buffer);
            let flags = MemoryPropertyFlags::HOST_VISIBLE | MemoryPropertyFlags::HOST_COHERENT;
            let memory = allocate(job, job.get_buffer_memory_requirements(handle), flags, has_address)?;
            job.bind_buffer_memory(handle, memory, 0)?;
            let base = if has_address { address_of(job, handle) } else { 0 };
            // The base is aligned as the buffer's uses demand, so this is a valid offset for each of them.
            let start = base.next_multiple_of(alignment) - base;
            let mapped =
                job.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default())?.cast::<u8>().add(start as usize);
            let buffer = Buffer { handle, start, bytes: content.len(), address: base + start, mapped, _job: job };
            buffer.write(0, content);
            Ok(buffer)
        }
    }

    pub fn write(&self, offset: usize, bytes: &[u8]) {
        // SAFETY: the memory stays mapped until the job ends, and nothing else refers to it now.
        let all = unsafe { std::slice::from_raw_parts_mut(self.mapped, self.bytes) };
        all[offset..][..bytes.len()].copy_from_slice(bytes);
    }

    pub fn read(&self) -> Vec<u8> {
        // SAFETY: the memory stays mapped until the job ends.
        unsafe { std::slice::from_raw_parts(self.mapped, self.bytes) }.to_vec()
    }
}

fn address_of(job: &Job, buffer: vk::Buffer) -> u64 {
    let info = vk::BufferDeviceAddressInfo::default().buffer(buffer);
    // SAFETY: see `Job`. The device has buffer addresses, which before Vulkan 1.2 come from the extension.
    unsafe {
        match job.gpu.minor {
            2.. => job.get_buffer_device_address(&info),
            _ => {
                ash::khr::buffer_device_address::Device::new(&job.gpu.instance.vk, job).get_buffer_device_address(&info)
            }
        }
    }
}

#[derive(PartialEq)]
pub(super) struct ImageSpec {
    pub texels: Texels,
    pub usage: vk::ImageUsageFlags,
    pub is_cube: bool,
    pub samples: vk::SampleCountFlags,
}

impl ImageSpec {
    pub fn new(texels: Texels, usage: vk::ImageUsageFlags) -> ImageSpec {
        ImageSpec { texels, usage, is_cube: false, samples: vk::SampleCountFlags::TYPE_1 }
    }

    /// Fails if the device has no such image.
    pub fn create_info(&self, gpu: &Gpu) -> Result<vk::ImageCreateInfo<'static>> {
        let Texels { shape, format, size: size @ [width, height, third] } = self.texels;
        let (ty, depth, layers) = match shape {
            Shape::D1 => (vk::ImageType::TYPE_1D, 1, third),
            Shape::D3 => (vk::ImageType::TYPE_3D, third, 1),
            Shape::D2 | Shape::Buffer => (vk::ImageType::TYPE_2D, 1, third),
        };
        let flags = if self.is_cube { vk::ImageCreateFlags::CUBE_COMPATIBLE } else { Default::default() };
        let usage = self.usage | vk::ImageUsageFlags::TRANSFER_SRC | vk::ImageUsageFlags::TRANSFER_DST;
        let (format, tiling) = (vulkan_format(format), vk::ImageTiling::OPTIMAL);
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
            return unsupported(format!("a {:?} image of {format:?} and size {size:?}", self.usage));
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

/// An image that stays in the general layout.
#[derive(Clone, Copy)]
pub(super) struct Image {
    handle: vk::Image,
    format: vk::Format,
    range: vk::ImageSubresourceRange,
    whole: vk::BufferImageCopy,
}

impl Image {
    /// Its texels are undefined. Records the command that takes it to the general layout.
    pub fn blank(job: &Job, commands: vk::CommandBuffer, spec: &ImageSpec) -> Result<Image> {
        let info = spec.create_info(job.gpu)?;
        let is_depth = spec.texels.format.encoding == Encoding::Depth;
        let aspect = if is_depth { vk::ImageAspectFlags::DEPTH } else { vk::ImageAspectFlags::COLOR };
        let range =
            vk::ImageSubresourceRange::default().aspect_mask(aspect).level_count(1).layer_count(info.array_layers);
        let layers = vk::ImageSubresourceLayers::default().aspect_mask(aspect).layer_count(info.array_layers);
        let whole = vk::BufferImageCopy::default().image_subresource(layers).image_extent(info.extent);
        // SAFETY: see `Job`.
        unsafe {
            let handle = job.own(job.create_image(&info, None)?, ash::Device::destroy_image);
            let memory = allocate(job, job.get_image_memory_requirements(handle), MemoryPropertyFlags::empty(), false)?;
            job.bind_image_memory(handle, memory, 0)?;
            let to_general = vk::ImageMemoryBarrier::default()
                .image(handle)
                .subresource_range(range)
                .new_layout(ImageLayout::GENERAL)
                .dst_access_mask(vk::AccessFlags::TRANSFER_WRITE);
            let (before, after) = (vk::PipelineStageFlags::TOP_OF_PIPE, vk::PipelineStageFlags::TRANSFER);
            job.cmd_pipeline_barrier(commands, before, after, Default::default(), &[], &[], &[to_general]);
            Ok(Image { handle, format: info.format, range, whole })
        }
    }

    /// Of all its layers.
    pub fn view(&self, job: &Job, ty: vk::ImageViewType) -> Result<vk::ImageView> {
        let info = vk::ImageViewCreateInfo::default().image(self.handle).view_type(ty).format(self.format);
        // SAFETY: see `Job`.
        let view = unsafe { job.create_image_view(&info.subresource_range(self.range), None)? };
        Ok(job.own(view, ash::Device::destroy_image_view))
    }

    /// Records the copy from a buffer that has all its texels.
    pub fn upload(&self, job: &Job, commands: vk::CommandBuffer, from: &Buffer) {
        // SAFETY: see `Job`.
        unsafe {
            job.cmd_copy_buffer_to_image(commands, from.handle, self.handle, ImageLayout::GENERAL, &[self.whole])
        };
    }

    pub fn download(&self, job: &Job, commands: vk::CommandBuffer, to: &Buffer) {
        // SAFETY: see `Job`.
        unsafe { job.cmd_copy_image_to_buffer(commands, self.handle, ImageLayout::GENERAL, to.handle, &[self.whole]) };
    }
}
