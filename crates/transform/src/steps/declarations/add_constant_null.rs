use crate::steps::prelude::*;

message! {
    pub struct AddConstantNull {
        1 => fresh_id: Fresh,
        2 => type_id: Id,
    }
}

impl Transformation for AddConstantNull {
    const KIND: Kind = Kind::new::<Self>(43, "add_constant_null", "Declares a null constant.");

    type Plan = Instruction;

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Instruction> {
        let id = cx.fresh(self.fresh_id)?;
        let is_nullable = match cx.ty(self.type_id) {
            Type::Other(op) => matches!(op, Op::TypeEvent | Op::TypeDeviceEvent | Op::TypeReserveId | Op::TypeQueue),
            Type::Pointer { class: StorageClass::StorageBuffer, .. } => {
                cx.has_capability(Capability::VariablePointersStorageBuffer)
            }
            Type::Pointer { class: StorageClass::Workgroup, .. } => cx.has_capability(Capability::VariablePointers),
            Type::Pointer { class, .. } => {
                hazards.note("only a variable pointer may be null");
                class != StorageClass::PhysicalStorageBuffer
                    && cx.has_capability(Capability::VariablePointers)
                    && (cx.has_capability(Capability::Addresses) || cx.relaxations.logical_pointers)
            }
            Type::NotAType => false,
            _ => !cx.type_contains(
                self.type_id,
                Contains::NON_DATA | Contains::OPAQUE | Contains::POINTER | Contains::RUNTIME_ARRAY,
            ),
        };
        require(is_nullable, "the type has no null value")?;
        cx.require_full_support(self.type_id)?;
        Ok(Instruction::value(Op::ConstantNull, self.type_id, id, ()))
    }

    fn apply(&self, declaration: Instruction, cx: &mut Context) {
        cx.module.append_global(declaration);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    fn null(ty: u32) -> AddConstantNull {
        AddConstantNull { fresh_id: fresh(50), type_id: Id(ty) }
    }

    example!(AddConstantNull, Case::declaring("").example(null(7)));

    #[test]
    fn every_part_must_have_a_null() {
        let case = Case::declaring("%30 = OpTypeArray %7 %12\n%31 = OpTypeSampler\n%32 = OpTypeArray %31 %12");
        case.applies(null(30), "+ %50 = OpConstantNull %30");
        for ty in [2, 10, 15, 18, 31, 32, 99] {
            case.refuses(null(ty), "no null value");
        }
    }

    #[test]
    fn variable_pointers_have_one() {
        Case::declaring("OpCapability VariablePointersStorageBuffer").then(null(18));
        Case::declaring("OpCapability VariablePointersStorageBuffer").refuses(null(13), "no null value");
        let case = Case::declaring("OpCapability VariablePointers\n%30 = OpTypePointer Workgroup %5");
        case.applies(null(30), "+ %50 = OpConstantNull %30");
        case.refuses(null(13), "no null value");
    }
}
