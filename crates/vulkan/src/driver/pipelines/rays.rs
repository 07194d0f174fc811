//! Ray tracing pipelines.

use ash::vk::{self, RayTracingShaderGroupTypeKHR as Group, ShaderStageFlags as Stage};

use super::{Common, rejected};
use crate::driver::Result;
use crate::driver::device::Job;

/// Each shader is a group of its own, in the order of the stages.
pub(super) fn build(job: &Job, Common { shaders, layout, flags }: Common) -> Result<vk::Pipeline> {
    let empty = vk::RayTracingShaderGroupCreateInfoKHR::default()
        .general_shader(vk::SHADER_UNUSED_KHR)
        .closest_hit_shader(vk::SHADER_UNUSED_KHR)
        .any_hit_shader(vk::SHADER_UNUSED_KHR)
        .intersection_shader(vk::SHADER_UNUSED_KHR);
    let group = |(index, shader): (u32, &vk::PipelineShaderStageCreateInfo)| match shader.stage {
        Stage::CLOSEST_HIT_KHR => empty.ty(Group::TRIANGLES_HIT_GROUP).closest_hit_shader(index),
        Stage::ANY_HIT_KHR => empty.ty(Group::TRIANGLES_HIT_GROUP).any_hit_shader(index),
        Stage::INTERSECTION_KHR => empty.ty(Group::PROCEDURAL_HIT_GROUP).intersection_shader(index),
        _ => empty.ty(Group::GENERAL).general_shader(index),
    };
    let groups: Vec<_> = (0..).zip(shaders).map(group).collect();
    // A hit or miss shader may trace a ray of its own, and a driver may drop that if the depth leaves no room for it.
    let has: vk::PhysicalDeviceRayTracingPipelinePropertiesKHR = job.gpu.properties();
    let info = vk::RayTracingPipelineCreateInfoKHR::default()
        .stages(shaders)
        .groups(&groups)
        .max_pipeline_ray_recursion_depth(has.max_ray_recursion_depth.min(2))
        .layout(layout);
    let info = flags.map_or(info, |flags| info.push_next(flags));
    let functions = ash::khr::ray_tracing_pipeline::Device::new(&job.gpu.instance.vk, job);
    let (at_once, no_cache) = (vk::DeferredOperationKHR::null(), vk::PipelineCache::null());
    // SAFETY: see `Job`. The device has the extension.
    let pipelines = unsafe { functions.create_ray_tracing_pipelines(at_once, no_cache, &[info], None) };
    Ok(pipelines.map_err(|(_, result)| rejected("vkCreateRayTracingPipelinesKHR", result))?[0])
}
