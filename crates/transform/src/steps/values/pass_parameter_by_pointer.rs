use spirv::FunctionControl;

use super::locals::local_pointer_type;

use crate::rules::signature::{Replaced, body_start, calls_of, changeable_function, replaceable_parameter, retype};
use crate::steps::prelude::*;

message! {
    pub struct PassParameterByPointer {
        1 => parameter_id: Id,
        2 => fresh_pointer_id: Fresh,
        3 => fresh_function_type_id: Fresh,
        /// One for each call, oldest first. Spare ones are not used.
        4 => fresh_variable_ids: Vec<Fresh>,
    }
}

impl Transformation for PassParameterByPointer {
    const KIND: Kind = Kind::new::<Self>(
        1026,
        "pass_parameter_by_pointer",
        "Has each caller store an argument in a new variable, and pass a pointer to that.",
    );

    type Plan = (Replaced, Id);

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Self::Plan> {
        let parameter = replaceable_parameter(cx, self.parameter_id)?;
        let function = without_hazards(|hazards| changeable_function(cx, cx.function_id(parameter.function), hazards))?;
        require(
            !cx.function_control(function).contains(FunctionControl::CONST),
            "a Const function may not read through a parameter",
        )?;
        require(self.fresh_variable_ids.len() >= cx.callers(function).count(), "there are too few fresh ids")?;
        let single = [self.fresh_pointer_id, self.fresh_function_type_id];
        cx.fresh_ids().claim_all(single.into_iter().chain(self.fresh_variable_ids.iter().copied()))?;
        Ok((parameter, local_pointer_type(cx, parameter.ty)?))
    }

    fn apply(&self, (Replaced { inst, function, position, ty }, pointer_type): Self::Plan, cx: &mut Context) {
        let (Fresh(pointer), start) = (self.fresh_pointer_id, body_start(cx, function));
        cx.module.insert_before(inst, Instruction::value(Op::FunctionParameter, pointer_type, pointer, ()));
        cx.module.remove(inst);
        cx.module.insert_before(start, Instruction::value(Op::Load, ty, self.parameter_id, pointer));
        for (call, &Fresh(variable)) in calls_of(cx, function).into_iter().zip(&self.fresh_variable_ids) {
            cx.add_local_variable(cx.function_of(call).expect("a call is in a function"), variable, pointer_type, None);
            cx.module.insert_before(call, Instruction::new(Op::Store, [variable, cx.argument(call, position)]));
            cx.module.set_use(cx.argument_use(call, position), variable);
        }
        retype(cx, function, self.fresh_function_type_id.0);
    }
}

pub(super) const PASS: Pass = Pass {
    name: "parameters-by-pointer",
    makes: &[&PassParameterByPointer::KIND],
    rate: 20..=70,
    follow_ups: &["inline-functions", "hoist-initializers"],
    run: |fz, chance| {
        fz.for_each_changeable_function(chance, |fz, function| {
            let parameter_id = fz.replaceable_parameters(function).pop()?;
            let ty = fz.type_of(parameter_id).filter(|&ty| fz.is_variable_type(ty))?;
            fz.need_pointer_type(StorageClass::Function, ty)?;
            let (fresh_pointer_id, fresh_function_type_id) = (fz.fresh_id(), fz.fresh_id());
            let fresh_variable_ids = fz.fresh_id_list(fz.callers(function).count());
            fz.apply(PassParameterByPointer {
                parameter_id,
                fresh_pointer_id,
                fresh_function_type_id,
                fresh_variable_ids,
            })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::super::samples::*;
    use super::*;
    use crate::testing::*;

    fn by_pointer(parameter: u32) -> PassParameterByPointer {
        PassParameterByPointer {
            parameter_id: Id(parameter),
            fresh_pointer_id: fresh(50),
            fresh_function_type_id: fresh(51),
            fresh_variable_ids: fresh_list([52]),
        }
    }

    example!(PassParameterByPointer, Case::new(CALL).example(by_pointer(33)));

    #[test]
    fn the_caller_stores_and_the_callee_loads() {
        let diff = "
            - %40 = OpTypeFunction %5 %13 %13 %5
            + %40 = OpTypeFunction %5 %13 %13 %13
              ...
              %20 = OpLabel
            + %52 = OpVariable %13 Function
              ...
            - %23 = OpFunctionCall %5 %30 %21 %22 %11
            + OpStore %52 %11
            + %23 = OpFunctionCall %5 %30 %21 %22 %52
              ...
            - %33 = OpFunctionParameter %5
            + %50 = OpFunctionParameter %13
              %34 = OpLabel
            + %33 = OpLoad %5 %50";
        Case::new(CALL).applies(by_pointer(33), diff);
    }

    #[test]
    fn refusals() {
        Case::new(CALL).refuses(by_pointer(31), "not plain data");
        Case::new(CALL).refuses(PassParameterByPointer { fresh_variable_ids: vec![], ..by_pointer(33) }, "too few");
        Case::new(&CALL.replace("None", "Const")).refuses(by_pointer(33), "Const function");
    }

    #[test]
    fn pass() {
        Case::new(CALL).is_fuzzed_by(&PASS);
    }
}
