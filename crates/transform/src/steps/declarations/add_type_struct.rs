use crate::rules::limits::MAX_MEMBERS;
use crate::steps::prelude::*;

message! {
    pub struct AddTypeStruct {
        1 => fresh_id: Fresh,
        3 => member_type_id: Vec<Id>,
    }
}

impl Transformation for AddTypeStruct {
    const KIND: Kind = Kind::new::<Self>(27, "add_type_struct", "Declares a struct type.");

    type Plan = Instruction;

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Instruction> {
        let id = cx.fresh(self.fresh_id)?;
        require(self.member_type_id.len() <= MAX_MEMBERS, "the struct has too many members")?;
        for &member in &self.member_type_id {
            cx.check_part_type(member, hazards)?;
            require(
                cx.op_of(member) != Op::TypeStruct || !cx.type_contains(member, Contains::BUILT_IN),
                "a member has built-ins",
            )?;
            hazards.when(
                cx.type_contains(member, Contains::BLOCK | Contains::BUILT_IN),
                "an interface type is nested in a struct",
            );
            hazards.when(cx.env.is_vulkan() && leads_to_opaque(cx, member), "Vulkan allows no opaque type in a struct");
        }
        Ok(Instruction::declare(Op::TypeStruct, id, &self.member_type_id))
    }

    fn apply(&self, declaration: Instruction, cx: &mut Context) {
        cx.module.append_global(declaration);
    }
}

/// Vulkan's rule looks through pointers too.
fn leads_to_opaque(cx: &Context, ty: Id) -> bool {
    let inner = |&ty: &Id| match cx.ty(ty) {
        Type::Pointer { pointee: inner, .. } | Type::Array { element: inner, .. } => Some(inner),
        _ => None,
    };
    // A forward pointer may close a cycle.
    std::iter::successors(Some(ty), inner).take(255).any(|ty| cx.type_contains(ty, Contains::OPAQUE))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    fn record(members: &[u32]) -> AddTypeStruct {
        AddTypeStruct { fresh_id: fresh(50), member_type_id: ids(members) }
    }

    example!(AddTypeStruct, Case::declaring("").example(record(&[5, 7])));

    #[test]
    fn it_may_be_empty() {
        Case::declaring("").applies(record(&[5, 7, 5]), "+ %50 = OpTypeStruct %5 %7 %5");
        Case::declaring("").applies(record(&[]), "+ %50 = OpTypeStruct");
    }

    #[test]
    fn members_are_examined_at_every_depth() {
        let case = Case::declaring(
            "%30 = OpTypeSampler
         %31 = OpTypeArray %30 %12
         %32 = OpTypeStruct %7
         %33 = OpTypeArray %32 %12
         %34 = OpTypePointer UniformConstant %31
               OpMemberDecorate %32 0 BuiltIn PointSize",
        );
        case.refuses(record(&[5, 2]), "not a data type");
        case.refuses(record(&[15]), "block");
        case.refuses(record(&[32]), "built-ins");
        case.refuses(record(&[5; 20_000]), "too many");
        case.warns(record(&[33]), "interface type");
        case.warns_of_invalid(record(&[31]), "opaque");
        case.warns_of_invalid(record(&[34]), "opaque");
    }
}
