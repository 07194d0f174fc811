//! Subgroups: the stages that have their operations, and the sizes that a pipeline may ask for.

use ash::vk;
use ir::{Op, Version};
use pipeline::Interface;
use spirv::{Capability, ExecutionMode, ExecutionModel};

use crate::driver::code::Code;
use crate::driver::needs::{uses_subgroups, wants_full_subgroups};
use crate::driver::pipelines::stage_flag;
use crate::driver::{Gpu, Result, unsupported, within};

pub(super) fn check(gpu: &Gpu, code: &Code) -> Result<()> {
    check_operations(gpu, code)?;
    check_request(gpu, code.stage.interface())
}

fn check_operations(gpu: &Gpu, code: &Code) -> Result<()> {
    let (interface, has) = (code.stage.interface(), gpu.properties::<vk::PhysicalDeviceSubgroupProperties>());
    let stage = interface.stage;
    let is_used = uses_subgroups(interface) || interface.modes.contains(&ExecutionMode::SubgroupUniformControlFlowKHR);
    if is_used && !has.supported_stages.contains(stage_flag(stage)) {
        return unsupported(format!("subgroup operations in the {stage:?} stage"));
    }
    let has_quads = matches!(stage, ExecutionModel::Fragment | ExecutionModel::GLCompute)
        || has.quad_operations_in_all_stages == vk::TRUE;
    if !has_quads && interface.capabilities.contains(&Capability::GroupNonUniformQuad) {
        return unsupported(format!("quad operations in the {stage:?} stage"));
    }
    // These may move an invocation to another subgroup.
    let repacks = |op| matches!(op, Op::TraceRayKHR | Op::ExecuteCallableKHR | Op::ReportIntersectionKHR);
    let reconverges = |mode: &&ExecutionMode| {
        matches!(mode, ExecutionMode::MaximallyReconvergesKHR | ExecutionMode::SubgroupUniformControlFlowKHR)
    };
    match interface.modes.iter().find(reconverges) {
        Some(mode) if code.all.iter().any(|inst| repacks(inst.op)) => {
            unsupported(format!("{mode:?} in a shader that calls another"))
        }
        _ => Ok(()),
    }
}

fn check_request(gpu: &Gpu, interface: &Interface) -> Result<()> {
    let stage = interface.stage;
    if let Some(size) = interface.subgroups.size {
        let has: vk::PhysicalDeviceSubgroupSizeControlProperties = gpu.properties();
        let (least, most) = (has.min_subgroup_size, has.max_subgroup_size);
        if !has.required_subgroup_size_stages.contains(stage_flag(stage)) {
            return unsupported(format!("asking for a subgroup size in the {stage:?} stage"));
        }
        if !(least..=most).contains(&size) {
            return unsupported(format!("a subgroup size of {size}; the device's are from {least} to {most}"));
        }
        let invocations = interface.workgroup_size.into_iter().fold(1, u32::saturating_mul);
        within("maxComputeWorkgroupSubgroups", invocations.div_ceil(size), has.max_compute_workgroup_subgroups)?;
    }
    if !wants_full_subgroups(interface) {
        return Ok(());
    }
    match largest(gpu, interface) {
        _ if !interface.has_workgroups() => unsupported(format!("full subgroups in the {stage:?} stage")),
        size if interface.workgroup_size[0].is_multiple_of(size) => Ok(()),
        size => unsupported(format!("full subgroups in a workgroup whose width is no multiple of {size}")),
    }
}

/// The largest subgroup that the stage may get. From SPIR-V 1.6 on, the driver picks the size unless it is asked for
/// one.
pub(super) fn largest(gpu: &Gpu, interface: &Interface) -> u32 {
    interface.subgroups.size.unwrap_or_else(|| match interface.version {
        Version::V1_6 => gpu.properties::<vk::PhysicalDeviceSubgroupSizeControlProperties>().max_subgroup_size,
        _ => gpu.properties::<vk::PhysicalDeviceSubgroupProperties>().subgroup_size,
    })
}
