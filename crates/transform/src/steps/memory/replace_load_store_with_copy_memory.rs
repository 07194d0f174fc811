use ir::grammar::Class;

use super::access::is_plain_writer;
use crate::rules::effects::is_pure;
use crate::steps::prelude::*;

message! {
    pub struct ReplaceLoadStoreWithCopyMemory {
        1 => load_instruction_descriptor: InstructionDescriptor,
        2 => store_instruction_descriptor: InstructionDescriptor,
    }
}

impl Transformation for ReplaceLoadStoreWithCopyMemory {
    const KIND: Kind = Kind::new::<Self>(
        62,
        "replace_load_store_with_copy_memory",
        "Turns the store of a just-loaded value into a memory copy.",
    );

    type Plan = (Inst, [Id; 2]);

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Self::Plan> {
        let load = cx.locate_op(self.load_instruction_descriptor, &[Op::Load])?;
        let store = cx.locate_op(self.store_instruction_descriptor, &[Op::Store])?;
        let follows = cx.block_of(load) == cx.block_of(store) && cx.precedes(load, store);
        require(
            follows && cx.result(load) == Some(cx.stored_value(store)),
            "the store is not of the loaded value, later in its block",
        )?;
        let (target, source) = cx.copy_ends(cx.accessed_pointer(store), cx.accessed_pointer(load))?;

        let between = cx.onwards(load).skip(1).take_while(|&inst| inst != store);
        require(!between.clone().any(|inst| is_plain_writer(cx.op(inst))), "memory is written between the two")?;
        let has_barrier = between.clone().any(|inst| matches!(cx.op(inst), Op::MemoryBarrier | Op::MemoryNamedBarrier));
        use StorageClass::{Input, Uniform, UniformConstant};
        let ignores_barriers =
            source.is_invocation_private() || matches!(source.class, Input | Uniform | UniformConstant);
        require(ignores_barriers || !has_barrier, "a memory barrier lies between the two")?;

        hazards.when(cx.points_to_storage_only(source.pointee), "spirv-val takes it for a copy of 8- or 16-bit data");
        if cx.inst_may_run(store) {
            let may_be_stale =
                !cx.is_constant_memory(source) && between.clone().any(|inst| may_change(cx, inst, source));
            hazards.when(may_be_stale, "the source may change between the load and the copy");
            let has_operands = cx.has_binding_memory_operands(load) || cx.has_binding_memory_operands(store);
            hazards.when(has_operands, "the copy lacks the Volatile or memory-model operands");
            hazards.when(cx.is_volatile(source), "it reads volatile memory a second time");
            hazards.when(
                is_irrelevant_memory(cx, source) && !is_irrelevant_memory(cx, target),
                "a later store to the irrelevant source could make the copy differ from the load",
            );
        }
        Ok((store, [target.id, source.id]))
    }

    fn apply(&self, (store, pointers): Self::Plan, cx: &mut Context) {
        cx.module.replace(store, Instruction::new(Op::CopyMemory, pointers));
    }
}

fn is_irrelevant_memory(cx: &Context, pointer: Pointer) -> bool {
    cx.derivation(pointer.id).filter_map(|inst| cx.result(inst)).any(|id| cx.facts.is_pointee_irrelevant(id))
}

/// Whether `inst` may write to the source, or let another invocation's write to it be seen.
fn may_change(cx: &Context, inst: Inst, source: Pointer) -> bool {
    let op = cx.op(inst);
    let is_handed_source = || {
        let own_root = cx.variable_of(source.id);
        let mut pointers =
            cx.id_operands(inst).filter_map(|(_, id)| cx.pointer(id)).filter(|other| other.class == source.class);
        pointers.any(|other| own_root.zip(cx.variable_of(other.id)).is_none_or(|(own, other)| own == other))
    };
    match op {
        _ if is_pure(op) || cx.is_non_semantic(inst) => false,
        Op::Load => false,
        Op::ExtInst => is_handed_source(),
        Op::FunctionCall if source.class == StorageClass::Private => {
            let root = cx.root_of(source.id).filter(|&root| cx.is_global_variable(root));
            let mentions = |function: Function| root.is_none_or(|root| cx.summary(function).variables.contains(&root));
            is_handed_source() || cx.callee(inst).is_none_or(|callee| cx.call_tree(callee).into_iter().any(mentions))
        }
        _ if source.is_invocation_private() => !op.is_known() || is_handed_source(),
        _ => !matches!(op.class(), Class::Derivative | Class::Image) || op == Op::ImageWrite,
    }
}

pub(super) const PASS: Pass = Pass {
    name: "load-store-to-copy-memory",
    makes: &[&ReplaceLoadStoreWithCopyMemory::KIND],
    rate: 20..=90,
    follow_ups: &[],
    run: |fz, chance| {
        fz.for_each_instruction(
            chance,
            |op| op == Op::Store,
            |fz, store| {
                let load = fz.def_if(fz.stored_value(store), Op::Load)?;
                let (load_instruction_descriptor, store_instruction_descriptor) =
                    (fz.describe(load), fz.describe(store));
                fz.apply(ReplaceLoadStoreWithCopyMemory { load_instruction_descriptor, store_instruction_descriptor })
            },
        );
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    /// %60 writes the private variable %41, %70 writes through its parameter, and %80 does nothing.
    fn copying(source: &str, between: &str) -> Case {
        Case::new(&format!(
            "%40 = OpTypePointer Private %5
             %41 = OpVariable %40 Private %11
             %42 = OpTypeFunction %2 %13
             %43 = OpConstant %6 72
             %20 = OpLabel
             %21 = OpVariable %13 Function %11
             %22 = OpVariable %13 Function %11
             %23 = OpAccessChain %18 %17 %10 %10
             %24 = OpAccessChain %18 %17 %10 %11
             %25 = OpLoad %5 {source}
                   {between}
             %26 = OpCopyObject %5 %10
                   OpStore %23 %25
                   OpReturn
             %60 = OpFunction %2 None %3
             %61 = OpLabel
                   OpStore %41 %12
                   OpReturn
             %70 = OpFunction %2 None %42
             %71 = OpFunctionParameter %13
             %72 = OpLabel
                   OpStore %71 %12
                   OpReturn
             %80 = OpFunction %2 None %3
             %81 = OpLabel
                   OpReturn"
        ))
    }

    fn fuse() -> ReplaceLoadStoreWithCopyMemory {
        ReplaceLoadStoreWithCopyMemory {
            load_instruction_descriptor: at(25, Op::Load),
            store_instruction_descriptor: at(26, Op::Store),
        }
    }

    example!(ReplaceLoadStoreWithCopyMemory, copying("%21", "").example(fuse()));

    #[test]
    fn the_load_stays() {
        copying("%21", "").applies(fuse(), "- OpStore %23 %25\n+ OpCopyMemory %23 %21");
    }

    #[test]
    fn refusals() {
        let with_store =
            |store_instruction_descriptor| ReplaceLoadStoreWithCopyMemory { store_instruction_descriptor, ..fuse() };
        copying("%21", "").refuses(with_store(at(26, Op::Return)), "wrong opcode");
        copying("%21", "").refuses(with_store(at(61, Op::Store)), "not of the loaded value");
        copying("%21", "OpStore %22 %10").refuses(fuse(), "memory is written");
        copying("%24", "OpMemoryBarrier %11 %43").refuses(fuse(), "barrier");
        copying("%21", "OpMemoryBarrier %11 %43").then(fuse());
    }

    #[test]
    fn a_call_is_a_hazard_only_if_it_can_reach_the_source() {
        copying("%41", "%27 = OpFunctionCall %2 %60").warns_of_other_result(fuse(), "may change");
        copying("%21", "%27 = OpFunctionCall %2 %70 %21").warns_of_other_result(fuse(), "may change");
        copying("%41", "%27 = OpFunctionCall %2 %80").then(fuse());
        copying("%21", "%27 = OpFunctionCall %2 %60").then(fuse());
        copying("%21", "%27 = OpFunctionCall %2 %70 %22").then(fuse());
    }

    #[test]
    fn shared_memory_may_change_at_a_control_barrier() {
        copying("%24", "OpControlBarrier %12 %11 %43").warns(fuse(), "may change");
        copying("%21", "OpControlBarrier %12 %11 %43").then(fuse());
    }

    #[test]
    fn irrelevant_memory_may_be_written_at_any_time() {
        let case = copying("%21", "").irrelevant_pointees(&[21]);
        case.warns(fuse(), "irrelevant source");
        case.irrelevant_pointees(&[23]).then(fuse());
    }

    #[test]
    fn a_volatile_load_is_not_repeated() {
        copying("%21 Volatile", "").warns(fuse(), "Volatile");
    }

    #[test]
    fn a_pointer_to_narrow_data_is_not_copied() {
        let text = "
                  OpCapability PhysicalStorageBufferAddresses
                  OpCapability StorageBuffer16BitAccess
                  OpDecorate %21 AliasedPointer
            %30 = OpTypeFloat 16
            %31 = OpTypePointer PhysicalStorageBuffer %30
            %32 = OpTypePointer Function %31
            %20 = OpLabel
            %21 = OpVariable %32 Function
            %25 = OpLoad %31 %21
            %26 = OpCopyObject %5 %10
                  OpStore %21 %25
                  OpReturn";
        let text = around(Stage::Compute, Version::V1_5, text).replace("Logical", "PhysicalStorageBuffer64");
        Case::module(Version::V1_5, &text).invalidates(fuse(), "16-bit data");
    }

    #[test]
    fn pass() {
        copying("%21", "").is_fuzzed_by(&PASS);
    }
}
