//! The shaders that the tests of this family start from.

use crate::testing::Case;

/// A shader with one pointer of every sort. %27 is dead.
pub(super) fn every_pointer() -> Case {
    Case::new(EVERY_POINTER).dead(&[27]).irrelevant_pointees(&[22, 42])
}

pub(super) const EVERY_POINTER: &str = "
          OpExecutionMode %1 LocalSize 2 1 1
          OpDecorate %45 Volatile
          OpDecorate %47 BufferBlock
          OpMemberDecorate %47 0 Offset 0
          OpMemberDecorate %47 1 Offset 4
          OpMemberDecorate %47 1 NonWritable
          OpDecorate %49 DescriptorSet 0
          OpDecorate %49 Binding 1
          OpDecorate %63 DescriptorSet 0
          OpDecorate %63 Binding 2
          OpDecorate %66 DescriptorSet 0
          OpDecorate %66 Binding 3
    %36 = OpConstant %5 4
    %37 = OpConstant %6 64
    %38 = OpConstant %6 256
    %39 = OpUndef %5
    %41 = OpTypePointer Workgroup %5
    %42 = OpVariable %41 Workgroup
    %43 = OpTypeArray %5 %12
    %44 = OpTypePointer Function %43
    %46 = OpTypePointer Private %5
    %45 = OpVariable %46 Private %11
    %47 = OpTypeStruct %5 %5
    %48 = OpTypePointer Uniform %47
    %49 = OpVariable %48 Uniform
    %60 = OpTypePointer Uniform %5
    %61 = OpTypeArray %47 %12
    %62 = OpTypePointer Uniform %61
    %63 = OpVariable %62 Uniform
    %66 = OpVariable %16 StorageBuffer
    %20 = OpLabel
    %21 = OpVariable %13 Function %11
    %22 = OpVariable %13 Function %11
    %23 = OpVariable %44 Function
    %30 = OpAccessChain %18 %17 %10 %10
    %31 = OpAccessChain %60 %49 %10
    %32 = OpAccessChain %60 %49 %11
    %33 = OpLoad %5 %21
    %34 = OpAccessChain %13 %23 %33
    %35 = OpAccessChain %60 %63 %10 %10
          OpSelectionMerge %28 None
          OpBranchConditional %9 %27 %28
    %27 = OpLabel
          OpStore %30 %10
          OpStore %31 %10
          OpBranch %28
    %28 = OpLabel
          OpBranch %29
    %29 = OpLabel
    %67 = OpLoad %5 %21
          Keep %67 %33
          OpReturn";

/// The integers %21 and %22, the array %23 and the loaded value %33, with nothing else in the way.
pub(super) const LOCALS: &str = "
    %43 = OpTypeArray %5 %12
    %44 = OpTypePointer Function %43
    %28 = OpLabel
    %21 = OpVariable %13 Function %11
    %22 = OpVariable %13 Function %12
    %23 = OpVariable %44 Function
    %32 = OpAccessChain %13 %23 %11
    %33 = OpLoad %5 %21
    OpBranch %29
%29 = OpLabel
    OpStore %32 %33
%34 = OpLoad %5 %21
%35 = OpLoad %5 %32
    Keep %34 %35
    OpReturn";
