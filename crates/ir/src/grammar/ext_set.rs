//! Extended instruction sets.

use super::Entry;
use super::generated_tables::set_table;

/// The set that an `OpExtInstImport` names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum ExtSet {
    #[default]
    Unknown,
    GlslStd450,
    OpenClStd,
    DebugInfo,
    OpenClDebugInfo100,
    ShaderDebugInfo,
    DebugPrintf,
    ClspvReflection,
    VkspReflection,
    AmdGcnShader,
    AmdShaderBallot,
    AmdShaderExplicitVertexParameter,
    AmdShaderTrinaryMinmax,
    ArmMotionEngine,
    ArmExperimentalMl,
    GraphDebugInfo,
    Tosa,
    OtherNonSemantic,
}

impl ExtSet {
    pub fn named(name: &str) -> ExtSet {
        match name {
            "GLSL.std.450" => ExtSet::GlslStd450,
            "OpenCL.std" => ExtSet::OpenClStd,
            "DebugInfo" => ExtSet::DebugInfo,
            "OpenCL.DebugInfo.100" => ExtSet::OpenClDebugInfo100,
            "NonSemantic.DebugPrintf" => ExtSet::DebugPrintf,
            "SPV_AMD_gcn_shader" => ExtSet::AmdGcnShader,
            "SPV_AMD_shader_ballot" => ExtSet::AmdShaderBallot,
            "SPV_AMD_shader_explicit_vertex_parameter" => ExtSet::AmdShaderExplicitVertexParameter,
            "SPV_AMD_shader_trinary_minmax" => ExtSet::AmdShaderTrinaryMinmax,
            "Arm.MotionEngine.100" => ExtSet::ArmMotionEngine,
            "TOSA.001000.1" => ExtSet::Tosa,
            // These names end in a revision number.
            _ if name.starts_with("NonSemantic.Shader.DebugInfo.") => ExtSet::ShaderDebugInfo,
            _ if name.starts_with("Arm.ExperimentalMLOperations.") => ExtSet::ArmExperimentalMl,
            _ if name.starts_with("NonSemantic.Graph.DebugInfo.") => ExtSet::GraphDebugInfo,
            _ if name.starts_with("NonSemantic.ClspvReflection.") => ExtSet::ClspvReflection,
            _ if name.starts_with("NonSemantic.VkspReflection.") => ExtSet::VkspReflection,
            _ if name.starts_with("NonSemantic.") => ExtSet::OtherNonSemantic,
            _ => ExtSet::Unknown,
        }
    }

    /// Whether its name starts with `NonSemantic.`, so that every operand is an id and a consumer may drop it.
    #[inline]
    pub fn is_non_semantic(self) -> bool {
        use ExtSet::*;
        matches!(
            self,
            ShaderDebugInfo | GraphDebugInfo | DebugPrintf | ClspvReflection | VkspReflection | OtherNonSemantic
        )
    }

    pub fn instruction(self, number: u32) -> Option<&'static Entry> {
        set_table(self).get(number)
    }

    pub fn instruction_named(self, name: &str) -> Option<&'static Entry> {
        set_table(self).named(name)
    }
}
