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
    #[serde(with = "crate::stages::by_name")]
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
        let id = |inst: ir::binary::RawInstruction| match (inst.op, inst.operands) {
            (ir::Op::Decorate, &[_, kind, id]) if kind == Decoration::SpecId as u32 => Some(id),
            _ => None,
        };
        ir::binary::instructions(module).take_while(|inst| inst.op != ir::Op::Function).filter_map(id).collect()
    }
}
