//! What a pipeline says of a stage beside its module.

use serde::{Deserialize, Serialize};
use spirv::ExecutionModel;

/// The default leaves everything as the module has it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Selection {
    /// Without one, the first compute, fragment or vertex entry point runs, or else the first of all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub entry_point: Option<EntryPoint>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub specialisation: Vec<Specialised>,
    #[serde(skip_serializing_if = "Subgroups::is_any")]
    pub subgroups: Subgroups,
}

/// A compiler may rename an entry point, so a module's only one of that stage will do under any name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EntryPoint {
    #[serde(with = "by_name")]
    pub stage: ExecutionModel,
    pub name: String,
}

/// The value of the constants with one `SpecId`. An id that the module lacks does no harm.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Specialised {
    pub id: u32,
    /// As many low bits count as the constant has. A Boolean is true unless the low 32 are zero.
    pub bits: u64,
}

/// What a driver is asked for. Which invocations share a subgroup stays open.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Subgroups {
    /// A power of two, up to 128.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<u32>,
    /// Whether every subgroup has all its invocations.
    pub full: bool,
}

impl Subgroups {
    pub fn is_any(&self) -> bool {
        *self == Subgroups::default()
    }
}

/// The stages of Vulkan, each with its name in our files and its `VkShaderStageFlagBits`.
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

mod by_name {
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
