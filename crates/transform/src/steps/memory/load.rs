use super::access::{Atomic, is_readable};
use crate::steps::prelude::*;

message! {
    pub struct Load {
        1 => fresh_id: Fresh,
        2 => pointer_id: Id,
        3 => is_atomic: bool,
        4 => memory_scope_id: Id,
        5 => memory_semantics_id: Id,
        6 => instruction_to_insert_before: InstructionDescriptor,
    }
}

impl Load {
    fn atomic(&self) -> Atomic {
        self.is_atomic.then_some([self.memory_scope_id, self.memory_semantics_id])
    }
}

impl Transformation for Load {
    const KIND: Kind = Kind::new::<Self>(35, "load", "Reads through a pointer and leaves the result unused.");

    type Plan = (Inst, Instruction);

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Self::Plan> {
        let id = cx.fresh(self.fresh_id)?;
        let site = cx.insertion_site(self.instruction_to_insert_before)?;
        let pointer = cx.usable_pointer(self.pointer_id, site, hazards)?;
        cx.check_read(pointer, site, self.atomic(), hazards)?;
        let op = if self.is_atomic { Op::AtomicLoad } else { Op::Load };
        Ok((site, Instruction::value(op, pointer.pointee, id, (pointer.id, self.atomic()))))
    }

    fn apply(&self, (site, load): Self::Plan, cx: &mut Context) {
        cx.module.insert_before(site, load);
    }
}

/// Larger loads only make drivers slow.
const MAX_LOADED_SCALARS: u64 = 256;

pub(super) const PASS: Pass = Pass {
    name: "loads",
    makes: &[&Load::KIND],
    rate: 5..=50,
    follow_ups: &["load-store-to-copy-memory"],
    run: |fz, chance| {
        let atomic_chance = fz.chance("atomic-load", 30..=90);
        fz.for_each_site(chance, |fz, site| {
            let is_small =
                |cx: &Context, pointer: Pointer| cx.type_summary(pointer.pointee).scalars <= MAX_LOADED_SCALARS;
            let pointer_id = fz.sample_value(site, |cx, id, _| {
                cx.pointer(id).is_some_and(|pointer| is_small(cx, pointer)) && is_readable(cx, id, site)
            })?;
            let atomic = fz.choose_atomic(fz.pointer(pointer_id)?, site, atomic_chance);
            let [memory_scope_id, memory_semantics_id] = atomic.unwrap_or_default();
            let fresh_id = fz.fresh_id();
            fz.apply(Load {
                fresh_id,
                pointer_id,
                is_atomic: atomic.is_some(),
                memory_scope_id,
                memory_semantics_id,
                instruction_to_insert_before: fz.describe(site),
            })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::super::samples::*;
    use super::*;
    use crate::testing::*;

    fn live(pointer: u32) -> Load {
        let instruction_to_insert_before = at(28, Op::Branch);
        Load { fresh_id: fresh(100), pointer_id: Id(pointer), instruction_to_insert_before, ..Load::default() }
    }

    fn dead(pointer: u32) -> Load {
        Load { instruction_to_insert_before: at(27, Op::Branch), ..live(pointer) }
    }

    fn atomic(load: Load, semantics: u32) -> Load {
        Load { is_atomic: true, memory_scope_id: Id(36), memory_semantics_id: Id(semantics), ..load }
    }

    example!(Load, Case::new(LOCALS).example(live(21)));

    #[test]
    fn plain_and_atomic() {
        let case = every_pointer();
        case.applies(live(21), "+ %100 = OpLoad %5 %21\nOpBranch %29");
        case.applies(atomic(dead(31), 10), "+ %100 = OpAtomicLoad %5 %31 %36 %10\nOpBranch %28");
    }

    #[test]
    fn refusals() {
        let case = every_pointer();
        case.refuses(live(33), "not a usable pointer");
        case.refuses(live(1), "not a usable pointer");
        case.refuses(Load { instruction_to_insert_before: at(30, Op::AccessChain), ..live(31) }, "not available");
        case.refuses(dead(17), "no size");
        case.refuses(atomic(dead(30), 10), "semantics is wrong");
        case.refuses(Load { memory_scope_id: Id(11), ..atomic(dead(31), 10) }, "scope");
        case.refuses(atomic(dead(21), 10), "allows no atomic");
        case.refuses(atomic(dead(49), 10), "only an integer or a float");
    }

    #[test]
    fn live_code_reads_only_what_is_surely_there_and_its_own() {
        let case = every_pointer();
        case.warns(live(42), "race");
        case.warns(live(34), "out of bounds");
        case.warns(live(45), "volatile");
        for pointer in [42, 34, 45] {
            case.then(dead(pointer));
        }
    }

    #[test]
    fn dead_code_shapes_the_pipeline_too() {
        let case = every_pointer();
        case.warns(dead(63), "array of descriptors");
        case.warns(atomic(dead(35), 10), "device feature");
        case.warns_of_invalid(atomic(dead(30), 37), "without an ordering");
        Case::new(&EVERY_POINTER.replace("NonWritable", "NonReadable")).dead(&[27]).warns(dead(32), "may not be read");
        let unused = "OpDecorate %31 BuiltIn SampleId\nOpDecorate %31 Flat\nOpCapability SampleRateShading
                      %30 = OpTypePointer Input %5\n%31 = OpVariable %30 Input\n%28 = OpLabel\nOpBranch %29\n%29 = OpLabel\nOpReturn";
        Case::with(Stage::Fragment, Version::V1_3, unused).warns(live(31), "built-in that it did not");
    }

    #[test]
    fn a_const_function_reads_no_global() {
        let shader = "%30 = OpTypePointer Private %5
                      %31 = OpVariable %30 Private %10
                      %20 = OpLabel
                      %21 = OpFunctionCall %2 %22
                      %23 = OpLoad %5 %31
                            Keep %23
                            OpReturn
                      %22 = OpFunction %2 Const %3
                      %28 = OpLabel
                            OpBranch %29
                      %29 = OpLabel
                            OpReturn";
        Case::new(shader).warns(live(31), "Pure or Const");
        Case::new(&shader.replace("Const", "Pure")).then(live(31));
    }

    #[test]
    fn pass() {
        every_pointer().is_fuzzed_by(&PASS);
    }
}
