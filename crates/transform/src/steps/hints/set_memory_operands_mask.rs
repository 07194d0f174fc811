use ir::grammar::{OperandKind, walk_operands};
use smallvec::SmallVec;
use spirv::MemoryAccess;

use crate::steps::prelude::*;

message! {
    pub struct SetMemoryOperandsMask {
        1 => memory_access_instruction: InstructionDescriptor,
        2 => memory_operands_mask: u32,
        /// 0, or 1 for the mask of a copy's source.
        3 => memory_operands_mask_index: u32,
    }
}

const ACCESSES: [Op; 4] = [Op::Load, Op::Store, Op::CopyMemory, Op::CopyMemorySized];

/// Where the masks of an access stand among its operands.
struct Masks<'a> {
    operands: &'a [u32],
    places: SmallVec<[usize; 2]>,
}

impl Masks<'_> {
    fn of(cx: &Context, access: Inst) -> Check<Masks<'_>> {
        let (operands, mut places) = (cx.operands(access), SmallVec::new());
        let walked = walk_operands(cx.op(access), operands, Default::default(), |kind, range| {
            places.extend((kind == OperandKind::MemoryAccess).then_some(range.start));
        });
        require(walked.is_ok(), "the access has unknown memory operands")?;
        Ok(Masks { operands, places })
    }

    /// An absent mask counts as `None`.
    fn get(&self, index: usize) -> MemoryAccess {
        MemoryAccess::from_bits_retain(self.places.get(index).map_or(0, |&place| self.operands[place]))
    }
}

fn mask_limit(cx: &Context, access: Inst) -> u32 {
    let is_copy = matches!(cx.op(access), Op::CopyMemory | Op::CopyMemorySized);
    if is_copy && cx.version() >= Version::V1_4 { 2 } else { 1 }
}

impl Transformation for SetMemoryOperandsMask {
    const KIND: Kind = Kind::new::<Self>(
        19,
        "set_memory_operands_mask",
        "Makes a memory access volatile, or switches its non-temporal hint.",
    );

    type Plan = (Inst, Instruction);

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Self::Plan> {
        let access = cx.locate_op(self.memory_access_instruction, &ACCESSES)?;
        require(self.memory_operands_mask_index < mask_limit(cx, access), "the access can have no such mask")?;
        let (masks, index) = (Masks::of(cx, access)?, self.memory_operands_mask_index as usize);
        let (old, new) = (masks.get(index), MemoryAccess::from_bits_retain(self.memory_operands_mask));
        let changed = old.symmetric_difference(new).difference(MemoryAccess::NONTEMPORAL);
        require(
            (new & MemoryAccess::VOLATILE).contains(changed),
            "it does more than add Volatile or switch Nontemporal",
        )?;

        let mut replacement = cx.instruction(access);
        match masks.places.get(index) {
            Some(&place) => replacement.operands[place] = new.bits(),
            None if index == masks.places.len() => {
                if index == 1 {
                    check_source_loses(cx, access, masks.get(0).difference(new), hazards)?;
                }
                replacement.operands.push(new.bits());
            }
            None => replacement.operands.extend([0, new.bits()]),
        }
        Ok((access, replacement))
    }

    fn apply(&self, (access, replacement): Self::Plan, cx: &mut Context) {
        cx.module.replace(access, replacement);
    }
}

/// A copy's only mask covers both pointers. Once there is a second, the first covers the target alone.
fn check_source_loses(cx: &Context, copy: Inst, lost: MemoryAccess, hazards: &mut Hazards) -> Check {
    require(!lost.contains(MemoryAccess::MAKE_POINTER_VISIBLE), "MakePointerVisible would be left on the target")?;
    let is_physical =
        cx.pointer(cx.copy_source(copy)).is_some_and(|source| source.class == StorageClass::PhysicalStorageBuffer);
    require(!is_physical, "a physical pointer needs an alignment")?;
    let class = cx.type_of(cx.copy_source(copy)).and_then(|ty| cx.pointer_class(ty));
    hazards.when(class == Some(StorageClass::PhysicalStorageBuffer), "an untyped physical pointer loses its alignment");
    hazards.when(
        lost.intersects(MemoryAccess::VOLATILE | MemoryAccess::NON_PRIVATE_POINTER) && cx.inst_may_run(copy),
        "the source loses Volatile or NonPrivatePointer",
    );
    Ok(())
}

pub(super) const PASS: Pass = Pass {
    name: "memory-operand-masks",
    makes: &[&SetMemoryOperandsMask::KIND],
    rate: 20..=90,
    follow_ups: &[],
    run: |fz, chance| {
        fz.for_each_instruction(
            chance,
            |op| ACCESSES.contains(&op),
            |fz, access| {
                let index = fz.below(mask_limit(fz, access) as usize);
                let old = Masks::of(fz, access).ok()?.get(index);
                let mut new = if fz.coin() { old | MemoryAccess::VOLATILE } else { old };
                if new == old || fz.coin() {
                    new.toggle(MemoryAccess::NONTEMPORAL);
                }
                fz.apply(SetMemoryOperandsMask {
                    memory_access_instruction: fz.describe(access),
                    memory_operands_mask: new.bits(),
                    memory_operands_mask_index: index as u32,
                })
            },
        );
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    fn shader(operands: &str) -> String {
        format!(
            "%20 = OpLabel
             %21 = OpAccessChain %18 %17 %10 %10
             %22 = OpAccessChain %18 %17 %10 %11
             %23 = OpLoad %5 %21 Volatile|Aligned 4
                   OpStore %21 %23
                   OpCopyMemory %21 %22 {operands}
                   OpStore %22 %23
                   OpReturn"
        )
    }

    fn copying(operands: &str) -> Case {
        Case::with(Stage::Compute, Version::V1_4, &shader(operands))
    }

    fn set(op: Op, memory_operands_mask_index: u32, memory_operands_mask: u32) -> SetMemoryOperandsMask {
        SetMemoryOperandsMask {
            memory_access_instruction: at(23, op),
            memory_operands_mask,
            memory_operands_mask_index,
        }
    }

    example!(SetMemoryOperandsMask, copying("").example(set(Op::Store, 0, 4)));

    #[test]
    fn masks_are_overwritten_or_added() {
        let case = copying("");
        let diff = "- %23 = OpLoad %5 %21 Volatile|Aligned 4\n+ %23 = OpLoad %5 %21 Volatile|Aligned|Nontemporal 4";
        case.applies(set(Op::Load, 0, 7), diff);
        case.applies(set(Op::Store, 0, 0), "- OpStore %21 %23\n+ OpStore %21 %23 None");
        case.applies(set(Op::CopyMemory, 1, 1), "- OpCopyMemory %21 %22\n+ OpCopyMemory %21 %22 None Volatile");
    }

    #[test]
    fn refusals() {
        let case = copying("");
        case.refuses(set(Op::Return, 0, 0), "wrong opcode");
        case.refuses(set(Op::Load, 0, 2), "does more");
        case.refuses(set(Op::Load, 0, 1), "does more");
        case.refuses(set(Op::Store, 1, 1), "no such mask");
        case.refuses(set(Op::CopyMemory, 2, 1), "no such mask");
        Case::new(&shader("")).refuses(set(Op::CopyMemory, 1, 1), "no such mask");
    }

    #[test]
    fn a_second_mask_must_repeat_what_binds_the_source() {
        let case = copying("Volatile");
        case.warns_of_other_result(set(Op::CopyMemory, 1, 4), "source loses");
        case.then(set(Op::CopyMemory, 1, 5));
        copying("Aligned 4").then(set(Op::CopyMemory, 1, 4));
    }

    #[test]
    fn the_second_mask_is_found_after_a_scope() {
        let with_memory_model = |operands: &str| {
            let text =
                around(Stage::Compute, Version::V1_5, &format!("OpCapability VulkanMemoryModel\n{}", shader(operands)));
            Case::module(Version::V1_5, &text.replace("GLSL450", "Vulkan"))
        };
        let first = "MakePointerAvailable|NonPrivatePointer %12";
        let diff = format!("- OpCopyMemory %21 %22 {first} None\n+ OpCopyMemory %21 %22 {first} Nontemporal");
        with_memory_model(&format!("{first} None")).applies(set(Op::CopyMemory, 1, 4), &diff);
        with_memory_model("MakePointerVisible|NonPrivatePointer %12")
            .refuses(set(Op::CopyMemory, 1, 4), "MakePointerVisible");
    }

    #[test]
    fn pass() {
        copying("").is_fuzzed_by(&PASS);
    }
}
