use crate::steps::prelude::*;

message! {
    pub struct AddRelaxedDecoration {
        1 => result_id: Id,
    }
}

fn is_numeric(op: Op) -> bool {
    let within = |first: Op, last: Op| (first..=last).contains(&op);
    within(Op::VectorExtractDynamic, Op::VectorShuffle)
        || op == Op::Transpose
        || within(Op::ConvertFToU, Op::FConvert)
        || within(Op::ConvertPtrToU, Op::SatConvertUToS)
        || within(Op::SNegate, Op::SMulExtended)
        || within(Op::ShiftRightLogical, Op::BitCount)
        || within(Op::AtomicLoad, Op::AtomicXor)
}

impl Transformation for AddRelaxedDecoration {
    const KIND: Kind =
        Kind::new::<Self>(58, "add_relaxed_decoration", "Lowers the precision of a computation that never runs.");

    type Plan = ();

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check {
        let id = self.result_id;
        require(cx.defining_block(id).is_some_and(|block| cx.is_dead(block)), "the id is not defined in a dead block")?;
        require(is_numeric(cx.op_of(id)), "the instruction does not compute numbers")?;
        require(!cx.has_decoration(id, Decoration::RelaxedPrecision), "the id has the decoration already")?;
        require(cx.has_capability(Capability::Shader), "the decoration needs the Shader capability")?;
        let scalar = match cx.ty_of(id) {
            Type::Matrix { column, .. } => cx.lane_ty(column),
            Type::Vector { component, .. } => cx.ty(component),
            other => other,
        };
        hazards.when(scalar.width() != Some(32), "RelaxedPrecision is defined only for 32-bit numbers");
        Ok(())
    }

    fn apply(&self, (): (), cx: &mut Context) {
        cx.module.decorate(self.result_id, Decoration::RelaxedPrecision, ());
    }
}

pub(super) const PASS: Pass = Pass {
    name: "relaxed-decorations",
    makes: &[&AddRelaxedDecoration::KIND],
    rate: 20..=90,
    follow_ups: &[],
    run: |fz, chance| {
        let dead_blocks = fz.facts.dead_blocks().iter().filter_map(|&label| fz.block(label));
        let numeric = dead_blocks.flat_map(|block| fz.body(block)).filter(|&inst| is_numeric(fz.op(inst)));
        let ids: Vec<Id> = numeric.filter_map(|inst| fz.result(inst)).collect();
        fz.for_each(&ids, chance, |fz, result_id| fz.apply(AddRelaxedDecoration { result_id }));
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    fn case() -> Case {
        let shader = "
            %30 = OpTypeVector %4 2
            %31 = OpConstantComposite %30 %8 %9
            %20 = OpLabel
            %21 = OpIAdd %5 %11 %11
                  OpSelectionMerge %26 None
                  OpBranchConditional %9 %22 %26
            %22 = OpLabel
            %23 = OpIMul %5 %21 %21
            %24 = OpIEqual %4 %23 %21
            %25 = OpVectorShuffle %30 %31 %31 1 0
                  OpBranch %26
            %26 = OpLabel
            %27 = OpPhi %5 %21 %20 %23 %22
                  Keep %27
                  OpReturn";
        Case::new(shader).dead(&[22])
    }

    fn relax(id: u32) -> AddRelaxedDecoration {
        AddRelaxedDecoration { result_id: Id(id) }
    }

    example!(AddRelaxedDecoration, case().example(relax(23)));

    #[test]
    fn dead_arithmetic_is_decorated_once() {
        let after = case().applies(relax(23), "OpDecorate %17 Binding 0\n+ OpDecorate %23 RelaxedPrecision");
        after.refuses(relax(23), "already");
        after.refuses(relax(21), "not defined in a dead block");
        after.refuses(relax(24), "does not compute numbers");
    }

    #[test]
    fn bools_have_no_precision() {
        case().warns(relax(25), "32-bit numbers");
    }

    #[test]
    fn pass() {
        case().is_fuzzed_by(&PASS);
    }
}
