//! One request, from a module's words to its outputs.

use std::collections::BTreeMap;

use ash::vk;
use pipeline::interface::{Format, Resource};
use pipeline::{Inputs, Interface, Place, Stage};
use spirv::ExecutionModel;

use super::bindings::{Binding, bindings};
use super::device::Job;
use super::memory::ImageSpec;
use super::pipelines::{self, Layout, Pass, Shader};
use super::resources::Resources;
use super::{Gpu, Result, support, unsupported, vertex};

type Places = Vec<(Place, Vec<u32>)>;

/// The framebuffer of a pipeline that is built and not run.
const IDLE_FRAMEBUFFER: [u32; 2] = [16, 16];

impl Gpu {
    /// Builds the pipeline and, given inputs that have passed [`Inputs::check`], runs it.
    pub(crate) fn execute(&mut self, words: &[u32], inputs: Option<&Inputs>) -> Result<Places> {
        let stage = Stage::new(words)?;
        let interface = stage.interface();
        if !matches!(interface.stage, ExecutionModel::GLCompute | ExecutionModel::Fragment) {
            return unsupported(format!("the {:?} stage on Vulkan", interface.stage));
        }
        let mut features = support::features(self, interface, words)?;
        let bindings = bindings(interface, &self.limits)?;
        let [width, height] = inputs.and_then(|inputs| inputs.framebuffer).unwrap_or(IDLE_FRAMEBUFFER);
        let mut vertex_stage = None;
        if interface.stage == ExecutionModel::Fragment {
            let vertex = Stage::new(&vertex::shader(&stage, inputs, [width, height])?)?;
            features.extend(support::features(self, vertex.interface(), vertex.words())?);
            vertex_stage = Some(vertex);
        }
        features.sort();
        features.dedup();
        self.enable(features)?;
        if vertex_stage.is_some() && !self.device().can_draw() {
            return unsupported("a queue for graphics work");
        }

        let job = Job::new(self);
        let layout = Layout::new(&job, interface, &bindings)?;
        let shader = Shader::new(&job, words, interface)?;
        let extent = vk::Extent2D { width, height };
        let (pipeline, pass) = match vertex_stage {
            None => (pipelines::compute(&job, &layout, &shader)?, None),
            Some(vertex) => {
                let (pass, vertex) =
                    (Pass::new(&job, interface)?, Shader::new(&job, vertex.words(), vertex.interface())?);
                (pipelines::graphics(&job, &layout, &pass, [&vertex, &shader], extent)?, Some(pass))
            }
        };
        let Some(inputs) = inputs else { return Ok(Vec::new()) };
        let work = Work { job: &job, interface, bindings: &bindings, layout, pipeline, pass, extent };
        let mut outputs = storage(interface, inputs);
        outputs.extend(work.run(inputs)?);
        Ok(outputs.into_iter().collect())
    }
}

/// The storage buffers and images as they start, which is how the unused ones end.
fn storage(interface: &Interface, inputs: &Inputs) -> BTreeMap<Place, Vec<u32>> {
    let slots = interface.descriptors.iter().flat_map(|each| each.slots().map(move |slot| (&each.resource, slot)));
    let content = |(resource, slot): (&Resource, _)| match *resource {
        Resource::StorageBuffer(_) => Some((Place::Buffer(slot), inputs.buffer(slot)?.words.clone())),
        Resource::Image(ty) if ty.storage => Some((Place::Image(slot), inputs.image(slot)?.words.clone())),
        _ => None,
    };
    slots.filter_map(content).collect()
}

struct Work<'a> {
    job: &'a Job<'a>,
    interface: &'a Interface,
    bindings: &'a [Binding],
    layout: Layout,
    pipeline: vk::Pipeline,
    /// `None` for a compute shader.
    pass: Option<Pass>,
    extent: vk::Extent2D,
}

impl Work<'_> {
    fn run(&self, inputs: &Inputs) -> Result<Places> {
        let (job, layout, commands) = (self.job, &self.layout, self.job.begin()?);
        let mut resources = Resources::new(job, commands, inputs);
        let point = if self.pass.is_some() { vk::PipelineBindPoint::GRAPHICS } else { vk::PipelineBindPoint::COMPUTE };
        let constants = ir::binary::bytes(&inputs.push_constants[..layout.push_constant_words]);
        // SAFETY: see `Job`.
        unsafe {
            job.cmd_bind_pipeline(commands, point, self.pipeline);
            if !self.bindings.is_empty() {
                let sets = resources.descriptor_sets(self.bindings, &layout.sets)?;
                job.cmd_bind_descriptor_sets(commands, point, layout.handle, 0, &sets, &[]);
            }
            if !constants.is_empty() {
                job.cmd_push_constants(commands, layout.handle, pipelines::stage(self.interface), 0, &constants);
            }
        }
        if let Some(pass) = &self.pass {
            self.draw(pass, commands, &mut resources)?;
        } else if let Some([x, y, z]) = inputs.dispatch {
            job.barrier(commands);
            // SAFETY: see `Job`.
            unsafe { job.cmd_dispatch(commands, x, y, z) };
        }
        resources.submit()
    }

    fn draw(&self, pass: &Pass, commands: vk::CommandBuffer, resources: &mut Resources) -> Result<()> {
        let (job, vk::Extent2D { width, height }) = (self.job, self.extent);
        let target = |&(place, format): &(Place, Format)| {
            let usage = match place {
                Place::Depth => vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT,
                _ => vk::ImageUsageFlags::COLOR_ATTACHMENT,
            };
            let view_type = vk::ImageViewType::TYPE_2D;
            resources.target(place, &ImageSpec { format, view_type, size: [width, height, 1], usage })
        };
        let views = pass.attachments.iter().map(target).collect::<Result<Vec<_>>>()?;
        let info = vk::FramebufferCreateInfo::default().render_pass(pass.handle).attachments(&views);
        job.barrier(commands);
        // SAFETY: see `Job`.
        unsafe {
            let framebuffer = job.create_framebuffer(&info.width(width).height(height).layers(1), None)?;
            let framebuffer = job.own(framebuffer, ash::Device::destroy_framebuffer);
            let begin = vk::RenderPassBeginInfo::default().render_pass(pass.handle).framebuffer(framebuffer);
            job.cmd_begin_render_pass(commands, &begin.render_area(self.extent.into()), vk::SubpassContents::INLINE);
            job.cmd_draw(commands, 3, 1, 0, 0);
            job.cmd_end_render_pass(commands);
        }
        Ok(())
    }
}
