use crate::steps::prelude::*;

message! {
    pub struct ReplaceCopyMemoryWithLoadStore {
        1 => fresh_id: Fresh,
        2 => copy_memory_instruction_descriptor: InstructionDescriptor,
    }
}

pub struct Plan {
    copy: Inst,
    target: Pointer,
    source: Pointer,
    value: Id,
}

impl Transformation for ReplaceCopyMemoryWithLoadStore {
    const KIND: Kind =
        Kind::new::<Self>(61, "replace_copy_memory_with_load_store", "Splits a memory copy into a load and a store.");

    type Plan = Plan;

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Plan> {
        let value = cx.fresh(self.fresh_id)?;
        let copy = cx.locate_op(self.copy_memory_instruction_descriptor, &[Op::CopyMemory])?;
        let (target, source) = cx.copy_ends(cx.accessed_pointer(copy), cx.copy_source(copy))?;
        let loses_operands = cx.inst_may_run(copy) && cx.has_binding_memory_operands(copy);
        hazards.when(loses_operands, "it drops the copy's Volatile or memory-model operands");
        cx.check_may_run_apart([copy], hazards);
        Ok(Plan { copy, target, source, value })
    }

    fn apply(&self, Plan { copy, target, source, value }: Plan, cx: &mut Context) {
        // The load takes the copy's place, so that the copy's line and scope cover both.
        cx.module.replace(copy, Instruction::value(Op::Load, target.pointee, value, source.id));
        cx.module.insert(Place::After(copy), Instruction::new(Op::Store, [target.id, value]));
    }
}

pub(super) const PASS: Pass = Pass {
    name: "copy-memory-to-load-store",
    makes: &[&ReplaceCopyMemoryWithLoadStore::KIND],
    rate: 20..=90,
    follow_ups: &[],
    run: |fz, chance| {
        fz.for_each_instruction(
            chance,
            |op| op == Op::CopyMemory,
            |fz, copy| {
                let (fresh_id, copy_memory_instruction_descriptor) = (fz.fresh_id(), fz.describe(copy));
                fz.apply(ReplaceCopyMemoryWithLoadStore { fresh_id, copy_memory_instruction_descriptor })
            },
        );
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    fn copying(operands: &str) -> Case {
        Case::with(
            Stage::Compute,
            Version::V1_4,
            &format!(
                "%30 = OpString \"shader.comp\"
                 %20 = OpLabel
                 %21 = OpVariable %13 Function %12
                 %22 = OpAccessChain %18 %17 %10 %10
                       OpLine %30 7 0
                       OpCopyMemory %22 %21 {operands}
                       OpReturn"
            ),
        )
    }

    fn split(op: Op) -> ReplaceCopyMemoryWithLoadStore {
        ReplaceCopyMemoryWithLoadStore { fresh_id: fresh(50), copy_memory_instruction_descriptor: at(22, op) }
    }

    example!(ReplaceCopyMemoryWithLoadStore, copying("").example(split(Op::CopyMemory)));

    #[test]
    fn both_halves_keep_the_line() {
        let diff = "
              OpLine %30 7 0
            - OpCopyMemory %22 %21
            + %50 = OpLoad %5 %21
            + OpStore %22 %50";
        copying("").applies(split(Op::CopyMemory), diff);
    }

    #[test]
    fn only_copies_are_split() {
        copying("").refuses(split(Op::Return), "wrong opcode");
        copying("").refuses(ReplaceCopyMemoryWithLoadStore { fresh_id: fresh(21), ..split(Op::CopyMemory) }, "in use");
    }

    #[test]
    fn hints_may_be_dropped_but_volatile_may_not() {
        copying("Aligned|Nontemporal 1").then(split(Op::CopyMemory));
        copying("Volatile").warns_of_other_result(split(Op::CopyMemory), "Volatile");
        copying("Aligned 4 Volatile").warns_of_other_result(split(Op::CopyMemory), "Volatile");
    }

    #[test]
    fn pass() {
        copying("").is_fuzzed_by(&PASS);
    }
}
