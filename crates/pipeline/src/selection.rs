//! What a pipeline says of a stage beside its module.

use serde::{Deserialize, Serialize};
use spirv::{Decoration, ExecutionModel};

use crate::Inputs;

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

impl Inputs {
    /// Inputs that say nothing else.
    pub fn selecting(Selection { entry_point, specialisation, subgroups }: Selection) -> Inputs {
        Inputs { entry_point, specialisation, subgroups, ..Inputs::default() }
    }

    /// How the shader under test is taken, in each pipeline that has it.
    pub fn selections(&self) -> Vec<Selection> {
        let Some(scene) = &self.scene else { return vec![self.selection()] };
        let stages = scene.pipelines.iter().flat_map(|pipeline| &pipeline.stages);
        stages.filter(|stage| Some(stage.shader) == scene.subject()).map(|stage| stage.selection.clone()).collect()
    }

    /// Changes how the shader under test is taken, in each pipeline that has it.
    pub fn change_selection(&mut self, change: impl Fn(&mut Selection)) {
        let Some(scene) = &mut self.scene else {
            let mut selection = self.selection();
            change(&mut selection);
            Selection {
                entry_point: self.entry_point,
                specialisation: self.specialisation,
                subgroups: self.subgroups,
            } = selection;
            return;
        };
        let (subject, stages) = (scene.subject(), scene.pipelines.iter_mut().flat_map(|it| &mut it.stages));
        stages.filter(|stage| Some(stage.shader) == subject).for_each(|stage| change(&mut stage.selection));
    }

    /// Without the values for ids that the module lacks, one of which a step might give to a new constant.
    pub fn specialising_only(mut self, module: &[u32]) -> Inputs {
        let ids = Specialised::ids_in(module);
        self.change_selection(|selection| selection.specialisation.retain(|value| ids.contains(&value.id)));
        self
    }
}

impl Specialised {
    pub fn ids_in(module: &[u32]) -> Vec<u32> {
        let instructions = ir::binary::parse(module).into_iter().flat_map(|(_, all)| all.map_while(Result::ok));
        let id = |inst: ir::binary::RawInstruction| match (inst.op, inst.operands) {
            (ir::Op::Decorate, &[_, kind, id]) if kind == Decoration::SpecId as u32 => Some(id),
            _ => None,
        };
        instructions.take_while(|inst| inst.op != ir::Op::Function).filter_map(id).collect()
    }
}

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
