use spirv::ExecutionMode;

use crate::steps::prelude::*;

message! {
    pub struct AddNoContractionDecoration {
        1 => result_id: Id,
    }
}

fn is_arithmetic(op: Op) -> bool {
    (Op::SNegate..=Op::SMulExtended).contains(&op)
}

impl Transformation for AddNoContractionDecoration {
    const KIND: Kind =
        Kind::new::<Self>(18, "add_no_contraction_decoration", "Forbids fusing an operation with its neighbours.");

    type Plan = ();

    /// It only narrows what is allowed: the original could give the unfused result too.
    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check {
        let (id, op) = (self.result_id, cx.op_of(self.result_id));
        let is_logical = (Op::Any..=Op::LogicalNot).contains(&op);
        require(is_arithmetic(op) || is_logical, "the instruction is neither arithmetic nor logical")?;
        require(!cx.has_decoration(id, Decoration::NoContraction), "the id has the decoration already")?;
        require(cx.has_capability(Capability::Shader), "the decoration needs the Shader capability")?;
        // Any entry point may come to call the function, so the mode of any counts.
        require(
            !cx.has_decoration(id, Decoration::FPFastMathMode) && !cx.any_stage_has(ExecutionMode::FPFastMathDefault),
            "the decoration cannot be mixed with fast-math modes",
        )?;
        hazards.when(is_logical, "the specification allows NoContraction only on arithmetic");
        Ok(())
    }

    fn apply(&self, (): (), cx: &mut Context) {
        cx.module.decorate(self.result_id, Decoration::NoContraction, ());
    }
}

pub(super) const PASS: Pass = Pass {
    name: "no-contraction-decorations",
    makes: &[&AddNoContractionDecoration::KIND],
    rate: 5..=70,
    follow_ups: &[],
    run: |fz, chance| {
        fz.for_each_instruction(chance, is_arithmetic, |fz, inst| {
            fz.apply(AddNoContractionDecoration { result_id: fz.result(inst)? })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    const SHADER: &str = "
        %30 = OpConstant %7 1.5
        %20 = OpLabel
        %21 = OpFMul %7 %30 %30
        %22 = OpLogicalNot %4 %8
        %23 = OpIEqual %4 %10 %11
              Keep %21 %22
              OpReturn";

    fn decorate(id: u32) -> AddNoContractionDecoration {
        AddNoContractionDecoration { result_id: Id(id) }
    }

    example!(AddNoContractionDecoration, Case::new(SHADER).example(decorate(21)));

    #[test]
    fn arithmetic_is_decorated_once() {
        let after = Case::new(SHADER).applies(decorate(21), "OpDecorate %17 Binding 0\n+ OpDecorate %21 NoContraction");
        after.refuses(decorate(21), "already");
        after.refuses(decorate(23), "neither arithmetic nor logical");
    }

    #[test]
    fn fast_math_modes_rule_it_out() {
        for mode in ["OpDecorate %21 FPFastMathMode NotNaN", "OpExecutionModeId %1 FPFastMathDefault %7 %10"] {
            let text = format!("OpCapability FloatControls2\nOpExtension \"SPV_KHR_float_controls2\"\n{mode}{SHADER}");
            Case::new(&text).refuses(decorate(21), "fast-math");
        }
    }

    #[test]
    fn logical_instructions_may_not_have_it() {
        Case::new(SHADER).warns(decorate(22), "only on arithmetic");
    }

    #[test]
    fn pass() {
        Case::new(SHADER).is_fuzzed_by(&PASS);
    }
}
