//! Has a driver that generates code at the first draw or dispatch do so, with a command that runs no invocation.
//!
//! Vulkan does not promise that a vertex of an incomplete primitive goes unshaded, so this is done only on drivers
//! whose source shows it. Any other is taken to generate its code with the pipeline.

use ash::vk;
use pipeline::scene::Topology;

use super::device::Job;
use super::memory::{Buffer, Image};
use super::pipelines::Pipeline;
use super::plan::{Plan, State};
use super::registry::{Enable, Feature};
use super::{Gpu, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Rehearsal {
    NoWorkgroups,
    NoMeshWorkgroups,
    NoRays,
    /// Too few for a primitive.
    OneVertex,
    /// The stage before a fragment shader makes a triangle of no area.
    Triangle,
}

impl Rehearsal {
    /// `None` if there is nothing left for the driver to do, or no safe way to have it done. The plan `is_idle` if it
    /// has only a fragment shader, and the stage that is made for that.
    pub(super) fn plan(gpu: &Gpu, plan: &Plan, is_idle: bool) -> Option<Rehearsal> {
        let topology = plan.state.as_ref().and_then(State::topology);
        let rehearsal = match (&*gpu.info.driver_name, plan.bind_point(), topology) {
            _ if plan.uses_heaps() => return None,
            // It compiles all bound stages, and only then looks at how much work there is. But it skips a draw of no
            // vertices, and one vertex is already a whole point, or a patch of one.
            ("llvmpipe", vk::PipelineBindPoint::COMPUTE, _) => Rehearsal::NoWorkgroups,
            ("llvmpipe", vk::PipelineBindPoint::RAY_TRACING_KHR, _) => Rehearsal::NoRays,
            ("llvmpipe", _, None) => Rehearsal::NoMeshWorkgroups,
            ("llvmpipe", _, Some(topology)) if topology.vertices() > 1 => Rehearsal::OneVertex,
            // It compiles a compute shader with the pipeline, and skips a draw of no primitives.
            ("SwiftShader driver", _, Some(Topology::TriangleList)) if is_idle => Rehearsal::Triangle,
            _ => return None,
        };
        rehearsal.features().all(|feature| gpu.offers(Enable::Feature(feature))).then_some(rehearsal)
    }

    /// With the first, a descriptor that no invocation reads need not be written.
    pub(super) fn features(self) -> impl Iterator<Item = Feature> {
        let for_table = (self == Rehearsal::NoRays).then_some(feature!(bufferDeviceAddress));
        [feature!(descriptorBindingPartiallyBound)].into_iter().chain(for_table)
    }

    pub(super) fn perform(self, job: &Job, plan: &Plan, pipeline: &Pipeline) -> Result<()> {
        let (commands, sets) = (job.begin()?, pipeline.layout.allocate(job)?);
        pipeline.bind(job, commands, &sets, &[]);
        if let Some(vertices) = plan.vertices() {
            let zeros = Buffer::new(job, &vec![0; vertices.first_vertex_bytes()], vk::BufferUsageFlags::VERTEX_BUFFER)?;
            vertices.bind(job, commands, |_| zeros);
        }
        let generation = (self == Rehearsal::NoRays).then(|| generation_table(job, pipeline)).transpose()?;
        let instance = &job.gpu.instance.vk;
        // SAFETY: see `Job`. The device has the extension of each stage in the pipeline.
        let record = || unsafe {
            match self {
                Rehearsal::NoWorkgroups => job.cmd_dispatch(commands, 0, 0, 0),
                Rehearsal::OneVertex => job.cmd_draw(commands, 1, 1, 0, 0),
                Rehearsal::Triangle => job.cmd_draw(commands, 3, 1, 0, 0),
                Rehearsal::NoMeshWorkgroups => {
                    ash::ext::mesh_shader::Device::new(instance, job).cmd_draw_mesh_tasks(commands, 0, 0, 0);
                }
                Rehearsal::NoRays => {
                    let (functions, none) =
                        (ash::khr::ray_tracing_pipeline::Device::new(instance, job), Default::default());
                    functions.cmd_trace_rays(commands, &generation.unwrap_or(none), &none, &none, &none, 0, 0, 0);
                }
            }
        };
        match pipeline.pass.as_ref().zip(plan.state.as_ref()) {
            None => record(),
            Some((pass, state)) => {
                let images = state.attachments.all.iter().map(|each| Image::blank(job, commands, &each.image));
                let views = images.map(|image| image?.view(job, vk::ImageViewType::TYPE_2D));
                let views = views.collect::<Result<Vec<_>>>()?;
                job.barrier(commands);
                pass.record(job, commands, &views, record)?;
            }
        }
        job.submit(commands)
    }
}

/// A shader binding table with the pipeline's first group.
fn generation_table(job: &Job, pipeline: &Pipeline) -> Result<vk::StridedDeviceAddressRegionKHR> {
    let has: vk::PhysicalDeviceRayTracingPipelinePropertiesKHR = job.gpu.properties();
    let (size, alignment) = (has.shader_group_handle_size as usize, u64::from(has.shader_group_base_alignment));
    let stride = u64::from(has.shader_group_handle_size.next_multiple_of(has.shader_group_handle_alignment));
    let usage = vk::BufferUsageFlags::SHADER_BINDING_TABLE_KHR | vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS;
    let buffer = Buffer::new(job, &vec![0; (alignment + stride) as usize], usage)?;
    let functions = ash::khr::ray_tracing_pipeline::Device::new(&job.gpu.instance.vk, job);
    // SAFETY: see `Job`. The device has the extension.
    let handle = unsafe { functions.get_ray_tracing_shader_group_handles(pipeline.handle, 0, 1, size)? };
    let device_address = buffer.address.next_multiple_of(alignment);
    buffer.write((device_address - buffer.address) as usize, &handle);
    Ok(vk::StridedDeviceAddressRegionKHR { device_address, stride, size: stride })
}
