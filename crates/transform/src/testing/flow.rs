//! Shaders with branches and loops, and what the tests of control flow put in them.

use ir::Version;

use super::Case;

/// Counts to 2 and stores the count.
pub(crate) const LOOP: &str = "
    %20 = OpLabel
          OpBranch %21
    %21 = OpLabel
    %30 = OpPhi %5 %10 %20 %33 %24
    %31 = OpSLessThan %4 %30 %12
          OpLoopMerge %25 %24 None
          OpBranchConditional %31 %22 %25
    %22 = OpLabel
          OpBranch %23
    %23 = OpLabel
    %34 = OpIAdd %5 %30 %11
          OpBranch %24
    %24 = OpLabel
    %32 = OpPhi %5 %34 %23
    %33 = OpCopyObject %5 %32
          OpBranch %21
    %25 = OpLabel
    %35 = OpAccessChain %18 %17 %10 %10
          OpStore %35 %30
          OpReturn";

/// Stores `x == 0 ? x + 1 : x * 2`, where `x` is the first word of the buffer.
pub(crate) const DIAMOND: &str = "
    %20 = OpLabel
    %30 = OpAccessChain %18 %17 %10 %10
    %31 = OpLoad %5 %30
    %32 = OpIEqual %4 %31 %10
          OpSelectionMerge %23 None
          OpBranchConditional %32 %21 %22
    %21 = OpLabel
    %33 = OpIAdd %5 %31 %11
          OpBranch %23
    %22 = OpLabel
    %34 = OpIMul %5 %31 %12
          OpBranch %23
    %23 = OpLabel
    %35 = OpPhi %5 %33 %21 %34 %22
          OpStore %30 %35
          OpReturn";

/// Three blocks in a row that add 1 to the first word of the buffer.
pub(crate) const CHAIN: &str = "
    %20 = OpLabel
    %30 = OpAccessChain %18 %17 %10 %10
    %31 = OpLoad %5 %30
          OpBranch %21
    %21 = OpLabel
    %32 = OpIAdd %5 %31 %11
          OpBranch %22
    %22 = OpLabel
    %33 = OpPhi %5 %32 %21
          OpStore %30 %33
          OpReturn";

/// Declares %49, a subgroup scope, for a shader that is to hold [`VOTE`].
pub(crate) const SUBGROUPS: &str = "
          OpCapability GroupNonUniformVote
    %49 = OpConstant %6 3";

pub(crate) const VOTE: &str = "%48 = OpGroupNonUniformAll %4 %49 %8";

pub(crate) const MAXIMAL_RECONVERGENCE: &str = "
    OpExtension \"SPV_KHR_maximal_reconvergence\"
    OpExecutionMode %1 MaximallyReconvergesKHR";

/// The shader with further lines directly after the first line that holds `words`.
pub(crate) fn with_after(shader: &str, words: &str, added: &str) -> String {
    let start = shader.find(words).expect("the shader has that line");
    let end = shader[start..].find('\n').map_or(shader.len(), |length| start + length);
    format!("{}\n{added}{}", &shader[..end], &shader[end..])
}

/// Stores `x == 0 ? x + 1 : 2 / x`, where `x` is 0 but not a constant.
pub(crate) const GUARDED_DIVISION: &str = "
    %20 = OpLabel
    %30 = OpAccessChain %18 %17 %10 %10
    %31 = OpISub %5 %11 %11
    %32 = OpIEqual %4 %31 %10
          OpSelectionMerge %23 None
          OpBranchConditional %32 %21 %22
    %21 = OpLabel
    %33 = OpIAdd %5 %31 %11
          OpBranch %23
    %22 = OpLabel
    %34 = OpSDiv %5 %12 %31
          OpBranch %23
    %23 = OpLabel
    %35 = OpPhi %5 %33 %21 %34 %22
          OpStore %30 %35
          OpReturn";

/// Declares %42, a sampler, for a shader that is to hold [`LOAD_SAMPLER`].
pub(crate) const SAMPLER: &str = "
          OpDecorate %42 DescriptorSet 0
          OpDecorate %42 Binding 1
    %40 = OpTypeSampler
    %41 = OpTypePointer UniformConstant %40
    %42 = OpVariable %41 UniformConstant";

pub(crate) const LOAD_SAMPLER: &str = "%43 = OpLoad %40 %42";

/// Counts to 2. The body of the loop is an `if` that stores the count when it is 1.
pub(crate) const IF_IN_LOOP: &str = "
    %20 = OpLabel
    %35 = OpAccessChain %18 %17 %10 %10
          OpBranch %21
    %21 = OpLabel
    %30 = OpPhi %5 %10 %20 %33 %24
          OpLoopMerge %25 %24 None
          OpBranch %26
    %26 = OpLabel
    %31 = OpSLessThan %4 %30 %12
          OpBranchConditional %31 %22 %25
    %22 = OpLabel
    %32 = OpIEqual %4 %30 %11
          OpSelectionMerge %23 None
          OpBranchConditional %32 %27 %23
    %27 = OpLabel
          OpStore %35 %30
          OpBranch %23
    %23 = OpLabel
          OpBranch %24
    %24 = OpLabel
    %33 = OpIAdd %5 %30 %11
          OpBranch %21
    %25 = OpLabel
          OpReturn";

/// A kernel has no `Shader` capability, and its loops need no header. This one starts at %22 and is left at %24.
pub(crate) fn kernel() -> Case {
    Case::module(
        Version::V1_3,
        "OpCapability Kernel
        OpCapability Addresses
        OpMemoryModel Physical32 OpenCL
        OpEntryPoint Kernel %1 \"main\"
        %2 = OpTypeVoid
        %3 = OpTypeFunction %2
        %4 = OpTypeBool
        %5 = OpTypeInt 32 0
        %9 = OpConstantFalse %4
        %12 = OpConstant %5 2
        %1 = OpFunction %2 None %3
        %20 = OpLabel
        %30 = OpIMul %5 %12 %12
        OpBranch %21
        %21 = OpLabel
        OpBranch %22
        %22 = OpLabel
        OpBranch %23
        %23 = OpLabel
        OpBranch %24
        %24 = OpLabel
        OpBranchConditional %9 %25 %26
        %25 = OpLabel
        OpBranch %22
        %26 = OpLabel
        OpReturn
        OpFunctionEnd",
    )
}
