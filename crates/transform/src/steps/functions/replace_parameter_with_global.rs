use crate::rules::signature::{Replaced, calls_of, changeable_function, redefine, replaceable_parameter, retype};
use crate::steps::prelude::*;

message! {
    pub struct ReplaceParameterWithGlobal {
        2 => function_type_fresh_id: Fresh,
        3 => parameter_id: Id,
        4 => global_variable_fresh_id: Fresh,
    }
}

pub struct Plan {
    parameter: Replaced,
    pointer_type: Id,
    zero: Id,
}

impl Transformation for ReplaceParameterWithGlobal {
    const KIND: Kind = Kind::new::<Self>(
        55,
        "replace_parameter_with_global",
        "Passes an argument through a new private variable instead of a parameter.",
    );

    type Plan = Plan;

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Plan> {
        let parameter = replaceable_parameter(cx, self.parameter_id)?;
        changeable_function(cx, cx.function_id(parameter.function), hazards)?;
        cx.all_fresh([self.function_type_fresh_id, self.global_variable_fresh_id])?;
        let zero = cx.find_zero(parameter.ty, Relevant).or_refuse("the type has no relevant zero")?;
        let pointer_type = cx.pointer_type(StorageClass::Private, parameter.ty);
        let pointer_type = pointer_type.or_refuse("the variable's pointer type is not declared")?;
        cx.check_variable_contents(parameter.ty, hazards)?;
        Ok(Plan { parameter, pointer_type, zero })
    }

    fn apply(&self, Plan { parameter, pointer_type, zero }: Plan, cx: &mut Context) {
        let Fresh(variable) = self.global_variable_fresh_id;
        cx.add_global_variable(variable, pointer_type, StorageClass::Private, Some(zero));
        redefine(cx, parameter, Instruction::value(Op::Load, parameter.ty, self.parameter_id, variable));
        for call in calls_of(cx, parameter.function) {
            let mut shorter = cx.instruction(call);
            let argument = shorter.operands.remove(1 + parameter.position);
            cx.module.insert_before(call, Instruction::new(Op::Store, (variable, argument)));
            cx.module.replace(call, shorter);
        }
        retype(cx, parameter.function, self.function_type_fresh_id.0);
        if cx.is_irrelevant(self.parameter_id) {
            cx.mark_pointee_irrelevant(variable);
        }
    }
}

pub(super) const PASS: Pass = Pass {
    name: "parameter-to-global",
    makes: &[&ReplaceParameterWithGlobal::KIND],
    rate: 30..=70,
    follow_ups: &[],
    run: |fz, chance| {
        fz.for_each_changeable_function(chance, |fz, function| {
            let parameter_id = fz.replaceable_parameters(function).pop()?;
            let ty = fz.type_of(parameter_id).filter(|&ty| fz.is_variable_type(ty))?;
            fz.need_pointer_type(StorageClass::Private, ty)?;
            fz.need_zero(ty, Relevant)?;
            let (function_type_fresh_id, global_variable_fresh_id) = (fz.fresh_id(), fz.fresh_id());
            fz.apply(ReplaceParameterWithGlobal { function_type_fresh_id, parameter_id, global_variable_fresh_id })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::super::samples::*;
    use super::*;
    use crate::testing::*;

    fn replace(parameter: u32) -> ReplaceParameterWithGlobal {
        ReplaceParameterWithGlobal {
            function_type_fresh_id: fresh(90),
            parameter_id: Id(parameter),
            global_variable_fresh_id: fresh(91),
        }
    }

    fn with_pointer_type(text: &str) -> String {
        format!("%31 = OpTypePointer Private %5\n{text}")
    }

    example!(ReplaceParameterWithGlobal, Case::new(&with_pointer_type(CHOOSER)).example(replace(41)));

    #[test]
    fn callers_store_and_the_function_loads() {
        let diff = "
            - %30 = OpTypeFunction %5 %5 %4
            + %91 = OpVariable %31 Private %10
            + %30 = OpTypeFunction %5 %4
            ...
            - %21 = OpFunctionCall %5 %40 %12 %8
            + OpStore %91 %12
            + %21 = OpFunctionCall %5 %40 %8
            ...
            - %41 = OpFunctionParameter %5
              %42 = OpFunctionParameter %4
              %43 = OpLabel
            + %41 = OpLoad %5 %91";
        let case = Case::new(&with_pointer_type(CHOOSER));
        assert!(!case.applies(replace(41), diff).cx.facts.is_pointee_irrelevant(Id(91)));
        assert!(case.irrelevant(&[41]).then(replace(41)).cx.facts.is_pointee_irrelevant(Id(91)));
    }

    #[test]
    fn entry_points_list_the_variable_from_version_1_4() {
        let after = Case::with(Stage::Compute, Version::V1_4, &with_pointer_type(CHOOSER)).then(replace(41));
        assert!(after.cx.entry_points().all(|entry| entry.interface.contains(&Id(91))));
    }

    #[test]
    fn refusals() {
        let case = Case::new(CHOOSER);
        case.refuses(replace(44), "not a parameter");
        case.refuses(replace(41), "pointer type");
        case.clone().irrelevant(&[10]).refuses(replace(41), "no relevant zero");
        case.refuses(ReplaceParameterWithGlobal { function_type_fresh_id: fresh(91), ..replace(41) }, "twice");
        Case::new(&with_pointer_type(&chooser_with_debug_info())).refuses(replace(41), "debug information");
    }

    #[test]
    fn a_laid_out_type_cannot_be_private_in_newer_vulkan() {
        let text = "
                  OpMemberDecorate %30 0 Offset 0
            %30 = OpTypeStruct %5
            %31 = OpTypePointer Private %30
            %32 = OpConstantComposite %30 %10
            %33 = OpTypeFunction %2 %30
            %20 = OpLabel
            %21 = OpFunctionCall %2 %40 %32
                  OpReturn
            %40 = OpFunction %2 None %33
            %41 = OpFunctionParameter %30
            %42 = OpLabel
                  OpReturn";
        Case::with(Stage::Compute, Version::V1_5, text).warns_of_invalid(replace(41), "explicit layout");
    }

    #[test]
    fn pass() {
        Case::new(CHOOSER).is_fuzzed_by(&PASS);
    }
}
