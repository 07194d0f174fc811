//! The fixed state of a graphics pipeline.

use ash::vk;
use pipeline::interface::{Format, StageComponent};
use pipeline::{Interface, Number, Place, Primitive, Stages};
use spirv::ExecutionModel;

use super::{Common, Pass, rejected};
use crate::driver::device::Job;
use crate::driver::memory::vulkan_format;
use crate::driver::{Gpu, Result, unsupported, within};

/// The size of a vertex: all its attributes read the same bytes, and the largest has four 64-bit components.
pub(in crate::driver) const VERTEX_BYTES: u32 = 32;

/// What a vertex shader takes at one location.
pub(in crate::driver) struct Attribute {
    pub location: u32,
    pub number: Number,
    /// How many 64-bit components it has. Any narrower ones come as four of 32 bits.
    pub wide_components: Option<usize>,
}

pub(in crate::driver) fn attributes(vertex: &Interface) -> Vec<Attribute> {
    let attribute = |scalars: &[StageComponent]| {
        let (first, last) = (scalars[0], scalars[scalars.len() - 1]);
        let count = 2 * (last.location - first.location) + last.component / 2 + 1;
        let wide_components = (first.scalar.bits == 64).then_some(count.min(4) as usize);
        Attribute { location: first.location, number: first.scalar.number, wide_components }
    };
    vertex.inputs.chunk_by(|a, b| a.location == b.location || b.overflows).map(attribute).collect()
}

pub(super) fn vertex_input(gpu: &Gpu, stages: &Stages) -> Result<Vec<vk::VertexInputAttributeDescription>> {
    use vk::Format as F;
    if let Some(Primitive::Patch(points)) = stages.primitive {
        within("maxTessellationPatchSize", points, gpu.limits.max_tessellation_patch_size)?;
    }
    let describe = |Attribute { location, number, wide_components }| {
        let wide = match number {
            Number::Float => [F::R64_SFLOAT, F::R64G64_SFLOAT, F::R64G64B64_SFLOAT, F::R64G64B64A64_SFLOAT],
            Number::Signed => [F::R64_SINT, F::R64G64_SINT, F::R64G64B64_SINT, F::R64G64B64A64_SINT],
            _ => [F::R64_UINT, F::R64G64_UINT, F::R64G64B64_UINT, F::R64G64B64A64_UINT],
        };
        let format = wide_components.map_or(vulkan_format(Format::wide(number)), |count| wide[count - 1]);
        match gpu.format_properties(format).buffer_features.contains(vk::FormatFeatureFlags::VERTEX_BUFFER) {
            true => Ok(vk::VertexInputAttributeDescription { location, binding: 0, format, offset: 0 }),
            false => unsupported(format!("a vertex attribute of {format:?}")),
        }
    };
    stages
        .find(ExecutionModel::Vertex)
        .into_iter()
        .flat_map(|vertex| attributes(vertex.interface()))
        .map(describe)
        .collect()
}

pub(super) fn build(
    job: &Job,
    Common { shaders, layout, flags }: Common,
    primitive: Option<Primitive>,
    pass: &Pass,
    attributes: &[vk::VertexInputAttributeDescription],
) -> Result<vk::Pipeline> {
    use vk::PrimitiveTopology as Topology;
    let buffer = (!attributes.is_empty()).then(|| vk::VertexInputBindingDescription::default().stride(VERTEX_BYTES));
    let vertex_input = vk::PipelineVertexInputStateCreateInfo::default()
        .vertex_binding_descriptions(buffer.as_slice())
        .vertex_attribute_descriptions(attributes);
    let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(match primitive {
        Some(Primitive::Point) => Topology::POINT_LIST,
        Some(Primitive::Line) => Topology::LINE_LIST,
        Some(Primitive::LineWithAdjacency) => Topology::LINE_LIST_WITH_ADJACENCY,
        Some(Primitive::Triangle) | None => Topology::TRIANGLE_LIST,
        Some(Primitive::TriangleWithAdjacency) => Topology::TRIANGLE_LIST_WITH_ADJACENCY,
        Some(Primitive::Patch(_)) => Topology::PATCH_LIST,
    });
    let patches = vk::PipelineTessellationStateCreateInfo::default()
        .patch_control_points(primitive.map_or(0, Primitive::vertices));
    let extent = pass.extent;
    let viewports = [vk::Viewport::default().width(extent.width as f32).height(extent.height as f32).max_depth(1.0)];
    let scissors = [extent.into()];
    let viewport = vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&scissors);
    let raster =
        vk::PipelineRasterizationStateCreateInfo::default().front_face(vk::FrontFace::CLOCKWISE).line_width(1.0);
    let samples = vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(vk::SampleCountFlags::TYPE_1);
    let has_depth = pass.attachments.iter().any(|attachment| attachment.place == Some(Place::Depth));
    let depth = vk::PipelineDepthStencilStateCreateInfo::default()
        .depth_test_enable(has_depth)
        .depth_write_enable(has_depth)
        .depth_compare_op(vk::CompareOp::ALWAYS);
    let no_blending = |mask: &_| vk::PipelineColorBlendAttachmentState::default().color_write_mask(*mask);
    let targets: Vec<_> = pass.write_masks.iter().map(no_blending).collect();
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
    if primitive.is_some() {
        info = info.vertex_input_state(&vertex_input).input_assembly_state(&assembly);
    }
    if let Some(Primitive::Patch(_)) = primitive {
        info = info.tessellation_state(&patches);
    }
    let info = flags.map_or(info, |flags| info.push_next(flags));
    // SAFETY: see `Job`.
    let pipelines = unsafe { job.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) };
    Ok(pipelines.map_err(|(_, result)| rejected("vkCreateGraphicsPipelines", result))?[0])
}
