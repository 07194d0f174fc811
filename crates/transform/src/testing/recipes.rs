//! Test shaders for recipes, with the values on which identities tend to fail.

use super::judge;
use crate::recipe::{Recipe, complete};
use crate::steps::prelude::*;
use crate::testing::*;
use crate::{Features, Settings};

const VALUES: &str = "
    %30 = OpExtInstImport \"GLSL.std.450\"
    %31 = OpTypeVector %5 4
    %32 = OpConstant %5 -1
    %33 = OpConstant %5 -2147483648
    %34 = OpConstant %5 -305419897
    %35 = OpConstant %5 2147483647
    %36 = OpConstantComposite %31 %10 %32 %33 %35
    %37 = OpConstant %5 3
    %38 = OpConstant %5 4
    %39 = OpUndef %5
    %40 = OpConstant %7 1.5
    %41 = OpTypeVector %4 4
    %42 = OpConstantComposite %31 %11 %37 %38 %12
    %20 = OpLabel
    %21 = OpVariable %13 Function
    %22 = OpLoad %5 %21
    %23 = OpCopyObject %5 %22
    %24 = OpCopyObject %5 %39
    %25 = OpCopyObject %7 %40";

/// `code` computes the vector %26 and the scalar %27, which are the result. Its other ids start at 70.
pub(crate) fn computing(code: &str) -> Case {
    let store = |lane: usize| {
        let (part, pointer, index) = (50 + lane, 60 + lane, [10, 11, 12, 37][lane]);
        format!(
            "%{part} = OpCompositeExtract %5 %26 {lane}
             %{pointer} = OpAccessChain %18 %17 %10 %{index}
             OpStore %{pointer} %{part}\n"
        )
    };
    let stores: String = (0..4).map(store).collect();
    Case::new(&format!("{VALUES}\n{code}\n{stores}%64 = OpAccessChain %18 %17 %10 %38\nOpStore %64 %27\nOpReturn"))
}

/// Holds the operands that [`vector`], [`scalar`] and [`maybe_undefined`] describe.
pub(crate) fn operands() -> Case {
    computing("%26 = OpCopyObject %31 %36\n%27 = OpCopyObject %5 %34")
}

pub(crate) fn vector() -> IdUseDescriptor {
    use_of(36, at(26, Op::CopyObject), 0)
}

pub(crate) fn scalar() -> IdUseDescriptor {
    use_of(34, at(27, Op::CopyObject), 0)
}

pub(crate) fn maybe_undefined() -> IdUseDescriptor {
    use_of(22, at(23, Op::CopyObject), 0)
}

/// `code` computes %23, which replaces %22 as the first word of the buffer.
pub(crate) fn updating(code: &str) -> Case {
    Case::new(&format!(
        "%30 = OpExtInstImport \"GLSL.std.450\"
        %20 = OpLabel
        %21 = OpAccessChain %18 %17 %10 %10
        %22 = OpLoad %5 %21
        {code}
        OpStore %21 %23
        OpReturn"
    ))
}

/// Holds the operand that [`loaded`] describes.
pub(crate) fn increment() -> Case {
    updating("%23 = OpIAdd %5 %22 %11")
}

pub(crate) fn loaded() -> IdUseDescriptor {
    use_of(22, at(23, Op::IAdd), 0)
}

pub(crate) fn with_features() -> Settings<'static> {
    let all = "Int8,Int16,Int64,Float16,Float64,GroupNonUniformArithmetic,GroupNonUniformBallot,\
               GroupNonUniformClustered,SPV_KHR_non_semantic_info,spv1.6";
    Settings { features: all.parse::<Features>().unwrap(), ..Settings::default() }
}

impl Case {
    /// [`Case::example`], once the step has its fresh ids and the module the declarations that it needs.
    #[track_caller]
    pub(crate) fn completed_example<R: Recipe>(&self, step: R) -> Example {
        let settings = with_features();
        let mut fz = Fuzzer::new(self.cx.clone(), &settings);
        complete(&mut fz, step).expect("the step applies");
        let (last, declarations) = fz.steps().split_last().unwrap();
        let mut step: R = last.as_kind().cloned().unwrap();
        let prepared = self.clone().knowing(|cx| drop(crate::replay(cx, declarations, crate::OnHazard::Skip)));
        *step.fresh_ids() = fresh_list((50..).take(step.fresh_ids().len()));
        prepared.example(step)
    }

    /// With the declarations that it needs, the step adds each of `texts` to the listing, and leaves every word of the
    /// result known and the same.
    #[track_caller]
    pub(crate) fn keeps_result(&self, step: impl Recipe, texts: &[&str]) -> Case {
        let settings = with_features();
        let mut fz = Fuzzer::new(self.cx.clone(), &settings);
        complete(&mut fz, step).expect("the step applies");
        let after = fz.finish().context;
        judge::assert_valid(&after, after.env);
        judge::assert_same_defined_result(&self.cx, &after);
        let [old, new] = [&self.cx, &after].map(|cx| ir::text::disassemble(&cx.words()).unwrap());
        for text in texts {
            assert!(new.matches(text).count() > old.matches(text).count(), "no new {text} in\n{new}");
        }
        self.clone().knowing(|cx| *cx = after)
    }
}

/// Stores a sum of the first word of the buffer and constants. %41 is a vector type.
pub(crate) const SUM: &str = "
    %41 = OpTypeVector %6 2
    %42 = OpConstant %6 4000000000
    %43 = OpConstantComposite %41 %42 %42
    %20 = OpLabel
    %21 = OpAccessChain %18 %17 %10 %10
    %22 = OpLoad %5 %21
    %23 = OpISub %5 %22 %12
    %24 = OpIAdd %41 %43 %43
    %25 = OpCompositeExtract %6 %24 1
    %26 = OpIAdd %5 %23 %25
          OpStore %21 %26
          OpReturn";

/// The use in [`SUM`] of the constant 12 or 43, the signed 23, or the unsigned vector 24.
pub(crate) fn use_in_sum(id: u32) -> IdUseDescriptor {
    match id {
        12 => use_of(12, at(23, Op::ISub), 1),
        43 => use_of(43, at(24, Op::IAdd), 0),
        24 => use_of(24, at(25, Op::CompositeExtract), 0),
        _ => use_of(id, at(26, Op::IAdd), 0),
    }
}
