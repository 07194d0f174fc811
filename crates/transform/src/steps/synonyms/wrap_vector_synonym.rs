use super::CompositeConstruct;
use crate::facts::Data;
use crate::rules::sources::*;
use crate::steps::prelude::*;

message! {
    pub struct WrapVectorSynonym {
        1 => instruction_id: Id,
        2 => vector_operand1: Id,
        3 => vector_operand2: Id,
        4 => fresh_id: Fresh,
        5 => scalar_position: u32,
    }
}

pub struct Plan {
    original: Inst,
    ty: Id,
    is_exact: bool,
}

fn is_integer_arithmetic(op: Op) -> bool {
    matches!(op, Op::IAdd | Op::ISub | Op::IMul)
}

impl Transformation for WrapVectorSynonym {
    const KIND: Kind =
        Kind::new::<Self>(88, "wrap_vector_synonym", "Repeats a scalar operation as one lane of a vector operation.");

    type Plan = Plan;

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Plan> {
        const UNFIT: &str = "the instruction is not a scalar sum, difference or product";
        cx.fresh(self.fresh_id)?;
        let original = cx.def(self.instruction_id).or_refuse(UNFIT)?;
        let is_float = matches!(cx.op(original), Op::FAdd | Op::FSub | Op::FMul);
        require(is_float || is_integer_arithmetic(cx.op(original)), UNFIT)?;
        let scalar = cx.result_type(original).filter(|&ty| cx.ty(ty).is_scalar()).or_refuse(UNFIT)?;
        require(cx.can_have_synonym(self.instruction_id), "the result cannot have a synonym")?;

        let length = cx.lanes(earlier_operand(cx, self.vector_operand1, original, hazards)?).1;
        let ty = cx.vector_type(scalar, length).or_refuse("the module lacks the result type")?;
        let (position, mut operands_are_exact) = ([self.scalar_position], true);
        for (vector, &value) in [self.vector_operand1, self.vector_operand2].into_iter().zip(cx.ids(original)) {
            let given = earlier_operand(cx, vector, original, hazards)?;
            require(cx.equal_up_to_sign(given, ty), "a vector's type does not fit")?;
            let lane = Data::part(vector, &position);
            require(cx.facts.are_synonyms(lane, value), "a lane is not known to equal its operand")?;
            operands_are_exact &=
                cx.facts.are_sound_synonyms(lane, value) && !is_unsteady(cx, vector) && !is_unsteady(cx, value);
        }
        if cx.inst_may_run(original) {
            hazards.when(is_float, "only one of the two float operations may be fused, or flush denormals");
            hazards.when(!operands_are_exact, "it relies on a fact that may be false");
        }
        Ok(Plan { original, ty, is_exact: operands_are_exact && !is_float })
    }

    fn apply(&self, Plan { original, ty, is_exact }: Plan, cx: &mut Context) {
        let (Fresh(vector), operands) = (self.fresh_id, [self.vector_operand1, self.vector_operand2]);
        cx.module.insert_before(original, Instruction::value(cx.op(original), ty, vector, operands));
        record(cx, Data::part(vector, &[self.scalar_position]), self.instruction_id, is_exact);
    }
}

pub(super) const PASS: Pass = Pass {
    name: "wrap-vector-synonyms",
    makes: &[&WrapVectorSynonym::KIND],
    rate: 10..=90,
    follow_ups: &["apply-synonyms", "replace-irrelevant-ids"],
    run: |fz, chance| {
        fz.for_each_instruction(chance, is_integer_arithmetic, |fz, original| {
            let (instruction_id, &[first, second]) = (fz.result(original)?, fz.ids(original)) else { return None };
            let suits = |id| fz.ty_of(id).is_scalar() && fz.op_of(id) != Op::Undef && fz.can_have_synonym(id);
            (fz.inst_may_run(original) && [instruction_id, first, second].into_iter().all(suits)).then_some(())?;
            let length = fz.between(2..=4);
            let scalar_position = fz.between(0..=length - 1);
            fz.need_vector_type(fz.result_type(original)?, length)?;
            let vector_operand1 = wrap(fz, first, scalar_position, length, original)?;
            let vector_operand2 = wrap(fz, second, scalar_position, length, original)?;
            let fresh_id = fz.fresh_id();
            fz.apply(WrapVectorSynonym { instruction_id, vector_operand1, vector_operand2, fresh_id, scalar_position })
        });
    },
};

/// Builds a vector that has `value` in one lane and irrelevant zeros in the others.
fn wrap(fz: &mut Fuzzer, value: Id, position: u32, length: u32, site: Inst) -> Option<Id> {
    let scalar = fz.type_of(value)?;
    let composite_type_id = fz.need_vector_type(scalar, length)?;
    let mut component = vec![fz.need_zero(scalar, Irrelevant)?; length as usize];
    component[position as usize] = value;
    let instruction_to_insert_before = fz.describe(site);
    fz.declare(|fresh_id| CompositeConstruct { composite_type_id, component, instruction_to_insert_before, fresh_id })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::synonyms::*;
    use crate::testing::*;

    const SHADER: &str = "
        %30 = OpTypeVector %5 2
        %31 = OpTypeVector %7 2
        %32 = OpTypeVector %6 2
        %33 = OpConstantComposite %30 %10 %12
        %34 = OpConstant %7 1.5
        %35 = OpConstantComposite %31 %34 %34
        %36 = OpConstant %6 1
        %37 = OpConstantComposite %32 %36 %36
        %20 = OpLabel
        %21 = OpISub %5 %12 %11
        %22 = OpFMul %7 %34 %34
        %23 = OpCompositeConstruct %30 %11 %11
        %24 = OpIAdd %30 %23 %23
              Keep %21 %22
              OpReturn";

    fn case() -> Case {
        Case::new(SHADER).knowing(|cx| {
            for (scalar, vector) in [(12, 33), (11, 37), (11, 23), (34, 35)] {
                cx.record_synonym(Id(scalar), Data::part(Id(vector), &[1]));
            }
        })
    }

    fn wrapped(id: u32, first: u32, second: u32, scalar_position: u32) -> WrapVectorSynonym {
        WrapVectorSynonym {
            instruction_id: Id(id),
            vector_operand1: Id(first),
            vector_operand2: Id(second),
            fresh_id: fresh(50),
            scalar_position,
        }
    }

    example!(
        WrapVectorSynonym,
        Case::new(SHADER)
            .knowing(|cx| for (scalar, vector) in [(12, 33), (11, 37)] {
                cx.record_synonym(Id(scalar), Data::part(Id(vector), &[1]));
            })
            .example(wrapped(21, 33, 37, 1))
    );

    #[test]
    fn one_lane_equals_the_result() {
        let after = case().applies(wrapped(21, 33, 37, 1), "+ %50 = OpISub %30 %33 %37\n%21 = OpISub %5 %12 %11");
        assert_eq!(equal(&after, &[50, 1], &[21]), Known::Surely);
    }

    #[test]
    fn refusals() {
        let case = case();
        case.refuses(wrapped(23, 33, 37, 1), "not a scalar sum");
        case.refuses(wrapped(24, 33, 37, 1), "not a scalar sum");
        case.refuses(wrapped(21, 33, 23, 1), "not an available value");
        case.refuses(wrapped(21, 33, 35, 1), "does not fit");
        case.refuses(wrapped(21, 12, 11, 0), "lacks the result type");
        case.refuses(wrapped(21, 37, 33, 1), "not known to equal");
        case.refuses(wrapped(21, 33, 37, 2), "not known to equal");
        case.irrelevant(&[21]).refuses(wrapped(21, 33, 37, 1), "cannot have a synonym");
    }

    #[test]
    fn hazards() {
        assert_eq!(equal(&case().warns(wrapped(22, 35, 35, 1), "fused"), &[50, 1], &[22]), Known::Doubtfully);
        let doubtful = case().knowing(|cx| record(cx, Id(11), Id(12), false));
        doubtful.warns(wrapped(21, 33, 33, 1), "may be false");
    }

    #[test]
    fn pass() {
        Case::new(SHADER).is_fuzzed_by(&PASS);
    }
}
