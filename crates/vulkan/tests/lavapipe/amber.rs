//! What an Amber script asks of a device.

use pipeline::Stage;
use spirv_morph_vulkan::amber_requirements;

use crate::common::glsl_for;

/// Each line, and each gap after a dash.
fn requirements(stage: &str, source: &str) -> String {
    let env = if stage == "rgen" { "vulkan1.2" } else { "vulkan1.1" };
    let stage = Stage::new(&glsl_for(env, stage, source)).unwrap();
    amber_requirements(&stage).into_iter().map(|line| line.unwrap_or_else(|gap| format!("- {gap}")) + "\n").collect()
}

#[test]
fn a_feature_comes_with_its_extension() {
    let source = "#extension GL_EXT_shader_explicit_arithmetic_types_int8 : require
        #extension GL_KHR_shader_subgroup_vote : require
        layout(binding = 0) buffer B { uint word; };
        void main() { word = uint(uint8_t(word) * uint8_t(subgroupAll(word > 0))); }";
    let expected = "DEVICE_EXTENSION VK_KHR_shader_float16_int8
DEVICE_EXTENSION VK_KHR_shader_subgroup_extended_types
DEVICE_FEATURE Float16Int8Features.shaderInt8
DEVICE_FEATURE ShaderSubgroupExtendedTypesFeatures.shaderSubgroupExtendedTypes
DEVICE_FEATURE SubgroupSupportedOperations.basic
DEVICE_FEATURE SubgroupSupportedOperations.vote
DEVICE_FEATURE SubgroupSupportedStages.compute
";
    assert_eq!(requirements("comp", source), expected);
}

#[test]
fn the_memory_model_zeroed_memory_and_float_controls_are_asked_for() {
    let source = "#extension GL_KHR_memory_scope_semantics : require
        #extension GL_EXT_null_initializer : require
        #extension GL_EXT_spirv_intrinsics : require
        #pragma use_vulkan_memory_model
        spirv_execution_mode(extensions = [\"SPV_KHR_float_controls\"], capabilities = [4468], 4463, 32);
        shared uint near = {}; layout(binding = 0) buffer B { uint far; };
        void main() { atomicStore(far, near, gl_ScopeDevice, 0, 0); }";
    let expected = "DEVICE_EXTENSION VK_KHR_shader_float_controls
DEVICE_EXTENSION VK_KHR_vulkan_memory_model
DEVICE_EXTENSION VK_KHR_zero_initialize_workgroup_memory
DEVICE_FEATURE VulkanMemoryModelFeatures.vulkanMemoryModel
DEVICE_FEATURE VulkanMemoryModelFeatures.vulkanMemoryModelDeviceScope
DEVICE_FEATURE ZeroInitializeWorkgroupMemoryFeatures.shaderZeroInitializeWorkgroupMemory
DEVICE_PROPERTY FloatControlsProperties.shaderRoundingModeRTZFloat32
";
    assert_eq!(requirements("comp", source), expected);
}

#[test]
fn stages_and_targets_have_needs_of_their_own() {
    assert_eq!(requirements("tesc", "layout(vertices = 4) out; void main() {}"), "DEVICE_FEATURE tessellationShader\n");
    let rays = requirements("rgen", "#extension GL_EXT_ray_tracing : require\nvoid main() {}");
    assert!(rays.contains("VK_KHR_deferred_host_operations\n") && rays.contains(".bufferDeviceAddress\n"), "{rays}");
    let demoting = "#extension GL_EXT_demote_to_helper_invocation : require\nvoid main() { demote; }";
    assert!(requirements("frag", demoting).ends_with("- the feature shaderDemoteToHelperInvocation\n"));
}

#[test]
fn an_atomic_needs_the_feature_for_its_memory_and_type() {
    let head = "#extension GL_EXT_shader_atomic_float : require\n#extension GL_KHR_memory_scope_semantics : require
        layout(binding = 0, r32f) uniform image2D picture; layout(binding = 1) buffer B { double wide; };
        shared float near;";
    for (statement, feature) in [
        ("imageAtomicAdd(picture, ivec2(0), 1.0)", "shaderImageFloat32AtomicAdd"),
        ("imageAtomicExchange(picture, ivec2(0), 1.0)", "shaderImageFloat32Atomics"),
        ("atomicExchange(wide, 1.0lf)", "shaderBufferFloat64Atomics"),
        ("atomicStore(near, 1.0, gl_ScopeWorkgroup, 0, 0)", "shaderSharedFloat32Atomics"),
    ] {
        let needs = requirements("comp", &format!("{head} void main() {{ {statement}; }}"));
        assert!(needs.contains(&format!("- the feature {feature}\n")), "{needs}");
    }
}
