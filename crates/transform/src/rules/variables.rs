//! Adding a variable, as many kinds of step do on their way.

use ir::{Function, Id, Inst, Instruction, Op, Place, Section, Version};
use spirv::StorageClass;

use crate::outcome::{OrRefuse, require};
use crate::{Check, Context, Hazards};

/// A checked `Function` or `Private` variable that is yet to be added.
#[derive(Clone, Copy)]
pub(crate) struct NewVariable {
    id: Id,
    pointer_type: Id,
    initializer: Id,
    /// `None` for a `Private` variable.
    owner: Option<Function>,
}

impl Context {
    /// Plans the variable `id` of type `ty`, to be used at `site`. It takes the first pointer type that fits.
    pub(crate) fn plan_variable(
        &self,
        id: Id,
        (class, ty): (u32, Id),
        initializer: Id,
        site: Inst,
        hazards: &mut Hazards,
    ) -> Check<NewVariable> {
        let class = StorageClass::from_u32(class)
            .filter(|class| matches!(class, StorageClass::Function | StorageClass::Private));
        let class = class.or_refuse("the storage class is neither Function nor Private")?;
        let pointer_type = self.pointer_type(class, ty).or_refuse("the variable's pointer type is not declared")?;
        require(self.is_constant_of(initializer, ty), "the initializer is not a constant of the variable's type")?;
        self.check_variable_contents(ty, hazards)?;
        let function = self.function_around(site)?;
        Ok(NewVariable { id, pointer_type, initializer, owner: (class == StorageClass::Function).then_some(function) })
    }

    pub(crate) fn add_variable(&mut self, NewVariable { id, pointer_type, initializer, owner }: NewVariable) -> Id {
        match owner {
            Some(function) => self.add_local_variable(function, id, pointer_type, Some(initializer)),
            None => self.add_global_variable(id, pointer_type, StorageClass::Private, Some(initializer)),
        }
        id
    }

    /// It goes ahead of the function's other variables.
    pub(crate) fn add_local_variable(&mut self, function: Function, id: Id, pointer_type: Id, initializer: Option<Id>) {
        let entry = self.entry_block(function).expect("the check found a function with a body");
        let variable = Instruction::value(Op::Variable, pointer_type, id, (StorageClass::Function, initializer));
        self.module.insert(Place::BlockFront(entry), variable);
    }

    /// From SPIR-V 1.4 every entry point lists it, so that any function may use it.
    pub(crate) fn add_global_variable(
        &mut self,
        id: Id,
        pointer_type: Id,
        class: StorageClass,
        initializer: Option<Id>,
    ) {
        self.module.append_global(Instruction::value(Op::Variable, pointer_type, id, (class, initializer)));
        if self.version() >= Version::V1_4 {
            let entry_points = self.section(Section::EntryPoints).filter(|&inst| self.op(inst).is_known());
            for entry_point in entry_points.collect::<Vec<_>>() {
                self.module.append_operands(entry_point, id);
            }
        }
    }
}
