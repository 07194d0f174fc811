use rustc_hash::FxHashSet;

use super::arguments::{ALIASING, RELEVANT_POINTEE, check_argument, is_easily_supplied, would_alias};
use crate::rules::limits::MAX_PARAMETERS;
use crate::rules::signature::{calls_of, changeable_function, retype};
use crate::steps::prelude::*;

message! {
    pub struct AddParameter {
        1 => function_id: Id,
        2 => parameter_fresh_id: Fresh,
        3 => parameter_type_id: Id,
        /// The new argument of each call, by the call's result id.
        4 => call_parameter_ids: Vec<Pair<Id, Id>>,
        5 => function_type_fresh_id: Fresh,
    }
}

impl Transformation for AddParameter {
    const KIND: Kind =
        Kind::new::<Self>(51, "add_parameter", "Gives a function one more parameter, whose value does not matter.");

    type Plan = (Function, Vec<(Inst, Id)>);

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Self::Plan> {
        let (function, ty) = (changeable_function(cx, self.function_id, hazards)?, self.parameter_type_id);
        cx.all_fresh([self.parameter_fresh_id, self.function_type_fresh_id])?;
        require(is_accepted(cx, ty), "a new parameter cannot have that type")?;
        cx.require_full_support(ty)?;
        require(cx.parameters(function).count() < MAX_PARAMETERS, "there are too many parameters")?;
        let data = match cx.ty(ty) {
            Type::Pointer { pointee, .. } => pointee,
            _ => ty,
        };
        hazards.when(cx.type_contains(data, Contains::POINTER), "the parameter holds or points to a logical pointer");

        let arguments = hashed(&self.call_parameter_ids);
        let mut calls = Vec::new();
        for call in calls_of(cx, function) {
            let argument = *cx.result(call).and_then(|id| arguments.get(&id)).or_refuse("a call has no argument")?;
            if check_argument(cx, (argument, ty), call, hazards)?.is_some() && cx.inst_may_run(call) {
                hazards.when(!cx.facts.is_pointee_irrelevant(argument), RELEVANT_POINTEE);
                hazards.when(would_alias(cx, argument, cx.ids(call), function), ALIASING);
            }
            calls.push((call, argument));
        }
        Ok((function, calls))
    }

    fn apply(&self, (function, calls): Self::Plan, cx: &mut Context) {
        let (Fresh(id), ty) = (self.parameter_fresh_id, self.parameter_type_id);
        cx.module.insert(Place::ParametersEnd(function), Instruction::value(Op::FunctionParameter, ty, id, ()));
        calls.into_iter().for_each(|(call, argument)| cx.module.append_operands(call, argument));
        retype(cx, function, self.function_type_fresh_id.0);
        if cx.op_of(ty) == Op::TypePointer { cx.mark_pointee_irrelevant(id) } else { cx.mark_irrelevant(id) }
    }
}

/// Plain data, with `Function`, `Private` and `Workgroup` pointers allowed at any depth. An array that a
/// specialisation constant sizes is a valid parameter too.
fn is_accepted(cx: &Context, ty: Id) -> bool {
    use StorageClass::{Function, Private, Workgroup};
    let (mut pending, mut seen) = (vec![ty], FxHashSet::default());
    while let Some(ty) = pending.pop() {
        if cx.is_basic_type(ty) || !seen.insert(ty) {
            continue;
        }
        match cx.ty(ty) {
            Type::Pointer { class: Function | Private | Workgroup, pointee } => pending.push(pointee),
            Type::Array { element, .. } => pending.push(element),
            Type::Struct { members } if !cx.type_contains(ty, Contains::BLOCK) => pending.extend(members),
            _ => return false,
        }
    }
    true
}

const MAX_PARAMETERS_OF_PASS: usize = 128;
const MAX_ADDED_AT_ONCE: u32 = 15;

pub(super) const PASS: Pass = Pass {
    name: "add-parameters",
    makes: &[&AddParameter::KIND],
    rate: 5..=70,
    follow_ups: &["add-synonyms", "replace-irrelevant-ids"],
    run: |fz, chance| {
        fz.for_each_changeable_function(chance, |fz, function| {
            let room = MAX_PARAMETERS_OF_PASS.checked_sub(fz.parameters(function).count())?;
            let most = fz.between(1..=MAX_ADDED_AT_ONCE);
            (0..room.min(fz.between(1..=most) as usize)).try_for_each(|_| add_one(fz, function))
        });
    },
};

fn add_one(fz: &mut Fuzzer, function: Function) -> Option<()> {
    let parameter_type_id = fz.sample_type(is_easily_supplied).filter(|_| !fz.is_spent())?;
    let mut call_parameter_ids = Vec::new();
    for call in calls_of(fz, function) {
        let is_distinct = |cx: &Context, id| !would_alias(cx, id, cx.ids(call), function);
        let second = fz.need_argument(parameter_type_id, call, is_distinct)?;
        call_parameter_ids.push(Pair { first: fz.result(call)?, second });
    }
    let (function_id, parameter_fresh_id, function_type_fresh_id) =
        (fz.function_id(function), fz.fresh_id(), fz.fresh_id());
    fz.apply(AddParameter {
        function_id,
        parameter_fresh_id,
        parameter_type_id,
        call_parameter_ids,
        function_type_fresh_id,
    })
}

#[cfg(test)]
mod tests {
    use super::super::samples::*;
    use super::*;
    use crate::testing::*;

    fn add(ty: u32, argument: u32) -> AddParameter {
        AddParameter {
            function_id: Id(40),
            parameter_fresh_id: fresh(90),
            parameter_type_id: Id(ty),
            call_parameter_ids: pairs(&[(21, argument)], Id),
            function_type_fresh_id: fresh(91),
        }
    }

    fn with_variables() -> Case {
        let locals = "%20 = OpLabel\n%23 = OpVariable %13 Function %10\n%24 = OpCopyObject %13 %23";
        Case::new(&CHOOSER.replace("%20 = OpLabel", locals))
    }

    example!(AddParameter, Case::new(CHOOSER).example(add(5, 11)));

    #[test]
    fn the_parameter_comes_last_and_is_irrelevant() {
        let diff = "
            - %30 = OpTypeFunction %5 %5 %4
            + %30 = OpTypeFunction %5 %5 %4 %5
            ...
            - %21 = OpFunctionCall %5 %40 %12 %8
            + %21 = OpFunctionCall %5 %40 %12 %8 %11
            ...
              %42 = OpFunctionParameter %4
            + %90 = OpFunctionParameter %5";
        assert!(Case::new(CHOOSER).applies(add(5, 11), diff).cx.is_irrelevant(Id(90)));
    }

    #[test]
    fn a_pointer_must_lead_to_irrelevant_memory_of_its_own() {
        with_variables().warns(add(13, 23), "memory that matters");
        let after = with_variables().irrelevant_pointees(&[23]).then(add(13, 23));
        assert!(after.cx.facts.is_pointee_irrelevant(Id(90)));
        after.warns(AddParameter { parameter_fresh_id: fresh(92), ..add(13, 23) }, "two names");
    }

    #[test]
    fn refusals() {
        let case = with_variables();
        case.refuses(AddParameter { function_id: MAIN, ..add(5, 11) }, "entry point");
        case.refuses(AddParameter { call_parameter_ids: vec![], ..add(5, 11) }, "no argument");
        case.refuses(add(5, 8), "wrong type");
        case.refuses(add(5, 21), "not an available value");
        case.refuses(add(5, 40), "not an available value");
        case.refuses(add(13, 24), "not a variable or a parameter");
        for ty in [2, 3, 14, 15, 18, 99] {
            case.refuses(add(ty, 11), "cannot have that type");
        }
        let narrow = format!("OpCapability StorageBuffer16BitAccess\n%31 = OpTypeInt 16 1\n{CHOOSER}");
        Case::new(&narrow).refuses(add(31, 11), "storage only");
    }

    #[test]
    fn a_pointer_must_not_be_nested() {
        let uncalled = CHOOSER.replace("OpFunctionCall %5 %40 %12 %8", "OpCopyObject %5 %12");
        Case::new(&format!("%31 = OpTypeStruct %13\n{uncalled}")).warns(add(31, 0), "logical pointer");
    }

    #[test]
    fn a_function_has_at_most_255_parameters() {
        let parameters: String = (100..355).map(|id| format!("%{id} = OpFunctionParameter %5\n")).collect();
        let text = format!(
            "%30 = OpTypeFunction %2 {}\n%20 = OpLabel\nOpReturn\n\
             %40 = OpFunction %2 None %30\n{parameters}%41 = OpLabel\nOpReturn",
            "%5 ".repeat(255)
        );
        Case::new(&text).refuses(add(5, 11), "too many");
    }

    #[test]
    fn a_workgroup_variable_does_not_suit_a_fragment_shader() {
        let text = format!("%31 = OpTypePointer Workgroup %5\n%32 = OpVariable %31 Workgroup\n{CHOOSER}");
        let case = Case::with(Stage::Fragment, Version::V1_3, &text).irrelevant_pointees(&[32]);
        case.warns_of_invalid(add(31, 32), "comes to use");
    }

    #[test]
    fn pass() {
        with_variables().is_fuzzed_by(&PASS);
    }
}
