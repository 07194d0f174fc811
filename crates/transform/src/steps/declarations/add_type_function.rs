use crate::rules::limits::MAX_PARAMETERS;
use crate::steps::prelude::*;

message! {
    pub struct AddTypeFunction {
        1 => fresh_id: Fresh,
        2 => return_type_id: Id,
        3 => argument_type_id: Vec<Id>,
    }
}

impl Transformation for AddTypeFunction {
    const KIND: Kind = Kind::new::<Self>(28, "add_type_function", "Declares a function type.");

    type Plan = Instruction;

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Instruction> {
        let id = cx.fresh(self.fresh_id)?;
        require(
            cx.is_data_type(self.return_type_id) || cx.ty(self.return_type_id) == Type::Void,
            "the return type is neither data nor void",
        )?;
        require(self.argument_type_id.iter().all(|&ty| cx.is_data_type(ty)), "a parameter type is not a data type")?;
        require(self.argument_type_id.len() <= MAX_PARAMETERS, "there are too many parameters")?;
        let operands = (self.return_type_id, &self.argument_type_id);
        require(cx.find_type(Op::TypeFunction, operands).is_none(), "the type is already declared")?;
        Ok(Instruction::declare(Op::TypeFunction, id, operands))
    }

    fn apply(&self, declaration: Instruction, cx: &mut Context) {
        cx.module.append_global(declaration);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    example!(
        AddTypeFunction,
        Case::declaring("").example(AddTypeFunction {
            fresh_id: fresh(50),
            return_type_id: INT,
            argument_type_id: vec![FLOAT, BOOL]
        })
    );

    #[test]
    fn it_is_a_new_signature_of_data_types() {
        let signature = |return_type_id, parameters: &[u32]| AddTypeFunction {
            fresh_id: fresh(50),
            return_type_id,
            argument_type_id: ids(parameters),
        };
        let case = Case::declaring("");
        case.applies(signature(VOID, &[13, 7]), "+ %50 = OpTypeFunction %2 %13 %7");
        case.refuses(signature(Id(3), &[]), "return type");
        case.refuses(signature(INT, &[2]), "parameter type");
        case.refuses(signature(INT, &[5; 256]), "too many");
        case.refuses(signature(VOID, &[]), "already declared");
    }
}
