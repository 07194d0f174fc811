//! `spirv-cross`, and the way back from its GLSL.

use ir::{Module, TargetEnv};
use spirv::ExecutionModel;

/// Marks the mode whose output can be compiled back and judged.
pub(crate) const VULKAN_GLSL: &str = "--vulkan-semantics";

pub(super) const MODES: [&str; 3] =
    ["--vulkan-semantics --version 460 --no-es", "--hlsl --shader-model 62", "--msl --msl-version 20300"];

/// Metal has no doubles, and HLSL no clusters.
pub(super) const FEATURES: &str = "Int8,Int16,Int64,Float16,GroupNonUniformArithmetic,GroupNonUniformBallot,\
    SPV_KHR_non_semantic_info,spv1.6";

/// It words a limit of the output language in many ways.
pub(super) const UNSUPPORTED: [&str; 23] = [
    "only supported",
    "only supports",
    "requires",
    "is required",
    "can only",
    "Need ",
    "not available",
    "do not support",
    "doesn't support",
    "cannot be expressed",
    "Cannot represent",
    "Cannot use",
    " in HLSL",
    " with HLSL",
    " for HLSL",
    " in MSL",
    " require MSL",
    " require Metal",
    "MSL cannot",
    " in Vulkan GLSL",
    // A build from before a kind of type or constant.
    "Currently no block to insert opcode",
    // A scan that HLSL lacks.
    "Invalid group operation",
    // Metal has no ray-tracing stages.
    "must be used in TraceRayKHR",
];

/// The flags with which `glslang` compiles the GLSL of this module, if it can.
pub(crate) fn glslang_flags(words: &[u32], env: TargetEnv) -> Option<[String; 5]> {
    let module = Module::from_words(words).ok().filter(|_| env.is_vulkan())?;
    let stage = match module.entry_points().next()?.model? {
        ExecutionModel::GLCompute => "comp",
        ExecutionModel::Fragment => "frag",
        ExecutionModel::Vertex => "vert",
        ExecutionModel::Geometry => "geom",
        ExecutionModel::TessellationControl => "tesc",
        ExecutionModel::TessellationEvaluation => "tese",
        _ => return None,
    };
    let env = if env == TargetEnv::Vulkan1_1Spirv1_4 { TargetEnv::Vulkan1_1 } else { env };
    Some(["-V", "--target-env", &env.to_string(), "-S", stage].map(String::from))
}
