use crate::steps::prelude::*;

message! {
    pub struct MutatePointer {
        1 => pointer_id: Id,
        2 => fresh_id: Fresh,
        3 => insert_before: InstructionDescriptor,
    }
}

pub struct Plan {
    site: Inst,
    pointer: Pointer,
    saved: Id,
    zero: Id,
}

impl Transformation for MutatePointer {
    const KIND: Kind =
        Kind::new::<Self>(71, "mutate_pointer", "Saves a pointee, overwrites it and at once puts it back.");

    type Plan = Plan;

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Plan> {
        let saved = cx.fresh(self.fresh_id)?;
        let site = cx.insertion_site(self.insert_before)?;
        let pointer = cx.usable_pointer(self.pointer_id, site, hazards)?;
        let is_shared = pointer.class == StorageClass::Workgroup;
        require(
            is_shared || pointer.is_invocation_private(),
            "the storage class is not Function, Private or Workgroup",
        )?;
        require(cx.is_basic_type(pointer.pointee), "the pointee has no zero")?;
        let zero = cx
            .find_zero(pointer.pointee, Irrelevant)
            .or_refuse("the module lacks an irrelevant zero of the pointee's type")?;

        cx.check_plain_access(pointer, site, hazards)?;
        hazards.when(is_shared && cx.inst_may_run(site), "the stores may race with other invocations' accesses");
        hazards.when(cx.memory_is_decorated(pointer.id, Decoration::NonWritable), "the memory may not be written");
        if !cx.is_local(pointer) {
            cx.check_side_effect(site, hazards);
        }
        Ok(Plan { site, pointer, saved, zero })
    }

    fn apply(&self, Plan { site, pointer, saved, zero }: Plan, cx: &mut Context) {
        cx.module.insert_before(site, Instruction::value(Op::Load, pointer.pointee, saved, pointer.id));
        cx.module.insert_before(site, Instruction::new(Op::Store, [pointer.id, zero]));
        cx.module.insert_before(site, Instruction::new(Op::Store, [pointer.id, saved]));
    }
}

pub(super) const PASS: Pass = Pass {
    name: "mutate-pointers",
    makes: &[&MutatePointer::KIND],
    rate: 20..=90,
    follow_ups: &["replace-irrelevant-ids"],
    run: |fz, chance| {
        fz.for_each_site(chance, |fz, site| {
            let suits =
                |cx: &Context, pointer: Pointer| pointer.is_invocation_private() && cx.is_handy_type(pointer.pointee);
            let pointer_id =
                fz.sample_value(site, |cx, id, _| cx.pointer(id).is_some_and(|pointer| suits(cx, pointer)))?;
            fz.need_zero(fz.pointer(pointer_id)?.pointee, Irrelevant)?;
            let fresh_id = fz.fresh_id();
            fz.apply(MutatePointer { pointer_id, fresh_id, insert_before: fz.describe(site) })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    const SHADER: &str = "
              OpExecutionMode %1 LocalSize 2 1 1
              OpDecorate %45 Volatile
        %40 = OpConstant %5 0
        %41 = OpTypePointer Workgroup %5
        %42 = OpVariable %41 Workgroup
        %43 = OpTypeArray %5 %12
        %44 = OpTypePointer Function %43
        %46 = OpTypePointer Private %5
        %45 = OpVariable %46 Private %11
        %20 = OpLabel
        %21 = OpVariable %13 Function %11
        %22 = OpVariable %44 Function
        %23 = OpAccessChain %18 %17 %10 %10
        %24 = OpLoad %5 %21
        %25 = OpAccessChain %13 %22 %24
        %26 = OpAccessChain %13 %22 %11
              OpStore %25 %12
              OpSelectionMerge %28 None
              OpBranchConditional %9 %27 %28
        %27 = OpLabel
              OpBranch %28
        %28 = OpLabel
              OpBranch %29
        %29 = OpLabel
        %30 = OpLoad %5 %21
        %31 = OpLoad %5 %26
        %32 = OpLoad %5 %45
              Keep %30 %31 %32
              OpReturn";

    fn case() -> Case {
        Case::new(SHADER).irrelevant(&[40]).dead(&[27])
    }

    fn mutate(pointer: u32, insert_before: InstructionDescriptor) -> MutatePointer {
        MutatePointer { pointer_id: Id(pointer), fresh_id: fresh(50), insert_before }
    }

    example!(MutatePointer, Case::new(SHADER).irrelevant(&[40]).example(mutate(21, at(24, Op::Load))));

    #[test]
    fn the_pointee_is_put_back() {
        let diff = "
            + %50 = OpLoad %5 %21
            + OpStore %21 %40
            + OpStore %21 %50
              %24 = OpLoad %5 %21";
        case().applies(mutate(21, at(24, Op::Load)), diff);
    }

    #[test]
    fn refusals() {
        let end = at(28, Op::Branch);
        case().refuses(mutate(21, at(22, Op::Variable)), "nothing can be inserted");
        case().refuses(mutate(24, end), "not a usable pointer");
        case().refuses(mutate(25, at(24, Op::Load)), "not available");
        case().refuses(mutate(23, end), "storage class");
        case().refuses(mutate(22, end), "lacks an irrelevant zero");
        Case::new(SHADER).refuses(mutate(21, end), "lacks an irrelevant zero");
    }

    #[test]
    fn shared_and_volatile_memory_is_safe_only_in_dead_code() {
        case().warns_of_other_result(mutate(42, at(28, Op::Branch)), "race");
        case().warns(mutate(45, at(28, Op::Branch)), "volatile");
        case().then(mutate(42, at(27, Op::Branch)));
        case().then(mutate(45, at(27, Op::Branch)));
    }

    #[test]
    fn a_computed_index_is_trusted_once_the_shader_has_used_it() {
        case().warns(mutate(25, at(26, Op::Store)), "out of bounds");
        case().then(mutate(25, at(28, Op::Branch)));
        case().then(mutate(26, at(26, Op::Store)));
    }

    #[test]
    fn read_only_variables_are_not_written() {
        let case =
            Case::with(Stage::Compute, Version::V1_4, &SHADER.replace("Volatile", "NonWritable")).irrelevant(&[40]);
        case.warns(mutate(45, at(28, Op::Branch)), "may not be written");
    }

    #[test]
    fn pass() {
        Case::new(SHADER).is_fuzzed_by(&PASS);
    }
}
