use crate::steps::prelude::*;

message! {
    pub struct AddConstantComposite {
        1 => fresh_id: Fresh,
        2 => type_id: Id,
        3 => constituent_id: Vec<Id>,
        4 => is_irrelevant: bool,
    }
}

impl Transformation for AddConstantComposite {
    const KIND: Kind =
        Kind::new::<Self>(29, "add_constant_composite", "Declares a vector, matrix, array or struct constant.");

    type Plan = Instruction;

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Instruction> {
        let id = cx.fresh(self.fresh_id)?;
        let count = cx.part_count(self.type_id).or_refuse("the type is not a composite of known size")? as usize;
        require(!cx.is_block_struct(self.type_id), "the type is a block struct")?;
        require(
            count == self.constituent_id.len() && count <= Instruction::MAX_OPERANDS,
            "the number of constituents does not fit",
        )?;
        cx.require_full_support(self.type_id)?;
        for (&constituent, index) in self.constituent_id.iter().zip(0..) {
            let op = cx.op_of(constituent);
            require(
                cx.is_global(constituent) && (op.is_constant() || op == Op::Undef),
                "a constituent is not a constant",
            )?;
            require(!op.is_spec_constant(), "a constituent is a specialisation constant")?;
            require(cx.type_of(constituent) == cx.part_type(self.type_id, index), "a constituent has the wrong type")?;
        }
        Ok(Instruction::value(Op::ConstantComposite, self.type_id, id, &self.constituent_id))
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
        AddConstantComposite,
        Case::declaring("%30 = OpTypeVector %5 2").example(AddConstantComposite {
            fresh_id: fresh(50),
            type_id: Id(30),
            constituent_id: ids(&[11, 12]),
            is_irrelevant: false
        })
    );

    #[test]
    fn each_part_gets_a_fixed_constant_of_its_type() {
        let composite = |ty, parts: &[u32]| AddConstantComposite {
            fresh_id: fresh(50),
            type_id: Id(ty),
            constituent_id: ids(parts),
            is_irrelevant: true,
        };
        let case = Case::declaring("%30 = OpTypeStruct %5 %4\n%31 = OpSpecConstant %5 2\n%32 = OpTypeArray %5 %31");
        assert!(
            case.applies(composite(30, &[11, 8]), "+ %50 = OpConstantComposite %30 %11 %8").cx.is_irrelevant(Id(50))
        );
        case.refuses(composite(32, &[11, 11]), "known size");
        case.refuses(composite(15, &[11]), "block");
        case.refuses(composite(30, &[11]), "number of constituents");
        case.refuses(composite(30, &[8, 11]), "wrong type");
        case.refuses(composite(30, &[17, 8]), "not a constant");
        case.refuses(composite(30, &[31, 8]), "specialisation");
    }
}
