use crate::steps::prelude::*;

message! {
    pub struct AddGlobalUndef {
        1 => fresh_id: Fresh,
        2 => type_id: Id,
    }
}

impl Transformation for AddGlobalUndef {
    const KIND: Kind = Kind::new::<Self>(31, "add_global_undef", "Declares an undefined value.");

    type Plan = Instruction;

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Instruction> {
        let id = cx.fresh(self.fresh_id)?;
        require(
            cx.is_data_type(self.type_id)
                && !matches!(cx.op_of(self.type_id), Op::TypePointer | Op::TypeUntypedPointerKHR),
            "the type is not data, or is a pointer",
        )?;
        cx.require_full_support(self.type_id)?;
        hazards.when(
            cx.type_contains(self.type_id, Contains::POINTER),
            "it makes an undefined pointer inside an aggregate",
        );
        Ok(Instruction::value(Op::Undef, self.type_id, id, ()))
    }

    fn apply(&self, declaration: Instruction, cx: &mut Context) {
        cx.module.append_global(declaration);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    example!(AddGlobalUndef, Case::declaring("").example(AddGlobalUndef { fresh_id: fresh(50), type_id: FLOAT }));

    #[test]
    fn it_is_of_data_without_pointers() {
        let undef = |ty| AddGlobalUndef { fresh_id: fresh(50), type_id: Id(ty) };
        let case = Case::declaring("%30 = OpTypeStruct %13");
        assert!(!case.applies(undef(7), "+ %50 = OpUndef %7").cx.is_irrelevant(Id(50)));
        for ty in [2, 3, 10, 13, 99] {
            case.refuses(undef(ty), "not data");
        }
        case.warns(undef(30), "undefined pointer");
    }
}
