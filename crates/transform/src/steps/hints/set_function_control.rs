use spirv::FunctionControl;

use crate::steps::prelude::*;

message! {
    pub struct SetFunctionControl {
        1 => function_id: Id,
        2 => function_control: u32,
    }
}

const REQUESTS: [u32; 3] = [0, FunctionControl::INLINE.bits(), FunctionControl::DONT_INLINE.bits()];
const CLAIMS: u32 = FunctionControl::PURE.union(FunctionControl::CONST).bits();

impl Transformation for SetFunctionControl {
    const KIND: Kind = Kind::new::<Self>(
        17,
        "set_function_control",
        "Changes a function's inlining hint, and may drop its claims to purity.",
    );

    type Plan = Function;

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Function> {
        let function = cx.function(self.function_id).or_refuse("the id is not a function")?;
        require(REQUESTS.contains(&(self.function_control & !CLAIMS)), "the mask has unknown or opposite bits")?;
        require(
            self.function_control & CLAIMS & !cx.function_control(function).bits() == 0,
            "it adds a claim to purity",
        )?;
        Ok(function)
    }

    /// The bits of extensions are only advice, so they may be dropped.
    fn apply(&self, function: Function, cx: &mut Context) {
        cx.set_function_control(function, self.function_control);
    }
}

pub(super) const PASS: Pass = Pass {
    name: "function-controls",
    makes: &[&SetFunctionControl::KIND],
    rate: 20..=70,
    follow_ups: &[],
    run: |fz, chance| {
        fz.for_each_function(chance, |fz, function| {
            let present = fz.function_control(function).bits();
            let function_control = fz.pick(&REQUESTS)? | present & CLAIMS & fz.random_word();
            let function_id = Some(fz.function_id(function)).filter(|_| function_control != present)?;
            fz.apply(SetFunctionControl { function_id, function_control })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    const SHADER: &str = "
        %30 = OpTypeFunction %5
        %20 = OpLabel
        %21 = OpFunctionCall %5 %22
              Keep %21
              OpReturn
        %22 = OpFunction %5 Inline|Pure %30
        %23 = OpLabel
              OpReturnValue %12";

    fn set(function: u32, function_control: u32) -> SetFunctionControl {
        SetFunctionControl { function_id: Id(function), function_control }
    }

    example!(SetFunctionControl, Case::new(SHADER).example(set(22, 6)));

    #[test]
    fn a_claim_may_be_kept_or_dropped() {
        let case = Case::new(SHADER);
        case.applies(set(22, 6), "- %22 = OpFunction %5 Inline|Pure %30\n+ %22 = OpFunction %5 DontInline|Pure %30");
        case.applies(set(22, 0), "- %22 = OpFunction %5 Inline|Pure %30\n+ %22 = OpFunction %5 None %30");
    }

    #[test]
    fn refusals() {
        let case = Case::new(SHADER);
        case.refuses(set(21, 0), "not a function");
        case.refuses(set(22, 3), "opposite");
        case.refuses(set(22, 16), "unknown");
        case.refuses(set(22, 8), "adds a claim");
    }

    #[test]
    fn pass() {
        Case::new(SHADER).is_fuzzed_by(&PASS);
    }
}
