use spirv::MemoryAccess;

use crate::recipe::is_simple;
use crate::steps::prelude::*;

message! {
    pub struct StateAlignment {
        1 => access: InstructionDescriptor,
    }
}

/// Every layout of a buffer aligns a 32-bit scalar, or a vector of them, at least so.
const ALIGNMENT: u32 = 4;

impl Transformation for StateAlignment {
    const KIND: Kind =
        Kind::new::<Self>(1136, "state_alignment", "Gives a load or store of a buffer the Aligned memory operand.");

    type Plan = Inst;

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Inst> {
        let access = cx.locate_op(self.access, &[Op::Load, Op::Store])?;
        let plain_length = if cx.op(access) == Op::Load { 1 } else { 2 };
        require(cx.operands(access).len() == plain_length, "the access has memory operands")?;
        let is_aligned = |pointer: Pointer| {
            matches!(pointer.class, StorageClass::StorageBuffer | StorageClass::Uniform)
                && is_simple(cx, pointer.pointee)
        };
        require(
            cx.pointer(cx.accessed_pointer(access)).is_some_and(is_aligned),
            "the pointee is not words of a buffer",
        )?;
        Ok(access)
    }

    fn apply(&self, access: Inst, cx: &mut Context) {
        cx.module.append_operands(access, [MemoryAccess::ALIGNED.bits(), ALIGNMENT]);
    }
}

pub(super) const PASS: Pass = Pass {
    name: "alignments",
    makes: &[&StateAlignment::KIND],
    rate: 5..=30,
    follow_ups: &["memory-operand-masks"],
    run: |fz, chance| {
        let is_access = |op| matches!(op, Op::Load | Op::Store);
        fz.for_each_instruction(chance, is_access, |fz, access| {
            fz.apply(StateAlignment { access: fz.describe(access) })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::super::samples::*;
    use super::*;
    use crate::testing::*;

    example!(StateAlignment, shader().example(StateAlignment { access: at(20, Op::Store) }));

    #[test]
    fn only_a_plain_access_to_a_buffer_gets_it() {
        let (case, step) = (shader(), StateAlignment { access: at(20, Op::Store) });
        case.applies(step.clone(), "- OpStore %21 %26\n+ OpStore %21 %26 Aligned 4").refuses(step.clone(), "operands");
        Case::new("%20 = OpLabel\n%21 = OpVariable %13 Function\nOpStore %21 %10\nOpReturn").refuses(step, "buffer");
        case.is_fuzzed_by(&PASS);
    }
}
