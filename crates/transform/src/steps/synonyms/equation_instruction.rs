use crate::rules::sources::*;
use crate::steps::prelude::*;

message! {
    pub struct EquationInstruction {
        1 => fresh_id: Fresh,
        2 => opcode: Opcode,
        3 => in_operand_id: Vec<Id>,
        4 => instruction_to_insert_before: InstructionDescriptor,
    }
}

impl Transformation for EquationInstruction {
    const KIND: Kind = Kind::new::<Self>(
        39,
        "equation_instruction",
        "Adds a simple operation from which equalities such as (a + b) - b = a follow.",
    );

    type Plan = (Inst, Id);

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Self::Plan> {
        cx.fresh(self.fresh_id)?;
        let (site, op) = (cx.insertion_site(self.instruction_to_insert_before)?, self.opcode.op());
        let mut type_of = |id| {
            require(!is_unsteady(cx, id), "an operand is undefined or irrelevant")?;
            operand(cx, id, site, hazards)
        };
        let ty = match (op, &self.in_operand_id[..]) {
            (Op::IAdd | Op::ISub, &[first, second]) => {
                let ty = type_of(first)?;
                require(cx.equal_up_to_sign(ty, type_of(second)?), "the operands differ in width or length")?;
                ty
            }
            (Op::IAdd | Op::ISub, _) => return Err(Refusal("the number of operands is wrong")),
            (_, &[only]) => type_of(only)?,
            _ => return Err(Refusal("the number of operands is wrong")),
        };
        require(takes(op, cx.lane_ty(ty)), "the opcode has no equation for that type")?;
        let result_type = result_type(cx, op, ty).or_refuse("the module lacks the result type")?;
        cx.require_full_support(ty)?;
        cx.require_full_support(result_type)?;
        Ok((site, result_type))
    }

    fn apply(&self, (site, ty): Self::Plan, cx: &mut Context) {
        let (Fresh(result), op, operands) = (self.fresh_id, self.opcode.op(), &self.in_operand_id);
        cx.module.insert_before(site, Instruction::value(op, ty, result, operands));
        if cx.is_irrelevant(result) {
            return;
        }
        if operands.iter().all(|&operand| can_cancel(cx, op, operand)) {
            cx.facts.record_equation(&cx.module, result, op, operands);
        } else {
            cx.facts.record_doubtful_equation(&cx.module, result, op, operands);
        }
    }
}

/// Whether the operand surely has the same value here as in an equation that undoes this one.
fn can_cancel(cx: &Context, op: Op, operand: Id) -> bool {
    !cx.has_decoration(operand, Decoration::RelaxedPrecision)
        && (!matches!(op, Op::IAdd | Op::ISub) || cx.is_surely_defined(operand))
}

fn takes(op: Op, lane: Type) -> bool {
    match op {
        Op::IAdd | Op::ISub | Op::SNegate | Op::ConvertSToF | Op::ConvertUToF => matches!(lane, Type::Int { .. }),
        Op::Bitcast => lane.width().is_some(),
        Op::LogicalNot => lane == Type::Bool,
        _ => false,
    }
}

fn changes_type(op: Op) -> bool {
    matches!(op, Op::ConvertSToF | Op::ConvertUToF | Op::Bitcast)
}

fn result_type(cx: &Context, op: Op, operand_type: Id) -> Option<Id> {
    let (lane, count) = cx.lanes(operand_type);
    let shaped = |scalar: Option<Id>| if count == 1 { scalar } else { cx.vector_type(scalar?, count) };
    match cx.ty(lane) {
        Type::Int { width, .. } if changes_type(op) => shaped(cx.float_type(width)),
        Type::Float { width, .. } => shaped(cx.int_type(width, true)).or_else(|| shaped(cx.int_type(width, false))),
        _ => Some(operand_type),
    }
}

/// Sums and differences lead to the most equalities, and conversions to none that is sound.
const DRAWN: [Op; 10] = {
    const ADD: Op = Op::IAdd;
    const SUB: Op = Op::ISub;
    [ADD, ADD, SUB, SUB, Op::SNegate, Op::LogicalNot, Op::Bitcast, Op::Bitcast, Op::ConvertSToF, Op::ConvertUToF]
};

pub(super) const PASS: Pass = Pass {
    name: "equation-instructions",
    makes: &[&EquationInstruction::KIND],
    rate: 5..=90,
    follow_ups: &["apply-synonyms", "equation-instructions"],
    run: |fz, chance| {
        let undoes = fz.chance("undo an equation", 20..=70);
        fz.for_each_site(chance, |fz, site| {
            let op = fz.pick(&DRAWN)?;
            let operands = random_operands(fz, op, site)?;
            let result = add_equation(fz, op, operands.clone(), site)?;
            // Left to chance, an operation would seldom meet its inverse.
            let (inverse, inverse_operands) = match (op, &operands[..]) {
                _ if !fz.roll(undoes) => return None,
                (Op::IAdd, _) => (Op::ISub, vec![result, fz.pick(&operands)?]),
                (Op::ISub, &[_, subtrahend]) if fz.coin() => (Op::IAdd, vec![subtrahend, result]),
                (Op::ISub, &[minuend, _]) => (Op::ISub, vec![minuend, result]),
                (Op::SNegate | Op::LogicalNot | Op::Bitcast, _) => (op, vec![result]),
                _ => return None,
            };
            add_equation(fz, inverse, inverse_operands, site).map(drop)
        });
    },
};

/// Whether a cast to float may give a NaN, an infinity or -0 where the shader had none. Vulkan lets a driver
/// disregard those even in a move, so the cast back need not give the same integer.
fn may_become_special(cx: &Context, id: Id) -> bool {
    let is_ordinary = |bits| bits != 1 << 31 && f32::from_bits(bits as u32).is_finite();
    match cx.type_of(id).map(|ty| cx.lane_ty(ty)) {
        Some(Type::Int { width, .. }) => width != 32 || !cx.all_lanes(id, is_ordinary),
        _ => false,
    }
}

fn random_operands(fz: &mut Fuzzer, op: Op, site: Inst) -> Option<Vec<Id>> {
    const TRIES: usize = 2;
    let draw = |fz: &mut Fuzzer, fits: &dyn Fn(&Context, Id) -> bool| {
        let suits = |cx: &Context, id, ty| fits(cx, ty) && cx.op_of(id) != Op::Undef && cx.can_have_synonym(id);
        for _ in 0..TRIES {
            let id = fz.sample_value(site, suits)?;
            if can_cancel(fz, op, id) && !(op == Op::Bitcast && may_become_special(fz, id)) {
                return Some(id);
            }
        }
        None
    };
    let first = draw(fz, &|cx, ty| {
        takes(op, cx.lane_ty(ty))
            && cx.is_handy_type(ty)
            && (cx.lane_ty(ty).width() == Some(32) || result_type(cx, op, ty).is_some())
    })?;
    if !matches!(op, Op::IAdd | Op::ISub) {
        return Some(vec![first]);
    }
    let first_type = fz.type_of(first)?;
    Some(vec![first, draw(fz, &|cx, ty| cx.equal_up_to_sign(ty, first_type))?])
}

fn add_equation(fz: &mut Fuzzer, op: Op, in_operand_id: Vec<Id>, site: Inst) -> Option<Id> {
    let ty = fz.type_of(*in_operand_id.first()?)?;
    if result_type(fz, op, ty).is_none() {
        let scalar = match fz.lane_ty(ty) {
            Type::Int { width, .. } => fz.need_float_type(width),
            lane => fz.need_int_type(lane.width()?, true),
        }?;
        fz.need_vector_type(scalar, fz.lanes(ty).1)?;
    }
    let (instruction_to_insert_before, fresh_id) = (fz.describe(site), fz.fresh_id());
    fz.apply(EquationInstruction { fresh_id, opcode: op.into(), in_operand_id, instruction_to_insert_before })?;
    Some(fresh_id.0)
}

#[cfg(test)]
mod tests {
    use super::super::add_synonym::{AddSynonym, SynonymType};
    use super::*;
    use crate::testing::synonyms::*;
    use crate::testing::*;

    fn equation(result: u32, op: Op, operands: &[u32]) -> EquationInstruction {
        EquationInstruction {
            fresh_id: fresh(result),
            opcode: op.into(),
            in_operand_id: ids(operands),
            instruction_to_insert_before: end(),
        }
    }

    example!(
        EquationInstruction,
        Case::new(VECTOR).then(equation(50, Op::IAdd, &[12, 22])).example(equation(51, Op::ISub, &[50, 12]))
    );

    #[test]
    fn an_inverse_gives_a_synonym() {
        let sum = values().applies(equation(50, Op::IAdd, &[12, 22]), "+ %50 = OpIAdd %5 %12 %22\nOpReturn");
        assert_eq!(equal(&sum.then(equation(51, Op::ISub, &[50, 22])), &[51], &[12]), Known::Surely);
        let not = values().then(equation(50, Op::LogicalNot, &[8]));
        assert_eq!(equal(&not.then(equation(51, Op::LogicalNot, &[50])), &[51], &[8]), Known::Surely);
    }

    #[test]
    fn a_cast_from_float_prefers_the_signed_type() {
        let after = values().applies(equation(50, Op::Bitcast, &[42]), "+ %50 = OpBitcast %5 %42\nOpReturn");
        assert_eq!(equal(&after, &[50], &[42]), Known::Surely);
    }

    #[test]
    fn refusals() {
        let case = values();
        case.refuses(equation(50, Op::SNegate, &[36]), "undefined or irrelevant");
        case.refuses(equation(50, Op::IAdd, &[22, 38]), "undefined or irrelevant");
        case.refuses(equation(50, Op::IAdd, &[22]), "number of operands");
        case.refuses(equation(50, Op::SNegate, &[]), "number of operands");
        case.refuses(equation(50, Op::IAdd, &[22, 23]), "width or length");
        case.refuses(equation(50, Op::Not, &[22]), "no equation");
        case.refuses(equation(50, Op::Bitcast, &[8]), "no equation");
        case.refuses(equation(50, Op::ConvertSToF, &[23]), "lacks the result type");
        let misplaced = at(21, Op::Variable);
        case.refuses(
            EquationInstruction { instruction_to_insert_before: misplaced, ..equation(50, Op::SNegate, &[11]) },
            "nothing can be inserted",
        );
        Case::new(STORAGE_ONLY).refuses(equation(50, Op::SNegate, &[24]), "storage only");
    }

    #[test]
    fn what_is_read_back_from_a_buffer_is_only_as_defined_as_what_was_stored() {
        for (stored, known) in [("%22", Known::Surely), ("%36", Known::Doubtfully)] {
            let case = Case::new(
                &VALUES.replace("OpStore %25 %22", &format!("OpStore %25 {stored}\n%29 = OpLoad %5 %25\nKeep %11 %11")),
            );
            let sum = case.then(equation(50, Op::IAdd, &[12, 29]));
            assert_eq!(equal(&sum.then(equation(51, Op::ISub, &[50, 29])), &[51], &[12]), known);
        }
    }

    #[test]
    fn a_value_that_may_be_undefined_does_not_surely_cancel() {
        let uninitialised = VALUES.replace("Function %11", "Function").replace("OpStore %25 %22", "OpStore %25 %11");
        let sum = Case::new(&uninitialised).then(equation(50, Op::IAdd, &[12, 22]));
        assert_eq!(equal(&sum.then(equation(51, Op::ISub, &[50, 22])), &[51], &[12]), Known::Doubtfully);
    }

    #[test]
    fn the_point_coordinate_is_undefined_unless_points_are_drawn() {
        let shader = "
                  OpDecorate %32 BuiltIn PointCoord
            %30 = OpTypeVector %7 2
            %31 = OpTypePointer Input %30
            %32 = OpVariable %31 Input
            %28 = OpLabel
            %21 = OpLoad %30 %32
            %22 = OpCompositeExtract %7 %21 0
            %23 = OpBitcast %5 %22
                  Keep %11
                  OpReturn";
        let sum = Case::with(Stage::Fragment, Version::V1_3, shader).then(equation(50, Op::IAdd, &[12, 23]));
        assert_eq!(equal(&sum.then(equation(51, Op::ISub, &[50, 23])), &[51], &[12]), Known::Doubtfully);
    }

    #[test]
    fn conversions_may_round_differently() {
        let after = values().then(equation(50, Op::ConvertSToF, &[22])).then(equation(51, Op::ConvertSToF, &[22]));
        assert_eq!(equal(&after, &[50], &[51]), Known::Doubtfully);
    }

    #[test]
    fn float_arithmetic_does_not_vouch_for_integer_bits() {
        let cast = Case::new(&format!("%43 = OpConstant %7 1\n{VALUES}")).then(equation(50, Op::Bitcast, &[22]));
        let times_one = AddSynonym {
            result_id: Id(50),
            synonym_type: SynonymType::MUL_ONE,
            synonym_fresh_id: fresh(51),
            insert_before: end(),
        };
        let back = cast.warns(times_one, "denormal").then(equation(52, Op::Bitcast, &[51]));
        assert_eq!(equal(&back, &[52], &[22]), Known::Doubtfully);
    }

    #[test]
    fn the_pass_makes_no_nan_of_an_integer() {
        let case = Case::new(&format!("%43 = OpConstant %5 -1\n%44 = OpConstant %5 -2147483648\n{VALUES}"));
        let is_special = [22, 43, 44, 12, 34, 42].map(|id| may_become_special(&case.cx, Id(id)));
        assert_eq!(is_special, [true, true, true, false, false, false]);
    }

    #[test]
    fn pass() {
        values().is_fuzzed_by(&PASS);
    }
}
