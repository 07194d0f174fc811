//! Builds a pipeline from its stages. Nothing here allocates memory or records a command.

mod given;
mod graphics;
mod layout;
mod pass;
mod rays;
mod shader;
mod vertices;

use ash::vk;
use spirv::ExecutionModel;

use super::Result;
use super::device::Job;
use super::plan::Plan;
use crate::protocol::Failure;
pub(super) use layout::Layout;
pub(super) use pass::{Attachments, Pass};
use shader::Shader;
pub(super) use vertices::VertexInput;

/// `VK_PIPELINE_CREATE_2_DESCRIPTOR_HEAP_BIT_EXT`, which is newer than our bindings.
const DESCRIPTOR_HEAP: vk::PipelineCreateFlags2KHR = vk::PipelineCreateFlags2KHR::from_raw(1 << 36);

pub(super) fn stage_flag(model: ExecutionModel) -> vk::ShaderStageFlags {
    let known = pipeline::STAGES.iter().find(|(each, ..)| *each == model);
    vk::ShaderStageFlags::from_raw(known.map_or(0, |&(.., bit)| bit))
}

pub(super) struct Pipeline {
    pub handle: vk::Pipeline,
    pub point: vk::PipelineBindPoint,
    pub layout: Layout,
    /// For a graphics pipeline.
    pub pass: Option<Pass>,
}

impl Pipeline {
    /// This is where the driver first sees the shaders.
    pub(super) fn new(job: &Job, plan: &Plan, layout: Layout) -> Result<Pipeline> {
        let point = plan.bind_point();
        let pass = plan.state.as_ref().map(|state| Pass::new(job, state)).transpose()?;
        let shaders = plan.stages.iter().map(|stage| Shader::new(job, stage)).collect::<Result<Vec<_>>>()?;
        let mut details: Vec<_> = shaders.iter().map(Shader::details).collect();
        let shaders: Vec<_> = shaders.iter().zip(&mut details).map(|(shader, details)| shader.info(details)).collect();
        let mut flags = vk::PipelineCreateFlags2CreateInfoKHR::default().flags(DESCRIPTOR_HEAP);
        let flags = plan.uses_heaps().then_some(&mut flags);
        let common = Common { shaders: &shaders, layout: layout.handle, flags };
        let handle = match (plan.state.as_ref().zip(pass.as_ref()), point) {
            (Some((state, pass)), _) => graphics::build(job, common, state, pass)?,
            (None, vk::PipelineBindPoint::COMPUTE) => compute(job, common)?,
            (None, _) => rays::build(job, common)?,
        };
        Ok(Pipeline { handle: job.own(handle, ash::Device::destroy_pipeline), point, layout, pass })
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

fn compute(job: &Job, Common { shaders, layout, flags }: Common) -> Result<vk::Pipeline> {
    let info = vk::ComputePipelineCreateInfo::default().stage(shaders[0]).layout(layout);
    let info = flags.map_or(info, |flags| info.push_next(flags));
    // SAFETY: see `Job`.
    let pipelines = unsafe { job.create_compute_pipelines(vk::PipelineCache::null(), &[info], None) };
    Ok(pipelines.map_err(|(_, result)| rejected("vkCreateComputePipelines", result))?[0])
}
