use super::access::is_readable;
use crate::steps::prelude::*;

message! {
    pub struct AddCopyMemory {
        1 => instruction_descriptor: InstructionDescriptor,
        2 => fresh_id: Fresh,
        3 => source_id: Id,
        4 => storage_class: u32,
        5 => initializer_id: Id,
    }
}

pub struct Plan {
    site: Inst,
    variable: NewVariable,
}

impl Transformation for AddCopyMemory {
    const KIND: Kind =
        Kind::new::<Self>(52, "add_copy_memory", "Copies a pointee into a new variable whose contents do not matter.");

    type Plan = Plan;

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Plan> {
        let id = cx.fresh(self.fresh_id)?;
        let site = cx.insertion_site(self.instruction_descriptor)?;
        let source = cx.usable_pointer(self.source_id, site, hazards)?;
        let ty = source.pointee;

        let is_plain_data = !cx.type_contains(ty, Contains::OPAQUE | Contains::POINTER | Contains::RUNTIME_ARRAY);
        require(is_plain_data && !cx.is_block_struct(ty), "the pointee cannot be copied")?;
        cx.check_read(source, site, None, hazards)?;
        if self.storage_class == StorageClass::Private as u32 {
            cx.check_side_effect(site, hazards);
        }
        let variable = cx.plan_variable(id, (self.storage_class, ty), self.initializer_id, site, hazards)?;
        Ok(Plan { site, variable })
    }

    fn apply(&self, Plan { site, variable }: Plan, cx: &mut Context) {
        let target = cx.add_variable(variable);
        cx.module.insert_before(site, Instruction::new(Op::CopyMemory, [target, self.source_id]));
        cx.mark_pointee_irrelevant(target);
    }
}

pub(super) const PASS: Pass = Pass {
    name: "copy-memory",
    makes: &[&AddCopyMemory::KIND],
    rate: 20..=50,
    follow_ups: &["copy-memory-to-load-store"],
    run: |fz, chance| {
        fz.for_each_site(chance, |fz, site| {
            let source_id = fz.sample_value(site, |cx, id, _| {
                cx.pointer(id).is_some_and(|source| cx.is_variable_type(source.pointee)) && is_readable(cx, id, site)
            })?;
            let (storage_class, initializer_id) = fz.need_variable_parts(fz.pointer(source_id)?.pointee)?;
            let (fresh_id, instruction_descriptor) = (fz.fresh_id(), fz.describe(site));
            fz.apply(AddCopyMemory { instruction_descriptor, fresh_id, source_id, storage_class, initializer_id })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::super::samples::*;
    use super::*;
    use crate::testing::*;

    fn copy(source: u32, class: StorageClass, initializer: u32) -> AddCopyMemory {
        AddCopyMemory {
            instruction_descriptor: at(28, Op::Branch),
            fresh_id: fresh(100),
            source_id: Id(source),
            storage_class: class as u32,
            initializer_id: Id(initializer),
        }
    }

    example!(AddCopyMemory, Case::new(LOCALS).example(copy(21, StorageClass::Function, 10)));

    #[test]
    fn the_new_variable_is_irrelevant() {
        let diff = "%20 = OpLabel\n+ %100 = OpVariable %13 Function %10\n...\n+ OpCopyMemory %100 %21\nOpBranch %29";
        let after = every_pointer().applies(copy(21, StorageClass::Function, 10), diff);
        assert!(after.cx.facts.is_pointee_irrelevant(Id(100)));
        let diff = "+ %100 = OpVariable %46 Private %10\n...\n+ OpCopyMemory %100 %21\nOpBranch %29";
        every_pointer().applies(copy(21, StorageClass::Private, 10), diff);
    }

    #[test]
    fn refusals() {
        let case = every_pointer();
        case.refuses(copy(33, StorageClass::Function, 10), "not a usable pointer");
        case.refuses(copy(49, StorageClass::Function, 10), "cannot be copied");
        case.refuses(copy(17, StorageClass::Function, 10), "cannot be copied");
        case.refuses(copy(21, StorageClass::Workgroup, 10), "neither Function nor Private");
        case.refuses(copy(23, StorageClass::Private, 10), "not declared");
        case.refuses(copy(21, StorageClass::Function, 33), "initializer");
    }

    #[test]
    fn the_read_has_the_hazards_of_a_load() {
        let case = every_pointer();
        case.warns(copy(42, StorageClass::Function, 10), "race");
        case.warns(copy(34, StorageClass::Function, 10), "out of bounds");
        case.then(AddCopyMemory { instruction_descriptor: at(27, Op::Branch), ..copy(42, StorageClass::Function, 10) });
    }

    #[test]
    fn pass() {
        every_pointer().is_fuzzed_by(&PASS);
    }
}
