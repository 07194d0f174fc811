use smallvec::SmallVec;

use crate::rules::sources::*;
use crate::steps::prelude::*;
use crate::wire::enumeration;

enumeration! {
    pub struct SynonymType {
        0 => ADD_ZERO,
        1 => SUB_ZERO,
        2 => MUL_ONE,
        3 => COPY_OBJECT,
        4 => LOGICAL_OR,
        5 => LOGICAL_AND,
        6 => BITWISE_OR,
        7 => BITWISE_XOR,
    }
}

message! {
    pub struct AddSynonym {
        1 => result_id: Id,
        2 => synonym_type: SynonymType,
        3 => synonym_fresh_id: Fresh,
        4 => insert_before: InstructionDescriptor,
    }
}

/// The second operand of an identity, in each lane.
#[derive(Clone, Copy)]
enum Neutral {
    Bool(bool),
    Words(&'static [u32]),
}

/// The arithmetic that gives back a value with lanes of this type.
fn identity(kind: SynonymType, lane: Type) -> Option<(Op, Neutral)> {
    // As in spirv-fuzz, a one is a single word at any width, so only some types have it.
    const INT_ONE: Neutral = Neutral::Words(&[1]);
    const FLOAT_ONE: Neutral = Neutral::Words(&[1f32.to_bits()]);
    let zero = Neutral::Words(if lane.width() > Some(32) { &[0, 0] } else { &[0] });
    Some(match (lane, kind) {
        (Type::Int { .. }, SynonymType::ADD_ZERO) => (Op::IAdd, zero),
        (Type::Int { .. }, SynonymType::SUB_ZERO) => (Op::ISub, zero),
        (Type::Int { width: ..=32, .. }, SynonymType::MUL_ONE) => (Op::IMul, INT_ONE),
        (Type::Int { .. }, SynonymType::BITWISE_OR) => (Op::BitwiseOr, zero),
        (Type::Int { .. }, SynonymType::BITWISE_XOR) => (Op::BitwiseXor, zero),
        (Type::Float { encoded: false, .. }, SynonymType::ADD_ZERO) => (Op::FAdd, zero),
        (Type::Float { encoded: false, .. }, SynonymType::SUB_ZERO) => (Op::FSub, zero),
        (Type::Float { encoded: false, width: 32 }, SynonymType::MUL_ONE) => (Op::FMul, FLOAT_ONE),
        (Type::Bool, SynonymType::LOGICAL_OR) => (Op::LogicalOr, Neutral::Bool(false)),
        (Type::Bool, SynonymType::LOGICAL_AND) => (Op::LogicalAnd, Neutral::Bool(true)),
        _ => return None,
    })
}

/// Float arithmetic may change the sign of a zero, flush a denormal, and do anything with the rest but a normal number.
fn survives_arithmetic(cx: &Context, value: Id, ty: Id) -> bool {
    match cx.lane_ty(ty) {
        Type::Float { width, .. } => width == 32 && cx.all_lanes(value, |bits| f32::from_bits(bits as u32).is_normal()),
        _ => true,
    }
}

fn find_neutral(cx: &Context, ty: Id, neutral: Neutral) -> Option<Id> {
    let (lane, count) = cx.lanes(ty);
    let scalar = match neutral {
        Neutral::Bool(value) => cx.find_bool(value, Relevant),
        Neutral::Words(words) => cx.find_scalar(lane, words, Relevant),
    }?;
    if count == 1 { Some(scalar) } else { cx.find_composite(ty, &splat(scalar, count), Relevant) }
}

fn need_neutral(fz: &mut Fuzzer, ty: Id, neutral: Neutral) -> Option<Id> {
    let (lane, count) = fz.lanes(ty);
    let scalar = match neutral {
        Neutral::Bool(value) => fz.need_bool(value, Relevant),
        Neutral::Words(words) => fz.need_scalar(lane, words, Relevant),
    }?;
    if count == 1 { Some(scalar) } else { fz.need_composite(ty, &splat(scalar, count), Relevant) }
}

fn splat(scalar: Id, count: u32) -> SmallVec<[Id; 4]> {
    // No constant can list more, so a longer vector finds none.
    SmallVec::from_elem(scalar, Instruction::MAX_OPERANDS.min(count as usize))
}

fn is_original(cx: &Context, id: Id) -> bool {
    !matches!(cx.op_of(id), Op::Undef | Op::ConstantNull) && cx.can_have_synonym(id)
}

pub struct Plan {
    site: Inst,
    new: Instruction,
    is_exact: bool,
}

impl Transformation for AddSynonym {
    const KIND: Kind = Kind::new::<Self>(57, "add_synonym", "Copies a value, or applies an identity such as x + 0.");

    type Plan = Plan;

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Plan> {
        let (value, synonym) = (self.result_id, cx.fresh(self.synonym_fresh_id)?);
        require(is_original(cx, value), "the id cannot have a synonym")?;
        let site = cx.insertion_site(self.insert_before)?;
        require(cx.block_of(site).is_some_and(|block| !cx.is_dead(block)), "the block is dead")?;
        let ty = operand(cx, value, site, hazards)?;
        if self.synonym_type == SynonymType::COPY_OBJECT {
            hazards.when(cx.type_contains(ty, Contains::OPAQUE), "images and samplers may not be moved about");
            if let Some(pointer) = cx.pointer(value) {
                pointer.check_plain_use(hazards);
            }
            return Ok(Plan { site, new: Instruction::value(Op::CopyObject, ty, synonym, value), is_exact: true });
        }
        let (op, neutral) = identity(self.synonym_type, cx.lane_ty(ty)).or_refuse("the type has no such identity")?;
        cx.require_full_support(ty)?;
        let neutral = find_neutral(cx, ty, neutral).or_refuse("the module lacks the neutral constant")?;
        let is_exact = survives_arithmetic(cx, value, ty);
        hazards.when(!is_exact && cx.inst_may_run(site), "float arithmetic may change -0, a denormal or a NaN");
        Ok(Plan { site, new: Instruction::value(op, ty, synonym, (value, neutral)), is_exact })
    }

    fn apply(&self, Plan { site, new, is_exact }: Plan, cx: &mut Context) {
        let (value, synonym) = (self.result_id, new.result);
        cx.module.insert_before(site, new);
        // This fact would be rejected once the id has a synonym.
        if cx.facts.is_pointee_irrelevant(value) {
            cx.mark_pointee_irrelevant(synonym);
        }
        record(cx, value, synonym, is_exact);
    }
}

pub(super) const PASS: Pass = Pass {
    name: "add-synonyms",
    makes: &[&AddSynonym::KIND],
    rate: 20..=50,
    follow_ups: &["apply-synonyms", "obfuscate-constants", "carry-arithmetic", "replace-irrelevant-ids"],
    run: |fz, chance| {
        fz.for_each_site(chance, |fz, site| {
            let kind = SynonymType(fz.between(0..=7));
            add_at(fz, site, kind)
        });
    },
};

pub(super) const COPY_PASS: Pass = Pass {
    name: "copy-objects",
    makes: &[&AddSynonym::KIND],
    rate: 20..=50,
    follow_ups: &["apply-synonyms", "copy-object-to-store-load"],
    run: |fz, chance| fz.for_each_site(chance, |fz, site| add_at(fz, site, SynonymType::COPY_OBJECT)),
};

fn add_at(fz: &mut Fuzzer, site: Inst, synonym_type: SynonymType) -> Option<()> {
    fz.inst_may_run(site).then_some(())?;
    let suits = |cx: &Context, id, ty| match synonym_type {
        SynonymType::COPY_OBJECT => !cx.type_contains(ty, Contains::OPAQUE),
        _ => {
            identity(synonym_type, cx.lane_ty(ty)).is_some() && cx.is_handy_type(ty) && survives_arithmetic(cx, id, ty)
        }
    };
    let result_id = fz.sample_value(site, |cx, id, ty| suits(cx, id, ty) && is_original(cx, id))?;
    let ty = fz.type_of(result_id)?;
    if let Some((_, neutral)) = identity(synonym_type, fz.lane_ty(ty)) {
        need_neutral(fz, ty, neutral)?;
    }
    let (insert_before, synonym_fresh_id) = (fz.describe(site), fz.fresh_id());
    fz.apply(AddSynonym { result_id, synonym_type, synonym_fresh_id, insert_before })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::steps::substitution::ReplaceIdWithSynonym;
    use crate::testing::synonyms::*;
    use crate::testing::*;

    fn add(value: u32, synonym_type: SynonymType) -> AddSynonym {
        AddSynonym { result_id: Id(value), synonym_type, synonym_fresh_id: fresh(50), insert_before: end() }
    }

    example!(AddSynonym, Case::new(VECTOR).example(add(22, SynonymType::MUL_ONE)));

    #[test]
    fn each_identity_has_its_instruction() {
        let case = values();
        for (value, kind, instruction) in [
            (22, SynonymType::ADD_ZERO, "OpIAdd %5 %22 %10"),
            (22, SynonymType::SUB_ZERO, "OpISub %5 %22 %10"),
            (22, SynonymType::MUL_ONE, "OpIMul %5 %22 %11"),
            (24, SynonymType::COPY_OBJECT, "OpCopyObject %33 %24"),
            (8, SynonymType::LOGICAL_OR, "OpLogicalOr %4 %8 %9"),
            (9, SynonymType::LOGICAL_AND, "OpLogicalAnd %4 %9 %8"),
            (22, SynonymType::BITWISE_OR, "OpBitwiseOr %5 %22 %10"),
            (22, SynonymType::BITWISE_XOR, "OpBitwiseXor %5 %22 %10"),
        ] {
            let after = case.applies(add(value, kind), &format!("+ %50 = {instruction}\nOpReturn"));
            assert_eq!(equal(&after, &[value], &[50]), Known::Surely);
        }
    }

    #[test]
    fn a_copied_pointer_keeps_its_irrelevant_pointee() {
        let case = Case::new(&VALUES.replace("%22 = OpLoad %5 %21", "%22 = OpCopyObject %5 %11"));
        let after = case.irrelevant_pointees(&[21]).then(add(21, SynonymType::COPY_OBJECT));
        assert!(after.cx.facts.is_pointee_irrelevant(Id(50)));
    }

    #[test]
    fn refusals() {
        let case = values();
        for unfit in [1, 5, 26, 36, 38, 41] {
            case.refuses(add(unfit, SynonymType::COPY_OBJECT), "cannot have a synonym");
        }
        case.refuses(AddSynonym { insert_before: dead_end(), ..add(22, SynonymType::ADD_ZERO) }, "dead");
        case.refuses(add(22, SynonymType::LOGICAL_OR), "no such identity");
        case.refuses(add(22, SynonymType(8)), "no such identity");
        case.refuses(add(23, SynonymType::ADD_ZERO), "lacks the neutral");
        let small = Case::new(STORAGE_ONLY);
        small.refuses(add(24, SynonymType::ADD_ZERO), "storage only");
        small.then(add(24, SynonymType::COPY_OBJECT));
    }

    #[test]
    fn float_arithmetic_is_an_identity_only_on_normal_constants() {
        let case = Case::new(&format!("%43 = OpConstant %7 0\n%44 = OpConstant %7 2.5\n{VALUES}"));
        assert_eq!(equal(&case.warns(add(42, SynonymType::ADD_ZERO), "-0"), &[42], &[50]), Known::Doubtfully);
        assert_eq!(equal(&case.then(add(44, SynonymType::ADD_ZERO)), &[44], &[50]), Known::Surely);
    }

    #[test]
    fn handles_and_unlisted_variables_are_not_copied() {
        Case::new(SAMPLERS).warns(add(24, SynonymType::COPY_OBJECT), "samplers");
        let global = format!("%43 = OpTypePointer Private %5\n%44 = OpVariable %43 Private\n{VALUES}");
        let unlisted = around(Stage::Compute, Version::V1_4, &global).replace("%17 %44", "%17");
        Case::module(Version::V1_4, &unlisted).refuses(add(44, SynonymType::COPY_OBJECT), "does not list");
    }

    #[test]
    fn a_copy_of_an_untyped_pointer_does_not_serve_everywhere() {
        let shader = "
                  OpCapability UntypedPointersKHR
                  OpExtension \"SPV_KHR_untyped_pointers\"
            %30 = OpTypeUntypedPointerKHR StorageBuffer
            %28 = OpLabel
            %21 = OpUntypedAccessChainKHR %30 %15 %17 %10
            %22 = OpUntypedAccessChainKHR %30 %14 %21 %11
                  OpStore %22 %12
                  OpReturn";
        let user = at(22, Op::UntypedAccessChainKHR);
        let copied = Case::new(shader).then(AddSynonym { insert_before: user, ..add(21, SynonymType::COPY_OBJECT) });
        let replace = ReplaceIdWithSynonym { id_use_descriptor: use_of(21, user, 1), synonymous_id: Id(50) };
        copied.warns(replace, "variable itself");
    }

    #[test]
    fn passes() {
        values().is_fuzzed_by(&PASS);
        values().is_fuzzed_by(&COPY_PASS);
    }
}
