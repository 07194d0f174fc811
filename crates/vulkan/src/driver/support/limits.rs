//! The limits on a stage's workgroups, inputs, outputs and operands.

use ash::vk;
use ir::Op;
use pipeline::interface::{Rate, StageComponent, StageVariable};
use pipeline::{Component, Interface};
use spirv::{BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel};

use crate::driver::code::{Code, TexelOffset};
use crate::driver::{Gpu, Result, unsupported, within};

/// The least `maxVectorComponents` of a device that has long vectors.
const LONGEST_VECTOR: u32 = 1024;

pub(super) fn check(gpu: &Gpu, code: &Code) -> Result<()> {
    let (limits, interface) = (&gpu.limits, code.stage.interface());
    if let Some(layout) = &interface.push_constants {
        within("maxPushConstantsSize", layout.size(0), limits.max_push_constants_size)?;
    }
    check_stage(gpu, interface)?;
    for variables in [&interface.input_variables, &interface.output_variables] {
        let length = |built_in| built_in_scalars(variables, |each| each == built_in);
        let (clip, cull) = (length(BuiltIn::ClipDistance), length(BuiltIn::CullDistance));
        // glslang's blocks have one of each, used or not, even for a device that has none.
        within("maxClipDistances", clip, limits.max_clip_distances.max(1))?;
        within("maxCullDistances", cull, limits.max_cull_distances.max(1))?;
        within("maxCombinedClipAndCullDistances", clip + cull, limits.max_combined_clip_and_cull_distances.max(2))?;
        within("maxSampleMaskWords", length(BuiltIn::SampleMask), limits.max_sample_mask_words)?;
    }
    if interface
        .capabilities
        .iter()
        .any(|each| matches!(each, Capability::TransformFeedback | Capability::GeometryStreams))
    {
        check_feedback(gpu, code)?;
    }
    for inst in &code.all {
        match (inst.op, inst.operands, TexelOffset::of(inst)) {
            (Op::TypeVector, &[_, count], _) => within("maxVectorComponents", count, LONGEST_VECTOR)?,
            (Op::TypeVectorIdEXT, &[_, count], _) => {
                within("maxVectorComponents", code.number(count).unwrap_or(u32::MAX), LONGEST_VECTOR)?;
            }
            (.., Some(offset)) => check_offset(limits, code, &offset)?,
            _ => {}
        }
    }
    Ok(())
}

pub(super) fn check_workgroup(stage: &str, size: [u32; 3], sides: [u32; 3], invocations: u32) -> Result<()> {
    for (side, limit) in size.into_iter().zip(sides) {
        within(format_args!("max{stage}WorkGroupSize"), side, limit)?;
    }
    within(format_args!("max{stage}WorkGroupInvocations"), size.into_iter().fold(1, u32::saturating_mul), invocations)
}

pub(super) fn built_in_scalars(variables: &[StageVariable], counts: impl Fn(BuiltIn) -> bool) -> u64 {
    let all = variables.iter().flat_map(|variable| &variable.built_ins);
    all.filter(|(built_in, _)| counts(*built_in)).map(|(_, scalars)| u64::from(*scalars)).sum()
}

/// The components up to the end of the last location.
pub(super) fn extent<'a>(scalars: impl IntoIterator<Item = &'a StageComponent>) -> u64 {
    scalars.into_iter().map(|scalar| 4 * u64::from(scalar.location + 1)).max().unwrap_or(0)
}

/// Those of `scalars` whose variable has that rate.
pub(super) fn at_rate<'a>(
    scalars: &'a [StageComponent],
    variables: &'a [StageVariable],
    rate: Rate,
) -> impl Iterator<Item = &'a StageComponent> {
    scalars
        .iter()
        .filter(move |scalar| variables.iter().any(|each| each.variable == scalar.variable && each.rate == rate))
}

/// The built-ins that take room between stages.
pub(super) fn is_passed_on(built_in: BuiltIn) -> bool {
    use BuiltIn::*;
    matches!(built_in, Position | PointSize | ClipDistance | CullDistance | Layer | ViewportIndex)
}

fn check_stage(gpu: &Gpu, interface: &Interface) -> Result<()> {
    use ExecutionModel::*;
    let limits = &gpu.limits;
    let inputs = extent(&interface.inputs) + built_in_scalars(&interface.input_variables, is_passed_on);
    let built_in_outputs = built_in_scalars(&interface.output_variables, is_passed_on);
    let outputs = extent(&interface.outputs) + built_in_outputs;
    let vertices = interface.mode_number(ExecutionMode::OutputVertices);
    let taken = |rate| {
        let scalars = at_rate(&interface.outputs, &interface.output_variables, rate);
        scalars.map(|scalar| u64::from(scalar.scalar.bits.div_ceil(32))).sum::<u64>()
    };
    let for_all_vertices = (taken(Rate::Vertex) + built_in_outputs).saturating_mul(vertices.unwrap_or(0).into());
    match interface.stage {
        GLCompute => {
            let (sides, invocations) = (limits.max_compute_work_group_size, limits.max_compute_work_group_invocations);
            check_workgroup("Compute", interface.workgroup_size, sides, invocations)?;
            // The size is by std430, the most that a driver may give it.
            within("maxComputeSharedMemorySize", interface.workgroup_bytes, limits.max_compute_shared_memory_size)
        }
        Vertex => {
            within("maxVertexInputAttributes", extent(&interface.inputs) / 4, limits.max_vertex_input_attributes)?;
            within("maxVertexOutputComponents", outputs, limits.max_vertex_output_components)
        }
        TessellationControl => {
            let of_patch = extent(at_rate(&interface.outputs, &interface.output_variables, Rate::Patch));
            let [input_limit, output_limit, patch_limit, total_limit] = [
                limits.max_tessellation_control_per_vertex_input_components,
                limits.max_tessellation_control_per_vertex_output_components,
                limits.max_tessellation_control_per_patch_output_components,
                limits.max_tessellation_control_total_output_components,
            ];
            within("maxTessellationControlPerVertexInputComponents", inputs, input_limit)?;
            within("maxTessellationControlPerVertexOutputComponents", outputs, output_limit)?;
            within("maxTessellationControlPerPatchOutputComponents", of_patch, patch_limit)?;
            let total = for_all_vertices.saturating_add(taken(Rate::Patch));
            within("maxTessellationControlTotalOutputComponents", total, total_limit)?;
            within("maxTessellationPatchSize", vertices.unwrap_or(0), limits.max_tessellation_patch_size)
        }
        TessellationEvaluation => {
            within(
                "maxTessellationEvaluationInputComponents",
                inputs,
                limits.max_tessellation_evaluation_input_components,
            )?;
            within(
                "maxTessellationEvaluationOutputComponents",
                outputs,
                limits.max_tessellation_evaluation_output_components,
            )
        }
        Geometry => {
            let (Some(vertices @ 1..), Some(invocations @ 1..)) =
                (vertices, interface.mode_number(ExecutionMode::Invocations))
            else {
                return unsupported("a geometry shader without a number of vertices or of invocations above zero");
            };
            within("maxGeometryInputComponents", inputs, limits.max_geometry_input_components)?;
            within("maxGeometryOutputComponents", outputs, limits.max_geometry_output_components)?;
            within("maxGeometryOutputVertices", vertices, limits.max_geometry_output_vertices)?;
            within("maxGeometryTotalOutputComponents", for_all_vertices, limits.max_geometry_total_output_components)?;
            within("maxGeometryShaderInvocations", invocations, limits.max_geometry_shader_invocations)
        }
        Fragment => {
            within("maxFragmentInputComponents", inputs, limits.max_fragment_input_components)?;
            let most = limits.max_color_attachments.min(limits.max_fragment_output_attachments);
            within("maxColorAttachments", extent(&interface.outputs) / 4, most)
        }
        AnyHitKHR | ClosestHitKHR | IntersectionKHR => {
            let has: vk::PhysicalDeviceRayTracingPipelinePropertiesKHR = gpu.properties();
            within("maxRayHitAttributeSize", interface.hit_attribute_bytes, has.max_ray_hit_attribute_size)
        }
        _ => Ok(()),
    }
}

fn check_offset(limits: &vk::PhysicalDeviceLimits, code: &Code, offset: &TexelOffset) -> Result<()> {
    let (kind, least, most) = match offset.is_gather {
        true => ("TexelGatherOffset", limits.min_texel_gather_offset, limits.max_texel_gather_offset),
        false => ("TexelOffset", limits.min_texel_offset, limits.max_texel_offset),
    };
    let Ok(constant) = code.stage.declarations().constant(offset.value) else { return Ok(()) };
    let unused = 64 - code.widths(constant.ty.id).ints.clamp(8, 64);
    for component in constant.components().take(8) {
        let Component::Bits(bits) = component else { continue };
        let value = (bits << unused) as i64 >> unused;
        if !(i64::from(least)..=i64::from(most)).contains(&value) {
            return unsupported(format!("an offset of {value}; the device's min and max{kind} are {least} and {most}"));
        }
    }
    Ok(())
}

fn check_feedback(gpu: &Gpu, code: &Code) -> Result<()> {
    let (interface, decorations) = (code.stage.interface(), &code.stage.declarations().decorations);
    let has: vk::PhysicalDeviceTransformFeedbackPropertiesEXT = gpu.properties();
    let emitted = code.all.iter().filter(|inst| matches!(inst.op, Op::EmitStreamVertex | Op::EndStreamPrimitive));
    let mut streams: Vec<u32> = emitted.filter_map(|inst| code.number(*inst.operands.first()?)).collect();
    let mut strides = std::collections::BTreeMap::new();
    for output in &interface.output_variables {
        let members = (0..output.ty.members().len() as u32).map(|member| (output.ty.id, Some(member)));
        for (id, member) in members.chain([(output.variable, None)]) {
            let number = |decoration| decorations.get(id, member, decoration);
            streams.extend(number(Decoration::Stream));
            strides.extend(number(Decoration::XfbBuffer).zip(number(Decoration::XfbStride)));
        }
    }
    // A stride covers all that is written to its buffer.
    let most = has.max_transform_feedback_buffer_data_stride.min(has.max_transform_feedback_buffer_data_size);
    for (&buffer, &stride) in &strides {
        within("maxTransformFeedbackBuffers", u64::from(buffer) + 1, has.max_transform_feedback_buffers)?;
        within("maxTransformFeedbackBufferDataSize", stride, most)?;
    }
    let total: u64 = strides.values().map(|&stride| u64::from(stride)).sum();
    within("maxTransformFeedbackStreamDataSize", total, has.max_transform_feedback_stream_data_size)?;
    let last = streams.iter().copied().max().unwrap_or(0);
    within("maxTransformFeedbackStreams", u64::from(last) + 1, has.max_transform_feedback_streams)?;
    let has_points = interface.modes.contains(&ExecutionMode::OutputPoints);
    if last > 0 && !has_points && has.transform_feedback_streams_lines_triangles == vk::FALSE {
        return unsupported("several streams of lines or triangles");
    }
    Ok(())
}
