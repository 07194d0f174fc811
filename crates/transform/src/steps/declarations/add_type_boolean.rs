use crate::steps::prelude::*;

message! {
    pub struct AddTypeBoolean {
        1 => fresh_id: Fresh,
    }
}

impl Transformation for AddTypeBoolean {
    const KIND: Kind = Kind::new::<Self>(5, "add_type_boolean", "Declares the bool type.");

    type Plan = Instruction;

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Instruction> {
        let id = cx.fresh(self.fresh_id)?;
        require(cx.bool_type().is_none(), "the type is already declared")?;
        Ok(Instruction::declare(Op::TypeBool, id, ()))
    }

    fn apply(&self, declaration: Instruction, cx: &mut Context) {
        cx.module.append_global(declaration);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    example!(AddTypeBoolean, Case::bare().example(AddTypeBoolean { fresh_id: fresh(50) }));

    #[test]
    fn it_is_declared_once() {
        let after = Case::bare().applies(AddTypeBoolean { fresh_id: fresh(50) }, "+ %50 = OpTypeBool");
        after.refuses(AddTypeBoolean { fresh_id: fresh(51) }, "already declared");
    }
}
