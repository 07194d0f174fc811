use smallvec::SmallVec;

use crate::rules::effects::is_pure;
use crate::steps::prelude::*;

message! {
    pub struct PropagateInstructionDown {
        1 => block_id: Id,
        2 => phi_fresh_id: Fresh,
        3 => successor_id_to_fresh_id: Vec<Pair<Id, Fresh>>,
    }
}

/// Where an instruction can be sunk to.
pub struct Sinking {
    subject: Inst,
    id: Id,
    /// The successors that get a copy, in the reverse of the terminator's order. spirv-fuzz takes them from a hash
    /// set, whose order is the same for one or two, and for up to 13 whose labels differ modulo 13. Beyond that,
    /// overflow ids, the order of decorations and the copy that a use takes can differ.
    receivers: SmallVec<[Block; 2]>,
    /// The merge block in which a phi joins the copies.
    phi_block: Option<Block>,
}

impl Sinking {
    fn find(cx: &Context, block: Block) -> Check<Sinking> {
        require(cx.is_reachable(block), "the block is unreachable")?;
        let is_unused_here = |id| cx.users(id).all(|user| cx.block_of(user) != Some(block));
        let mut backwards = std::iter::successors(cx.last_inst(block), |&inst| cx.previous(inst));
        let subject = backwards.find(|&inst| is_pure(cx.op(inst)) && cx.result(inst).is_some_and(is_unused_here));
        let subject = subject.or_refuse("the block has no instruction to sink")?;
        let id = cx.result(subject).unwrap_or_default();

        let mut receivers = SmallVec::<[Block; 2]>::new();
        for successor in cx.successors(block) {
            let has_operands = |first| cx.id_operands(subject).all(|(_, id)| cx.is_available_before(id, first));
            if !receivers.contains(&successor) && cx.body(successor).next().is_some_and(has_operands) {
                receivers.push(successor);
            }
        }
        require(!receivers.is_empty(), "the operands are available in no successor")?;
        receivers.reverse();

        let has_copy = |block| receivers.iter().any(|&receiver| cx.dominates(receiver, block));
        let may_be_phi = !matches!(cx.ty_of(id), Type::Pointer { .. })
            || cx.has_capability(Capability::VariablePointersStorageBuffer);
        let merge = cx.merge_inst(block).or_else(|| cx.nesting(block).construct);
        let phi_block = merge.and_then(|merge| cx.merge_block(merge)).filter(|&merge| {
            may_be_phi && cx.dominates(block, merge) && !receivers.contains(&merge) && cx.incoming(merge).all(has_copy)
        });
        for at in cx.uses(id) {
            let (Some(home), Some(using)) = (cx.block_of(at.inst), cx.using_block(at)) else {
                return Err(Refusal("the result is used outside the blocks"));
            };
            require(cx.op(at.inst) != Op::Phi || !receivers.contains(&home), "a phi of a successor uses the result")?;
            require(
                has_copy(using) || phi_block.is_some_and(|merge| cx.dominates(merge, using)),
                "no copy would dominate a use",
            )?;
        }
        Ok(Sinking { subject, id, receivers, phi_block })
    }
}

/// Whether two copies of the instruction are bound to give the same bits, now and after later steps.
fn is_repeatable(cx: &Context, subject: Inst, id: Id) -> bool {
    let only_moves_bits = matches!(
        cx.op(subject),
        Op::CopyObject | Op::CompositeConstruct | Op::CompositeExtract | Op::CompositeInsert | Op::VectorShuffle
    );
    // A compiler may round, fuse and flush each copy in its own way.
    let is_exact = |id| only_moves_bits || cx.type_of(id).is_some_and(|ty| !cx.type_contains(ty, Contains::FLOAT));
    is_exact(id)
        && !cx.is_decorated(id)
        && cx.id_operands(subject).all(|(_, operand)| is_exact(operand) && !cx.is_irrelevant(operand))
        && cx.is_surely_defined(id)
}

impl Transformation for PropagateInstructionDown {
    const KIND: Kind = Kind::new::<Self>(
        81,
        "propagate_instruction_down",
        "Sinks a pure instruction into the successors of its block.",
    );

    type Plan = Sinking;

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Sinking> {
        let block = cx.labelled(self.block_id)?;
        let sinking = Sinking::find(cx, block)?;
        let fresh_ids = hashed(&self.successor_id_to_fresh_id);
        let is_given = sinking.phi_block.is_some() || self.phi_fresh_id.0 != Id::NONE;
        cx.fresh_ids().claim_all(fresh_ids.values().copied().chain(is_given.then_some(self.phi_fresh_id)))?;
        require(
            sinking.receivers.iter().all(|&receiver| fresh_ids.contains_key(&cx.label(receiver)))
                || cx.has_overflow_ids(self),
            "a successor has no fresh id",
        )?;
        if sinking.phi_block.is_some() {
            cx.check_phi_type(cx.type_of(sinking.id).unwrap_or_default(), hazards)?;
            cx.require_decorations_suit_any_opcode(sinking.id)?;
        }
        for (_, operand) in cx.id_operands(sinking.subject) {
            require(cx.op_of(operand) != Op::SampledImage, "it would part an OpSampledImage from its use")?;
            let is_handle = cx.type_of(operand).is_some_and(|ty| cx.is_handle_type(ty));
            hazards.when(is_handle, "it parts a loaded image or sampler from its use");
        }
        // A copy in a strictly dominated block is no hazard: it repeats what already ran, on the same operands.
        let is_new_path = |&receiver: &Block| !cx.strictly_dominates(block, receiver) && cx.may_run(receiver);
        hazards.when(
            sinking.receivers.iter().any(is_new_path) && cx.may_trap(sinking.subject),
            "an instruction that can have undefined behaviour runs where it did not",
        );
        let keeps_company = cx.branch_target(block).is_some() && !sinking.receivers.iter().any(is_new_path);
        cx.check_may_run_apart((!keeps_company).then_some(sinking.subject), hazards);
        Ok(sinking)
    }

    fn apply(&self, Sinking { subject, id, receivers, phi_block }: Sinking, cx: &mut Context) {
        let (original, was_irrelevant) = (cx.instruction(subject), cx.is_irrelevant(id));
        let are_equal = !was_irrelevant && is_repeatable(cx, subject, id);
        let mut new_ids = SmallVec::<[Id; 4]>::new();
        for &receiver in &receivers {
            let given = lookup(&self.successor_id_to_fresh_id, cx.label(receiver));
            let result = given.map_or_else(|| cx.draw_overflow_id(), |Fresh(id)| id);
            cx.module.insert_before(cx.block_start(receiver), Instruction { result, ..original.clone() });
            new_ids.push(result);
        }
        let copies = new_ids.clone();
        let value_in = |cx: &Context, block: Option<Block>| {
            let receiver =
                receivers.iter().position(|&receiver| block.is_some_and(|block| cx.dominates(receiver, block)));
            receiver.map_or(self.phi_fresh_id.0, |receiver| copies[receiver])
        };
        if let Some(merge) = phi_block {
            let pairs: Vec<[Id; 2]> = cx
                .predecessors(merge)
                .into_iter()
                .map(|source| [value_in(cx, Some(source)), cx.label(source)])
                .collect();
            cx.module.insert(
                Place::BlockFront(merge),
                Instruction::value(Op::Phi, original.ty, self.phi_fresh_id.0, &pairs),
            );
            new_ids.push(self.phi_fresh_id.0);
        }
        new_ids.iter().for_each(|&new_id| cx.repeat_decorations(id, new_id));
        for at in cx.uses(id).collect::<Vec<_>>() {
            cx.module.set_use(at, value_in(cx, cx.using_block(at)));
        }
        cx.module.remove_annotations(id);
        cx.module.remove(subject);

        if was_irrelevant {
            return new_ids.into_iter().for_each(|new_id| cx.mark_irrelevant(new_id));
        }
        new_ids.retain(|new_id| !cx.is_irrelevant(*new_id));
        if cx.facts.is_pointee_irrelevant(id) {
            new_ids.iter().for_each(|&new_id| cx.mark_pointee_irrelevant(new_id));
        }
        for &new_id in &new_ids {
            if are_equal {
                cx.record_synonym(new_id, new_ids[0]);
            } else {
                cx.facts.record_doubtful_synonym(&cx.module, new_id, new_ids[0]);
            }
        }
    }
}

pub(super) const PASS: Pass = Pass {
    name: "propagate-down",
    makes: &[&PropagateInstructionDown::KIND],
    rate: 20..=70,
    follow_ups: &["apply-synonyms", "replace-irrelevant-ids"],
    run: |fz, chance| {
        fz.for_each_block(chance, |fz, block| {
            let receivers = Sinking::find(fz, block).ok()?.receivers;
            let successor_id_to_fresh_id =
                fz.fresh_id_map(receivers.iter().map(|&receiver| fz.label(receiver)).collect());
            let phi_fresh_id = fz.fresh_id();
            fz.apply(PropagateInstructionDown { block_id: fz.label(block), phi_fresh_id, successor_id_to_fresh_id })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::flow::*;
    use crate::testing::*;

    /// A diamond whose header computes %36 for its merge block.
    fn computing(value: &str) -> String {
        with_after(DIAMOND, "%32 =", &format!("%36 = {value}")).replace("OpStore %30 %35", "OpStore %30 %36")
    }

    fn down(block: u32, copies: &[(u32, u32)]) -> PropagateInstructionDown {
        let successor_id_to_fresh_id = pairs(copies, fresh);
        PropagateInstructionDown { block_id: Id(block), phi_fresh_id: fresh(50), successor_id_to_fresh_id }
    }

    const BOTH: &[(u32, u32)] = &[(21, 51), (22, 52)];

    example!(PropagateInstructionDown, Case::new(&computing("OpNot %5 %31")).example(down(20, BOTH)));

    #[test]
    fn a_phi_joins_the_copies() {
        let diff = "
            - %36 = OpNot %5 %31
            ...
              %21 = OpLabel
            + %51 = OpNot %5 %31
            ...
              %22 = OpLabel
            + %52 = OpNot %5 %31
            ...
            + %50 = OpPhi %5 %51 %21 %52 %22
              %35 = OpPhi %5 %33 %21 %34 %22
            - OpStore %30 %36
            + OpStore %30 %50";
        let case = Case::new(&computing("OpNot %5 %31"));
        assert!(case.applies(down(20, BOTH), diff).cx.facts.are_sound_synonyms(Id(50), Id(51)));
        assert!(case.clone().irrelevant(&[36]).then(down(20, BOTH)).cx.is_irrelevant(Id(50)));
        case.refuses(down(20, &[(21, 51)]), "no fresh id");
        case.refuses(down(20, &[(21, 51), (22, 50)]), "given twice");
        case.refuses(down(23, &[]), "no instruction to sink");
        case.refuses(down(21, &[(23, 51)]), "phi of a successor");

        // The last successor draws first.
        let overflown = case.overflowing_after(50).then(down(20, &[]));
        assert_eq!(overflown.cx.defining_block(Id(51)), overflown.cx.block(Id(22)));
    }

    #[test]
    fn copies_that_may_differ_are_doubtful_synonyms() {
        let unused = |value| Case::new(&computing(value).replace("OpStore %30 %36", "OpStore %30 %35"));
        for case in [unused("OpUndef %5"), unused("OpNot %5 %12").irrelevant(&[12]), unused("OpConvertSToF %7 %31")] {
            let facts = case.then(down(20, BOTH)).cx.facts;
            assert!(facts.are_synonyms(Id(50), Id(51)) && !facts.are_sound_synonyms(Id(50), Id(51)));
        }
    }

    #[test]
    fn decorations_are_repeated_and_names_dropped() {
        let sum = computing("OpIAdd %5 %10 %11");
        let after =
            Case::new(&format!("OpName %36 \"sum\"\nOpDecorate %36 RelaxedPrecision{sum}")).then(down(20, BOTH));
        assert!([50, 51, 52].iter().all(|&id| after.cx.has_decoration(Id(id), Decoration::RelaxedPrecision)));
        let no_wrap = Case::with(Stage::Compute, Version::V1_4, &format!("OpDecorate %36 NoSignedWrap{sum}"));
        no_wrap.refuses(down(20, BOTH), "only suits another opcode");
    }

    #[test]
    fn a_division_does_not_leave_its_arm() {
        let case = Case::new(&GUARDED_DIVISION.replace("%34 %22", "%10 %22"));
        case.warns_of_other_result(down(22, &[(23, 51)]), "undefined behaviour");
        Case::new(&computing("OpSDiv %5 %31 %12")).then(down(20, BOTH));
    }

    #[test]
    fn a_sampler_stays_in_the_block_that_loads_it() {
        let copied = format!("{LOAD_SAMPLER}\n%44 = OpCopyObject %40 %43");
        let case = |shader, after| Case::new(&format!("{SAMPLER}{}", with_after(shader, after, &copied)));
        case(CHAIN, "%31 =").warns(down(20, &[(21, 51)]), "loaded image or sampler");
        case(DIAMOND, "%32 =").refuses(down(20, BOTH), "cannot hold an image or sampler");
    }

    #[test]
    fn pass() {
        Case::new(&computing("OpNot %5 %31")).is_fuzzed_by(&PASS);
    }
}
