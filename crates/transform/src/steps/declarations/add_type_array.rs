use crate::steps::prelude::*;

message! {
    pub struct AddTypeArray {
        1 => fresh_id: Fresh,
        2 => element_type_id: Id,
        3 => size_id: Id,
    }
}

impl Transformation for AddTypeArray {
    const KIND: Kind = Kind::new::<Self>(25, "add_type_array", "Declares a sized array type.");

    type Plan = Instruction;

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Instruction> {
        let id = cx.fresh(self.fresh_id)?;
        cx.check_part_type(self.element_type_id, hazards)?;
        // A huge type is no hazard: it takes no memory until a variable has it, and that step is checked.
        let is_length = matches!(cx.ty_of(self.size_id), Type::Int { width: 32, .. })
            && matches!(cx.constant_words(self.size_id), Some(&[1..=0x7FFF_FFFF]));
        require(is_length, "the length is not a positive 32-bit constant")?;
        Ok(Instruction::declare(Op::TypeArray, id, [self.element_type_id, self.size_id]))
    }

    fn apply(&self, declaration: Instruction, cx: &mut Context) {
        cx.module.append_global(declaration);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    fn array(element: u32, length: u32) -> AddTypeArray {
        AddTypeArray { fresh_id: fresh(50), element_type_id: Id(element), size_id: Id(length) }
    }

    example!(AddTypeArray, Case::declaring("").example(array(7, 12)));

    #[test]
    fn it_has_a_positive_constant_length() {
        let case = Case::declaring("%30 = OpConstant %6 4294967295\n%31 = OpSpecConstant %5 3");
        case.applies(array(7, 12), "+ %50 = OpTypeArray %7 %12");
        for length in [10, 30, 31, 8, 99] {
            case.refuses(array(7, length), "not a positive");
        }
    }

    #[test]
    fn its_elements_are_sized_data() {
        let case = Case::declaring("");
        for element in [2, 3, 10, 99] {
            case.refuses(array(element, 12), "not a data type");
        }
        case.refuses(array(15, 12), "block");
        case.warns_of_invalid(array(14, 12), "Vulkan");
    }
}
