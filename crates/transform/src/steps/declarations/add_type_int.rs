use crate::rules::int_capability;
use crate::steps::prelude::*;

message! {
    pub struct AddTypeInt {
        1 => fresh_id: Fresh,
        2 => width: u32,
        3 => is_signed: bool,
    }
}

impl Transformation for AddTypeInt {
    const KIND: Kind = Kind::new::<Self>(7, "add_type_int", "Declares an integer type.");

    type Plan = Instruction;

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Instruction> {
        let id = cx.fresh(self.fresh_id)?;
        let is_enabled = int_capability(self.width).map_or(self.width == 32, |needed| cx.has_capability(needed));
        require(is_enabled, "the width is not enabled")?;
        require(!self.is_signed || !cx.has_capability(Capability::Kernel), "a kernel has no signed types")?;
        require(cx.int_type(self.width, self.is_signed).is_none(), "the type is already declared")?;
        Ok(Instruction::declare(Op::TypeInt, id, [self.width, self.is_signed.into()]))
    }

    fn apply(&self, declaration: Instruction, cx: &mut Context) {
        cx.module.append_global(declaration);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    fn int(width: u32, is_signed: bool) -> AddTypeInt {
        AddTypeInt { fresh_id: fresh(50), width, is_signed }
    }

    example!(AddTypeInt, Case::bare().example(int(32, true)));

    #[test]
    fn each_width_needs_its_capability() {
        let case = Case::declaring("OpCapability Int64");
        case.applies(int(64, true), "+ %50 = OpTypeInt 64 1");
        case.refuses(int(16, true), "not enabled");
        case.refuses(int(24, true), "not enabled");
        case.refuses(int(32, false), "already declared");
    }

    #[test]
    fn a_kernel_has_only_unsigned_types() {
        let kernel = Case::module(
            Version::V1_3,
            "OpCapability Kernel\nOpCapability Addresses\nOpCapability Linkage\nOpMemoryModel Physical32 OpenCL",
        )
        .cannot_run("without an entry point");
        kernel.then(int(32, false));
        kernel.refuses(int(32, true), "no signed types");
    }
}
