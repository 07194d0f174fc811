use super::renaming::Renaming;
use crate::rules::signature::{Replaced, calls_of, changeable_function, redefine, replaceable_parameter, retype};
use crate::steps::prelude::*;

message! {
    pub struct ReplaceParamsWithStruct {
        1 => parameter_id: Vec<Id>,
        2 => fresh_function_type_id: Fresh,
        3 => fresh_parameter_id: Fresh,
        4 => caller_id_to_fresh_composite_id: Vec<Pair<Id, Fresh>>,
    }
}

pub struct Plan {
    parameters: Vec<Replaced>,
    struct_type: Id,
    /// Each call, with the id of the struct that it is to pass.
    calls: Vec<(Inst, Id)>,
}

impl Transformation for ReplaceParamsWithStruct {
    const KIND: Kind =
        Kind::new::<Self>(59, "replace_params_with_struct", "Bundles some parameters of a function into a struct.");

    type Plan = Plan;

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Plan> {
        let mut parameters: Vec<Replaced> = Vec::new();
        for &id in &self.parameter_id {
            let parameter = replaceable_parameter(cx, id)?;
            let fits = |other: &Replaced| other.function == parameter.function && other.inst != parameter.inst;
            require(parameters.iter().all(fits), "the parameters are not distinct ones of one function")?;
            parameters.push(parameter);
        }
        let function = parameters.first().or_refuse("no parameter is given")?.function;
        changeable_function(cx, cx.function_id(function), hazards)?;
        let members: Vec<Id> = parameters.iter().map(|parameter| parameter.ty).collect();
        let struct_type = cx.find_type(Op::TypeStruct, &members).or_refuse("the struct type is not declared")?;

        let mut fresh_ids = cx.fresh_ids();
        fresh_ids.claim_all([self.fresh_function_type_id, self.fresh_parameter_id])?;
        let composites = Renaming::claim(&self.caller_id_to_fresh_composite_id, &mut fresh_ids)?;
        let with_composite = |call| Some((call, composites.get(cx.result(call)?)?));
        let calls: Option<Vec<_>> = calls_of(cx, function).into_iter().map(with_composite).collect();
        let calls = calls.or_refuse("a call has no id for its struct")?;

        hazards.when(
            cx.type_contains(struct_type, Contains::BLOCK | Contains::BUILT_IN),
            "the struct is an interface block",
        );
        let is_relaxed = cx.decorations(struct_type).any(|found| found.is(Decoration::RelaxedPrecision));
        hazards.when(
            is_relaxed && calls.iter().any(|&(call, _)| cx.inst_may_run(call)),
            "the struct's members have relaxed precision",
        );
        Ok(Plan { parameters, struct_type, calls })
    }

    fn apply(&self, Plan { parameters, struct_type, calls }: Plan, cx: &mut Context) {
        let (function, Fresh(bundle)) = (parameters[0].function, self.fresh_parameter_id);
        let bundled = Instruction::value(Op::FunctionParameter, struct_type, bundle, ());
        cx.module.insert(Place::ParametersEnd(function), bundled);
        for (call, composite) in calls {
            let members: Vec<Id> = parameters.iter().map(|parameter| cx.argument(call, parameter.position)).collect();
            let stays = |position| parameters.iter().all(|parameter| parameter.position != position);
            let kept =
                cx.arguments(call).iter().enumerate().filter_map(|(position, &id)| stays(position).then_some(id));
            let operands = std::iter::once(cx.callee_id(call)).chain(kept).chain([composite]).map(|id| id.0).collect();
            cx.module.insert_before(call, Instruction::value(Op::CompositeConstruct, struct_type, composite, &members));
            cx.module.edit(call, |call| call.operands = operands);
        }
        for (member, (&parameter, &id)) in (0u32..).zip(parameters.iter().zip(&self.parameter_id)) {
            redefine(cx, parameter, Instruction::value(Op::CompositeExtract, parameter.ty, id, (bundle, member)));
        }
        retype(cx, function, self.fresh_function_type_id.0);
    }
}

const MAX_BUNDLED: u32 = 5;

pub(super) const PASS: Pass = Pass {
    name: "parameters-to-struct",
    makes: &[&ReplaceParamsWithStruct::KIND],
    rate: 20..=40,
    follow_ups: &[],
    run: |fz, chance| {
        fz.for_each_changeable_function(chance, |fz, function| {
            let mut parameter_id = Some(fz.replaceable_parameters(function)).filter(|found| !found.is_empty())?;
            parameter_id.truncate(fz.between(1..=MAX_BUNDLED) as usize);
            let members: Vec<Id> = parameter_id.iter().filter_map(|&id| fz.type_of(id)).collect();
            fz.need_struct_type(&members)?;
            let (fresh_function_type_id, fresh_parameter_id) = (fz.fresh_id(), fz.fresh_id());
            let calls: Vec<Id> = calls_of(fz, function).into_iter().filter_map(|call| fz.result(call)).collect();
            let caller_id_to_fresh_composite_id = fz.fresh_id_map(calls);
            fz.apply(ReplaceParamsWithStruct {
                parameter_id,
                fresh_function_type_id,
                fresh_parameter_id,
                caller_id_to_fresh_composite_id,
            })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::super::samples::*;
    use super::*;
    use crate::testing::*;

    fn bundle(parameters: &[u32]) -> ReplaceParamsWithStruct {
        ReplaceParamsWithStruct {
            parameter_id: ids(parameters),
            fresh_function_type_id: fresh(90),
            fresh_parameter_id: fresh(91),
            caller_id_to_fresh_composite_id: pairs(&[(21, 92)], fresh),
        }
    }

    example!(
        ReplaceParamsWithStruct,
        Case::new(&format!("%31 = OpTypeStruct %5 %4\n{CHOOSER}")).example(bundle(&[41, 42]))
    );

    #[test]
    fn members_follow_the_list_and_are_extracted_in_reverse() {
        let diff = "
            - %30 = OpTypeFunction %5 %5 %4
            + %30 = OpTypeFunction %5 %31
            ...
            - %21 = OpFunctionCall %5 %40 %12 %8
            + %92 = OpCompositeConstruct %31 %8 %12
            + %21 = OpFunctionCall %5 %40 %92
            ...
            - %41 = OpFunctionParameter %5
            - %42 = OpFunctionParameter %4
            + %91 = OpFunctionParameter %31
              %43 = OpLabel
            + %41 = OpCompositeExtract %5 %91 1
            + %42 = OpCompositeExtract %4 %91 0";
        Case::new(&format!("%31 = OpTypeStruct %4 %5\n{CHOOSER}")).applies(bundle(&[42, 41]), diff);
    }

    #[test]
    fn refusals() {
        let case = Case::new(&format!("%31 = OpTypeStruct %5\n{CHOOSER}"));
        case.refuses(bundle(&[]), "no parameter");
        case.refuses(bundle(&[41, 41]), "not distinct");
        case.refuses(bundle(&[42]), "struct type");
        case.refuses(ReplaceParamsWithStruct { caller_id_to_fresh_composite_id: vec![], ..bundle(&[41]) }, "no id");
        case.refuses(ReplaceParamsWithStruct { fresh_parameter_id: fresh(92), ..bundle(&[41]) }, "twice");
        let described = format!("%31 = OpTypeStruct %5\n{}", chooser_with_debug_info());
        Case::new(&described).refuses(bundle(&[41]), "debug information");
    }

    #[test]
    fn an_unset_pair_is_passed_over() {
        let caller_id_to_fresh_composite_id = pairs(&[(0, 0), (21, 92)], fresh);
        Case::new(&format!("%31 = OpTypeStruct %5\n{CHOOSER}"))
            .then(ReplaceParamsWithStruct { caller_id_to_fresh_composite_id, ..bundle(&[41]) });
    }

    #[test]
    fn the_first_fitting_struct_may_be_decorated() {
        let decorated = |line| Case::new(&format!("{line}\n%31 = OpTypeStruct %5\n{CHOOSER}"));
        decorated("OpMemberDecorate %31 0 RelaxedPrecision").warns(bundle(&[41]), "relaxed precision");
        decorated("OpDecorate %31 Block").warns(bundle(&[41]), "interface block");
    }

    #[test]
    fn pass() {
        Case::new(CHOOSER).is_fuzzed_by(&PASS);
        Case::new(&chooser_with_debug_info()).is_fuzzed_by(&PASS);
    }
}
