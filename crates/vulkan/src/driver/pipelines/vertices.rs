//! Where a vertex shader's inputs come from.

use ash::vk::{self, VertexInputAttributeDescription, VertexInputBindingDescription};
use pipeline::scene::{self, Graphics, ResourceId};
use pipeline::{Interface, Scene};

use crate::driver::device::Job;
use crate::driver::memory::{Buffer, vulkan_format};
use crate::driver::{Gpu, Result, unsupported, within};

/// One of Vulkan's vertex bindings.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Stream {
    resource: ResourceId,
    stride: u32,
    per_instance: bool,
}

fn stream(&scene::Attribute { resource, stride, per_instance, .. }: &scene::Attribute) -> Stream {
    Stream { resource, stride, per_instance }
}

pub(in crate::driver) struct VertexInput {
    /// Only those that the shader takes.
    attributes: Vec<scene::Attribute>,
    streams: Vec<Stream>,
}

impl VertexInput {
    pub fn new(graphics: &Graphics, vertex: &Interface) -> VertexInput {
        let mut attributes = graphics.attributes.clone();
        attributes.retain(|each| vertex.inputs.iter().any(|input| input.location == each.location && !input.overflows));
        let mut streams: Vec<Stream> = attributes.iter().map(stream).collect();
        streams.sort();
        streams.dedup();
        VertexInput { attributes, streams }
    }

    pub fn resources(&self) -> impl Iterator<Item = ResourceId> {
        self.streams.iter().map(|stream| stream.resource)
    }

    pub fn check(&self, gpu: &Gpu) -> Result<()> {
        within("maxVertexInputBindings", self.streams.len() as u64, gpu.limits.max_vertex_input_bindings)?;
        for &scene::Attribute { location, format, offset, stride, .. } in &self.attributes {
            let offered = gpu.format_properties(vulkan_format(format)).buffer_features;
            if !offered.contains(vk::FormatFeatureFlags::VERTEX_BUFFER) {
                return unsupported(format!("a vertex attribute of {format}"));
            }
            within("maxVertexInputAttributeOffset", offset, gpu.limits.max_vertex_input_attribute_offset)?;
            within("maxVertexInputBindingStride", stride, gpu.limits.max_vertex_input_binding_stride)?;
            let alignment = format.alignment();
            if !(offset | stride).is_multiple_of(alignment) {
                return unsupported(format!(
                    "an attribute at location {location} that is not aligned to {alignment} bytes"
                ));
            }
            if offset + format.texel_bytes() > stride {
                gpu.check_portable(feature!(vertexAttributeAccessBeyondStride))?;
            }
            if gpu.has_extension(ash::khr::portability_subset::NAME) {
                let has: vk::PhysicalDevicePortabilitySubsetPropertiesKHR = gpu.properties();
                if stride == 0 || !stride.is_multiple_of(has.min_vertex_input_binding_stride_alignment) {
                    return unsupported(format!("a stride of {stride}, by minVertexInputBindingStrideAlignment"));
                }
            }
        }
        Ok(())
    }

    /// Fails unless the buffers have the vertex and the instance of these numbers. Robust access is off.
    pub fn check_reach(&self, scene: &Scene, vertex: u32, instance: u32) -> Result<()> {
        for attribute in &self.attributes {
            let (what, index) = if attribute.per_instance { ("instance", instance) } else { ("vertex", vertex) };
            let end = u64::from(index) * u64::from(attribute.stride)
                + u64::from(attribute.offset + attribute.format.texel_bytes());
            let buffer = &scene[attribute.resource];
            if end > 4 * buffer.word_count() {
                return unsupported(format!("a draw whose {what} {index} lies past the end of {:?}", buffer.name));
            }
        }
        Ok(())
    }

    /// How long a buffer is that can give each attribute of vertex 0.
    pub fn first_vertex_bytes(&self) -> usize {
        self.attributes.iter().map(|each| each.offset + each.format.texel_bytes()).max().unwrap_or(4) as usize
    }

    pub(super) fn descriptions(&self) -> (Vec<VertexInputBindingDescription>, Vec<VertexInputAttributeDescription>) {
        let (mut bindings, mut attributes) = (Vec::new(), Vec::new());
        for (binding, &own @ Stream { stride, per_instance, .. }) in (0..).zip(&self.streams) {
            let input_rate = if per_instance { vk::VertexInputRate::INSTANCE } else { vk::VertexInputRate::VERTEX };
            bindings.push(VertexInputBindingDescription { binding, stride, input_rate });
            for &scene::Attribute { location, format, offset, .. } in
                self.attributes.iter().filter(|it| stream(it) == own)
            {
                attributes.push(VertexInputAttributeDescription {
                    location,
                    binding,
                    format: vulkan_format(format),
                    offset,
                });
            }
        }
        (bindings, attributes)
    }

    pub fn bind<'a>(&self, job: &Job, commands: vk::CommandBuffer, buffer_of: impl Fn(ResourceId) -> Buffer<'a>) {
        for (binding, buffer) in (0..).zip(self.resources().map(buffer_of)) {
            // SAFETY: see `Job`.
            unsafe { job.cmd_bind_vertex_buffers(commands, binding, &[buffer.handle], &[buffer.start]) };
        }
    }
}
