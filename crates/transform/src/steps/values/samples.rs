//! Shaders that the tests of several kinds use.

/// Sums 0 and 1 in %22, with the counter in %21.
pub const LOOP: &str = "
    %40 = OpUndef %5
    %20 = OpLabel
    %21 = OpVariable %13 Function
    %22 = OpVariable %13 Function %12
          OpStore %21 %10
          OpBranch %23
    %23 = OpLabel
    %24 = OpLoad %5 %21
    %25 = OpSLessThan %4 %24 %12
          OpLoopMerge %27 %26 None
          OpBranchConditional %25 %26 %27
    %26 = OpLabel
    %28 = OpLoad %5 %21
    %29 = OpLoad %5 %22
    %30 = OpIAdd %5 %29 %28
          OpStore %22 %30
    %31 = OpIAdd %5 %28 %11
          OpStore %21 %31
          OpBranch %23
    %27 = OpLabel
    %32 = OpLoad %5 %22
    %33 = OpAccessChain %18 %17 %10 %10
          OpStore %33 %32
          OpReturn";

/// The variable %21 is a struct of an integer and a vector, reached whole and in parts.
pub const STRUCT: &str = "
    %40 = OpTypeVector %5 2
    %41 = OpTypeStruct %5 %40
    %42 = OpTypePointer Function %41
    %43 = OpTypePointer Function %40
    %44 = OpConstantComposite %40 %11 %12
    %45 = OpConstantComposite %41 %12 %44
    %20 = OpLabel
    %21 = OpVariable %42 Function %45
    %22 = OpAccessChain %13 %21 %11 %10
    %23 = OpLoad %5 %22
    %24 = OpAccessChain %13 %21 %10
          OpStore %24 %23
    %25 = OpLoad %41 %21
          OpStore %21 %25
    %26 = OpCompositeExtract %5 %25 0
    %27 = OpAccessChain %18 %17 %10 %10
          OpStore %27 %26
          OpReturn";

/// The function %30 takes the pointers %31 and %32 and the value %33. It reads %31 and writes %32.
pub const CALL: &str = "
    %40 = OpTypeFunction %5 %13 %13 %5
    %20 = OpLabel
    %21 = OpVariable %13 Function %12
    %22 = OpVariable %13 Function
    %23 = OpFunctionCall %5 %30 %21 %22 %11
    %24 = OpAccessChain %18 %17 %10 %10
          OpStore %24 %23
          OpReturn
    %30 = OpFunction %5 None %40
    %31 = OpFunctionParameter %13
    %32 = OpFunctionParameter %13
    %33 = OpFunctionParameter %5
    %34 = OpLabel
          OpStore %32 %33
    %35 = OpLoad %5 %31
    %36 = OpIAdd %5 %35 %33
          OpReturnValue %36";
