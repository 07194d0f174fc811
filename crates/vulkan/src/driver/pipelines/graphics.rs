//! The fixed state of a graphics pipeline.

use ash::vk;
use pipeline::scene::{Cull, Topology};

use super::{Common, Pass, rejected};
use crate::driver::Result;
use crate::driver::device::Job;
use crate::driver::plan::State;

pub(super) fn build(job: &Job, common: Common, state: &State, pass: &Pass) -> Result<vk::Pipeline> {
    let (Common { shaders, layout, flags }, graphics) = (common, state.graphics);
    let (buffers, attributes) = state.vertices.as_ref().map(|input| input.descriptions()).unwrap_or_default();
    let vertex_input = vk::PipelineVertexInputStateCreateInfo::default()
        .vertex_binding_descriptions(&buffers)
        .vertex_attribute_descriptions(&attributes);
    let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(topology(graphics.topology));
    let patches = vk::PipelineTessellationStateCreateInfo::default().patch_control_points(graphics.topology.vertices());
    let extent = pass.extent;
    let viewports = [vk::Viewport::default().width(extent.width as f32).height(extent.height as f32).max_depth(1.0)];
    let scissors = [extent.into()];
    let viewport = vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&scissors);
    let has_fragments = shaders.iter().any(|shader| shader.stage == vk::ShaderStageFlags::FRAGMENT);
    let raster = vk::PipelineRasterizationStateCreateInfo::default()
        .rasterizer_discard_enable(!has_fragments && graphics.depth.is_none())
        .front_face(if graphics.clockwise { vk::FrontFace::CLOCKWISE } else { vk::FrontFace::COUNTER_CLOCKWISE })
        .cull_mode(match graphics.cull {
            Cull::None => vk::CullModeFlags::NONE,
            Cull::Front => vk::CullModeFlags::FRONT,
            Cull::Back => vk::CullModeFlags::BACK,
        })
        .line_width(1.0);
    let samples = vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(vk::SampleCountFlags::TYPE_1);
    let depth = graphics.depth.map_or_else(Default::default, |depth| {
        vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(true)
            .depth_write_enable(depth.write)
            .depth_compare_op(vk::CompareOp::from_raw(depth.compare as i32))
    });
    let no_blending = |mask: &_| vk::PipelineColorBlendAttachmentState::default().color_write_mask(*mask);
    let targets: Vec<_> = state.attachments.write_masks.iter().map(no_blending).collect();
    let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&targets);
    let mut info = vk::GraphicsPipelineCreateInfo::default()
        .stages(shaders)
        .viewport_state(&viewport)
        .rasterization_state(&raster)
        .multisample_state(&samples)
        .depth_stencil_state(&depth)
        .color_blend_state(&blend)
        .layout(layout)
        .render_pass(pass.handle);
    if state.vertices.is_some() {
        info = info.vertex_input_state(&vertex_input).input_assembly_state(&assembly);
    }
    if let Some(Topology::PatchList(_)) = state.topology() {
        info = info.tessellation_state(&patches);
    }
    let info = flags.map_or(info, |flags| info.push_next(flags));
    // SAFETY: see `Job`.
    let pipelines = unsafe { job.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) };
    Ok(pipelines.map_err(|(_, result)| rejected("vkCreateGraphicsPipelines", result))?[0])
}

fn topology(topology: Topology) -> vk::PrimitiveTopology {
    use vk::PrimitiveTopology as Vulkan;
    match topology {
        Topology::PointList => Vulkan::POINT_LIST,
        Topology::LineList => Vulkan::LINE_LIST,
        Topology::LineStrip => Vulkan::LINE_STRIP,
        Topology::TriangleList => Vulkan::TRIANGLE_LIST,
        Topology::TriangleStrip => Vulkan::TRIANGLE_STRIP,
        Topology::TriangleFan => Vulkan::TRIANGLE_FAN,
        Topology::LineListWithAdjacency => Vulkan::LINE_LIST_WITH_ADJACENCY,
        Topology::LineStripWithAdjacency => Vulkan::LINE_STRIP_WITH_ADJACENCY,
        Topology::TriangleListWithAdjacency => Vulkan::TRIANGLE_LIST_WITH_ADJACENCY,
        Topology::TriangleStripWithAdjacency => Vulkan::TRIANGLE_STRIP_WITH_ADJACENCY,
        Topology::PatchList(_) => Vulkan::PATCH_LIST,
    }
}
