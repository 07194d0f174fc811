use crate::steps::prelude::*;

message! {
    pub struct AddTypePointer {
        1 => fresh_id: Fresh,
        2 => storage_class: u32,
        3 => base_type_id: Id,
    }
}

impl Transformation for AddTypePointer {
    const KIND: Kind = Kind::new::<Self>(10, "add_type_pointer", "Declares a pointer type.");

    type Plan = Instruction;

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Instruction> {
        let id = cx.fresh(self.fresh_id)?;
        require(cx.op_of(self.base_type_id).is_type(), "the pointee is not a type")?;
        use StorageClass::*;
        let pointer_types =
            || cx.globals().filter(|&inst| cx.op(inst) == Op::TypePointer).map(|inst| cx.operands(inst));
        let is_in_use = || pointer_types().any(|operands| operands.starts_with(&[self.storage_class]));
        match StorageClass::from_u32(self.storage_class) {
            Some(Function | Workgroup | Input | UniformConstant | Image) => {}
            Some(Private | Uniform | Output | PushConstant) if cx.has_capability(Capability::Shader) => {}
            Some(StorageBuffer) if cx.has_capability(Capability::Shader) && cx.version() >= Version::V1_3 => {}
            Some(CrossWorkgroup) => hazards.when(cx.env.is_vulkan(), "Vulkan does not have the storage class"),
            _ => require(is_in_use(), "the storage class is not enabled")?,
        }
        require(cx.op_of(self.base_type_id) != Op::TypeFunction, "the pointee is a function type")?;
        // Which classes suit a built-in depends on the built-in, so only the module's own choice is known to.
        let is_repeat = || pointer_types().any(|operands| operands == [self.storage_class, self.base_type_id.0]);
        hazards.when(
            cx.env.is_vulkan() && cx.type_contains(self.base_type_id, Contains::BUILT_IN) && !is_repeat(),
            "Vulkan restricts the storage class of a built-in",
        );
        Ok(Instruction::declare(Op::TypePointer, id, (self.storage_class, self.base_type_id)))
    }

    fn apply(&self, declaration: Instruction, cx: &mut Context) {
        cx.module.append_global(declaration);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    fn pointer(class: StorageClass, base_type_id: Id) -> AddTypePointer {
        AddTypePointer { fresh_id: fresh(50), storage_class: class as u32, base_type_id }
    }

    example!(AddTypePointer, Case::declaring("").example(pointer(StorageClass::Private, FLOAT)));

    #[test]
    fn it_may_repeat_another() {
        Case::declaring("").applies(pointer(StorageClass::Function, INT), "+ %50 = OpTypePointer Function %5");
    }

    #[test]
    fn the_class_must_be_enabled() {
        let case = Case::declaring("");
        case.refuses(pointer(StorageClass::Private, Id(10)), "not a type");
        case.refuses(pointer(StorageClass::RayPayloadKHR, INT), "not enabled");
        case.refuses(AddTypePointer { storage_class: 77, ..pointer(StorageClass::Private, INT) }, "not enabled");
        case.warns_of_invalid(pointer(StorageClass::CrossWorkgroup, INT), "Vulkan");
        case.refuses(pointer(StorageClass::Private, Id(3)), "function type");
    }

    #[test]
    fn built_ins_keep_their_class() {
        let case = Case::declaring(
            "OpMemberDecorate %30 0 BuiltIn PointSize
             %30 = OpTypeStruct %7
             %31 = OpTypePointer Output %30",
        );
        case.applies(pointer(StorageClass::Output, Id(30)), "+ %50 = OpTypePointer Output %30");
        case.warns_of_invalid(pointer(StorageClass::Function, Id(30)), "built-in");
    }
}
