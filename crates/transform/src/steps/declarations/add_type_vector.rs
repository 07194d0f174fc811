use crate::steps::prelude::*;

message! {
    pub struct AddTypeVector {
        1 => fresh_id: Fresh,
        2 => component_type_id: Id,
        3 => component_count: u32,
    }
}

impl Transformation for AddTypeVector {
    const KIND: Kind = Kind::new::<Self>(24, "add_type_vector", "Declares a vector type.");

    type Plan = Instruction;

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Instruction> {
        let id = cx.fresh(self.fresh_id)?;
        require(cx.ty(self.component_type_id).is_scalar(), "the component is not a scalar type")?;
        require((2..=4).contains(&self.component_count), "a vector has 2 to 4 components")?;
        require(
            cx.vector_type(self.component_type_id, self.component_count).is_none(),
            "the type is already declared",
        )?;
        Ok(Instruction::declare(Op::TypeVector, id, (self.component_type_id, self.component_count)))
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
        AddTypeVector,
        Case::declaring("").example(AddTypeVector {
            fresh_id: fresh(50),
            component_type_id: FLOAT,
            component_count: 3
        })
    );

    #[test]
    fn it_is_a_new_vector_of_scalars() {
        let vector = |component_type_id, component_count| AddTypeVector {
            fresh_id: fresh(50),
            component_type_id,
            component_count,
        };
        let case = Case::declaring("%30 = OpTypeVector %7 2");
        case.applies(vector(BOOL, 4), "+ %50 = OpTypeVector %4 4");
        case.refuses(vector(Id(30), 2), "not a scalar");
        case.refuses(vector(UINT, 5), "2 to 4");
        case.refuses(vector(FLOAT, 2), "already declared");
    }
}
