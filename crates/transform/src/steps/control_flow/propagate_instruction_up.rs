use crate::rules::effects::is_pure;
use crate::steps::prelude::*;

message! {
    pub struct PropagateInstructionUp {
        1 => block_id: Id,
        2 => predecessor_id_to_fresh_id: Vec<Pair<Id, Fresh>>,
    }
}

/// Whether the type is a pointer, or a struct that holds one outside any array.
fn exposes_pointer(cx: &Context, ty: Id) -> bool {
    let mut pending = Vec::from_iter(cx.type_contains(ty, Contains::POINTER).then_some(ty));
    let mut done = 0;
    while let Some(&ty) = pending.get(done) {
        match cx.ty(ty) {
            Type::Pointer { .. } => return true,
            Type::Struct { members } => members.iter().for_each(|member| {
                if cx.type_contains(*member, Contains::POINTER) && !pending.contains(member) {
                    pending.push(*member);
                }
            }),
            _ => {}
        }
        done += 1;
    }
    false
}

/// The first pure instruction that needs nothing of its block but phis, and could be replaced by one.
fn subject(cx: &Context, block: Block) -> Option<Inst> {
    let is_known_on_entry = |id| cx.defining_block(id) != Some(block) || cx.op_of(id) == Op::Phi;
    let suits_phi = |ty| {
        cx.op_of(ty) != Op::TypeSampledImage
            && (!exposes_pointer(cx, ty) || cx.has_capability(Capability::VariablePointersStorageBuffer))
    };
    cx.body(block).find(|&inst| {
        is_pure(cx.op(inst))
            && cx.id_operands(inst).all(|(_, id)| is_known_on_entry(id))
            && cx.result_type(inst).is_some_and(suits_phi)
    })
}

/// Whether a copy of the subject at the end of `predecessor` could run when the subject then does not.
fn is_speculated_in(cx: &Context, subject: Inst, block: Block, predecessor: Block) -> bool {
    let may_end_invocation = |inst| {
        matches!(
            cx.op(inst),
            Op::FunctionCall | Op::ReportIntersectionKHR | Op::IgnoreIntersectionNV | Op::TerminateRayNV
        )
    };
    cx.may_run(predecessor)
        && (cx.successors(predecessor).any(|target| target != block)
            || cx.body(block).take_while(|&inst| inst != subject).any(may_end_invocation))
}

pub struct Plan {
    block: Block,
    subject: Inst,
    /// For each predecessor, in layout order.
    copies: Vec<(Block, Instruction)>,
}

impl Transformation for PropagateInstructionUp {
    const KIND: Kind = Kind::new::<Self>(
        67,
        "propagate_instruction_up",
        "Hoists a pure instruction into the predecessors of its block, and leaves a phi.",
    );

    type Plan = Plan;

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Plan> {
        let block = cx.labelled(self.block_id)?;
        let predecessors = cx.predecessors(block);
        require(!predecessors.is_empty(), "the block has no predecessor")?;
        let subject = subject(cx, block).or_refuse("the block has no instruction to hoist")?;
        let fresh_ids = hashed(&self.predecessor_id_to_fresh_id);
        cx.fresh_ids().claim_all(fresh_ids.values().copied())?;

        let copy_for = |predecessor: Block| {
            let &Fresh(result) = fresh_ids.get(&cx.label(predecessor)).or_refuse("a predecessor has no fresh id")?;
            let on_arrival = |id| {
                let phi = cx.def_if(id, Op::Phi).filter(|&phi| cx.block_of(phi) == Some(block));
                phi.and_then(|phi| cx.phi_value_from(phi, predecessor)).unwrap_or(id)
            };
            require(
                !cx.id_operands(subject).any(|(_, id)| cx.is_laid_out_after(on_arrival(id), predecessor)),
                "an operand is defined after a predecessor",
            )?;
            Ok((predecessor, Instruction { result, ..cx.renamed(subject, on_arrival) }))
        };
        let copies = predecessors.iter().copied().map(copy_for).collect::<Check<_>>()?;

        cx.check_phi_type(cx.result_type(subject).unwrap_or_default(), hazards)?;
        hazards.when(
            cx.may_trap(subject) && predecessors.iter().any(|&source| is_speculated_in(cx, subject, block, source)),
            "an instruction that can have undefined behaviour runs where it did not",
        );
        hazards.when(
            cx.result(subject).is_some_and(|id| cx.needs_decorations(id, true)) && cx.may_run(block),
            "an instruction loses decorations that it needs",
        );
        let keeps_company = matches!(predecessors[..], [only] if cx.branch_target(only).is_some());
        cx.check_may_run_apart((!keeps_company).then_some(subject), hazards);
        let phis = cx.id_operands(subject).filter_map(|(_, id)| cx.def_if(id, Op::Phi));
        phis.filter(|&phi| cx.block_of(phi) == Some(block)).for_each(|phi| cx.check_bypass_of(phi, hazards));
        Ok(Plan { block, subject, copies })
    }

    fn apply(&self, Plan { block, subject, copies }: Plan, cx: &mut Context) {
        let Instruction { ty, result, .. } = cx.instruction(subject);
        let pairs: Vec<[Id; 2]> = copies.iter().map(|(source, copy)| [copy.result, cx.label(*source)]).collect();
        for (predecessor, copy) in copies {
            cx.module.insert_before(cx.block_exit(predecessor), copy);
        }
        cx.module.remove_annotations(result);
        cx.module.remove(subject);
        cx.module.insert(Place::BlockFront(block), Instruction::value(Op::Phi, ty, result, &pairs));
    }
}

pub(super) const PASS: Pass = Pass {
    name: "propagate-up",
    makes: &[&PropagateInstructionUp::KIND],
    rate: 20..=70,
    follow_ups: &[],
    run: |fz, chance| {
        fz.for_each_block(chance, |fz, block| {
            subject(fz, block)?;
            let predecessors = fz.predecessors(block);
            // A value from an unreachable parent would bar dead edges from the whole function.
            predecessors.iter().all(|&source| fz.is_reachable(source)).then_some(())?;
            let predecessor_id_to_fresh_id =
                fz.fresh_id_map(predecessors.iter().map(|&source| fz.label(source)).collect());
            fz.apply(PropagateInstructionUp { block_id: fz.label(block), predecessor_id_to_fresh_id })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::flow::*;
    use crate::testing::*;

    fn up(block: u32, copies: &[(u32, u32)]) -> PropagateInstructionUp {
        PropagateInstructionUp { block_id: Id(block), predecessor_id_to_fresh_id: pairs(copies, fresh) }
    }

    example!(
        PropagateInstructionUp,
        Case::new(&DIAMOND.replace("OpStore %30 %35", "%36 = OpNot %5 %35\nOpStore %30 %36"))
            .example(up(23, &[(21, 50), (22, 51)]))
    );

    #[test]
    fn each_copy_takes_its_own_value_of_a_phi() {
        let diff = "
            + %50 = OpSLessThan %4 %10 %12
              OpBranch %21
              %21 = OpLabel
            + %31 = OpPhi %4 %50 %20 %51 %24
              %30 = OpPhi %5 %10 %20 %33 %24
            - %31 = OpSLessThan %4 %30 %12
            ...
              %33 = OpCopyObject %5 %32
            + %51 = OpSLessThan %4 %33 %12";
        let case = Case::new(LOOP);
        case.applies(up(21, &[(24, 51), (20, 50)]), diff);
        case.refuses(up(21, &[(20, 50)]), "has no fresh id");
        case.refuses(up(21, &[(20, 50), (24, 51), (99, 50)]), "given twice");
        case.refuses(up(20, &[]), "no predecessor");
        case.refuses(up(25, &[(21, 50)]), "no instruction to hoist");
    }

    #[test]
    fn a_division_stays_behind_its_test() {
        Case::new(GUARDED_DIVISION).warns_of_other_result(up(22, &[(20, 50)]), "undefined behaviour");
        Case::new(&CHAIN.replace("OpIAdd %5 %31 %11", "OpSDiv %5 %31 %12")).then(up(21, &[(20, 50)]));
        Case::new(&GUARDED_DIVISION.replace("OpSDiv %5 %12 %31", "OpSDiv %5 %31 %12")).then(up(22, &[(20, 50)]));
    }

    #[test]
    fn an_irrelevant_value_keeps_to_its_one_use() {
        Case::new(LOOP).irrelevant(&[10]).warns(up(21, &[(24, 51), (20, 50)]), "may become false");
    }

    #[test]
    fn only_a_permission_may_be_lost() {
        let relaxed = Case::new(&format!("OpDecorate %32 RelaxedPrecision{CHAIN}")).then(up(21, &[(20, 50)]));
        assert!(!relaxed.cx.is_decorated(Id(32)));
        Case::new(&format!("OpDecorate %32 NoContraction{CHAIN}")).warns(up(21, &[(20, 50)]), "loses decorations");
    }

    #[test]
    fn few_pointers_can_be_phis() {
        let variable_pointers = format!("OpCapability VariablePointers{LOOP}");
        Case::new(&variable_pointers).warns(up(25, &[(21, 50)]), "variable pointer");
        let local = with_after(&variable_pointers, "%20 =", "%40 = OpVariable %13 Function");
        let case = Case::new(&with_after(&local, "%22 =", "%41 = OpCopyObject %13 %40"));
        case.refuses(up(22, &[(21, 50)]), "storage class");
    }

    #[test]
    fn an_unreachable_predecessor_may_stand_ahead_of_an_operand() {
        let orphan = with_after(CHAIN, "OpBranch %21", "%23 = OpLabel\nOpBranch %22");
        let case = Case::new(&orphan.replace("OpPhi %5 %32 %21", "OpCopyObject %5 %32"));
        case.refuses(up(22, &[(21, 50), (23, 51)]), "defined after");
    }

    #[test]
    fn a_division_stays_behind_a_call_that_may_not_return() {
        let shader = CHAIN.replace("%32 = OpIAdd %5 %31 %11", "%41 = OpFunctionCall %2 %40\n%32 = OpSDiv %5 %11 %31");
        let case = Case::new(&format!("{shader}\n%40 = OpFunction %2 None %3\n%42 = OpLabel\nOpReturn"));
        case.warns(up(21, &[(20, 50)]), "undefined behaviour");
    }

    #[test]
    fn a_phi_of_opaque_objects_is_a_hazard() {
        let shader = with_after(CHAIN, "%21 =", "%44 = OpUndef %43");
        Case::new(&format!("{SAMPLER}\n%43 = OpTypeArray %40 %12{shader}")).warns(up(21, &[(20, 50)]), "opaque object");
    }

    #[test]
    fn pass() {
        Case::new(LOOP).is_fuzzed_by(&PASS);
    }
}
