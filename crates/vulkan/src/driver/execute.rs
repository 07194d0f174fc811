//! One request, from a module's words to its outputs.

use std::collections::BTreeMap;

use ash::vk;
use pipeline::interface::{DescriptorKind, Resource};
use pipeline::{Inputs, Interface, Place, Stage, Stages, TestCase};
use spirv::{Capability, ExecutionModel};

use super::bindings::{self, Binding, bindings, first_mixed};
use super::code::Code;
use super::device::Job;
use super::features::Enabled;
use super::needs::{self, Need};
use super::pipelines::{Layout, Pipeline, bind_point};
use super::registry::Enable;
use super::rehearsal::Rehearsal;
use super::resources::Resources;
use super::{Gpu, Result, support, unsupported};

type Places = Vec<(Place, Vec<u32>)>;

/// The framebuffer of a pipeline that is built and not run.
const IDLE_FRAMEBUFFER: vk::Extent2D = vk::Extent2D { width: 16, height: 16 };

impl Gpu {
    /// Builds the pipeline around `stage`. Unless it `rehearses`, it allocates no memory and records no command.
    pub(crate) fn build(&mut self, stage: &Stage, rehearses: bool) -> Result<()> {
        let stages = Stages::around(stage, None)?;
        let rehearsal = Rehearsal::plan(self, &stages).filter(|_| rehearses);
        let bindings = self.prepare(&stages, rehearsal.into_iter().flat_map(Rehearsal::features).map(Need::from))?;
        let job = Job::new(self);
        let flags = rehearsal.map(|_| vk::DescriptorBindingFlags::PARTIALLY_BOUND).unwrap_or_default();
        let layout = Layout::new(&job, stage.interface(), &bindings, flags)?;
        let pipeline = Pipeline::new(&job, &stages, layout, IDLE_FRAMEBUFFER)?;
        rehearsal.map_or(Ok(()), |rehearsal| rehearsal.perform(&job, &stages, &pipeline, &bindings))
    }

    pub(crate) fn run(&mut self, case: &TestCase) -> Result<Places> {
        let (interface, inputs) = (case.stage().interface(), &**case.inputs());
        check_runnable(interface)?;
        let stages = case.stages()?;
        // Vulkan 1.3 has these for some formats even without the feature, but only the feature promises ours.
        let for_formats = interface.capabilities.iter().filter_map(|capability| match capability {
            Capability::StorageImageReadWithoutFormat => Some(feature!(shaderStorageImageReadWithoutFormat).into()),
            Capability::StorageImageWriteWithoutFormat => Some(feature!(shaderStorageImageWriteWithoutFormat).into()),
            _ => None,
        });
        let bindings = self.prepare(&stages, for_formats)?;
        let job = &Job::new(self);
        let layout = Layout::new(job, interface, &bindings, Default::default())?;
        let extent = inputs.framebuffer.map_or(IDLE_FRAMEBUFFER, |[width, height]| vk::Extent2D { width, height });
        let pipeline = Pipeline::new(job, &stages, layout, extent)?;

        let (commands, sets) = (job.begin()?, pipeline.layout.allocate(job, &bindings)?);
        let mut resources = Resources::new(job, commands, inputs);
        resources.fill(&sets, &bindings)?;
        pipeline.bind(job, commands, &sets, &inputs.push_constants);
        if let Some(pass) = &pipeline.pass {
            let views = pass.attachments.iter().map(|each| resources.target(each)).collect::<Result<Vec<_>>>()?;
            // SAFETY: see `Job`.
            pass.record(job, commands, &views, || unsafe { job.cmd_draw(commands, 3, 1, 0, 0) })?;
        } else if let Some([x, y, z]) = inputs.dispatch {
            job.barrier(commands);
            // SAFETY: see `Job`.
            unsafe { job.cmd_dispatch(commands, x, y, z) };
        }
        let mut outputs = storage(interface, inputs);
        outputs.extend(resources.submit()?);
        Ok(outputs.into_iter().collect())
    }

    /// Makes [`Gpu::device`] one that takes the stages and meets `further` needs, and gives the subject's bindings.
    fn prepare(&mut self, stages: &Stages, further: impl Iterator<Item = Need>) -> Result<Vec<Binding>> {
        let mut codes: Vec<Code> = stages.all().iter().map(Code::new).collect();
        // What the subject lacks says more than what a stage that was made for it does.
        codes.sort_by_key(|code| !std::ptr::eq(code.stage, stages.subject()));
        let mut all = codes.iter().map(needs::of_stage).collect::<Result<Vec<_>>>()?.concat();
        all.extend(further.chain(needs::commonplace()));
        let bindings = bindings(stages.subject().interface())?;
        if let Some(mixed) = first_mixed(&bindings) {
            if !self.offers(Enable::Feature(feature!(mutableDescriptorType))) {
                return unsupported(mixed);
            }
            all.push(feature!(mutableDescriptorType).into());
        }
        let enabled = Enabled::meeting(self, &all)?;
        codes.iter().try_for_each(|code| support::check(self, code))?;
        bindings::check_limits(self, stages.subject().interface(), &bindings)?;
        self.enable(enabled)?;
        if bind_point(stages) == vk::PipelineBindPoint::GRAPHICS && !self.device().can_draw() {
            return unsupported("a queue for graphics work");
        }
        Ok(bindings)
    }
}

/// Fails if the shader takes something that [`Inputs`] do not give to a driver.
pub(super) fn check_runnable(interface: &Interface) -> Result<()> {
    use Capability::{
        DescriptorHeapEXT, FragmentBarycentricKHR, MeshShadingEXT, PhysicalStorageBufferAddresses, RayQueryKHR,
    };
    let refuse = |what: &dyn std::fmt::Display| unsupported(format!("running a shader with {what}"));
    if !matches!(interface.stage, ExecutionModel::GLCompute | ExecutionModel::Fragment) {
        return unsupported(format!("running the {:?} stage on Vulkan", interface.stage));
    }
    let unfed =
        [PhysicalStorageBufferAddresses, RayQueryKHR, DescriptorHeapEXT, FragmentBarycentricKHR, MeshShadingEXT];
    if let Some(capability) = interface.capabilities.iter().find(|each| unfed.contains(each)) {
        return refuse(&format!("the capability {capability:?}"));
    }
    for descriptor in interface.descriptors.iter().filter(|descriptor| descriptor.used) {
        let slot = descriptor.slot(0);
        match (&descriptor.resource, descriptor.kind, descriptor.image()) {
            (Resource::Unsupported(feature), ..) => return refuse(feature),
            (_, Some(DescriptorKind::InputAttachment(_)), _) => return refuse(&"input attachments"),
            (.., Some(image)) if image.multisampled => return refuse(&"multisampled images"),
            (.., Some(image)) if Some(image) != interface.image_at(slot) => {
                return refuse(&format!("variables of different types at {slot}"));
            }
            _ => {}
        }
    }
    first_mixed(&bindings(interface)?).map_or(Ok(()), |mixed| refuse(&mixed))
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
