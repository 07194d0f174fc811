//! Whether a device has what a module needs, and what steps may add for it.

use ash::{ext, khr, vk};
use ir::binary::instructions;
use ir::{Op, Version};
use pipeline::Interface;
use spirv::{Capability, ExecutionMode, ExecutionModel};

use super::features::{Feature, Source};
use super::needs::{FLOAT_CONTROLS, for_extension, for_width, of_module, subgroup_operations};
use super::{Gpu, Result, unsupported, within};

/// Features that only widen which buffer layouts are valid. They are on wherever the device has them.
const LAYOUT_RULES: [Feature; 2] = [
    feature!(
        Source::promoted(ext::scalar_block_layout::NAME, 2),
        PhysicalDeviceScalarBlockLayoutFeatures.scalar_block_layout
    ),
    feature!(
        Source::promoted(khr::uniform_buffer_standard_layout::NAME, 2),
        PhysicalDeviceUniformBufferStandardLayoutFeatures.uniform_buffer_standard_layout
    ),
];

/// The oldest Vulkan 1.x on which the runner takes this version of SPIR-V.
pub fn least_minor_version(version: Version) -> u32 {
    [Version::V1_3, Version::V1_5].iter().filter(|last| version > **last).count() as u32 + 1
}

/// The features to enable for a module. Fails if the module is past the device's version, properties or limits.
pub(super) fn features(gpu: &Gpu, interface: &Interface, words: &[u32]) -> Result<Vec<Feature>> {
    let minor = least_minor_version(interface.version);
    if gpu.api_version < vk::make_api_version(0, 1, minor, 0) {
        return unsupported(format!("SPIR-V {}, which needs Vulkan 1.{minor}", interface.version));
    }
    check_limits(&gpu.limits, interface)?;
    for &capability in &interface.capabilities {
        subgroup_operations(capability).map_or(Ok(()), |needed| check_subgroups(gpu, interface, capability, needed))?;
    }
    for inst in instructions(words) {
        if let (Op::ExecutionMode, &[_, mode, width]) = (inst.op, inst.operands) {
            check_float_control(gpu, mode, width)?;
        }
    }
    let layout_rules = LAYOUT_RULES.into_iter().filter(|feature| feature.is_offered_by(gpu));
    Ok(layout_rules.chain(of_module(interface, words)?).collect())
}

/// Those of the things that steps can add to a module which the device takes.
pub(super) fn offered(gpu: &Gpu) -> Vec<String> {
    use Capability::*;
    let widths = [Int8, Int16, Int64, Float16, Float64].into_iter();
    let widths = widths.filter(|&width| for_width(width).is_some_and(|feature| feature.is_offered_by(gpu)));
    let subgroups: vk::PhysicalDeviceSubgroupProperties = gpu.properties();
    let operations = [GroupNonUniformArithmetic, GroupNonUniformBallot, GroupNonUniformClustered].into_iter();
    let operations = operations.filter(|&capability| {
        subgroup_operations(capability).is_some_and(|needed| subgroups.supported_operations.contains(needed))
    });
    let mut names: Vec<String> = widths.chain(operations).map(|capability| format!("{capability:?}")).collect();
    let extension = "SPV_KHR_non_semantic_info";
    if for_extension(extension).is_ok_and(|needed| needed.iter().all(|feature| feature.is_offered_by(gpu))) {
        names.push(extension.into());
    }
    let newest = match vk::api_version_minor(gpu.api_version) {
        ..=1 => Version::V1_3,
        2 => Version::V1_5,
        _ => Version::V1_6,
    };
    names.push(format!("spv{newest}"));
    names
}

fn check_limits(limits: &vk::PhysicalDeviceLimits, interface: &Interface) -> Result<()> {
    let size = interface.workgroup_size;
    for (side, limit) in size.into_iter().zip(limits.max_compute_work_group_size) {
        within("maxComputeWorkGroupSize", side, limit)?;
    }
    let invocations = size.into_iter().fold(1, u32::saturating_mul);
    within("maxComputeWorkGroupInvocations", invocations, limits.max_compute_work_group_invocations)?;
    within("maxComputeSharedMemorySize", interface.workgroup_bytes, limits.max_compute_shared_memory_size)?;
    if let Some(layout) = &interface.push_constants {
        within("maxPushConstantsSize", layout.size(0), limits.max_push_constants_size)?;
    }
    if interface.stage == ExecutionModel::Fragment {
        let components = interface.inputs.last().map_or(0, |input| 4 * (input.location + 1));
        within("maxFragmentInputComponents", components, limits.max_fragment_input_components)?;
        within("maxVertexOutputComponents", components, limits.max_vertex_output_components)?;
        let targets = interface.outputs.last().map_or(0, |output| output.location + 1);
        within(
            "maxColorAttachments",
            targets,
            limits.max_color_attachments.min(limits.max_fragment_output_attachments),
        )?;
    }
    Ok(())
}

fn check_subgroups(gpu: &Gpu, interface: &Interface, name: Capability, needed: vk::SubgroupFeatureFlags) -> Result<()> {
    let offered: vk::PhysicalDeviceSubgroupProperties = gpu.properties();
    let stage = super::pipelines::stage(interface);
    match offered.supported_operations.contains(needed) && offered.supported_stages.contains(stage) {
        true => Ok(()),
        false => unsupported(format!("the capability {name:?} in a {:?} shader", interface.stage)),
    }
}

fn check_float_control(gpu: &Gpu, mode: u32, width: u32) -> Result<()> {
    use ExecutionMode::*;
    let Some(
        mode @ (DenormPreserve | DenormFlushToZero | SignedZeroInfNanPreserve | RoundingModeRTE | RoundingModeRTZ),
    ) = ExecutionMode::from_u32(mode)
    else {
        return Ok(());
    };
    let has: vk::PhysicalDeviceFloatControlsProperties =
        if FLOAT_CONTROLS.is_offered_by(gpu) { gpu.properties() } else { Default::default() };
    let offered = match (mode, width) {
        (DenormPreserve, 16) => has.shader_denorm_preserve_float16,
        (DenormPreserve, 32) => has.shader_denorm_preserve_float32,
        (DenormPreserve, _) => has.shader_denorm_preserve_float64,
        (DenormFlushToZero, 16) => has.shader_denorm_flush_to_zero_float16,
        (DenormFlushToZero, 32) => has.shader_denorm_flush_to_zero_float32,
        (DenormFlushToZero, _) => has.shader_denorm_flush_to_zero_float64,
        (SignedZeroInfNanPreserve, 16) => has.shader_signed_zero_inf_nan_preserve_float16,
        (SignedZeroInfNanPreserve, 32) => has.shader_signed_zero_inf_nan_preserve_float32,
        (SignedZeroInfNanPreserve, _) => has.shader_signed_zero_inf_nan_preserve_float64,
        (RoundingModeRTE, 16) => has.shader_rounding_mode_rte_float16,
        (RoundingModeRTE, 32) => has.shader_rounding_mode_rte_float32,
        (RoundingModeRTE, _) => has.shader_rounding_mode_rte_float64,
        (_, 16) => has.shader_rounding_mode_rtz_float16,
        (_, 32) => has.shader_rounding_mode_rtz_float32,
        (_, _) => has.shader_rounding_mode_rtz_float64,
    };
    if offered == vk::TRUE { Ok(()) } else { unsupported(format!("{mode:?} for {width}-bit floats")) }
}
