//! The limits on task and mesh shaders.

use std::collections::BTreeSet;

use ash::vk;
use pipeline::Interface;
use pipeline::interface::Rate;
use spirv::{BuiltIn, ExecutionMode, ExecutionModel};

use super::limits::{at_rate, built_in_scalars, check_workgroup, extent, is_passed_on};
use crate::driver::{Gpu, Result, unsupported, within};

pub(super) fn check(gpu: &Gpu, interface: &Interface) -> Result<()> {
    if !matches!(interface.stage, ExecutionModel::TaskEXT | ExecutionModel::MeshEXT) {
        return Ok(());
    }
    let derives =
        |mode: &_| matches!(mode, ExecutionMode::DerivativeGroupQuadsKHR | ExecutionMode::DerivativeGroupLinearKHR);
    if interface.modes.iter().any(derives) {
        return unsupported("derivatives in a task or mesh shader");
    }
    let has: vk::PhysicalDeviceMeshShaderPropertiesEXT = gpu.properties();
    let (size, shared, payload) = (interface.workgroup_size, interface.workgroup_bytes, interface.task_payload_bytes);
    let both = shared.saturating_add(payload);
    if interface.stage == ExecutionModel::TaskEXT {
        check_workgroup("Task", size, has.max_task_work_group_size, has.max_task_work_group_invocations)?;
        within("maxTaskPayloadSize", payload, has.max_task_payload_size)?;
        within("maxTaskSharedMemorySize", shared, has.max_task_shared_memory_size)?;
        return within("maxTaskPayloadAndSharedMemorySize", both, has.max_task_payload_and_shared_memory_size);
    }
    check_workgroup("Mesh", size, has.max_mesh_work_group_size, has.max_mesh_work_group_invocations)?;
    within("maxMeshSharedMemorySize", shared, has.max_mesh_shared_memory_size)?;
    within("maxMeshPayloadAndSharedMemorySize", both, has.max_mesh_payload_and_shared_memory_size)?;
    let [vertices, primitives] = [ExecutionMode::OutputVertices, ExecutionMode::OutputPrimitivesEXT]
        .map(|mode| u64::from(interface.mode_number(mode).unwrap_or(0)));
    within("maxMeshOutputVertices", vertices, has.max_mesh_output_vertices)?;
    within("maxMeshOutputPrimitives", primitives, has.max_mesh_output_primitives)?;
    let components = extent(&interface.outputs) + built_in_scalars(&interface.output_variables, is_passed_on);
    within("maxMeshOutputComponents", components, has.max_mesh_output_components)?;

    let bytes = |rate, count: u64, granularity: u32| {
        (16 * locations(interface, rate)).saturating_mul(count.next_multiple_of(granularity.max(1).into()))
    };
    let output = bytes(Rate::Vertex, vertices, has.mesh_output_per_vertex_granularity).saturating_add(bytes(
        Rate::Primitive,
        primitives,
        has.mesh_output_per_primitive_granularity,
    ));
    within("maxMeshOutputMemorySize", output, has.max_mesh_output_memory_size)?;
    within(
        "maxMeshPayloadAndOutputMemorySize",
        output.saturating_add(payload),
        has.max_mesh_payload_and_output_memory_size,
    )
}

/// For a draw whose `first` stage is a task or mesh shader.
pub(in crate::driver) fn check_mesh_workgroups(gpu: &Gpu, first: ExecutionModel, groups: [u32; 3]) -> Result<()> {
    let has: vk::PhysicalDeviceMeshShaderPropertiesEXT = gpu.properties();
    // Every device takes as many along one axis as a scene can ask for.
    let total: u64 = groups.into_iter().map(u64::from).product();
    match first {
        ExecutionModel::TaskEXT => within("maxTaskWorkGroupTotalCount", total, has.max_task_work_group_total_count),
        _ => within("maxMeshWorkGroupTotalCount", total, has.max_mesh_work_group_total_count),
    }
}

/// How many locations each vertex or primitive takes, with its built-ins. The indices take none.
fn locations(interface: &Interface, rate: Rate) -> u64 {
    use BuiltIn::{PrimitiveLineIndicesEXT, PrimitivePointIndicesEXT, PrimitiveTriangleIndicesEXT};
    let own: BTreeSet<u32> =
        at_rate(&interface.outputs, &interface.output_variables, rate).map(|each| each.location).collect();
    let built_ins = interface.output_variables.iter().filter(|each| each.rate == rate).flat_map(|each| &each.built_ins);
    let built_ins = built_ins.filter(|(each, _)| {
        !matches!(each, PrimitivePointIndicesEXT | PrimitiveLineIndicesEXT | PrimitiveTriangleIndicesEXT)
    });
    own.len() as u64 + built_ins.map(|(_, scalars)| u64::from(scalars.div_ceil(4))).sum::<u64>()
}
