//! Shaders for the tests of this family.

/// Stores what `%40(2, true)` returns, which is 2.
pub(super) const CHOOSER: &str = "
    %30 = OpTypeFunction %5 %5 %4
    %20 = OpLabel
    %21 = OpFunctionCall %5 %40 %12 %8
    %22 = OpAccessChain %18 %17 %10 %10
          OpStore %22 %21
          OpReturn
    %40 = OpFunction %5 None %30
    %41 = OpFunctionParameter %5
    %42 = OpFunctionParameter %4
    %43 = OpLabel
    %44 = OpSelect %5 %42 %41 %11
          OpReturnValue %44";

/// The declarations of debug information: %75 describes the function %40, and %76 a variable of it.
pub(super) const DEBUG_INFO: &str = "
          OpExtension \"SPV_KHR_non_semantic_info\"
    %60 = OpExtInstImport \"NonSemantic.Shader.DebugInfo.100\"
    %61 = OpString \"f\"
    %62 = OpConstant %6 0
    %63 = OpConstant %6 1
    %64 = OpConstant %6 4
    %65 = OpConstant %6 32
    %70 = OpExtInst %2 %60 DebugSource %61
    %71 = OpExtInst %2 %60 DebugCompilationUnit %63 %64 %70 %63
    %72 = OpExtInst %2 %60 DebugTypeBasic %61 %65 %64 %62
    %73 = OpExtInst %2 %60 DebugTypeFunction %62 %72
    %74 = OpExtInst %2 %60 DebugExpression
    %75 = OpExtInst %2 %60 DebugFunction %61 %73 %70 %63 %62 %71 %61 %62 %63
    %76 = OpExtInst %2 %60 DebugLocalVariable %61 %72 %70 %63 %62 %75 %62";

/// [`CHOOSER`] with a scope, a line and a declaration of the parameter %41.
pub(super) fn chooser_with_debug_info() -> String {
    let described = "%43 = OpLabel
        %80 = OpExtInst %2 %60 DebugScope %75
        %81 = OpExtInst %2 %60 DebugLine %70 %63 %63 %62 %62
        %82 = OpExtInst %2 %60 DebugDeclare %76 %41 %74
        %83 = OpExtInst %2 %60 DebugFunctionDefinition %75 %40";
    format!("{DEBUG_INFO}\n{}", CHOOSER.replace("%43 = OpLabel", described))
}
