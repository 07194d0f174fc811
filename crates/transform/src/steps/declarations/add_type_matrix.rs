use crate::steps::prelude::*;

message! {
    pub struct AddTypeMatrix {
        1 => fresh_id: Fresh,
        2 => column_type_id: Id,
        3 => column_count: u32,
    }
}

impl Transformation for AddTypeMatrix {
    const KIND: Kind = Kind::new::<Self>(26, "add_type_matrix", "Declares a matrix type.");

    type Plan = Instruction;

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Instruction> {
        let id = cx.fresh(self.fresh_id)?;
        let is_column = cx.op_of(self.column_type_id) == Op::TypeVector
            && matches!(cx.lane_ty(self.column_type_id), Type::Float { .. });
        require(is_column, "the column is not a float vector type")?;
        require((2..=4).contains(&self.column_count), "a matrix has 2 to 4 columns")?;
        require(cx.has_capability(Capability::Matrix), "matrices are not enabled")?;
        let operands = (self.column_type_id, self.column_count);
        require(cx.find_type(Op::TypeMatrix, operands).is_none(), "the type is already declared")?;
        Ok(Instruction::declare(Op::TypeMatrix, id, operands))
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
        AddTypeMatrix,
        Case::declaring("%30 = OpTypeVector %7 2").example(AddTypeMatrix {
            fresh_id: fresh(50),
            column_type_id: Id(30),
            column_count: 3
        })
    );

    #[test]
    fn it_is_a_new_matrix_of_float_columns() {
        let matrix =
            |column, column_count| AddTypeMatrix { fresh_id: fresh(50), column_type_id: Id(column), column_count };
        let case = Case::declaring("%30 = OpTypeVector %7 2\n%31 = OpTypeMatrix %30 2\n%32 = OpTypeVector %5 2");
        case.applies(matrix(30, 3), "+ %50 = OpTypeMatrix %30 3");
        case.refuses(matrix(32, 3), "not a float vector");
        case.refuses(matrix(7, 3), "not a float vector");
        case.refuses(matrix(30, 1), "2 to 4");
        case.refuses(matrix(30, 2), "already declared");
    }
}
