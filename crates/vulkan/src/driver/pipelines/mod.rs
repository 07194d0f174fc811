//! Builds a pipeline from its stages. Nothing here allocates memory or records a command.

mod graphics;
mod layout;
mod pass;
mod rays;

use std::ffi::CString;

use ash::vk;
use pipeline::{Interface, Stage, Stages};
use spirv::{Capability, ExecutionModel};

use super::Result;
use super::device::Job;
use super::needs::wants_full_subgroups;
use crate::protocol::Failure;
pub(super) use graphics::{Attribute, VERTEX_BYTES, attributes};
pub(super) use layout::Layout;
pub(super) use pass::{Attachment, Pass};

/// `VK_PIPELINE_CREATE_2_DESCRIPTOR_HEAP_BIT_EXT`, which is newer than our bindings.
const DESCRIPTOR_HEAP: vk::PipelineCreateFlags2KHR = vk::PipelineCreateFlags2KHR::from_raw(1 << 36);

pub(super) fn stage_flag(model: ExecutionModel) -> vk::ShaderStageFlags {
    use {ExecutionModel::*, vk::ShaderStageFlags as Flags};
    match model {
        GLCompute => Flags::COMPUTE,
        Vertex => Flags::VERTEX,
        TessellationControl => Flags::TESSELLATION_CONTROL,
        TessellationEvaluation => Flags::TESSELLATION_EVALUATION,
        Geometry => Flags::GEOMETRY,
        Fragment => Flags::FRAGMENT,
        TaskEXT => Flags::TASK_EXT,
        MeshEXT => Flags::MESH_EXT,
        RayGenerationKHR => Flags::RAYGEN_KHR,
        IntersectionKHR => Flags::INTERSECTION_KHR,
        AnyHitKHR => Flags::ANY_HIT_KHR,
        ClosestHitKHR => Flags::CLOSEST_HIT_KHR,
        MissKHR => Flags::MISS_KHR,
        CallableKHR => Flags::CALLABLE_KHR,
        // No `Stages` has one of these.
        Kernel | TaskNV | MeshNV => Flags::empty(),
    }
}

pub(super) fn bind_point(stages: &Stages) -> vk::PipelineBindPoint {
    match stages.all()[0].interface().stage {
        ExecutionModel::GLCompute => vk::PipelineBindPoint::COMPUTE,
        ExecutionModel::RayGenerationKHR => vk::PipelineBindPoint::RAY_TRACING_KHR,
        _ => vk::PipelineBindPoint::GRAPHICS,
    }
}

/// Whether the shader takes its descriptors from heaps. Its pipeline then has no layout.
pub(super) fn uses_heaps(interface: &Interface) -> bool {
    interface.capabilities.contains(&Capability::DescriptorHeapEXT)
}

pub(super) struct Pipeline {
    pub handle: vk::Pipeline,
    pub point: vk::PipelineBindPoint,
    pub layout: Layout,
    /// For a graphics pipeline.
    pub pass: Option<Pass>,
}

impl Pipeline {
    /// The fixed state comes first, so that the driver never sees a shader for which that is unsupported.
    pub(super) fn new(job: &Job, stages: &Stages, layout: Layout, extent: vk::Extent2D) -> Result<Pipeline> {
        let point = bind_point(stages);
        let state = stages.find(ExecutionModel::Fragment).map(|fragment| -> Result<_> {
            Ok((Pass::new(job, fragment.interface(), extent)?, graphics::vertex_input(job.gpu, stages)?))
        });
        let state = state.transpose()?;
        let shaders = stages.all().iter().map(|stage| Shader::new(job, stage)).collect::<Result<Vec<_>>>()?;
        let shaders: Vec<_> = shaders.iter().map(Shader::info).collect();
        let mut flags = vk::PipelineCreateFlags2CreateInfoKHR::default().flags(DESCRIPTOR_HEAP);
        let flags = uses_heaps(stages.subject().interface()).then_some(&mut flags);
        let common = Common { shaders: &shaders, layout: layout.handle, flags };
        let handle = match (&state, point) {
            (Some((pass, attributes)), _) => graphics::build(job, common, stages.primitive, pass, attributes)?,
            (None, vk::PipelineBindPoint::COMPUTE) => compute(job, common)?,
            (None, _) => rays::build(job, common)?,
        };
        let handle = job.own(handle, ash::Device::destroy_pipeline);
        Ok(Pipeline { handle, point, layout, pass: state.map(|(pass, _)| pass) })
    }
}

/// What every kind of pipeline is made from.
struct Common<'a> {
    shaders: &'a [vk::PipelineShaderStageCreateInfo<'a>],
    layout: vk::PipelineLayout,
    flags: Option<&'a mut vk::PipelineCreateFlags2CreateInfoKHR<'static>>,
}

fn rejected(call: &str, result: vk::Result) -> Failure {
    match result {
        vk::Result::ERROR_DEVICE_LOST => Failure::DeviceLost,
        _ => Failure::Rejected(format!("{call} gave VK_{result:?}")),
    }
}

struct Shader<'a> {
    module: vk::ShaderModule,
    entry: CString,
    interface: &'a Interface,
}

impl<'a> Shader<'a> {
    fn new(job: &Job, stage: &'a Stage) -> Result<Shader<'a>> {
        let (info, interface) = (vk::ShaderModuleCreateInfo::default().code(stage.words()), stage.interface());
        // SAFETY: see `Job`. What the driver does with the words is what this process is there to find out.
        let module = unsafe { job.create_shader_module(&info, None) };
        let module = module.map_err(|result| rejected("vkCreateShaderModule", result))?;
        Ok(Shader {
            module: job.own(module, ash::Device::destroy_shader_module),
            entry: CString::new(&*interface.entry_name).expect("a literal string ends at its first NUL"),
            interface,
        })
    }

    fn info(&self) -> vk::PipelineShaderStageCreateInfo<'_> {
        let info = vk::PipelineShaderStageCreateInfo::default().module(self.module).name(&self.entry);
        let info = info.stage(stage_flag(self.interface.stage));
        match wants_full_subgroups(self.interface) {
            true => info.flags(vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS),
            false => info,
        }
    }
}

fn compute(job: &Job, Common { shaders, layout, flags }: Common) -> Result<vk::Pipeline> {
    let info = vk::ComputePipelineCreateInfo::default().stage(shaders[0]).layout(layout);
    let info = flags.map_or(info, |flags| info.push_next(flags));
    // SAFETY: see `Job`.
    let pipelines = unsafe { job.create_compute_pipelines(vk::PipelineCache::null(), &[info], None) };
    Ok(pipelines.map_err(|(_, result)| rejected("vkCreateComputePipelines", result))?[0])
}
