//! A scene's buffers and images on the device.

use std::collections::BTreeMap;

use ash::vk::{self, BufferUsageFlags, DescriptorType as Type, ImageUsageFlags};
use pipeline::interface::{Format, Order};
use pipeline::scene::{Command, Pointer, Resource, ResourceId, Shape};
use pipeline::{Outputs, Place, Scene};
use spirv::Dim;

use super::descriptors::bound;
use super::device::{Job, Queue};
use super::memory::{Buffer, Image, ImageSpec, vulkan_format};
use super::plan::Plan;
use super::{Result, unsupported, within};
use crate::protocol::words;

/// Only those that a command or a pointer reaches are made.
pub(super) struct Resources<'a> {
    job: &'a Job<'a>,
    scene: &'a Scene,
    /// An image's is the one that its texels pass through.
    buffers: BTreeMap<ResourceId, Buffer<'a>>,
    images: BTreeMap<ResourceId, Image>,
}

/// What a resource is used for. Only the flags of its own kind count.
#[derive(Default)]
struct Usage {
    buffer: BufferUsageFlags,
    image: ImageUsageFlags,
    is_cube: bool,
}

impl<'a> Resources<'a> {
    pub fn new(job: &'a Job, queue: &mut Queue, scene: &'a Scene, plans: &[Plan]) -> Result<Resources<'a>> {
        let mut this = Resources { job, scene, buffers: BTreeMap::new(), images: BTreeMap::new() };
        let (usages, commands) = (usages(scene, plans), queue.next()?);
        let allocations = usages.len() + usages.keys().filter(|id| scene[**id].texels.is_some()).count();
        within("maxMemoryAllocationCount", allocations as u64, job.gpu.limits.max_memory_allocation_count)?;
        for (id, usage) in usages {
            let transfer = BufferUsageFlags::TRANSFER_SRC | BufferUsageFlags::TRANSFER_DST;
            let image = match scene[id].texels {
                None => None,
                Some(texels) if texels.shape == Shape::Buffer => {
                    check_texel_buffer(job, texels.format, usage.buffer).map(|()| None)?
                }
                Some(texels) => {
                    let spec = ImageSpec { is_cube: usage.is_cube, ..ImageSpec::new(texels, usage.image) };
                    Some(Image::blank(job, commands, &spec)?)
                }
            };
            let usage = if image.is_some() { transfer } else { transfer | usage.buffer };
            let buffer = Buffer::new(job, &bytes(&scene[id], &scene[id].words), usage)?;
            image.iter().for_each(|image| image.upload(job, commands, &buffer));
            this.images.extend(image.map(|image| (id, image)));
            this.buffers.insert(id, buffer);
        }
        for (id, buffer) in &this.buffers {
            for pointer in &scene[*id].pointers {
                buffer.write(4 * pointer.word as usize, &this.address(pointer).to_le_bytes());
            }
        }
        Ok(this)
    }

    pub fn buffer(&self, id: ResourceId) -> Buffer<'a> {
        self.buffers[&id]
    }

    pub fn view(&self, id: ResourceId, ty: vk::ImageViewType) -> Result<vk::ImageView> {
        self.images[&id].view(self.job, ty)
    }

    pub fn address(&self, pointer: &Pointer) -> u64 {
        self.buffers[&pointer.to].address + u64::from(pointer.offset)
    }

    /// What it holds after the commands so far.
    pub fn read(&self, queue: &mut Queue, id: ResourceId) -> Result<Vec<u8>> {
        self.download(queue, [id])?;
        Ok(self.buffers[&id].read())
    }

    /// Changes some bytes of a buffer, or all of an image's, after the commands so far.
    pub fn write(&self, queue: &mut Queue, id: ResourceId, offset: usize, bytes: &[u8]) -> Result<()> {
        queue.finish()?;
        self.buffers[&id].write(offset, bytes);
        if let Some(image) = self.images.get(&id) {
            image.upload(self.job, queue.next()?, &self.buffers[&id]);
        }
        Ok(())
    }

    /// A copy keeps the bits, where Vulkan's clear would convert them.
    pub fn clear(&self, queue: &mut Queue, id: ResourceId, texel: [u32; 4]) -> Result<()> {
        let channels = self.scene[id].texels.map_or(1, |texels| texels.format.channels);
        self.write(queue, id, 0, &bytes(&self.scene[id], &texel[..channels as usize]))
    }

    /// The words of these resources at the end.
    pub fn outputs(&self, queue: &mut Queue, ids: &[ResourceId]) -> Result<Outputs> {
        self.download(queue, ids.iter().copied())?;
        let content = |id: &ResourceId| match (self.buffers.get(id), self.scene[*id].texels) {
            (None, _) => self.scene[*id].content().collect(),
            (Some(buffer), Some(texels)) if !is_words(texels.format) => texels.format.unpack(&buffer.read()),
            (Some(buffer), _) => words(&buffer.read()),
        };
        Ok(ids.iter().map(|id| (Place::Resource(*id), content(id))).collect())
    }

    fn download(&self, queue: &mut Queue, ids: impl IntoIterator<Item = ResourceId>) -> Result<()> {
        for id in ids {
            let Some(image) = self.images.get(&id) else { continue };
            image.download(self.job, queue.next()?, &self.buffers[&id]);
        }
        queue.finish()
    }
}

/// Whether each channel lies in memory as the word that it is given as.
fn is_words(format: Format) -> bool {
    format.bits == 32 && format.order == Order::Rgba
}

/// All the bytes of a resource that has these words, over and over.
fn bytes(resource: &Resource, words: &[u32]) -> Vec<u8> {
    let once = match resource.texels {
        Some(texels) if !is_words(texels.format) => texels.format.pack(words),
        _ => bytemuck::cast_slice(words).to_vec(),
    };
    let (needed, given) = (resource.word_count(), words.len() as u64);
    let mut all = once.repeat(needed.div_ceil(given) as usize);
    all.truncate((once.len() as u64 * needed / given) as usize);
    all
}

fn check_texel_buffer(job: &Job, format: Format, usage: BufferUsageFlags) -> Result<()> {
    let offered = job.gpu.format_properties(vulkan_format(format)).buffer_features;
    let kinds = [
        (BufferUsageFlags::STORAGE_TEXEL_BUFFER, vk::FormatFeatureFlags::STORAGE_TEXEL_BUFFER),
        (BufferUsageFlags::UNIFORM_TEXEL_BUFFER, vk::FormatFeatureFlags::UNIFORM_TEXEL_BUFFER),
    ];
    let lack = kinds.into_iter().find(|&(kind, needed)| usage.contains(kind) && !offered.contains(needed));
    lack.map_or(Ok(()), |(kind, _)| unsupported(format!("a {kind:?} of {format}")))
}

fn usages(scene: &Scene, plans: &[Plan]) -> BTreeMap<ResourceId, Usage> {
    let mut all = BTreeMap::<ResourceId, Usage>::new();
    for plan in plans {
        for binding in &plan.bindings {
            for id in (0..binding.count).filter_map(|element| bound(plan.pipeline, binding, element).0) {
                let usage = all.entry(id).or_default();
                usage.is_cube |= binding.image.is_some_and(|image| image.dim == Dim::DimCube);
                match binding.ty() {
                    Type::UNIFORM_BUFFER => usage.buffer |= BufferUsageFlags::UNIFORM_BUFFER,
                    Type::STORAGE_BUFFER => usage.buffer |= BufferUsageFlags::STORAGE_BUFFER,
                    Type::UNIFORM_TEXEL_BUFFER => usage.buffer |= BufferUsageFlags::UNIFORM_TEXEL_BUFFER,
                    Type::STORAGE_TEXEL_BUFFER => usage.buffer |= BufferUsageFlags::STORAGE_TEXEL_BUFFER,
                    Type::STORAGE_IMAGE => usage.image |= ImageUsageFlags::STORAGE,
                    Type::INPUT_ATTACHMENT => usage.image |= ImageUsageFlags::INPUT_ATTACHMENT,
                    _ => usage.image |= ImageUsageFlags::SAMPLED,
                }
            }
        }
        let Some(state) = &plan.state else { continue };
        for (id, attachment) in state.attachments.all.iter().filter_map(|each| Some((each.resource?, each))) {
            all.entry(id).or_default().image |= attachment.image.usage;
        }
        for id in state.vertices.iter().flat_map(|vertices| vertices.resources()) {
            all.entry(id).or_default().buffer |= BufferUsageFlags::VERTEX_BUFFER;
        }
    }
    let mut add = |id, usage| all.entry(id).or_default().buffer |= usage;
    let pointers = scene.resources.iter().flat_map(|resource| &resource.pointers);
    for pointer in pointers.chain(plans.iter().flat_map(|plan| &plan.pipeline.push_pointers)) {
        add(pointer.to, BufferUsageFlags::SHADER_DEVICE_ADDRESS);
    }
    for command in &scene.commands {
        match *command {
            Command::Dispatch { .. } => {}
            Command::Draw(draw) => draw.indices.into_iter().for_each(|id| add(id, BufferUsageFlags::INDEX_BUFFER)),
            Command::Clear { resource, .. } | Command::Write { resource, .. } => add(resource, Default::default()),
            Command::Copy { from, to } => [from, to].into_iter().for_each(|id| add(id, Default::default())),
        }
    }
    all
}
