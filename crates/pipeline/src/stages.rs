//! The kinds of stage, and their names in our files.

use spirv::ExecutionModel;

/// The stages of Vulkan in the order of a pipeline, each with its name in our files and its `VkShaderStageFlagBits`.
pub const STAGES: [(ExecutionModel, &str, u32); 14] = [
    (ExecutionModel::Vertex, "vertex", 0x1),
    (ExecutionModel::TessellationControl, "tessellation_control", 0x2),
    (ExecutionModel::TessellationEvaluation, "tessellation_evaluation", 0x4),
    (ExecutionModel::Geometry, "geometry", 0x8),
    (ExecutionModel::TaskEXT, "task", 0x40),
    (ExecutionModel::MeshEXT, "mesh", 0x80),
    (ExecutionModel::Fragment, "fragment", 0x10),
    (ExecutionModel::GLCompute, "compute", 0x20),
    (ExecutionModel::RayGenerationKHR, "ray_generation", 0x100),
    (ExecutionModel::AnyHitKHR, "any_hit", 0x200),
    (ExecutionModel::ClosestHitKHR, "closest_hit", 0x400),
    (ExecutionModel::MissKHR, "miss", 0x800),
    (ExecutionModel::IntersectionKHR, "intersection", 0x1000),
    (ExecutionModel::CallableKHR, "callable", 0x2000),
];

pub fn stage_name(stage: ExecutionModel) -> &'static str {
    STAGES.iter().find(|(each, ..)| *each == stage).map_or("other", |(_, name, _)| name)
}

pub fn is_ray(stage: ExecutionModel) -> bool {
    use ExecutionModel::*;
    matches!(stage, RayGenerationKHR | AnyHitKHR | ClosestHitKHR | MissKHR | IntersectionKHR | CallableKHR)
}

pub(crate) mod by_name {
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    use super::{ExecutionModel, STAGES, stage_name};

    pub fn serialize<S: Serializer>(stage: &ExecutionModel, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(stage_name(*stage))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<ExecutionModel, D::Error> {
        let name = String::deserialize(from)?;
        let unknown = || D::Error::custom(format_args!("`{name}` is no stage, such as `vertex` or `compute`"));
        STAGES.iter().find(|(_, each, _)| *each == name).map(|(stage, ..)| *stage).ok_or_else(unknown)
    }
}
