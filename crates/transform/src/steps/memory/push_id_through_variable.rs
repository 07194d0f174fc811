use crate::rules::sources::{is_copied_exactly, is_good_source, record};
use crate::steps::prelude::*;

message! {
    pub struct PushIdThroughVariable {
        1 => value_id: Id,
        2 => value_synonym_id: Fresh,
        3 => variable_id: Fresh,
        4 => initializer_id: Id,
        5 => variable_storage_class: u32,
        6 => instruction_descriptor: InstructionDescriptor,
    }
}

pub struct Plan {
    site: Inst,
    variable: NewVariable,
    ty: Id,
    synonym: Id,
}

impl Transformation for PushIdThroughVariable {
    const KIND: Kind = Kind::new::<Self>(
        46,
        "push_id_through_variable",
        "Makes a synonym of a value by storing it in a new variable and loading it again.",
    );

    type Plan = Plan;

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Plan> {
        let [synonym, variable] = cx.all_fresh([self.value_synonym_id, self.variable_id])?;
        let site = cx.insertion_site(self.instruction_descriptor)?;
        require(cx.block_of(site).is_some_and(|block| cx.is_reachable(block)), "the block is unreachable")?;
        let ty = cx.operand_type(self.value_id, site)?;
        let class = self.variable_storage_class;
        let variable = cx.plan_variable(variable, (class, ty), self.initializer_id, site, hazards)?;
        if class == StorageClass::Private as u32 {
            cx.check_side_effect(site, hazards);
        }
        Ok(Plan { site, variable, ty, synonym })
    }

    fn apply(&self, Plan { site, variable, ty, synonym }: Plan, cx: &mut Context) {
        let variable = cx.add_variable(variable);
        cx.module.insert_before(site, Instruction::new(Op::Store, [variable, self.value_id]));
        cx.module.insert_before(site, Instruction::value(Op::Load, ty, synonym, variable));
        if cx.can_have_synonym(self.value_id) {
            let is_sound = is_copied_exactly(cx, self.value_id, ty);
            record(cx, synonym, self.value_id, is_sound);
        }
    }
}

pub(super) const PASS: Pass = Pass {
    name: "push-ids-through-variables",
    makes: &[&PushIdThroughVariable::KIND],
    rate: 5..=50,
    follow_ups: &["apply-synonyms"],
    run: |fz, chance| {
        fz.for_each_site(chance, |fz, site| {
            let value_id = fz.sample_value(site, |cx, id, ty| cx.is_variable_type(ty) && is_good_source(cx, id))?;
            let (variable_storage_class, initializer_id) = fz.need_variable_parts(fz.type_of(value_id)?)?;
            let (value_synonym_id, variable_id) = (fz.fresh_id(), fz.fresh_id());
            fz.apply(PushIdThroughVariable {
                value_id,
                value_synonym_id,
                variable_id,
                initializer_id,
                variable_storage_class,
                instruction_descriptor: fz.describe(site),
            })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::synonyms::stores_the_same;
    use crate::testing::*;

    const SHADER: &str = "
              OpDecorate %22 RelaxedPrecision
              OpDecorate %31 ArrayStride 4
        %30 = OpTypePointer Private %5
        %31 = OpTypeArray %5 %12
        %32 = OpTypePointer Function %31
        %33 = OpConstantNull %31
        %34 = OpUndef %5
        %20 = OpLabel
        %21 = OpIAdd %5 %11 %12
        %22 = OpIAdd %5 %11 %11
              OpBranch %24
        %24 = OpLabel
              Keep %11 %12
              OpReturn
        %23 = OpLabel
              OpReturn";

    fn push(value: u32) -> PushIdThroughVariable {
        PushIdThroughVariable {
            value_id: Id(value),
            value_synonym_id: fresh(50),
            variable_id: fresh(51),
            initializer_id: Id(10),
            variable_storage_class: StorageClass::Function as u32,
            instruction_descriptor: at(20, Op::Branch),
        }
    }

    example!(PushIdThroughVariable, Case::new(SHADER).example(push(21)));

    #[test]
    fn the_load_is_a_synonym() {
        let diff = "
              %20 = OpLabel
            + %51 = OpVariable %13 Function %10
              ...
            + OpStore %51 %21
            + %50 = OpLoad %5 %51
              OpBranch %24";
        let after = Case::new(&SHADER.replace("Keep %11 %12", "Keep %21")).applies(push(21), diff);
        stores_the_same(&after, 21, 50, at(24, Op::Store));
        let facts = after.cx.facts;
        assert!(facts.are_sound_synonyms(Id(50), Id(21)) && !facts.is_pointee_irrelevant(Id(51)));
    }

    #[test]
    fn a_decorated_or_irrelevant_value_gets_no_synonym() {
        let case = Case::new(SHADER).irrelevant(&[21]);
        for value in [21, 22] {
            assert!(!case.then(push(value)).cx.facts.is_registered(Id(50)));
        }
    }

    #[test]
    fn a_synonym_of_undef_is_doubtful() {
        let facts = Case::new(SHADER).then(push(34)).cx.facts;
        assert!(facts.are_synonyms(Id(50), Id(34)) && !facts.are_sound_synonyms(Id(50), Id(34)));
    }

    #[test]
    fn refusals() {
        let case = Case::new(SHADER);
        let before = |instruction_descriptor| PushIdThroughVariable { instruction_descriptor, ..push(21) };
        case.refuses(PushIdThroughVariable { variable_id: fresh(50), ..push(21) }, "given twice");
        case.refuses(before(at(23, Op::Return)), "unreachable");
        case.refuses(before(at(21, Op::IAdd)), "not an available value");
        case.refuses(push(8), "not declared");
        case.refuses(PushIdThroughVariable { initializer_id: Id(22), ..push(21) }, "initializer");
        let variable_storage_class = StorageClass::StorageBuffer as u32;
        case.refuses(PushIdThroughVariable { variable_storage_class, ..push(21) }, "neither Function nor Private");
    }

    #[test]
    fn laid_out_types_stay_out_of_variables_from_spirv_1_5() {
        let step = PushIdThroughVariable { initializer_id: Id(33), ..push(33) };
        Case::with(Stage::Compute, Version::V1_4, SHADER).then(step.clone());
        Case::with(Stage::Compute, Version::V1_5, SHADER).warns_of_invalid(step, "explicit layout");
    }

    #[test]
    fn a_pure_function_writes_no_global() {
        let case = Case::new(
            "%30 = OpTypePointer Private %5
             %40 = OpLabel
             %41 = OpFunctionCall %2 %42
                   Keep %11
                   OpReturn
             %42 = OpFunction %2 Pure %3
             %20 = OpLabel
                   OpBranch %24
             %24 = OpLabel
                   OpReturn",
        );
        case.then(push(11));
        let variable_storage_class = StorageClass::Private as u32;
        case.warns(PushIdThroughVariable { variable_storage_class, ..push(11) }, "Pure or Const");
    }

    #[test]
    fn pass() {
        Case::with(Stage::Compute, Version::V1_5, SHADER).is_fuzzed_by(&PASS);
    }
}
