//! Layouts, render passes and pipelines, from a shader's interface.

use std::ffi::CString;

use ash::vk;
use pipeline::interface::Format;
use pipeline::{Interface, Place};
use spirv::ExecutionModel;

use super::Result;
use super::bindings::Binding;
use super::device::Job;
use super::memory::vulkan_format;
use crate::protocol::Failure;

pub(super) fn stage(interface: &Interface) -> vk::ShaderStageFlags {
    match interface.stage {
        ExecutionModel::Fragment => vk::ShaderStageFlags::FRAGMENT,
        ExecutionModel::Vertex => vk::ShaderStageFlags::VERTEX,
        _ => vk::ShaderStageFlags::COMPUTE,
    }
}

pub(super) struct Layout {
    pub(super) handle: vk::PipelineLayout,
    pub(super) sets: Vec<vk::DescriptorSetLayout>,
    pub(super) push_constant_words: usize,
}

impl Layout {
    pub(super) fn new(job: &Job, interface: &Interface, bindings: &[Binding]) -> Result<Layout> {
        let stage_flags = stage(interface);
        let entry = |binding: &Binding| {
            let entry = vk::DescriptorSetLayoutBinding::default().binding(binding.binding).stage_flags(stage_flags);
            entry.descriptor_type(binding.ty).descriptor_count(binding.count)
        };
        let mut sets = Vec::new();
        for set in 0..bindings.last().map_or(0, |last| last.set + 1) {
            let entries: Vec<_> = bindings.iter().filter(|binding| binding.set == set).map(entry).collect();
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&entries);
            // SAFETY: see `Job`.
            let layout = unsafe { job.create_descriptor_set_layout(&info, None)? };
            sets.push(job.own(layout, ash::Device::destroy_descriptor_set_layout));
        }
        let words = interface.push_constants.as_ref().map_or(0, |layout| layout.size(0).div_ceil(4) as u32);
        let range = (words > 0).then_some(vk::PushConstantRange { stage_flags, offset: 0, size: 4 * words });
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets).push_constant_ranges(range.as_slice());
        // SAFETY: see `Job`.
        let handle = job.own(unsafe { job.create_pipeline_layout(&info, None)? }, ash::Device::destroy_pipeline_layout);
        Ok(Layout { handle, sets, push_constant_words: words as usize })
    }
}

fn rejected(call: &str, result: vk::Result) -> Failure {
    match result {
        vk::Result::ERROR_DEVICE_LOST => Failure::DeviceLost,
        _ => Failure::Rejected(format!("{call} gave VK_{result:?}")),
    }
}

pub(super) struct Shader {
    module: vk::ShaderModule,
    entry: CString,
    stage: vk::ShaderStageFlags,
}

impl Shader {
    pub(super) fn new(job: &Job, words: &[u32], interface: &Interface) -> Result<Shader> {
        // SAFETY: see `Job`. What the driver does with the words is what this process is there to find out.
        let module = unsafe { job.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(words), None) };
        let module = module.map_err(|result| rejected("vkCreateShaderModule", result))?;
        Ok(Shader {
            module: job.own(module, ash::Device::destroy_shader_module),
            entry: CString::new(&*interface.entry_name).expect("a literal string ends at its first NUL"),
            stage: stage(interface),
        })
    }

    fn info(&self) -> vk::PipelineShaderStageCreateInfo<'_> {
        vk::PipelineShaderStageCreateInfo::default().stage(self.stage).module(self.module).name(&self.entry)
    }
}

pub(super) fn compute(job: &Job, layout: &Layout, shader: &Shader) -> Result<vk::Pipeline> {
    let info = vk::ComputePipelineCreateInfo::default().stage(shader.info()).layout(layout.handle);
    // SAFETY: see `Job`.
    let pipelines = unsafe { job.create_compute_pipelines(vk::PipelineCache::null(), &[info], None) };
    let pipelines = pipelines.map_err(|(_, result)| rejected("vkCreateComputePipelines", result))?;
    Ok(job.own(pipelines[0], ash::Device::destroy_pipeline))
}

/// A render pass with a fragment shader's targets.
pub(super) struct Pass {
    pub(super) handle: vk::RenderPass,
    pub(super) attachments: Vec<(Place, Format)>,
    /// For each location up to the last that has a target.
    write_masks: Vec<vk::ColorComponentFlags>,
}

impl Pass {
    pub(super) fn new(job: &Job, interface: &Interface) -> Result<Pass> {
        let layout = vk::ImageLayout::GENERAL;
        let reference = |attachment| vk::AttachmentReference { attachment, layout };
        let (mut attachments, mut colours, mut write_masks) = (Vec::new(), Vec::new(), Vec::new());
        for target in interface.colour_targets() {
            let mask = vk::ColorComponentFlags::from_raw(target.components.into());
            // Gaps take the next target's mask, so that a lone target needs no `independentBlend`.
            write_masks.resize(target.location as usize + 1, mask);
            colours.resize(target.location as usize, reference(vk::ATTACHMENT_UNUSED));
            colours.push(reference(attachments.len() as u32));
            attachments.push(match target.is_pixels() {
                true => (Place::Pixels, Format::RGBA8),
                false => (Place::Target(target.location), Format::wide(target.number)),
            });
        }
        let depth = reference(attachments.len() as u32);
        let mut subpass = vk::SubpassDescription::default().color_attachments(&colours);
        if interface.replaces_depth() {
            let offered = job.gpu.format_properties(vulkan_format(Format::DEPTH)).optimal_tiling_features;
            if !offered.contains(vk::FormatFeatureFlags::DEPTH_STENCIL_ATTACHMENT) {
                return super::unsupported("a depth target of D32_SFLOAT");
            }
            subpass = subpass.depth_stencil_attachment(&depth);
            attachments.push((Place::Depth, Format::DEPTH));
        }
        // The default operations load and store, which keeps the zeros that the targets start with.
        let describe = |(_, format): &(Place, Format)| {
            let description = vk::AttachmentDescription::default().format(vulkan_format(*format));
            description.samples(vk::SampleCountFlags::TYPE_1).initial_layout(layout).final_layout(layout)
        };
        let (descriptions, subpasses) = (attachments.iter().map(describe).collect::<Vec<_>>(), [subpass]);
        let info = vk::RenderPassCreateInfo::default().attachments(&descriptions).subpasses(&subpasses);
        // SAFETY: see `Job`.
        let handle = job.own(unsafe { job.create_render_pass(&info, None)? }, ash::Device::destroy_render_pass);
        Ok(Pass { handle, attachments, write_masks })
    }
}

pub(super) fn graphics(
    job: &Job,
    layout: &Layout,
    pass: &Pass,
    shaders: [&Shader; 2],
    extent: vk::Extent2D,
) -> Result<vk::Pipeline> {
    let stages = shaders.map(Shader::info);
    let vertex_input = vk::PipelineVertexInputStateCreateInfo::default();
    let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::TRIANGLE_LIST);
    let viewports = [vk::Viewport::default().width(extent.width as f32).height(extent.height as f32).max_depth(1.0)];
    let scissors = [extent.into()];
    let viewport = vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&scissors);
    let raster =
        vk::PipelineRasterizationStateCreateInfo::default().front_face(vk::FrontFace::CLOCKWISE).line_width(1.0);
    let samples = vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(vk::SampleCountFlags::TYPE_1);
    let has_depth = pass.attachments.iter().any(|(place, _)| *place == Place::Depth);
    let depth = vk::PipelineDepthStencilStateCreateInfo::default()
        .depth_test_enable(has_depth)
        .depth_write_enable(has_depth)
        .depth_compare_op(vk::CompareOp::ALWAYS);
    let no_blending = |mask: &_| vk::PipelineColorBlendAttachmentState::default().color_write_mask(*mask);
    let targets: Vec<_> = pass.write_masks.iter().map(no_blending).collect();
    let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&targets);
    let info = vk::GraphicsPipelineCreateInfo::default()
        .stages(&stages)
        .vertex_input_state(&vertex_input)
        .input_assembly_state(&assembly)
        .viewport_state(&viewport)
        .rasterization_state(&raster)
        .multisample_state(&samples)
        .depth_stencil_state(&depth)
        .color_blend_state(&blend)
        .layout(layout.handle)
        .render_pass(pass.handle);
    // SAFETY: see `Job`.
    let pipelines = unsafe { job.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) };
    let pipelines = pipelines.map_err(|(_, result)| rejected("vkCreateGraphicsPipelines", result))?;
    Ok(job.own(pipelines[0], ash::Device::destroy_pipeline))
}
