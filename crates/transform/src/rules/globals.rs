//! A mention of a global variable is a static use, even in dead code, and shapes the pipeline.

use ir::{EntryPoint, Function, Id, Section, Type, Version};
use spirv::{ExecutionMode, ExecutionModel, StorageClass};

use crate::outcome::require;
use crate::{Check, Context, Hazards};

impl Context {
    /// The rules for a new mention of `id` in `function`. Anything but a global variable passes.
    /// So does a function that no entry point reaches: the step that calls it has to ask again.
    #[inline]
    pub(crate) fn check_static_use(&self, id: Id, function: Function, hazards: &mut Hazards) -> Check {
        if !self.is_global_variable(id) {
            return Ok(());
        }
        self.entry_points_reaching(function).try_for_each(|entry| self.check_static_use_by(id, entry, hazards))
    }

    /// The rules for a new mention of a global variable in the call tree of one entry point.
    pub(crate) fn check_static_use_by(&self, variable: Id, entry: EntryPoint, hazards: &mut Hazards) -> Check {
        let class = match self.ty_of(variable) {
            Type::Pointer { class, .. } => Some(class),
            _ => None,
        };
        let must_be_listed =
            self.version() >= Version::V1_4 || matches!(class, Some(StorageClass::Input | StorageClass::Output));
        require(
            !must_be_listed || entry.interface.contains(&variable),
            "an entry point does not list the global variable",
        )?;
        let is_harmless = match class {
            Some(StorageClass::Private) => true,
            Some(StorageClass::Workgroup) => has_workgroups(entry),
            _ => false,
        };
        let is_used_already = || {
            let mut users = self.users(variable).filter(|&inst| !self.is_non_semantic(inst));
            users.any(|inst| self.function_of(inst).is_some_and(|user| self.is_reached_from(user, entry.inst)))
        };
        hazards.when(
            !is_harmless && !is_used_already(),
            "an entry point comes to use a binding or built-in that it did not",
        );
        Ok(())
    }

    /// Whether no entry point is of another stage.
    pub(crate) fn all_stages_are(&self, model: ExecutionModel) -> bool {
        self.entry_points().all(|entry| entry.model == Some(model))
    }

    /// The same, and there is an entry point.
    pub(crate) fn is_shader_of(&self, model: ExecutionModel) -> bool {
        self.entry_points().next().is_some() && self.all_stages_are(model)
    }

    pub(crate) fn any_stage_has(&self, mode: ExecutionMode) -> bool {
        self.section(Section::ExecutionModes).any(|inst| self.declares_mode(inst, mode))
    }

    /// Whether `Workgroup` variables may be declared, which every entry point may then list.
    pub(crate) fn all_stages_have_workgroups(&self) -> bool {
        self.entry_points().all(has_workgroups)
    }
}

fn has_workgroups(entry: EntryPoint) -> bool {
    use ExecutionModel::*;
    matches!(entry.model, Some(GLCompute | Kernel | TaskNV | MeshNV | TaskEXT | MeshEXT))
}
