use crate::steps::prelude::*;

message! {
    pub struct AddConstantBoolean {
        1 => fresh_id: Fresh,
        2 => is_true: bool,
        3 => is_irrelevant: bool,
    }
}

impl Transformation for AddConstantBoolean {
    const KIND: Kind = Kind::new::<Self>(3, "add_constant_boolean", "Declares true or false.");

    type Plan = Instruction;

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Instruction> {
        let id = cx.fresh(self.fresh_id)?;
        let ty = cx.bool_type().or_refuse("the bool type is not declared")?;
        Ok(Instruction::value(if self.is_true { Op::ConstantTrue } else { Op::ConstantFalse }, ty, id, ()))
    }

    fn apply(&self, declaration: Instruction, cx: &mut Context) {
        cx.module.append_global(declaration);
        if self.is_irrelevant {
            cx.mark_irrelevant(self.fresh_id.0);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    example!(
        AddConstantBoolean,
        Case::bare().then(super::super::AddTypeBoolean { fresh_id: fresh(40) }).example(AddConstantBoolean {
            fresh_id: fresh(50),
            is_true: true,
            is_irrelevant: false
        })
    );

    #[test]
    fn it_needs_the_type_and_may_be_irrelevant() {
        let boolean = |is_true, is_irrelevant| AddConstantBoolean { fresh_id: fresh(50), is_true, is_irrelevant };
        assert!(Case::declaring("").applies(boolean(true, true), "+ %50 = OpConstantTrue %4").cx.is_irrelevant(Id(50)));
        assert!(
            !Case::declaring("").applies(boolean(false, false), "+ %50 = OpConstantFalse %4").cx.is_irrelevant(Id(50))
        );
        Case::bare().refuses(boolean(true, false), "not declared");
    }
}
