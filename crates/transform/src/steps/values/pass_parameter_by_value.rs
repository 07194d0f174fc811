use super::locals::{chains_from, is_plain_access};

use crate::rules::signature::{Replaced, body_start, calls_of, changeable_function, retype};
use crate::steps::prelude::*;

message! {
    pub struct PassParameterByValue {
        1 => parameter_id: Id,
        2 => fresh_value_id: Fresh,
        3 => fresh_function_type_id: Fresh,
        /// One for each call, oldest first. Spare ones are not used.
        4 => fresh_load_ids: Vec<Fresh>,
    }
}

/// Whether the argument is a variable that the call can reach through no other argument.
fn is_unaliased(cx: &Context, call: Inst, position: usize) -> bool {
    let (arguments, variable) = (cx.arguments(call), cx.argument(call, position));
    let is_apart = |(index, &other): (usize, &Id)| {
        index == position
            || cx.type_of(other).is_some_and(|ty| !cx.type_contains(ty, Contains::POINTER))
            || cx.root_of(other).is_some_and(|root| root != variable)
    };
    cx.op_of(variable) == Op::Variable && cx.is_at_most_relaxed(variable) && arguments.iter().enumerate().all(is_apart)
}

impl Transformation for PassParameterByValue {
    const KIND: Kind = Kind::new::<Self>(
        1027,
        "pass_parameter_by_value",
        "Passes the contents of a variable that the callee only reads, instead of a pointer to it.",
    );

    /// The type is that of the pointee.
    type Plan = Replaced;

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Replaced> {
        let id = self.parameter_id;
        let inst = cx.def_if(id, Op::FunctionParameter).or_refuse("the id is not a parameter")?;
        let is_plain = |it: &Pointer| it.class == StorageClass::Function && cx.is_variable_type(it.pointee);
        let pointer = cx.pointer(id).filter(|pointer| is_plain(pointer) && cx.is_at_most_relaxed(id));
        let ty = pointer.or_refuse("the parameter is not a plain pointer to local data")?.pointee;
        let owner = cx.function_of(inst).filter(|&owner| cx.entry_block(owner).is_some());
        let owner = cx.function_id(owner.or_refuse("the function has no body")?);
        let function = without_hazards(|hazards| changeable_function(cx, owner, hazards))?;
        chains_from(cx, id, |at| cx.op(at.inst) == Op::Load && is_plain_access(cx, at))
            .or_refuse("the function does more than read through the pointer")?;
        let position = cx.parameter_position(function, inst);
        require(cx.callers(function).all(|call| is_unaliased(cx, call, position)), "an argument may have an alias")?;
        require(self.fresh_load_ids.len() >= cx.callers(function).count(), "there are too few fresh ids")?;
        let single = [self.fresh_value_id, self.fresh_function_type_id];
        cx.fresh_ids().claim_all(single.into_iter().chain(self.fresh_load_ids.iter().copied()))?;
        Ok(Replaced { inst, function, position, ty })
    }

    /// The old parameter lives on as a variable of the callee.
    fn apply(&self, Replaced { inst, function, position, ty }: Replaced, cx: &mut Context) {
        let (Fresh(value), start) = (self.fresh_value_id, body_start(cx, function));
        let pointer_type = cx.result_type(inst).unwrap_or_default();
        cx.module.insert_before(inst, Instruction::value(Op::FunctionParameter, ty, value, ()));
        cx.module.remove(inst);
        cx.add_local_variable(function, self.parameter_id, pointer_type, None);
        cx.module.insert_before(start, Instruction::new(Op::Store, [self.parameter_id, value]));
        for (call, &Fresh(load)) in calls_of(cx, function).into_iter().zip(&self.fresh_load_ids) {
            cx.module.insert_before(call, Instruction::value(Op::Load, ty, load, cx.argument(call, position)));
            cx.module.set_use(cx.argument_use(call, position), load);
        }
        retype(cx, function, self.fresh_function_type_id.0);
    }
}

pub(super) const PASS: Pass = Pass {
    name: "parameters-by-value",
    makes: &[&PassParameterByValue::KIND],
    rate: 40..=100,
    follow_ups: &["promote-variables", "parameters-to-struct", "parameter-to-global", "parameters-by-pointer"],
    run: |fz, chance| {
        let parameters = fz.open_functions().flat_map(|function| fz.parameters(function));
        let pointers: Vec<Id> = parameters.filter_map(|inst| Some(fz.pointer(fz.result(inst)?)?.id)).collect();
        fz.for_each(&pointers, chance, |fz, parameter_id| {
            let calls = fz.callers(fz.function_of(fz.def(parameter_id)?)?).count();
            let (fresh_value_id, fresh_function_type_id) = (fz.fresh_id(), fz.fresh_id());
            let fresh_load_ids = fz.fresh_id_list(calls);
            fz.apply(PassParameterByValue { parameter_id, fresh_value_id, fresh_function_type_id, fresh_load_ids })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::super::samples::*;
    use super::*;
    use crate::testing::*;

    fn by_value(parameter: u32) -> PassParameterByValue {
        PassParameterByValue {
            parameter_id: Id(parameter),
            fresh_value_id: fresh(50),
            fresh_function_type_id: fresh(51),
            fresh_load_ids: fresh_list([52]),
        }
    }

    example!(PassParameterByValue, Case::new(CALL).example(by_value(31)));

    #[test]
    fn the_caller_loads_and_the_callee_stores() {
        let diff = "
            - %40 = OpTypeFunction %5 %13 %13 %5
            + %40 = OpTypeFunction %5 %5 %13 %5
              ...
            - %23 = OpFunctionCall %5 %30 %21 %22 %11
            + %52 = OpLoad %5 %21
            + %23 = OpFunctionCall %5 %30 %52 %22 %11
              ...
            - %31 = OpFunctionParameter %13
            + %50 = OpFunctionParameter %5
              ...
              %34 = OpLabel
            + %31 = OpVariable %13 Function
            + OpStore %31 %50";
        Case::new(CALL).applies(by_value(31), diff);
    }

    #[test]
    fn refusals() {
        let case = Case::new(CALL);
        case.refuses(by_value(32), "more than read");
        case.refuses(by_value(33), "not a plain pointer");
        case.refuses(PassParameterByValue { fresh_load_ids: vec![], ..by_value(31) }, "too few");
        Case::new(&CALL.replace("%21 %22", "%21 %21")).refuses(by_value(31), "alias");
    }

    #[test]
    fn pass() {
        Case::new(CALL).is_fuzzed_by(&PASS);
    }
}
