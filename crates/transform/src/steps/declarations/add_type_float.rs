use crate::rules::float_capability;
use crate::steps::prelude::*;

message! {
    pub struct AddTypeFloat {
        1 => fresh_id: Fresh,
        2 => width: u32,
    }
}

impl Transformation for AddTypeFloat {
    const KIND: Kind = Kind::new::<Self>(6, "add_type_float", "Declares a floating-point type.");

    type Plan = Instruction;

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Instruction> {
        let id = cx.fresh(self.fresh_id)?;
        let is_enabled = float_capability(self.width).map_or(self.width == 32, |needed| cx.has_capability(needed));
        require(is_enabled, "the width is not enabled")?;
        require(cx.float_type(self.width).is_none(), "the type is already declared")?;
        Ok(Instruction::declare(Op::TypeFloat, id, self.width))
    }

    fn apply(&self, declaration: Instruction, cx: &mut Context) {
        cx.module.append_global(declaration);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    example!(AddTypeFloat, Case::bare().example(AddTypeFloat { fresh_id: fresh(50), width: 32 }));

    #[test]
    fn each_width_needs_its_capability() {
        let float = |width| AddTypeFloat { fresh_id: fresh(50), width };
        let case = Case::declaring("OpCapability Float64");
        case.applies(float(64), "+ %50 = OpTypeFloat 64");
        case.refuses(float(16), "not enabled");
        case.refuses(float(8), "not enabled");
        case.refuses(float(32), "already declared");
    }
}
