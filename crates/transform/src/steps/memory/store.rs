use spirv::ExecutionModel;

use super::access::Atomic;
use crate::steps::prelude::*;

message! {
    pub struct Store {
        1 => pointer_id: Id,
        2 => is_atomic: bool,
        3 => memory_scope_id: Id,
        4 => memory_semantics_id: Id,
        5 => value_id: Id,
        6 => instruction_to_insert_before: InstructionDescriptor,
    }
}

impl Store {
    fn atomic(&self) -> Atomic {
        self.is_atomic.then_some([self.memory_scope_id, self.memory_semantics_id])
    }
}

impl Transformation for Store {
    const KIND: Kind = Kind::new::<Self>(36, "store", "Writes a value in a dead block, or to irrelevant memory.");

    type Plan = Inst;

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Inst> {
        let site = cx.insertion_site(self.instruction_to_insert_before)?;
        let pointer = check_target(cx, self.pointer_id, site, self.atomic(), hazards)?;
        require(cx.stored_type(self.value_id, site)? == pointer.pointee, "the value is not of the pointee's type")?;
        if self.is_atomic {
            cx.require_unrounded(self.value_id)?;
        }
        cx.require_rounding_suits_store(self.value_id, pointer.id)?;
        let spreads_undefined = cx.inst_may_run(site)
            && !cx.is_surely_defined(self.value_id)
            && cx.memory_may_reach_sensitive_use(pointer.id);
        hazards.when(spreads_undefined, "an undefined value may come to decide a branch or an address");
        Ok(site)
    }

    fn apply(&self, site: Inst, cx: &mut Context) {
        let op = if self.is_atomic { Op::AtomicStore } else { Op::Store };
        cx.module.insert_before(site, Instruction::new(op, (self.pointer_id, self.atomic(), self.value_id)));
    }
}

fn check_target(cx: &Context, id: Id, site: Inst, atomic: Atomic, hazards: &mut Hazards) -> Check<Pointer> {
    let is_dead = cx.block_of(site).is_some_and(|block| cx.is_dead(block));
    require(is_dead || cx.facts.is_pointee_irrelevant(id), "the block is not dead, and the pointee is relevant")?;
    let pointer = cx.usable_pointer(id, site, hazards)?;
    require(!is_read_only(cx, pointer, site), "the pointer is read-only")?;
    cx.check_access(pointer, site, atomic, hazards)?;

    hazards.when(cx.memory_is_decorated(id, Decoration::NonWritable), "the memory may not be written");
    hazards.when(
        cx.env.is_vulkan() && cx.type_contains(pointer.pointee, Contains::OPAQUE),
        "Vulkan allows no store of an opaque type",
    );
    if !pointer.is_invocation_private() {
        hazards.when(cx.inst_may_run(site), "the store may race with other invocations' accesses");
        hazards.when(
            pointer.class != StorageClass::Workgroup && !cx.is_written_already(pointer, site),
            "an entry point comes to write an output or a buffer that it did not",
        );
    }
    if !cx.is_local(pointer) {
        cx.check_side_effect(site, hazards);
    }
    Ok(pointer)
}

fn is_read_only(cx: &Context, pointer: Pointer, site: Inst) -> bool {
    use StorageClass::*;
    match pointer.class {
        UniformConstant | Input | PushConstant | ShaderRecordBufferKHR => true,
        // Like spirv-fuzz, this takes a pointer into a buffer block for one into a uniform block.
        Uniform if !cx.is_buffer_block(pointer.id) => true,
        HitAttributeKHR => cx.function_of(site).is_some_and(|function| {
            cx.entry_points_reaching(function).any(|entry| entry.model != Some(ExecutionModel::IntersectionKHR))
        }),
        _ => cx.has_capability(Capability::Shader) && cx.has_decoration(pointer.id, Decoration::NonWritable),
    }
}

pub(super) const PASS: Pass = Pass {
    name: "stores",
    makes: &[&Store::KIND],
    rate: 5..=50,
    follow_ups: &["load-store-to-copy-memory"],
    run: |fz, chance| {
        if fz.facts.dead_blocks().is_empty() && fz.facts.irrelevant_pointees().is_empty() {
            return;
        }
        let atomic_chance = fz.chance("atomic-store", 20..=90);
        fz.for_each_site(chance, |fz, site| {
            let pointer_id = fz.sample_value(site, |cx, id, ty| {
                cx.op_of(ty) == Op::TypePointer && is_sound(|hazards| check_target(cx, id, site, None, hazards))
            })?;
            let pointer = fz.pointer(pointer_id)?;
            let value_id = fz.sample_of_type(site, pointer.pointee, |_, _| true)?;
            let atomic = fz.choose_atomic(pointer, site, atomic_chance);
            let [memory_scope_id, memory_semantics_id] = atomic.unwrap_or_default();
            fz.apply(Store {
                pointer_id,
                is_atomic: atomic.is_some(),
                memory_scope_id,
                memory_semantics_id,
                value_id,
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

    fn live(pointer: u32, value: u32) -> Store {
        let instruction_to_insert_before = at(28, Op::Branch);
        Store { pointer_id: Id(pointer), value_id: Id(value), instruction_to_insert_before, ..Store::default() }
    }

    fn dead(pointer: u32, value: u32) -> Store {
        Store { instruction_to_insert_before: at(27, Op::Branch), ..live(pointer, value) }
    }

    example!(Store, Case::new(LOCALS).irrelevant_pointees(&[22]).example(live(22, 33)));

    #[test]
    fn in_a_dead_block_or_to_an_irrelevant_pointee() {
        let case = every_pointer();
        case.applies(live(22, 33), "+ OpStore %22 %33\nOpBranch %29");
        case.applies(dead(30, 12), "+ OpStore %30 %12\nOpBranch %28");
        case.then(dead(42, 12));
    }

    #[test]
    fn atomic_stores_are_valid_only_outside_vulkan() {
        let store = Store { is_atomic: true, memory_scope_id: Id(36), memory_semantics_id: Id(38), ..dead(42, 12) };
        every_pointer().warns_of_invalid(store.clone(), "without an ordering");
        let universal = every_pointer().knowing(|cx| cx.env = ir::TargetEnv::Universal(Version::V1_3));
        universal.applies(store, "+ OpAtomicStore %42 %36 %38 %12\nOpBranch %28");
    }

    #[test]
    fn refusals() {
        let case = every_pointer();
        case.refuses(live(21, 12), "pointee is relevant");
        case.refuses(dead(33, 12), "not a usable pointer");
        case.refuses(dead(31, 12), "read-only");
        case.refuses(dead(21, 8), "pointee's type");
        case.refuses(dead(21, 1), "not an available value");
        case.refuses(Store { instruction_to_insert_before: at(33, Op::Load), ..live(22, 33) }, "not an available");
    }

    #[test]
    fn irrelevant_shared_memory_can_still_race() {
        every_pointer().warns_of_other_result(live(42, 12), "race");
    }

    #[test]
    fn a_dead_store_is_a_static_write() {
        Case::new(&EVERY_POINTER.replace("OpStore %30 %10", "").replace("Keep %67 %33", ""))
            .dead(&[27])
            .warns(dead(30, 12), "comes to write");
        let with_value = EVERY_POINTER.replace("%48 =", "%68 = OpUndef %47\n%48 =");
        Case::new(&with_value).dead(&[27]).warns(dead(49, 68), "may not be written");

        let depth = "      OpExecutionMode %1 DepthReplacing
                           OpDecorate %31 BuiltIn FragDepth
                     %30 = OpTypePointer Output %7
                     %31 = OpVariable %30 Output
                     %20 = OpLabel
                     %21 = OpLoad %7 %31
                           OpSelectionMerge %28 None
                           OpBranchConditional %9 %27 %28
                     %27 = OpLabel
                           OpBranch %28
                     %28 = OpLabel
                           OpReturn";
        Case::with(Stage::Fragment, Version::V1_3, depth).dead(&[27]).warns(dead(31, 21), "comes to write");
    }

    #[test]
    fn an_undefined_value_must_not_reach_an_address() {
        let case = every_pointer().irrelevant_pointees(&[21]);
        case.warns(Store { instruction_to_insert_before: at(33, Op::Load), ..live(21, 39) }, "undefined value");
        case.then(live(22, 39));
    }

    #[test]
    fn a_conversion_with_a_rounding_mode_goes_only_to_the_interface() {
        let text = "
                  OpCapability Float16
                  OpCapability StorageBuffer16BitAccess
                  OpDecorate %22 FPRoundingMode RTE
                  OpDecorate %41 Block
                  OpMemberDecorate %41 0 Offset 0
                  OpDecorate %43 DescriptorSet 0
                  OpDecorate %43 Binding 1
            %40 = OpTypeFloat 16
            %41 = OpTypeStruct %40
            %42 = OpTypePointer StorageBuffer %41
            %43 = OpVariable %42 StorageBuffer
            %44 = OpTypePointer StorageBuffer %40
            %45 = OpTypePointer Function %40
            %46 = OpConstant %7 1
            %20 = OpLabel
            %21 = OpVariable %45 Function
            %22 = OpFConvert %40 %46
            %23 = OpAccessChain %44 %43 %10
                  OpStore %23 %22
                  Keep %11
                  OpSelectionMerge %28 None
                  OpBranchConditional %9 %27 %28
            %27 = OpLabel
                  OpBranch %28
            %28 = OpLabel
                  OpReturn";
        let case = Case::new(text).dead(&[27]);
        case.refuses(dead(21, 22), "rounding mode");
        let site = case.cx.insertion_site(at(27, Op::Branch)).unwrap();
        assert!(case.cx.operand_type(Id(22), site).is_err());
        assert!(dead(23, 22).check(&case.cx, &mut Hazards::default()).is_ok());
    }

    #[test]
    fn pass() {
        every_pointer().is_fuzzed_by(&PASS);
    }
}
