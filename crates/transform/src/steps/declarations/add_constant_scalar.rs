use crate::steps::prelude::*;

message! {
    pub struct AddConstantScalar {
        1 => fresh_id: Fresh,
        2 => type_id: Id,
        3 => word: Vec<u32>,
        4 => is_irrelevant: bool,
    }
}

impl Transformation for AddConstantScalar {
    const KIND: Kind = Kind::new::<Self>(4, "add_constant_scalar", "Declares an integer or float constant.");

    type Plan = Instruction;

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Instruction> {
        let id = cx.fresh(self.fresh_id)?;
        let ty = cx.ty(self.type_id);
        let width = ty.width().or_refuse("the type is not an integer or float type")?;
        require(self.word.len() == width.div_ceil(32) as usize, "the number of words does not fit the type")?;
        cx.require_full_support(self.type_id)?;
        if let (&[word], Some(spare @ 1..32)) = (&self.word[..], 32u32.checked_sub(width)) {
            let is_signed = matches!(ty, Type::Int { signed: true, .. });
            let extended = if is_signed {
                ((word << spare).cast_signed() >> spare).cast_unsigned()
            } else {
                word << spare >> spare
            };
            require(word == extended, "the spare high bits are wrong")?;
        }
        Ok(Instruction::value(Op::Constant, self.type_id, id, &self.word))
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

    fn scalar(ty: u32, word: &[u32]) -> AddConstantScalar {
        AddConstantScalar { fresh_id: fresh(50), type_id: Id(ty), word: word.into(), is_irrelevant: true }
    }

    example!(AddConstantScalar, Case::declaring("").example(scalar(5, &[7])));

    #[test]
    fn the_words_must_fit_the_type() {
        let case =
            Case::declaring("OpCapability Int64\nOpCapability Int16\n%30 = OpTypeInt 64 0\n%31 = OpTypeInt 16 1");
        assert!(case.applies(scalar(30, &[0, 1]), "+ %50 = OpConstant %30 4294967296").cx.is_irrelevant(Id(50)));
        case.applies(scalar(31, &[u32::MAX]), "+ %50 = OpConstant %31 -1");
        case.refuses(scalar(31, &[0xFFFF]), "high bits");
        case.refuses(scalar(30, &[1]), "number of words");
        case.refuses(scalar(4, &[1]), "not an integer or float");
    }

    #[test]
    fn storage_only_types_have_no_constants() {
        Case::declaring("OpCapability StorageBuffer16BitAccess\n%30 = OpTypeInt 16 0")
            .refuses(scalar(30, &[1]), "storage only");
    }
}
