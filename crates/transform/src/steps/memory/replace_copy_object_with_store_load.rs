use crate::rules::sources::{is_copied_exactly, record};
use crate::steps::prelude::*;

message! {
    pub struct ReplaceCopyObjectWithStoreLoad {
        1 => copy_object_result_id: Id,
        2 => fresh_variable_id: Fresh,
        3 => variable_storage_class: u32,
        4 => variable_initializer_id: Id,
    }
}

pub struct Plan {
    copy: Inst,
    ty: Id,
    variable: NewVariable,
}

impl Transformation for ReplaceCopyObjectWithStoreLoad {
    const KIND: Kind = Kind::new::<Self>(
        60,
        "replace_copy_object_with_store_load",
        "Performs an OpCopyObject by way of a new variable.",
    );

    type Plan = Plan;

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Plan> {
        let (id, result) = (cx.fresh(self.fresh_variable_id)?, self.copy_object_result_id);
        let copy = cx.def_if(result, Op::CopyObject).or_refuse("the id is not an OpCopyObject")?;
        let ty = cx.result_type(copy).filter(|&ty| cx.op_of(ty) != Op::TypePointer).or_refuse("it copies a pointer")?;
        let class = self.variable_storage_class;
        let variable = cx.plan_variable(id, (class, ty), self.variable_initializer_id, copy, hazards)?;
        hazards.when(
            cx.has_decoration(result, Decoration::NonUniform) && cx.inst_may_run(copy),
            "it drops the copy's NonUniform decoration",
        );
        if class == StorageClass::Private as u32 {
            cx.check_side_effect(copy, hazards);
        }
        Ok(Plan { copy, ty, variable })
    }

    fn apply(&self, Plan { copy, ty, variable }: Plan, cx: &mut Context) {
        let (result, source) = (self.copy_object_result_id, cx.copied_value(copy));
        let variable = cx.add_variable(variable);
        cx.module.remove_annotations(result);
        // The store takes the copy's place, so that the copy's line and scope cover both.
        cx.module.replace(copy, Instruction::new(Op::Store, [variable, source]));
        cx.module.insert(Place::After(copy), Instruction::value(Op::Load, ty, result, variable));
        // Exchanging a decorated source with the load would lose or gain `NonUniform` or `RelaxedPrecision`.
        let is_exact = !cx.is_decorated(source) && is_copied_exactly(cx, source, ty);
        // What is known of the copy need not hold of its source, which may also run when the copy does not.
        let has_own_facts = cx.facts.has_registered_part(result);
        record(cx, result, source, is_exact && !has_own_facts);
    }
}

pub(super) const PASS: Pass = Pass {
    name: "copy-object-to-store-load",
    makes: &[&ReplaceCopyObjectWithStoreLoad::KIND],
    rate: 20..=90,
    follow_ups: &["load-store-to-copy-memory"],
    run: |fz, chance| {
        fz.for_each_instruction(
            chance,
            |op| op == Op::CopyObject,
            |fz, copy| {
                let (variable_storage_class, variable_initializer_id) =
                    fz.need_variable_parts(fz.result_type(copy)?)?;
                let fresh_variable_id = fz.fresh_id();
                fz.apply(ReplaceCopyObjectWithStoreLoad {
                    copy_object_result_id: fz.result(copy)?,
                    fresh_variable_id,
                    variable_storage_class,
                    variable_initializer_id,
                })
            },
        );
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    fn case() -> Case {
        let shader = "
                  OpCapability ShaderNonUniform
                  OpName %22 \"copy\"
                  OpDecorate %23 NonUniform
            %20 = OpLabel
            %21 = OpAccessChain %18 %17 %10 %10
            %22 = OpCopyObject %5 %12
            %23 = OpCopyObject %5 %22
            %24 = OpCopyObject %5 %23
            %25 = OpCopyObject %18 %21
                  OpStore %25 %24
                  OpReturn";
        Case::with(Stage::Compute, Version::V1_5, shader)
    }

    fn replace(copy: u32) -> ReplaceCopyObjectWithStoreLoad {
        ReplaceCopyObjectWithStoreLoad {
            copy_object_result_id: Id(copy),
            fresh_variable_id: fresh(50),
            variable_storage_class: StorageClass::Function as u32,
            variable_initializer_id: Id(10),
        }
    }

    example!(ReplaceCopyObjectWithStoreLoad, case().example(replace(22)));

    #[test]
    fn the_id_lives_on_without_its_name() {
        let diff = "
            - OpName %22 \"copy\"
              ...
              %20 = OpLabel
            + %50 = OpVariable %13 Function %10
              ...
            - %22 = OpCopyObject %5 %12
            + OpStore %50 %12
            + %22 = OpLoad %5 %50";
        assert!(case().applies(replace(22), diff).cx.facts.are_sound_synonyms(Id(22), Id(12)));
    }

    #[test]
    fn refusals() {
        let case = case();
        case.refuses(replace(21), "not an OpCopyObject");
        case.refuses(replace(25), "pointer");
        case.refuses(ReplaceCopyObjectWithStoreLoad { variable_initializer_id: Id(8), ..replace(22) }, "initializer");
        let variable_storage_class = StorageClass::Private as u32;
        case.refuses(ReplaceCopyObjectWithStoreLoad { variable_storage_class, ..replace(22) }, "not declared");
    }

    #[test]
    fn non_uniform_is_neither_dropped_nor_equated_with_plain() {
        assert!(!case().warns(replace(23), "NonUniform").cx.is_decorated(Id(23)));
        let facts = case().then(replace(24)).cx.facts;
        assert!(facts.are_synonyms(Id(24), Id(23)) && !facts.are_sound_synonyms(Id(24), Id(23)));
    }

    #[test]
    fn the_facts_of_the_copy_do_not_surely_pass_to_its_source() {
        let facts = case().synonyms(22, 24).then(replace(22)).cx.facts;
        assert!(facts.are_synonyms(Id(24), Id(12)) && !facts.are_sound_synonyms(Id(24), Id(12)));
    }

    #[test]
    fn pass() {
        case().is_fuzzed_by(&PASS);
    }
}
