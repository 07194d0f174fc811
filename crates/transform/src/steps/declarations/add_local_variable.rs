use crate::steps::prelude::*;

message! {
    pub struct AddLocalVariable {
        1 => fresh_id: Fresh,
        2 => type_id: Id,
        3 => function_id: Id,
        4 => initializer_id: Id,
        5 => value_is_irrelevant: bool,
    }
}

impl Transformation for AddLocalVariable {
    const KIND: Kind = Kind::new::<Self>(34, "add_local_variable", "Declares an initialised variable in a function.");

    type Plan = (Id, Function);

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Self::Plan> {
        let id = cx.fresh(self.fresh_id)?;
        let Type::Pointer { class: StorageClass::Function, pointee } = cx.ty(self.type_id) else {
            return Err(Refusal("the type is not a Function pointer type"));
        };
        require(cx.is_constant_of(self.initializer_id, pointee), "the initializer is not a constant of the type")?;
        cx.check_variable_contents(pointee, hazards)?;
        Ok((id, cx.defined_function(self.function_id)?))
    }

    fn apply(&self, (id, function): Self::Plan, cx: &mut Context) {
        cx.add_local_variable(function, id, self.type_id, Some(self.initializer_id));
        if self.value_is_irrelevant {
            cx.mark_pointee_irrelevant(id);
        }
    }
}

pub(super) const PASS: Pass = Pass {
    name: "local-variables",
    makes: &[&AddLocalVariable::KIND],
    rate: 20..=90,
    follow_ups: &["access-chains", "loads", "stores"],
    run: |fz, chance| {
        fz.for_each_function(chance, |fz, function| {
            let pointee = fz.sample_type(Context::is_variable_type)?;
            let type_id = fz.need_pointer_type(StorageClass::Function, pointee)?;
            fz.new_irrelevant_variable(type_id, function).map(drop)
        });
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    const SHADER: &str = "%20 = OpLabel\n%21 = OpVariable %13 Function %11\n%22 = OpLoad %5 %21\nKeep %22\nOpReturn";

    fn variable(ty: u32, function_id: Id, initializer: u32) -> AddLocalVariable {
        AddLocalVariable {
            fresh_id: fresh(50),
            type_id: Id(ty),
            function_id,
            initializer_id: Id(initializer),
            value_is_irrelevant: true,
        }
    }

    example!(AddLocalVariable, Case::new(SHADER).example(variable(13, MAIN, 12)));

    #[test]
    fn it_goes_ahead_of_the_others() {
        let after =
            Case::new(SHADER).applies(variable(13, MAIN, 12), "%20 = OpLabel\n+ %50 = OpVariable %13 Function %12");
        assert!(after.cx.facts.is_pointee_irrelevant(Id(50)));
    }

    #[test]
    fn refusals() {
        let case = Case::new(SHADER);
        case.refuses(variable(18, MAIN, 12), "not a Function pointer");
        case.refuses(variable(13, MAIN, 0), "initializer");
        case.refuses(variable(13, MAIN, 8), "initializer");
        case.refuses(variable(13, Id(20), 12), "not a function");
    }

    #[test]
    fn a_huge_variable_is_a_hazard() {
        let huge = "%30 = OpConstant %5 1000000\n%31 = OpTypeArray %5 %30\n%32 = OpTypePointer Function %31\n%33 = OpConstantNull %31";
        Case::declaring(huge).warns(variable(32, MAIN, 33), "memory");
    }

    #[test]
    fn pass() {
        Case::new(SHADER).is_fuzzed_by(&PASS);
    }
}
